//! The meaning of every arithmetic operation. The interpreter and constant folding both use it.

pub(crate) mod fused;
mod lanes;
mod wide;

pub(crate) use lanes::evaluate_lanes;

use super::{Const, Op, TrapKind, Ty};

/// As [`evaluate`], for every arithmetic operation on scalars: also `mul_add`, and those that take
/// or give an `i128`. It ignores the operands that `op` lacks.
pub fn evaluate_scalar(op: Op, ty: Ty, [a, b, c]: [Const; 3]) -> Option<Result<Const, TrapKind>> {
    let bits = match (op, a, b, c) {
        (Op::MulAdd, Const::F32(a), Const::F32(b), Const::F32(c)) => {
            Ok(quiet_f32(fused::mul_add_32(a, b, c)).into())
        }
        (Op::MulAdd, Const::F64(a), Const::F64(b), Const::F64(c)) => {
            Ok(quiet_f64(fused::mul_add_64(a, b, c)).into())
        }
        _ if ty == Ty::I128 || a.ty() == Ty::I128 => wide::evaluate(op, ty, a, b)?,
        _ => evaluate(op, ty, a, b)?.map(u128::from),
    };
    bits.map(|bits| Const::from_bits(ty, bits)).transpose()
}

/// Computes `op`, which gives a `ty`, on one or two well-typed operands. An operation with one
/// operand ignores `b`. Gives the bits of the result, or `None` if `op` is not arithmetic.
///
/// Neither `a` nor the result may have more than 64 bits.
pub fn evaluate(op: Op, ty: Ty, a: Const, b: Const) -> Option<Result<u64, TrapKind>> {
    let bits = match (a, b) {
        _ if op == Op::Bitcast => a.to_word(),
        (Const::F32(a), b) => on_f32(op, ty, a, f32::from_bits(b.to_word() as u32))?,
        (Const::F64(a), b) => on_f64(op, ty, a, f64::from_bits(b.to_word()))?,
        _ => match division_trap(op, a, b) {
            Some(kind) => return Some(Err(kind)),
            None => on_ints(op, ty, a, b)?,
        },
    };
    Some(Ok(ty.wrap(bits)))
}

fn division_trap(op: Op, a: Const, b: Const) -> Option<TrapKind> {
    let ty = a.ty();
    match op {
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem if b.to_word() == 0 => {
            Some(TrapKind::DivisionByZero)
        }
        Op::SDiv if a.to_word() == 1 << (ty.bits() - 1) && ty.signed(b.to_word()) == -1 => {
            Some(TrapKind::Overflow)
        }
        _ => None,
    }
}

fn on_ints(op: Op, to: Ty, a: Const, b: Const) -> Option<u64> {
    let (ty, width) = (a.ty(), a.ty().bits());
    let (a, b) = (a.to_word(), b.to_word());
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let (wide_a, wide_b) = (i128::from(signed_a), i128::from(signed_b));
    let product = u128::from(a) * u128::from(b);
    let wraps = |exact: i128| u64::from(exact != ty.signed(exact as u64).into());
    let count = b as u32 % width;
    let rotate = |left: u32| a << (left % width) | a >> ((width - left) % width);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Neg => a.wrapping_neg(),
        Op::Abs => signed_a.unsigned_abs(),
        Op::SDiv => (wide_a / wide_b) as u64,
        Op::UDiv => a / b,
        Op::SRem => (wide_a % wide_b) as u64,
        Op::URem => a % b,
        Op::SMulHigh => ((wide_a * wide_b) >> width) as u64,
        Op::UMulHigh => (product >> width) as u64,
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SAddSat => clamp_signed(wide_a + wide_b, to),
        Op::SSubSat => clamp_signed(wide_a - wide_b, to),
        Op::UAddSat => a.saturating_add(b).min(to.wrap(u64::MAX)),
        Op::USubSat => a.saturating_sub(b),
        Op::UAverage => (u128::from(a) + u128::from(b)).div_ceil(2) as u64,
        Op::SAddOverflows => wraps(wide_a + wide_b),
        Op::SSubOverflows => wraps(wide_a - wide_b),
        Op::SMulOverflows => wraps(wide_a * wide_b),
        Op::UAddOverflows => ((u128::from(a) + u128::from(b)) >> width) as u64,
        Op::USubOverflows => (a < b).into(),
        Op::UMulOverflows => (product >> width != 0).into(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::UShr => a >> count,
        Op::SShr => (signed_a >> count) as u64,
        Op::RotateLeft => rotate(count),
        Op::RotateRight => rotate(width - count),
        Op::LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
        Op::TrailingZeros => a.trailing_zeros().min(width).into(),
        Op::CountOnes => a.count_ones().into(),
        Op::SwapBytes => a.swap_bytes() >> (64 - width),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::SLt => (signed_a < signed_b).into(),
        Op::SLe => (signed_a <= signed_b).into(),
        Op::SGt => (signed_a > signed_b).into(),
        Op::SGe => (signed_a >= signed_b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::UGt => (a > b).into(),
        Op::UGe => (a >= b).into(),
        Op::ZeroExtend | Op::Narrow => a,
        Op::SignExtend => signed_a as u64,
        Op::SNarrowSat => clamp_signed(wide_a, to),
        Op::UNarrowSat => a.min(to.wrap(u64::MAX)),
        Op::SUNarrowSat => (signed_a.max(0) as u64).min(to.wrap(u64::MAX)),
        Op::SignedToFloat if to == Ty::F32 => (signed_a as f32).to_bits().into(),
        Op::SignedToFloat => (signed_a as f64).to_bits(),
        Op::UnsignedToFloat if to == Ty::F32 => (a as f32).to_bits().into(),
        Op::UnsignedToFloat => (a as f64).to_bits(),
        _ => return None,
    })
}

fn clamp_signed(exact: i128, to: Ty) -> u64 {
    let half = 1i128 << (to.bits() - 1);
    exact.clamp(-half, half - 1) as u64
}

macro_rules! on_floats {
    ($name:ident, $quiet:ident, $float:ty) => {
        /// Arithmetic never gives a signalling NaN, though Rust's rounding functions may.
        fn $quiet(result: $float) -> u64 {
            let quiet = u64::from(result.is_nan()) << (<$float>::MANTISSA_DIGITS - 2);
            u64::from(result.to_bits()) | quiet
        }

        fn $name(op: Op, to: Ty, a: $float, b: $float) -> Option<u64> {
            let half = 1i128 << (to.bits() - 1);
            let b_is_less = b.total_cmp(&a).is_lt();
            let result = match op {
                Op::FEq => return Some((a == b).into()),
                Op::FNe => return Some((a != b).into()),
                Op::FLt => return Some((a < b).into()),
                Op::FLe => return Some((a <= b).into()),
                Op::FGt => return Some((a > b).into()),
                Op::FGe => return Some((a >= b).into()),
                Op::FloatToSigned => return Some((a as i128).clamp(-half, half - 1) as u64),
                Op::FloatToUnsigned => return Some((a as i128).clamp(0, 2 * half - 1) as u64),
                Op::Promote => return Some((a as f64).to_bits()),
                Op::Demote => return Some((a as f32).to_bits().into()),
                Op::FNeg => return Some((-a).to_bits().into()),
                Op::FAbs => return Some(a.abs().to_bits().into()),
                Op::Copysign => return Some(a.copysign(b).to_bits().into()),
                Op::FAdd => a + b,
                Op::FSub => a - b,
                Op::FMul => a * b,
                Op::FDiv => a / b,
                Op::Sqrt => a.sqrt(),
                Op::Floor => a.floor(),
                Op::Ceil => a.ceil(),
                Op::Trunc => a.trunc(),
                Op::RoundTiesEven => a.round_ties_even(),
                Op::FMin | Op::FMax if a.is_nan() => b,
                Op::FMin | Op::FMax if b.is_nan() => a,
                Op::FMinimum | Op::FMaximum if a.is_nan() || b.is_nan() => a + b,
                Op::FMin | Op::FMinimum => [a, b][usize::from(b_is_less)],
                Op::FMax | Op::FMaximum => [b, a][usize::from(b_is_less)],
                _ => return None,
            };
            Some($quiet(result))
        }
    };
}

on_floats!(on_f32, quiet_f32, f32);
on_floats!(on_f64, quiet_f64, f64);
