//! Names that mean more than one thing, such as `swap` or `splat`.
//!
//! The macros see no types, so the expansion asks rustc: `pick(&x).name(ops)` gives the operations
//! that suit `x`. A method is tried on [`Pick`] first, and exists there only for the types that it
//! suits. For any other, rustc follows `Deref` to [`Second`], and then to [`Third`]. A type that is
//! not inferred yet takes the first that it could.

use super::Ops;
use super::atomics::AtomicOps;
use super::places::{Sequence, SequenceOps};
use super::vectors::VectorOps;
use crate::Value;
use crate::types::{Comparable, Vector};
use std::marker::PhantomData;
use std::ops::Deref;

/// Looks at the type of a receiver or a callee. A choice may infer `R`, and otherwise makes it `()`.
pub fn pick<X, R>(_: &X) -> Pick<X, R> {
    Pick(Second(Third(PhantomData)))
}

/// The first choice for an `X`.
#[derive(Debug)]
pub struct Pick<X, R>(Second<X, R>);

/// The second choice.
#[derive(Debug)]
pub struct Second<X, R>(Third<X, R>);

/// The last choice.
#[derive(Debug)]
pub struct Third<X, R>(PhantomData<(X, R)>);

impl<X, R> Deref for Pick<X, R> {
    type Target = Second<X, R>;

    fn deref(&self) -> &Second<X, R> {
        &self.0
    }
}

impl<X, R> Deref for Second<X, R> {
    type Target = Third<X, R>;

    fn deref(&self) -> &Third<X, R> {
        &self.0
    }
}

macro_rules! choices {
    ($([$($generics:tt)*] $choice:ty: $name:ident => $ops:ident;)*) => {$(
        impl<$($generics)*> $choice {
            #[doc = concat!("Chooses [`", stringify!($ops), "`].")]
            pub fn $name<'b, 'f, 's, const UNSAFE: bool>(
                &self,
                ops: Ops<'b, 'f, 's, UNSAFE>,
            ) -> $ops<'b, 'f, 's, UNSAFE> {
                $ops(ops.0)
            }
        }
    )*};
}

choices! {
    [T: Comparable] Pick<Value<'_, '_, T>, ()>: number => Ops;
    [V: Vector] Second<Value<'_, '_, V>, ()>: number => VectorOps;
    [X] Third<X, ()>: number => Ops;

    [P: Sequence] Pick<Value<'_, '_, P>, ()>: place => SequenceOps;
    [X] Third<X, ()>: place => AtomicOps;
}
