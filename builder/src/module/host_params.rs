//! The parameters of a Rust import: those that generated code passes, perhaps after the roots.

use crate::run::Roots;
use crate::types::{Borrow, Params, Static, for_each_arity};

/// The parameters of a Rust import: any [`Params`], or [`Roots`] and up to 11 others after it.
#[diagnostic::on_unimplemented(
    message = "an imported function cannot take `{Self}`",
    note = "it takes up to 12 scalars, vectors, references and slices, of which the first may be `idom::Roots` instead"
)]
pub trait HostParams: Listed {
    /// Those that generated code passes.
    type Passed: Params;

    #[doc(hidden)]
    const TAKES_ROOTS: bool = true;
}

/// Closes [`HostParams`] to other crates.
pub trait Listed {}

impl<P: Params> Listed for P {}

#[diagnostic::do_not_recommend]
impl<P: Params> HostParams for P {
    type Passed = P;
    const TAKES_ROOTS: bool = false;
}

macro_rules! after_roots {
    ($($t:ident $o:ident $v:ident),*) => {
        #[allow(unused_parens)]
        impl<$($t: Static),*> Listed for (Roots<'_> $(, $t)*) {}

        #[allow(unused_parens)]
        #[diagnostic::do_not_recommend]
        impl<$($t: Static),*> HostParams for (Roots<'_> $(, $t)*) {
            type Passed = ($($t),*);
        }
    };
}

after_roots!(A OA a);
for_each_arity!(after_roots);

/// One parameter of a Rust import. Its methods are those of [`Static`].
#[diagnostic::on_unimplemented(
    message = "generated code cannot take a `{Self}`",
    note = "it takes `bool`, integers, floats, vectors, raw pointers, and references and slices of those or of `#[derive(idom::Element)]` structs"
)]
pub trait HostParam {
    /// This type, with any borrow lasting `'a`.
    type Lent<'a>;

    /// # Safety
    /// As for [`Static::from_words`].
    unsafe fn receive<'a>(roots: Roots<'a>, next: &mut impl FnMut() -> u64) -> Self::Lent<'a>;

    fn borrow(next: &mut impl FnMut() -> u64) -> Option<Borrow>;
}

#[diagnostic::do_not_recommend]
impl<T: Static> HostParam for T {
    type Lent<'a> = T::Host<'a>;

    #[inline]
    unsafe fn receive<'a>(_: Roots<'a>, next: &mut impl FnMut() -> u64) -> T::Host<'a> {
        // SAFETY: the caller's promise is the same.
        unsafe { T::from_words(next) }
    }

    #[inline]
    fn borrow(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
        T::borrow_of_words(next)
    }
}

impl HostParam for Roots<'_> {
    type Lent<'a> = Roots<'a>;

    #[inline]
    unsafe fn receive<'a>(roots: Roots<'a>, _: &mut impl FnMut() -> u64) -> Roots<'a> {
        roots
    }

    #[inline]
    fn borrow(_: &mut impl FnMut() -> u64) -> Option<Borrow> {
        None
    }
}
