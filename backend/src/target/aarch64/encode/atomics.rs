//! Atomic updates by exclusive accesses. The whole loop is one instruction to the allocator, so no
//! spill can come between the load and its store, where it might make the store fail for ever.

use super::Assembler;
use crate::repr::*;
use crate::target::aarch64::registers::{SCRATCH, SPARE, ZERO};
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Cond, Short};
use std::sync::atomic::Ordering::{self, *};

pub(in crate::target::aarch64) fn acquires_and_releases(ordering: Ordering) -> [bool; 2] {
    [!matches!(ordering, Relaxed | Release), !matches!(ordering, Relaxed | Acquire)]
}

impl Assembler {
    /// The third operand is the new value of an exchange, or else scratch.
    #[inline(never)]
    pub(super) fn exclusive(&mut self, atomic: Atomic, node: &Node, regs: [Reg; 4]) {
        let ([to, operand, address, third], (size, ordering)) = (regs, node.atomicity());
        let [acquires, releases] = acquires_and_releases(ordering);
        let (again, done, old, width) = (self.label(), self.label(), SCRATCH, node.width);
        self.bind(again);
        self.word((if acquires { LDAXR } else { LDXR }).atomic(size).d(old).n(address));

        let combine = |word: Word| word.sized(width).d(third).n(old).m(operand);
        let mut keep_old_if = |sign, cond| {
            let (mut seen, mut compare) = (old, SUBS.sized(width).d(ZERO).m(operand));
            if sign == Sign::Signed && size < Size::B32 {
                self.word(SBFM.bitfield(width, 0, u32::from(size.bits()) - 1).d(third).n(old));
                (seen, compare) = (third, compare.extended(sign, size, 0));
            }
            self.word(compare.n(seen));
            self.word(combine(CSEL).on(cond));
        };
        match atomic {
            Atomic::SignedMin => keep_old_if(Sign::Signed, Cond::LT),
            Atomic::SignedMax => keep_old_if(Sign::Signed, Cond::GT),
            Atomic::UnsignedMin => keep_old_if(Sign::Unsigned, Cond::LO),
            Atomic::UnsignedMax => keep_old_if(Sign::Unsigned, Cond::HI),
            Atomic::Add => self.word(combine(ADD)),
            Atomic::And | Atomic::Nand => self.word(combine(AND)),
            Atomic::Or => self.word(combine(ORR)),
            Atomic::Xor => self.word(combine(EOR)),
            Atomic::CompareExchange => {
                self.word(SUBS.sized(width).d(ZERO).n(old).m(operand));
                self.jump_if(Cond::NE, done);
            }
            Atomic::Load | Atomic::Store | Atomic::Swap => {}
        }
        if atomic == Atomic::Nand {
            let flip = EOR.with_mask(width, 1).filter(|_| node.bits == 1);
            self.word(flip.unwrap_or(EOR.sized(width).inverting().m(ZERO)).d(third).n(third));
        }

        let new = if atomic == Atomic::Swap { operand } else { third };
        let store = (if releases { STLXR } else { STXR }).atomic(size);
        self.word(store.replacing(16, 5, 0).m(SPARE).d(new).n(address));
        self.jump(Some(Short::Test(CBNZ.d(SPARE))), again);
        self.bind(done);
        self.copy(to, old);
    }
}
