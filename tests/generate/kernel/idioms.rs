//! Clamps, averages and products of narrow values, which vectors have single instructions for.
//! Many are slightly off, so that those instructions would be wrong.

use super::super::operations::{INTS, width};
use super::body::{Body, Value};
use idom::{Op, Ty};

impl<'f> Body<'f, '_, '_> {
    pub fn idiom(&mut self, ty: Ty) -> Value<'f> {
        let narrow = if width(ty) < 32 { ty } else { self.dice.pick(&[Ty::I16, Ty::I8]) };
        let wide = if self.dice.one_in(3) { self.dice.pick(&INTS[..3]) } else { Ty::I32 };
        let is_signed = self.dice.one_in(2);
        let [a, b] = [(); 2].map(|()| {
            let load = if self.dice.one_in(6) { self.constant(narrow) } else { self.load() };
            let (value, is_signed) = (self.cast(load, narrow), is_signed != self.dice.one_in(8));
            self.resize(value, wide, if is_signed { Op::SignExtend } else { Op::ZeroExtend })
        });
        let value = match self.dice.below(6) {
            _ if width(ty) >= 32 && !self.dice.one_in(4) => self.product(a, b),
            0 => {
                let rounding = self.dice.pick(&[1, 1, 1, 2]);
                let sum = self.with(Op::Add, self.b.add(a, b), rounding);
                let halves = [(Op::UShr, 1), (Op::SShr, 1), (Op::UDiv, 2), (Op::SDiv, 2)];
                let (op, by) = self.dice.pick(&halves);
                self.with(op, sum, by)
            }
            kind => {
                let value = match kind {
                    1 => self.product(a, b),
                    _ => self.b.apply([Op::Add, Op::Sub][kind % 2], [a, b]),
                };
                let is_signed = is_signed != self.dice.one_in(6);
                self.clamp(value, narrow, is_signed)
            }
        };
        self.cast(value, ty)
    }

    /// Adds to a wide variable, mostly a product.
    pub fn add_up(&mut self) {
        let mut all = self.carried.iter().map(|&(var, _)| (var, self.b.value(var)));
        let Some((var, old)) = all.rfind(|it| matches!(it.1.ty(), Ty::I32 | Ty::I64)) else {
            return self.reduce();
        };
        let term = self.idiom(old.ty());
        self.b.set(var, self.b.add(old, term));
    }

    fn product(&mut self, a: Value<'f>, b: Value<'f>) -> Value<'f> {
        let difference = self.b.sub(a, b);
        match self.dice.below(5) {
            0 => a,
            1 => self.b.mul(a, a),
            2 => self.b.mul(difference, difference),
            _ => self.b.mul(a, b),
        }
    }

    /// Limits `value` to about the range of `to`, at one end or both.
    fn clamp(&mut self, value: Value<'f>, to: Ty, is_signed: bool) -> Value<'f> {
        let least = if is_signed { -1 << (width(to) - 1) } else { 0 };
        let mut ends =
            [(least, Op::SMax, Op::SLt), (least + (1 << width(to)) - 1, Op::SMin, Op::SGt)];
        if self.dice.one_in(5) {
            ends[1] = (ends[1].0, Op::UMin, Op::UGt);
        }
        ends.rotate_left(self.dice.below(2));
        ends[usize::from(self.dice.one_in(4))..].iter().fold(value, |so_far, &(end, op, passes)| {
            let error = if self.dice.one_in(6) { self.dice.pick(&[1, -1, 300, -300]) } else { 0 };
            let end = self.int(value.ty(), end + error);
            if self.dice.one_in(2) {
                return self.b.apply(op, [so_far, end]);
            }
            self.b.apply(Op::Select, [self.b.apply(passes, [value, end]), end, so_far])
        })
    }
}
