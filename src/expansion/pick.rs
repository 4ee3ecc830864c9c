//! Code that means more than one thing, such as `a + b` or `splat(x)`.
//!
//! The macros see no types, so the expansion asks rustc: `pick(&x).name(ops)` gives the operations
//! that suit `x`. A method is tried on [`Pick`] first, and exists there only for the types that it
//! suits. For any other, rustc follows `Deref` to [`Second`], and so on. A type that is not inferred
//! yet takes the first that it could.

use std::marker::PhantomData;
use std::ops::Deref;

/// Looks at the type of an operand or a callee. A choice may infer `R`, and otherwise makes it `()`.
pub fn pick<X: ?Sized, R>(_: &X) -> Pick<X, R> {
    Pick(Second(Third(Fourth(Fifth(PhantomData)))))
}

/// The last choice.
#[derive(Debug)]
pub struct Fifth<X: ?Sized, R>(PhantomData<fn(&X) -> R>);

macro_rules! choices {
    ($($choice:ident $next:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[derive(Debug)]
        pub struct $choice<X: ?Sized, R>($next<X, R>);

        impl<X: ?Sized, R> Deref for $choice<X, R> {
            type Target = $next<X, R>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}

choices! {
    Pick Second "The first choice for an `X`.";
    Second Third "The second choice.";
    Third Fourth "The third choice.";
    Fourth Fifth "The fourth choice.";
}
