//! The instructions for atomic accesses. Acquiring loads and releasing stores are sequentially
//! consistent with each other, so the strongest ordering needs no fence.

use super::Selector;
use crate::repr::*;
use crate::target::aarch64::encode::acquires_and_releases;
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Op, select::Draft};
use std::sync::atomic::Ordering;

impl Selector<'_> {
    pub(super) fn atomic(&mut self, value: Value, atomic: Atomic, node: &Node) {
        let ((size, ordering), [address, operand, new]) = (node.atomicity(), node.args);
        let [acquires, releases] = acquires_and_releases(ordering).map(u32::from);
        let update = |word: Word, operand| {
            word.atomic(size).with(23, acquires).with(22, releases).of([address, operand])
        };
        let draft = match atomic {
            Atomic::Load if ordering == Ordering::Relaxed => self.load(node, size),
            Atomic::Load => LDAR.atomic(size).of([address]),
            Atomic::Store if ordering == Ordering::Relaxed => {
                return self.add(&self.store(node, size));
            }
            Atomic::Store => {
                return self
                    .add(&STLR.atomic(size).doing(Op::Store, [address, Value::NONE, operand]));
            }
            _ if !self.features.lse || atomic == Atomic::Nand => {
                Draft::new(Op::Exclusive(atomic), [operand, address, new]).with(value.0 as i32)
            }
            Atomic::CompareExchange => {
                let word = CAS.atomic(size).with(22, acquires).with(15, releases);
                word.doing(Op::CompareAndSwap, [operand, address, new])
            }
            Atomic::And => {
                let cleared = self.temporary(node.width);
                self.add(&update(LDCLR, cleared).giving(value));
                let invert = self.with_shifted(ORR.inverting(), node.width, Value::NONE, operand);
                return self.add(&invert.giving(cleared));
            }
            Atomic::Swap => update(SWP, operand),
            Atomic::Add => update(LDADD, operand),
            Atomic::Or => update(LDSET, operand),
            Atomic::Xor => update(LDEOR, operand),
            Atomic::SignedMin => update(LDSMIN, operand),
            Atomic::SignedMax => update(LDSMAX, operand),
            Atomic::UnsignedMin => update(LDUMIN, operand),
            _ => update(LDUMAX, operand),
        };
        // An update gets a register even for a result that is not used. Otherwise it would not acquire.
        self.add(&draft.giving(value));
    }

    pub(super) fn fence(&mut self, node: &Node) {
        let word = if node.atomicity().1 == Ordering::Acquire { DMB_ISHLD } else { DMB_ISH };
        self.emit_bare(word.of([]).inst);
    }
}
