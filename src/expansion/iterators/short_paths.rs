//! Calls such as `iter::once(x)`, where `iter` may be Rust's module or a user's own.
//!
//! No import returns one of Rust's iterators, so the function's signature tells them apart.

use super::super::Ops;
use super::super::calls::{Given, Item, Whole};
use super::super::pick::{Pick, Second};
use super::super::places::Sequence;
use super::super::values::{Emitter, Retype};
use super::{IntoIter, Iter, elements};
use crate::Value;
use std::iter::{Once, Repeat, RepeatN, Zip};
use std::marker::PhantomData;

/// The call of the function of Rust that gives an `R`.
#[derive(Debug)]
pub struct Making<'b, 'f, 's, R, const UNSAFE: bool>(Ops<'b, 'f, 's, UNSAFE>, PhantomData<R>);

/// An argument of type `T`, in any form that it takes on its way to a call.
pub trait Argument<'f, T>: Given<'f> {}

impl<'f, T> Argument<'f, T> for Value<'f, '_, T> {}
impl<'f, T> Argument<'f, T> for Item<'f, '_, T> {}
impl<'f, T> Argument<'f, T> for Whole<'f, '_, T> {}

#[diagnostic::do_not_recommend]
impl<'f: 'c, 'c, S: Sequence> IntoIter<'f, 'c> for Whole<'f, '_, S> {
    type Item = S::Place;

    fn iterate(self, e: &mut Emitter<'_, 'f>) -> Iter<'f, 'c, S::Place> {
        Iter::new(elements(e, self.value()))
    }
}

macro_rules! choices {
    ($($name:ident [$($t:ident)?] ($($param:ty),*) -> $result:ty;)*) => {$(
        impl<F: Fn($($param),*) -> $result, $($t)?> Pick<F, $result> {
            /// Chooses the iterator.
            pub fn $name<'b, 'f, 's, const UNSAFE: bool>(
                &self,
                ops: Ops<'b, 'f, 's, UNSAFE>,
            ) -> Making<'b, 'f, 's, $result, UNSAFE> {
                Making(ops, PhantomData)
            }
        }

        impl<F> Second<F, ()> {
            /// Chooses an ordinary call.
            pub fn $name<O>(&self, ops: O) -> O {
                ops
            }
        }
    )*};
}

/// What `zip` is taken to be given, since the iterators of generated code are not Rust's.
type Units = Once<()>;

choices! {
    once [T] (T) -> Once<T>;
    repeat_forever [T] (T) -> Repeat<T>;
    repeat_n [T] (T, usize) -> RepeatN<T>;
    zip [] (Units, Units) -> Zip<Units, Units>;
}

impl<'f, T, const UNSAFE: bool> Making<'_, 'f, '_, Once<T>, UNSAFE> {
    /// `iter::once(item)`.
    #[track_caller]
    pub fn call<F>(self, _: &F, _: &str, (item,): (impl Argument<'f, T>,)) -> Iter<'f, 'f, T> {
        self.0.once(item.value().to())
    }
}

impl<'f, T, const UNSAFE: bool> Making<'_, 'f, '_, Repeat<T>, UNSAFE> {
    /// `iter::repeat(item)`.
    #[track_caller]
    pub fn call<F>(self, _: &F, _: &str, (item,): (impl Argument<'f, T>,)) -> Iter<'f, 'f, T> {
        self.0.repeat_forever(item.value().to())
    }
}

impl<'f, T, const UNSAFE: bool> Making<'_, 'f, '_, RepeatN<T>, UNSAFE> {
    /// `iter::repeat_n(item, count)`.
    #[track_caller]
    pub fn call<F>(
        self,
        _: &F,
        _: &str,
        (item, count): (impl Argument<'f, T>, impl Argument<'f, usize>),
    ) -> Iter<'f, 'f, T> {
        self.0.repeat_n(item.value().to(), count.value().to())
    }
}

impl<'f, const UNSAFE: bool> Making<'_, 'f, '_, Zip<Units, Units>, UNSAFE> {
    /// `iter::zip(first, second)`.
    #[track_caller]
    pub fn call<'c, F, I: IntoIter<'f, 'c>, J: IntoIter<'f, 'c>>(
        self,
        _: &F,
        _: &str,
        (first, second): (I, J),
    ) -> Iter<'f, 'c, (I::Item, J::Item)> {
        self.0.zip(first, second)
    }
}
