//! Expressions of mixed widths, and the statements that carry their values from trip to trip.

use super::super::operations::{INTS, OPERATIONS, ORDERS, Operation, width};
use super::body::{Body, TYPES, Value};
use idom::{Op, Ty};
use std::collections::HashMap;
use std::sync::LazyLock;

/// The operations whose ranges decide how narrow a lane may be.
const RANGED: [Op; 22] = {
    use Op::*;
    [
        Add, Add, Add, Sub, Sub, Mul, Mul, And, Or, Xor, Shl, UShr, SShr, SShr, SMin, SMax, UMin,
        UMax, UDiv, SDiv, URem, SRem,
    ]
};

const FLOAT_ORDERS: [Op; 6] = [Op::FLt, Op::FLe, Op::FGt, Op::FGe, Op::FEq, Op::FNe];

/// For each type, the operations that give one, with the forms of each operation together.
static BY_RESULT: LazyLock<HashMap<Ty, Vec<Vec<&Operation>>>> = LazyLock::new(|| {
    let giving = |ty| {
        let fits = |it: &&Operation| it.result == ty && it.types().all(|ty| TYPES.contains(&ty));
        let all: Vec<_> = OPERATIONS.iter().filter(fits).collect();
        (ty, all.chunk_by(|a, b| a.op == b.op).map(<[_]>::to_vec).collect())
    };
    TYPES.into_iter().map(giving).collect()
});

impl<'f> Body<'f, '_, '_> {
    pub fn value(&mut self, ty: Ty) -> Value<'f> {
        if ty.is_int() && self.dice.below(4) < self.style.idiom_share {
            return self.idiom(ty);
        }
        let depth = self.dice.count(2, 3);
        self.expression(ty, depth)
    }

    pub fn expression(&mut self, ty: Ty, depth: usize) -> Value<'f> {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.dice.below(10) {
            0..6 if self.style.is_varied => self.any_operation(ty, depth),
            _ if ty == Ty::Bool && !self.dice.one_in(3) => self.comparison(depth),
            6 => {
                let test = self.comparison(0);
                let (yes, no) = (self.expression(ty, depth), self.second(ty, depth));
                self.b.apply(Op::Select, [test, yes, no])
            }
            7 | 8 => {
                // The work is done at another width, as a rule a greater one.
                let from = if self.dice.one_in(4) {
                    self.dice.pick(&TYPES)
                } else {
                    self.dice.pick(&INTS[..3])
                };
                let depth = depth + self.dice.below(2) + usize::from(width(ty) < 32);
                let value = self.expression(from, depth.min(3));
                self.cast(value, ty)
            }
            9 if ty.is_int() => {
                let value = self.expression(ty, depth);
                self.b.apply(self.dice.pick(&[Op::Abs, Op::Neg, Op::Not]), [value])
            }
            _ => {
                let op = match ty {
                    Ty::Bool => self.dice.pick(&[Op::And, Op::Or, Op::Xor]),
                    Ty::F32 | Ty::F64 => self.dice.pick(&[Op::FAdd, Op::FMul, Op::FSub, Op::FMin]),
                    _ => self.dice.pick(&RANGED),
                };
                let first = self.expression(ty, depth);
                let second = self.second_of(op, ty, depth);
                self.b.apply(op, [first, second])
            }
        }
    }

    fn any_operation(&mut self, ty: Ty, depth: usize) -> Value<'f> {
        let forms = &BY_RESULT[&ty][self.dice.below(BY_RESULT[&ty].len())];
        let operation = self.dice.pick(forms);
        let mut operands = vec![self.expression(operation.operands[0], depth)];
        for &ty in &operation.operands[1..] {
            operands.push(self.second_of(operation.op, ty, depth));
        }
        if matches!(operation.op, Op::Bitcast | Op::Copysign) {
            operands.iter_mut().for_each(|operand| *operand = self.settle(*operand));
        }
        operation.emit(&self.b, &operands)
    }

    fn second(&mut self, ty: Ty, depth: usize) -> Value<'f> {
        if self.dice.one_in(2) { self.constant(ty) } else { self.expression(ty, depth) }
    }

    /// Divisors and the counts of shifts are mostly constants.
    fn second_of(&mut self, op: Op, ty: Ty, depth: usize) -> Value<'f> {
        match op {
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => match self.dice.below(8) {
                _ if self.takes_risk() => self.second(ty, depth),
                7 => {
                    let any = self.leaf(ty);
                    self.with(Op::Or, any, 1)
                }
                _ => {
                    let bits = self.dice.scalar(ty).to_bits();
                    self.int(ty, if bits == 0 { 3 } else { bits as i64 })
                }
            },
            Op::Shl | Op::UShr | Op::SShr if !self.dice.one_in(4) => {
                let count = self.dice.count(9, 65);
                self.int(ty, count as i64)
            }
            _ => self.second(ty, depth),
        }
    }

    fn leaf(&mut self, ty: Ty) -> Value<'f> {
        let value = match self.dice.below(10) {
            6 | 7 => {
                self.scope.values
                    [self.scope.values.len() - 1 - self.dice.count(1, self.scope.values.len() - 1)]
            }
            8 if !self.scope.counters.is_empty() => self.dice.pick(&self.scope.counters).value,
            9 => return self.constant(ty),
            _ => self.load(),
        };
        self.cast(value, ty)
    }

    pub fn cast(&mut self, value: Value<'f>, to: Ty) -> Value<'f> {
        let is_signed = self.dice.one_in(2);
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let op = match (value.ty(), to) {
            (from, _) if from == to => return value,
            (_, Ty::Bool) => return self.compare(value, |body| body.constant(value.ty())),
            (Ty::Bool, Ty::F32 | Ty::F64) => {
                return self.cast(self.b.convert(Op::ZeroExtend, value, Ty::I32), to);
            }
            (Ty::Bool, _) => Op::ZeroExtend,
            (Ty::F32, Ty::F64) => Op::Promote,
            (Ty::F64, Ty::F32) => Op::Demote,
            (Ty::F32 | Ty::F64, _) => by_sign(Op::FloatToSigned, Op::FloatToUnsigned),
            (_, Ty::F32 | Ty::F64) => by_sign(Op::SignedToFloat, Op::UnsignedToFloat),
            _ => return self.resize(value, to, by_sign(Op::SignExtend, Op::ZeroExtend)),
        };
        self.b.convert(op, value, to)
    }

    pub fn compare(&mut self, a: Value<'f>, b: impl FnOnce(&mut Self) -> Value<'f>) -> Value<'f> {
        let orders: &[Op] = match a.ty() {
            Ty::F32 | Ty::F64 => &FLOAT_ORDERS,
            Ty::Bool => &[Op::Eq, Op::Ne, Op::ULt, Op::UGe],
            _ => &ORDERS,
        };
        let (op, b) = (self.dice.pick(orders), b(self));
        self.b.apply(op, [a, b])
    }

    pub fn comparison(&mut self, depth: usize) -> Value<'f> {
        let a = match self.dice.below(4) {
            0 | 1 => self.load(),
            _ => {
                let ty = self.dice.pick(&TYPES);
                self.expression(ty, depth)
            }
        };
        self.compare(a, |body| body.second(a.ty(), depth))
    }

    /// A condition that holds in few trips, and mostly in late ones.
    pub fn rarely(&mut self) -> Value<'f> {
        let (late, ty) = (self.dice.range(8..=160) as i64, self.dice.pick(&INTS));
        match self.dice.below(6) {
            0 | 1 if let Some(&counter) = self.scope.counters.last() => {
                let index = self.index_of(counter, ty);
                let op = self.dice.pick(&[Op::Eq, Op::UGt, Op::SGe]);
                let is_late = self.with(op, index, late);
                let other = if self.dice.one_in(2) { return is_late } else { self.comparison(0) };
                self.b.apply(Op::And, [is_late, other])
            }
            2 => self.with(Op::Eq, self.offsets[0], 3),
            _ => {
                let (any, more) = (self.load(), self.expression(ty, 1));
                let any = self.cast(any, ty);
                let sum = self.b.add(any, more);
                self.with(Op::Eq, self.with(Op::And, sum, 127), late % 56)
            }
        }
    }

    pub fn name_value(&mut self) {
        let ty = self.dice.pick(&TYPES);
        let value = self.value(ty);
        self.scope.values.push(value);
    }

    pub fn reduction(&mut self, ty: Ty) -> Op {
        use Op::*;
        self.dice.pick(match ty {
            Ty::Bool => &[And, Or, Xor],
            Ty::F32 | Ty::F64 => &[FMin, FMax, FMin, FMax, FAdd, FMinimum],
            _ => &[Add, Add, Add, Add, Sub, Mul, And, Or, Xor, SMin, SMax, UMin, UMax],
        })
    }

    /// `old op x`, where `x` may be 1 or a test, so that it counts.
    pub fn gathered(&mut self, old: Value<'f>, op: Op) -> Value<'f> {
        let term = match self.dice.below(8) {
            6 => self.constant(old.ty()),
            7 => {
                let test = self.comparison(1);
                self.cast(test, old.ty())
            }
            5 if old.ty().is_int() => self.int(old.ty(), 1),
            _ => self.value(old.ty()),
        };
        let op = if self.dice.one_in(12) { self.reduction(old.ty()) } else { op };
        self.b.apply(op, if self.dice.one_in(5) { [term, old] } else { [old, term] })
    }

    pub fn reduce(&mut self) {
        let (var, op) = self.dice.pick(&self.carried);
        let new = self.gathered(self.b.value(var), op);
        self.b.set(var, new);
    }

    /// `if x < least { least = x }`, by any comparison.
    pub fn keep_extreme(&mut self) {
        let (var, _) = self.dice.pick(&self.carried);
        let old = self.b.value(var);
        let new = self.value(old.ty());
        let is_better = self.compare(new, |_| old);
        self.when(is_better, |body| body.b.set(var, new));
    }

    /// Gives later statements the value that an earlier trip had.
    pub fn hand_on(&mut self) {
        let (var, _) = self.dice.pick(&self.carried);
        let old = self.b.value(var);
        let new = self.value(old.ty());
        self.b.set(var, new);
        self.scope.values.push(old);
    }

    /// Lets later statements use a variable, whatever else changes it.
    pub fn recurrence(&mut self) {
        let (var, _) = self.dice.pick(&self.carried);
        self.scope.values.push(self.b.value(var));
        self.reduce();
    }
}
