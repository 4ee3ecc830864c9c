//! Scalars, and the families of them that operations accept.

use super::flat::plain;
use super::private::{Builtin, Casts};
use super::{Dyn, Element, Flat, Lanewise, NotResult, Owned, Static, Type};
use crate::ir::{Const, Layout, LayoutError, Ty};
use std::marker::PhantomData;
use std::{fmt, ptr};

/// A `bool`, integer, float or raw pointer. In generated code a Rust one is a constant.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `bool`, a number or a raw pointer")]
pub trait Scalar: Static + Element + Comparable + NotResult + Copy {
    /// The bits, extended with zeros.
    #[doc(hidden)]
    fn to_double_word(self) -> u128;

    #[doc(hidden)]
    fn from_double_word(bits: u128) -> Self;

    /// The low 64 bits.
    #[doc(hidden)]
    #[inline]
    fn to_word(self) -> u64 {
        self.to_double_word() as u64
    }

    #[doc(hidden)]
    #[inline]
    fn from_word(word: u64) -> Self {
        Self::from_double_word(word.into())
    }
}

/// A [`Scalar`], a vector or a mask. It borrows nothing, so it can be a constant or a result.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `bool`, a number, a raw pointer or a vector"
)]
pub trait Plain: Static + Lanewise + NotResult + Copy {
    /// Hands the value's words to `put`.
    #[doc(hidden)]
    fn put_words(self, put: &mut impl FnMut(u64));

    #[doc(hidden)]
    fn take_words(next: &mut impl FnMut() -> u64) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Plain for T {
    #[inline]
    fn put_words(self, put: &mut impl FnMut(u64)) {
        put(self.to_word());
        if size_of::<T>() > size_of::<u64>() {
            put((self.to_double_word() >> 64) as u64);
        }
    }

    #[inline]
    fn take_words(next: &mut impl FnMut() -> u64) -> T {
        let low = next();
        let high = if size_of::<T>() > size_of::<u64>() { next() } else { 0 };
        T::from_double_word(u128::from(high) << 64 | u128::from(low))
    }
}

/// What `==` and `<` accept: a [`Scalar`] or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "values of type `{Self}` cannot be compared",
    note = "vectors are compared lane by lane, with `simd_eq`, `simd_lt` and the like"
)]
pub trait Comparable: Type + Builtin {}

/// An integer, a float or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "the lanes of a mask are `bool`s, and its `select` picks numbers; vectors have `simd_min` and `simd_max`"
)]
pub trait Num: Comparable {}

/// An integer, `bool` or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer or a `bool`")]
pub trait Bits: Comparable {}

/// An integer or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Int: Num + Bits {}

/// A signed integer, a float or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a signed number")]
pub trait Signed: Num {}

/// A float or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a float")]
pub trait Float: Signed {}

/// What Rust's `as` can turn into a `U`.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be cast to `{U}`")]
pub trait CastTo<U>: Type + Casts<U> {}

/// The address of a generated function, for [`Block::call_indirect`](crate::Block::call_indirect).
///
/// It is not a C function pointer, and only generated code can call it.
#[repr(transparent)]
pub struct FnPtr<P, R>(u64, PhantomData<fn(P) -> R>);

impl<P, R> Copy for FnPtr<P, R> {}

impl<P, R> Clone for FnPtr<P, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, R> fmt::Debug for FnPtr<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FnPtr({:#x})", self.0)
    }
}

macro_rules! scalars {
    ($([$($generics:tt)*] $rust:ty: $ty:ident, $signed:literal, [$($family:ident),*],
        |$value:ident| $to_bits:expr, |$bits:ident| $from_bits:expr;)*) => {$(
        // SAFETY: it is one value, of one word or two.
        #[doc(hidden)]
        unsafe impl<$($generics)*> Flat for $rust {
            type WordBuffer = [u64; if matches!(Ty::$ty, Ty::I128) { 2 } else { 1 }];
            plain!(Flat);
        }

        // SAFETY: it borrows nothing.
        #[doc(hidden)]
        unsafe impl<$($generics)*> Owned for $rust {
            plain!(Owned);
        }

        #[doc(hidden)]
        impl<$($generics)*> NotResult for $rust {}
        impl<$($generics)*> Builtin for $rust {}
        impl<$($generics)*> Comparable for $rust {}
        scalars!(@families [$($generics)*] $rust: $($family)*);

        impl<$($generics)*> Type for $rust {
            const SIGNED: bool = $signed;

            #[inline]
            fn known_ty() -> Option<Ty> {
                Some(Ty::$ty)
            }
        }

        impl<$($generics)*> Static for $rust {
            type Host<'a> = Self;

            #[inline]
            fn to_words(value: Self, put: &mut impl FnMut(u64)) {
                value.put_words(put);
            }

            #[inline]
            unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Host<'a>> {
                Self::flat_take(next)
            }
        }

        impl<$($generics)*> Scalar for $rust {
            #[inline]
            fn to_double_word(self) -> u128 {
                let $value = self;
                $to_bits
            }

            #[inline]
            fn from_double_word($bits: u128) -> Self {
                $from_bits
            }
        }

        // SAFETY: the type has the size of the IR's scalar, which is checked for hosts with other
        // pointers, and every value of that scalar is a valid one of the type.
        unsafe impl<$($generics)*> Element for $rust {
            #[inline]
            fn layout() -> Result<Layout, LayoutError> {
                Layout::scalar(Ty::$ty).and_then(Layout::fitting::<Self>)
            }
        }

        impl<$($generics)*> From<$rust> for Const {
            #[inline]
            fn from(value: $rust) -> Const {
                Const::from_bits(Ty::$ty, value.to_double_word()).unwrap_or(Const::Bool(false))
            }
        }
    )*};
    (@families $generics:tt $rust:ty: $($family:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl $family for $rust {}
    )*};
}

scalars! {
    [] bool: Bool, false, [Bits], |value| value.into(), |bits| bits & 1 != 0;
    [] i8: I8, true, [Num, Bits, Int, Signed], |value| (value as u8).into(), |bits| bits as i8;
    [] i16: I16, true, [Num, Bits, Int, Signed], |value| (value as u16).into(), |bits| bits as i16;
    [] i32: I32, true, [Num, Bits, Int, Signed], |value| (value as u32).into(), |bits| bits as i32;
    [] i64: I64, true, [Num, Bits, Int, Signed], |value| (value as u64).into(), |bits| bits as i64;
    [] i128: I128, true, [Num, Bits, Int, Signed], |value| value as u128, |bits| bits as i128;
    [] isize: I64, true, [Num, Bits, Int, Signed], |value| (value as u64).into(), |bits| bits as isize;
    [] u8: I8, false, [Num, Bits, Int], |value| value.into(), |bits| bits as u8;
    [] u16: I16, false, [Num, Bits, Int], |value| value.into(), |bits| bits as u16;
    [] u32: I32, false, [Num, Bits, Int], |value| value.into(), |bits| bits as u32;
    [] u64: I64, false, [Num, Bits, Int], |value| value.into(), |bits| bits as u64;
    [] u128: I128, false, [Num, Bits, Int], |value| value, |bits| bits;
    [] usize: I64, false, [Num, Bits, Int], |value| value as u128, |bits| bits as usize;
    [] f32: F32, true, [Num, Signed, Float],
        |value| value.to_bits().into(), |bits| f32::from_bits(bits as u32);
    [] f64: F64, true, [Num, Signed, Float],
        |value| value.to_bits().into(), |bits| f64::from_bits(bits as u64);
    [T: 'static] *const T: Ptr, false, [],
        |value| value.expose_provenance() as u128, |bits| ptr::with_exposed_provenance(bits as usize);
    [T: 'static] *mut T: Ptr, false, [],
        |value| value.expose_provenance() as u128, |bits| ptr::with_exposed_provenance_mut(bits as usize);
    [P: 'static, R: 'static] FnPtr<P, R>: Ptr, false, [],
        |value| value.0.into(), |bits| FnPtr(bits as u64, PhantomData);
}

scalars!(@families [] Dyn: Comparable Num Bits Int Signed Float);

#[diagnostic::do_not_recommend]
impl<T: Type + Casts<U>, U> CastTo<U> for T {}

impl<T: Num, U: Num + Static> Casts<U> for T {}
impl<U: Int + Static> Casts<U> for bool {}
impl Casts<bool> for bool {}

macro_rules! pointer_casts {
    ($($kind:tt)*) => {$(
        impl<T: Int, U> Casts<*$kind U> for T {}
        impl<T: 'static, U: Int + Static> Casts<U> for *$kind T {}
        impl<T: 'static, U> Casts<*const U> for *$kind T {}
        impl<T: 'static, U> Casts<*mut U> for *$kind T {}
        impl<P: 'static, R: 'static, U> Casts<*$kind U> for FnPtr<P, R> {}
        impl<P, R, T: 'static> Casts<FnPtr<P, R>> for *$kind T {}
    )*};
}

pointer_casts!(const mut);
