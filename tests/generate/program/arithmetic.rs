//! Statements that compute, in the shapes that an optimiser looks for.

use super::super::operations::{OPERATIONS, ORDERS, Operation, operations_on};
use super::body::{Body, Known, Value};
use idom::{Op, TrapKind, Ty};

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
        let ty = self.style.plain_ty(self.dice);
        let operation = self.operation_on(ty, |_| true).unwrap();
        self.apply_to_any(operation);
    }

    /// A few operations on scalars, with every choice of types equally likely.
    pub fn assorted(&mut self) {
        for _ in 0..4 {
            let operation = &OPERATIONS[self.dice.below(OPERATIONS.len())];
            if operation.types().all(|ty| self.style.allows(ty)) {
                self.apply_to_any(operation);
            }
        }
    }

    /// Operations that each take the last result, and constants or earlier links.
    pub fn chain(&mut self) {
        let ty = self.style.plain_ty(self.dice);
        let mut links = vec![self.operand(ty)];
        for _ in 0..self.dice.range(2..=4) {
            let (last, any) = (links[links.len() - 1], self.dice.one_in(3));
            let ty = last.value.ty();
            let is_common = |op| COMMON.contains(&op) || any || !ty.lane().is_int();
            let operation = self.operation_on(ty, |it| is_common(it.op)).unwrap();
            let mut operands = vec![last];
            for &other in &operation.operands[1..] {
                let earlier = self.dice.pick(&links);
                operands.push(if earlier.value.ty() == other && self.dice.one_in(3) {
                    earlier
                } else {
                    Known { value: self.constant(other), is_loose: false }
                });
            }
            self.maybe_swap(&mut operands);
            links.push(self.apply(operation, operands));
        }
    }

    /// Arithmetic at twice the width of its operands, of which half may be kept.
    pub fn widened(&mut self) {
        let narrow = self.style.plain_ty(self.dice);
        let narrow = if matches!(narrow.lane(), Ty::I128 | Ty::Bool) { Ty::I64 } else { narrow };
        let op = self.dice.pick(&[Op::ZeroExtend, Op::SignExtend]);
        let doubles =
            |it: &Operation| it.op == op && it.result.size() == narrow.size().map(|it| 2 * it);
        let Some(extend) = self.operation_on(narrow, doubles) else { return };
        let [x, y] = [(); 2].map(|()| self.apply_to_any(extend).value);
        let mut wide = self.b.apply(self.dice.pick(&[Op::Mul, Op::Mul, Op::Add, Op::Sub]), [x, y]);
        if self.dice.one_in(2) {
            let addend = self.exact(wide.ty());
            wide = self.b.add(wide, addend);
        }
        self.keep(wide);
        let bits = self.dice.pick(&[0, 1, 8 * narrow.lane().size().unwrap()]);
        let shift = self.dice.pick(&[Op::UShr, Op::SShr]);
        let cut = self.dice.pick(&[Op::Narrow, Op::Narrow, Op::SNarrowSat, Op::SUNarrowSat]);
        self.keep(self.b.convert(cut, self.with(shift, wide, bits.into()), narrow));
    }

    /// An earlier operation again, or one that differs only a little.
    pub fn repeat(&mut self) {
        if self.scope.applied.is_empty() {
            return;
        }
        let (mut operation, mut operands) = self.dice.pick(&self.scope.applied);
        if self.dice.one_in(2) {
            let is_alike = |other: &Operation| other.operands == operation.operands;
            operation = self.operation_on(operation.operands[0], is_alike).unwrap();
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
                let ty = self.style.plain_ty(self.dice);
                let test = self.operation_on(ty, |it| it.result.lane() == Ty::Bool).unwrap();
                let result = self.apply_to_any(test).value;
                if result.ty().is_mask() { self.mask_condition(result) } else { result }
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
        if self.dice.one_in(2) {
            self.b.check_interrupt();
        }
    }

    /// Operations are equally likely, however many types each has.
    pub fn operation_on(
        &mut self,
        first: Ty,
        test: impl Fn(&Operation) -> bool,
    ) -> Option<&'static Operation> {
        let fits = |it: &&Operation| test(it) && it.types().all(|ty| self.style.allows(ty));
        let fitting: Vec<_> = operations_on(first).iter().copied().filter(fits).collect();
        if fitting.is_empty() {
            return None;
        }
        let by_op: Vec<_> = fitting.chunk_by(|a, b| a.op == b.op).collect();
        let choices = self.dice.pick(&by_op);
        Some(self.dice.pick(choices))
    }

    pub fn apply_to_any(&mut self, operation: &'static Operation) -> Known<'f> {
        let operands = operation.operands.iter().map(|&ty| self.operand(ty)).collect();
        self.apply(operation, operands)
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
            _ if operation.divides() && !(self.style.takes_risks && self.dice.one_in(3)) => {
                values[1] = self.divisor(values[1])
            }
            _ => {}
        }
        if let Some(at) = operation.index_operand() {
            values[at] = self.lane_index(operation, values[at]);
        }
        let passes_nans =
            operation.result.lane().is_float() && operands.iter().any(|it| it.is_loose);
        let is_loose = operation.makes_nans() || passes_nans;
        let known = Known { value: operation.emit(&self.b, &values), is_loose };
        self.scope.values.push(known);
        self.scope.applied.push((operation, operands));
        known
    }

    /// Something like `value` that is neither 0 nor -1.
    fn divisor(&self, value: Value<'f>) -> Value<'f> {
        let ty = value.ty();
        let traps = self.with(Op::ULe, self.with(Op::Add, value, 1), 1);
        self.b.apply(Op::Select, [traps, self.int(ty, 3), value])
    }
}
