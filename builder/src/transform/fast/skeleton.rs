//! The code that both kinds of fast loop have around their bodies: the entry, the counter and the
//! exit to the original loop.
//!
//! A fast loop has one or two *stages*, each a loop that does some trips at once. A second, narrower
//! stage does most of what the first leaves over.

use super::super::writer::Writer;
use super::super::{Copier, Settings, interrupts};
use super::Plan;
use super::guard::Bypasses;
use super::strips::{STRIP, Strips};
use super::trip::{Access, Id, Route, Trip};
use crate::draft::VarId;
use crate::ir::{BlockId, Inst, InstId, MemFlags, Op, TrapKind, Ty};

pub(super) struct Skeleton<'a, 'c> {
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
    original: BlockId,
    /// How many trips of the original are done, and how many are safe.
    counter: VarId,
    count: InstId,
    /// For each carried value that has no step, what it is between the stages.
    pub scalars: Vec<Option<VarId>>,

    /// The rest is about the current stage.
    pub trips: usize,
    preheader: BlockId,
    is_in_body: bool,
    /// It leaves the stage, with the values that its current trip began with.
    pub done: BlockId,
    /// The counter times each step that an address mode cannot scale by.
    multiples: Vec<(i64, VarId)>,
}

impl<'a, 'c> Skeleton<'a, 'c> {
    /// Writes the guard where the original's header would have been.
    pub fn open(plan: &'a Plan, copier: &'a mut Copier<'c>, settings: Settings) -> Option<Self> {
        let (args, source) = (copier.arrive(plan.header)?, copier.source);
        copier.blocks[plan.header.index()].entries = u32::MAX;
        let (original, out) = (copier.new_copy(plan.header), &mut *copier.out);
        out.set_origin(source.origin(source.function.terminator(plan.header)));
        let (guard, [few, unusual]) = (out.block, [(); 2].map(|()| out.new_block([])));
        out.make_cold(unusual);
        let mut skeleton = Skeleton {
            plan,
            trip: &plan.trip,
            repeats_checks: settings.repeats_checks,
            initial: out.draft.body.pool[args.range()].to_vec(),
            first: vec![InstId::NONE; plan.trip.nodes.len()],
            guard,
            original,
            counter: out.variable(Ty::I64),
            count: InstId::NONE,
            scalars: Vec::new(),
            trips: 0,
            preheader: guard,
            is_in_body: false,
            done: guard,
            multiples: Vec::new(),
            copier,
        };
        skeleton.count =
            skeleton.write_guard(plan.rest.unwrap_or(plan.trips) as u64, Bypasses { few, unusual });
        for param in plan.trip.carried.iter().map(|carried| carried.param) {
            let first = plan.trip[param].step.is_none().then(|| skeleton.first(param));
            skeleton.scalars.push(first.map(|first| skeleton.copier.out.variable_of(first)));
        }
        let out = &mut *skeleton.copier.out;
        let zero = out.constant(Ty::I64, 0);
        out.set(skeleton.counter, zero);
        for block in [unusual, few] {
            let edge = out.edge(original, &skeleton.initial);
            out.block = block;
            out.jump(edge);
        }
        out.block = skeleton.guard;
        Some(skeleton)
    }

    pub fn out(&mut self) -> &mut Writer {
        self.copier.out
    }

    /// Adds a test to the guard.
    pub fn require(&mut self, test: InstId, wanted: bool, otherwise: BlockId) {
        self.copier.out.require(test, wanted, otherwise);
        self.guard = self.copier.out.block;
    }

    /// Writes a stage that does `trips` at once. `finish` sets the `scalars` from what `body` gave.
    pub fn stage<T>(
        &mut self,
        trips: usize,
        body: impl FnOnce(&mut Self) -> T,
        finish: impl FnOnce(&mut Self, T),
    ) {
        // A second stage does fewer trips than one trip of the first.
        let is_in_strips = trips == self.plan.trips
            && interrupts::is_checked(self.copier.source.function, self.plan.header);
        let out = &mut *self.copier.out;
        let (end, [header, done]) =
            (out.by(Op::And, self.count, !(trips as u64 - 1)), [(); 2].map(|()| out.new_block([])));
        let count = (self.plan.rest.is_some() && is_in_strips).then(|| out.variable_of(self.count));
        let after = self.plan.rest.map(|_| {
            let (counter, after) = (out.get(self.counter), out.new_block([]));
            let is_empty = out.op(Op::Eq, &[counter, end]);
            out.require(is_empty, false, after);
            after
        });
        (self.trips, self.preheader, self.done, self.is_in_body) = (trips, out.block, done, true);
        let strip = if self.repeats_checks { 2 * trips as u64 } else { STRIP };
        let strips = is_in_strips.then(|| Strips::open(out, strip, end)).flatten();
        let start = out.edge(header, &[]);
        out.jump(start);
        out.block = header;
        self.repeat_checks();
        let state = body(self);
        let (out, mut counter) = (&mut *self.copier.out, InstId::NONE);
        for (step, var) in self.multiples.drain(..).chain([(1, self.counter)]) {
            let before = out.get(var);
            counter = out.by(Op::Add, before, step.wrapping_mul(trips as i64) as u64);
            out.set(var, counter);
        }
        let (stop, next) =
            strips.as_ref().map_or((end, done), |it| (out.get(it.stop), out.new_block([])));
        let (goes_on, again, leaves) =
            (out.op(Op::Ne, &[counter, stop]), out.edge(header, &[]), out.edge(next, &[]));
        out.branch(goes_on, again, leaves);
        if let Some(strips) = strips {
            out.block = next;
            strips.close(out, count, done);
        }
        (out.block, self.is_in_body) = (done, false);
        finish(self, state);
        if let Some(after) = after {
            let edge = self.out().edge(after, &[]);
            self.out().jump(edge);
            self.out().block = after;
        }
        if let Some(count) = count {
            self.count = self.out().get(count);
        }
    }

    /// Writes the cells back, and goes on to the original loop.
    pub fn close(mut self) {
        let trip = self.trip;
        let last = |this: &mut Self, index: usize| match this.scalars[index] {
            Some(var) => this.out().get(var),
            None => this.current(trip.carried[index].param),
        };
        for cell in trip.accesses.iter().filter(|access| trip.is_cell(access) && access.writes) {
            let (address, value) =
                (self.first(cell.base), last(&mut self, trip[cell.node].imm as usize));
            self.access(cell, cell.ty, address, 0, Some(value));
        }
        let args: Vec<_> = (0..self.initial.len()).map(|index| last(&mut self, index)).collect();
        let edge = self.copier.out.edge(self.original, &args);
        self.out().jump(edge);
    }

    /// Runs `write` at the end of an earlier block.
    fn within<T>(&mut self, block: BlockId, write: impl FnOnce(&mut Self) -> T) -> T {
        let current = (
            std::mem::replace(&mut self.copier.out.block, block),
            std::mem::take(&mut self.is_in_body),
        );
        let result = write(self);
        (self.copier.out.block, self.is_in_body) = current;
        result
    }

    /// A variable that starts the stage as what `initial` writes.
    pub fn stage_variable(&mut self, initial: impl FnOnce(&mut Self) -> InstId) -> VarId {
        self.within(self.preheader, |this| {
            let initial = initial(this);
            this.out().variable_of(initial)
        })
    }

    /// The value of `id` in the first trip. It is invariant, has a step, or is carried.
    pub fn first(&mut self, id: Id) -> InstId {
        if self.first[id.index()] == InstId::NONE {
            let (trip, node) = (self.trip, &self.trip[id]);
            self.first[id.index()] = self.within(self.guard, |this| match node.op {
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
        self.set_origin(id);
        match node.op {
            Op::Const if node.ty.is_wide() => self
                .out()
                .wide_constant(node.ty, function.body.wide_constant(function.inst(node.source))),
            Op::Const => self.out().constant(node.ty, node.imm),
            _ => self.out().push(inst),
        }
    }

    pub fn set_origin(&mut self, id: Id) {
        self.copier.out.set_origin(self.copier.source.origin(self.trip[id].source));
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
        self.set_origin(access.node);
        self.out().push(Inst { flags, ..inst.with_immediate(offset as u32) })
    }

    /// The value of `id`, which has a step, at the start of the fast loop's current trip.
    pub fn current(&mut self, id: Id) -> InstId {
        let (first, step, ty) = (self.first(id), self.trip[id].step.unwrap_or(0), self.trip[id].ty);
        let travel = if step == 0 {
            return first;
        } else if [1, 2, 4, 8].contains(&step) || !self.is_in_body {
            let counter = self.copier.out.get(self.counter);
            self.out().by(Op::Mul, counter, step as u64)
        } else {
            if self.multiples.iter().all(|known| known.0 != step) {
                let var = self.stage_variable(|this| {
                    let counter = this.copier.out.get(this.counter);
                    this.out().by(Op::Mul, counter, step as u64)
                });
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
    fn repeat_checks(&mut self) {
        fn compute(
            skeleton: &mut Skeleton<'_, '_>,
            id: Id,
            trips: usize,
            known: &mut [InstId],
        ) -> InstId {
            if known[id.index()] == InstId::NONE {
                known[id.index()] = match skeleton.trip[id] {
                    node if node.is_invariant() || node.op == Op::Param => {
                        skeleton.ahead(id, trips)
                    }
                    _ => skeleton.rebuild(id, |skeleton, arg| compute(skeleton, arg, trips, known)),
                };
            }
            known[id.index()]
        }
        for trips in
            [0, self.trips - 1].into_iter().filter(|_| self.repeats_checks).collect::<Vec<_>>()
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
}
