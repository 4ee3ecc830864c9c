//! The references, slices and pointers that lead to memory.

use super::private::{Borrows, Builtin};
use super::{Borrow, Dyn, Element, Flat, Plain, Repr, Scalar, Sink, Static, Type};
use crate::ir::Ty;
use std::{ptr, slice};

/// A reference, a slice or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a reference or a slice")]
pub trait Borrowed: Type + Borrows {
    /// The shared reference or slice of the same type.
    type Shared: Type;
    /// A raw pointer to what it points at.
    type Pointer: Type;
}

/// `&[T]`, `&mut [T]` or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a slice",
    note = "`as_slice` makes a slice from a reference to an array"
)]
pub trait SliceRef: Borrowed + Builtin {
    /// A reference to one element, as mutable as the slice.
    type Element: Type;
}

/// `&T` or `&mut T`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a reference to a struct")]
pub trait Reference: Borrowed {
    /// `T`.
    type Target: Element;
    /// A reference to a `U`, as mutable as this one.
    type To<U: Element>: Type;
}

/// `&T`, `&mut T` or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a reference to one element")]
pub trait ElementRef: Borrowed {
    /// A slice of `T`, as mutable as the reference.
    type Slice: SliceRef;
}

/// `&[T; N]`, `&mut [T; N]` or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a reference to an array")]
pub trait ArrayRef: Borrowed + Builtin {
    /// The slice of its elements.
    type Slice: SliceRef;
}

/// A reference to a [`Scalar`] or a vector, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reference to a `bool`, a number, a pointer or a vector",
    note = "an atomic is reached only by atomic operations"
)]
pub trait ScalarRef: Borrowed + Builtin {
    /// The scalar or the vector.
    type Scalar: Type;
}

/// A mutable reference to a [`Scalar`] or a vector, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "cannot write through `{Self}`",
    label = "this needs `&mut`"
)]
pub trait ScalarMut: ScalarRef {}

/// A raw pointer or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a raw pointer")]
pub trait Address: Type + Builtin {}

/// `*const T` or `*mut T`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a raw pointer")]
pub trait Pointer: Address {
    /// `T`.
    type Target;
}

/// The methods of `Flat` for a reference or a slice.
macro_rules! borrowed {
    (|$value:ident, $sink:ident| $put:expr, $sample:expr) => {
        fn flat_repr() -> Repr {
            Repr::member(Self::ty())
        }

        #[inline]
        fn flat_ty() -> Ty {
            Self::ty()
        }

        fn flat_put($value: &Self, $sink: &mut impl Sink) {
            $put;
        }

        fn flat_sample() -> Option<Self> {
            $sample
        }
    };
}

macro_rules! borrows {
    ($([$($mut:tt)?] $raw:tt $ref_ty:ident $slice_ty:ident $from_parts:ident $is_mutable:literal)*) => {$(
        // SAFETY: it is one value, of one word.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Element> Flat for &$($mut)? T {
            type WordBuffer = u64;
            borrowed!(|value, sink| sink.reference::<T>(value), None);
        }

        // SAFETY: it is one value, of two words.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Element> Flat for &$($mut)? [T] {
            type WordBuffer = [u64; 2];
            borrowed!(|values, sink| sink.slice(values), Some(&$($mut)? []));
        }

        impl<T: ?Sized> Borrows for &$($mut)? T {}
        impl<T: Plain> Builtin for &$($mut)? T {}
        impl<T> Builtin for &$($mut)? [T] {}
        impl<T, const N: usize> Builtin for &$($mut)? [T; N] {}

        impl<T: Element> Type for &$($mut)? T {
            #[inline]
            fn known_ty() -> Option<Ty> {
                Some(T::layout().map_or(Ty::Never, Ty::$ref_ty))
            }
        }

        impl<T: Element> Type for &$($mut)? [T] {
            #[inline]
            fn known_ty() -> Option<Ty> {
                Some(T::layout().map_or(Ty::Never, Ty::$slice_ty))
            }
        }

        impl<T: Element> Static for &$($mut)? T {
            type Host<'a> = &'a $($mut)? T;

            #[inline]
            fn to_words(value: Self::Host<'_>, put: &mut impl FnMut(u64)) {
                put((value as *$raw T).to_word());
            }

            #[inline]
            unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Host<'a>> {
                // SAFETY: the caller gives the address of a `T` that may be borrowed for `'a`.
                Some(unsafe { &$($mut)? *ptr::with_exposed_provenance_mut(next() as usize) })
            }

            #[inline]
            fn borrow_of_words(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
                Some(Borrow::of::<T>(next(), 1, $is_mutable))
            }
        }

        impl<T: Element> Static for &$($mut)? [T] {
            type Host<'a> = &'a $($mut)? [T];

            #[inline]
            fn to_words(value: Self::Host<'_>, put: &mut impl FnMut(u64)) {
                let len = value.len() as u64;
                put((value as *$raw [T]).cast::<T>().to_word());
                put(len);
            }

            #[inline]
            unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Host<'a>> {
                let start = ptr::with_exposed_provenance_mut::<T>(next() as usize);
                // SAFETY: the caller gives the parts of a slice that may be borrowed for `'a`.
                Some(unsafe { slice::$from_parts(start, next() as usize) })
            }

            #[inline]
            fn borrow_of_words(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
                Some(Borrow::of::<T>(next(), next(), $is_mutable))
            }
        }

        impl<'a, T: Element> Borrowed for &'a $($mut)? T {
            type Shared = &'a T;
            type Pointer = *$raw T;
        }

        impl<'a, T: Element> Borrowed for &'a $($mut)? [T] {
            type Shared = &'a [T];
            type Pointer = *$raw T;
        }

        impl<'a, T: Element> SliceRef for &'a $($mut)? [T] {
            type Element = &'a $($mut)? T;
        }

        impl<'a, T: Element> Reference for &'a $($mut)? T {
            type Target = T;
            type To<U: Element> = &'a $($mut)? U;
        }

        impl<'a, T: Element> ElementRef for &'a $($mut)? T {
            type Slice = &'a $($mut)? [T];
        }

        impl<'a, T: Element, const N: usize> ArrayRef for &'a $($mut)? [T; N] {
            type Slice = &'a $($mut)? [T];
        }

        impl<T: Plain + Element> ScalarRef for &$($mut)? T {
            type Scalar = T;
        }

        impl<T: 'static> Address for *$raw T {}

        impl<T: 'static> Pointer for *$raw T {
            type Target = T;
        }
    )*};
}

borrows! {
    [] const Ref Slice from_raw_parts false
    [mut] mut RefMut SliceMut from_raw_parts_mut true
}

// SAFETY: it is one value, of two words.
unsafe impl Flat for &str {
    type WordBuffer = [u64; 2];
    borrowed!(|text, sink| sink.slice(text.as_bytes()), Some(""));
}

impl Type for &str {
    fn known_ty() -> Option<Ty> {
        <&[u8]>::known_ty()
    }
}

/// To the IR it is any bytes, so they are checked on their way to Rust.
impl Static for &str {
    type Host<'a> = &'a str;

    #[inline]
    fn to_words(text: &str, put: &mut impl FnMut(u64)) {
        <&[u8]>::to_words(text.as_bytes(), put);
    }

    unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Host<'a>> {
        // SAFETY: the caller gives the parts of a slice of bytes that may be borrowed for `'a`.
        str::from_utf8(unsafe { <&[u8]>::from_words(next) }?).ok()
    }

    fn borrow_of_words(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
        <&[u8]>::borrow_of_words(next)
    }
}

impl<T: Plain + Element> ScalarMut for &mut T {}

impl Borrows for Dyn {}

impl Borrowed for Dyn {
    type Shared = Dyn;
    type Pointer = Dyn;
}

impl SliceRef for Dyn {
    type Element = Dyn;
}

impl ElementRef for Dyn {
    type Slice = Dyn;
}

impl ArrayRef for Dyn {
    type Slice = Dyn;
}

impl ScalarRef for Dyn {
    type Scalar = Dyn;
}

impl ScalarMut for Dyn {}
impl Address for Dyn {}
