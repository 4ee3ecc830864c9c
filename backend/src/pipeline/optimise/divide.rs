//! Expands division: its checks, and multiplication in place of a constant divisor.
//!
//! The multipliers follow Granlund and Montgomery: `x / d` is `x * m >> s` with `m = ceil(2^s /
//! d)`, for every `x` below `2^n`, when `m * d - 2^s <= 2^(s - n)`.

use super::Optimiser;
use crate::repr::*;
use idom_builder::{TrapKind, Ty, ir};

impl Optimiser<'_> {
    pub(super) fn divide(&mut self, op: ir::Op, ty: Ty, mut a: Value, mut b: Value) -> Value {
        let (width, size) = (Width::of(ty), Size::of(ty));
        let wants_quotient = matches!(op, ir::Op::SDiv | ir::Op::UDiv);
        let may_be_negative = self.bits(a).max(self.bits(b)) >= size.bits();
        let is_signed = matches!(op, ir::Op::SDiv | ir::Op::SRem) && may_be_negative;
        if is_signed {
            (a, b) = (self.signed(ty, a), self.signed(ty, b));
        }
        let quotient = match self.lir.constant(b) {
            Some(0) | None => None,
            Some(divisor) if !is_signed => Some(self.unsigned_quotient(width, a, divisor)),
            Some(divisor) if divisor == width.size().mask() => None,
            Some(divisor) => Some(self.signed_quotient(width, a, divisor)),
        };
        match (quotient, self.lir.constant(b)) {
            (Some(quotient), _) if wants_quotient => return quotient,
            (Some(_), Some(divisor)) if !is_signed && divisor.is_power_of_two() => {
                return self.with_constant(Op::And, width, a, divisor - 1);
            }
            (Some(quotient), _) => {
                let product = self.binary(Op::Mul, width, quotient, b);
                return self.binary(Op::Sub, width, a, product);
            }
            (None, _) => {}
        }

        let is_zero = self.compare_with(Cond::Equal, width, b, 0);
        self.trap_if(is_zero, TrapKind::DivisionByZero);
        if !is_signed {
            let sign = Sign::Unsigned;
            let (op, bound) = if wants_quotient { (Op::Div(sign), a) } else { (Op::Rem(sign), b) };
            let width = if self.bits(a).max(self.bits(b)) <= 32 { Width::I32 } else { width };
            return self.pure(op, width, &[a, b], self.bits(bound));
        }
        if wants_quotient {
            let from_least = self.with_constant(Op::Xor, width, a, !(size.mask() / 2));
            let from_minus_one = self.with_constant(Op::Add, width, b, 1);
            let either = self.binary(Op::Or, width, from_least, from_minus_one);
            let overflows = self.compare_with(Cond::Equal, width, either, 0);
            self.trap_if(overflows, TrapKind::Overflow);
            return self.full(Op::Div(Sign::Signed), width, &[a, b]);
        }
        // `MIN % -1` would fault, and any `x % 1` is the 0 that it should give.
        let (is_minus_one, one) = (self.compare_with(Cond::Equal, width, b, u64::MAX), self.int(1));
        let divisor = self.select(width, is_minus_one, one, b);
        self.full(Op::Rem(Sign::Signed), width, &[a, divisor])
    }

    fn shifted(&mut self, shift: Shift, width: Width, value: Value, count: u32) -> Value {
        self.with_constant(Op::Shift(shift), width, value, count.into())
    }

    fn high_product(&mut self, sign: Sign, a: Value, multiplier: u128) -> Value {
        let multiplier = self.int(multiplier as u64);
        self.full(Op::MulHigh(sign), Width::I64, &[a, multiplier])
    }

    fn unsigned_quotient(&mut self, width: Width, a: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return self.shifted(Shift::Right, width, a, divisor.ilog2());
        }
        if divisor > width.size().mask() / 2 {
            return self.compare_with(Cond::UnsignedGreaterEq, width, a, divisor);
        }
        let (log, bits) = (divisor.ilog2(), if self.bits(a) <= 32 { 32 } else { 64 });
        let multiplier = |shift: u32| (1u128 << shift).div_ceil(divisor.into());
        let is_exact = |shift: u32, bits: u32| {
            multiplier(shift) * u128::from(divisor) - (1 << shift) <= 1 << (shift - bits)
        };
        if bits == 32 && log < 32 && is_exact(32 + log, 32) {
            let product = self.with_constant(Op::Mul, Width::I64, a, multiplier(32 + log) as u64);
            return self.shifted(Shift::Right, Width::I64, product, 32 + log);
        }
        if is_exact(64 + log, bits) {
            let high = self.high_product(Sign::Unsigned, a, multiplier(64 + log));
            return self.shifted(Shift::Right, Width::I64, high, log);
        }
        // The multiplier has 65 bits. Its top bit adds `a`, in a way that cannot wrap.
        let high = self.high_product(Sign::Unsigned, a, multiplier(65 + log));
        let rest = self.binary(Op::Sub, Width::I64, a, high);
        let rest = self.shifted(Shift::Right, Width::I64, rest, 1);
        let sum = self.binary(Op::Add, Width::I64, rest, high);
        self.shifted(Shift::Right, Width::I64, sum, log)
    }

    fn signed_quotient(&mut self, width: Width, a: Value, divisor: u64) -> Value {
        let divisor = if width == Width::I32 { (divisor as i32).into() } else { divisor as i64 };
        let (magnitude, bits) = (divisor.unsigned_abs(), u32::from(width.bits()));
        let log = magnitude.ilog2();
        let sign = self.shifted(Shift::RightSigned, width, a, bits - 1);
        let quotient = if magnitude == 1 {
            a
        } else if magnitude.is_power_of_two() {
            let bias = self.shifted(Shift::Right, width, sign, bits - log);
            let biased = self.binary(Op::Add, width, a, bias);
            self.shifted(Shift::RightSigned, width, biased, log)
        } else {
            let multiplier = (1u128 << (bits + log)).div_ceil(magnitude.into());
            let floor = if width == Width::I32 {
                let wide = self.sign_extend(Size::B32, Width::I64, a);
                let product = self.with_constant(Op::Mul, Width::I64, wide, multiplier as u64);
                self.shifted(Shift::RightSigned, Width::I64, product, 32 + log)
            } else {
                // The multiplier's top bit reads as negative, which adding `a` makes up for.
                let high = self.high_product(Sign::Signed, a, multiplier);
                let sum = self.binary(Op::Add, width, high, a);
                self.shifted(Shift::RightSigned, width, sum, log)
            };
            self.binary(Op::Sub, width, floor, sign)
        };
        if divisor < 0 { self.full(Op::Neg, width, &[quotient]) } else { quotient }
    }
}
