//! The typed layer: which Rust types stand for IR types, and the handles that carry them.
//!
//! These traits give rustc what it needs to refuse a mistake early. The builder's soundness does
//! not rest on them, because the seal checks the IR's own types. Calls between Rust and generated
//! code do: they trust that a `Func<P, R>` has the signature that `P` and `R` describe, and that an
//! argument gives the words of its type. So each trait that decides either is sealed, or cannot be
//! implemented without `unsafe`.

mod aggregates;
mod atomic;
mod borrow;
pub mod derive;
mod element;
mod flat;
mod handles;
mod lanes;
mod parameter;
mod pointers;
mod scalar;
mod shape;
mod simd;

pub use aggregates::{AggregateWords, Tuple};
pub use atomic::AtomicRef;
pub(crate) use borrow::Borrow;
pub use element::{Element, Field};
pub use flat::{
    Flat, NotResult, Owned, Repr, Sink, Words, borrowed_as, has_no_drop, owned_as, skip,
};
pub(crate) use handles::Marker;
pub use handles::Raw;
pub use handles::{Label, Value, Var};
pub use lanes::{
    LaneCount, Lanewise, MaskElement, MaskFor, Pairs, ShiftCount, SimdElement, Storable,
    SupportedLaneCount, ToBytes, Vector,
};
pub use parameter::Parameter;
pub use pointers::{
    Address, ArrayRef, Borrowed, ElementRef, Pointer, Reference, ScalarMut, ScalarRef, SliceRef,
};
pub use scalar::{Bits, CastTo, Comparable, Float, FnPtr, Int, Num, Plain, Scalar, Signed};
pub(crate) use shape::for_each_arity;
pub use shape::{Params, Results, Returns, Row, Shape};
pub use simd::{Mask, Simd};

use crate::ir::Ty;

pub(crate) mod private {
    /// Closes a trait to other crates.
    pub trait Sealed {}

    /// A derive implements `Flat` for users' types, and it is `unsafe` for anyone else to.
    #[diagnostic::do_not_recommend]
    impl<T: super::Flat> Sealed for T {}

    /// Closes a family of [`Type`](super::Type)s. `Sealed` cannot: it holds for a reference to a
    /// user's struct, which that user's crate may implement any trait for.
    pub trait Builtin {}

    /// Closes [`Borrowed`](super::Borrowed) to a user's aggregate, which is a `Type` too.
    pub trait Borrows {}

    /// The pairs of [`CastTo`](super::CastTo), which `U` alone would open to its crate.
    pub trait Casts<U> {}

    /// The same for [`MaskFor`](super::MaskFor).
    pub trait Masks<V> {}

    /// The same for [`ShiftCount`](super::ShiftCount).
    pub trait Shifts<T> {}

    /// Closes [`TableParams`](crate::TableParams), whose `Indexed` a call from Rust trusts to be the
    /// true signature. `Shape` cannot: it holds for a user's aggregate that borrows.
    pub trait Indexes {}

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
    note = "it has `bool`, `char`, numbers, vectors, raw pointers, arrays, `Option`, `Result`, what derives `idom::Aggregate` or `idom::Element`, and references and slices of an `Element`"
)]
pub trait Type: private::Sealed + Flat {
    #[doc(hidden)]
    const SIGNED: bool = false;

    /// The IR type, or `None` for [`Dyn`] and for an aggregate, which is several values.
    fn known_ty() -> Option<Ty>;
}

/// A [`Type`] that rustc knows, and that can pass from Rust: a [`Plain`] one, a `char`, a `&str`, a
/// reference or slice of an [`Element`], or an aggregate that borrows nothing.
#[diagnostic::on_unimplemented(
    message = "generated code cannot take a `{Self}`",
    note = "it takes `bool`, `char`, numbers, vectors, raw pointers, aggregates of those, and references and slices of what derives `idom::Element`"
)]
pub trait Static: Type + Sized {
    /// The Rust value that crosses a call: this type, with any borrow lasting `'a`.
    type Host<'a>;

    #[doc(hidden)]
    fn ty() -> Ty {
        Self::known_ty().unwrap_or(Ty::Never)
    }

    /// Hands the value's words to `put`. A call trusts them. Users cannot implement this in safe
    /// code, because the same impl must define the `unsafe fn` below.
    #[doc(hidden)]
    fn to_words(value: Self::Host<'_>, put: &mut impl FnMut(u64));

    /// Builds a value from its words. It gives `None` if they are valid in the IR but not in Rust,
    /// as a `&str` that is not UTF-8 is.
    ///
    /// # Safety
    /// `next` must give the words of valid values of the IR, whose borrows may last `'a`.
    #[doc(hidden)]
    unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Host<'a>>;

    /// Takes the value's words from `next`, and gives what it borrows, without making a reference.
    #[doc(hidden)]
    #[inline]
    fn borrow_of_words(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
        skip::<Self>(next);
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
    /// The IR type of `T`. For an aggregate, and for a layout that is past a limit, it is
    /// [`Ty::Never`], which no signature may hold.
    pub fn of<T: Static>() -> Ty {
        T::ty()
    }
}

// SAFETY: there is no value to hand over.
#[doc(hidden)]
unsafe impl Flat for Dyn {
    type WordBuffer = u64;
    const FLAT_SIGNED: bool = true;

    fn flat_repr() -> Repr {
        Repr::Leaf(Ty::Never)
    }

    fn flat_put(value: &Dyn, _: &mut impl Sink) {
        match *value {}
    }

    fn flat_sample() -> Option<Dyn> {
        None
    }
}

impl private::Builtin for Dyn {}

impl Type for Dyn {
    const SIGNED: bool = true;

    #[inline]
    fn known_ty() -> Option<Ty> {
        None
    }
}
