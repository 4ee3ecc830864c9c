//! Float arithmetic on vectors.

use super::super::arithmetic::reciprocal;
use super::{Optimiser, Typed, Vector};
use crate::repr::*;
use idom_builder::ir;

/// The bits of `value` in a lane of this type.
pub(super) fn float_bits(lane: Lane, value: f64) -> u128 {
    if lane == Lane::F32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

impl Optimiser<'_> {
    pub(super) fn on_floats(&mut self, op: ir::Op, a: Vector, b: Vector) -> Option<Vector> {
        let sign = float_bits(a.lane(), -0.0);
        // These take several steps on a machine that does not have them.
        let direct = match op {
            ir::Op::FNeg => self.native(Op::FloatNeg, [a]),
            ir::Op::FAbs => self.native(Op::FloatAbs, [a]),
            ir::Op::FMin => self.native(Op::Extremum(Extremum::Min), [a, b]),
            ir::Op::FMax => self.native(Op::Extremum(Extremum::Max), [a, b]),
            ir::Op::FMinimum => self.native(Op::Extremum(Extremum::Minimum), [a, b]),
            ir::Op::FMaximum => self.native(Op::Extremum(Extremum::Maximum), [a, b]),
            _ => None,
        };
        if direct.is_some() {
            return direct;
        }
        let mut compare = |cond, pair| self.native(Op::FloatMask(cond), pair).map(Vector::as_mask);
        match op {
            ir::Op::FEq => compare(FloatCond::Equal, [a, b]),
            ir::Op::FGt => compare(FloatCond::Greater, [a, b]),
            ir::Op::FGe => compare(FloatCond::GreaterEq, [a, b]),
            ir::Op::FLt => compare(FloatCond::Greater, [b, a]),
            ir::Op::FLe => compare(FloatCond::GreaterEq, [b, a]),
            ir::Op::FNe => Some(self.then(ir::Op::Not, ir::Op::FEq, a.into(), b.into()).vector()),
            ir::Op::FAdd => self.native(Op::FloatAdd, [a, b]),
            ir::Op::FSub => self.native(Op::FloatSub, [a, b]),
            ir::Op::FMul => self.native(Op::FloatMul, [a, b]),
            ir::Op::FDiv => {
                let (size, divisor) = (8 * a.lane().bytes() as u32, self.uniform_bits(b.into()));
                match divisor.and_then(|bits| reciprocal(size, bits as u64)) {
                    Some(bits) => Some(self.by(ir::Op::FMul, a.into(), bits.into()).vector()),
                    None => self.native(Op::FloatDiv, [a, b]),
                }
            }
            ir::Op::Sqrt => self.native(Op::Sqrt, [a]),
            ir::Op::Floor => self.native(Op::Round(Rounding::Down), [a]),
            ir::Op::Ceil => self.native(Op::Round(Rounding::Up), [a]),
            ir::Op::Trunc => self.native(Op::Round(Rounding::TowardsZero), [a]),
            ir::Op::RoundTiesEven => self.native(Op::Round(Rounding::Nearest), [a]),
            ir::Op::FNeg => Some(self.by(ir::Op::Xor, a.into(), sign).vector()),
            ir::Op::FAbs => Some(self.by(ir::Op::And, a.into(), !sign).vector()),
            ir::Op::Copysign => {
                let (magnitude, sign) =
                    (self.by(ir::Op::And, a.into(), !sign), self.by(ir::Op::And, b.into(), sign));
                Some(self.bitwise(Op::Or, magnitude.vector(), sign.vector()))
            }
            ir::Op::FMin | ir::Op::FMinimum => self.float_extremum(op, Op::Lesser, a, b),
            _ => self.float_extremum(op, Op::Greater, a, b),
        }
    }

    /// `plain` gives its second operand if the two are equal or unordered. The rest mends those cases.
    fn float_extremum(
        &mut self,
        op: ir::Op,
        plain: Op,
        mut a: Vector,
        b: Vector,
    ) -> Option<Vector> {
        let (lane, nan_wins) = (a.lane(), matches!(op, ir::Op::FMinimum | ir::Op::FMaximum));
        let (negative_zero, infinity) = (float_bits(lane, -0.0), float_bits(lane, f64::INFINITY));
        let losing_zero = if plain == Op::Lesser { 0 } else { negative_zero };
        for (other, bound) in [(a, b), (b, a)] {
            let is_decisive = |bits| bits & !negative_zero <= infinity && bits != losing_zero;
            if !nan_wins && self.uniform_bits(bound.into()).is_some_and(is_decisive) {
                return self.native(plain, [other, bound]);
            }
        }
        if !nan_wins {
            let is_number = self.apply(ir::Op::FEq, a.into(), a.into());
            a = self.pick_vector(is_number, a, b);
        }
        let (unequal, are_equal) =
            (self.native(plain, [b, a])?, self.apply(ir::Op::FEq, a.into(), b.into()));
        let zero = self.bitwise(if plain == Op::Lesser { Op::Or } else { Op::And }, a, b);
        let mut result = self.pick_vector(are_equal, zero, unequal);
        if nan_wins {
            let is_number = self.apply(ir::Op::FEq, b.into(), b.into());
            result = self.pick_vector(is_number, result, b);
        }
        // This changes nothing, except that it makes a NaN quiet.
        Some(self.by(ir::Op::FAdd, result.into(), negative_zero).vector())
    }

    pub(in super::super) fn mul_add_vectors(&mut self, operands: [Vector; 3]) -> Vector {
        self.native(Op::MulAdd, operands).unwrap_or_else(|| {
            self.assemble(operands[0].lane(), operands[0].lanes, |this, lane| {
                let [a, b, c]: [Typed; 3] = operands.map(|vector| this.extract(vector, lane));
                this.mul_add(a, b, c).word()
            })
        })
    }
}
