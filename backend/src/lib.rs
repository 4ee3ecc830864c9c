//! The x86-64 backend of `idom`. Depend on `idom`, which re-exports what users need.
//!
//! `compiler` puts each function of a module through the stages in `pipeline`, which hand on the
//! forms in `repr`. The last is an image, which `jit` runs, `elf` writes to a file, and
//! `disassemble` prints. `x64` has the facts about the target that they all share. `stack` bounds each
//! call from Rust, for `jit` and for the `interpreter`.

#![cfg_attr(
    not(native),
    allow(dead_code, unused_imports, reason = "only `jit` reads some of what is compiled")
)]

mod compiler;
#[cfg(feature = "disassemble")]
mod disassemble;
#[cfg(feature = "object")]
mod elf;
mod interpreter;
mod jit;
mod pipeline;
mod repr;
mod stack;
mod x64;

pub use compiler::{Compiler, compile};
pub use interpreter::{Interpreter, interpret};
pub use stack::StackBounds;
