//! The bytes of atomic updates. Every one is locked, and so has the strongest ordering.

use super::Emitter;
use super::format::{Opcode, Rm};
use crate::repr::*;
use crate::target::x64::registers::{RAX, number};
use crate::target::x64::{Alu, Cond, Inst};

pub(super) const LOCK: u8 = 0xf0;
pub(super) const MFENCE: [u8; 3] = [0x0f, 0xae, 0xf0];
const XCHG: u32 = 0x87;
const XADD: u32 = 0x0fc1;
const CMPXCHG: u32 = 0x0fb1;

impl Emitter<'_> {
    /// The address is the second operand. The third is the new value of an exchange, or else scratch.
    #[inline(never)]
    pub(super) fn atomic(&mut self, atomic: Atomic, size: Size, inst: &Inst, regs: [Reg; 4]) {
        let ([to, operand, address, third], asm) = (regs, &mut *self.asm);
        let (cell, mut new, mut opcode) = (Rm::at(address, 0), third, CMPXCHG);
        let (again, full) = (asm.label(), inst.width.size());
        let is_loop = !matches!(atomic, Atomic::Swap | Atomic::Add | Atomic::CompareExchange);
        if is_loop {
            asm.zero_extend(size, RAX, cell);
            asm.bind(again);
            asm.copy(new, operand);
        }
        let mut keep_old_if = |cond: Cond| {
            let compare = Opcode::sized(size, 0x3b).touching(size, Rm::Reg(new));
            asm.op(compare, number(RAX), Rm::Reg(new));
            asm.op(Opcode::sized(full, 0x0f40 + cond as u32), number(new), Rm::Reg(RAX));
        };
        match atomic {
            Atomic::Swap => return asm.write(size, XCHG, cell, to),
            Atomic::Add => (new, opcode) = (to, XADD),
            Atomic::SignedMin => keep_old_if(Cond::Less),
            Atomic::SignedMax => keep_old_if(Cond::Greater),
            Atomic::UnsignedMin => keep_old_if(Cond::Below),
            Atomic::UnsignedMax => keep_old_if(Cond::Above),
            Atomic::And | Atomic::Nand => asm.alu(Alu::And, full, new, Rm::Reg(RAX)),
            Atomic::Or => asm.alu(Alu::Or, full, new, Rm::Reg(RAX)),
            Atomic::Xor => asm.alu(Alu::Xor, full, new, Rm::Reg(RAX)),
            _ => {}
        }
        if let Some(flipped) = inst.immediate {
            asm.alu_immediate(Alu::Xor, full, Rm::Reg(new), flipped);
        }
        asm.byte(LOCK);
        asm.write(size, opcode, cell, new);
        if is_loop {
            asm.jump(Some(Cond::Ne), again);
        }
    }
}
