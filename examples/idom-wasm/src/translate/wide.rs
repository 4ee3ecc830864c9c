//! The wide-arithmetic proposal. A 128-bit number is two `i64`s on the stack, the high half on top.

use super::function::{Function, Value};
use super::numeric::operators;
use idom::{Op, Ty};

impl<'f> Function<'f, '_> {
    operators! {
        visit_i64_add128 => binary_128(Op::Add),
        visit_i64_sub128 => binary_128(Op::Sub),
        visit_i64_mul_wide_s => full_product(Op::SignExtend),
        visit_i64_mul_wide_u => full_product(Op::ZeroExtend),
    }

    fn binary_128(&mut self, op: Op) {
        let (b, a) = (self.pop_halves(), self.pop_halves());
        self.push_halves(self.b().apply(op, [a, b]));
    }

    fn full_product(&mut self, extend: Op) {
        let (b, a) = (self.pop_extended(extend), self.pop_extended(extend));
        self.push_halves(self.b().apply(Op::Mul, [a, b]));
    }

    fn pop_extended(&mut self, extend: Op) -> Value<'f> {
        let half = self.pop();
        self.b().convert(extend, half, Ty::I128)
    }

    fn pop_halves(&mut self) -> Value<'f> {
        let (high, low) = (self.pop_extended(Op::ZeroExtend), self.pop_extended(Op::ZeroExtend));
        let high = self.b().apply(Op::Shl, [high, self.constant(Ty::I32, 64)]);
        self.b().apply(Op::Or, [high, low])
    }

    fn push_halves(&mut self, number: Value<'f>) {
        let high = self.b().apply(Op::UShr, [number, self.constant(Ty::I32, 64)]);
        for half in [number, high] {
            self.push(self.b().convert(Op::Narrow, half, Ty::I64));
        }
    }
}
