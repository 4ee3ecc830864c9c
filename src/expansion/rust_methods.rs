//! Methods that Rust runs: those of the user's own types, and those that the language lacks.
//!
//! The macro writes a closure that calls the method, and that is imported. Where the language has a
//! method of the same name, rustc decides which is meant, and the closure of the other is given a
//! receiver that has every such method and does nothing.

use super::Ops;
use super::calls::call_direct;
use super::pick::{Pick, Second};
use super::receivers::{
    Access, Fixed, Of, OfDyn, OfIterators, OfNumbers, OfRanges, OfSlices, OfVectors, Shared,
    Unique, Writable,
};
use super::values::{Any, Emitter, Retype};
use crate::types::{MaskFor, Parameter, Params, Returns, Shape};
use crate::{Block, Value};
use idom_builder::engine::{Owned, ValueFn, import_value_once};
use std::marker::PhantomData;

/// A receiver that Rust is given a reference to.
#[derive(Debug)]
pub struct ByReference<T: ?Sized, A>(pub(super) PhantomData<fn(&T) -> A>);

/// A receiver that Rust is given a copy of. If it can be written, that is copied back.
#[derive(Debug)]
pub struct ByValue<T, A>(pub(super) PhantomData<fn() -> (T, A)>);

/// The type of such a receiver.
#[diagnostic::on_unimplemented(
    message = "generated code cannot call a method of a `{Self}`",
    label = "Rust cannot be given a copy of this method's receiver",
    note = "to use an `#[idom(opaque)]` field, pass its struct to a Rust function or method"
)]
pub trait Copied: Owned {}

#[diagnostic::do_not_recommend]
impl<T: Owned> Copied for T {}

/// Marks an argument that the source shows to be a number, though its type may not be inferred yet.
#[derive(Debug)]
pub struct Number;

/// Marks any other argument, which may borrow.
#[derive(Debug)]
pub struct Unknown;

/// One of those marks, for an argument of type `T`.
pub trait Argument<T> {
    /// What Rust is given.
    type Given<'a>;
}

impl<T> Argument<T> for Number {
    type Given<'a> = T;
}

impl<T: Parameter> Argument<T> for Unknown {
    type Given<'a> = T::Argument<'a>;
}

/// An access that a Rust reference can have.
pub trait Lends: Access {
    /// Whether Rust may change the value.
    const WRITES: bool = false;

    /// The reference.
    fn lend<T>(value: &mut T) -> Self::Ref<'_, T>;
}

impl Lends for Shared {
    fn lend<T>(value: &mut T) -> &T {
        value
    }
}

impl Lends for Fixed {
    fn lend<T>(value: &mut T) -> &T {
        value
    }
}

impl Lends for Unique {
    const WRITES: bool = true;

    fn lend<T>(value: &mut T) -> &mut T {
        value
    }
}

/// Imports `function`, and calls it.
#[track_caller]
pub fn import_and_call<'f, P: Params, R: Returns>(
    e: &mut Emitter<'_, 'f>,
    name: &'static str,
    function: impl ValueFn<P, R>,
    args: &[Any<'f>],
) -> Any<'f> {
    let func = import_value_once(e.module(), name, function);
    let leaves = e.spread(args, <P as Shape>::reprs());
    call_direct::<R>(e, func.into_dyn(), leaves)
}

/// The receiver of a closure that is never called, whose method has `ARITY` arguments.
#[derive(Clone, Copy, Debug)]
pub struct Unused<const ARITY: usize>;

/// The methods of the user's own type that have `ARITY` arguments. Each only hands those on.
#[derive(Debug)]
pub struct Postponed<const ARITY: usize>;

macro_rules! arities {
    ($($call:ident ($($t:ident $m:ident $v:ident),*) $params:ty;)*) => {$(
        impl<T: ?Sized + 'static, A: Access> ByReference<T, A> {
            /// Calls `method` on the receiver.
            #[track_caller]
            pub fn $call<'f, 's, $($t, $m: Argument<$t>,)* R: Returns, F>(
                &self,
                b: &mut Block<'f, 's>,
                (receiver, $($v,)*): (Value<'f, '_>, $(Value<'f, '_, $t>,)*),
                _: ($($m,)*),
                name: &'static str,
                method: F,
            ) -> Value<'f, 's, R>
            where
                F: for<'a> Fn(A::Ref<'a, T>, $($m::Given<'a>),*) -> R + ValueFn<$params, R>,
                $params: Params,
            {
                import_and_call(&mut Emitter::new(b), name, method, &[receiver.to(), $($v.to()),*]).into_scope()
            }
        }

        impl<T, A: Lends> ByValue<T, A> {
            /// Calls `method` on the receiver.
            #[track_caller]
            pub fn $call<'f, 's, $($t: Owned, $m,)* R: Owned>(
                &self,
                b: &mut Block<'f, 's>,
                (receiver, $($v,)*): (Value<'f, '_>, $(Value<'f, '_, $t>,)*),
                _: ($($m,)*),
                name: &'static str,
                method: impl for<'a> Fn(A::Ref<'a, T>, $($t),*) -> R + Send + Sync + 'static,
            ) -> Value<'f, 's, R>
            where
                T: Copied,
            {
                let e = &mut Emitter::new(b);
                let shim = move |(mut this, (), $($v,)*): (T, (), $($t,)*)| (method(A::lend(&mut this), $($v),*), this);
                let args = [e.get(receiver.to()), e.unit(), $($v.to()),*];
                let both = import_and_call::<((T, (), $($t,)*),), _>(e, name, shim, &[e.tuple(&args)]);
                if A::WRITES {
                    e.put(receiver.to(), e.member(both, 1));
                }
                e.member(both, 0).into_scope()
            }
        }
    )*};
}

arities! {
    call0 () A::Ref<'static, T>;
    call1 (B BMark b1) (A::Ref<'static, T>, B);
    call2 (B BMark b1, C CMark c) (A::Ref<'static, T>, B, C);
    call3 (B BMark b1, C CMark c, D DMark d) (A::Ref<'static, T>, B, C, D);
    call4 (B BMark b1, C CMark c, D DMark d, E EMark e1) (A::Ref<'static, T>, B, C, D, E);
    call5 (B BMark b1, C CMark c, D DMark d, E EMark e1, G GMark g) (A::Ref<'static, T>, B, C, D, E, G);
    call6 (B BMark b1, C CMark c, D DMark d, E EMark e1, G GMark g, I IMark i)
        (A::Ref<'static, T>, B, C, D, E, G, I);
}

/// A mask, whose `set` is the language's own, though many of users' types have one too.
#[derive(Debug)]
pub struct OfMask<M, A>(PhantomData<fn() -> (M, A)>);

impl<M: MaskFor<M>, A, V> Pick<(ByValue<M, A>, V), ()> {
    /// The receiver of `set` is a mask.
    pub fn or_mask(&self, (_, place): (ByValue<M, A>, V)) -> (OfMask<M, A>, V) {
        (OfMask(PhantomData), place)
    }
}

impl<X> Second<X, ()> {
    /// It is not.
    pub fn or_mask(&self, found: X) -> X {
        found
    }
}

impl<M: MaskFor<M>, A> OfMask<M, A> {
    /// `mask.set(lane, value)`.
    #[track_caller]
    pub fn call2<'f, 's, Marks>(
        &self,
        b: &mut Block<'f, 's>,
        (place, lane, value): (Value<'f, '_>, Value<'f, '_, usize>, Value<'f, '_, bool>),
        _: Marks,
        _: &str,
        _: fn(&Unused<2>, (), ()),
    ) -> Value<'f, 's, ()>
    where
        A: Writable,
    {
        let e = &mut Emitter::new(b);
        let lane = e.lane_place(place.to(), lane.to());
        e.put(lane, value.to());
        e.unit().into_scope()
    }
}

impl Unused<2> {
    /// Does nothing.
    pub fn set(self, _: (), _: ()) {}
}

macro_rules! postponing {
    ($([$($generics:tt)*] $family:ty;)*) => {$(
        impl<$($generics)*> $family {
            postponing!(numeric lanewise iterating other);
        }
    )*};
    ($($group:ident)*) => {$(
        /// Leaves the method to Rust.
        pub fn $group<const ARITY: usize, const UNSAFE: bool>(&self, _: Ops<'_, '_, '_, UNSAFE>) -> Postponed<ARITY> {
            Postponed
        }
    )*};
}

postponing! {
    [T: ?Sized, A] ByReference<T, A>;
    [T, A] ByValue<T, A>;
}

macro_rules! families {
    ($($family:ident $(<$t:ident>)?),*) => {$(
        impl$(<$t>)? $family$(<$t>)? {
            families!(call0 0: ; call1 1: (); call2 2: (), (););
        }
    )*};
    ($($call:ident $arity:literal: $($unit:ty),*;)*) => {$(
        /// What the language's own method has given.
        pub fn $call<R, M>(&self, _: &mut Block<'_, '_>, result: R, _: M, _: &str, _: fn(&Unused<$arity>, $($unit),*)) -> R {
            result
        }
    )*};
}

families!(OfNumbers, OfVectors, OfDyn, OfSlices, OfIterators, OfRanges<T>, Of<T>);

macro_rules! common_names {
    ($($arity:literal $name:ident $own:ident ($($t:ident $v:ident),*);)*) => {$(
        #[allow(clippy::should_implement_trait, clippy::wrong_self_convention, clippy::len_without_is_empty)]
        impl Unused<$arity> {
            /// Does nothing.
            pub fn $name<$($t),*>(self, $(_: $t),*) {}
        }

        #[allow(clippy::should_implement_trait, clippy::wrong_self_convention)]
        impl Postponed<$arity> {
            /// The receiver and the arguments.
            pub fn $own<R, $($t),*>(self, receiver: R, $($v: $t),*) -> (R, $($t,)*) {
                (receiver, $($v,)*)
            }
        }
    )*};
}

idom_macros::common_methods!(common_names);
