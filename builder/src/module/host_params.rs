//! The parameters of a Rust import: those that generated code passes, perhaps after the roots.

use crate::types::Params;
use std::marker::PhantomData;

/// The parameters of a Rust import: any [`Params`], alone or after [`Roots`](crate::Roots).
#[diagnostic::on_unimplemented(
    message = "a generated function cannot take `{Self}`",
    note = "parameters are `()`, one type, or a tuple of 2 to 12; each is a `bool`, a number, a vector, a raw pointer, a reference or a slice"
)]
pub trait HostParams: Closed {
    /// Those that generated code passes.
    type Passed: Params;

    #[doc(hidden)]
    const TAKES_ROOTS: bool;
}

/// Closes [`HostParams`] to other crates.
pub trait Closed {}

/// `Roots`, and then `P`. Were this a tuple, rustc could not tell what is passed to a generic function
/// until it knew the type of the first parameter.
#[derive(Debug)]
pub struct AfterRoots<P>(PhantomData<P>);

impl<P: Params> Closed for P {}
impl<P: Params> Closed for AfterRoots<P> {}

#[diagnostic::do_not_recommend]
impl<P: Params> HostParams for P {
    type Passed = P;
    const TAKES_ROOTS: bool = false;
}

#[diagnostic::do_not_recommend]
impl<P: Params> HostParams for AfterRoots<P> {
    type Passed = P;
    const TAKES_ROOTS: bool = true;
}
