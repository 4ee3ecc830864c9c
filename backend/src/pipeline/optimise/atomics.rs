//! Atomic accesses and fences. No other access is moved or forwarded across one.

use super::{Optimiser, Source};
use crate::repr::*;
use idom_builder::ir::{self, InstId};
use idom_builder::{MemFlags, Ty};
use std::sync::atomic::Ordering;

impl Optimiser<'_> {
    pub(super) fn lower_atomic(&mut self, source: Source<'_>, id: InstId) -> Value {
        let (inst, operands) = (source.function.inst(id), source.function.operands(id));
        let word = |at| operands.get(at).map_or(Value::NONE, |&value| self.parts(source, value)[0]);
        let mut words = [0, 1, 2].map(word);
        let ty = operands.get(1).map_or(inst.ty(), |&value| source.function.ty(value));
        let (size, width) = (Size::of(ty), Width::of(ty));
        let op = match inst.op() {
            ir::Op::Fence => Op::Fence,
            ir::Op::FetchSub => {
                let negated = self.full(Op::Neg, width, &[words[1]]);
                words[1] = self.zero_extend(size, negated);
                Op::Atomic(Atomic::Add)
            }
            op => Op::Atomic(access_of(op)),
        };
        // A target has one ordering for both outcomes of an exchange, so that must cover both.
        let ordering = match (inst.ordering().unwrap_or(Ordering::SeqCst), inst.failure_ordering())
        {
            (_, Some(Ordering::SeqCst)) => Ordering::SeqCst,
            (Ordering::Relaxed, Some(Ordering::Acquire)) => Ordering::Acquire,
            (Ordering::Release, Some(Ordering::Acquire)) => Ordering::AcqRel,
            (ordering, _) => ordering,
        };
        let node = Node::atomic(op, size, ordering, words);
        self.tables.memory.store(MemFlags::new(), self.block);
        self.append(Node { bits: if ty == Ty::Bool { 1 } else { node.bits }, ..node })
    }
}

fn access_of(op: ir::Op) -> Atomic {
    match op {
        ir::Op::AtomicLoad => Atomic::Load,
        ir::Op::AtomicStore => Atomic::Store,
        ir::Op::AtomicSwap => Atomic::Swap,
        ir::Op::FetchAdd => Atomic::Add,
        ir::Op::FetchAnd => Atomic::And,
        ir::Op::FetchNand => Atomic::Nand,
        ir::Op::FetchOr => Atomic::Or,
        ir::Op::FetchXor => Atomic::Xor,
        ir::Op::FetchSMin => Atomic::SignedMin,
        ir::Op::FetchSMax => Atomic::SignedMax,
        ir::Op::FetchUMin => Atomic::UnsignedMin,
        ir::Op::FetchUMax => Atomic::UnsignedMax,
        _ => Atomic::CompareExchange,
    }
}
