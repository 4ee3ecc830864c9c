//! Expands the IR's arithmetic. A narrow operation is done in 32 bits, and then cut.

use super::{Optimiser, Source};
use crate::repr::lir::{Count, Extremum, Op, Rounding, Shift, Sign, Sse, Value};
use crate::x64::{Cond, Size, Width};
use idom_builder::ir::{self, Form, InstId};
use idom_builder::{Const, Ty};

impl Optimiser<'_> {
    pub(super) fn lower_arithmetic(&mut self, source: Source<'_>, id: InstId) -> Value {
        let (inst, operands) = (source.function.inst(id), source.function.operands(id));
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let (op, ty) = (inst.op(), source.function.ty(first));
        let (a, b) = (self.parts(source, first)[0], self.parts(source, last)[0]);
        let constant = |value, ty| Const::from_bits(ty, self.lir.constant(value)?.into());
        if let Some(a) = constant(a, ty)
            && let Some(b) = constant(b, source.function.ty(last))
            && let Some(Ok(bits)) = ir::evaluate(op, inst.ty(), a, b)
        {
            return self.constant(Width::of(inst.ty()), bits);
        }
        match Form::of(op) {
            Form::Convert => self.convert(op, ty, inst.ty(), a),
            _ if ty.is_float() => self.float(op, Width::of(ty), a, b),
            Form::Test(_) => self.test(op, ty, a, b),
            _ => {
                let wide = self.integer(op, ty, a, b);
                self.zero_extend(Size::of(ty), wide)
            }
        }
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
            ir::Op::Add => self.binary(Op::Add, width, a, b),
            ir::Op::Sub => self.binary(Op::Sub, width, a, b),
            ir::Op::Mul => self.binary(Op::Mul, width, a, b),
            ir::Op::And => self.binary(Op::And, width, a, b),
            ir::Op::Or => self.binary(Op::Or, width, a, b),
            ir::Op::Xor => self.binary(Op::Xor, width, a, b),
            ir::Op::Not => {
                self.with_constant(Op::Xor, width, a, if ty == Ty::Bool { 1 } else { size.mask() })
            }
            ir::Op::Neg => self.full(Op::Neg, width, &[a]),
            ir::Op::Abs => {
                let a = self.signed(ty, a);
                let negated = self.full(Op::Neg, width, &[a]);
                let is_negative = self.compare_with(Cond::Less, width, a, 0);
                self.select(width, is_negative, negated, a)
            }
            ir::Op::SMin | ir::Op::SMax => {
                let (a, b) = (self.signed(ty, a), self.signed(ty, b));
                self.extreme(
                    if op == ir::Op::SMin { Cond::Less } else { Cond::Greater },
                    width,
                    a,
                    b,
                )
            }
            ir::Op::UMin => self.extreme(Cond::Below, width, a, b),
            ir::Op::UMax => self.extreme(Cond::AboveEq, width, a, b),
            ir::Op::SDiv | ir::Op::UDiv | ir::Op::SRem | ir::Op::URem => self.divide(op, ty, a, b),
            ir::Op::SMulHigh => self.mul_high(Sign::Signed, size, a, b),
            ir::Op::UMulHigh => self.mul_high(Sign::Unsigned, size, a, b),
            ir::Op::Shl => self.shift(Shift::Left, ty, a, b),
            ir::Op::UShr => self.shift(Shift::Right, ty, a, b),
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
            _ => unreachable!("the seal let `{op}` take an integer"),
        }
    }

    fn shift(&mut self, shift: Shift, ty: Ty, mut a: Value, mut count: Value) -> Value {
        let (width, size) = (Width::of(ty), Size::of(ty));
        if size < Size::Dword {
            count = self.with_constant(Op::And, width, count, (size.bits() - 1).into());
            match shift {
                Shift::RightSigned => a = self.signed(ty, a),
                // Rotating copies of the value that fill 32 bits rotates each of them.
                Shift::RotateLeft | Shift::RotateRight => {
                    a = self.with_constant(Op::Mul, width, a, Size::Dword.mask() / size.mask());
                }
                Shift::Left | Shift::Right => {}
            }
        }
        self.binary(Op::Shift(shift), width, a, count)
    }

    fn mul_high(&mut self, sign: Sign, size: Size, a: Value, b: Value) -> Value {
        if size == Size::Qword {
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

    fn test(&mut self, op: ir::Op, ty: Ty, a: Value, b: Value) -> Value {
        let cond = match op {
            ir::Op::Eq => Cond::Eq,
            ir::Op::Ne => Cond::Ne,
            ir::Op::SLt => Cond::Less,
            ir::Op::SLe => Cond::LessEq,
            ir::Op::SGt => Cond::Greater,
            ir::Op::SGe => Cond::GreaterEq,
            ir::Op::ULt | ir::Op::USubOverflows => Cond::Below,
            ir::Op::ULe => Cond::BelowEq,
            ir::Op::UGt => Cond::Above,
            ir::Op::UGe => Cond::AboveEq,
            _ => return self.overflows(op, ty, a, b),
        };
        let [a, b] =
            [a, b].map(|value| if cond.is_signed() { self.signed(ty, value) } else { value });
        self.compare(cond, Width::of(ty), a, b)
    }

    fn overflows(&mut self, op: ir::Op, ty: Ty, a: Value, b: Value) -> Value {
        let (width, size) = (Width::of(ty), Size::of(ty));
        let (plain, sign, by_flags) = match op {
            ir::Op::SAddOverflows => (Op::Add, Sign::Signed, Op::AddOverflows),
            ir::Op::SSubOverflows => (Op::Sub, Sign::Signed, Op::Compare(Cond::Overflow)),
            ir::Op::SMulOverflows => (Op::Mul, Sign::Signed, Op::MulOverflows(Sign::Signed)),
            ir::Op::UMulOverflows => (Op::Mul, Sign::Unsigned, Op::MulOverflows(Sign::Unsigned)),
            _ => {
                let sum = self.binary(Op::Add, width, a, b);
                let sum = self.zero_extend(size, sum);
                return self.compare(Cond::Below, width, sum, a);
            }
        };
        if size >= Size::Dword {
            return self.pure(by_flags, width, &[a, b], 1);
        }
        let exact = self.exact(plain, sign, size, a, b);
        let wrapped = match sign {
            Sign::Signed => self.sign_extend(size, Width::I64, exact),
            Sign::Unsigned => self.zero_extend(size, exact),
        };
        self.compare(Cond::Ne, Width::I64, exact, wrapped)
    }

    fn float(&mut self, op: ir::Op, width: Width, a: Value, b: Value) -> Value {
        let sign = 1 << (width.bits() - 1);
        let (op, operands): (Op, &[Value]) = match op {
            ir::Op::FAdd => (Op::Sse(Sse::Add), &[a, b]),
            ir::Op::FSub => (Op::Sse(Sse::Sub), &[a, b]),
            ir::Op::FMul => (Op::Sse(Sse::Mul), &[a, b]),
            ir::Op::FDiv => (Op::Sse(Sse::Div), &[a, b]),
            ir::Op::Sqrt => (Op::Sqrt, &[a]),
            ir::Op::Floor => (Op::Round(Rounding::Down), &[a]),
            ir::Op::Ceil => (Op::Round(Rounding::Up), &[a]),
            ir::Op::Trunc => (Op::Round(Rounding::TowardsZero), &[a]),
            ir::Op::RoundTiesEven => (Op::Round(Rounding::Nearest), &[a]),
            ir::Op::FMin => (Op::Extremum(Extremum::Min), &[a, b]),
            ir::Op::FMax => (Op::Extremum(Extremum::Max), &[a, b]),
            ir::Op::FMinimum => (Op::Extremum(Extremum::Minimum), &[a, b]),
            ir::Op::FMaximum => (Op::Extremum(Extremum::Maximum), &[a, b]),
            ir::Op::FNeg => return self.masked(Sse::Xor, width, a, sign),
            ir::Op::FAbs => return self.masked(Sse::And, width, a, sign - 1),
            ir::Op::Copysign => {
                let parts = [
                    self.masked(Sse::And, width, a, sign - 1),
                    self.masked(Sse::And, width, b, sign),
                ];
                return self.full(Op::Sse(Sse::Or), width, &parts);
            }
            // `ucomisd` reports a NaN as "below", so only "above" is ever tested.
            ir::Op::FGt => return self.pure(Op::Compare(Cond::Above), width, &[a, b], 1),
            ir::Op::FGe => return self.pure(Op::Compare(Cond::AboveEq), width, &[a, b], 1),
            ir::Op::FLt => return self.pure(Op::Compare(Cond::Above), width, &[b, a], 1),
            ir::Op::FLe => return self.pure(Op::Compare(Cond::AboveEq), width, &[b, a], 1),
            ir::Op::FEq | ir::Op::FNe => {
                let equal = self.pure(Op::FloatEq, width, &[a, b], 1);
                return self.with_constant(Op::Xor, Width::I32, equal, (op == ir::Op::FNe).into());
            }
            _ => unreachable!("the seal let `{op}` take a float"),
        };
        self.full(op, width, operands)
    }

    fn masked(&mut self, op: Sse, width: Width, a: Value, mask: u64) -> Value {
        let mask = self.constant(width, mask);
        self.full(Op::Sse(op), width, &[a, mask])
    }
}
