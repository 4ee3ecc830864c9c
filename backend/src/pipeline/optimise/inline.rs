//! Inlines short straight-line callees.
//!
//! A callee that is inlined calls nothing, so inlining never nests, and it has a bounded size, so
//! the cost stays linear.

use super::{NO_PARTS, Optimiser, Source};
use idom_builder::MemFlags;
use idom_builder::ir::{self, BlockId, FuncId, Function, InstId};

/// The most instructions that a callee may have to be inlined: about twice what a call costs.
const MAX_INLINED: usize = 32;

/// Whether `callee` is a short straight line that calls nothing and has no frame.
pub(super) fn is_worth_inlining(callee: &Function) -> bool {
    let op = |inst| callee.inst(inst).op();
    callee.inst_count() <= MAX_INLINED
        && op(callee.terminator(BlockId::ENTRY)) == ir::Op::Return
        && callee.insts(BlockId::ENTRY).all(|inst| !op(inst).is_call() && op(inst) != ir::Op::Array)
}

impl Source<'_> {
    /// The flags of an access. An inlined callee's promises were for one run of that callee, and
    /// may be false in its caller, so they are dropped.
    #[inline]
    pub(super) fn flags(self, access: InstId) -> MemFlags {
        match self.function.inst(access).flags() {
            flags if !self.is_inlined() => flags,
            flags if flags.is_volatile() => MemFlags::new().volatile(),
            _ => MemFlags::new(),
        }
    }
}

impl Optimiser<'_> {
    pub(super) fn inline(&mut self, func: FuncId, function: &Function) {
        let callee = Source { function, base: self.tables.parts.len() };
        self.tables.parts.resize(callee.base + function.inst_count(), NO_PARTS);
        let origin = std::mem::replace(&mut self.origin, (func, None));
        self.bind_words(callee, function.params(BlockId::ENTRY));
        self.lower_body(callee, BlockId::ENTRY);
        self.gather_words(callee, function.operands(function.terminator(BlockId::ENTRY)));
        self.tables.parts.truncate(callee.base);
        self.origin = origin;
    }
}
