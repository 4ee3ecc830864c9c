//! Where the source suggests a slice, a type that is not inferred yet is taken for one.

use super::borrows::{Borrowing, borrowing};
use super::{Access, Found, Handle, Number0, OfSlices, Reborrowed, Shared, follow, reborrow, view};
use crate::{Block, Value};
use std::ops::Deref;

/// A reference to a slice.
pub trait SliceReference {
    /// What it lends, where the access to it is `A`.
    type Lent<A: Access>;
    /// The access to its elements.
    type Access<A: Access>: Access;
    /// `&[T]`.
    type Shared;
    /// `&mut [T]`.
    type Unique;
}

impl<'a, T> SliceReference for &'a [T] {
    type Lent<A: Access> = Self;
    type Access<A: Access> = Shared;
    type Shared = Self;
    type Unique = &'a mut [T];
}

impl<'a, T> SliceReference for &'a mut [T] {
    type Lent<A: Access> = Reborrowed<'a, A, [T]>;
    type Access<A: Access> = A::Through;
    type Shared = &'a [T];
    type Unique = Self;
}

/// A link before all others.
#[derive(Debug)]
pub struct MaybeSlice<'h, H, T, A>(Number0<'h, H, T, A>);

impl<'h, H, T, A> Deref for MaybeSlice<'h, H, T, A> {
    type Target = Number0<'h, H, T, A>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// As [`follow`], but a type that is not inferred yet is taken for a slice.
pub fn follow_slice<'h, 'f, H: Handle<'f>>(handle: &'h H) -> MaybeSlice<'h, H, H::Type, H::Access> {
    MaybeSlice(follow(handle))
}

impl<'h, H, T: SliceReference, A> MaybeSlice<'h, H, T, A> {
    /// The slice.
    pub fn end(&self) -> FoundSlice<'h, H, T, A> {
        FoundSlice(self.at(0))
    }
}

/// The place of a reference to a slice.
#[derive(Debug)]
pub struct FoundSlice<'h, H, T, A>(Found<'h, H, T, A>);

impl<'f, H: Handle<'f>, T: SliceReference, A: Access> FoundSlice<'_, H, T, A> {
    /// What an index is taken of.
    #[track_caller]
    pub fn base<'s>(&self, b: &mut Block<'f, 's>) -> Value<'f, 's, T::Lent<A>> {
        self.0.with(b, view)
    }

    /// The receiver of a method of slices.
    #[track_caller]
    pub fn receiver<'s>(&self, b: &mut Block<'f, 's>) -> (OfSlices, Value<'f, 's, T::Lent<A>>) {
        (OfSlices, self.base(b))
    }

    /// `&slice[..]`.
    #[track_caller]
    pub fn borrow<'s>(&self, b: &mut Block<'f, 's>) -> Value<'f, 's, T::Shared> {
        self.0.with(b, reborrow)
    }

    /// `&mut slice[..]`.
    #[track_caller]
    pub fn borrow_mut<'s>(
        &self,
        b: &mut Block<'f, 's>,
    ) -> Borrowing<Value<'f, 's, T::Unique>, T::Access<A>> {
        borrowing(self.0.with(b, view))
    }
}
