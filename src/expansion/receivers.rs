//! Rust's automatic dereferencing, and which methods a receiver has.
//!
//! Both depend on types, so they work as [`pick`](super::pick) does: each is a chain of `Deref`s, and
//! rustc stops at the first link whose bounds hold. A type that is not inferred yet stops at the first
//! link of all, which is that of numbers.

use super::Ops;
use super::aggregates::Derived;
use super::capture::Rust;
use super::iterators::{Iter, Iterators};
use super::methods::slices::Slices;
use super::methods::vectors::VectorOps;
use super::rust_methods::{ByReference, ByValue};
use super::values::{Any, Emitter, Retype, Saved};
use crate::types::{Address, AtomicRef, Lanewise, Num, Scalar, Vector};
use crate::{Block, Dyn, Element, Value, Var};
use std::marker::PhantomData;
use std::ops::{Deref, Range, RangeFrom, RangeInclusive};

/// What may be done with a place.
pub trait Access {
    /// The reference to it, or the raw pointer.
    type Ref<'a, T: ?Sized + 'a>;
    /// What may be done through a `&mut` that lies there.
    type Through: Access;
}

macro_rules! accesses {
    ($($name:ident = $reference:ty, $through:ident, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[derive(Debug)]
        pub enum $name {}

        impl Access for $name {
            type Ref<'a, T: ?Sized + 'a> = $reference;
            type Through = $through;
        }
    )*};
}

accesses! {
    Shared = &'a T, Shared, "It is behind a `&`.";
    Fixed = &'a T, Unique, "It is a temporary, or a name that is not `mut`.";
    Unique = &'a mut T, Unique, "It can be written.";
    RawShared = *const T, RawShared, "It is behind a `*const`.";
    RawUnique = *mut T, RawUnique, "It is behind a `*mut`.";
}

/// The access that `&mut` needs.
#[diagnostic::on_unimplemented(
    message = "cannot borrow this as mutable",
    label = "it is not `mut`, or is behind a `&`",
    note = "declare it with `let mut`, or take a `&mut` to it"
)]
pub trait Writable: Access {}

#[diagnostic::do_not_recommend]
impl Writable for Unique {}

/// A reference to what has a size.
pub trait Reference {
    /// What it leads to.
    type Target;
    /// The access to that, where the reference itself has `A`.
    type Access<A: Access>: Access;
}

impl<T> Reference for &T {
    type Target = T;
    type Access<A: Access> = Shared;
}

impl<T> Reference for &mut T {
    type Target = T;
    type Access<A: Access> = A::Through;
}

/// What an expression or a name gives.
pub trait Handle<'f> {
    /// Its type in the source.
    type Type;
    /// The access to it.
    type Access: Access;

    /// Its place.
    fn place(&self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.never()
    }

    /// The place that `depth` references lead to.
    fn behind(&self, e: &mut Emitter<'_, 'f>, depth: u8) -> Any<'f> {
        let place = self.place(e);
        (0..depth).fold(place, |place, _| e.view(place))
    }
}

impl<'f, T> Handle<'f> for Value<'f, '_, T> {
    type Type = T;
    type Access = Fixed;

    fn place(&self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.borrow(self.to())
    }

    fn behind(&self, e: &mut Emitter<'_, 'f>, depth: u8) -> Any<'f> {
        if depth == 0 {
            self.place(e)
        } else {
            (1..depth).fold(self.to(), |place, _| e.view(place))
        }
    }
}

impl<'f, T> Handle<'f> for Var<'f, '_, T> {
    type Type = T;
    type Access = Unique;

    fn place(&self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.place_of(*self)
    }
}

impl<'f, T> Handle<'f> for Iter<'f, '_, T> {
    type Type = Self;
    type Access = Unique;
}

impl<T: ?Sized> Handle<'_> for Rust<'_, T> {
    type Type = Self;
    type Access = Fixed;
}

/// Declares the links of a chain, each of which derefs to the next.
macro_rules! chain {
    ([$($generic:ident),*] $link:ident => $end:ty) => {
        /// A link of a chain.
        #[derive(Debug)]
        pub struct $link<'h, $($generic),*>($end);
    };
    ([$($generic:ident),*] $link:ident $next:ident $($rest:ident)* => $end:ty) => {
        chain!([$($generic),*] $link => $next<'h, $($generic),*>);
        chain!([$($generic),*] $next $($rest)* => $end);

        impl<'h, $($generic),*> Deref for $link<'h, $($generic),*> {
            type Target = $next<'h, $($generic),*>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    };
}

chain!([H, T, A] Number0 Number1 Number2 Behind3 Behind2 Behind1 Behind0 => (&'h H, PhantomData<(T, A)>));

/// Looks through the references that `handle` is.
pub fn follow<'h, 'f, H: Handle<'f>>(handle: &'h H) -> Number0<'h, H, H::Type, H::Access> {
    Number0(Number1(Number2(Behind3(Behind2(Behind1(Behind0((handle, PhantomData))))))))
}

impl<'h, H, T, A> Behind0<'h, H, T, A> {
    fn at<U, B>(&self, depth: u8) -> Found<'h, H, U, B> {
        let end = Anything((self.0.0, depth, PhantomData));
        Found(Shaped(Numeric(Vectors(Lanes(Atomics(Owned(Stored(end))))))))
    }
}

type Target<T> = <T as Reference>::Target;
type Through<T, A> = <T as Reference>::Access<A>;
type Through2<T, A> = Through<Target<T>, Through<T, A>>;

macro_rules! depths {
    ($($link:ident [$($bound:tt)*] $depth:literal => $target:ty, $access:ty;)*) => {$(
        impl<'h, H, T: $($bound)*, A: Access> $link<'h, H, T, A> {
            /// The place at their end.
            pub fn end(&self) -> Found<'h, H, $target, $access> {
                self.at($depth)
            }

            /// The value there.
            #[track_caller]
            pub fn value<'f, 's>(&self, b: &mut Block<'f, 's>) -> Value<'f, 's, $target>
            where
                H: Handle<'f>,
            {
                self.end().with(b, |e, place| e.get(place))
            }

            /// The same, for use at once.
            #[track_caller]
            pub fn view<'f, 's>(&self, b: &mut Block<'f, 's>) -> Value<'f, 's, $target>
            where
                H: Handle<'f>,
            {
                self.end().with(b, view)
            }
        }
    )*};
}

depths! {
    Number0 [Lanewise] 0 => T, A;
    Number1 [Reference<Target: Lanewise>] 1 => Target<T>, Through<T, A>;
    Number2 [Reference<Target: Reference<Target: Lanewise>>] 2 => Target<Target<T>>, Through2<T, A>;
    Behind3 [Reference<Target: Reference<Target: Reference>>] 3
        => Target<Target<Target<T>>>, Through<Target<Target<T>>, Through2<T, A>>;
    Behind2 [Reference<Target: Reference>] 2 => Target<Target<T>>, Through2<T, A>;
    Behind1 [Reference] 1 => Target<T>, Through<T, A>;
    Behind0 [Sized] 0 => T, A;
}

chain!([H, T, A] Found Shaped Numeric Vectors Lanes Atomics Owned Stored Anything => (&'h H, u8, PhantomData<(T, A)>));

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

    /// Reads a receiver that the arguments may change.
    #[track_caller]
    pub fn save(&self, b: &mut Block<'f, '_>) -> Option<Saved<'f>> {
        let place: Value<'f, '_> = self.with(b, itself);
        Emitter::new(b).save(place.to())
    }

    /// Runs `then` on the place.
    #[track_caller]
    fn with<'s, U>(
        &self,
        b: &mut Block<'f, 's>,
        then: impl FnOnce(&mut Emitter<'_, 'f>, Any<'f>) -> Any<'f>,
    ) -> Value<'f, 's, U> {
        let e = &mut Emitter::new(b);
        let place = self.0.0.behind(e, self.0.1);
        then(e, place).into_scope()
    }
}

/// A receiver that is neither a number nor a sequence: the place of a `T`.
#[derive(Debug)]
pub struct Receiver<'f, T, A>(pub(super) Any<'f>, pub(super) Reach, PhantomData<fn() -> (T, A)>);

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
pub struct Methods<'b, 'f, 's, T>(pub(super) &'b mut Block<'f, 's>, PhantomData<fn() -> T>);

impl<'b, 'f, 's, T> Methods<'b, 'f, 's, T> {
    pub(super) fn new(block: &'b mut Block<'f, 's>) -> Self {
        Methods(block, PhantomData)
    }
}

/// The few methods of slices that an atomic has too. rustc quotes this name for any other.
#[derive(Debug)]
pub struct ScalarValue<'b, 'f, 's, const UNSAFE: bool>(pub(super) &'b mut Block<'f, 's>);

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

/// Defines a method of some links.
macro_rules! links {
    ($name:ident, $doc:literal; $($link:ident $($lifetime:lifetime)? [$($generics:tt)*] $t:ty => $result:ty, |$found:ident, $b:pat_param| $body:expr;)*) => {$(
        impl<'h, 'f, $($lifetime,)? H: Handle<'f>, A: Access, $($generics)*> $link<'h, H, $t, A> {
            #[doc = $doc]
            #[track_caller]
            #[allow(clippy::type_complexity)]
            pub fn $name<'a, 's>(&self, $b: &mut Block<'f, 's>) -> $result
            where
                $t: 'a,
            {
                let $found = self;
                $body
            }
        }
    )*};
}

fn view<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    e.view(place)
}

fn itself<'f>(_: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    place
}

fn shared<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    e.shared(place)
}

fn reborrow<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    let slice = e.view(place);
    e.shared(slice)
}

type Reborrowed<'a, A, T> = <<A as Access>::Through as Access>::Ref<'a, T>;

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

fn borrowing<R, A>(reference: R) -> Borrowing<R, A> {
    Borrowing(reference, PhantomData)
}

links! { borrow_mut, "`&mut place`.";
    Found [T: Scalar] T => Borrowing<Value<'f, 's, &'a mut T>, A>, |found, b| borrowing(found.with(b, itself));
    Shaped [] Dyn => Borrowing<Value<'f, 's, Dyn>, Unique>, |found, b| borrowing(found.with(b, view));
    Shaped 'r [T] &'r mut [T] => Borrowing<Value<'f, 's, &'a mut [T]>, A::Through>, |found, b| borrowing(found.with(b, view));
    Anything [T] T => Borrowing<Value<'f, 's, &'a mut T>, A>, |found, b| borrowing(found.with(b, itself));
}

impl<'f, 'c, T, A> Shaped<'_, Iter<'f, 'c, T>, Iter<'f, 'c, T>, A> {
    fn iterator(&self) -> Iter<'f, 'c, T> {
        let end: &Anything<'_, _, _, _> = self;
        end.0.0.clone()
    }

    /// `&mut iterator`.
    pub fn borrow_mut(&self, _: &mut Block<'f, '_>) -> Borrowing<Iter<'f, 'c, T>, Unique> {
        borrowing(self.iterator().lent())
    }

    /// The methods of iterators.
    pub fn receiver(&self, _: &mut Block<'f, '_>) -> (OfIterators, Iter<'f, 'c, T>) {
        (OfIterators, self.iterator())
    }
}

impl<'f, const UNSAFE: bool> Ops<'_, 'f, '_, UNSAFE> {
    /// Gives a method the receiver as it was before the arguments.
    #[track_caller]
    pub fn rewind(self, saved: Option<Saved<'f>>) -> Option<Saved<'f>> {
        Some(Emitter::new(self.0).rewind(saved?))
    }

    /// Undoes that.
    #[track_caller]
    pub fn restore(self, saved: Option<Saved<'f>>) {
        if let Some(saved) = saved {
            Emitter::new(self.0).restore(saved);
        }
    }

    /// Has rustc check that a `&mut` may be taken.
    pub fn granted<R>(self, borrowing: Borrowing<R, impl Writable>) -> R {
        borrowing.0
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
