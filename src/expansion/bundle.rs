//! What an expression gives: `()`, one value, or a tuple.
//!
//! A join always has a tuple's shape, `(T,)` included. For a bare `T` that is not inferred yet,
//! rustc could not tell what the join gives, and would fall back to `i32` too early.

use super::Ops;
use crate::types::{Args, Type};
use crate::{Block, Dyn, Label, Row, Value};

/// The handles that one expression gives.
pub trait Bundle<'f, 's>: Sized {
    /// The type that the expression would have in Rust.
    type Plain;

    /// A stand-in, for unreachable code.
    fn never(block: &Block<'f, 's>) -> Self;

    /// Gives the IR the source's name, if there is a single value to bear it.
    fn named(self, _: &Block<'f, 's>, _: &'static str) -> Self {
        self
    }
}

/// A [`Bundle`] as a tuple.
pub trait Pack {
    /// The same, with a lone value put in a tuple.
    type Tuple;

    /// Converts to that.
    fn pack(self) -> Self::Tuple;
}

/// A [`Bundle`] that can go to a join of shape `S`.
#[diagnostic::on_unimplemented(
    message = "this gives `{Self}`, where the other ways out give `{S}`",
    label = "every arm and `break` must give the same types",
    note = "a `;` at the end of an arm, or a missing `else`, gives `()`; tuples do not nest"
)]
pub trait Gives<'f, S> {
    /// Itself, as a jump's arguments.
    fn args(self) -> impl Args<'f, S>;
}

#[diagnostic::do_not_recommend]
impl<'f, S, B: Pack<Tuple: Args<'f, S>>> Gives<'f, S> for B {
    fn args(self) -> impl Args<'f, S> {
        self.pack()
    }
}

/// [`Args`], with a message that leaves out how it is implemented.
#[diagnostic::on_unimplemented(
    message = "expected `{S}`, found `{Self}`",
    label = "expected `{S}`"
)]
pub trait Fits<'f, S> {
    /// Itself.
    fn args(self) -> impl Args<'f, S>;
}

#[diagnostic::do_not_recommend]
impl<'f, S, A: Args<'f, S>> Fits<'f, S> for A {
    fn args(self) -> impl Args<'f, S> {
        self
    }
}

/// What a join gives.
pub trait Joined {
    /// The same, with a lone value taken out of its tuple.
    type Bundle;

    /// Converts to that.
    fn unpack(self) -> Self::Bundle;
}

impl<'f, 's, T: Type> Bundle<'f, 's> for Value<'f, 's, T> {
    type Plain = T;

    fn never(block: &Block<'f, 's>) -> Self {
        block.never()
    }

    fn named(self, block: &Block<'f, 's>, name: &'static str) -> Self {
        block.name_value(self, name)
    }
}

impl<T> Pack for Value<'_, '_, T> {
    type Tuple = (Self,);

    fn pack(self) -> (Self,) {
        (self,)
    }
}

impl<A> Joined for (A,) {
    type Bundle = A;

    fn unpack(self) -> A {
        self.0
    }
}

macro_rules! tuple {
    ($($t:ident $u:ident $v:ident),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<'f, 's, $($t: Bundle<'f, 's>),*> Bundle<'f, 's> for ($($t,)*) {
            type Plain = ($($t::Plain,)*);

            fn never(block: &Block<'f, 's>) -> Self {
                ($($t::never(block),)*)
            }
        }

        impl<$($t),*> Pack for ($($t,)*) {
            type Tuple = Self;

            fn pack(self) -> Self {
                self
            }
        }

        impl<$($t),*> Joined for ($($t,)*) {
            type Bundle = Self;

            fn unpack(self) -> Self {
                self
            }
        }
    };
}

tuple!();
for_each_tuple!(tuple);

impl<'f, 's> Bundle<'f, 's> for Vec<Value<'f, 's>> {
    type Plain = Row;

    fn never(_: &Block<'f, 's>) -> Self {
        Vec::new()
    }
}

/// The result of a construct, from what its guard's `end` gave.
pub fn unpack<J: Joined>(joined: J) -> J::Bundle {
    joined.unpack()
}

/// Nothing, typed so that rustc can check that a `match` on `bundle` covers every case.
pub fn witness<'f, 's, B: Bundle<'f, 's>>(_: &Block<'f, 's>, _: &B) -> Option<B::Plain> {
    None
}

/// The `N` results of a call whose signature is known only now. If it has another number, they are
/// stand-ins, whose use the seal refuses.
pub fn row<'f, 's, const N: usize>(
    block: &Block<'f, 's>,
    values: Vec<Value<'f, 's>>,
) -> [Value<'f, 's, Dyn>; N] {
    values.try_into().unwrap_or([block.never(); N])
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// `let name = bundle`.
    pub fn bind<B: Bundle<'f, 's>>(self, bundle: B, name: &'static str) -> B {
        bundle.named(self.0, name)
    }

    /// What an arm gives that never ends.
    pub fn never<B: Bundle<'f, 's>>(self) -> B {
        B::never(self.0)
    }
}

/// A block that is about to end.
#[derive(Debug)]
pub struct End<'f, 's>(pub Block<'f, 's>);

impl<'f> End<'f, '_> {
    /// Takes `bundle` to a join.
    #[track_caller]
    pub fn join<S>(self, label: Label<'f, '_, S>, bundle: impl Gives<'f, S>) {
        self.0.jump(label, bundle.args());
    }

    /// Returns, or goes to a labelled block.
    #[track_caller]
    pub fn jump<S>(self, label: Label<'f, '_, S>, args: impl Fits<'f, S>) {
        self.0.jump(label, args.args());
    }
}
