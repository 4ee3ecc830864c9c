//! The typed layer: which Rust types stand for IR types, and the handles that carry them.
//!
//! These traits give rustc what it needs to refuse a mistake early. Soundness does not rest on
//! them: the seal checks the IR's own types, and a look-up checks a handle against its signature.

mod atomic;
mod borrow;
pub mod derive;
mod element;
mod handles;
mod lanes;
mod pointers;
mod scalar;
mod shape;
mod simd;

pub use atomic::AtomicRef;
pub(crate) use borrow::Borrow;
pub use element::{Element, Field};
pub use handles::{Label, Value, Var};
pub(crate) use handles::{Marker, Raw};
pub use lanes::{
    LaneCount, Lanewise, MaskElement, MaskFor, Pairs, ShiftCount, SimdElement, Storable,
    SupportedLaneCount, ToBytes, Vector,
};
pub use pointers::{
    Address, ArrayRef, Borrowed, ElementRef, Pointer, Reference, ScalarMut, ScalarRef, SliceRef,
};
pub use scalar::{Bits, CastTo, Comparable, Float, FnPtr, Int, Num, Plain, Scalar, Signed};
pub(crate) use shape::for_each_arity;
pub use shape::{Params, Results, Row, Shape};
pub use simd::{Mask, Simd};

use crate::ir::Ty;

pub(crate) mod private {
    /// Closes a trait to other crates.
    pub trait Sealed {}

    /// Closes a family of [`Type`](super::Type)s. `Sealed` cannot: it holds for a reference to a
    /// user's struct, which that user's crate may implement any trait for.
    pub trait Builtin {}

    /// The pairs of [`CastTo`](super::CastTo), which `U` alone would open to its crate.
    pub trait Casts<U> {}

    /// The same for [`MaskFor`](super::MaskFor).
    pub trait Masks<V> {}

    /// The same for [`ShiftCount`](super::ShiftCount).
    pub trait Shifts<T> {}

    /// Guards the methods that make a handle or open one. Sealing their traits is not enough,
    /// since a generic bound still reaches them.
    #[derive(Clone, Copy, Debug)]
    pub struct Token(pub(crate) ());

    pub(crate) const TOKEN: Token = Token(());
}

/// The type of a value that is known only while generating. The seal checks its uses.
///
/// Where an operation has a signed and an unsigned form, a `Dyn` integer counts as signed.
/// [`Block::apply`](crate::Block::apply) and [`Block::convert`](crate::Block::convert) name the
/// form themselves.
#[derive(Clone, Copy, Debug)]
pub enum Dyn {}

/// The type of a [`Value`]: a [`Static`] one, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "generated code has no values of type `{Self}`",
    note = "it has `bool`, integers, floats, vectors, raw pointers, and references and slices of those or of `#[derive(idom::Element)]` structs"
)]
pub trait Type: private::Sealed {
    #[doc(hidden)]
    const SIGNED: bool = false;

    /// The IR type, or `None` for [`Dyn`].
    fn known_ty() -> Option<Ty>;
}

/// A [`Type`] that rustc knows: a [`Plain`] one, or a reference or slice of an [`Element`].
#[diagnostic::on_unimplemented(
    message = "generated code cannot take a `{Self}`",
    note = "it takes `bool`, integers, floats, vectors, raw pointers, and references and slices of those or of `#[derive(idom::Element)]` structs"
)]
pub trait Static: Type + Sized {
    /// The Rust value that crosses a call: this type, with any borrow lasting `'a`.
    type Host<'a>;

    /// A type with room for the value's words, and their alignment.
    #[doc(hidden)]
    type WordBuffer: Copy;

    #[doc(hidden)]
    fn ty() -> Ty {
        Self::known_ty().unwrap_or(Ty::Never)
    }

    /// Hands the value's words to `put`.
    #[doc(hidden)]
    fn to_words(value: Self::Host<'_>, put: &mut impl FnMut(u64));

    /// # Safety
    /// `next` must give the words of a valid value, whose borrow may last `'a`.
    #[doc(hidden)]
    unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Self::Host<'a>;

    /// Takes the value's words from `next`, and gives what it borrows, without making a reference.
    #[doc(hidden)]
    #[inline]
    fn borrow_of_words(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
        (0..Self::ty().words()).for_each(|_| _ = next());
        None
    }
}

/// The type of a [root](crate::Block::root): an integer of 64 bits, a raw pointer, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "a root cannot hold a `{Self}`",
    note = "it holds an `i64`, a `u64`, an `isize`, a `usize` or a raw pointer"
)]
pub trait Rootable: Type + private::Builtin {}

impl Rootable for Dyn {}
impl Rootable for i64 {}
impl Rootable for u64 {}
impl Rootable for isize {}
impl Rootable for usize {}
impl<T: 'static> Rootable for *const T {}
impl<T: 'static> Rootable for *mut T {}

impl Ty {
    /// The IR type of `T`. If its layout is past a limit, that is [`Ty::Never`], which no
    /// signature may hold.
    pub fn of<T: Static>() -> Ty {
        T::ty()
    }
}

impl private::Sealed for Dyn {}
impl private::Builtin for Dyn {}

impl Type for Dyn {
    const SIGNED: bool = true;

    #[inline]
    fn known_ty() -> Option<Ty> {
        None
    }
}
