//! One parameter of a function that Rust calls or provides.

use super::private::{Sealed, Token};
use super::{Borrow, Flat, Owned, Static, Words, for_each_arity, skip};

/// One parameter: a [`Static`] type, or a tuple that borrows nothing.
#[diagnostic::on_unimplemented(
    message = "generated code cannot take a `{Self}`",
    note = "it takes `bool`, `char`, numbers, vectors, raw pointers, aggregates of those, and references and slices of what derives `idom::Element`"
)]
pub trait Parameter: Flat + Sized + Sealed {
    /// The Rust value that crosses a call: this type, with any borrow lasting `'a`.
    type Argument<'a>;

    #[doc(hidden)]
    fn put_argument(_: Token, value: Self::Argument<'_>, put: &mut impl FnMut(u64));

    /// # Safety
    /// As for `Static::from_words`.
    #[doc(hidden)]
    unsafe fn take_argument<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Argument<'a>>;

    #[doc(hidden)]
    fn borrow_of_argument(next: &mut impl FnMut() -> u64) -> Option<Borrow>;
}

#[diagnostic::do_not_recommend]
impl<T: Static> Parameter for T {
    type Argument<'a> = T::Host<'a>;

    #[inline]
    fn put_argument(_: Token, value: T::Host<'_>, put: &mut impl FnMut(u64)) {
        T::to_words(value, put);
    }

    #[inline]
    unsafe fn take_argument<'a>(next: &mut impl FnMut() -> u64) -> Option<T::Host<'a>> {
        // SAFETY: the caller's promise is the same.
        unsafe { T::from_words(next) }
    }

    #[inline]
    fn borrow_of_argument(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
        T::borrow_of_words(next)
    }
}

macro_rules! tuple {
    ($($t:ident $o:ident $v:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($t: Owned),*> Parameter for ($($t,)*) {
            type Argument<'a> = Self;

            #[inline]
            fn put_argument(_: Token, value: Self, put: &mut impl FnMut(u64)) {
                Self::flat_put(&value, &mut Words(put));
            }

            #[inline]
            unsafe fn take_argument<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Argument<'a>> {
                Self::flat_take(next)
            }

            #[inline]
            fn borrow_of_argument(next: &mut impl FnMut() -> u64) -> Option<Borrow> {
                skip::<Self>(next);
                None
            }
        }
    };
}

for_each_arity!(tuple);
