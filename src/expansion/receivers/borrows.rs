//! What `&place`, `&mut place`, a field and an index make of the place that was found.

use super::{
    Access, Anything, Found, Handle, Reborrowed, Shaped, Unique, Writable, itself, reborrow,
    shared, view,
};
use crate::__private::Ops;
use crate::__private::capture::Rust;
use crate::__private::iterators::Iter;
use crate::types::{Address, Scalar};
use crate::{Block, Dyn, Value};
use std::marker::PhantomData;

links! { base, "What a field or an index is taken of.";
    Found [T: Address] T => Value<'f, 's, T>, |found, b| found.with(b, view);
    Shaped 'r [T] &'r [T] => Value<'f, 's, &'a [T]>, |found, b| found.with(b, view);
    Shaped 'r [T] &'r mut [T] => Value<'f, 's, Reborrowed<'a, A, [T]>>, |found, b| found.with(b, view);
    Shaped 'r [] &'r str => Value<'f, 's, &'a str>, |found, b| found.with(b, view);
    Anything [T] T => Value<'f, 's, A::Ref<'a, T>>, |found, b| found.with(b, itself);
}

impl<'r, T: ?Sized, A> Shaped<'_, Rust<'r, T>, Rust<'r, T>, A> {
    /// A Rust value, whose fields are Rust's to find.
    pub fn base(&self, _: &mut Block<'_, '_>) -> Rust<'r, T> {
        let end: &Anything<'_, _, _, _> = self;
        Rust(end.0.0.0)
    }
}

// A reference to a reference is that reference, as after Rust's coercions.
links! { borrow, "`&place`.";
    Found [T: Scalar] T => Value<'f, 's, &'a T>, |found, b| found.with(b, shared);
    Shaped [] Dyn => Value<'f, 's, Dyn>, |found, b| found.with(b, reborrow);
    Shaped 'r [T] &'r [T] => Value<'f, 's, &'a [T]>, |found, b| found.with(b, reborrow);
    Shaped 'r [T] &'r mut [T] => Value<'f, 's, &'a [T]>, |found, b| found.with(b, reborrow);
    Shaped 'r [] &'r str => Value<'f, 's, &'a str>, |found, b| found.with(b, view);
    Anything [T] T => Value<'f, 's, &'a T>, |found, b| found.with(b, shared);
}

/// The reference that `&mut` gives, if `A` allows it.
#[derive(Debug)]
pub struct Borrowing<R, A>(R, PhantomData<A>);

pub(super) fn borrowing<R, A>(reference: R) -> Borrowing<R, A> {
    Borrowing(reference, PhantomData)
}

links! { borrow_mut, "`&mut place`.";
    Found [T: Scalar] T => Borrowing<Value<'f, 's, &'a mut T>, A>, |found, b| borrowing(found.with(b, itself));
    Shaped [] Dyn => Borrowing<Value<'f, 's, Dyn>, Unique>, |found, b| borrowing(found.with(b, view));
    Shaped 'r [T] &'r mut [T] => Borrowing<Value<'f, 's, &'a mut [T]>, A::Through>, |found, b| borrowing(found.with(b, view));
    Anything [T] T => Borrowing<Value<'f, 's, &'a mut T>, A>, |found, b| borrowing(found.with(b, itself));
}

impl<'f, 'c, T, A> Shaped<'_, Iter<'f, 'c, T>, Iter<'f, 'c, T>, A> {
    pub(super) fn iterator(&self) -> Iter<'f, 'c, T> {
        let end: &Anything<'_, _, _, _> = self;
        end.0.0.clone()
    }

    /// `&mut iterator`.
    pub fn borrow_mut(&self, _: &mut Block<'f, '_>) -> Borrowing<Iter<'f, 'c, T>, Unique> {
        borrowing(self.iterator().lent())
    }
}

impl<const UNSAFE: bool> Ops<'_, '_, '_, UNSAFE> {
    /// Has rustc check that a `&mut` may be taken.
    pub fn granted<R>(self, borrowing: Borrowing<R, impl Writable>) -> R {
        borrowing.0
    }
}
