//! Counted loops in each way that they are spelt, short constant loops, and dispatch loops.

use super::super::operations::width;
use super::body::{Body, Counter, Value};
use idom::{Op, Ty};
use std::mem;

/// The comparison that gives the same with its operands exchanged, and the one that gives the opposite.
fn mirror_and_opposite(op: Op) -> (Op, Op) {
    use Op::*;
    match op {
        ULt => (UGt, UGe),
        ULe => (UGe, UGt),
        UGt => (ULt, ULe),
        UGe => (ULe, ULt),
        SLt => (SGt, SGe),
        SLe => (SGe, SGt),
        SGt => (SLt, SLe),
        SGe => (SLe, SLt),
        _ => (Ne, Eq),
    }
}

impl<'f> Body<'f, '_, '_> {
    /// How many trips a loop should make. One inside another is short.
    fn trip_count(&mut self) -> Value<'f> {
        let (small, large) = (self.dice.below(19) as i64, self.dice.range(17..=130) as i64);
        let is_inner = !self.scope.loops.is_empty();
        match self.dice.below(10) {
            8 => self.int(Ty::I64, small),
            _ if is_inner && self.dice.one_in(2) => self.with(Op::UMin, self.trips, small + 16),
            _ if is_inner => self.dice.pick(&self.offsets),
            7 => self.int(Ty::I64, large),
            9 => {
                let len = self.b.len(self.dice.pick(&self.scope.views).slice).into_dyn();
                self.b.apply(Op::UMin, [len, self.trips])
            }
            _ => self.trips,
        }
    }

    /// What is added to a counter, so that it passes where signed or unsigned numbers wrap.
    fn bias(&mut self, ty: Ty) -> Option<Value<'f>> {
        let edge = self.dice.pick(&[0, 1 << (width(ty) - 1)]);
        let before = self.dice.count(100, 400) as i64;
        match self.dice.below(12) {
            10 => Some(self.int(ty, i64::wrapping_sub(edge, before))),
            11 => {
                let part = self.b.add(self.with(Op::UShr, self.trips, before % 2), self.offsets[0]);
                Some(self.b.sub(self.int(ty, edge), self.resize(part, ty, Op::ZeroExtend)))
            }
            _ => None,
        }
    }

    pub fn counted_loop(&mut self) {
        let ty = self.dice.pick(&[Ty::I64, Ty::I64, Ty::I64, Ty::I32, Ty::I32, Ty::I16, Ty::I8]);
        let size = if self.dice.one_in(5) { self.dice.pick(&[2, 3, 4, 2, 5, 16]) } else { 1 };
        let (falls, least) = (self.dice.one_in(5), self.dice.pick(&[0, 0, 1, 2]));
        let (bias, count) = (self.bias(ty), self.trip_count());
        let span =
            if self.dice.one_in(2) && size > 1 { self.with(Op::Mul, count, size) } else { count };
        let ends =
            [self.int(ty, least), self.with(Op::Add, self.resize(span, ty, Op::ZeroExtend), least)];
        let [low, high] = ends.map(|end| bias.map_or(end, |bias| self.b.add(end, bias)));
        let (start, end, mut step) = if falls { (high, low, -size) } else { (low, high, size) };
        if self.takes_risk() && self.dice.one_in(3) {
            step = self.dice.scalar(ty).to_bits() as i64;
        }
        let mut order =
            self.dice.pick(&[Op::ULt, Op::ULt, Op::SLt, Op::SLt, Op::Ne, Op::SLe, Op::ULe]);
        if falls {
            order = mirror_and_opposite(order).0;
        }
        let mut counters = vec![(self.b.var(start), step, bias, least)];
        if self.dice.one_in(4) {
            let ty = self.dice.pick(&[Ty::I64, Ty::I32, Ty::I16, Ty::I8]);
            let (step, bias) = (self.dice.pick(&[1, 2, 3, 0, -1]), self.bias(ty));
            let first = if step < 0 { self.trips } else { self.offsets[1] };
            let first = self.resize(first, ty, Op::ZeroExtend);
            let first = bias.map_or(first, |bias| self.b.add(first, bias));
            counters.insert(self.dice.below(2), (self.b.var(first), step, bias, 0));
        }
        let tested = counters
            .iter()
            .rfind(|it| (it.1, it.3) == (step, least) && self.b.value(it.0).ty() == ty);
        let tested = tested.unwrap().0;
        // In some loops the bound moves too.
        let (bound, drift) =
            (self.b.var(end), if self.dice.one_in(10) { self.dice.pick(&[-1, 1, -2]) } else { 0 });

        let [(head, header), (next, latch), (exit, after)] = [(); 3].map(|()| self.block());
        let leave_unless = |body: &mut Self| {
            body.next_line();
            let (mut a, mut b, mut op) = (body.b.value(tested), body.b.value(bound), order);
            if body.dice.one_in(8) {
                a = body.with(Op::Add, a, 2);
            }
            if body.dice.one_in(10) {
                let extension = body.dice.pick(&[Op::ZeroExtend, Op::SignExtend]);
                [a, b] = [a, b].map(|side| body.resize(side, Ty::I64, extension));
            }
            if body.dice.one_in(4) {
                (a, b, op) = (b, a, mirror_and_opposite(op).0);
            }
            let leaves = body.dice.one_in(4);
            let op = if leaves { mirror_and_opposite(op).1 } else { op };
            body.jump_if(body.b.apply(op, [a, b]), leaves, exit);
        };
        let place_of_test = self.dice.below(8);
        if place_of_test == 5 {
            leave_unless(self);
        }
        self.jump(head, header);
        self.nested(|body| {
            for &(var, _, bias, least) in &counters {
                body.scope.counters.push(Counter { value: body.b.value(var), bias, least });
            }
            if place_of_test == 7 {
                body.statements(1);
            }
            if !matches!(place_of_test, 5 | 6) {
                leave_unless(body);
            }
            body.scope.loops.push([exit, next]);
            if !body.callees.is_empty() && body.dice.one_in(2) {
                body.call();
            }
            let count = 1 + body.dice.count(2, 6);
            body.statements(count);
        });
        self.jump(next, latch);
        for &(var, step, ..) in &counters {
            self.b.set(var, self.with(Op::Add, self.b.value(var), step));
        }
        if drift != 0 {
            self.b.set(bound, self.with(Op::Add, self.b.value(bound), drift));
        }
        if matches!(place_of_test, 5 | 6) {
            leave_unless(self);
        }
        self.jump(head, after);
        if self.dice.one_in(3) {
            self.gather(self.b.value(tested));
        }
    }

    /// Makes `value` count in a result.
    pub fn gather(&mut self, value: Value<'f>) {
        let (var, op) = self.dice.pick(&self.carried);
        let old = self.b.value(var);
        let value = self.cast(value, old.ty());
        self.b.set(var, self.b.apply(op, [old, value]));
    }

    pub fn constant_loop(&mut self, trips: i64, fill: impl FnOnce(&mut Self, Value<'f>)) {
        let (head, header, params) = self.graph.block(&[Ty::I64]);
        let (zero, (exit, after)) = (self.int(Ty::I64, 0), self.block());
        mem::replace(&mut self.b, header).jump(head, [zero]);
        self.jump_if(self.with(Op::SLt, params[0], trips), false, exit);
        self.nested(|body| {
            body.scope.counters.push(Counter { value: params[0], bias: None, least: 0 });
            fill(body, params[0]);
        });
        let next = self.with(Op::Add, params[0], 1);
        mem::replace(&mut self.b, after).jump(head, [next]);
    }

    /// An interpreter's loop. Its arms meet before the back edge, though a few go straight on.
    pub fn dispatch_loop(&mut self) {
        let (pc, end) = (self.b.var(self.int(Ty::I64, 0)), self.trip_count());
        let [(head, header), (next, latch), (exit, after)] = [(); 3].map(|()| self.block());
        self.jump(head, header);
        let here = self.b.value(pc);
        self.jump_if(self.b.apply(Op::ULt, [here, end]), false, exit);
        self.nested(|body| {
            body.scope.counters.push(Counter { value: here, bias: None, least: 0 });
            body.scope.loops.push([exit, next]);
            let arms = body.dice.range(4..=11);
            body.cases(arms, next, |body| {
                body.statements(1);
                if body.dice.one_in(3) {
                    body.b.set(pc, body.with(Op::Add, here, 2));
                    if body.dice.one_in(2) {
                        let test = body.comparison(0);
                        body.jump_if(test, true, head);
                    }
                }
            });
        });
        self.b = latch;
        self.b.set(pc, self.with(Op::Add, self.b.value(pc), 1));
        if self.dice.one_in(3) {
            self.charge();
        }
        self.jump(head, after);
    }
}
