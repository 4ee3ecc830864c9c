//! How a Rust type is spread over values of the IR, which has no aggregates.
//!
//! A struct, a tuple or an array is its members, one after another. An enum is its tag, and then the
//! fields of every variant, of which those that it does not hold are zero. The IR values at the
//! ends of that tree are the type's *leaves*.

use super::{Element, Plain};
use crate::ir::{Layout, Signature, Ty};
use std::rc::Rc;

/// The tree of a type's leaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repr {
    /// One value. For a `Dyn` it is `Never`.
    Leaf(Ty),
    /// An `i32` that memory checks.
    Char,
    /// A reference inside an aggregate, as a slice of this type and an index. So a variant that is
    /// not held needs nothing to point at.
    Reference(Ty),
    /// A shared reference to what memory cannot hold, as a copy of that.
    Copied(Rc<Repr>),
    /// The members of a struct or an enum, with its layout if it is an `Element`.
    Members(Rc<[Repr]>, Option<Layout>),
    /// An element, and how often it repeats.
    Array(Rc<Repr>, usize),
}

impl Repr {
    /// A struct that has no layout of its own.
    pub fn of(members: impl IntoIterator<Item = Repr>) -> Repr {
        Repr::Members(members.into_iter().collect(), None)
    }

    /// One value of type `ty`, inside an aggregate.
    pub fn member(ty: Ty) -> Repr {
        match ty {
            Ty::Ref(layout) => Repr::Reference(Ty::Slice(layout)),
            Ty::RefMut(layout) => Repr::Reference(Ty::SliceMut(layout)),
            _ => Repr::Leaf(ty),
        }
    }

    /// The same outside any aggregate, where a reference is one value.
    #[must_use]
    pub fn alone(self) -> Repr {
        match self {
            Repr::Reference(Ty::Slice(layout)) => Repr::Leaf(Ty::Ref(layout)),
            Repr::Reference(Ty::SliceMut(layout)) => Repr::Leaf(Ty::RefMut(layout)),
            other => other,
        }
    }

    /// The number of leaves.
    pub fn count(&self) -> usize {
        match self {
            Repr::Leaf(_) | Repr::Char => 1,
            Repr::Reference(_) => 2,
            Repr::Copied(target) => target.count(),
            Repr::Members(members, _) => {
                members.iter().map(Repr::count).fold(0, usize::saturating_add)
            }
            Repr::Array(element, len) => element.count().saturating_mul(*len),
        }
    }

    /// Adds the types of the leaves. It stops soon after there are more than a signature may have.
    pub fn push_types(&self, types: &mut Vec<Ty>) {
        match self {
            Repr::Leaf(ty) => types.push(*ty),
            Repr::Char => types.push(Ty::I32),
            Repr::Reference(slice) => types.extend([*slice, Ty::I64]),
            Repr::Copied(target) => target.push_types(types),
            Repr::Members(members, _) => members.iter().for_each(|it| it.push_types(types)),
            Repr::Array(element, len) => {
                for _ in 0..if element.count() == 0 { 0 } else { *len } {
                    if types.len() > Repr::MAX_LEAVES {
                        break;
                    }
                    element.push_types(types);
                }
            }
        }
    }

    /// The most leaves that go to a call or to a merge.
    pub const MAX_LEAVES: usize = Signature::MAX_LEN;
}

/// Takes the leaves of a Rust value, in order.
pub trait Sink {
    /// A scalar or a vector.
    fn plain<T: Plain>(&mut self, value: T);
    /// A slice.
    fn slice<T: Element>(&mut self, values: &[T]);
    /// A reference inside an aggregate.
    fn reference<T: Element>(&mut self, value: &T);
    /// A field of a variant that the enum does not hold.
    fn absent<T: Flat>(&mut self);
}

/// Hands the words of an [`Owned`] value to a closure.
#[derive(Debug)]
pub struct Words<F>(pub F);

impl<F: FnMut(u64)> Sink for Words<F> {
    #[inline]
    fn plain<T: Plain>(&mut self, value: T) {
        value.put_words(&mut self.0);
    }

    fn slice<T: Element>(&mut self, _: &[T]) {}

    fn reference<T: Element>(&mut self, _: &T) {}

    #[inline]
    fn absent<T: Flat>(&mut self) {
        (0..T::FLAT_WORDS).for_each(|_| self.0(0));
    }
}

/// A type that generated code can hold. The members' names are odd, so that in generic code they
/// hide no method of a user's trait.
///
/// # Safety
/// `flat_put` must give exactly the leaves of `flat_repr`, which take `FLAT_WORDS` words.
#[diagnostic::on_unimplemented(
    message = "generated code has no values of type `{Self}`",
    label = "not a type of generated code",
    note = "for a struct or an enum of your own, add `#[derive(idom::Aggregate)]`; to reach it through a reference, give it a `repr` and derive `idom::Element` instead",
    note = "an atomic, and a struct that has one or an opaque field, is borrowed and not copied"
)]
pub unsafe trait Flat {
    /// Room for its words in a call from Rust. That of an aggregate may be too small.
    type WordBuffer: Copy;

    /// How many words it takes in such a call.
    const FLAT_WORDS: usize = size_of::<Self::WordBuffer>().div_ceil(8);

    /// Whether its handle stands for a group of values.
    const IS_AGGREGATE: bool = false;

    /// Whether it is a signed number.
    const FLAT_SIGNED: bool = false;

    /// Its leaves, as a member of an aggregate.
    fn flat_repr() -> Repr;

    /// The type of the one value that it is, or `Never`.
    #[inline]
    fn flat_ty() -> Ty {
        Ty::Never
    }

    /// The layout that Rust gives it, if it is an `Element`.
    fn flat_layout() -> Option<Layout> {
        None
    }

    /// Hands over the leaves of `value`.
    fn flat_put(value: &Self, sink: &mut impl Sink);

    /// Any value of the type, if one can be made.
    fn flat_sample() -> Option<Self>
    where
        Self: Sized;
}

/// A [`Flat`] type that borrows nothing, and so can leave generated code.
///
/// # Safety
/// It has no leaf that is a reference or a slice, and `flat_take` takes no more than its words.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot pass between functions",
    note = "a reference or a slice can be a parameter of its own, but neither a result nor a part of one"
)]
pub unsafe trait Owned: Flat + Sized + 'static {
    /// The value of these words, or `None` if they make none. Generated code may have given any.
    fn flat_take(next: &mut impl FnMut() -> u64) -> Option<Self>;
}

/// An [`Owned`] type that an import may return as it is, which is any but a `Result`.
pub trait NotResult: Owned {}

/// Passes over the words of a field of a variant that an enum does not hold.
#[inline]
pub fn skip<T: Flat>(next: &mut impl FnMut() -> u64) {
    (0..T::FLAT_WORDS).for_each(|_| _ = next());
}

/// `field` itself. The types differ only if an attribute after the derive rewrote the field's type. Such
/// an `Element` still has its true layout, but cannot be a value.
#[inline]
pub fn borrowed_as<T: 'static, U: 'static>(field: &T) -> &U {
    let field: &dyn std::any::Any = field;
    field.downcast_ref().expect(REWRITTEN)
}

/// The same, by value.
#[inline]
pub fn owned_as<T: 'static, U: 'static>(field: T) -> U {
    let field: &mut dyn std::any::Any = &mut Some(field);
    field.downcast_mut().and_then(Option::take).expect(REWRITTEN)
}

/// Keeps a type with a destructor from crossing to or from generated code, which copies values freely.
#[inline]
pub fn has_no_drop<T>() {
    const {
        assert!(
            !std::mem::needs_drop::<T>(),
            "a value of generated code cannot implement `Drop`; pass a reference"
        )
    }
}

const REWRITTEN: &str =
    "an attribute after the derive changed the type of a field; put it before the derive";

/// Makes a [`Flat`] aggregate a `Type`, and a `Static` one where it is [`Owned`].
#[doc(hidden)]
#[macro_export]
macro_rules! aggregate_type {
    ([$($generics:tt)*] $aggregate:ty where [$($flat:tt)*] [$($owned:tt)*]) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::Type for $aggregate where $($flat)* {
            fn known_ty() -> ::core::option::Option<$crate::Ty> {
                ::core::option::Option::None
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::Static for $aggregate where $($owned)* {
            type Host<'__host> = Self;

            #[inline]
            fn to_words(value: Self, put: &mut impl ::core::ops::FnMut(u64)) {
                <Self as $crate::engine::Flat>::flat_put(&value, &mut $crate::engine::Words(put));
            }

            #[inline]
            unsafe fn from_words<'__host>(
                next: &mut impl ::core::ops::FnMut() -> u64,
            ) -> ::core::option::Option<Self::Host<'__host>> {
                <Self as $crate::engine::Owned>::flat_take(next)
            }
        }
    };
}

/// The items of `Flat` and the impl of `Owned` that every [`Plain`] type has.
macro_rules! plain {
    (Flat) => {
        const FLAT_SIGNED: bool = <Self as Type>::SIGNED;

        fn flat_repr() -> $crate::types::Repr {
            $crate::types::Repr::Leaf(Self::ty())
        }

        #[inline]
        fn flat_ty() -> Ty {
            Self::ty()
        }

        fn flat_layout() -> Option<Layout> {
            match Self::ty() {
                Ty::Vector(vector) => Layout::vector(vector),
                scalar => Layout::scalar(scalar),
            }
            .and_then(Layout::fitting::<Self>)
            .ok()
        }

        #[inline]
        fn flat_put(value: &Self, sink: &mut impl $crate::types::Sink) {
            sink.plain(*value);
        }

        fn flat_sample() -> Option<Self> {
            Some(Self::take_words(&mut || 0))
        }
    };
    (Owned) => {
        #[inline]
        fn flat_take(next: &mut impl FnMut() -> u64) -> Option<Self> {
            Some(Self::take_words(next))
        }
    };
}
pub(super) use plain;
