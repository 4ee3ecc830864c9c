//! The registers: the general ones are 0 to 15 as the hardware numbers them, and `xmm` 16 to 31.

use crate::repr::*;

pub(super) const RAX: Reg = Reg(0);
pub(super) const RCX: Reg = Reg(1);
pub(super) const RDX: Reg = Reg(2);
pub(super) const RBX: Reg = Reg(3);
pub(super) const RSP: Reg = Reg(4);
pub(super) const RBP: Reg = Reg(5);
pub(super) const RSI: Reg = Reg(6);
pub(super) const RDI: Reg = Reg(7);
pub(super) const R8: Reg = Reg(8);
pub(super) const R9: Reg = Reg(9);
pub(super) const R10: Reg = Reg(10);

pub(super) const fn xmm(number: u8) -> Reg {
    Reg(16 + number)
}

pub(super) const INTS: RegSet = RegSet(0xffff);
pub(super) const FLOATS: RegSet = RegSet(0xffff_0000);

/// `r11` holds the address in an indirect call.
pub(super) const CALLEE: Reg = Reg(11);
/// `r15` points at the context of the current entry from outside.
pub(super) const CONTEXT: Reg = Reg(15);
/// Serves within one instruction or move.
pub(super) const SCRATCH: Reg = xmm(15);
const RESERVED: RegSet = RegSet::of(&[RSP, CONTEXT, xmm(14), SCRATCH]);

pub(super) const REGISTERS: Registers = Registers {
    allowed: ByClass([RegSet(INTS.0 & !RESERVED.0), RegSet(FLOATS.0 & !RESERVED.0)]),
    reserved: RESERVED,
    cycle_scratch: xmm(14),
    word_scratch: RegSet::EMPTY,
    name: |reg| NAMES.split(' ').nth(reg.index()).unwrap_or_default(),
};
pub(super) const FEW: RegSet = RegSet::of(&[RAX, RCX, RDX, RBX, xmm(0), xmm(1), xmm(2), xmm(3)]);

const NAMES: &str = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 \
    xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15";

/// The number that instructions encode.
pub(super) fn number(reg: Reg) -> u8 {
    reg.0 & 15
}

pub(super) fn is_float(reg: Reg) -> bool {
    reg.0 >= 16
}
