//! Traps, and checks that are merged into an earlier one.
//!
//! A *run* is a series of checks in one block that report the same trap, with no other effect
//! between them. Nobody can tell which of them failed. So when one asks more of the same two values
//! than an earlier one did, the earlier one is made to ask that, and the later is left out.

use super::Optimiser;
use super::bounds::{Bound, TERM_BITS};
use crate::repr::lir::{Node, Op, TrapSite, Value};
use crate::x64::{Cond, Width};
use idom_builder::TrapKind;

/// The checks of a run that are remembered, so that a look-up takes constant time.
const MAX_RUN: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Run {
    /// What each check ensures, and its node.
    checks: Vec<(Bound, Value)>,
}

impl Run {
    #[inline]
    pub fn end(&mut self) {
        self.checks.clear();
    }
}

impl Optimiser<'_> {
    fn site(&self, kind: TrapKind) -> TrapSite {
        TrapSite { kind, func: self.origin.0, inst: self.origin.1 }
    }

    /// Notes a trap at the current instruction, and gives its index.
    pub(super) fn trap_site(&mut self, kind: TrapKind) -> u32 {
        self.lir.traps.push(self.site(kind));
        self.lir.traps.len() as u32 - 1
    }

    pub(super) fn trap_if(&mut self, condition: Value, kind: TrapKind) {
        if self.lir.constant(condition) == Some(0) {
            return;
        }
        let bound = self.consequence(condition, false);
        let fits_a_run = bound.filter(|bound| {
            bound.low.is_some() && bound.high.is_some() && self.bits(bound.low) < TERM_BITS
        });
        if fits_a_run.is_none() || !self.continues_run(kind) {
            self.tables.checks.end();
        }
        if !fits_a_run.is_some_and(|bound| self.merge(bound)) {
            let imm = self.trap_site(kind).into();
            let check =
                self.append(Node { imm, ..Node::new(Op::TrapIf, Width::I32, &[condition]) });
            self.tables.checks.checks.extend(fits_a_run.map(|bound| (bound, check)));
        }
        if let Some(bound) = bound {
            self.learn(bound);
        }
    }

    fn continues_run(&self, kind: TrapKind) -> bool {
        let checks = &self.tables.checks.checks;
        let Some(last) = checks.last().map(|check| &self.lir[check.1]) else { return false };
        let (theirs, ours) = (self.lir.traps[last.imm as usize], self.site(kind));
        checks.len() < MAX_RUN
            && last.block == self.block
            && (theirs.kind, theirs.func) == (ours.kind, ours.func)
            && theirs.location(self.program) == ours.location(self.program)
    }

    /// Makes an earlier check of the run ensure `bound`, if there is one on the same values.
    fn merge(&mut self, bound: Bound) -> bool {
        let is_weaker = |known: &Bound| {
            (known.low, known.high) == (bound.low, bound.high)
                && (0..bound.gap).contains(&known.gap)
        };
        let Some((known, check)) =
            self.tables.checks.checks.iter_mut().find(|check| is_weaker(&check.0))
        else {
            return false;
        };
        *known = bound;
        let (check, block) = (*check, self.block);
        let gap = self.int(bound.gap as u64);
        let previous = self.lir[check].previous;
        let end = self.lir.add(Node {
            block,
            previous,
            ..Node::new(Op::Add, Width::I64, &[bound.low, gap])
        });
        let compare = Node::new(Op::Compare(Cond::Above), Width::I64, &[end, bound.high]);
        let fails = self.lir.add(Node { block, previous: end, bits: 1, ..compare });
        let check = &mut self.lir.nodes[check.index()];
        (check.args[0], check.previous) = (fails, fails);
        true
    }
}
