//! The types of a function's signature, checked once.
//!
//! Where a lone blanket impl fails, rustc still takes its associated type, and so reports the same
//! mistake at each use. Where it has two impls to choose from and neither holds, it gives up on the
//! type, and reports nothing further. So each trait has a second impl, which never holds.

use crate::types::{Params, Returns};

/// Nothing implements it.
pub trait Impossible {}

/// [`Params`]. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot take `{Self}`",
    label = "not a type of generated code",
    note = "a parameter is a scalar, a vector, a `&str`, a reference or a slice, or an `Option`, a tuple or an array that borrows nothing",
    note = "for a struct or an enum of your own, add `#[derive(idom::Aggregate)]`; to take a reference to it, give it a `repr` and derive `idom::Element` instead"
)]
pub trait Parameters<Kind> {
    /// `Self`.
    type Checked;
}

/// [`Returns`]. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot return `{Self}`",
    label = "not a type of generated code",
    note = "it returns scalars and vectors, and an `Option`, a `Result`, a tuple or an array of those",
    note = "for a struct or an enum of your own, add `#[derive(idom::Aggregate)]`"
)]
pub trait Returned<Kind> {
    /// `Self`.
    type Checked;
}

macro_rules! checked {
    ($($checked:ident<$kind:ty>: $bound:ident,)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $bound> $checked<$kind> for T {
            type Checked = T;
        }
    )*};
}

checked! {
    Parameters<()>: Params,
    Parameters<bool>: Impossible,
    Returned<()>: Returns,
    Returned<bool>: Impossible,
}
