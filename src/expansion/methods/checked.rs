//! The integer methods that say whether their result fits.

use super::Integer;
use crate::__private::Ops;
use crate::__private::values::{Any, Emitter, Retype};
use crate::Value;
use crate::types::{Int, Signed};

type Flagged<'f, T> = (Value<'f, 'f, T>, Value<'f, 'f, bool>);

fn pair<'f, T>(e: &Emitter<'_, 'f>, (value, wrapped): Flagged<'f, T>) -> Any<'f> {
    e.tuple(&[value.to(), wrapped.to()])
}

fn checked<'f, T>(e: &Emitter<'_, 'f>, (value, wrapped): Flagged<'f, T>) -> Any<'f> {
    e.option(e.not(wrapped), value)
}

/// A divisor that is `y` if that cannot trap, and whether it could.
fn safe_divisor<'f, T: Integer>(
    e: &Emitter<'_, 'f>,
    x: Value<'f, 'f, T>,
    y: Value<'f, 'f, T>,
) -> Flagged<'f, T> {
    let mut fails = e.eq(y, e.lit(0i128));
    if T::SIGNED {
        fails = e.or(fails, e.and(e.eq(x, T::MIN), e.eq(y, e.lit(-1i128))));
    }
    (e.select(fails, e.lit(1i128), y), fails)
}

/// `x + y`, where `y` is signed and `x` is not.
fn add_signed<'f, T: Integer>(
    e: &Emitter<'_, 'f>,
    x: Value<'f, 'f, T>,
    y: Value<'f, 'f, T::Signed>,
) -> Flagged<'f, T> {
    let (sum, carry) = e.overflowing_add(x, y.to::<T>());
    (sum, e.xor(carry, e.lt(y, e.lit(0i128))))
}

fn power<'f, T: Integer>(
    e: &mut Emitter<'_, 'f>,
    base: Value<'f, 'f, T>,
    exponent: Value<'f, 'f, u32>,
) -> Flagged<'f, T> {
    let (power, base, exponent, wrapped) =
        (e.var(e.lit::<T>(1i128)), e.var(base), e.var(exponent), e.var(false));
    let (head, exit) = (e.target("loop"), e.target("exit"));
    e.fall_into(head);
    let multiply = |e: &mut Emitter<'_, 'f>, variable| {
        let (product, wraps) = e.overflowing_mul(variable, base);
        e.set(variable, product);
        e.set(wrapped, e.or(wrapped, wraps));
    };
    e.when(e.ne(e.and(exponent, 1), 0), |e| multiply(e, power));
    e.set(exponent, e.shr(exponent, 1));
    let is_done = e.eq(exponent, 0);
    e.leave_if(is_done, exit);
    multiply(e, base);
    e.go(head, &[], exit);
    (e.value(power), e.value(wrapped))
}

fn is_too_far<'f, T: Integer>(
    e: &Emitter<'_, 'f>,
    count: Value<'f, 'f, u32>,
) -> Value<'f, 'f, bool> {
    e.ge(count, 8 * T::ty().size().unwrap_or(0))
}

methods! {
    fn overflowing_add[T: Int](e, x: T, y: T) -> (T, bool) { pair(e, e.overflowing_add(x, y)) }
    fn overflowing_sub[T: Int](e, x: T, y: T) -> (T, bool) { pair(e, e.overflowing_sub(x, y)) }
    fn overflowing_mul[T: Int](e, x: T, y: T) -> (T, bool) { pair(e, e.overflowing_mul(x, y)) }
    fn overflowing_neg[T: Integer](e, x: T) -> (T, bool) { pair(e, e.overflowing_sub(e.lit(0i128), x)) }
    fn checked_add[T: Int](e, x: T, y: T) -> Option<T> { checked(e, e.overflowing_add(x, y)) }
    fn checked_sub[T: Int](e, x: T, y: T) -> Option<T> { checked(e, e.overflowing_sub(x, y)) }
    fn checked_mul[T: Int](e, x: T, y: T) -> Option<T> { checked(e, e.overflowing_mul(x, y)) }
    fn checked_neg[T: Integer](e, x: T) -> Option<T> { checked(e, e.overflowing_sub(e.lit(0i128), x)) }
    fn checked_abs[T: Integer + Signed](e, x: T) -> Option<T> { checked(e, (e.abs(x), e.eq(x, T::MIN))) }
    fn checked_shl[T: Integer](e, x: T, count: u32) -> Option<T> { checked(e, (e.shl(x, count), is_too_far::<T>(e, count))) }
    fn checked_shr[T: Integer](e, x: T, count: u32) -> Option<T> { checked(e, (e.shr(x, count), is_too_far::<T>(e, count))) }
    fn checked_add_signed[T: Integer<Unsigned = T>](e, x: T, y: T::Signed) -> Option<T> { checked(e, add_signed(e, x, y)) }
    fn wrapping_add_signed[T: Integer<Unsigned = T>](e, x: T, y: T::Signed) -> T { e.add(x, y.to::<T>()) }

    fn saturating_add_signed[T: Integer<Unsigned = T>](e, x: T, y: T::Signed) -> T {
        let (sum, wrapped) = add_signed(e, x, y);
        e.select(wrapped, e.select(e.lt(y, e.lit(0i128)), T::MIN, T::MAX), sum)
    }

    fn checked_div[T: Integer](e, x: T, y: T) -> Option<T> {
        let (divisor, fails) = safe_divisor(e, x, y);
        checked(e, (e.div(x, divisor), fails))
    }

    fn checked_rem[T: Integer](e, x: T, y: T) -> Option<T> {
        let (divisor, fails) = safe_divisor(e, x, y);
        checked(e, (e.rem(x, divisor), fails))
    }

    fn checked_pow[T: Integer](e, base: T, exponent: u32) -> Option<T> {
        let power = power(e, base, exponent);
        checked(e, power)
    }

    fn checked_ilog2[T: Integer](e, x: T) -> Option<u32> {
        let highest = 8 * T::ty().size().unwrap_or(1) - 1;
        e.option(e.gt(x, e.lit(0i128)), e.sub(highest, e.leading_zeros(x)))
    }

    fn ilog2[T: Integer](e, x: T) -> u32 {
        let logarithm = Ops::<false>(e).checked_ilog2(x).to();
        e.panic_if(e.not(e.holds(logarithm)), "only a positive integer has a logarithm");
        e.payload(logarithm)
    }

    fn checked_next_power_of_two[T: Integer<Unsigned = T>](e, x: T) -> Option<T> {
        let power = Ops::<false>(e).next_power_of_two(x);
        e.option(e.ne(power, e.lit(0i128)), power)
    }
}
