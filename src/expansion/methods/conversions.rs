//! `from`, `into` and their fallible forms, and numbers to and from bytes.

use super::{FloatBits, Integer};
use crate::__private::Ops;
use crate::__private::operators::in_rust;
use crate::__private::values::{Any, Emitter, Retype};
use crate::types::{Comparable, Int, Lanewise, Plain, Scalar};
use crate::{Ty, Value};
use idom_builder::engine::{Flat, Owned, Repr};
use std::any::TypeId;

/// Whether `T` is one of Rust's own scalars, between which Rust has every `From` that there is.
fn is_scalar<T: Flat>() -> bool {
    T::flat_ty().is_scalar() && T::flat_ty() != Ty::Ptr
}

/// `x as U`, where `x` is signed or not as `T` is.
fn widened<'f, T: Flat, U: Flat>(e: &Emitter<'_, 'f>, x: Any<'f>) -> Any<'f> {
    // A `bool` has a `From` for floats, but no `as`.
    let x = if x.ty() == Ty::Bool && U::flat_ty().is_float() { e.cast_dyn(x, Ty::I32) } else { x };
    if T::FLAT_SIGNED {
        e.cast_dyn(x, U::flat_ty())
    } else {
        e.cast_dyn(x.to::<u64>(), U::flat_ty())
    }
}

/// `convert(x)`, which is Rust's `From`.
pub fn converted<'f, T: Owned, U: Owned>(
    e: &mut Emitter<'_, 'f>,
    x: Any<'f>,
    convert: impl Fn(T) -> U + Send + Sync + 'static,
) -> Any<'f> {
    if TypeId::of::<T>() == TypeId::of::<U>() {
        x
    } else if is_scalar::<T>() && is_scalar::<U>() {
        widened::<T, U>(e, x)
    } else {
        in_rust(e, "from", [x, e.unit()], move |x: T, (): ()| convert(x))
    }
}

/// Whether `code` is that of a `char`.
pub fn is_char<'f>(e: &Emitter<'_, 'f>, code: Value<'f, 'f, u32>) -> Value<'f, 'f, bool> {
    // The surrogates move to the bottom, and then wrap round to the top.
    e.lt(e.sub(e.xor(code, 0xd800), 0x800), 0x11_0000 - 0x800)
}

fn try_converted<'f, T: Owned + TryInto<U, Error: Owned>, U: Owned>(
    e: &mut Emitter<'_, 'f>,
    x: Any<'f>,
) -> Any<'f> {
    if !(T::flat_ty().is_int() && U::flat_ty().is_int()) {
        return in_rust(e, "try_from", [x, e.unit()], |x: T, (): ()| x.try_into());
    }
    let narrow = widened::<T, U>(e, x);
    let mut fits = e.eq(widened::<U, T>(e, narrow), x);
    if T::FLAT_SIGNED != U::FLAT_SIGNED {
        let signed = if T::FLAT_SIGNED { x } else { narrow };
        fits = e.and(fits, e.ge(signed, e.lit(0i128)));
    }
    if U::flat_repr() == Repr::Char {
        fits = e.and(fits, is_char(e, narrow.to()));
    }
    e.result(fits, narrow, e.unit())
}

/// A number, and the array of its bytes.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a concrete number type")]
pub trait Bytes: Scalar {
    /// That.
    type Bytes;
    /// The unsigned integer of its size.
    type Word: Integer + Lanewise<Lane: Int> + Plain;
}

macro_rules! bytes {
    ($($word:ident: $($number:ident)*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl Bytes for $number {
            type Bytes = [u8; size_of::<$number>()];
            type Word = $word;
        }
    )*)*};
}

bytes!(u8: u8 i8; u16: u16 i16; u32: u32 i32 f32; u64: u64 i64 f64; u128: u128 i128; usize: usize isize;);

fn joined<'f, T: Bytes>(e: &Emitter<'_, 'f>, bytes: Any<'f>) -> Value<'f, 'f, T::Word> {
    e.joined_bytes(bytes, T::Word::flat_ty()).to()
}

methods! {
    fn from[U: Comparable + From<T>, T: Comparable](e, x: T) -> U { widened::<T, U>(e, x.to()) }
    fn into[U: Owned, T: Owned + Into<U>](e, x: T) -> U { converted(e, x.to(), T::into) }
    fn try_from[U: Owned + TryFrom<T, Error: Owned>, T: Owned](e, x: T) -> Result<U, U::Error> { try_converted::<T, U>(e, x.to()) }
    fn try_into[U: Owned, T: Owned + TryInto<U, Error: Owned>](e, x: T) -> Result<U, T::Error> { try_converted::<T, U>(e, x.to()) }

    fn try_into_or_panic[U: Owned, T: Owned + TryInto<U, Error: Owned>](e, x: T; message: &str) -> U {
        let result = try_converted::<T, U>(e, x.to());
        e.unwrapped(result, message)
    }

    fn to_le_bytes[T: Bytes](e, x: T) -> T::Bytes { e.bytes(e.bitcast::<T::Word, T>(x).to()) }
    fn to_be_bytes[T: Bytes](e, x: T) -> T::Bytes { e.bytes(e.swap_bytes(e.bitcast::<T::Word, T>(x)).to()) }
    fn from_le_bytes[T: Bytes](e, bytes: T::Bytes) -> T { e.bitcast::<T, _>(joined::<T>(e, bytes.to())) }
    fn from_be_bytes[T: Bytes](e, bytes: T::Bytes) -> T { e.bitcast::<T, _>(e.swap_bytes(joined::<T>(e, bytes.to()))) }
    fn to_bits[T: FloatBits](b, x: T) -> T::Bits { b.bitcast::<T::Bits, T>(x) }
    fn from_bits[T: FloatBits](b, bits: T::Bits) -> T { b.bitcast::<T, T::Bits>(bits) }
    fn cast_signed[T: Integer<Unsigned = T>](_e, x: T) -> T::Signed { x }
    fn cast_unsigned[T: Integer<Signed = T>](_e, x: T) -> T::Unsigned { x }
    fn clone[T: Copy](_e, x: T) -> T { x }
}
