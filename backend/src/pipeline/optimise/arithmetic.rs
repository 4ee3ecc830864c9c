//! Expands the IR's arithmetic. A narrow operation is done in 32 bits, and then cut.

use super::typed::Typed;
use super::{Optimiser, Source};
use crate::repr::*;
use idom_builder::engine::fixed_operands;
use idom_builder::ir::{self, Form, Inst};
use idom_builder::{Const, Ty};

impl Optimiser<'_> {
    #[inline(always)]
    pub(super) fn lower_arithmetic(&mut self, source: Source<'_>, inst: &Inst) -> Value {
        let (op, [first, second, _]) = (inst.op(), fixed_operands(inst));
        let last = if Form::of(op).arity() == Some(1) { first } else { second };
        let (a, b) = (self.parts(source, first)[0], self.parts(source, last)[0]);
        let types = [source.function.ty(first), source.function.ty(last), inst.ty()];
        self.arithmetic(op, types, a, b)
    }

    /// The same for other expansions.
    #[inline(never)]
    pub(super) fn scalar(&mut self, op: ir::Op, types: [Ty; 3], a: Value, b: Value) -> Value {
        self.arithmetic(op, types, a, b)
    }

    /// The types are those of `a`, of `b` and of the result.
    #[inline(always)]
    fn arithmetic(
        &mut self,
        op: ir::Op,
        [ty, other, result]: [Ty; 3],
        a: Value,
        b: Value,
    ) -> Value {
        if let Some(a) = self.lir.constant(a)
            && let Some(b) = self.lir.constant(b)
            && let Some(a) = Const::from_bits(ty, a.into())
            && let Some(b) = Const::from_bits(other, b.into())
            && let Some(Ok(bits)) = ir::evaluate(op, result, a, b)
        {
            return self.constant(Width::of(result), bits);
        }
        let width = Width::of(ty);
        let wide = match op {
            ir::Op::ZeroExtend => return a,
            ir::Op::Narrow => a,
            ir::Op::Add => self.known_binary(Op::Add, width, a, b),
            ir::Op::Sub => self.known_binary(Op::Sub, width, a, b),
            ir::Op::Mul => self.known_binary(Op::Mul, width, a, b),
            ir::Op::And => self.known_binary(Op::And, width, a, b),
            ir::Op::Or => self.known_binary(Op::Or, width, a, b),
            ir::Op::Xor => self.known_binary(Op::Xor, width, a, b),
            ir::Op::Shl => self.shift(Shift::Left, ty, a, b),
            ir::Op::UShr => self.shift(Shift::Right, ty, a, b),
            ir::Op::Eq => return self.compare(Cond::Equal, width, a, b),
            ir::Op::Ne => return self.compare(Cond::NotEqual, width, a, b),
            ir::Op::ULt => return self.compare(Cond::UnsignedLess, width, a, b),
            ir::Op::ULe => return self.compare(Cond::UnsignedLessEq, width, a, b),
            ir::Op::UGt => return self.compare(Cond::UnsignedGreater, width, a, b),
            ir::Op::UGe => return self.compare(Cond::UnsignedGreaterEq, width, a, b),
            _ => match Form::of(op) {
                Form::Convert => return self.convert(op, ty, result, a),
                _ if ty.is_float() => return self.float(op, width, a, b),
                Form::Test(_) => return self.signed_test(op, ty, a, b),
                _ => self.integer(op, ty, a, b),
            },
        };
        self.zero_extend(Size::of(result), wide)
    }

    /// A value of type `ty`, extended by its sign to the width that it is computed in.
    pub(super) fn signed(&mut self, ty: Ty, value: Value) -> Value {
        self.sign_extend(Size::of(ty), Width::of(ty), value)
    }

    /// The result, which may have stray bits above those of `ty`.
    fn integer(&mut self, op: ir::Op, ty: Ty, a: Value, b: Value) -> Value {
        let (width, size) = (Width::of(ty), Size::of(ty));
        let spare = u64::from(width.bits() - size.bits());
        match op {
            ir::Op::Not if ty == Ty::Bool => self.with_constant(Op::Xor, width, a, 1),
            ir::Op::Not => self.with_constant(Op::Xor, width, a, size.mask()),
            ir::Op::Neg => self.full(Op::Neg, width, &[a]),
            ir::Op::Abs => {
                let a = self.signed(ty, a);
                let negated = self.full(Op::Neg, width, &[a]);
                let is_negative = self.compare_with(Cond::SignedLess, width, a, 0);
                self.select(width, is_negative, negated, a)
            }
            ir::Op::SMin | ir::Op::SMax => {
                let (a, b) = (self.signed(ty, a), self.signed(ty, b));
                let cond = if op == ir::Op::SMin { Cond::SignedLess } else { Cond::SignedGreater };
                self.extreme(cond, width, a, b)
            }
            ir::Op::UMin => self.extreme(Cond::UnsignedLess, width, a, b),
            ir::Op::UMax => self.extreme(Cond::UnsignedGreaterEq, width, a, b),
            ir::Op::SDiv | ir::Op::UDiv | ir::Op::SRem | ir::Op::URem => self.divide(op, ty, a, b),
            ir::Op::SMulHigh => self.mul_high(Sign::Signed, size, a, b),
            ir::Op::UMulHigh => self.mul_high(Sign::Unsigned, size, a, b),
            ir::Op::SShr => self.shift(Shift::RightSigned, ty, a, b),
            ir::Op::RotateLeft => self.shift(Shift::RotateLeft, ty, a, b),
            ir::Op::RotateRight => self.shift(Shift::RotateRight, ty, a, b),
            ir::Op::CountOnes => self.pure(Op::Count(Count::Ones), width, &[a], 7),
            ir::Op::LeadingZeros => {
                let count = self.pure(Op::Count(Count::LeadingZeros), width, &[a], 7);
                self.with_constant(Op::Sub, width, count, spare)
            }
            ir::Op::TrailingZeros => {
                let stopped = self.with_constant(Op::Or, width, a, !size.mask());
                self.pure(Op::Count(Count::TrailingZeros), width, &[stopped], 7)
            }
            ir::Op::SwapBytes => {
                let swapped = self.full(Op::SwapBytes, width, &[a]);
                self.with_constant(Op::Shift(Shift::Right), width, swapped, spare)
            }
            _ => match self.expand(op, Typed::Word(ty, a), Typed::Word(ty, b)) {
                Some(result) => result.word(),
                None => unreachable!("the seal let `{op}` take an integer"),
            },
        }
    }

    fn shift(&mut self, shift: Shift, ty: Ty, mut a: Value, mut count: Value) -> Value {
        let (width, size) = (Width::of(ty), Size::of(ty));
        if size < Size::B32 {
            count = self.with_constant(Op::And, width, count, (size.bits() - 1).into());
            match shift {
                Shift::RightSigned => a = self.signed(ty, a),
                // Rotating copies of the value that fill 32 bits rotates each of them.
                Shift::RotateLeft | Shift::RotateRight => {
                    a = self.with_constant(Op::Mul, width, a, Size::B32.mask() / size.mask());
                }
                Shift::Left | Shift::Right => {}
            }
        }
        self.binary(Op::Shift(shift), width, a, count)
    }

    fn mul_high(&mut self, sign: Sign, size: Size, a: Value, b: Value) -> Value {
        if size == Size::B64 {
            return self.full(Op::MulHigh(sign), Width::I64, &[a, b]);
        }
        let product = self.exact(Op::Mul, sign, size, a, b);
        self.with_constant(Op::Shift(Shift::Right), Width::I64, product, size.bits().into())
    }

    /// The result of `op` on operands narrower than 64 bits, in 64 bits, where it cannot wrap.
    fn exact(&mut self, op: Op, sign: Sign, size: Size, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|value| match sign {
            Sign::Signed => self.sign_extend(size, Width::I64, value),
            Sign::Unsigned => value,
        });
        self.binary(op, Width::I64, a, b)
    }

    fn signed_test(&mut self, op: ir::Op, ty: Ty, a: Value, b: Value) -> Value {
        let cond = match op {
            ir::Op::SLt => Cond::SignedLess,
            ir::Op::SLe => Cond::SignedLessEq,
            ir::Op::SGt => Cond::SignedGreater,
            ir::Op::SGe => Cond::SignedGreaterEq,
            ir::Op::USubOverflows => return self.compare(Cond::UnsignedLess, Width::of(ty), a, b),
            _ => return self.overflows(op, ty, a, b),
        };
        let (a, b) = (self.signed(ty, a), self.signed(ty, b));
        self.compare(cond, Width::of(ty), a, b)
    }

    fn overflows(&mut self, op: ir::Op, ty: Ty, a: Value, b: Value) -> Value {
        let (width, size) = (Width::of(ty), Size::of(ty));
        let (plain, sign, overflow) = match op {
            ir::Op::SAddOverflows => (Op::Add, Sign::Signed, Overflow::SignedAdd),
            ir::Op::SSubOverflows => (Op::Sub, Sign::Signed, Overflow::SignedSub),
            ir::Op::SMulOverflows => (Op::Mul, Sign::Signed, Overflow::SignedMul),
            ir::Op::UMulOverflows => (Op::Mul, Sign::Unsigned, Overflow::UnsignedMul),
            _ => {
                let sum = self.binary(Op::Add, width, a, b);
                let sum = self.zero_extend(size, sum);
                return self.compare(Cond::UnsignedLess, width, sum, a);
            }
        };
        if size >= Size::B32 {
            // With the result directly before its test, one instruction can give both.
            self.binary(plain, width, a, b);
            return self.pure(Op::Overflows(overflow), width, &[a, b], 1);
        }
        let exact = self.exact(plain, sign, size, a, b);
        let wrapped = match sign {
            Sign::Signed => self.sign_extend(size, Width::I64, exact),
            Sign::Unsigned => self.zero_extend(size, exact),
        };
        self.compare(Cond::NotEqual, Width::I64, exact, wrapped)
    }

    fn float(&mut self, op: ir::Op, width: Width, a: Value, b: Value) -> Value {
        let mut compare = |cond, args: &[_]| self.pure(Op::FloatCompare(cond), width, args, 1);
        let (op, b) = match op {
            ir::Op::FAdd => (Op::FloatAdd, b),
            ir::Op::FSub => (Op::FloatSub, b),
            ir::Op::FMul => (Op::FloatMul, b),
            ir::Op::FDiv => {
                match self.lir.constant(b).and_then(|it| reciprocal(width.bits().into(), it)) {
                    Some(bits) => (Op::FloatMul, self.constant(width, bits)),
                    None => (Op::FloatDiv, b),
                }
            }
            ir::Op::FMin => return self.extremum(Extremum::Min, width, a, b),
            ir::Op::FMax => return self.extremum(Extremum::Max, width, a, b),
            ir::Op::FMinimum => (Op::Extremum(Extremum::Minimum), b),
            ir::Op::FMaximum => (Op::Extremum(Extremum::Maximum), b),
            ir::Op::Copysign => (Op::Copysign, b),
            ir::Op::FNeg => (Op::FloatNeg, Value::NONE),
            ir::Op::FAbs => (Op::FloatAbs, Value::NONE),
            ir::Op::Sqrt => (Op::Sqrt, Value::NONE),
            ir::Op::Floor => (Op::Round(Rounding::Down), Value::NONE),
            ir::Op::Ceil => (Op::Round(Rounding::Up), Value::NONE),
            ir::Op::Trunc => (Op::Round(Rounding::TowardsZero), Value::NONE),
            ir::Op::RoundTiesEven => (Op::Round(Rounding::Nearest), Value::NONE),
            ir::Op::FGt => return compare(FloatCond::Greater, &[a, b]),
            ir::Op::FGe => return compare(FloatCond::GreaterEq, &[a, b]),
            ir::Op::FLt => return compare(FloatCond::Greater, &[b, a]),
            ir::Op::FLe => return compare(FloatCond::GreaterEq, &[b, a]),
            ir::Op::FEq | ir::Op::FNe => {
                let equal = compare(FloatCond::Equal, &[a, b]);
                return self.with_constant(Op::Xor, Width::I32, equal, (op == ir::Op::FNe).into());
            }
            _ => unreachable!("the seal let `{op}` take a float"),
        };
        self.full(op, width, &[a, b])
    }

    /// Against a constant that is neither a NaN nor the zero that loses a tie, this is a plain choice.
    fn extremum(&mut self, which: Extremum, width: Width, a: Value, b: Value) -> Value {
        let (a, b) = if self.lir[a].op == Op::Const { (b, a) } else { (a, b) };
        let (single, double) = (f32::INFINITY.to_bits().into(), f64::INFINITY.to_bits());
        let infinity = if width == Width::F32 { single } else { double };
        let (plain, losing_zero) = match which {
            Extremum::Min => (Op::Lesser, 0),
            _ => (Op::Greater, 1 << (width.bits() - 1)),
        };
        let is_decisive = self.magnitude(width, b).is_some_and(|bits| bits <= infinity)
            && self.lir[b].imm != losing_zero;
        self.full(if is_decisive { plain } else { Op::Extremum(which) }, width, &[a, b])
    }
}

/// The reciprocal of a float of `size` bits, if both are normal powers of two. A product with it is
/// then the same as the quotient.
pub(super) fn reciprocal(size: u32, bits: u64) -> Option<u64> {
    let (one, fraction) =
        if size == 32 { (1f32.to_bits().into(), 23) } else { (1f64.to_bits(), 52) };
    let sign = bits & 1 << (size - 1);
    let is_power = bits.trailing_zeros() >= fraction && (1..2 * one).contains(&(bits - sign));
    is_power.then(|| sign | (2 * one - (bits - sign)))
}
