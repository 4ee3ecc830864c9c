//! The bytes of each instruction and move, of frames, and of the routines that are written by hand.

mod atomics;
pub(super) mod entry;
mod frame;
mod insts;
mod jumps;
mod memory;
mod mnemonics;
mod moves;
#[cfg(feature = "object")]
pub(super) mod standalone;
#[cfg(test)]
mod tests;

pub(super) use atomics::acquires_and_releases;
pub(super) use frame::Frame;
#[cfg(feature = "object")]
pub(super) use jumps::text_alignment;

type Assembler = crate::pipeline::emit::Assembler<super::Aarch64>;
type Emitter<'a> = crate::pipeline::emit::Emitter<'a, super::Aarch64>;

/// What decides how a routine's next instruction is written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Encoding {
    /// Whether `bl` reaches every function and the trap exit. It may not from a routine that follows them.
    has_near_calls: bool,
    latest: Option<memory::Single>,
}
