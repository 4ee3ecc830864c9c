//! The methods of `Option`, `Result`, `Ordering` and ranges, those of `bool` that make an `Option`, and
//! the functions of `mem`.

use crate::__private::Ops;
use crate::__private::closures::{Body0, Body1};
use crate::__private::compare::{Order, extreme};
use crate::__private::receivers::{Methods, Receiver, Reference, Writable};
use crate::__private::values::{Any, Emitter, Retype};
use crate::Value;
use crate::types::Comparable;
use idom_builder::engine::Flat;
use std::cmp::Ordering;
use std::ops::{Range, RangeFrom, RangeInclusive};

/// Defines methods of a [`Receiver`], whose body is given its value. With `mut`, it is also given its place.
macro_rules! of {
    ([$($outer:tt)*] $ty:ty: $(fn $name:ident $([$($generics:tt)*])? ($e:ident, $this:ident $(@ $place:ident: $access:ident)? $(, $arg:ident: $arg_ty:ty)*
        $(; $($raw:ident: $raw_ty:ty),*)?) -> $result:ty $(where [$($bounds:tt)*])? $body:block)*) => {
        methods! { [$($outer)*] Methods<'_, 'f, 's, $ty>: $(
            fn $name['a, A $(: $access)?, $($($generics)*)?](
                $e; receiver: Receiver<'f, $ty, A> $(, $arg: Value<'f, '_, $arg_ty>)* $($(, $raw: $raw_ty)*)?
            ) -> $result where [$ty: 'a, $($($bounds)*)?] {
                #[allow(unused_variables)]
                let ($this, $($place,)? $($arg,)*) = ($e.get(receiver.0), $(of!(@place $place receiver),)? $($arg.to::<crate::Dyn>(),)*);
                $body
            }
        )* }
    };
    (@place $place:ident $receiver:ident) => { $receiver.0 };
}

impl<'f> Emitter<'_, 'f> {
    /// What an `Option` or a `Result` holds. If it holds nothing, this traps with `message`.
    pub fn unwrapped(&self, value: Any<'f>, message: &str) -> Any<'f> {
        self.panic_if(self.not(self.holds(value)), message);
        self.settled(self.payload(value))
    }

    /// `held(payload)` if there is one, and otherwise `failed(error)`.
    fn by_case(
        &mut self,
        value: Any<'f>,
        held: impl FnOnce(&mut Self, Any<'f>) -> Any<'f>,
        failed: impl FnOnce(&mut Self, Any<'f>) -> Any<'f>,
    ) -> Any<'f> {
        let held = |e: &mut Self| held(e, e.settled(e.payload(value)));
        let result = self.either(self.holds(value), held, |e| failed(e, e.settled(e.error(value))));
        self.settled(result)
    }

    /// `value`, with another payload or error. Each is a variant's fields.
    fn with_variants(
        &self,
        value: Any<'f>,
        failure: Option<Any<'f>>,
        success: Option<Any<'f>>,
    ) -> Any<'f> {
        let [failure, success] = [(failure, 1), (success, 2)]
            .map(|(new, at)| new.map_or(self.member(value, at), |new| self.tuple(&[new])));
        self.tuple(&[self.member(value, 0), failure, success])
    }

    fn map_payload(
        &mut self,
        value: Any<'f>,
        change: impl FnOnce(&mut Self, Any<'f>) -> Any<'f>,
    ) -> Any<'f> {
        let held = |e: &mut Self| {
            let payload = change(e, e.settled(e.payload(value)));
            e.tuple(&[payload])
        };
        let fields = self.either(self.holds(value), held, |e| e.absent());
        self.tuple(&[self.member(value, 0), self.member(value, 1), fields])
    }

    fn payload_or(&mut self, value: Any<'f>, or: Any<'f>) -> Any<'f> {
        let chosen = self.choose(self.holds(value), self.payload(value), or);
        self.settled(chosen)
    }

    /// The same failure, as an `Option` or a `Result` of whatever it is merged with.
    fn failure(&self, value: Any<'f>) -> Any<'f> {
        self.tuple(&[self.value(false).to(), self.member(value, 1), self.absent()])
    }

    /// The same success.
    fn success(&self, value: Any<'f>) -> Any<'f> {
        self.tuple(&[self.value(true).to(), self.absent(), self.member(value, 2)])
    }
}

macro_rules! shared {
    ([$($outer:tt)*] $ty:ident<T $(, $error:ident)?>: $holds:ident $fails:ident $holds_and:ident, $message:literal) => {
        of! { [$($outer)*] $ty<T $(, $error)?>:
            fn $holds(e, this) -> bool { e.holds(this) }
            fn $fails(e, this) -> bool { e.not(e.holds(this)) }
            fn unwrap(e, this) -> T { e.unwrapped(this, $message) }
            fn expect(e, this; message: &str) -> T { e.unwrapped(this, message) }
            fn unwrap_or(e, this, or: T) -> T { e.payload_or(this, or) }
            fn clone(e, this) -> $ty<T $(, $error)?> { this }

            fn unwrap_or_default(e, this) -> T where [T: Flat + Default] {
                let default = e.copy_of(&T::default());
                e.payload_or(this, default)
            }

            fn $holds_and(e, this; test: impl Body1<'f, T, bool>) -> bool {
                e.by_case(this, |e, payload| e.invoke(&test, &[payload]), |e, _| e.value(false).to())
            }

            fn map[U](e, this; change: impl Body1<'f, T, U>) -> $ty<U $(, $error)?> {
                e.map_payload(this, |e, payload| e.invoke(&change, &[payload]))
            }

            fn inspect(e, this; look: impl Body1<'f, &'a T, ()>) -> $ty<T $(, $error)?> {
                e.when(e.holds(this), |e| _ = e.invoke(&look, &[e.borrow(e.payload(this))]));
                this
            }

            fn map_or[U](e, this, or: U; change: impl Body1<'f, T, U>) -> U {
                e.by_case(this, |e, payload| e.invoke(&change, &[payload]), |_, _| or)
            }

            fn and_then[U](e, this; then: impl Body1<'f, T, $ty<U $(, $error)?>>) -> $ty<U $(, $error)?> {
                e.by_case(this, |e, payload| e.invoke(&then, &[payload]), |e, _| e.failure(this))
            }

            fn and[U](e, this, other: $ty<U $(, $error)?>) -> $ty<U $(, $error)?> { e.choose(e.holds(this), other, e.failure(this)) }
            fn copied(e, this) -> $ty<T::Target $(, $error)?> where [T: Reference] { e.map_payload(this, Emitter::get) }
        }
    };
}

shared!([T] Option<T>: is_some is_none is_some_and, "`unwrap` found `None`");
shared!([T, E] Result<T, E>: is_ok is_err is_ok_and, "`unwrap` found an `Err`");

of! { [T] Option<T>:
    fn or(e, this, other: Option<T>) -> Option<T> { e.choose(e.holds(this), this, other) }
    fn ok_or[E](e, this, error: E) -> Result<T, E> { e.with_variants(this, Some(error), None) }
    fn as_ref(e, this) -> Option<&'a T> { e.option(e.holds(this), e.borrow(e.payload(this))) }
    fn min[Kind](e, this, other: Option<T>) -> Option<T> where [T: Order<Kind>] { extreme::<Option<T>, _>(e, [this, other], 0) }
    fn max[Kind](e, this, other: Option<T>) -> Option<T> where [T: Order<Kind>] { extreme::<Option<T>, _>(e, [this, other], 1) }

    fn is_none_or(e, this; test: impl Body1<'f, T, bool>) -> bool {
        e.by_case(this, |e, payload| e.invoke(&test, &[payload]), |e, _| e.value(true).to())
    }

    fn unwrap_or_else(e, this; or: impl Body0<'f, T>) -> T { e.by_case(this, |_, payload| payload, |e, _| e.invoke(&or, &[])) }
    fn or_else(e, this; other: impl Body0<'f, Option<T>>) -> Option<T> { e.by_case(this, |_, _| this, |e, _| e.invoke(&other, &[])) }

    fn map_or_else[U](e, this; or: impl Body0<'f, U>, change: impl Body1<'f, T, U>) -> U {
        e.by_case(this, |e, payload| e.invoke(&change, &[payload]), |e, _| e.invoke(&or, &[]))
    }

    fn ok_or_else[E](e, this; error: impl Body0<'f, E>) -> Result<T, E> {
        let failed = |e: &mut Emitter<'_, 'f>| {
            let error = e.invoke(&error, &[]);
            e.with_variants(this, Some(error), None)
        };
        e.either(e.not(e.holds(this)), failed, |e| e.success(this))
    }

    fn filter(e, this; keeps: impl Body1<'f, &'a T, bool>) -> Option<T> {
        let is_kept = e.by_case(this, |e, payload| e.invoke(&keeps, &[e.borrow(payload)]), |e, _| e.value(false).to());
        e.option(is_kept, e.payload(this))
    }

    fn xor(e, this, other: Option<T>) -> Option<T> {
        let either = e.choose(e.holds(this), this, other);
        e.option(e.xor(e.holds(this), e.holds(other)), e.payload(either))
    }

    fn zip[U](e, this, other: Option<U>) -> Option<(T, U)> {
        e.option(e.and(e.holds(this), e.holds(other)), e.tuple(&[e.payload(this), e.payload(other)]))
    }

    fn as_mut(e, this @ place: Writable) -> Option<&'a mut T> {
        let payload = e.payload_place(place, true);
        e.option(e.holds(this), payload)
    }

    fn take(e, this @ place: Writable) -> Option<T> {
        e.put(place, e.option(e.value(false), e.payload(this)));
        this
    }

    fn replace(e, this @ place: Writable, payload: T) -> Option<T> {
        e.put(place, e.some(payload));
        this
    }

    fn insert(e, this @ place: Writable, payload: T) -> &'a mut T {
        e.put(place, e.some(payload));
        e.payload_place(place, true)
    }

    fn get_or_insert(e, this @ place: Writable, payload: T) -> &'a mut T {
        e.when(e.not(e.holds(this)), |e| e.put(place, e.some(payload)));
        e.payload_place(place, true)
    }

    fn get_or_insert_with(e, this @ place: Writable; payload: impl Body0<'f, T>) -> &'a mut T {
        e.when(e.not(e.holds(this)), |e| {
            let payload = e.invoke(&payload, &[]);
            e.put(place, e.some(payload));
        });
        e.payload_place(place, true)
    }
}

of! { [T, E] Result<T, E>:
    fn ok(e, this) -> Option<T> { e.option(e.holds(this), e.payload(this)) }
    fn err(e, this) -> Option<E> { e.option(e.not(e.holds(this)), e.error(this)) }
    fn or[F](e, this, other: Result<T, F>) -> Result<T, F> { e.choose(e.not(e.holds(this)), other, e.success(this)) }
    fn unwrap_err(e, this) -> E { e.unwrapped(e.option(e.not(e.holds(this)), e.error(this)), "`unwrap_err` found an `Ok`") }

    fn as_ref(e, this) -> Result<&'a T, &'a E> { e.result(e.holds(this), e.borrow(e.payload(this)), e.borrow(e.error(this))) }

    fn as_mut(e, this @ place: Writable) -> Result<&'a mut T, &'a mut E> {
        let [ok, error] = [true, false].map(|holds| e.payload_place(place, holds));
        e.result(e.holds(this), ok, error)
    }

    fn is_err_and(e, this; test: impl Body1<'f, E, bool>) -> bool {
        e.by_case(this, |e, _| e.value(false).to(), |e, error| e.invoke(&test, &[error]))
    }

    fn unwrap_or_else(e, this; or: impl Body1<'f, E, T>) -> T {
        e.by_case(this, |_, payload| payload, |e, error| e.invoke(&or, &[error]))
    }

    fn map_or_else[U](e, this; or: impl Body1<'f, E, U>, change: impl Body1<'f, T, U>) -> U {
        e.by_case(this, |e, payload| e.invoke(&change, &[payload]), |e, error| e.invoke(&or, &[error]))
    }

    fn or_else[F](e, this; other: impl Body1<'f, E, Result<T, F>>) -> Result<T, F> {
        e.either(e.not(e.holds(this)), |e| e.invoke(&other, &[e.settled(e.error(this))]), |e| e.success(this))
    }

    fn map_err[F](e, this; change: impl Body1<'f, E, F>) -> Result<T, F> {
        let failed = |e: &mut Emitter<'_, 'f>| {
            let error = e.invoke(&change, &[e.settled(e.error(this))]);
            e.with_variants(this, Some(error), None)
        };
        e.either(e.not(e.holds(this)), failed, |e| e.success(this))
    }
}

fn tag<'f>(e: &Emitter<'_, 'f>, ordering: Any<'f>) -> Value<'f, 'f, i8> {
    e.member(ordering, 0).to()
}

of! { [] Ordering:
    fn is_eq(e, this) -> bool { e.eq(tag(e, this), 0) }
    fn is_ne(e, this) -> bool { e.ne(tag(e, this), 0) }
    fn is_lt(e, this) -> bool { e.lt(tag(e, this), 0) }
    fn is_le(e, this) -> bool { e.le(tag(e, this), 0) }
    fn is_gt(e, this) -> bool { e.gt(tag(e, this), 0) }
    fn is_ge(e, this) -> bool { e.ge(tag(e, this), 0) }
    fn reverse(e, this) -> Ordering { e.ordering(e.neg(tag(e, this))) }
    fn then(e, this, other: Ordering) -> Ordering { e.choose(e.eq(tag(e, this), 0), other, this) }

    fn then_with(e, this; other: impl Body0<'f, Ordering>) -> Ordering {
        e.either(e.eq(tag(e, this), 0), |e| e.invoke(&other, &[]), |_| this)
    }
}

of! { [T] Option<Option<T>>:
    fn flatten(e, this) -> Option<T> { e.by_case(this, |_, inner| inner, |e, _| e.none()) }
}

of! { [X, Y] (X, Y):
    fn min[Kind](e, this, other: (X, Y)) -> (X, Y) where [(X, Y): Order<Kind>] { extreme::<(X, Y), _>(e, [this, other], 0) }
    fn max[Kind](e, this, other: (X, Y)) -> (X, Y) where [(X, Y): Order<Kind>] { extreme::<(X, Y), _>(e, [this, other], 1) }
}

fn end<'f, T>(e: &Emitter<'_, 'f>, range: Any<'f>, index: usize) -> Value<'f, 'f, T> {
    e.member(range, index).to()
}

of! { [T: Comparable] Range<T>:
    fn is_empty(e, this) -> bool { e.not(e.lt(end::<T>(e, this, 0), end::<T>(e, this, 1))) }
    fn clone(e, this) -> Range<T> { this }

    fn contains(e, this, item: &'a T) -> bool {
        let item = e.view(item).to::<T>();
        e.and(e.ge(item, end::<T>(e, this, 0)), e.lt(item, end::<T>(e, this, 1)))
    }
}

of! { [T: Comparable] RangeInclusive<T>:
    fn start(e, this) -> &'a T { e.borrow(e.member(this, 0)) }
    fn end(e, this) -> &'a T { e.borrow(e.member(this, 1)) }
    fn clone(e, this) -> RangeInclusive<T> { this }

    fn is_empty(e, this) -> bool {
        e.or(end::<bool>(e, this, 2), e.not(e.le(end::<T>(e, this, 0), end::<T>(e, this, 1))))
    }

    fn contains(e, this, item: &'a T) -> bool {
        let item = e.view(item).to::<T>();
        let is_inside = e.and(e.ge(item, end::<T>(e, this, 0)), e.le(item, end::<T>(e, this, 1)));
        e.and(is_inside, e.not(end::<bool>(e, this, 2)))
    }
}

of! { [T: Comparable] RangeFrom<T>:
    fn contains(e, this, item: &'a T) -> bool {
        let item = e.view(item).to::<T>();
        e.ge(item, end::<T>(e, this, 0))
    }
}

methods! {
    fn then_some[T](e, condition: bool, payload: T) -> Option<T> { e.option(condition, payload) }

    fn then[T](e, condition: bool; payload: impl Body0<'f, T>) -> Option<T> {
        e.map_payload(e.option(condition, e.unit()), |e, _| e.invoke(&payload, &[]))
    }

    fn swap_places['a, T: 'a](e, first: &'a mut T, second: &'a mut T) -> () {
        let (old, new) = (e.get(first.to()), e.get(second.to()));
        e.put(first.to(), new);
        e.put(second.to(), old);
        e.unit()
    }

    fn replace_in['a, T: 'a](e, place: &'a mut T, new: T) -> T {
        let old = e.get(place.to());
        e.put(place.to(), new.to());
        old
    }

    fn take_from['a, T: Flat + Default + 'a](e, place: &'a mut T) -> T {
        let (old, default) = (e.get(place.to()), e.copy_of(&T::default()));
        e.put(place.to(), default);
        old
    }
}
