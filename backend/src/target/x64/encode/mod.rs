//! The bytes of each instruction and move, of frames, and of the routines that are written by hand.

mod atomics;
pub(super) mod entry;
mod floats;
mod format;
mod frame;
mod insts;
mod jumps;
mod mnemonics;
mod moves;
#[cfg(feature = "object")]
pub(crate) mod standalone;
#[cfg(feature = "object")]
pub(crate) mod substitutes;
mod switch;
mod tables;
#[cfg(test)]
mod tests;
mod vectors;

pub(super) use frame::Frame;
pub(super) use mnemonics::Flags;
pub(super) use vectors::Encoding;

type Assembler = crate::pipeline::emit::Assembler<super::X64>;
type Emitter<'a> = crate::pipeline::emit::Emitter<'a, super::X64>;
