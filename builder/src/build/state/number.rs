//! A number before it has a type.

use crate::ir::{Const, Op, Ty, evaluate};

const INTS: [Ty; 4] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Int(i128),
    /// Each width is rounded only once. There is no `f32` if a literal was too large for one.
    Float(f64, Option<f32>),
    /// Arithmetic on integer literals, done at each of `INTS` where they fit and it does not trap.
    Computed([Option<Const>; 4]),
}

impl Number {
    /// The signed integer or the float of type `ty` that it is, if any.
    pub fn at(self, ty: Ty) -> Option<Const> {
        match (self, ty) {
            (Number::Float(_, narrow), Ty::F32) => narrow.map(Const::F32),
            (Number::Float(wide, _), Ty::F64) => Some(Const::F64(wide)),
            (Number::Int(value), _) if ty.is_int() && value == ty.signed(value as u64).into() => {
                Const::from_word(ty, value as u64)
            }
            (Number::Computed(results), _) => results[INTS.iter().position(|&int| int == ty)?],
            _ => None,
        }
    }

    /// What the integer operation `int` or else `float` gives, where `other` is the second operand
    /// at each type. `None` if it gives nothing at any type.
    pub fn apply(self, int: Op, float: Op, other: impl Fn(Ty) -> Option<Const>) -> Option<Number> {
        let at = |op, ty| Const::from_word(ty, evaluate(op, ty, self.at(ty)?, other(ty)?)?.ok()?);
        match (at(float, Ty::F64), at(float, Ty::F32)) {
            (Some(Const::F64(wide)), Some(Const::F32(narrow))) => {
                Some(Number::Float(wide, Some(narrow)))
            }
            (Some(Const::F64(wide)), None) => Some(Number::Float(wide, None)),
            _ => at(int, Ty::I64).map(|_| Number::Computed(INTS.map(|ty| at(int, ty)))),
        }
    }
}
