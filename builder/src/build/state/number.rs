//! A number before it has a type.

use crate::ir::{Const, Op, Ty, evaluate_scalar};

const INTS: [Ty; 5] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::I128];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Int(i128),
    /// Each width is rounded only once. There is no `f32` if a literal was too large for one.
    Float(f64, Option<f32>),
    /// Arithmetic on integer literals, done at each of `INTS` where they fit and it does not trap.
    /// It is kept small, since every literal is passed as a `Number`.
    Computed {
        narrow: [u64; 4],
        wide: u128,
        is_known: [bool; 5],
    },
}

impl Number {
    /// The signed integer or the float of type `ty` that it is, if any.
    pub fn at(self, ty: Ty) -> Option<Const> {
        match (self, ty) {
            (Number::Float(_, narrow), Ty::F32) => narrow.map(Const::F32),
            (Number::Float(wide, _), Ty::F64) => Some(Const::F64(wide)),
            (Number::Int(value), _) if ty.is_int() && value == ty.signed_wide(value as u128) => {
                Const::from_bits(ty, value as u128)
            }
            (Number::Computed { narrow, wide, is_known }, _) => {
                let index = INTS.iter().position(|&int| int == ty).filter(|&at| is_known[at])?;
                Const::from_bits(ty, narrow.get(index).map_or(wide, |&bits| bits.into()))
            }
            _ => None,
        }
    }

    /// What the integer operation `int` or else `float` gives, where `other` is the second operand
    /// at each type. `None` if it gives nothing at any type.
    pub fn apply(self, int: Op, float: Op, other: impl Fn(Ty) -> Option<Const>) -> Option<Number> {
        let at = |op, ty| {
            let (a, b) = (self.at(ty)?, other(ty)?);
            evaluate_scalar(op, ty, [a, b, b])?.ok()
        };
        match (at(float, Ty::F64), at(float, Ty::F32)) {
            (Some(Const::F64(wide)), Some(Const::F32(narrow))) => {
                Some(Number::Float(wide, Some(narrow)))
            }
            (Some(Const::F64(wide)), None) => Some(Number::Float(wide, None)),
            _ => {
                let results = INTS.map(|ty| at(int, ty));
                let [narrow @ .., wide] = results.map(|result| result.map_or(0, Const::to_bits));
                let (narrow, is_known) =
                    (narrow.map(|bits| bits as u64), results.map(|it| it.is_some()));
                is_known.contains(&true).then_some(Number::Computed { narrow, wide, is_known })
            }
        }
    }
}
