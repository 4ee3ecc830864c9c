//! Our own versions of the C functions that code calls, for an object that exports their names.

use super::format::Rm;
use super::standalone::SYSCALL;
use super::{Assembler, Flags};
use crate::repr::*;
use crate::target::x64::registers::{RAX, RCX, RDI, RDX, RSI};
use crate::target::x64::{Alu, Cond};

const REP_MOVSB: [u8; 2] = [0xf3, 0xa4];
const REP_STOSB: [u8; 2] = [0xf3, 0xaa];
const STD: u8 = 0xfd;
const CLD: u8 = 0xfc;
const UD2: [u8; 2] = [0x0f, 0x0b];
const GETTID: u64 = 186;
const TKILL: u64 = 200;
const SIGABRT: u64 = 6;

/// It copies backwards if the destination starts inside the source.
pub(crate) fn memmove(asm: &mut Assembler) {
    let copy = asm.label();
    asm.copy(RCX, RDX);
    asm.copy(RAX, RDI);
    asm.alu(Alu::Sub, Size::B64, RAX, Rm::Reg(RSI));
    asm.alu(Alu::Cmp, Size::B64, RAX, Rm::Reg(RCX));
    asm.jump(Some(Cond::AboveEq), copy);
    for start in [RDI, RSI] {
        asm.lea(Size::B64, start, Rm::indexed(start, RCX, 0, -1));
    }
    asm.byte(STD);
    asm.bind(copy);
    asm.raw(&REP_MOVSB);
    asm.byte(CLD);
    asm.ret();
}

pub(crate) fn memset(asm: &mut Assembler) {
    asm.copy(RAX, RSI);
    asm.copy(RCX, RDX);
    asm.raw(&REP_STOSB);
    asm.ret();
}

/// If the process survives the signal, an invalid instruction ends it.
pub(crate) fn abort(asm: &mut Assembler) {
    asm.constant(RAX, GETTID, Flags::Free);
    asm.raw(&SYSCALL);
    asm.copy(RDI, RAX);
    asm.constant(RSI, SIGABRT, Flags::Free);
    asm.constant(RAX, TKILL, Flags::Free);
    asm.raw(&SYSCALL);
    asm.raw(&UD2);
}
