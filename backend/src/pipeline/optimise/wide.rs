//! Splits the arithmetic of 128-bit integers into words. Only division calls out.

use super::Optimiser;
use super::carries::with_carry;
use super::typed::Typed;
use crate::repr::*;
use idom_builder::{TrapKind, Ty, ir};

/// The low word, and the high one.
type Wide = [Value; 2];

const WORD: Width = Width::I64;
const TWO_TO_THE_64: f64 = (1u128 << 64) as f64;

impl Optimiser<'_> {
    /// It gives `None` for what `expand` does as well.
    pub(super) fn on_wide(&mut self, op: ir::Op, a: Wide, other: Typed) -> Option<Typed> {
        let (zero, b) = (self.int(0), if let Typed::Wide(b) = other { b } else { a });
        Some(Typed::Wide(match op {
            ir::Op::And => self.on_each(Op::And, a, b),
            ir::Op::Or => self.on_each(Op::Or, a, b),
            ir::Op::Xor => self.on_each(Op::Xor, a, b),
            ir::Op::Add => self.carrying(Op::Add, a, b),
            ir::Op::Sub => self.carrying(Op::Sub, a, b),
            ir::Op::Mul => self.wide_product(a, b),
            ir::Op::UMulHigh => self.wide_high_product(a, b),
            ir::Op::SMulHigh => {
                let unsigned = self.wide_high_product(a, b);
                [(a, b), (b, a)].into_iter().fold(unsigned, |high, (factor, other)| {
                    let sign = self.sign_word(factor[1]);
                    let excess = self.on_each(Op::And, other, [sign; 2]);
                    self.carrying(Op::Sub, high, excess)
                })
            }
            ir::Op::Shl => self.wide_shift(Shift::Left, a, other.word()),
            ir::Op::UShr => self.wide_shift(Shift::Right, a, other.word()),
            ir::Op::SShr => self.wide_shift(Shift::RightSigned, a, other.word()),
            ir::Op::SwapBytes => [a[1], a[0]].map(|word| self.full(Op::SwapBytes, WORD, &[word])),
            ir::Op::CountOnes => [self.wide_count(Count::Ones, a), zero],
            ir::Op::TrailingZeros => [self.wide_count(Count::TrailingZeros, a), zero],
            ir::Op::LeadingZeros => [self.wide_count(Count::LeadingZeros, [a[1], a[0]]), zero],
            ir::Op::SDiv | ir::Op::UDiv | ir::Op::SRem | ir::Op::URem => {
                return Some(self.wide_divide(op, Typed::Wide(a), other));
            }
            ir::Op::Eq => {
                let [low, high] = self.on_each(Op::Xor, a, b);
                let either = self.binary(Op::Or, WORD, low, high);
                return Some(Typed::Word(
                    Ty::Bool,
                    self.compare_with(Cond::Equal, WORD, either, 0),
                ));
            }
            ir::Op::SGt => return Some(self.wide_greater(Cond::SignedGreater, a, b)),
            ir::Op::UGt => return Some(self.wide_greater(Cond::UnsignedGreater, a, b)),
            _ => return None,
        }))
    }

    fn on_each(&mut self, op: Op, a: Wide, b: Wide) -> Wide {
        [0, 1].map(|at| self.binary(op, WORD, a[at], b[at]))
    }

    fn sign_word(&mut self, word: Value) -> Value {
        self.with_constant(Op::Shift(Shift::RightSigned), WORD, word, 63)
    }

    /// A sum or a difference.
    fn carrying(&mut self, op: Op, mut a: Wide, mut b: Wide) -> Wide {
        if op == Op::Add && self.lir[a[0]].op == Op::Const {
            (a, b) = (b, a);
        }
        let carry = match (self.lir.constant(a[0]), self.lir.constant(b[0])) {
            (Some(a), Some(b)) if op == Op::Add => a.checked_add(b).is_none(),
            (Some(a), Some(b)) => a < b,
            (_, Some(0)) => false,
            _ if op == Op::Add && self.bits(a[0]).max(self.bits(b[0])) < 64 => false,
            _ => {
                let (op, zero) = (with_carry(op), self.int(0));
                let low = self.full(op, WORD, &[a[0], b[0], zero]);
                let carry = self.pure(Op::Carry, WORD, &[low], 1);
                return [low, self.full(op, WORD, &[a[1], b[1], carry])];
            }
        };
        let [low, high] = self.on_each(op, a, b);
        [low, self.with_constant(op, WORD, high, carry.into())]
    }

    /// The whole product of two words. Its two nodes are neighbours, for selection to join.
    fn word_product(&mut self, sign: Sign, a: Value, b: Value) -> Wide {
        let low = self.binary(Op::Mul, WORD, a, b);
        let (least, most) = (self.bits(a).min(self.bits(b)), self.bits(a) + self.bits(b));
        let is_short = sign == Sign::Unsigned && (least <= 1 || most <= 64);
        [low, if is_short { self.int(0) } else { self.full(Op::MulHigh(sign), WORD, &[a, b]) }]
    }

    /// Whether the high word only repeats the sign of the low one.
    fn is_sign_extended(&self, [low, high]: Wide) -> bool {
        let node = &self.lir[high];
        match (node.op, self.lir.constant(low)) {
            (Op::Const, Some(low)) => node.imm == (low as i64 >> 63) as u64,
            (Op::Const, None) => node.imm == 0 && self.bits(low) < 64,
            (Op::Shift(Shift::RightSigned), _) => {
                (node.width, node.args[0], self.lir.constant(node.args[1])) == (WORD, low, Some(63))
            }
            _ => false,
        }
    }

    fn wide_product(&mut self, a: Wide, b: Wide) -> Wide {
        if self.is_sign_extended(a) && self.is_sign_extended(b) {
            return self.word_product(Sign::Signed, a[0], b[0]);
        }
        let [low, high] = self.word_product(Sign::Unsigned, a[0], b[0]);
        let crossed = self.on_each(Op::Mul, a, [b[1], b[0]]);
        let crossed = self.binary(Op::Add, WORD, crossed[0], crossed[1]);
        [low, self.binary(Op::Add, WORD, high, crossed)]
    }

    fn wide_high_product(&mut self, a: Wide, b: Wide) -> Wide {
        let zero = self.int(0);
        let mut multiply_add = |x, y, addends: &[Value]| {
            let product = self.word_product(Sign::Unsigned, x, y);
            addends.iter().fold(product, |sum, &word| self.carrying(Op::Add, sum, [word, zero]))
        };
        let lowest = multiply_add(a[0], b[0], &[]);
        let first = multiply_add(a[1], b[0], &[lowest[1]]);
        let second = multiply_add(a[0], b[1], &[first[0]]);
        multiply_add(a[1], b[1], &[first[1], second[1]])
    }

    /// Shifts by the count modulo 64, and then moves the words along if it had 64 more.
    fn wide_shift(&mut self, shift: Shift, [low, high]: Wide, count: Value) -> Wide {
        let (giver, taker, own, back) = match shift {
            Shift::Left => (low, high, Shift::Left, Shift::Right),
            _ => (high, low, Shift::Right, Shift::Left),
        };
        let given = self.binary(Op::Shift(shift), WORD, giver, count);
        let kept = self.binary(Op::Shift(own), WORD, taker, count);
        // Two steps give no bits for a count of 0, where one step by 64 would give all.
        let crossing = match self.lir.constant(count).map(|count| count % 64) {
            Some(0) => self.int(0),
            Some(count) => self.with_constant(Op::Shift(back), WORD, giver, 64 - count),
            None => {
                let (once, rest) = (
                    self.with_constant(Op::Shift(back), WORD, giver, 1),
                    self.full(Op::Not, WORD, &[count]),
                );
                self.binary(Op::Shift(back), WORD, once, rest)
            }
        };
        let taken = self.binary(Op::Or, WORD, kept, crossing);
        let filler = if shift == Shift::RightSigned { self.sign_word(high) } else { self.int(0) };
        let far = self.with_constant(Op::And, Width::I32, count, 64);
        let is_far = self.compare_with(Cond::NotEqual, Width::I32, far, 0);
        let giver = self.select(WORD, is_far, filler, given);
        let taker = self.select(WORD, is_far, given, taken);
        if shift == Shift::Left { [giver, taker] } else { [taker, giver] }
    }

    /// A run of zeros starts in the first word.
    fn wide_count(&mut self, count: Count, words: Wide) -> Value {
        let [first, mut second] = words.map(|word| self.pure(Op::Count(count), WORD, &[word], 7));
        if count != Count::Ones {
            let (goes_on, zero) = (self.compare_with(Cond::Equal, WORD, words[0], 0), self.int(0));
            second = self.select(WORD, goes_on, second, zero);
        }
        self.binary(Op::Add, WORD, first, second)
    }

    fn wide_greater(&mut self, cond: Cond, a: Wide, b: Wide) -> Typed {
        let by_high = self.compare(cond, WORD, a[1], b[1]);
        let by_low = self.compare(Cond::UnsignedGreater, WORD, a[0], b[0]);
        if self.lir.constant(by_low) == Some(0) {
            return Typed::Word(Ty::Bool, by_high);
        }
        let is_tied = self.compare(Cond::Equal, WORD, a[1], b[1]);
        Typed::Word(Ty::Bool, self.select(Width::I32, is_tied, by_low, by_high))
    }

    fn wide_divide(&mut self, op: ir::Op, a: Typed, b: Typed) -> Typed {
        let is_zero = self.by(ir::Op::Eq, b, 0).word();
        self.trap_if(is_zero, TrapKind::DivisionByZero);
        if op == ir::Op::SDiv {
            let (is_least, is_minus_one) =
                (self.by(ir::Op::Eq, a, 1 << 127), self.by(ir::Op::Eq, b, u128::MAX));
            let overflows = self.apply(ir::Op::And, is_least, is_minus_one).word();
            self.trap_if(overflows, TrapKind::Overflow);
        }
        let quotient = if matches!(op, ir::Op::SDiv | ir::Op::SRem) {
            let (signs, x, y) = (
                self.apply(ir::Op::Xor, a, b),
                self.unary(ir::Op::Abs, a),
                self.unary(ir::Op::Abs, b),
            );
            let (is_negative, magnitude) =
                (self.by(ir::Op::SLt, signs, 0), self.wide_quotient(x, y));
            self.negated_if(is_negative, magnitude)
        } else {
            self.wide_quotient(a, b)
        };
        if matches!(op, ir::Op::SDiv | ir::Op::UDiv) {
            return quotient;
        }
        let product = self.apply(ir::Op::Mul, quotient, b);
        self.apply(ir::Op::Sub, a, product)
    }

    fn wide_quotient(&mut self, a: Typed, b: Typed) -> Typed {
        if let Some(divisor) = self.uniform_bits(b).filter(|divisor| divisor.is_power_of_two()) {
            return self.by(ir::Op::UShr, a, divisor.ilog2().into());
        }
        let words = [self.parts_of(a), self.parts_of(b)];
        self.call_routine(Symbol::Divide, words.as_flattened(), Ty::I128);
        Typed::Wide([self.tables.words[0], self.tables.words[1]])
    }

    /// A conversion from or to 128 bits. It gives `None` for one that saturates an integer.
    pub(super) fn cast_wide(&mut self, op: ir::Op, a: Typed, to: Ty) -> Option<Typed> {
        let (from, low) = (Size::of(a.lane_ty()), a.word());
        Some(match op {
            ir::Op::ZeroExtend => Typed::Wide([low, self.int(0)]),
            ir::Op::SignExtend => {
                let low = self.sign_extend(from, WORD, low);
                Typed::Wide([low, self.sign_word(low)])
            }
            ir::Op::Narrow => Typed::Word(to, self.zero_extend(Size::of(to), low)),
            ir::Op::UnsignedToFloat => self.wide_to_float(a, to),
            ir::Op::SignedToFloat => {
                let (is_negative, magnitude) =
                    (self.by(ir::Op::SLt, a, 0), self.unary(ir::Op::Abs, a));
                let float = self.wide_to_float(magnitude, to);
                let negated = self.unary(ir::Op::FNeg, float);
                self.pick(is_negative, negated, float)
            }
            ir::Op::FloatToUnsigned => self.float_to_wide(a),
            ir::Op::FloatToSigned => {
                let (is_negative, magnitude) =
                    (self.by(ir::Op::FLt, a, 0), self.unary(ir::Op::FAbs, a));
                let magnitude = self.float_to_wide(magnitude);
                let (least, most) =
                    (self.uniform(magnitude, 1 << 127), self.uniform(magnitude, u128::MAX >> 1));
                let (limit, is_beyond) =
                    (self.pick(is_negative, least, most), self.by(ir::Op::SLt, magnitude, 0));
                let within = self.negated_if(is_negative, magnitude);
                self.pick(is_beyond, limit, within)
            }
            _ => return None,
        })
    }

    /// Converts the top 64 bits, with one bit that stands for the rest, and scales the result.
    fn wide_to_float(&mut self, a: Typed, to: Ty) -> Typed {
        let (width, zeros) = (Width::of(to), self.unary(ir::Op::LeadingZeros, a));
        let shifted = self.apply(ir::Op::Shl, a, zeros);
        let [rest, top] = self.parts_of(shifted);
        let sticky = self.compare_with(Cond::NotEqual, WORD, rest, 0);
        let top = self.binary(Op::Or, WORD, top, sticky);
        let float = self.convert(ir::Op::UnsignedToFloat, Ty::I64, to, top);
        let (bias, fraction_bits) = if to == Ty::F32 { (127, 23) } else { (1023, 52) };
        let highest = self.int(bias + 64);
        let exponent = self.binary(Op::Sub, WORD, highest, zeros.word());
        let scale = self.with_constant(Op::Shift(Shift::Left), WORD, exponent, fraction_bits);
        let scale = self.full(Op::BitsToFloat, width, &[scale]);
        Typed::Word(to, self.full(Op::FloatMul, width, &[float, scale]))
    }

    /// Each word comes from a conversion of its own. The float arithmetic between them is exact.
    fn float_to_wide(&mut self, mut a: Typed) -> Typed {
        if a.lane_ty() == Ty::F32 {
            a = self.cast(ir::Op::Promote, a, Ty::F64);
        }
        let bits = |float: f64| float.to_bits().into();
        let scaled = self.by(ir::Op::FMul, a, bits(TWO_TO_THE_64.recip()));
        let whole = self.unary(ir::Op::Trunc, scaled);
        let upper = self.by(ir::Op::FMul, whole, bits(TWO_TO_THE_64));
        let lower = self.apply(ir::Op::FSub, a, upper);
        let within =
            [lower, whole].map(|float| self.cast(ir::Op::FloatToUnsigned, float, Ty::I64).word());
        let (is_beyond, most) =
            (self.by(ir::Op::FGe, whole, bits(TWO_TO_THE_64)), self.int(u64::MAX));
        self.pick(is_beyond, Typed::Wide([most; 2]), Typed::Wide(within))
    }
}
