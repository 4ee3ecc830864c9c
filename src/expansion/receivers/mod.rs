//! Rust's automatic dereferencing, and which methods a receiver has.
//!
//! Both depend on types, so they work as [`pick`](mod@super::pick) does: each is a chain of `Deref`s, and
//! rustc stops at the first link whose bounds hold. A type that is not inferred yet stops at the first
//! link of all, which is that of numbers.

pub use access::{Access, Fixed, RawShared, RawUnique, Reference, Shared, Unique, Writable};
pub use families::{
    Methods, Of, OfDyn, OfIterators, OfNumbers, OfRanges, OfSlices, OfVectors, Reach, Receiver,
    ScalarValue,
};
pub use slices::follow_slice;

use super::capture::Rust;
use super::iterators::Iter;
use super::values::{Any, Emitter, Retype};
use crate::types::Lanewise;
use crate::{Block, Value, Var};
use std::marker::PhantomData;
use std::ops::Deref;

/// What an expression or a name gives.
pub trait Handle<'f> {
    /// Its type in the source.
    type Type;
    /// The access to it.
    type Access: Access;

    /// Its place.
    fn place(&self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.never()
    }

    /// The place that `depth` references lead to.
    fn behind(&self, e: &mut Emitter<'_, 'f>, depth: u8) -> Any<'f> {
        let place = self.place(e);
        (0..depth).fold(place, |place, _| e.view(place))
    }
}

impl<'f, T> Handle<'f> for Value<'f, '_, T> {
    type Type = T;
    type Access = Fixed;

    fn place(&self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.borrow(self.to())
    }

    fn behind(&self, e: &mut Emitter<'_, 'f>, depth: u8) -> Any<'f> {
        if depth == 0 {
            self.place(e)
        } else {
            (1..depth).fold(self.to(), |place, _| e.view(place))
        }
    }
}

impl<'f, T> Handle<'f> for Var<'f, '_, T> {
    type Type = T;
    type Access = Unique;

    fn place(&self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.place_of(*self)
    }
}

impl<'f, T> Handle<'f> for Iter<'f, '_, T> {
    type Type = Self;
    type Access = Unique;
}

impl<T: ?Sized> Handle<'_> for Rust<'_, T> {
    type Type = Self;
    type Access = Fixed;
}

/// Declares the links of a chain, each of which derefs to the next.
macro_rules! chain {
    ([$($generic:ident),*] $link:ident => $end:ty) => {
        /// A link of a chain.
        #[derive(Debug)]
        pub struct $link<'h, $($generic),*>($end);
    };
    ([$($generic:ident),*] $link:ident $next:ident $($rest:ident)* => $end:ty) => {
        chain!([$($generic),*] $link => $next<'h, $($generic),*>);
        chain!([$($generic),*] $next $($rest)* => $end);

        impl<'h, $($generic),*> Deref for $link<'h, $($generic),*> {
            type Target = $next<'h, $($generic),*>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    };
}

chain!([H, T, A] Number0 Number1 Number2 Behind3 Behind2 Behind1 Behind0 => (&'h H, PhantomData<(T, A)>));

/// Looks through the references that `handle` is.
pub fn follow<'h, 'f, H: Handle<'f>>(handle: &'h H) -> Number0<'h, H, H::Type, H::Access> {
    Number0(Number1(Number2(Behind3(Behind2(Behind1(Behind0((handle, PhantomData))))))))
}

impl<'h, H, T, A> Behind0<'h, H, T, A> {
    fn at<U, B>(&self, depth: u8) -> Found<'h, H, U, B> {
        let end = Anything((self.0.0, depth, PhantomData));
        Found(Shaped(Numeric(Vectors(Lanes(Atomics(Owned(Stored(end))))))))
    }
}

type Target<T> = <T as Reference>::Target;
type Through<T, A> = <T as Reference>::Access<A>;
type Through2<T, A> = Through<Target<T>, Through<T, A>>;

macro_rules! depths {
    ($($link:ident [$($bound:tt)*] $depth:literal => $target:ty, $access:ty;)*) => {$(
        impl<'h, H, T: $($bound)*, A: Access> $link<'h, H, T, A> {
            /// The place at their end.
            pub fn end(&self) -> Found<'h, H, $target, $access> {
                self.at($depth)
            }

            /// The value there.
            #[track_caller]
            pub fn value<'f, 's>(&self, b: &mut Block<'f, 's>) -> Value<'f, 's, $target>
            where
                H: Handle<'f>,
            {
                self.end().with(b, |e, place| e.get(place))
            }

            /// The same, for use at once.
            #[track_caller]
            pub fn view<'f, 's>(&self, b: &mut Block<'f, 's>) -> Value<'f, 's, $target>
            where
                H: Handle<'f>,
            {
                self.end().with(b, view)
            }
        }
    )*};
}

depths! {
    Number0 [Lanewise] 0 => T, A;
    Number1 [Reference<Target: Lanewise>] 1 => Target<T>, Through<T, A>;
    Number2 [Reference<Target: Reference<Target: Lanewise>>] 2 => Target<Target<T>>, Through2<T, A>;
    Behind3 [Reference<Target: Reference<Target: Reference>>] 3
        => Target<Target<Target<T>>>, Through<Target<Target<T>>, Through2<T, A>>;
    Behind2 [Reference<Target: Reference>] 2 => Target<Target<T>>, Through2<T, A>;
    Behind1 [Reference] 1 => Target<T>, Through<T, A>;
    Behind0 [Sized] 0 => T, A;
}

chain!([H, T, A] Found Shaped Numeric Vectors Lanes Atomics Owned Stored Anything => (&'h H, u8, PhantomData<(T, A)>));

impl<'f, H: Handle<'f>, T, A> Anything<'_, H, T, A> {
    /// Runs `then` on the place.
    #[track_caller]
    fn with<'s, U>(
        &self,
        b: &mut Block<'f, 's>,
        then: impl FnOnce(&mut Emitter<'_, 'f>, Any<'f>) -> Any<'f>,
    ) -> Value<'f, 's, U> {
        let e = &mut Emitter::new(b);
        let place = self.0.0.behind(e, self.0.1);
        then(e, place).into_scope()
    }
}

/// Defines a method of some links.
macro_rules! links {
    ($name:ident, $doc:literal; $($link:ident $($lifetime:lifetime)? [$($generics:tt)*] $t:ty => $result:ty, |$found:ident, $b:pat_param| $body:expr;)*) => {$(
        impl<'h, 'f, $($lifetime,)? H: Handle<'f>, A: Access, $($generics)*> $link<'h, H, $t, A> {
            #[doc = $doc]
            #[track_caller]
            #[allow(clippy::type_complexity)]
            pub fn $name<'a, 's>(&self, $b: &mut Block<'f, 's>) -> $result
            where
                $t: 'a,
            {
                let $found = self;
                $body
            }
        }
    )*};
}

// These come after `links!`, which they use.
mod access;
mod borrows;
mod families;
mod order;
mod slices;

fn view<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    e.view(place)
}

fn itself<'f>(_: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    place
}

fn shared<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    e.shared(place)
}

fn reborrow<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    let slice = e.view(place);
    e.shared(slice)
}

type Reborrowed<'a, A, T> = <<A as Access>::Through as Access>::Ref<'a, T>;
