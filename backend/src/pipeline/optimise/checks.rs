//! Traps, and checks that are merged into an earlier one.
//!
//! A *run* is a series of checks in one block that report the same trap, with no other effect
//! between them. Nobody can tell which of them failed. So when one asks more of the same two values
//! than an earlier one did, the earlier one is made to ask that, and the later is left out.

use super::Optimiser;
use super::bounds::{Bound, TERM_BITS};
use crate::repr::*;
use idom_builder::{TrapKind, Ty};

/// The checks of a run that are remembered, so that a look-up takes constant time.
const MAX_RUN: usize = 8;
/// How many of the latest traps are searched for one to share.
const RECENT_TRAPS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Run {
    /// What each check ensures, and its node.
    checks: Vec<(Bound, Value)>,
}

impl Run {
    pub fn end(&mut self) {
        self.checks.clear();
    }
}

impl Optimiser<'_> {
    /// A trap of `kind` at the current instruction, or a recent one that reports the same.
    pub(super) fn trap(&mut self, kind: TrapKind) -> TrapId {
        let (origin, handler, traps) = (self.origin(), self.handler, &mut self.lir.traps);
        let is_same = |trap: &Trap| {
            (trap.kind, trap.handler) == (kind, handler)
                && trap.origin.reads_as(origin, self.program, &self.lir.inlined)
        };
        let recent = traps.ids().rev().take(RECENT_TRAPS).find(|&id| is_same(&traps[id]));
        recent.unwrap_or_else(|| traps.push(Trap { kind, origin, handler }))
    }

    pub(super) fn trap_if(&mut self, condition: Value, kind: TrapKind) {
        if self.lir.constant(condition) == Some(0) {
            return;
        }
        let (trap, bound) = (self.trap(kind), self.consequence(condition, false));
        let fits_a_run = bound.filter(|bound| {
            bound.low.is_some() && bound.high.is_some() && self.bits(bound.low) < TERM_BITS
        });
        if fits_a_run.is_none() || !self.continues_run(trap) {
            self.tables.checks.end();
        }
        if !fits_a_run.is_some_and(|bound| self.merge(bound)) {
            let check = self.append_to(self.block, Node::naming(Op::TrapIf, trap, [condition]));
            self.tables.checks.checks.extend(fits_a_run.map(|bound| (bound, check)));
        }
        if let Some(bound) = bound {
            self.learn(bound);
        }
    }

    /// The transform stage's own form gives a `bool`, and does not trap.
    pub(super) fn check_interrupt(&mut self, result: Ty) -> Value {
        if result != Ty::Bool {
            let trap = self.trap(TrapKind::Interrupted);
            self.append(Node::naming(Op::CheckInterrupt, trap, []));
            return Value::NONE;
        }
        let word = self.load_from_context(ContextField::Interrupted);
        self.compare_with(Cond::NotEqual, Width::I64, word, 0)
    }

    fn continues_run(&self, trap: TrapId) -> bool {
        let checks = &self.tables.checks.checks;
        let last = checks.last().map(|check| &self.lir[check.1]);
        checks.len() < MAX_RUN
            && last.is_some_and(|last| (last.block, last.id()) == (self.block, trap))
    }

    /// Makes an earlier check of the run ensure `bound`, if there is one on the same values.
    fn merge(&mut self, bound: Bound) -> bool {
        let is_weaker = |known: &Bound| {
            (known.low, known.high) == (bound.low, bound.high)
                && (0..bound.gap).contains(&known.gap)
        };
        let weaker = self.tables.checks.checks.iter_mut().find(|check| is_weaker(&check.0));
        let Some((known, check)) = weaker else { return false };
        *known = bound;
        let (check, block) = (*check, self.block);
        let gap = self.int(bound.gap as u64);
        let previous = self.lir[check].previous;
        let sum = Node::new(Op::Add, Width::I64, [bound.low, gap]);
        let end = self.lir.nodes.push(Node { block, previous, ..sum });
        let compare = Node::new(Op::Compare(Cond::UnsignedGreater), Width::I64, [end, bound.high]);
        let fails = self.lir.nodes.push(Node { block, previous: end, bits: 1, ..compare });
        let check = &mut self.lir.nodes[check];
        (check.args[0], check.previous) = (fails, fails);
        true
    }
}
