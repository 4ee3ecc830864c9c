//! Rust's `%`, and the integer methods that are not one instruction.

use crate::__private::Ops;
use crate::__private::values::{Emitter, Retype};
use crate::types::{Int, Lanewise, Num, Scalar, ShiftCount, Signed, Type};
use crate::{Block, Dyn, Op, Pure, TrapKind, Ty, Value};
use idom_builder::engine::import_once;

/// An integer type that rustc knows.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a concrete integer type")]
pub trait Integer: Int + Scalar {
    /// The unsigned type of its width.
    type Unsigned: Int + Scalar;
    /// The signed one.
    type Signed: Int + Scalar;
    /// The least value.
    const MIN: Self;
    /// The greatest value.
    const MAX: Self;
}

macro_rules! integers {
    ($($signed:ident $unsigned:ident),*) => {$(
        integers!($signed: $signed $unsigned);
        integers!($unsigned: $signed $unsigned);
    )*};
    ($int:ident: $signed:ident $unsigned:ident) => {
        #[diagnostic::do_not_recommend]
        impl Integer for $int {
            type Unsigned = $unsigned;
            type Signed = $signed;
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
        _ if !T::SIGNED => return typed(b, b.apply(Op::URem, [x, y])),
        _ if ty.is_vector() => return typed(b, b.rem(x, y)),
        _ => {
            let min = b.lit::<Dyn>(-1i128 << (ty.size().unwrap_or(4) * 8 - 1));
            b.trap_if(b.and(b.eq(x, min), b.eq(y, b.lit(-1i128))), TrapKind::Overflow);
            return typed(b, b.rem(x, y));
        }
    };
    let Some(lanes) = ty.lanes() else {
        return typed(b, b.call(import, [x, y]).pop().unwrap_or(b.never()));
    };
    // A `Dyn` literal on either side becomes a vector.
    let (mut rests, y) = (b.select(true, x, y), b.select(true, y, x));
    for lane in 0..lanes {
        let rest = b.call(import, [b.extract_lane(rests, lane), b.extract_lane(y, lane)]).pop();
        rests = b.insert_lane(rests, lane, rest.unwrap_or(b.never()));
    }
    typed(b, rests)
}

/// A value that is known to be a `T`, as one. The seal checks the variable that carries it over.
#[track_caller]
fn typed<'f, 's, T: Type>(b: &Block<'f, 's>, value: Value<'f, '_, Dyn>) -> Value<'f, 's, T> {
    let var = b.declare_var::<T>();
    b.set(var.into_dyn(), value);
    b.value(var)
}

#[track_caller]
fn is_negative<'f, T: Num>(e: &Emitter<'_, 'f>, x: Value<'f, '_, T>) -> Value<'f, 'f, bool> {
    e.lt(x, e.integer(x.ty(), 0).to::<T>())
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
    fn swap_bytes[T: Lanewise<Lane: Int>](b, x: T) -> T { b.swap_bytes(x) }
    fn wrapping_neg[T: Lanewise<Lane: Num>](b, x: T) -> T { b.neg(x) }
    fn abs[T: Lanewise<Lane: Signed>](b, x: T) -> T { b.abs(x) }
    fn rotate_left[T: Lanewise<Lane: Int>, U: ShiftCount<T>](b, x: T, count: U) -> T { b.rotate_left(x, count) }
    fn rotate_right[T: Lanewise<Lane: Int>, U: ShiftCount<T>](b, x: T, count: U) -> T { b.rotate_right(x, count) }
    fn to_le[T: Int](_b, x: T) -> T { x }
    fn unsigned_abs[T: Integer + Signed](b, x: T) -> T::Unsigned { b.abs(x) }

    fn div_ceil[T: Integer<Unsigned = T>](b, x: T, y: T) -> T {
        b.add(b.div(x, y), b.cast::<T, bool>(b.ne(b.rem(x, y), b.lit(0i128))))
    }

    fn next_multiple_of[T: Integer<Unsigned = T>](b, x: T, y: T) -> T {
        let rest = b.rem(x, y);
        b.select(b.eq(rest, b.lit(0i128)), x, b.add(x, b.sub(y, rest)))
    }

    fn is_multiple_of[T: Integer<Unsigned = T>](b, x: T, y: T) -> bool {
        let (zero, is_zero) = (b.lit(0i128), b.eq(y, b.lit(0i128)));
        b.eq(b.select(is_zero, x, b.rem(x, b.select(is_zero, b.lit(1i128), y))), zero)
    }

    // Past the greatest power it is 0, as in a release build.
    fn next_power_of_two[T: Integer<Unsigned = T>](b, x: T) -> T {
        let one = b.lit(1i128);
        b.select(b.le(x, one), one, b.add(b.shr(T::MAX, b.leading_zeros(b.sub(x, one))), one))
    }

    fn reverse_bits[T: Integer](b, x: T) -> T {
        let swap = |x: Value<'f, 'f, T::Unsigned>, (pattern, width): (u128, u32)| {
            let mask = T::Unsigned::from_double_word(u128::MAX / 255 * pattern);
            b.or(b.shl(b.and(x, mask), width), b.and(b.shr(x, width), mask))
        };
        [(0x0f, 4), (0x33, 2), (0x55, 1)].into_iter().fold(b.swap_bytes(x).to(), swap)
    }

    fn isqrt[T: Integer](b, x: T) -> T {
        b.panic_if(is_negative(b, x), "a negative integer has no square root");
        let import = import_once(b.module(), "isqrt", Pure(u128::isqrt));
        b.cast::<T, u128>(b.call(import, b.cast::<u128, T>(x)))
    }

    fn ilog[T: Integer](b, x: T, base: T) -> u32 {
        b.panic_if(b.or(b.le(x, b.lit(0i128)), b.lt(base, b.lit(2i128))), "only a positive integer has a logarithm, to a base of 2 or more");
        let import = import_once(b.module(), "ilog", Pure(|x: u128, base: u128| x.checked_ilog(base).unwrap_or(0)));
        b.call(import, (b.cast::<u128, T>(x), b.cast::<u128, T>(base)))
    }

    fn ilog10[T: Integer](b, x: T) -> u32 {
        let ten = b.lit(10i128);
        Ops::<false>(b).ilog(x, ten)
    }

    fn abs_diff[T: Integer](b, x: T, y: T) -> T::Unsigned {
        b.sub(b.max(x, y), b.min(x, y))
    }

    fn signum[T: Signed](b, x: T) -> T {
        let (x, one) = (x.into_dyn(), b.integer(x.ty(), 1));
        if x.ty().is_float() {
            b.select(b.ne(x, x), x, b.copysign(one, x))
        } else {
            b.max(b.min(x, one), b.lit(-1i128))
        }
    }

    fn clamp[T: Num](b, x: T, low: T, high: T) -> T {
        b.trap_if(b.not(b.le(low, high)), TrapKind::Assertion);
        let raised = b.select(b.lt(x, low), low, x);
        b.select(b.gt(raised, high), high, raised)
    }

    fn wrapping_div[T: Int](b, x: T, y: T) -> T {
        if T::SIGNED {
            let negates = b.eq(y, b.lit(-1i128));
            b.select(negates, b.neg(x), b.div(x, b.select(negates, b.lit(1i128), y)))
        } else {
            b.div(x, y)
        }
    }

    fn rem_euclid[T: Num](b, x: T, y: T) -> T {
        let rest = remainder(b, x, y);
        let magnitude = b.select(is_negative(b, y), b.neg(y), y);
        b.select(is_negative(b, rest), b.add(rest, magnitude), rest)
    }

    fn div_euclid[T: Num](b, x: T, y: T) -> T {
        let (quotient, rest) = (b.div(x, y), remainder(b, x, y));
        let quotient = if x.ty().is_float() { b.trunc(quotient.into_dyn()).to() } else { quotient };
        let one = b.integer(quotient.ty(), 1).to::<T>();
        let moved = b.select(is_negative(b, y), b.add(quotient, one), b.sub(quotient, one));
        b.select(is_negative(b, rest), moved, quotient)
    }

    fn saturating_add[T: Integer](b, x: T, y: T) -> T { b.saturating_add(x, y) }

    fn saturating_sub[T: Integer](b, x: T, y: T) -> T { b.saturating_sub(x, y) }

    fn saturating_neg[T: Integer + Signed](b, x: T) -> T { b.saturating_sub(b.lit(0i128), x) }

    fn saturating_abs[T: Integer + Signed](b, x: T) -> T { b.max(x, b.saturating_sub(b.lit(0i128), x)) }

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
