//! The backend of `idom`. Depend on `idom`, which re-exports what users need.
//!
//! `compiler` puts each function of a module through the stages in `pipeline`, which hand on the
//! forms in `repr`. Neither knows the machine: all that does is in `target`. The last form is an
//! image, which `jit` runs with the help of `os`, `object` writes to a file, and `disassemble`
//! prints. `explain` shows all the forms side by side.

#![cfg_attr(
    not(native),
    allow(dead_code, unused_imports, reason = "only `jit` reads some of what is compiled")
)]
#![cfg_attr(
    all(native, not(all(x64, aarch64))),
    allow(dead_code, reason = "the stages offer what any target needs, and only one is built")
)]

mod compiler;
#[cfg(any(test, feature = "disassemble"))]
mod disassemble;
#[cfg(feature = "explain")]
mod explain;
mod interpreter;
mod jit;
#[cfg(feature = "object")]
mod object;
mod os;
mod pipeline;
mod repr;
mod target;

pub use compiler::{Compiler, compile};
pub use interpreter::{Interpreter, interpret};
pub use jit::stack::StackBounds;
pub use target::Triple;
