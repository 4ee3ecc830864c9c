//! The routines that an object file has in place of our run-time library.

use super::format::Rm;
use super::{Assembler, Flags, Frame};
use crate::pipeline::emit::Label;
use crate::repr::*;
use crate::target::x64::Alu;
use crate::target::x64::conventions::SYSTEM_V;
use crate::target::x64::registers::{RAX, RBP, RDI, RDX, RSI, RSP};

pub(super) const SYSCALL: [u8; 2] = [0x0f, 0x05];
const WRITE: u64 = 1;
const STANDARD_ERROR: u64 = 2;

pub(crate) fn enter_from_c(asm: &mut Assembler) {
    let frame = Frame::new(RegSet::EMPTY, &SYSTEM_V, ContextField::OBJECT_BYTES, true);
    let field = |field: ContextField| Rm::at(RSP, ContextField::BYTES_BELOW + field as i32);
    frame.open(asm);
    asm.store_immediate(Size::B64, field(ContextField::StackLimit), 0);
    asm.store_immediate(Size::B64, field(ContextField::Fuel), -1);
    asm.store_immediate(Size::B64, field(ContextField::Interrupted), 0);
    asm.copy(RAX, RDI);
    asm.lea(Size::B64, RDI, Rm::at(RSP, ContextField::BYTES_BELOW));
    asm.call_at(Rm::Reg(RAX));
    frame.leave(asm);
}

pub(crate) fn load_message(asm: &mut Assembler, text: Label, len: usize) {
    asm.lea(Size::B64, RSI, Rm::Label(text));
    asm.constant(RDX, len as u64, Flags::Free);
}

pub(crate) fn print_and_abort(asm: &mut Assembler) {
    asm.constant(RDI, STANDARD_ERROR, Flags::Free);
    asm.constant(RAX, WRITE, Flags::Free);
    asm.raw(&SYSCALL);
    // A function that calls nothing leaves the stack unaligned.
    Frame::new(RegSet::of(&[RBP]), &SYSTEM_V, 0, false).save(asm);
    asm.copy(RBP, RSP);
    asm.note(Note::DepthFrom(RBP));
    asm.alu_immediate(Alu::And, Size::B64, Rm::Reg(RSP), -16);
    asm.call(Symbol::Abort);
}
