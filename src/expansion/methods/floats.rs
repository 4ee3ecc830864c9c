//! Rust's float methods that are not one instruction.

use crate::__private::Ops;
use crate::__private::compare::Order;
use crate::__private::values::Retype;
use crate::types::{Comparable, Float, Lanewise, Scalar};
use crate::{Block, Dyn, Pure, Ty, Value};
use idom_builder::engine::import_once;
use std::cmp::Ordering;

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

fn signed_bits<'f, T: FloatBits>(b: &Block<'f, 'f>, x: Value<'f, 'f, T>) -> Value<'f, 'f> {
    b.bitcast::<T::Bits, T>(x).into_dyn()
}

/// Defines methods that are calls of Rust's, which have no effects. `Same` is the type of the receiver.
macro_rules! in_rust {
    ($(($($arg:ident: $ty:ty),*): $($name:ident)*;)*) => {
        in_rust!(@all $([($($arg: $ty),*) $($name)*])*);
    };
    (@all $([$args:tt $($name:ident)*])*) => {$($(in_rust!(@one $name $args);)*)*};
    (@one $name:ident ($($arg:ident: $ty:ty),*)) => {
        methods! {
            fn $name[Same: FloatBits](b, x: Same $(, $arg: $ty)*) -> Same {
                let import = match Same::ty() {
                    Ty::F32 => import_once(b.module(), concat!(stringify!($name), "_f32"), Pure(f32::$name)).into_dyn(),
                    _ => import_once(b.module(), concat!(stringify!($name), "_f64"), Pure(f64::$name)).into_dyn(),
                };
                b.call(import, [x.into_dyn() $(, $arg.into_dyn())*]).pop().unwrap_or(b.never())
            }
        }
    };
}

in_rust! {
    (): sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp_m1 ln ln_1p log2 log10 cbrt;
    (y: Same): powf atan2 hypot log;
    (exponent: i32): powi;
}

methods! {
    fn sqrt[T: Lanewise<Lane: Float>](b, x: T) -> T { b.sqrt(x) }
    fn floor[T: Lanewise<Lane: Float>](b, x: T) -> T { b.floor(x) }
    fn ceil[T: Lanewise<Lane: Float>](b, x: T) -> T { b.ceil(x) }
    fn trunc[T: Lanewise<Lane: Float>](b, x: T) -> T { b.trunc(x) }
    fn round_ties_even[T: Lanewise<Lane: Float>](b, x: T) -> T { b.round_ties_even(x) }
    fn is_sign_negative[T: FloatBits](b, x: T) -> bool { b.lt(signed_bits(b, x), b.lit(0i128)) }
    fn is_sign_positive[T: FloatBits](b, x: T) -> bool { b.ge(signed_bits(b, x), b.lit(0i128)) }
    fn to_radians[T: FloatBits](b, x: T) -> T { b.mul(x, b.float_lit(1f64.to_radians(), 1f32.to_radians())) }
    fn to_degrees[T: FloatBits](b, x: T) -> T { b.mul(x, b.float_lit(1f64.to_degrees(), 1f32.to_degrees())) }

    fn total_cmp[T: FloatBits](e, x: T, y: T) -> Ordering {
        // Among negative floats, the order of the other bits is the reverse.
        let [x, y] = [x, y].map(|float| {
            let bits = signed_bits(e, float);
            let sign = e.shr(bits, 8 * size_of::<T>() as u32 - 1);
            e.xor(bits, e.shr(sign.to::<u64>(), 1u32).to::<Dyn>())
        });
        let order = i64::order(e, x, y);
        e.ordering(order)
    }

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
