//! The methods of Rust's atomics. An ordering is a Rust value, known while generating.

use crate::__private::Ops;
use crate::__private::receivers::ScalarValue;
use crate::__private::values::{Emitter, Retype};
use crate::types::{AtomicRef, Bits, Comparable, Int, Scalar};
use crate::{Block, Element, Value};
use std::sync::atomic::Ordering;

/// A place that holds an atomic. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not lead to an atomic here",
    label = "not a reference such as `&AtomicU32`",
    note = "a raw pointer is dereferenced inside `unsafe`"
)]
pub trait AtomicPlace<Kind, const UNSAFE: bool>: Sized {
    /// What the atomic holds.
    type Value: Comparable;
    /// A reference to the atomic.
    type Ref: AtomicRef<Value = Self::Value>;

    /// `&*place`.
    #[track_caller]
    fn atomic<'f, 's>(b: &Block<'f, 's>, place: Value<'f, '_, Self>) -> Value<'f, 's, Self::Ref>;
}

#[diagnostic::do_not_recommend]
impl<R: AtomicRef, const UNSAFE: bool> AtomicPlace<(), UNSAFE> for R {
    type Value = R::Value;
    type Ref = R;

    fn atomic<'f, 's>(b: &Block<'f, 's>, place: Value<'f, '_, R>) -> Value<'f, 's, R> {
        b.value(place)
    }
}

macro_rules! pointers {
    ($($raw:tt)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<A: Element, T: Scalar> AtomicPlace<bool, true> for *$raw A
        where
            &'static A: AtomicRef<Value = T>,
        {
            type Value = T;
            type Ref = &'static A;

            fn atomic<'f, 's>(b: &Block<'f, 's>, place: Value<'f, '_, Self>) -> Value<'f, 's, &'static A> {
                b.as_atomic(b.cast::<*mut T, Self>(place))
            }
        }
    )*};
}

pointers!(const mut);

macro_rules! updates {
    ($($family:ident: $($name:ident)*;)*) => {$($(
        #[doc = concat!("Rust's `", stringify!($name), "`.")]
        #[track_caller]
        pub fn $name<Kind, P: AtomicPlace<Kind, UNSAFE, Value: $family>>(
            self,
            place: Value<'f, '_, P>,
            value: Value<'f, '_, P::Value>,
            ordering: Ordering,
        ) -> Value<'f, 's, P::Value> {
            self.0.$name(P::atomic(self.0, place), value, ordering)
        }
    )*)*};
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    updates! {
        Int: fetch_add fetch_sub fetch_min fetch_max;
        Bits: fetch_and fetch_nand fetch_or fetch_xor;
    }

    /// Rust's `fetch_not`.
    #[track_caller]
    pub fn fetch_not<Kind, P: AtomicPlace<Kind, UNSAFE, Value = bool>>(
        self,
        place: Value<'f, '_, P>,
        ordering: Ordering,
    ) -> Value<'f, 's, bool> {
        self.0.fetch_xor(P::atomic(self.0, place), true, ordering)
    }

    /// Rust's `load`.
    #[track_caller]
    pub fn atomic_load<Kind, P: AtomicPlace<Kind, UNSAFE>>(
        self,
        place: Value<'f, '_, P>,
        ordering: Ordering,
    ) -> Value<'f, 's, P::Value> {
        self.0.atomic_load(P::atomic(self.0, place), ordering)
    }

    /// Rust's `store`.
    #[track_caller]
    pub fn atomic_store<Kind, P: AtomicPlace<Kind, UNSAFE>>(
        self,
        place: Value<'f, '_, P>,
        value: Value<'f, '_, P::Value>,
        ordering: Ordering,
    ) -> Value<'f, 's, ()> {
        self.0.atomic_store(P::atomic(self.0, place), value, ordering);
        self.unit()
    }

    /// Rust's `compare_exchange`. It also serves for the weak one, which need not ever fail.
    #[track_caller]
    pub fn compare_exchange<Kind, T: Comparable, P: AtomicPlace<Kind, UNSAFE, Value = T>>(
        self,
        place: Value<'f, '_, P>,
        current: Value<'f, '_, T>,
        new: Value<'f, '_, T>,
        success: Ordering,
        failure: Ordering,
    ) -> Value<'f, 's, Result<T, T>> {
        let b = self.0;
        let old = b.compare_exchange(P::atomic(b, place), current, new, success, failure);
        let e = Emitter::new(b);
        e.result(e.eq(old, current), old, old.to()).into_scope()
    }
}

impl<'f, 's, const UNSAFE: bool> ScalarValue<'_, 'f, 's, UNSAFE> {
    /// Rust's `swap`.
    #[track_caller]
    pub fn swap<Kind, P: AtomicPlace<Kind, UNSAFE>>(
        self,
        place: Value<'f, '_, P>,
        value: Value<'f, '_, P::Value>,
        ordering: &Ordering,
    ) -> Value<'f, 's, P::Value> {
        self.0.atomic_swap(P::atomic(self.0, place), value, *ordering)
    }

    /// Rust's `as_ptr`.
    #[track_caller]
    #[allow(clippy::wrong_self_convention)]
    pub fn as_ptr<Kind, P: AtomicPlace<Kind, UNSAFE, Value: 'static>>(
        self,
        place: Value<'f, '_, P>,
    ) -> Value<'f, 's, *mut P::Value> {
        idom_builder::engine::retype(self.0.as_ptr(P::atomic(self.0, place)))
    }
}
