//! Rust's float methods that are not one instruction.

use super::Ops;
use crate::types::{Comparable, Float, Scalar};
use crate::{Block, Value};

/// A float type that rustc knows.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
pub trait FloatBits: Float + Scalar {
    /// The unsigned integer of its width.
    type Bits: Scalar + Comparable;
}

impl FloatBits for f32 {
    type Bits = u32;
}

impl FloatBits for f64 {
    type Bits = u64;
}

/// A constant that both widths hold exactly.
#[track_caller]
fn exact<'f, 's, T: Float>(b: &Block<'f, 's>, value: f32) -> Value<'f, 's, T> {
    b.float_lit(value.into(), value)
}

methods! {
    fn to_bits[T: FloatBits](b, x: T) -> T::Bits { b.bitcast(x) }
    fn from_bits[T: FloatBits](b, bits: T::Bits) -> T { b.bitcast(bits) }
    fn is_nan[T: Float](b, x: T) -> bool { b.ne(x, x) }
    fn is_finite[T: Float](b, x: T) -> bool { b.lt(b.abs(x), exact(b, f32::INFINITY)) }
    fn is_infinite[T: Float](b, x: T) -> bool { b.eq(b.abs(x), exact(b, f32::INFINITY)) }
    fn fract[T: Float](b, x: T) -> T { b.sub(x, b.trunc(x)) }
    fn recip[T: Float](b, x: T) -> T { b.div(exact(b, 1.0), x) }

    fn round[T: Float](b, x: T) -> T {
        let whole = b.trunc(x);
        let away = b.add(whole, b.copysign(exact(b, 1.0), x));
        b.select(b.ge(b.abs(b.sub(x, whole)), exact(b, 0.5)), away, whole)
    }
}
