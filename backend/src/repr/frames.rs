//! The state of the frame at every instruction, for a system that always needs unwind tables.

use super::{Reg, RegSet};

/// What a routine has put below its return address, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FrameState {
    /// The lowest-numbered was pushed first.
    pub pushed: RegSet,
    /// The bytes below those.
    pub room: u32,
    /// It points at the bottom of the room, wherever the stack pointer has gone since.
    pub pointer: Option<Reg>,
    /// These are saved in the room, from the bottom up.
    pub stored: RegSet,
}

/// What holds from one offset of the code on. An epilogue in the system's usual form has no marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameMark {
    Is(FrameState),
    /// The instruction before is part of a prologue, which began at the latest `Is`, with nothing.
    Becomes(FrameState),
    /// The routine ends.
    End,
}
