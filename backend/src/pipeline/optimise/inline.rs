//! Inlines short straight-line callees.
//!
//! A callee that is inlined calls nothing, so inlining never nests, and it has a bounded size, so
//! the cost stays linear.

use super::{Optimiser, Source};
use crate::repr::Body;
use idom_builder::ir::{self, BlockId, FuncId, Function};
use idom_builder::transform::InlinedCall;

/// The most instructions that a callee may have to be inlined: about twice what a call costs.
pub(super) const MAX_INLINED: usize = 32;

/// Whether `callee` is a short straight line that calls nothing and has no frame.
pub(super) fn is_worth_inlining(callee: &Function) -> bool {
    let op = |inst| callee.inst(inst).op();
    callee.inst_count() <= MAX_INLINED
        && callee.root_count() == 0
        && op(callee.terminator(BlockId::ENTRY)) == ir::Op::Return
        && callee.insts(BlockId::ENTRY).all(|inst| !op(inst).is_call() && op(inst) != ir::Op::Array)
}

impl<'a> Optimiser<'a> {
    pub(super) fn inline(&mut self, func: FuncId, function: &'a Function) {
        let callee = Source { function, base: 0 };
        let (mut inner, call) = (Body::of(func, Some(function), None), self.origin());
        inner.call = Some(InlinedCall::add(&mut self.lir.inlined, call));
        let (body, inst) = (std::mem::replace(&mut self.body, inner), self.inst);
        self.bind_words(callee, function.params(BlockId::ENTRY));
        self.lower_body(callee, BlockId::ENTRY);
        self.gather_words(callee, function.operands(function.terminator(BlockId::ENTRY)));
        (self.body, self.inst) = (body, inst);
    }
}
