//! Rust's `%`, and the integer methods that are not one instruction.

use super::Ops;
use crate::types::{Comparable, Int, Lanewise, Num, Scalar, Signed, Type};
use crate::{Block, Dyn, Op, TrapKind, Ty, Value};
use idom_builder::engine::import_once;

/// An integer type that rustc knows.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a concrete integer type")]
pub trait Integer: Int + Scalar {
    /// The unsigned type of its width.
    type Unsigned: Int + Scalar;
    /// The least value.
    const MIN: Self;
    /// The greatest value.
    const MAX: Self;
}

macro_rules! integers {
    ($($signed:ident $unsigned:ident),*) => {$(
        integers!($signed: $unsigned);
        integers!($unsigned: $unsigned);
    )*};
    ($int:ident: $unsigned:ident) => {
        #[diagnostic::do_not_recommend]
        impl Integer for $int {
            type Unsigned = $unsigned;
            const MIN: $int = $int::MIN;
            const MAX: $int = $int::MAX;
        }
    };
}

integers!(i8 u8, i16 u16, i32 u32, i64 u64, i128 u128, isize usize);

/// `x % y` for any number or vector. The IR has no float remainder, and its `MIN % -1` does not
/// trap, which is right only for vectors.
#[track_caller]
fn remainder<'f, 's, T: Lanewise<Lane: Num>>(
    b: &Block<'f, 's>,
    x: Value<'f, '_, T>,
    y: Value<'f, '_, T>,
) -> Value<'f, 's, T> {
    let (x, y, module) = (b.value(x).into_dyn(), b.value(y).into_dyn(), b.module());
    let ty = if x.ty() == Ty::Never { y.ty() } else { x.ty() };
    let import = match ty.lane() {
        Ty::F32 => import_once(module, "rem_f32", |x: f32, y: f32| x % y).into_dyn(),
        Ty::F64 => import_once(module, "rem_f64", |x: f64, y: f64| x % y).into_dyn(),
        _ if !T::SIGNED => return settled(b, b.apply(Op::URem, [x, y])),
        _ if ty.is_vector() => return settled(b, b.rem(x, y)),
        _ => {
            let min = b.lit::<Dyn>(-1i128 << (ty.size().unwrap_or(4) * 8 - 1));
            b.trap_if(b.and(b.eq(x, min), b.eq(y, b.lit(-1i128))), TrapKind::Overflow);
            return settled(b, b.rem(x, y));
        }
    };
    let Some(lanes) = ty.lanes() else {
        return settled(b, b.call(import, [x, y]).pop().unwrap_or(b.never()));
    };
    // A `Dyn` literal on either side becomes a vector.
    let (mut rests, y) = (b.select(true, x, y), b.select(true, y, x));
    for lane in 0..lanes {
        let rest = b.call(import, [b.extract_lane(rests, lane), b.extract_lane(y, lane)]).pop();
        rests = b.insert_lane(rests, lane, rest.unwrap_or(b.never()));
    }
    settled(b, rests)
}

/// A value that is known to be a `T`, as one. The seal checks the variable that carries it over.
#[track_caller]
fn settled<'f, 's, T: Type>(b: &Block<'f, 's>, value: Value<'f, '_, Dyn>) -> Value<'f, 's, T> {
    let var = b.declare_var::<T>();
    b.set(var.into_dyn(), value);
    b.value(var)
}

#[track_caller]
fn is_negative<'f, 's, T: Int>(b: &Block<'f, 's>, x: Value<'f, '_, T>) -> Value<'f, 's, bool> {
    b.lt(x, b.lit(0i128))
}

methods! {
    fn rem[T: Lanewise<Lane: Num>](b, x: T, y: T) -> T { remainder(b, x, y) }
    fn count_ones[T: Int](b, x: T) -> u32 { b.count_ones(x) }
    fn leading_zeros[T: Int](b, x: T) -> u32 { b.leading_zeros(x) }
    fn trailing_zeros[T: Int](b, x: T) -> u32 { b.trailing_zeros(x) }
    fn count_zeros[T: Int](b, x: T) -> u32 { b.count_ones(b.not(x)) }
    fn leading_ones[T: Int](b, x: T) -> u32 { b.leading_zeros(b.not(x)) }
    fn trailing_ones[T: Int](b, x: T) -> u32 { b.trailing_zeros(b.not(x)) }
    fn is_power_of_two[T: Int](b, x: T) -> bool { b.eq(b.count_ones(x), 1) }
    fn is_negative[T: Int + Signed](b, x: T) -> bool { is_negative(b, x) }
    fn is_positive[T: Int + Signed](b, x: T) -> bool { b.gt(x, b.lit(0i128)) }
    fn is_ascii_digit(b, x: u8) -> bool { b.lt(b.sub(x, b'0'), 10) }
    fn is_ascii_lowercase(b, x: u8) -> bool { b.lt(b.sub(x, b'a'), 26) }
    fn is_ascii_uppercase(b, x: u8) -> bool { b.lt(b.sub(x, b'A'), 26) }
    fn is_ascii_alphabetic(b, x: u8) -> bool { b.lt(b.sub(b.or(x, 0x20), b'a'), 26) }
    fn unsigned_abs[T: Integer + Signed](b, x: T) -> T::Unsigned { b.bitcast(b.abs(x)) }

    fn from[U: Scalar + From<T>, T: Comparable](b, x: T) -> U {
        // A `bool` has a `From` for floats, but no `as`.
        if x.ty() == Ty::Bool && U::ty().is_float() {
            return b.typed(b.cast_dyn(b.cast_dyn(x, Ty::I32), U::ty()));
        }
        b.typed(b.cast_dyn(x, U::ty()))
    }

    fn abs_diff[T: Integer](b, x: T, y: T) -> T::Unsigned {
        b.bitcast(b.sub(b.max(x, y), b.min(x, y)))
    }

    fn signum[T: Int + Signed](b, x: T) -> T {
        b.max(b.min(x, b.lit(1i128)), b.lit(-1i128))
    }

    fn clamp[T: Num](b, x: T, low: T, high: T) -> T {
        b.trap_if(b.not(b.le(low, high)), TrapKind::Assertion);
        let raised = b.select(b.lt(x, low), low, x);
        b.select(b.gt(raised, high), high, raised)
    }

    fn wrapping_div[T: Int](b, x: T, y: T) -> T {
        if !T::SIGNED {
            return b.div(x, y);
        }
        let negates = b.eq(y, b.lit(-1i128));
        b.select(negates, b.neg(x), b.div(x, b.select(negates, b.lit(1i128), y)))
    }

    fn rem_euclid[T: Int](b, x: T, y: T) -> T {
        let rest = remainder(b, x, y);
        let magnitude = b.select(is_negative(b, y), b.neg(y), y);
        b.select(is_negative(b, rest), b.add(rest, magnitude), rest)
    }

    fn div_euclid[T: Int](b, x: T, y: T) -> T {
        let (quotient, one) = (b.div(x, y), b.lit(1i128));
        let moved = b.select(is_negative(b, y), b.add(quotient, one), b.sub(quotient, one));
        b.select(is_negative(b, b.rem(x, y)), moved, quotient)
    }

    fn saturating_add[T: Integer](b, x: T, y: T) -> T { b.saturating_add(x, y) }

    fn saturating_sub[T: Integer](b, x: T, y: T) -> T { b.saturating_sub(x, y) }

    fn saturating_mul[T: Integer](b, x: T, y: T) -> T {
        let (product, wrapped) = b.overflowing_mul(x, y);
        b.select(wrapped, b.select(is_negative(b, b.xor(x, y)), T::MIN, T::MAX), product)
    }

    fn pow[T: Int](b, base: T, exponent: u32) -> T {
        let one = b.select(true, b.lit(1i128), base);
        let (mut guard, again, done) = b.loop_::<(T, T, u32), (T,)>((one, base, exponent));
        let (mut body, (power, base, exponent)) = guard.body();
        body.jump_if(body.eq(exponent, 0), done, (power,));
        let power = body.select(body.ne(body.and(exponent, 1), 0), body.mul(power, base), power);
        let next = (power, body.mul(base, base), body.shr(exponent, 1));
        body.jump(again, next);
        guard.end().0
    }
}
