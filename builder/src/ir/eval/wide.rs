//! Arithmetic that takes or gives a 128-bit integer.

use crate::ir::{Const, Op, TrapKind, Ty};

/// As [`evaluate`](super::evaluate), where `a` or the result is an `i128`. Bits that are not part of
/// a `ty` may be set.
pub(super) fn evaluate(op: Op, ty: Ty, a: Const, b: Const) -> Option<Result<u128, TrapKind>> {
    let bits = match (op, a) {
        (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, _) if b.to_bits() == 0 => {
            return Some(Err(TrapKind::DivisionByZero));
        }
        (Op::SDiv, Const::I128(i128::MIN)) if b == Const::I128(-1) => {
            return Some(Err(TrapKind::Overflow));
        }
        (_, Const::I128(a)) => on_ints(op, ty, a as u128, b.to_bits())?,
        (_, Const::F32(a)) => from_float(op, a.into())?,
        (_, Const::F64(a)) => from_float(op, a)?,
        (Op::ZeroExtend, _) => a.to_bits(),
        (Op::SignExtend, _) => a.ty().signed_wide(a.to_bits()) as u128,
        _ => return None,
    };
    Some(Ok(bits))
}

fn from_float(op: Op, a: f64) -> Option<u128> {
    match op {
        Op::FloatToSigned => Some(a as i128 as u128),
        Op::FloatToUnsigned => Some(a as u128),
        _ => None,
    }
}

/// The upper half of the unsigned product, by long multiplication in digits of 64 bits.
fn mul_high(a: u128, b: u128) -> u128 {
    let digits = |x: u128| (x >> 64, u128::from(x as u64));
    let ((a_high, a_low), (b_high, b_low)) = (digits(a), digits(b));
    let (carry, middle) = digits(a_high * b_low + ((a_low * b_low) >> 64));
    a_high * b_high + carry + ((a_low * b_high + middle) >> 64)
}

fn on_ints(op: Op, to: Ty, a: u128, b: u128) -> Option<u128> {
    let (signed_a, signed_b, count) = (a as i128, b as i128, b as u32 % 128);
    let greatest = to.wrap_wide(u128::MAX);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Neg => a.wrapping_neg(),
        Op::Abs => signed_a.unsigned_abs(),
        Op::SDiv => (signed_a / signed_b) as u128,
        Op::UDiv => a / b,
        Op::SRem => signed_a.wrapping_rem(signed_b) as u128,
        Op::URem => a % b,
        Op::SMulHigh => {
            // Read as unsigned, a negative factor is too large by 2^128.
            let excess = |factor: i128, other: u128| if factor < 0 { other } else { 0 };
            mul_high(a, b).wrapping_sub(excess(signed_a, b)).wrapping_sub(excess(signed_b, a))
        }
        Op::UMulHigh => mul_high(a, b),
        Op::SMin => signed_a.min(signed_b) as u128,
        Op::SMax => signed_a.max(signed_b) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SAddSat => signed_a.saturating_add(signed_b) as u128,
        Op::UAddSat => a.saturating_add(b),
        Op::SSubSat => signed_a.saturating_sub(signed_b) as u128,
        Op::USubSat => a.saturating_sub(b),
        Op::UAverage => (a | b) - ((a ^ b) >> 1),
        Op::SAddOverflows => signed_a.overflowing_add(signed_b).1.into(),
        Op::SSubOverflows => signed_a.overflowing_sub(signed_b).1.into(),
        Op::SMulOverflows => signed_a.overflowing_mul(signed_b).1.into(),
        Op::UAddOverflows => a.overflowing_add(b).1.into(),
        Op::USubOverflows => (a < b).into(),
        Op::UMulOverflows => a.overflowing_mul(b).1.into(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::UShr => a >> count,
        Op::SShr => (signed_a >> count) as u128,
        Op::RotateLeft => a.rotate_left(count),
        Op::RotateRight => a.rotate_right(count),
        Op::LeadingZeros => a.leading_zeros().into(),
        Op::TrailingZeros => a.trailing_zeros().into(),
        Op::CountOnes => a.count_ones().into(),
        Op::SwapBytes => a.swap_bytes(),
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
        Op::Narrow => a,
        Op::SNarrowSat => signed_a.clamp(!(greatest / 2) as i128, (greatest / 2) as i128) as u128,
        Op::UNarrowSat => a.min(greatest),
        Op::SUNarrowSat => (signed_a.max(0) as u128).min(greatest),
        Op::SignedToFloat if to == Ty::F32 => (signed_a as f32).to_bits().into(),
        Op::SignedToFloat => (signed_a as f64).to_bits().into(),
        Op::UnsignedToFloat if to == Ty::F32 => (a as f32).to_bits().into(),
        Op::UnsignedToFloat => (a as f64).to_bits().into(),
        _ => return None,
    })
}
