//! Stack frames. There is no frame pointer: every part is at a fixed distance from `rsp`.
//!
//! ```text
//! incoming arguments and results      higher addresses
//! return address
//! saved registers
//! arrays                              aligned to 16
//! slots
//! outgoing arguments and results      rsp, aligned to 16 at each call
//! ```

use super::assembler::{Assembler, Label};
use super::format::Rm;
use crate::repr::lir::{Area, Lir};
use crate::repr::machine::{Alu, Machine};
use crate::repr::notes::Note;
use crate::x64::abi::{self, ContextField};
use crate::x64::{Cond, Reg, RegSet, Size};

const PAGE: i32 = 4096;
/// The stack limit leaves room for a frame this small, so its check need not count it, and a
/// function that calls nothing need not check at all.
const SMALL_FRAME: i32 = 1024;

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub saved: RegSet,
    /// The bytes below the saved registers.
    pub size: i32,
    slots: i32,
    arrays: i32,
    calls: bool,
}

pub(super) fn context(field: ContextField) -> Rm {
    Rm::at(abi::CONTEXT, field as i32)
}

impl Frame {
    pub fn of(lir: &Lir, machine: &Machine) -> Frame {
        let slots = lir.outgoing_bytes.next_multiple_of(8);
        let arrays = (slots + 8 * machine.slot_count).next_multiple_of(16);
        let frame = Frame::new(
            machine.used & abi::CALLEE_SAVED,
            arrays + lir.array_bytes,
            !lir.calls.is_empty(),
        );
        Frame { slots: slots as i32, arrays: arrays as i32, ..frame }
    }

    /// A frame of at least `bytes` below the `saved` registers.
    pub fn new(saved: RegSet, bytes: u32, calls: bool) -> Frame {
        let misaligned = saved.len().is_multiple_of(2) && (calls || bytes > 0);
        Frame {
            saved,
            size: bytes.next_multiple_of(16) as i32 + 8 * i32::from(misaligned),
            slots: 0,
            arrays: 0,
            calls,
        }
    }

    pub fn slot(&self, slot: u32) -> i32 {
        self.slots + 8 * slot as i32
    }

    /// The register that an area is reached from, and its distance.
    pub fn area(&self, area: Area) -> (Reg, i32) {
        match area {
            Area::Outgoing => (Reg::RSP, 0),
            Area::Arrays => (Reg::RSP, self.arrays),
            Area::Incoming => (Reg::RSP, self.size + 8 * (self.saved.len() as i32 + 1)),
            Area::Context => (abi::CONTEXT, 0),
        }
    }

    pub fn needs_check(&self) -> bool {
        self.calls || self.size > SMALL_FRAME
    }

    /// Goes to `overflow` if the frame would pass the stack limit. It uses `rax`.
    pub fn check(&self, asm: &mut Assembler, overflow: Label) {
        let mut bottom = Reg::RSP;
        if self.size > SMALL_FRAME {
            bottom = Reg::RAX;
            asm.lea(Size::Qword, bottom, Rm::at(Reg::RSP, -self.size));
        }
        asm.alu(Alu::Cmp, Size::Qword, bottom, context(ContextField::StackLimit));
        asm.jump(Some(Cond::Less), overflow);
    }

    pub fn save(&self, asm: &mut Assembler) {
        for (reg, words) in self.saved.iter().zip(2..) {
            asm.push(reg);
            asm.note(Note::Depth(8 * words));
            asm.note(Note::Saved(reg));
        }
    }

    /// Moves `rsp` down. Where the limit is unknown a guard page must stop it, so it goes a page at
    /// a time and touches each. It uses `rax`.
    pub fn open(&self, asm: &mut Assembler) {
        let rest = self.size % PAGE;
        if self.size >= PAGE {
            let again = asm.label();
            asm.lea(Size::Qword, Reg::RAX, Rm::at(Reg::RSP, rest - self.size));
            asm.note(Note::DepthFrom(Reg::RAX));
            asm.note(Note::Depth(self.area(Area::Incoming).1 - rest));
            asm.bind(again);
            asm.alu_immediate(Alu::Sub, Size::Qword, Rm::Reg(Reg::RSP), PAGE);
            asm.store_immediate(Size::Byte, Rm::at(Reg::RSP, 0), 0);
            asm.alu(Alu::Cmp, Size::Qword, Reg::RSP, Rm::Reg(Reg::RAX));
            asm.jump(Some(Cond::Ne), again);
            asm.note(Note::DepthFrom(Reg::RSP));
        }
        if rest > 0 {
            asm.alu_immediate(Alu::Sub, Size::Qword, Rm::Reg(Reg::RSP), rest);
            asm.note(self.depth());
        }
    }

    fn depth(&self) -> Note {
        Note::Depth(self.area(Area::Incoming).1)
    }

    pub fn close(&self, asm: &mut Assembler) {
        if self.size > 0 {
            asm.alu_immediate(Alu::Add, Size::Qword, Rm::Reg(Reg::RSP), self.size);
        }
    }

    pub fn restore_and_return(&self, asm: &mut Assembler) {
        let mut left = self.saved;
        while let Some(reg) = left.last() {
            asm.note(Note::Depth(8 * (left.len() as i32 + 1)));
            asm.pop(reg);
            left.remove(reg);
        }
        asm.note(Note::Depth(8));
        asm.ret();
        asm.note(self.depth());
    }
}
