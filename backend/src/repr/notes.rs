//! What debuggers, profilers and the disassembler need to know about code: whose it is, where each
//! instruction came from, and the shape of the frame. Nothing is noted unless one of them asks.

use super::Reg;
use super::origin::Origin;
use idom_builder::engine::Program;
use idom_builder::ir::{BlockId, FuncId};
use std::ops::Range;

/// Whose code it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Routine {
    Func(FuncId),
    /// One of our own, by name.
    Runtime(&'static str),
}

impl Routine {
    pub const TRAP: Routine = Routine::Runtime("idom_trap");

    pub fn name(self, program: &Program) -> String {
        match self {
            Routine::Func(func) => printable(&program.func(func).name),
            Routine::Runtime(name) => name.to_owned(),
        }
    }
}

/// A fact that holds from one offset on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    Start(Routine),
    /// The next block of the layout starts.
    Placed,
    /// The code of this block of the IR starts.
    Block(BlockId),
    Inst(Origin),
    /// The bytes from the stack pointer up to where it was before the call.
    Depth(i32),
    /// The function pops this many bytes of arguments, so its caller goes on that much higher.
    Pops(i32),
    /// The callee of the call that returns here has popped this many.
    Popped(i32),
    /// The return address is at the stack pointer.
    ReturnAddress,
    /// The caller's value of this register is at the stack pointer.
    Saved(Reg),
    /// It is this many bytes below where the stack pointer was before the call.
    SavedBelow(Reg, i32),
    /// It is still in the register.
    Unsaved(Reg),
    /// The depth is measured from this register. At the start that is the stack pointer.
    DepthFrom(Reg),
    /// What follows the blocks: the moves of edges, cold paths, and the calls that raise traps.
    Stubs,
    /// What follows is not instructions.
    Data,
    End,
}

/// One routine's share of the notes.
pub(crate) struct Noted<'a> {
    pub routine: Routine,
    pub code: Range<u32>,
    pub notes: &'a [(u32, Note)],
}

/// Splits the notes of an image by routine.
pub(crate) fn routines(notes: &[(u32, Note)]) -> impl Iterator<Item = Noted<'_>> {
    notes.split_inclusive(|note| note.1 == Note::End).filter_map(|notes| match notes {
        [(start, Note::Start(routine)), notes @ .., (end, _)] => {
            Some(Noted { routine: *routine, code: *start..*end, notes })
        }
        _ => None,
    })
}

/// A user's name for a format that ends a name at a line break or a zero, and has no empty one.
pub(crate) fn printable(name: &str) -> String {
    if !name.is_empty() && !name.contains(char::is_control) {
        return name.to_owned();
    }
    format!("{name:?}")
}
