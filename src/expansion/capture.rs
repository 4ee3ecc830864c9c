//! Rust values that enter generated code: names, paths and what `host!` gives.

use super::Ops;
use super::signature::Impossible;
use crate::types::{Plain, Type};
use crate::{Block, Data, Element, ErrorKind, FnPtr, Func, Value, Var};
use idom_builder::engine::refuse;

/// A Rust value that generated code can use. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "generated code cannot use a value of type `{Self}`",
    label = "this is a Rust value",
    note = "it can use numbers, `bool`s, vectors, raw pointers, arrays, and `Value`, `Var`, `Func` and `Data` handles",
    note = "to compute one of those while generating, write `host!(...)`; for a table, see `Module::data`"
)]
pub trait Capture<'f, 's, Kind> {
    /// What generated code sees.
    type Bundle;

    /// Reads it, or makes its constant.
    #[track_caller]
    fn capture(&self, block: &Block<'f, 's>) -> Self::Bundle;
}

/// The kind of a [`Capture`] that becomes a constant.
#[derive(Debug)]
pub enum Constant {}

#[diagnostic::do_not_recommend]
impl<'f, 's, T: Plain> Capture<'f, 's, Constant> for T {
    type Bundle = Value<'f, 's, T>;

    fn capture(&self, block: &Block<'f, 's>) -> Self::Bundle {
        block.value(*self)
    }
}

// It keeps a value that fails the impl above from being reported again at each use.
#[diagnostic::do_not_recommend]
impl<'f, 's, T: Impossible> Capture<'f, 's, bool> for T {
    type Bundle = ();

    fn capture(&self, _: &Block<'f, 's>) {}
}

#[diagnostic::do_not_recommend]
impl<'f, 's, Kind, C: Capture<'f, 's, Kind>> Capture<'f, 's, [Kind; 1]> for &C {
    type Bundle = C::Bundle;

    fn capture(&self, block: &Block<'f, 's>) -> C::Bundle {
        C::capture(self, block)
    }
}

macro_rules! handles {
    ($([$($generics:tt)*] $handle:ty => $bundle:ty, |$this:ident, $block:ident| $capture:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, 's, $($generics)*> Capture<'f, 's, ()> for $handle {
            type Bundle = $bundle;

            fn capture(&self, $block: &Block<'f, 's>) -> Self::Bundle {
                let $this = self;
                $capture
            }
        }
    )*};
}

handles! {
    [T] Value<'f, '_, T> => Value<'f, 's, T>, |value, block| block.value(*value);
    [T] Var<'f, '_, T> => Value<'f, 's, T>, |var, block| block.value(*var);
    [P, R] Func<P, R> => Value<'f, 's, FnPtr<P, R>>, |func, block| block.func_address(*func);
    [T: Element] Data<T> => Value<'f, 's, &'static [T]>, |data, block| block.data(*data);
    [] Vec<Value<'f, '_>> => Vec<Value<'f, 's>>,
        |row, block| row.iter().map(|&value| block.value(value)).collect();
    [T: Element, const N: usize] [T; N] => Value<'f, 's, &'static [T]>,
        |array, block| match block.module().data("table", array) {
            Ok(data) => block.data(data),
            Err(_) if T::layout().is_ok_and(|layout| layout.has_atomics()) => {
                let message = "an array of atomics cannot be captured, since that copies it".to_owned();
                refuse(block, ErrorKind::BadLayout, message, "pass it to the function as a slice");
                block.never()
            }
            // What is too large for a datum, or opaque, cannot be in a frame either, which the seal says.
            Err(_) => block.as_shared(block.array::<T>(N)),
        };
}

macro_rules! tuple {
    ($($t:ident $kind:ident $v:ident),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<'f, 's, $($kind, $t: Capture<'f, 's, $kind>),*> Capture<'f, 's, ($($kind,)*)> for ($($t,)*) {
            type Bundle = ($($t::Bundle,)*);

            fn capture(&self, block: &Block<'f, 's>) -> Self::Bundle {
                let ($($v,)*) = self;
                ($($v.capture(block),)*)
            }
        }
    };
}

tuple!();
tuple!(A A2 a);
for_each_tuple!(tuple);

/// What generated code can assign to.
#[diagnostic::on_unimplemented(
    message = "generated code cannot assign to a Rust `{Self}`",
    label = "this is not a variable of the generated code",
    note = "declare it with `let mut` inside the macro, or make it with `Block::var`; a `Value` never changes",
    note = "to assign while generating, write `host!(name = ...)`"
)]
pub trait Variable<'f, 'v> {
    /// The type that it holds.
    type Type: Type;

    /// The variable itself.
    fn var(&self) -> Var<'f, 'v, Self::Type>;
}

#[diagnostic::do_not_recommend]
impl<'f, 'v, T: Type> Variable<'f, 'v> for Var<'f, 'v, T> {
    type Type = T;

    fn var(&self) -> Self {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl<'f, 'v, T: Type> Variable<'f, 'v> for &Var<'f, 'v, T> {
    type Type = T;

    fn var(&self) -> Var<'f, 'v, T> {
        **self
    }
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// A Rust value, as generated code sees it.
    #[track_caller]
    pub fn capture<Kind, C: Capture<'f, 's, Kind>>(self, value: &C) -> C::Bundle {
        value.capture(self.0)
    }

    /// The left side of an assignment.
    pub fn variable<'v, V: Variable<'f, 'v>>(self, variable: &V) -> Var<'f, 'v, V::Type> {
        variable.var()
    }
}
