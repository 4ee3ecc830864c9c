//! Scalars, and the families of them that operations accept.

use super::private::{Builtin, Casts, Sealed};
use super::{Dyn, Element, Static, Type};
use crate::ir::{Const, Layout, LayoutError, Ty};
use std::marker::PhantomData;
use std::{fmt, ptr};

/// A `bool`, integer, float or raw pointer. In generated code a Rust one is a constant.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `bool`, a number or a raw pointer")]
pub trait Scalar: Static + Element + Comparable + Copy {
    /// The bits, extended with zeros.
    #[doc(hidden)]
    fn to_word(self) -> u64;

    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
}

/// What `==` and `<` accept: a [`Scalar`] or [`Dyn`].
#[diagnostic::on_unimplemented(message = "values of type `{Self}` cannot be compared")]
pub trait Comparable: Type + Builtin {}

/// An integer, a float or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number")]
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
        |$value:ident| $to_word:expr, |$word:ident| $from_word:expr;)*) => {$(
        impl<$($generics)*> Sealed for $rust {}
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
                put(value.to_word());
            }

            #[inline]
            unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Self::Host<'a> {
                Self::from_word(next())
            }
        }

        impl<$($generics)*> Scalar for $rust {
            #[inline]
            fn to_word(self) -> u64 {
                let $value = self;
                Ty::$ty.wrap($to_word)
            }

            #[inline]
            fn from_word($word: u64) -> Self {
                $from_word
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
                Const::from_word(Ty::$ty, value.to_word()).unwrap_or(Const::Bool(false))
            }
        }
    )*};
    (@families $generics:tt $rust:ty: $($family:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl $family for $rust {}
    )*};
}

scalars! {
    [] bool: Bool, false, [Bits], |value| value.into(), |word| word & 1 != 0;
    [] i8: I8, true, [Num, Bits, Int, Signed], |value| value as u64, |word| word as i8;
    [] i16: I16, true, [Num, Bits, Int, Signed], |value| value as u64, |word| word as i16;
    [] i32: I32, true, [Num, Bits, Int, Signed], |value| value as u64, |word| word as i32;
    [] i64: I64, true, [Num, Bits, Int, Signed], |value| value as u64, |word| word as i64;
    [] isize: I64, true, [Num, Bits, Int, Signed], |value| value as u64, |word| word as isize;
    [] u8: I8, false, [Num, Bits, Int], |value| value.into(), |word| word as u8;
    [] u16: I16, false, [Num, Bits, Int], |value| value.into(), |word| word as u16;
    [] u32: I32, false, [Num, Bits, Int], |value| value.into(), |word| word as u32;
    [] u64: I64, false, [Num, Bits, Int], |value| value, |word| word;
    [] usize: I64, false, [Num, Bits, Int], |value| value as u64, |word| word as usize;
    [] f32: F32, true, [Num, Signed, Float],
        |value| value.to_bits().into(), |word| f32::from_bits(word as u32);
    [] f64: F64, true, [Num, Signed, Float], |value| value.to_bits(), |word| f64::from_bits(word);
    [T: 'static] *const T: Ptr, false, [],
        |value| value.expose_provenance() as u64, |word| ptr::with_exposed_provenance(word as usize);
    [T: 'static] *mut T: Ptr, false, [],
        |value| value.expose_provenance() as u64, |word| ptr::with_exposed_provenance_mut(word as usize);
    [P: 'static, R: 'static] FnPtr<P, R>: Ptr, false, [], |value| value.0, |word| FnPtr(word, PhantomData);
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
