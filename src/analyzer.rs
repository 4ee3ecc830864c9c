//! What the macros' expansion calls under rust-analyzer, which reads only the signatures.
//!
//! rustc never sees that expansion, so none of this runs.

#![allow(missing_docs, missing_debug_implementations)]

use crate::types::{Plain, Shape};
use crate::{Block, Compiled, Data, Dyn, Error, Func, Row, Trap, Value, Var};

pub mod prelude {
    pub use super::{AnyCallee, AnyValue, Convert, Handle};
}

pub fn any<T>() -> T {
    unreachable!("only rust-analyzer reads this expansion")
}

pub fn jit<F: Callee<A>, A>(_: F) -> Result<Compiled<F::Params, F::Results>, Error> {
    any()
}

pub fn defined<T>(_: T) -> Result<T, Error> {
    any()
}

pub fn emit<'f, 's, S: Shape>(_: &mut Block<'f, 's>, _: S) -> S::Values<'f, 's> {
    any()
}

pub fn block<'a, 'f, 's>() -> &'a mut Block<'f, 's> {
    any()
}

pub fn pass<T>(_parameters: T, _arguments: T) {}

pub fn leave<T>(_: T) -> ! {
    any()
}

pub fn catch<T>(_: T) -> Result<T, (u32, i64)> {
    any()
}

/// Takes a name from one stage to the other.
pub trait Convert: Sized {
    #[doc(hidden)]
    fn __capture(self) -> Captured<Self> {
        any()
    }

    #[doc(hidden)]
    fn __value<'f, 's>(self) -> Value<'f, 's, Self> {
        any()
    }

    #[doc(hidden)]
    fn __func<A>(self) -> Func<Self::Params, Self::Results>
    where
        Self: Callee<A>,
    {
        any()
    }

    #[doc(hidden)]
    fn __var<'f, 's>(self) -> Var<'f, 's, Self> {
        any()
    }
}

impl<T> Convert for T {}

/// A Rust value in generated code. `plain` gives its type there. An inherent method is found first,
/// then that of [`Handle`], and then that of [`AnyValue`].
pub struct Captured<T>(pub T);

macro_rules! of_any_type {
    ($($dynamic:ty),*) => {$(
        impl Captured<$dynamic> {
            pub fn plain<T>(self) -> T {
                any()
            }
        }
    )*};
}

of_any_type!(Value<'_, '_, Dyn>, Var<'_, '_, Dyn>, Dyn, Row);

pub trait Handle<T>: Sized {
    #[doc(hidden)]
    fn plain(self) -> T {
        any()
    }
}

impl<T> Handle<T> for Captured<Value<'_, '_, T>> {}
impl<T> Handle<T> for Captured<Var<'_, '_, T>> {}
impl<T> Handle<T> for Captured<&Value<'_, '_, T>> {}
impl<T> Handle<T> for Captured<&Var<'_, '_, T>> {}
impl<T: Plain> Handle<T> for Captured<&T> {}
impl<T> Handle<&'static [T]> for Captured<Data<T>> {}
impl<T> Handle<T> for Captured<Result<T, Trap>> {}

pub trait AnyValue<T> {
    #[doc(hidden)]
    fn plain(&self) -> T {
        any()
    }
}

impl<T> AnyValue<T> for Captured<T> {}

impl<P, R> Captured<Func<P, R>> {
    pub fn call<A>(self, _: A) -> R {
        any()
    }
}

pub trait AnyCallee<F>: Sized {
    /// The arguments are not checked, since a call leaves out a first parameter of type `Roots`.
    #[doc(hidden)]
    fn call<A, Given>(self, _: Given) -> F::Results
    where
        F: Callee<A>,
    {
        any()
    }
}

impl<F> AnyCallee<F> for Captured<F> {}

/// A function that takes the members of the tuple `A`.
pub trait Callee<A> {
    type Params;
    type Results;
}

macro_rules! callees {
    ($($first:ident $($rest:ident)*)?) => {
        #[allow(unused_parens)]
        impl<Function, R, $($first, $($rest),*)?> Callee<($($first, $($rest),*)?)> for Function
        where
            Function: FnOnce($($first, $($rest),*)?) -> R,
        {
            type Params = ($($first $(, $rest)*)?);
            type Results = R;
        }
        $(callees!($($rest)*);)?
    };
}

callees!(A B C D E F G H I J K L);
