//! Legalisation: identities that express an integer operation by simpler ones, at any type.
//!
//! They close the holes of an instruction set, so a target needs few instructions to begin with. An
//! identity uses only operations that come before it here or that every type has, so none loops.

use super::Optimiser;
use super::typed::Typed;
use idom_builder::Ty;
use idom_builder::ir::Op::{self, *};

/// The integer type with `bits` bits, up to 64.
pub(super) fn int_type(bits: u32) -> Ty {
    crate::repr::Size::at_most(bits / 8).int_type()
}

impl Optimiser<'_> {
    /// It gives `None` for what has to be done lane by lane.
    pub(super) fn expand(&mut self, op: Op, a: Typed, b: Typed) -> Option<Typed> {
        let bits = a.lane_bits();
        let (sign, ones) = (1 << (bits - 1), u128::MAX >> (128 - bits));
        Some(match op {
            Not => self.by(Xor, a, ones),
            Neg => {
                let zero = self.uniform(a, 0);
                self.apply(Sub, zero, a)
            }
            UGt => {
                let (a, b) = (self.by(Xor, a, sign), self.by(Xor, b, sign));
                self.apply(SGt, a, b)
            }
            SLt => self.apply(SGt, b, a),
            ULt | USubOverflows => self.apply(UGt, b, a),
            SGe => self.apply(SLe, b, a),
            UGe => self.apply(ULe, b, a),
            Ne => self.then(Not, Eq, a, b),
            SLe => self.then(Not, SGt, a, b),
            ULe => self.then(Not, UGt, a, b),
            SMin => self.first_if(SLt, a, b),
            SMax => self.first_if(SGt, a, b),
            UMin => self.first_if(ULt, a, b),
            UMax => self.first_if(UGt, a, b),
            Abs => {
                let is_negative = self.by(SLt, a, 0);
                self.negated_if(is_negative, a)
            }
            UAverage => {
                let (either, differ) = (self.apply(Or, a, b), self.apply(Xor, a, b));
                let half = self.by(UShr, differ, 1);
                self.apply(Sub, either, half)
            }
            RotateLeft | RotateRight => {
                let (there, back) = if op == RotateLeft { (Shl, UShr) } else { (UShr, Shl) };
                let rest = match self.uniform_bits(b) {
                    Some(count) => self.uniform(b, count.wrapping_neg()),
                    None => self.unary(Neg, b),
                };
                let (most, wrapped) = (self.apply(there, a, b), self.apply(back, a, rest));
                self.apply(Or, most, wrapped)
            }
            SShr => {
                let top = self.uniform(a, sign);
                let (moved, shifted) = (self.apply(UShr, top, b), self.apply(UShr, a, b));
                let flipped = self.apply(Xor, shifted, moved);
                self.apply(Sub, flipped, moved)
            }
            SMulHigh | UMulHigh => return self.expand_mul_high(op, a, b),
            CountOnes | LeadingZeros | TrailingZeros => self.count_bits(op, a),
            SDiv | UDiv | SRem | URem => return self.divide_lanes(op, a, b),
            _ => return self.expand_overflow(op, a, b),
        })
    }

    /// `outer` of the result of `inner`.
    pub(super) fn then(&mut self, outer: Op, inner: Op, a: Typed, b: Typed) -> Typed {
        let inner = self.apply(inner, a, b);
        self.unary(outer, inner)
    }

    fn first_if(&mut self, test: Op, a: Typed, b: Typed) -> Typed {
        let holds = self.apply(test, a, b);
        self.pick(holds, a, b)
    }

    pub(super) fn negated_if(&mut self, test: Typed, a: Typed) -> Typed {
        let negated = self.unary(Neg, a);
        self.pick(test, negated, a)
    }

    /// All ones where `a` is negative, and otherwise zero.
    pub(super) fn sign_of(&mut self, a: Typed) -> Typed {
        self.by(SShr, a, (a.lane_bits() - 1).into())
    }

    /// The tests for overflow, and the operations that saturate.
    fn expand_overflow(&mut self, op: Op, a: Typed, b: Typed) -> Option<Typed> {
        Some(match op {
            UAddOverflows => {
                let sum = self.apply(Add, a, b);
                self.apply(UGt, a, sum)
            }
            SAddOverflows | SSubOverflows => {
                let result = self.apply(if op == SAddOverflows { Add } else { Sub }, a, b);
                let changed = self.apply(Xor, a, result);
                let other = self.apply(Xor, b, if op == SAddOverflows { result } else { a });
                let both = self.apply(And, changed, other);
                self.by(SLt, both, 0)
            }
            UMulOverflows => {
                let high = self.apply(UMulHigh, a, b);
                self.by(Ne, high, 0)
            }
            SMulOverflows => {
                let (low, high) = (self.apply(Mul, a, b), self.apply(SMulHigh, a, b));
                let expected = self.sign_of(low);
                self.apply(Ne, high, expected)
            }
            UAddSat => {
                let room = self.unary(Not, a);
                let addend = self.apply(UMin, b, room);
                self.apply(Add, a, addend)
            }
            USubSat => {
                let greater = self.apply(UMax, a, b);
                self.apply(Sub, greater, b)
            }
            SAddSat | SSubSat => {
                let (plain, test) =
                    if op == SAddSat { (Add, SAddOverflows) } else { (Sub, SSubOverflows) };
                let (sign, result) = (self.sign_of(a), self.apply(plain, a, b));
                let limit = self.by(Xor, sign, u128::MAX >> (129 - a.lane_bits()));
                let overflows = self.apply(test, a, b);
                self.pick(overflows, limit, result)
            }
            _ => return None,
        })
    }

    fn expand_mul_high(&mut self, op: Op, a: Typed, b: Typed) -> Option<Typed> {
        let bits = a.lane_bits();
        if bits > 32 {
            return None;
        } else if let (Typed::Vector(a), Typed::Vector(b), 32) = (a, b, bits)
            && let Some(high) = self.high_halves(op, a, b)
        {
            return Some(high.into());
        }
        let extend = if op == SMulHigh { SignExtend } else { ZeroExtend };
        let [x, y] = [a, b].map(|factor| self.cast(extend, factor, int_type(2 * bits)));
        let product = self.apply(Mul, x, y);
        let high = self.by(UShr, product, bits.into());
        Some(self.cast(Narrow, high, a.lane_ty()))
    }

    /// Adds up ever wider fields of bits.
    fn count_bits(&mut self, op: Op, mut a: Typed) -> Typed {
        let spans = (0..a.lane_bits().ilog2()).map(|log| 1u128 << log);
        if op == LeadingZeros {
            for span in spans.clone() {
                let lower = self.by(UShr, a, span);
                a = self.apply(Or, a, lower);
            }
            a = self.unary(Not, a);
        } else if op == TrailingZeros {
            let (inverted, less) = (self.unary(Not, a), self.by(Sub, a, 1));
            a = self.apply(And, inverted, less);
        }
        for span in spans {
            let (fields, upper) = (u128::MAX / ((1 << span) + 1), self.by(UShr, a, span));
            let (lower, upper) = (self.by(And, a, fields), self.by(And, upper, fields));
            a = self.apply(Add, lower, upper);
        }
        a
    }

    /// Divides every lane by one constant that cannot trap, with the multipliers of `divide`.
    fn divide_lanes(&mut self, op: Op, a: Typed, b: Typed) -> Option<Typed> {
        let (bits, divisor) = (a.lane_bits(), self.uniform_bits(b)?);
        let (is_signed, log) = (matches!(op, SDiv | SRem), divisor.checked_ilog2()?);
        if (is_signed && log == bits - 1) || (bits > 32 && !divisor.is_power_of_two()) {
            return None;
        }
        let multiplier = |shift: u32| (1u128 << shift).div_ceil(divisor);
        let quotient = if is_signed && !divisor.is_power_of_two() {
            let high = self.by(SMulHigh, a, multiplier(bits + log));
            let (sum, sign) = (self.apply(Add, high, a), self.by(SShr, a, (bits - 1).into()));
            let floor = self.by(SShr, sum, log.into());
            self.apply(Sub, floor, sign)
        } else if is_signed {
            let (is_negative, magnitude) = (self.by(SLt, a, 0), self.unary(Abs, a));
            let quotient = self.apply(UDiv, magnitude, b);
            self.negated_if(is_negative, quotient)
        } else if divisor.is_power_of_two() {
            self.by(UShr, a, log.into())
        } else if multiplier(bits + log) * divisor - (1 << (bits + log)) <= 1 << log {
            let high = self.by(UMulHigh, a, multiplier(bits + log));
            self.by(UShr, high, log.into())
        } else {
            let high = self.by(UMulHigh, a, multiplier(bits + log + 1));
            let rest = self.apply(Sub, a, high);
            let rest = self.by(UShr, rest, 1);
            let sum = self.apply(Add, rest, high);
            self.by(UShr, sum, log.into())
        };
        if matches!(op, SDiv | UDiv) {
            return Some(quotient);
        }
        let product = self.apply(Mul, quotient, b);
        Some(self.apply(Sub, a, product))
    }

    /// Clamps `a` to the range of `to`, and cuts it.
    pub(super) fn narrow_saturating(&mut self, op: Op, mut a: Typed, to: Ty) -> Typed {
        let most = u128::MAX >> (128 - 8 * to.size().unwrap_or(8) + u32::from(op == SNarrowSat));
        if op != UNarrowSat {
            a = self.by(SMax, a, if op == SNarrowSat { !most } else { 0 });
        }
        let clamped = self.by(if op == UNarrowSat { UMin } else { SMin }, a, most);
        self.cast(Narrow, clamped, to)
    }
}
