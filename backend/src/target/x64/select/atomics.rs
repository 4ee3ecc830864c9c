//! The instructions for atomic accesses. Plain moves are ordered enough for all but the strongest store.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::x64::{Alu, Op};
use std::sync::atomic::Ordering;

impl Selector<'_> {
    pub(super) fn atomic(&mut self, value: Value, atomic: Atomic, node: &Node) {
        let ((size, ordering), [address, operand, third]) = (node.atomicity(), node.args);
        let new = |op| Draft::new(op, node.width);
        let update =
            |atomic| new(Op::Atomic(atomic, size)).giving(value).first(operand).second(address);
        let alu = match atomic {
            Atomic::Add => Some(Alu::Add),
            Atomic::And => Some(Alu::And),
            Atomic::Or => Some(Alu::Or),
            Atomic::Xor => Some(Alu::Xor),
            _ => None,
        };
        let draft = match atomic {
            Atomic::Load => self.memory(new(Op::ZeroExtend(size)).giving(value), node),
            Atomic::Store if ordering == Ordering::SeqCst => update(Atomic::Swap),
            Atomic::Store => self.memory(self.source(new(Op::Store(size)), size, operand), node),
            Atomic::CompareExchange => update(atomic).third(third),
            Atomic::Nand => update(atomic).with(if node.bits == 1 { 1 } else { -1 }),
            _ if let Some(alu) = alu.filter(|_| !self.is_needed(value)) => {
                self.memory(self.source(new(Op::Locked(alu, size)), size, operand), node)
            }
            _ => update(atomic),
        };
        self.add(&draft);
    }

    pub(super) fn fence(&mut self, node: &Node) {
        if node.atomicity().1 == Ordering::SeqCst {
            self.emit_bare(Draft::new(Op::Fence, node.width).inst);
        }
    }
}
