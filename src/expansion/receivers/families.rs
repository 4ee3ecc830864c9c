//! Which methods the place that was found has: those of the language, or those that Rust runs.

use super::{
    Access, Anything, Atomics, Found, Handle, Lanes, Numeric, Owned, Reborrowed, Shaped, Shared,
    Stored, Vectors, itself, shared, view,
};
use crate::__private::Ops;
use crate::__private::aggregates::Derived;
use crate::__private::iterators::{Iter, Iterators};
use crate::__private::methods::slices::Slices;
use crate::__private::methods::vectors::VectorOps;
use crate::__private::rust_methods::{ByReference, ByValue};
use crate::__private::values::{Any, Retype};
use crate::types::{AtomicRef, Lanewise, Num, Scalar, Vector};
use crate::{Block, Dyn, Element, Value};
use std::marker::PhantomData;
use std::ops::{Range, RangeFrom, RangeInclusive};

/// A receiver that is neither a number nor a sequence: the place of a `T`.
#[derive(Debug)]
pub struct Receiver<'f, T, A>(pub(crate) Any<'f>, pub(crate) Reach, PhantomData<fn() -> (T, A)>);

/// How a method came to its receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It is the value itself, which the method may move.
    Direct,
    /// It lies behind a reference.
    Borrowed,
}

/// The methods of such a `T`.
#[derive(Debug)]
pub struct Methods<'b, 'f, 's, T>(pub(crate) &'b mut Block<'f, 's>, PhantomData<fn() -> T>);

/// The few methods of slices that an atomic has too. rustc quotes this name for any other.
#[derive(Debug)]
pub struct ScalarValue<'b, 'f, 's, const UNSAFE: bool>(pub(crate) &'b mut Block<'f, 's>);

/// Holds for no type.
#[diagnostic::on_unimplemented(message = "`min` and `max` of a number take 1 argument, not 0")]
pub trait HasExtremes {}

impl<const UNSAFE: bool> ScalarValue<'_, '_, '_, UNSAFE> {
    /// Gives the error message, where rustc would speak of `Ord` and `Iterator`.
    pub fn min<V: HasExtremes>(self, value: V) -> V {
        value
    }

    /// The same.
    pub fn max<V: HasExtremes>(self, value: V) -> V {
        value
    }
}

impl<'f, H: Handle<'f>, T, A> Anything<'_, H, T, A> {
    #[track_caller]
    fn as_receiver<U, B>(&self, b: &mut Block<'f, '_>) -> Receiver<'f, U, B> {
        let place: Value<'f, '_> = self.with(b, itself);
        Receiver(
            place.to(),
            if self.0.1 == 0 { Reach::Direct } else { Reach::Borrowed },
            PhantomData,
        )
    }
}

/// Declares a family of methods. The macro knows each method's name, and so says whether numbers
/// have it (`numeric`), vectors have their own form of it (`lanewise`), or iterators have it (`iterating`).
macro_rules! families {
    ($($family:ident $([$t:ident])?, $doc:literal: $($($group:ident)+ => $ops:ident $([$($args:tt)*])? ($($more:expr)?)),*;)*) => {$(
        #[doc = $doc]
        #[derive(Debug)]
        pub struct $family$(<$t>(PhantomData<fn() -> $t>))?;

        impl$(<$t>)? $family$(<$t>)? {
            $(families!(@groups $($group)+ => $ops [$($($args)*)?] ($($more)?));)*
        }
    )*};
    (@groups => $ops:ident $args:tt $more:tt) => {};
    (@groups $group:ident $($rest:ident)* => $ops:ident [$($args:tt)*] ($($more:expr)?)) => {
        /// Those of its methods that this one is among.
        pub fn $group<'b, 'f, 's, const ARITY: usize, const UNSAFE: bool>(&self, ops: Ops<'b, 'f, 's, UNSAFE>) -> $ops<'b, 'f, 's, $($args)*> {
            $ops(ops.0, $($more)?)
        }

        families!(@groups $($rest)* => $ops [$($args)*] ($($more)?));
    };
}

families! {
    OfNumbers, "Numbers, pointers and atomics.": numeric lanewise => Ops[UNSAFE](), iterating other => ScalarValue[UNSAFE]();
    OfVectors, "Vectors and masks.": numeric iterating other => Ops[UNSAFE](), lanewise => VectorOps[UNSAFE]();
    OfDyn, "Numbers or slices, by the name.": numeric lanewise => Ops[UNSAFE](), iterating other => Slices();
    OfSlices, "Slices and arrays.": numeric lanewise iterating other => Slices();
    OfIterators, "Iterators.": numeric lanewise iterating other => Iterators();
    OfRanges[T], "Ranges, which are iterators too.":
        numeric lanewise other => Methods[T](PhantomData), iterating => Iterators();
    Of[T], "Any other type.": numeric lanewise iterating other => Methods[T](PhantomData);
}

links! { receiver, "The receiver of a method of the language, and the family of its methods.";
    Found [T: Scalar] T => (OfNumbers, Value<'f, 's, T>), |found, b| (OfNumbers, found.with(b, view));
    Shaped [] Dyn => (OfDyn, Value<'f, 's, Dyn>), |found, b| (OfDyn, found.with(b, view));
    Shaped [] char => (Of<char>, Value<'f, 's, char>), |found, b| (Of(PhantomData), found.with(b, view));
    Shaped 'r [] &'r str => (Of<&'a str>, Value<'f, 's, &'a str>), |found, b| (Of(PhantomData), found.with(b, view));
    Shaped 'r [T] &'r [T] => (OfSlices, Value<'f, 's, &'a [T]>), |found, b| (OfSlices, found.with(b, view));
    Shaped 'r [T] &'r mut [T] => (OfSlices, Value<'f, 's, Reborrowed<'a, A, [T]>>), |found, b| (OfSlices, found.with(b, view));
    Shaped [T, const N: usize] [T; N] => (OfSlices, Value<'f, 's, A::Ref<'a, [T; N]>>), |found, b| (OfSlices, found.with(b, itself));
    Shaped [T] Range<T> => (OfRanges<Range<T>>, Receiver<'f, Range<T>, A>),
        |found, b| (OfRanges(PhantomData), found.as_receiver(b));
    Shaped [T] RangeInclusive<T> => (OfRanges<RangeInclusive<T>>, Receiver<'f, RangeInclusive<T>, A>),
        |found, b| (OfRanges(PhantomData), found.as_receiver(b));
    Shaped [T] RangeFrom<T> => (OfRanges<RangeFrom<T>>, Receiver<'f, RangeFrom<T>, A>),
        |found, b| (OfRanges(PhantomData), found.as_receiver(b));
    Numeric [T: Num] T => (OfNumbers, Value<'f, 's, T>), |found, b| (OfNumbers, found.with(b, view));
    Vectors [T: Vector] T => (OfVectors, Value<'f, 's, T>), |found, b| (OfVectors, found.with(b, view));
    Lanes [T: Lanewise] T => (OfNumbers, Value<'f, 's, T>), |found, b| (OfNumbers, found.with(b, view));
    Owned [T: Derived + Element] T => (ByReference<T, A>, Value<'f, 's, Dyn>), |found, b| (ByReference(PhantomData), found.with(b, itself));
    Stored [T: Derived] T => (ByValue<T, A>, Value<'f, 's, Dyn>), |found, b| (ByValue(PhantomData), found.with(b, itself));
    Anything [T] T => (Of<T>, Receiver<'f, T, A>), |found, b| (Of(PhantomData), found.as_receiver(b));
}

impl<'f, H: Handle<'f>, T: 'static, A> Atomics<'_, H, T, A>
where
    &'static T: AtomicRef,
{
    /// The methods of atomics.
    #[track_caller]
    pub fn receiver<'s>(&self, b: &mut Block<'f, 's>) -> (OfNumbers, Value<'f, 's, &'static T>) {
        (OfNumbers, self.with(b, shared))
    }
}

links! { foreign, "The receiver of a method that Rust runs.";
    Found [T: Scalar] T => (ByValue<T, A>, Value<'f, 's, Dyn>), |found, b| (ByValue(PhantomData), found.with(b, itself));
    Shaped [] char => (ByValue<char, A>, Value<'f, 's, Dyn>), |found, b| (ByValue(PhantomData), found.with(b, itself));
    Shaped 'r [] &'r str => (ByReference<str, Shared>, Value<'f, 's, Dyn>), |found, b| (ByReference(PhantomData), found.with(b, view));
    Shaped 'r [T] &'r [T] => (ByReference<[T], Shared>, Value<'f, 's, Dyn>), |found, b| (ByReference(PhantomData), found.with(b, view));
    Shaped 'r [T] &'r mut [T] => (ByReference<[T], A::Through>, Value<'f, 's, Dyn>), |found, b| (ByReference(PhantomData), found.with(b, view));
    Stored [T: Element] T => (ByReference<T, A>, Value<'f, 's, Dyn>), |found, b| (ByReference(PhantomData), found.with(b, itself));
    Anything [T] T => (ByValue<T, A>, Value<'f, 's, Dyn>), |found, b| (ByValue(PhantomData), found.with(b, itself));
}

/// Holds for no type.
#[diagnostic::on_unimplemented(
    message = "an iterator of generated code does not have this method",
    label = "Rust cannot run it either, since the iterator exists only while generating",
    note = "write a `for` loop, or use one of the methods that `idom::manual::methods` lists"
)]
pub trait RustIterator<F> {}

impl<'f, 'c, T, A> Shaped<'_, Iter<'f, 'c, T>, Iter<'f, 'c, T>, A> {
    /// The methods of iterators.
    pub fn receiver(&self, _: &mut Block<'f, '_>) -> (OfIterators, Iter<'f, 'c, T>) {
        (OfIterators, self.iterator())
    }

    /// Gives the error message for any other. `F` stays unknown, so rustc says no more.
    pub fn foreign<F>(&self, _: impl RustIterator<F>) -> (F, ()) {
        unreachable!("no type has that trait")
    }
}
