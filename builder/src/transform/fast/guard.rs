//! Writes the guard, and what both kinds of fast loop have around their bodies.
//!
//! The guard tests the first trip's checks in their own order, so a cell is read only once the
//! checks before it have passed. It then counts the trips, in arithmetic that cannot wrap.

use super::super::writer::Writer;
use super::super::{Copier, Settings};
use super::Plan;
use super::motion::Limit;
use super::overlap::{Apart, Span};
use super::trip::{Access, Id, Route, Trip};
use crate::draft::VarId;
use crate::ir::{BlockId, Inst, InstId, MemFlags, Op, TrapKind, Ty};

/// One run of a fast loop does at most this many trips.
pub(super) const MAX_TRIPS: u64 = 1 << 40;

pub(super) struct Frame<'a, 'c> {
    pub plan: &'a Plan,
    pub trip: &'a Trip,
    copier: &'a mut Copier<'c>,
    repeats_checks: bool,
    /// The arguments with which the loop was entered.
    initial: Vec<InstId>,
    /// For each node, its value in the first trip, once that is needed.
    first: Vec<InstId>,
    /// The last block of the guard so far, where those values are computed.
    guard: BlockId,
    body: BlockId,
    /// It leads to the original loop, with the values that the current trip began with.
    pub done: BlockId,
    original: BlockId,
    /// How many trips of the original are done, and how many will be.
    counter: VarId,
    count: InstId,
    /// The counter times each step that an address mode cannot scale by.
    multiples: Vec<(i64, VarId)>,
}

impl<'a, 'c> Frame<'a, 'c> {
    /// Writes the guard, and moves to the start of the fast loop's body.
    pub fn open(plan: &'a Plan, copier: &'a mut Copier<'c>, settings: Settings) -> Option<Self> {
        let args = copier.arrive(plan.header)?;
        let (origin, original) = (
            copier.source.origin(copier.source.function.terminator(plan.header)),
            copier.new_copy(plan.header),
        );
        let out = &mut *copier.out;
        out.come_from(origin);
        let (initial, first) =
            (out.draft.body.pool[args.range()].to_vec(), vec![InstId::NONE; plan.trip.nodes.len()]);
        let (guard, counter, [unusual, few, body, done]) =
            (out.block, out.variable(Ty::I64), [(); 4].map(|()| out.new_block([])));
        out.make_cold(unusual);
        let (trip, repeats_checks, count, multiples) =
            (&plan.trip, settings.repeats_checks, InstId::NONE, Vec::new());
        let mut frame = Frame {
            plan,
            trip,
            copier,
            repeats_checks,
            initial,
            first,
            guard,
            body,
            done,
            original,
            counter,
            count,
            multiples,
        };
        frame.write_guard(unusual, few);
        let out = &mut *frame.copier.out;
        let (zero, start) = (out.constant(Ty::I64, 0), out.edge(body, &[]));
        out.set(counter, zero);
        out.jump(start);
        for block in [unusual, few] {
            let edge = out.edge(original, &frame.initial);
            out.block = block;
            out.jump(edge);
        }
        out.block = body;
        Some(frame)
    }

    pub fn out(&mut self) -> &mut Writer {
        self.copier.out
    }

    fn require(&mut self, test: InstId, wanted: bool, otherwise: BlockId) {
        self.copier.out.require(test, wanted, otherwise);
        self.guard = self.copier.out.block;
    }

    /// A loop that is too short goes to `few` before it pays for the other tests.
    fn write_guard(&mut self, unusual: BlockId, few: BlockId) {
        let least = self.plan.trips as u64 - 1;
        let (mut last, mut is_tested) = (None, true);
        for &limit in &self.plan.limits {
            let own = match limit {
                Limit::Holds(test, wanted) => {
                    let holds = self.first(test);
                    self.require(
                        holds,
                        wanted,
                        if last.is_none() && !self.trip[test].is_invariant() {
                            few
                        } else {
                            unusual
                        },
                    );
                    self.last_trips(test, wanted)
                }
                Limit::Extends(extension) => {
                    let node = &self.trip[extension];
                    [Some(self.last_unwrapped(node.args[0], node.op == Op::SignExtend)), None, None]
                }
            };
            for own in own.into_iter().flatten() {
                is_tested = last.is_none() && least > 0;
                if is_tested {
                    let is_short = self.out().by(Op::ULt, own, least);
                    self.require(is_short, false, few);
                }
                last = Some(last.map_or(own, |last| self.out().op(Op::UMin, &[last, own])));
            }
        }
        let most = self.out().constant(Ty::I64, MAX_TRIPS - 1);
        let last = last.map_or(most, |last| self.out().op(Op::UMin, &[last, most]));
        if !is_tested && least > 0 {
            let is_short = self.out().by(Op::ULt, last, least);
            self.require(is_short, false, unusual);
        }
        for apart in &self.plan.apart {
            let meet = self.may_meet(apart, last);
            self.require(meet, false, unusual);
        }
        let count = self.out().by(Op::Add, last, 1);
        self.count = self.out().by(Op::And, count, !least);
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

    /// Up to three trips, to all of which `test` stays `wanted` if it is so at first.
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

    fn may_meet(&mut self, apart: &Apart, last: InstId) -> InstId {
        match apart {
            Apart::Distance(a, b, range) => {
                let ([a, b], out) = ([a, b].map(|&id| self.ranked(id, false)), self.out());
                let distance = out.op(Op::Sub, &[a, b]);
                let inside = out.by(Op::Sub, distance, range.start as u64);
                out.by(Op::ULt, inside, (range.end - range.start) as u64)
            }
            Apart::Spans(a, b) => {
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

    /// Runs `write` at the end of the guard.
    pub fn in_guard<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.copier.out.block, self.guard);
        let result = write(self);
        self.copier.out.block = current;
        result
    }

    /// The value of `id` in the first trip. It is invariant, has a step, or is carried.
    pub fn first(&mut self, id: Id) -> InstId {
        if self.first[id.index()] == InstId::NONE {
            let (trip, node) = (self.trip, &self.trip[id]);
            self.first[id.index()] = self.in_guard(|this| match node.op {
                Op::Get => this.copier.value(node.source),
                Op::Param if let Some(&initial) = this.initial.get(node.imm as usize) => initial,
                Op::Param
                    if let Some(cell) = trip.accesses.iter().find(|access| access.node == id) =>
                {
                    let address = this.first(cell.base);
                    this.access(cell, cell.ty, address, 0, None)
                }
                _ => this.rebuild(id, Self::first),
            });
        }
        self.first[id.index()]
    }

    /// Writes the pure operation or the check `id`, on what `operand` gives for its operands.
    pub fn rebuild(&mut self, id: Id, mut operand: impl FnMut(&mut Self, Id) -> InstId) -> InstId {
        let (node, function) = (self.trip[id], self.copier.source.function);
        let mut inst = Inst::new(node.op, node.ty, &[]).with_immediate(node.imm as u32);
        for (word, arg) in
            inst.words.iter_mut().zip(node.operands()).take(node.op.arity().unwrap_or(0))
        {
            *word = operand(self, arg);
        }
        self.come_from(id);
        match node.op {
            Op::Const if node.ty.is_wide() => self
                .out()
                .wide_constant(node.ty, function.body.wide_constant(function.inst(node.source))),
            Op::Const => self.out().constant(node.ty, node.imm),
            _ => self.out().push(inst),
        }
    }

    pub fn come_from(&mut self, id: Id) {
        self.copier.out.come_from(self.copier.source.origin(self.trip[id].source));
    }

    /// Loads a `ty`, or stores one, `bytes` after the place of `access`, whose base is at `base`.
    pub fn access(
        &mut self,
        access: &Access,
        ty: Ty,
        mut base: InstId,
        bytes: i64,
        stored: Option<InstId>,
    ) -> InstId {
        let flags = if let Route::Raw(flags) = access.route {
            flags.with_class_only()
        } else {
            MemFlags::new()
        };
        let offset = i32::try_from(access.offset + bytes).unwrap_or_else(|_| {
            base = self.out().by(Op::ByteOffset, base, (access.offset + bytes) as u64);
            0
        });
        let inst = match stored {
            Some(stored) => Inst::new(Op::Store, Ty::Never, &[base, stored]),
            None => Inst::new(Op::Load, ty, &[base]),
        };
        self.come_from(access.node);
        self.out().push(Inst { flags, ..inst.with_immediate(offset as u32) })
    }

    /// A variable that starts as `initial`.
    pub fn carried(&mut self, initial: InstId) -> VarId {
        let ty = self.out().ty(initial);
        let var = self.out().variable(ty);
        self.in_guard(|this| this.out().set(var, initial));
        var
    }

    /// The value of `id`, which has a step, at the start of the fast loop's current trip.
    pub fn current(&mut self, id: Id) -> InstId {
        let (first, step, ty) = (self.first(id), self.trip[id].step.unwrap_or(0), self.trip[id].ty);
        let travel = if step == 0 {
            return first;
        } else if [1, 2, 4, 8].contains(&step) || self.copier.out.block == self.done {
            let counter = self.copier.out.get(self.counter);
            self.out().by(Op::Mul, counter, step as u64)
        } else {
            if self.multiples.iter().all(|known| known.0 != step) {
                let zero = self.in_guard(|this| this.out().constant(Ty::I64, 0));
                let var = self.carried(zero);
                self.multiples.push((step, var));
            }
            let var = self
                .multiples
                .iter()
                .find(|known| known.0 == step)
                .map_or(self.counter, |known| known.1);
            self.out().get(var)
        };
        let out = self.out();
        let travel = if ty == Ty::Ptr { travel } else { out.convert(Op::Narrow, travel, ty) };
        out.op(if ty == Ty::Ptr { Op::ByteOffset } else { Op::Add }, &[first, travel])
    }

    /// The same, some `trips` of the original later.
    pub fn ahead(&mut self, id: Id, trips: usize) -> InstId {
        let (value, node) = (self.current(id), &self.trip[id]);
        let (op, travel) = (
            if node.ty == Ty::Ptr { Op::ByteOffset } else { Op::Add },
            node.step.unwrap_or(0).wrapping_mul(trips as i64),
        );
        if travel == 0 { value } else { self.out().by(op, value, travel as u64) }
    }

    /// For tests: makes each removed check, from the counters alone, for the trips that start now.
    pub fn repeat_checks(&mut self) {
        fn compute(
            frame: &mut Frame<'_, '_>,
            id: Id,
            trips: usize,
            known: &mut [InstId],
        ) -> InstId {
            if known[id.index()] == InstId::NONE {
                known[id.index()] = match frame.trip[id] {
                    node if node.is_invariant() || node.op == Op::Param => frame.ahead(id, trips),
                    _ => frame.rebuild(id, |frame, arg| compute(frame, arg, trips, known)),
                };
            }
            known[id.index()]
        }
        for trips in
            [0, self.plan.trips - 1].into_iter().filter(|_| self.repeats_checks).collect::<Vec<_>>()
        {
            let mut known = vec![InstId::NONE; self.trip.nodes.len()];
            for check in self.trip.nodes.iter().filter(|node| node.is_removed) {
                let fails = compute(self, check.args[0], trips, &mut known);
                self.out().push(
                    Inst::new(Op::TrapIf, Ty::Never, &[fails])
                        .with_immediate(TrapKind::Signature.code()),
                );
            }
        }
    }

    /// Ends the fast loop. `finish` gives the last value of a carried one that has no step.
    pub fn close(&mut self, mut finish: impl FnMut(&mut Self, usize) -> InstId) {
        let (trip, out) = (self.trip, &mut *self.copier.out);
        let mut counter = InstId::NONE;
        for (step, var) in self.multiples.iter().copied().chain([(1, self.counter)]) {
            let before = out.get(var);
            counter = out.by(Op::Add, before, step.wrapping_mul(self.plan.trips as i64) as u64);
            out.set(var, counter);
        }
        let (goes_on, again, done) = (
            out.op(Op::Ne, &[counter, self.count]),
            out.edge(self.body, &[]),
            out.edge(self.done, &[]),
        );
        out.branch(goes_on, again, done);
        out.block = self.done;
        let mut last = |this: &mut Self, index: usize| match trip.carried[index].param {
            param if trip[param].step.is_some() => this.current(param),
            _ => finish(this, index),
        };
        for cell in trip.accesses.iter().filter(|access| trip.is_cell(access) && access.writes) {
            let (address, value) =
                (self.first(cell.base), last(self, trip[cell.node].imm as usize));
            self.access(cell, cell.ty, address, 0, Some(value));
        }
        let args: Vec<_> = (0..self.initial.len()).map(|index| last(self, index)).collect();
        let edge = self.copier.out.edge(self.original, &args);
        self.out().jump(edge);
    }
}
