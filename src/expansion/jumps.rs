//! Taking a value to a merge, a label or the function's end, and `?`.
//!
//! A merge always has the shape `(T,)`. For a bare `T` that is not inferred yet, rustc could not tell
//! what the merge gives, and would fall back to `i32` too early.

use super::Ops;
use super::methods::conversions::converted;
use super::pick::{Pick, Second, Third};
use super::values::{Any, Emitter, Retype};
use crate::types::Shape;
use crate::{Block, Label, Row, Value};
use idom_builder::engine::{Flat, Owned, duplicate, go_on, relabel};
use std::marker::PhantomData;

/// Holds for `()` if an arm that gives a `U` fits the others, which give a `T`.
#[diagnostic::on_unimplemented(
    message = "this gives `{U}`, where the other ways out give `{T}`",
    label = "every arm and `break` must give the same types",
    note = "a `;` at the end of an arm, or a missing `else`, gives `()`"
)]
pub trait Gives<T, U> {}

#[diagnostic::do_not_recommend]
impl<T> Gives<T, T> for () {}

/// The same for a jump that passes a `U`, where its label takes an `S`.
#[diagnostic::on_unimplemented(message = "expected `{S}`, found `{U}`", label = "expected `{S}`")]
pub trait Fits<S, U> {}

#[diagnostic::do_not_recommend]
impl<S> Fits<S, S> for () {}

/// Declares a trait for the handles whose type passes `$check`. With that check on the method itself,
/// rustc would infer the type before it looks at the argument, and report a bare mismatch.
macro_rules! carried {
    ($name:ident, $check:ident, $doc:literal) => {
        #[doc = $doc]
        #[diagnostic::on_unimplemented(
            message = "an iterator cannot leave the arm, the loop or the function that makes it",
            label = "this is an iterator",
            note = "consume it here, or choose the slice or the range first and iterate over that"
        )]
        pub trait $name<'f, T> {
            /// The value.
            fn value(self) -> Any<'f>;
        }

        impl<'f, U, T> $name<'f, T> for Value<'f, '_, U>
        where
            (): $check<T, U>,
        {
            fn value(self) -> Any<'f> {
                self.to()
            }
        }
    };
}

carried!(Joins, Gives, "What a merge of `T`s takes.");
carried!(Passes, Fits, "What a label that takes a `T` can be given.");

/// A block that is about to end.
#[derive(Debug)]
pub struct End<'f, 's>(pub Block<'f, 's>);

impl<'f> End<'f, '_> {
    /// Takes `value` to a merge.
    #[track_caller]
    pub fn join<T: Flat>(mut self, label: Label<'f, '_, (T,)>, value: impl Joins<'f, T>) {
        let e = &mut Emitter::new(&mut self.0);
        let leaves = e.spread(&[value.value()], <(T,)>::reprs());
        duplicate(e).jump(relabel::<Row, _>(label), leaves);
    }

    /// Returns, or goes to a labelled block.
    #[track_caller]
    pub fn jump<S: Shape>(mut self, label: Label<'f, '_, S>, value: impl Passes<'f, S>) {
        let e = &mut Emitter::new(&mut self.0);
        let leaves = e.arguments::<S>(value.value());
        duplicate(e).jump(relabel::<Row, _>(label), leaves);
    }
}

/// The type that a function returns.
pub fn returned<R>(_: Label<'_, '_, R>) -> PhantomData<R> {
    PhantomData
}

/// The type that a closure gives.
pub fn joined<R>(_: Label<'_, '_, (R,)>) -> PhantomData<R> {
    PhantomData
}

/// What `?` takes.
#[diagnostic::on_unimplemented(
    message = "`?` cannot be applied to a `{Self}`",
    label = "not an `Option` or a `Result`",
    note = "to fail while generating, put the `?` inside `host!(...)`"
)]
pub trait Try {
    /// What it goes on with.
    type Output;
    /// Itself. Where the bound fails this is unknown, so no other error follows.
    type Checked;
}

#[diagnostic::do_not_recommend]
impl<T> Try for Option<T> {
    type Output = T;
    type Checked = Self;
}

#[diagnostic::do_not_recommend]
impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Checked = Self;
}

/// What `?` takes in a function that returns `R`, with no conversion.
#[diagnostic::on_unimplemented(
    message = "`?` on a `{Self}` cannot leave a function that returns `{R}`",
    note = "return an `Option` or a `Result`, or handle the failure with `let ... else` or `unwrap_or`",
    note = "`ok_or` makes a `Result` of an `Option`, `ok` does the reverse, and `map_err` changes the error"
)]
pub trait Leaves<R> {}

#[diagnostic::do_not_recommend]
impl<T, U> Leaves<Option<U>> for Option<T> {}

#[diagnostic::do_not_recommend]
impl<T, U, E> Leaves<Result<U, E>> for Result<T, E> {}

type Tried<'f, 's, X, R> = (Value<'f, 's, X>, PhantomData<R>);

impl<X: Leaves<R>, R> Pick<Tried<'_, '_, X, R>, ()> {
    /// Chooses to keep the error.
    pub fn failure<O>(&self, ops: O) -> O {
        ops
    }
}

impl<T, U, E, F: From<E>> Second<Tried<'_, '_, Result<T, E>, Result<U, F>>, ()> {
    /// Chooses to convert it.
    pub fn failure<'b, 'f, 's, const UNSAFE: bool>(
        &self,
        ops: Ops<'b, 'f, 's, UNSAFE>,
    ) -> Converting<'b, 'f, 's> {
        Converting(ops.0)
    }
}

impl<X> Third<X, ()> {
    /// Chooses the error message.
    pub fn failure<O>(&self, ops: O) -> O {
        ops
    }
}

/// The `?` that converts its error.
#[derive(Debug)]
pub struct Converting<'b, 'f, 's>(&'b mut Block<'f, 's>);

methods! { [] Converting<'_, 'f, 's>:
    fn residual[T, U, E: Owned, F: Owned + From<E>](e; _result: PhantomData<Result<U, F>>, tried: Value<'f, '_, Result<T, E>>) -> Result<U, F> {
        let error = e.error(tried.to());
        let error = converted::<E, F>(e, error, F::from);
        e.result(e.value(false), e.absent(), error)
    }
}

methods! {
    fn tried[X: Try](_e, tried: X) -> X::Checked { tried.to::<crate::Dyn>() }
    fn goes_on[X: Try](e, tried: X) -> bool { e.holds(tried.to()) }
    fn output[X: Try](e, tried: X) -> X::Output { e.settled(e.payload(tried.to())) }

    // With `R` second, rustc would infer it from `X`, and report a bare mismatch.
    fn residual[X: Leaves<R>, R](e; _result: PhantomData<R>, tried: Value<'f, '_, X>) -> R {
        e.tuple(&[e.value(false).to(), e.member(tried.to(), 1), e.absent()])
    }

    fn never[T](e) -> T { e.never::<crate::Dyn>() }
    fn unit(e) -> () { e.unit() }
    fn nothing(e; _value: impl Joins<'f, ()>) -> () { e.unit() }
}

impl<'b, 'f, 's, const UNSAFE: bool> Ops<'b, 'f, 's, UNSAFE> {
    /// A label for the `else` of a `let`, which never comes back.
    #[track_caller]
    pub fn otherwise(self) -> Label<'f, 's> {
        relabel(Emitter::new(self.0).target("else"))
    }

    /// Opens its block, beside the open one.
    pub fn beside(self, label: Label<'f, '_>) -> Block<'f, 'b> {
        let mut block = duplicate(self.0);
        go_on(&mut block, relabel(label));
        block
    }

    /// Jumps to `label` if `condition` equals `when`.
    #[track_caller]
    pub fn branch(self, condition: Value<'f, '_, bool>, when: bool, label: Label<'f, '_>) {
        if when {
            self.0.jump_if(condition, label, ());
        } else {
            self.0.jump_unless(condition, label, ());
        }
    }
}
