//! Writes the guard: it counts the trips that the fast loop may do, in arithmetic that cannot wrap.
//!
//! It tests the first trip's checks in their own order, so a cell is read only once the checks
//! before it have passed.

use super::induction::Limit;
use super::overlap::{AliasCheck, Span};
use super::skeleton::Skeleton;
use super::trip::Id;
use crate::ir::{BlockId, InstId, Op, Ty};

/// Where it matters, one run of a fast loop does at most this many trips.
pub(super) const MAX_TRIPS: u64 = 1 << 40;

/// The blocks by which the guard skips the fast loop. It takes `few` if there are too few trips,
/// which it tests first, and the cold block `unusual` if any other test fails.
pub(super) struct Bypasses {
    pub few: BlockId,
    pub unusual: BlockId,
}

impl Skeleton<'_, '_> {
    /// Gives the number of safe trips, which is at least `least`.
    pub(super) fn write_guard(
        &mut self,
        least: u64,
        Bypasses { few, unusual }: Bypasses,
    ) -> InstId {
        let (mut count, mut last) = (None, None);
        let (mut is_first, mut is_tested) = (true, false);
        for &limit in &self.plan.limits {
            let (own, total, offset) = match limit {
                Limit::Holds(test, wanted) if let Some(bound) = self.plain_count(test, wanted) => {
                    ([Some(bound), None, None], &mut count, 0)
                }
                Limit::Holds(test, wanted) => {
                    let holds = self.first(test);
                    self.require(
                        holds,
                        wanted,
                        if is_first && !self.trip[test].is_invariant() { few } else { unusual },
                    );
                    (self.last_trips(test, wanted), &mut last, 1)
                }
                Limit::Extends(extension) => {
                    let node = &self.trip[extension];
                    (
                        [
                            Some(self.last_unwrapped(node.args[0], node.op == Op::SignExtend)),
                            None,
                            None,
                        ],
                        &mut last,
                        1,
                    )
                }
            };
            for own in own.into_iter().flatten() {
                is_tested = std::mem::take(&mut is_first);
                if is_tested && least > offset {
                    let is_short = self.out().by(Op::ULt, own, least - offset);
                    self.require(is_short, false, few);
                }
                *total = Some(total.map_or(own, |total| self.out().op(Op::UMin, &[total, own])));
            }
        }
        let (has_spans, out) = (
            self.plan.alias_checks.iter().any(|it| matches!(it, AliasCheck::Spans(..))),
            self.out(),
        );
        let most = out.constant(Ty::I64, MAX_TRIPS - 1);
        let others =
            last.map(|last| out.op(Op::UMin, &[last, most])).map(|last| out.by(Op::Add, last, 1));
        let bounds = count.into_iter().chain(others.or(has_spans.then_some(most)));
        let count = bounds.reduce(|a, b| out.op(Op::UMin, &[a, b])).unwrap_or(most);
        if !is_tested {
            let is_short = self.out().by(Op::ULt, count, least);
            self.require(is_short, false, unusual);
        }
        for check in &self.plan.alias_checks {
            let meet = self.may_meet(check, count);
            self.require(meet, false, unusual);
        }
        count
    }

    /// For the commonest test, `i < n` where `i` counts from 0, the bound is itself the number of
    /// trips. The guard need not test it for the first trip, unless it must pass before a cell may
    /// be read.
    fn plain_count(&mut self, test: Id, wanted: bool) -> Option<InstId> {
        let (trip, [low, high, _]) = (self.trip, self.trip[test].args);
        let is_plain = wanted
            && trip[test].op == Op::ULt
            && trip[low].step == Some(1)
            && trip[high].is_invariant();
        (is_plain && trip.accesses.iter().all(|access| !trip.is_cell(access))).then_some(())?;
        let start = self.first(low);
        (self.out().known(start)?.to_word() == 0).then(|| self.ranked(high, false))
    }

    /// The first value of `id` as an `i64` that has the same order as an unsigned number.
    fn ranked(&mut self, id: Id, is_signed: bool) -> InstId {
        let (mut value, ty) = (self.first(id), self.trip[id].ty);
        if is_signed {
            value = self.out().by(Op::Xor, value, 1 << (ty.bits() - 1));
        }
        self.out().convert(if ty == Ty::Ptr { Op::Bitcast } else { Op::ZeroExtend }, value, Ty::I64)
    }

    /// The last trip before `id`, which moves, wraps.
    fn last_unwrapped(&mut self, id: Id, is_signed: bool) -> InstId {
        let (mut room, node) = (self.ranked(id, is_signed), &self.trip[id]);
        let step = node.step.unwrap_or(1);
        if step > 0 {
            room = self.out().by(Op::Xor, room, node.ty.wrap(u64::MAX));
        }
        self.out().by(Op::UDiv, room, step.unsigned_abs())
    }

    /// Up to three bounds on the trip number. If `test` is `wanted` in the first trip, it stays so
    /// up to and including the least of them.
    fn last_trips(&mut self, test: Id, wanted: bool) -> [Option<InstId>; 3] {
        let node = self.trip[test];
        if node.is_invariant() {
            return [None; 3];
        }
        let [mut low, mut high, _] = node.args;
        let (ty, step) = (self.trip[low].ty, |id| self.trip[id].step.unwrap_or(0));
        if node.op == Op::Eq {
            // The difference comes nearer to zero by the same amount in each trip, wrapping or not.
            let closing = ty.signed(step(low).wrapping_sub(step(high)) as u64);
            let [a, b] = if closing > 0 { [high, low] } else { [low, high] }
                .map(|id| self.ranked(id, false));
            let out = self.out();
            let gap = out.op(Op::Sub, &[a, b]);
            let gap = out.by(Op::Sub, gap, 1);
            let gap = out.by(Op::And, gap, ty.wrap(u64::MAX));
            return [
                (closing != 0).then(|| out.by(Op::UDiv, gap, closing.unsigned_abs())),
                None,
                None,
            ];
        } else if !wanted {
            (low, high) = (high, low);
        }
        let (is_signed, falls, rises) = (node.op == Op::SLt, step(low) < 0, step(high) > 0);
        let closing = u64::try_from(i128::from(step(low)) - i128::from(step(high))).unwrap_or(0);
        let meeting = (closing > 0).then(|| {
            let [a, b] = [high, low].map(|id| self.ranked(id, is_signed));
            let gap = self.out().op(Op::Sub, &[a, b]);
            let gap = self.out().by(Op::Sub, gap, wanted.into());
            self.out().by(Op::UDiv, gap, closing)
        });
        [
            meeting,
            falls.then(|| self.last_unwrapped(low, is_signed)),
            rises.then(|| self.last_unwrapped(high, is_signed)),
        ]
    }

    fn may_meet(&mut self, check: &AliasCheck, count: InstId) -> InstId {
        match check {
            AliasCheck::Distance(a, b, range) => {
                let ([a, b], out) = ([a, b].map(|&id| self.ranked(id, false)), self.out());
                let distance = out.op(Op::Sub, &[a, b]);
                let inside = out.by(Op::Sub, distance, range.start as u64);
                out.by(Op::ULt, inside, (range.end - range.start) as u64)
            }
            AliasCheck::Spans(a, b) => {
                let last = self.out().by(Op::Sub, count, 1);
                let ([a, b], out) = ([a, b].map(|span| self.bounds(span, last)), self.out());
                let tests = [out.op(Op::SLt, &[a[0], b[1]]), out.op(Op::SLt, &[b[0], a[1]])];
                out.op(Op::And, &tests)
            }
        }
    }

    /// The lowest address of `span`, and the one after its highest.
    fn bounds(&mut self, span: &Span, last: InstId) -> [InstId; 2] {
        match *span {
            Span::Extent(parts) => {
                let [start, bytes] = parts.map(|id| self.ranked(id, false));
                [start, self.out().op(Op::Add, &[start, bytes])]
            }
            Span::Moving(base, ref bytes) => {
                let (start, step) = (self.ranked(base, false), self.trip[base].step.unwrap_or(0));
                let (travel, out) = (self.out().by(Op::Mul, last, step as u64), self.out());
                let end = out.op(Op::Add, &[start, travel]);
                let [low, high] = if step < 0 { [end, start] } else { [start, end] };
                [out.by(Op::Add, low, bytes.start as u64), out.by(Op::Add, high, bytes.end as u64)]
            }
        }
    }
}
