//! Calls with a handler, and the traps that carry a value to one.
//!
//! The block of a `try_call` ends just before the call, and the call starts the block of its results.
//! So nothing that the call computes, checks or proves dominates the handler.
//!
//! ```text
//! b0: try b1, b2
//! b1: v1 = call f          each call and check up to here has the edge to b2 as its handler
//! b2: v2, v3 = call land
//! ```

use super::{Optimiser, Source};
use crate::repr::*;
use idom_builder::ir::InstId;
use idom_builder::{TrapKind, Ty};

impl Optimiser<'_> {
    /// Starts a block that `from` leads to, and whose parameters its `try_call` gives.
    #[inline(never)]
    pub(super) fn enter_after_try(&mut self, source: Source<'_>, from: BlockId, handler: EdgeId) {
        let call = source.function.terminator(self.flow.blocks[from].source);
        self.come_from(call);
        if self.flow.edges[handler].to == self.block {
            self.land();
        } else {
            self.handler = handler;
            self.make_call(source, call);
            self.handler = EdgeId::NONE;
        }
        self.bind_words(source, source.function.params(self.flow.blocks[self.block].source));
    }

    /// Leaves the trap's code and payload in `words`. Being a call, it also forgets all that the
    /// callee may have changed.
    fn land(&mut self) {
        self.lir.has_handlers = true;
        let context = self.area(Area::Context, 0);
        self.call_routine(Symbol::Land, &[context], Ty::I128);
        let code = self.tables.words[0];
        let failed = self.compare_with(Cond::Equal, Width::I64, code, u64::MAX);
        self.trap_if(failed, TrapKind::Host);
        self.tables.words[0] = self.with_constant(Op::And, Width::I64, code, u32::MAX.into());
    }

    /// The exit for a `trap_with` or a `rethrow`, whose operands travel in the context.
    #[inline(never)]
    pub(super) fn throw(&mut self, source: Source<'_>, id: InstId) -> Exit {
        let (kind, operands) = (source.function.inst(id).trap_kind(), source.function.operands(id));
        let [payload, _] = self.parts(source, operands[operands.len() - 1]);
        self.store_in_context(ContextField::Payload, payload);
        if kind.is_none() {
            let code =
                self.with_constant(Op::Add, Width::I64, self.parts(source, operands[0])[0], 1);
            self.store_in_context(ContextField::Rethrown, code);
        }
        Exit::Trap(self.trap(kind.unwrap_or(TrapKind::Unreachable)))
    }
}
