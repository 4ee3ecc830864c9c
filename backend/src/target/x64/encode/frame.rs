//! Stack frames. There is no frame pointer: every part is at a fixed distance from `rsp`.
//!
//! ```text
//! incoming arguments and results      higher addresses
//! return address
//! saved registers                     general ones, and then `xmm` ones
//! arrays                              aligned to 16
//! slots
//! words for Rust
//! outgoing arguments and results      rsp, aligned to 16 at each call
//! ```

use super::format::{Opcode, Rm};
use super::{Assembler, Emitter, Encoding};
use crate::repr::*;
use crate::target::x64::registers::{CONTEXT, FLOATS, INTS, RAX, REGISTERS, RSP, SCRATCH, number};
use crate::target::x64::{Alu, Cond};

const PAGE: i32 = 4096;
/// The stack limit leaves room for a frame this small, so its check need not count it, and a
/// function that calls nothing need not check at all.
const SMALL_FRAME: i32 = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    pushed: RegSet,
    saved_floats: RegSet,
    /// The bytes that each of those takes.
    float_bytes: i32,
    /// The bytes below the saved registers.
    size: i32,
    words: i32,
    slots: i32,
    arrays: i32,
    calls: bool,
    /// Whether the prologue compares it with the stack limit.
    is_checked: bool,
}

pub(super) fn context(field: ContextField) -> Rm {
    Rm::at(CONTEXT, field as i32)
}

impl Emitter<'_> {
    pub(crate) fn begin(&mut self, convention: &Convention, checks_stack: bool) {
        let frame = Frame::of(self.lir, self.machine, convention);
        let is_checked = checks_stack && (frame.calls || frame.size > SMALL_FRAME);
        self.frame = Frame { is_checked, ..frame };
        self.asm.encoding = Encoding::of(self.lir, self.machine);
    }

    pub(crate) fn prologue(&mut self) {
        // A large frame takes `rax` to open, and after the function's start that may hold a value.
        let keeps_rax = self.frame.size > SMALL_FRAME && self.starts_early();
        if keeps_rax {
            self.asm.copy(SCRATCH, RAX);
        }
        if self.frame.is_checked {
            let overflows = self.frame.check(self.asm);
            self.raise(Some(overflows), TrapId::FIRST);
        }
        self.frame.save(self.asm);
        self.frame.open(self.asm);
        if keeps_rax {
            self.asm.copy(RAX, SCRATCH);
        }
    }

    /// The frame as it is here, which before the prologue is empty.
    pub(super) fn current_frame(&self) -> Frame {
        if self.is_open { self.frame } else { Frame::default() }
    }

    pub(crate) fn note_frame(&mut self) {
        for (reg, words) in self.frame.pushed.iter().zip(2..) {
            self.asm.note(Note::Depth(8 * words));
            self.asm.note(if self.is_open { Note::Saved(reg) } else { Note::Unsaved(reg) });
        }
        let frame = self.current_frame();
        self.asm.note(Note::Depth(frame.size + frame.saved_depth()));
    }
}

impl Frame {
    fn of(lir: &Lir, machine: &Machine, convention: &Convention) -> Frame {
        // Any instruction may use the reserved `xmm` registers.
        let (mut written, mut calls) = (machine.used | (REGISTERS.reserved & FLOATS), false);
        for transfer in lir.transfers.iter() {
            written = written | transfer.clobbers;
            calls |= matches!(transfer.kind, TransferKind::Call(..));
        }
        let words = lir.areas.outgoing.next_multiple_of(8);
        let slots =
            (words + lir.areas.words).next_multiple_of(lir.vector_bytes.clamp(8, 16) as u32);
        let arrays = (slots + machine.slot_bytes).next_multiple_of(16);
        let frame = Frame::new(written, convention, arrays + lir.areas.arrays, calls);
        Frame { words: words as i32, slots: slots as i32, arrays: arrays as i32, ..frame }
    }

    /// A frame of at least `bytes`, for code that writes the registers `written`.
    pub(super) fn new(written: RegSet, convention: &Convention, bytes: u32, calls: bool) -> Frame {
        let saved = (written & convention.callee_saved) - RegSet::of(&[RSP]);
        let (pushed, saved_floats) = (saved & INTS, saved & FLOATS);
        let misaligned = pushed.len().is_multiple_of(2) && (calls || bytes > 0);
        let size = bytes.next_multiple_of(16) as i32 + 8 * i32::from(misaligned);
        let float_bytes = convention.saved_bytes[Class::Float] as i32;
        Frame { pushed, saved_floats, float_bytes, size, calls, ..Frame::default() }
    }

    pub(super) fn slot(&self, slot: Slot) -> Rm {
        Rm::at(RSP, self.slots + 8 * slot.0 as i32)
    }

    /// The register that an area is reached from, and its distance.
    pub(super) fn area(&self, area: Area) -> (Reg, i32) {
        match area {
            Area::Outgoing => (RSP, 0),
            Area::Words => (RSP, self.words),
            Area::Arrays => (RSP, self.arrays),
            Area::Incoming => (RSP, self.size + self.saved_depth()),
            Area::Context => (CONTEXT, 0),
        }
    }

    /// The bytes of the return address and the saved registers.
    fn saved_depth(&self) -> i32 {
        8 * (self.pushed.len() as i32 + 1) + self.float_block()
    }

    fn float_block(&self) -> i32 {
        self.float_bytes * self.saved_floats.len() as i32
    }

    /// Loads or stores each saved `xmm` register, with this form of `movups`.
    fn move_floats(&self, asm: &mut Assembler, movups: u32) {
        for (reg, index) in self.saved_floats.iter().zip(0..) {
            asm.op(Opcode::plain(movups), number(reg), Rm::at(RSP, self.float_bytes * index));
        }
    }

    /// Gives the condition that then says whether the frame would pass the stack limit. It uses `rax`.
    pub(super) fn check(&self, asm: &mut Assembler) -> Cond {
        let mut bottom = RSP;
        if self.size > SMALL_FRAME {
            bottom = RAX;
            asm.lea(Size::B64, bottom, Rm::at(RSP, -self.size));
        }
        asm.alu(Alu::Cmp, Size::B64, bottom, context(ContextField::StackLimit));
        Cond::Less
    }

    pub(super) fn save(&self, asm: &mut Assembler) {
        for (reg, words) in self.pushed.iter().zip(2..) {
            asm.push(reg);
            asm.note(Note::Depth(8 * words));
            asm.note(Note::Saved(reg));
        }
        if !self.saved_floats.is_empty() {
            asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), self.float_block());
            asm.note(Note::Depth(self.saved_depth()));
            self.move_floats(asm, 0x0f11);
        }
    }

    /// Moves `rsp` down. Where the limit is unknown a guard page must stop it, so it goes a page at
    /// a time and touches each. It uses `rax`.
    pub(super) fn open(&self, asm: &mut Assembler) {
        let rest = self.size % PAGE;
        if self.size >= PAGE {
            let again = asm.label();
            asm.lea(Size::B64, RAX, Rm::at(RSP, rest - self.size));
            asm.note(Note::DepthFrom(RAX));
            asm.note(Note::Depth(self.size + self.saved_depth() - rest));
            asm.bind(again);
            asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), PAGE);
            asm.store_immediate(Size::B8, Rm::at(RSP, 0), 0);
            asm.alu(Alu::Cmp, Size::B64, RSP, Rm::Reg(RAX));
            asm.jump(Some(Cond::Ne), again);
            asm.note(Note::DepthFrom(RSP));
        }
        if rest > 0 {
            asm.alu_immediate(Alu::Sub, Size::B64, Rm::Reg(RSP), rest);
            asm.note(Note::Depth(self.size + self.saved_depth()));
        }
    }

    pub(super) fn leave(&self, asm: &mut Assembler) {
        if self.size > 0 {
            asm.alu_immediate(Alu::Add, Size::B64, Rm::Reg(RSP), self.size);
        }
        self.restore_and_return(asm);
    }

    pub(super) fn restore_and_return(&self, asm: &mut Assembler) {
        if !self.saved_floats.is_empty() {
            asm.note(Note::Depth(self.saved_depth()));
            self.move_floats(asm, 0x0f10);
            asm.alu_immediate(Alu::Add, Size::B64, Rm::Reg(RSP), self.float_block());
        }
        let mut left = self.pushed;
        while let Some(reg) = left.last() {
            asm.note(Note::Depth(8 * (left.len() as i32 + 1)));
            asm.pop(reg);
            left.remove(reg);
        }
        asm.note(Note::Depth(8));
        asm.ret();
        asm.note(Note::Depth(self.size + self.saved_depth()));
    }
}
