//! The types of a function's signature, checked once.
//!
//! Where a lone blanket impl fails, rustc still takes its associated type, and so reports the same
//! mistake at each use. Where it has two impls to choose from and neither holds, it gives up on the
//! type, and reports nothing further. So each trait has a second impl, which never holds.

use crate::types::{Params, Results};

/// Nothing implements it.
pub trait Impossible {}

/// [`Params`]. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot take `{Self}`",
    label = "not a type of generated code",
    note = "a parameter is a `bool`, a number, a vector, a raw pointer, or a reference or slice of those",
    note = "for a reference to a struct of your own, add `#[repr(C)]` and `#[derive(idom::Element)]`"
)]
pub trait Parameters<Kind> {
    /// `Self`.
    type Checked;
}

/// [`Results`]. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot return `{Self}`",
    label = "not a type of generated code",
    note = "it returns `()`, a `bool`, a number, a vector, a raw pointer, or a tuple of those"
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
    Returned<()>: Results,
    Returned<bool>: Impossible,
}
