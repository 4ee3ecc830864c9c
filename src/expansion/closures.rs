//! Closures, which are Rust closures that emit their body wherever they are called.
//!
//! Their parameters, like the parts of a pattern, are a list `(A, (B, ()))`, which has any length.

use super::Ops;
use super::values::{Any, Emitter, Retype};
use crate::{Block, Value};
use std::marker::PhantomData;

/// A list of types.
pub trait List {
    /// The list of their values.
    type Values<'f, 's>;

    /// Takes each from `next`.
    fn values<'f, 's>(next: &mut impl FnMut() -> Any<'f>) -> Self::Values<'f, 's>;
}

impl List for () {
    type Values<'f, 's> = ();

    fn values<'f, 's>(_: &mut impl FnMut() -> Any<'f>) -> Self::Values<'f, 's> {}
}

impl<T, Rest: List> List for (T, Rest) {
    type Values<'f, 's> = (Value<'f, 's, T>, Rest::Values<'f, 's>);

    fn values<'f, 's>(next: &mut impl FnMut() -> Any<'f>) -> Self::Values<'f, 's> {
        (next().into_scope(), Rest::values(next))
    }
}

/// A list of values.
pub trait Values<'f> {
    /// The list of their types.
    type Types;

    /// Adds each.
    fn push(self, all: &mut Vec<Any<'f>>);
}

impl<'f> Values<'f> for () {
    type Types = ();

    fn push(self, _: &mut Vec<Any<'f>>) {}
}

impl<'f, T, Rest: Values<'f>> Values<'f> for (Value<'f, '_, T>, Rest) {
    type Types = (T, Rest::Types);

    fn push(self, all: &mut Vec<Any<'f>>) {
        all.push(self.0.to());
        self.1.push(all);
    }
}

/// The values of a list `L`.
#[derive(Debug)]
pub struct Listed<'f, L> {
    values: Vec<Any<'f>>,
    never: Any<'f>,
    /// Whether these are the arguments of a copy of a closure.
    is_for_copy: bool,
    list: PhantomData<fn() -> L>,
}

impl<'f, L> Listed<'f, L> {
    pub(super) fn new(block: &Block<'f, '_>, values: Vec<Any<'f>>) -> Self {
        let never = block.never::<crate::Dyn>().to();
        Listed { values, never, is_for_copy: false, list: PhantomData }
    }

    /// Refuses to run a copy of a `move` closure that changes its variables, since it would share those.
    #[track_caller]
    pub fn has_state(&self, block: &mut Block<'f, '_>) {
        if self.is_for_copy {
            Emitter::new(block).refuse(
                "`clone` and `cycle` cannot copy a `move` closure that changes its own variables",
                "put the closure after them, or write the chain twice",
            );
        }
    }
}

/// Takes a list apart, in the scope of `block`.
pub fn split<'f, 's, L: List>(_: &Block<'f, 's>, list: Listed<'f, L>) -> L::Values<'f, 's> {
    let mut values = list.values.into_iter();
    L::values(&mut || values.next().unwrap_or(list.never))
}

/// A closure of the source, with the parameters `L`, whose body gives the handle `R`.
pub trait Body<'f, L, R>: Fn(&mut Block<'f, 'f>, Listed<'f, L>) -> R {}

impl<'f, L, R, F: Fn(&mut Block<'f, 'f>, Listed<'f, L>) -> R> Body<'f, L, R> for F {}

/// `body`, once rustc knows its signature.
pub fn closure<'f, L, R, F: Body<'f, L, R>>(_: &Block<'f, '_>, _: PhantomData<L>, body: F) -> F {
    body
}

impl<'f> Emitter<'_, 'f> {
    /// Emits a closure's body.
    pub fn run<L, R>(&mut self, body: &impl Body<'f, L, R>, args: &[Any<'f>]) -> R {
        let args = Listed { is_for_copy: self.runs_copies, ..Listed::new(self, args.to_vec()) };
        self.inline(|block| body(block, args))
    }

    /// The same for one that gives a value.
    pub fn invoke<L, R>(
        &mut self,
        body: &impl Body<'f, L, Value<'f, 'f, R>>,
        args: &[Any<'f>],
    ) -> Any<'f> {
        self.run(body, args).to()
    }
}

/// A closure that takes nothing and gives an `R`.
pub trait Body0<'f, R>: Body<'f, (), Value<'f, 'f, R>> {}
/// One that takes an `A`.
pub trait Body1<'f, A, R>: Body<'f, (A, ()), Value<'f, 'f, R>> {}
/// One that takes an `A` and a `B`.
pub trait Body2<'f, A, B, R>: Body<'f, (A, (B, ())), Value<'f, 'f, R>> {}

impl<'f, R, F: Body<'f, (), Value<'f, 'f, R>>> Body0<'f, R> for F {}
impl<'f, A, R, F: Body<'f, (A, ()), Value<'f, 'f, R>>> Body1<'f, A, R> for F {}
impl<'f, A, B, R, F: Body<'f, (A, (B, ())), Value<'f, 'f, R>>> Body2<'f, A, B, R> for F {}

/// A handle that can be given the scope `'s`.
pub trait Scoped<'s> {
    /// That.
    type Here;

    /// Itself.
    fn here(self) -> Self::Here;
}

impl<'f, 's, T> Scoped<'s> for Value<'f, 'f, T> {
    type Here = Value<'f, 's, T>;

    fn here(self) -> Self::Here {
        self.into_scope()
    }
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// Calls a closure of the source.
    #[track_caller]
    pub fn inline<V: Values<'f>, R: Scoped<'s>>(
        self,
        body: &impl Body<'f, V::Types, R>,
        args: V,
    ) -> R::Here {
        let mut values = Vec::new();
        args.push(&mut values);
        Emitter::new(self.0).run(body, &values).here()
    }
}
