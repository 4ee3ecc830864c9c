//! The `Result` of `compare_exchange` and the `Option` of `first_set`.
//!
//! Each is a value and a flag. It can be bound, matched and unwrapped, and goes nowhere else.

use super::Ops;
use super::bundle::Bundle;
use crate::types::{Scalar, Type};
use crate::{Block, TrapKind, Value};
use std::marker::PhantomData;

/// An `E`, which is `Result<T, T>` or `Option<T>`.
#[derive(Debug)]
pub struct Enum<'f, 's, E, T> {
    /// Whether it is `Ok` or `Some`.
    holds: Value<'f, 's, bool>,
    payload: Value<'f, 's, T>,
    plain: PhantomData<fn() -> E>,
}

impl<'f, 's, E, T> Enum<'f, 's, E, T> {
    pub(super) fn new(holds: Value<'f, 's, bool>, payload: Value<'f, 's, T>) -> Self {
        Enum { holds, payload, plain: PhantomData }
    }
}

impl<E, T> Copy for Enum<'_, '_, E, T> {}

impl<E, T> Clone for Enum<'_, '_, E, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'f, 's, E, T: Type> Bundle<'f, 's> for Enum<'f, 's, E, T> {
    type Plain = E;

    fn never(block: &Block<'f, 's>) -> Self {
        Enum::new(block.never(), block.never())
    }
}

/// What the pattern `None` can match: an `Option`, or a scalar where a constant has that name.
#[diagnostic::on_unimplemented(message = "`None` cannot match a `{Self}`")]
pub trait MatchesNone<'f> {
    /// The type that the name must have.
    type None;

    /// Whether it matches.
    #[track_caller]
    fn matches<'s>(self, b: &Block<'f, 's>, none: Self::None) -> Value<'f, 's, bool>;
}

impl<'f, T> MatchesNone<'f> for Enum<'f, '_, Option<T>, T> {
    type None = Option<T>;

    fn matches<'s>(self, b: &Block<'f, 's>, _: Option<T>) -> Value<'f, 's, bool> {
        b.not(self.holds)
    }
}

impl<'f, T: Scalar> MatchesNone<'f> for Value<'f, '_, T> {
    type None = T;

    fn matches<'s>(self, b: &Block<'f, 's>, constant: T) -> Value<'f, 's, bool> {
        b.eq(self, constant)
    }
}

macro_rules! tests {
    ($($plain:ty: $holds:ident $fails:ident;)*) => {$(
        #[doc = concat!("Rust's `", stringify!($holds), "`.")]
        #[track_caller]
        #[allow(clippy::wrong_self_convention)]
        pub fn $holds<T>(self, value: Enum<'f, '_, $plain, T>) -> Value<'f, 's, bool> {
            self.0.value(value.holds)
        }

        #[doc = concat!("Rust's `", stringify!($fails), "`.")]
        #[track_caller]
        #[allow(clippy::wrong_self_convention)]
        pub fn $fails<T>(self, value: Enum<'f, '_, $plain, T>) -> Value<'f, 's, bool> {
            self.0.not(value.holds)
        }
    )*};
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    tests! {
        Result<T, T>: is_ok is_err;
        Option<T>: is_some is_none;
    }

    /// Whether the pattern `None`, which rustc resolves to `none`, matches `value`.
    #[track_caller]
    pub fn matches_none<V: MatchesNone<'f>>(self, value: V, none: V::None) -> Value<'f, 's, bool> {
        value.matches(self.0, none)
    }

    /// What a pattern finds inside the variant that it matched.
    pub fn payload<E, T>(self, value: Enum<'f, '_, E, T>) -> Value<'f, 's, T> {
        self.0.value(value.payload)
    }

    /// Rust's `unwrap`.
    #[track_caller]
    pub fn unwrap<E, T>(self, value: Enum<'f, '_, E, T>) -> Value<'f, 's, T> {
        self.0.trap_if(self.0.not(value.holds), TrapKind::Assertion);
        self.0.value(value.payload)
    }

    /// Rust's `unwrap_or`.
    #[track_caller]
    pub fn unwrap_or<E, T: Type>(
        self,
        value: Enum<'f, '_, E, T>,
        or: Value<'f, '_, T>,
    ) -> Value<'f, 's, T> {
        self.0.select(value.holds, value.payload, or)
    }
}
