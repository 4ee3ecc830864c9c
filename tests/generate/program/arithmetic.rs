//! Statements that compute, in the shapes that an optimiser looks for.

use super::super::operations::{OPERATIONS, Operation};
use super::body::{Body, Known, Value};
use idom::{Op, TrapKind, Ty};

const ORDERS: [Op; 10] =
    [Op::ULt, Op::ULe, Op::UGt, Op::UGe, Op::SLt, Op::SLe, Op::SGt, Op::SGe, Op::Eq, Op::Ne];

/// The operations that most rewrites are about.
const COMMON: [Op; 13] = [
    Op::Add,
    Op::Sub,
    Op::Mul,
    Op::And,
    Op::Or,
    Op::Xor,
    Op::Not,
    Op::Shl,
    Op::UShr,
    Op::SShr,
    Op::ZeroExtend,
    Op::SignExtend,
    Op::Narrow,
];

impl<'f> Body<'f, '_, '_> {
    pub fn operation(&mut self) {
        let ty = self.style.scalar_ty(self.dice);
        let operation = match self.dice.below(2) {
            0 => self.operation_where(|operation| operation.operands[0] == ty),
            _ => self.dice.pick(&Vec::from_iter(OPERATIONS.iter().filter(|it| it.is_on_words()))),
        };
        let operands = operation.operands.iter().map(|&ty| self.operand(ty)).collect();
        self.apply(operation, operands);
    }

    /// Operations that each take the last result, and a constant or an earlier link.
    pub fn chain(&mut self) {
        let ty = self.style.scalar_ty(self.dice);
        let mut links = vec![self.operand(ty)];
        for _ in 0..self.dice.range(2..=4) {
            let (last, any) = (links[links.len() - 1], self.dice.one_in(3));
            let ty = last.value.ty();
            let is_common = |op| COMMON.contains(&op) || any || !ty.is_int();
            let operation = self.operation_where(|it| it.operands[0] == ty && is_common(it.op));
            let mut operands = vec![last];
            if let Some(&other) = operation.operands.get(1) {
                let earlier = self.dice.pick(&links);
                operands.push(if earlier.value.ty() == other && self.dice.one_in(3) {
                    earlier
                } else {
                    Known { value: self.constant(other), is_loose: false }
                });
                self.maybe_swap(&mut operands);
            }
            links.push(self.apply(operation, operands));
        }
    }

    /// An earlier operation again, or one that differs only a little.
    pub fn repeat(&mut self) {
        if self.scope.applied.is_empty() {
            return;
        }
        let (mut operation, mut operands) = self.dice.pick(&self.scope.applied);
        if self.dice.one_in(2) {
            operation = self.operation_where(|other| other.operands == operation.operands);
        }
        self.maybe_swap(&mut operands);
        self.apply(operation, operands);
    }

    pub fn select(&mut self) {
        let (condition, ty) = (self.condition(), self.style.any_ty(self.dice));
        let (yes, no) = (self.operand(ty), self.operand(ty));
        let value = self.b.select(condition, yes.value, no.value);
        self.scope.values.push(Known { value, is_loose: yes.is_loose || no.is_loose });
    }

    /// Mostly a fresh comparison, which the backend can fuse with its use.
    pub fn condition(&mut self) -> idom::Value<'f, 'f, bool> {
        let condition = match self.dice.below(4) {
            0 => self.exact(Ty::Bool),
            1 => {
                let (a, op) = (self.any_int(), self.dice.pick(&ORDERS));
                let masked = self.with(Op::And, a, 1 << (a.ty().size().unwrap() - 1));
                let (a, limit) = (self.dice.pick(&[a, masked]), self.dice.below(4) as u64);
                self.with(op, a, limit)
            }
            _ => {
                let ty = self.style.scalar_ty(self.dice);
                let test = self.operation_where(|it| it.operands[0] == ty && it.result == Ty::Bool);
                let operands = test.operands.iter().map(|&ty| self.operand(ty)).collect();
                self.apply(test, operands).value
            }
        };
        condition.typed().unwrap()
    }

    /// Bounds checks on one index, of which some imply others.
    pub fn check(&mut self) {
        if self.takes_risk() {
            let condition = self.condition();
            return self.b.trap_if(condition, TrapKind::Assertion);
        }
        let most = self.dice.pick(&[7, 15, 31]);
        let index = self.at_most(most);
        let index = if self.dice.one_in(2) { self.word(index) } else { index };
        let margin = if self.style.takes_risks && self.dice.one_in(3) { 0 } else { 9 };
        let mut limit = self.int(index.ty(), most + margin);
        if self.dice.one_in(2) {
            let more = self.exact(index.ty());
            limit = self.b.add(limit, self.with(Op::And, more, 3));
        }
        for _ in 0..self.dice.range(1..=3) {
            let size = self.dice.pick(&[0, 1, 4, 8]);
            let end = self.with(Op::Add, index, size);
            let fails = match self.dice.below(4) {
                0 => self.test(Op::UGt, end, limit),
                1 => self.test(Op::SGe, end, limit),
                2 => self.test(Op::ULt, limit, end),
                _ => self.b.not(self.test(Op::ULt, index, self.with(Op::Sub, limit, size))),
            };
            self.next_line();
            self.b.trap_if(fails, TrapKind::User(size as u16));
            self.keep(end);
        }
    }

    /// Comparisons of two nearby numbers, each under a guard that may or may not decide it.
    pub fn related_tests(&mut self) {
        let mut x = self.any_int();
        if self.dice.one_in(2) {
            // Where the top bits are known to be clear, adding cannot wrap.
            let count = self.dice.pick(&[1, 2, 5, 29]);
            x = self.with(Op::UShr, x, count);
        }
        let near = self.exact(x.ty());
        let mut y = match self.dice.below(4) {
            0 => near,
            1 => self.constant(x.ty()),
            _ => self.b.xor(x, self.with(Op::And, near, 3)),
        };
        if self.dice.one_in(2) {
            (x, y) = (self.word(x), self.word(y));
        }
        let guard = self.offset_test(x, y);
        self.unless(guard, |body| {
            for _ in 0..body.dice.range(1..=4) {
                let test = body.offset_test(x, y);
                body.keep(test.into_dyn());
            }
        });
    }

    /// Compares `x + a` with `y + b`, for small `a` and `b`.
    fn offset_test(&mut self, x: Value<'f>, y: Value<'f>) -> idom::Value<'f, 'f, bool> {
        let mut sides = [x, y].map(|side| match self.dice.pick(&[0, 0, 1, 2, 4, u64::MAX]) {
            0 => side,
            addend => self.with(Op::Add, side, addend),
        });
        sides.rotate_left(self.dice.below(2));
        let order = self.dice.pick(&ORDERS);
        self.test(order, sides[0], sides[1])
    }

    /// Some integer from 0 to `most`, which is below 128.
    pub fn at_most(&mut self, most: u64) -> Value<'f> {
        let value = self.any_int();
        match self.dice.below(3) {
            0 => self.with(Op::And, value, most),
            1 => self.with(Op::URem, value, most + 1),
            _ => self.with(Op::UMin, value, most),
        }
    }

    pub fn charge(&mut self) {
        let amount = match self.dice.below(4) {
            0 if self.takes_risk() => self.exact(Ty::I64),
            1 => self.at_most(15),
            amount => self.int(Ty::I64, amount as u64),
        };
        self.b.charge(self.word(amount).typed().unwrap());
    }

    /// Operations are equally likely, however many types each has.
    fn operation_where(&mut self, test: impl Fn(&Operation) -> bool) -> &'static Operation {
        let fitting: Vec<_> = OPERATIONS.iter().filter(|it| it.is_on_words() && test(it)).collect();
        let by_op: Vec<_> = fitting.chunk_by(|a, b| a.op == b.op).collect();
        let choices = self.dice.pick(&by_op);
        self.dice.pick(choices)
    }

    fn maybe_swap(&mut self, operands: &mut [Known<'f>]) {
        if matches!(operands, [a, b] if a.value.ty() == b.value.ty()) && self.dice.one_in(4) {
            operands.reverse();
        }
    }

    fn apply(&mut self, operation: &'static Operation, operands: Vec<Known<'f>>) -> Known<'f> {
        let mut values: Vec<_> = operands.iter().map(|known| known.value).collect();
        match operation.op {
            Op::Bitcast => values[0] = self.settle(operands[0]),
            Op::Copysign => values[1] = self.settle(operands[1]),
            _ if operation.divides() && !self.takes_risk() => values[1] = self.divisor(values[1]),
            _ => {}
        }
        let is_loose =
            operation.makes_nans() || operation.result.is_float() && operands[0].is_loose;
        let known = Known { value: operation.emit(&self.b, &values), is_loose };
        self.scope.values.push(known);
        self.scope.applied.push((operation, operands));
        known
    }

    /// Something like `value` that is neither 0 nor -1.
    fn divisor(&self, value: Value<'f>) -> Value<'f> {
        let ty = value.ty();
        let traps = self.test(Op::ULe, self.with(Op::Add, value, 1), self.int(ty, 1));
        self.b.select(traps, self.int(ty, 3), value)
    }
}
