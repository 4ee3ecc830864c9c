//! The x86-64 backend of `idom`. Depend on `idom`, which re-exports what users need.
//!
//! `pipeline` lists the stages that a function goes through. `flow`, `lir`, `machine` and `image`
//! are what they hand on, and `jit` runs the result.

mod allocate;
mod analyse;
mod compiler;
#[cfg(feature = "disassemble")]
mod disassemble;
mod dump;
#[cfg(feature = "object")]
mod elf;
mod encode;
mod flow;
mod image;
mod jit;
mod lir;
mod machine;
#[cfg_attr(not(feature = "object"), allow(dead_code, reason = "only `elf` reads some notes"))]
mod notes;
mod optimise;
mod pipeline;
mod select;
mod x64;

pub use compiler::{Compiler, compile};
