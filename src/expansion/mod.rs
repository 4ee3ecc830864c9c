//! What the macros' expansion calls besides [`Block`] itself. It may change in any release.
//!
//! The macros do not know types, so whatever depends on one is a trait here, whose message is what
//! a user reads after a mistake. It emits through the builder's methods and its hidden `engine` module.

/// Calls a macro for tuples of 2 to 12 members, each as `Type OtherType value`.
macro_rules! for_each_tuple {
    ($each:ident) => {
        for_each_tuple!($each: A A2 a; B B2 b, C C2 c, D D2 d, E E2 e, F F2 f, G G2 g, H H2 h,
            I I2 i, J J2 j, K K2 k, L L2 l,);
    };
    ($each:ident: $($t:ident $u:ident $v:ident),*;) => {};
    ($each:ident: $($t:ident $u:ident $v:ident),*; $nt:ident $nu:ident $nv:ident, $($rest:tt)*) => {
        $each!($($t $u $v,)* $nt $nu $nv);
        for_each_tuple!($each: $($t $u $v,)* $nt $nu $nv; $($rest)*);
    };
}

/// Defines methods of [`Ops`], or of a type like it, that take values and give one. The first
/// parameter is the [`Emitter`](values::Emitter). Any parameters after a `;` are as they are written.
///
/// They take a `Value`, not any `Operand`, so that a wrong type is a plain mismatch.
macro_rules! methods {
    (fn $($methods:tt)*) => {
        methods!([const UNSAFE: bool] Ops<'_, 'f, 's, UNSAFE>: fn $($methods)*);
    };
    ([$($outer:tt)*] $ops:ty: $(fn $name:ident $([$($generics:tt)*])? ($b:ident $(, $arg:ident: $ty:ty)* $(; $($raw:ident: $raw_ty:ty),*)?)
        -> $result:ty $(where [$($bounds:tt)*])? $body:block)*) => {
        impl<'f, 's, $($outer)*> $ops {$(
            #[doc = concat!("Rust's `", stringify!($name), "`.")]
            #[track_caller]
            #[allow(clippy::should_implement_trait, clippy::wrong_self_convention)]
            pub fn $name<$($($generics)*)?>(
                self $(, $arg: Value<'f, '_, $ty>)* $($(, $raw: $raw_ty)*)?
            ) -> Value<'f, 's, $result> $(where $($bounds)*)? {
                let $b = &mut $crate::__private::values::Emitter::new(self.0);
                $(let $arg = $crate::__private::values::Retype::to::<$ty>($arg);)*
                $crate::__private::values::Retype::into_scope($body)
            }
        )*}
    };
}

mod aggregates;
mod calls;
mod capture;
mod closures;
mod compare;
mod control;
mod functions;
mod handlers;
mod iterators;
mod jumps;
mod length;
mod literals;
mod methods;
mod names;
mod operators;
mod patterns;
mod pick;
mod places;
mod receivers;
mod rust_methods;
mod shadowed;
mod signature;
mod values;

pub use aggregates::{Derived, Members, Struct, Variant};
pub use calls::same_results;
pub use capture::Rust;
pub use closures::{Body, closure, split};
pub use control::{Keys, key};
pub use idom_builder::aggregate_type;
pub use idom_builder::engine::{
    AggregateWords, Flat, NotResult, Owned, Repr, Sink, Vouch, Vouched, borrowed_as, enumeration,
    has_no_drop, member, opaque_member, owned_as, placed, skip, structure,
};
pub use idom_macros::{define, emit, jit};
pub use jumps::{End, joined, returned};
pub use length::Length;
pub use literals::{AnyCount, Count, Target};
pub use operators::Fieldless;
pub use patterns::{Split, witness};
pub use pick::pick;
pub use receivers::{follow, follow_slice};
pub use rust_methods::{Number, Unknown};
pub use signature::{Parameters, Returned};

use crate::{Block, Error};

/// Rust's operations that take more than one builder call. `UNSAFE` says whether the source is
/// inside an `unsafe` block.
///
/// They are methods because `#[track_caller]` then reports the span of the method's name alone.
#[derive(Debug)]
pub struct Ops<'b, 'f, 's, const UNSAFE: bool>(pub &'b mut Block<'f, 's>);

/// Gives `?` a closure to leave, and an error type.
pub fn attempt<T>(body: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    body()
}
