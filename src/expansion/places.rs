//! Places in memory: `*p`, `xs[i]` and `p.x`.
//!
//! A place is the reference, slice or raw pointer that leads to it. Raw pointers have their impls
//! only where `UNSAFE` holds. [`Load`], [`Store`] and [`Mutable`] are traits of the handle, not of
//! its type, or rustc would suggest borrowing the pointer.

use super::Ops;
use super::capture::Capture;
use super::signature::Impossible;
use crate::types::{Borrowed, CastTo, Plain, Pointer, ScalarMut, SliceRef, Type};
use crate::{Block, Dyn, Element, Field, MemFlags, TrapKind, Value};

/// A struct whose fields generated code can name. `#[derive(Element)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fields that generated code can reach",
    note = "for a struct of your own, add `#[repr(C)]` and `#[derive(idom::Element)]`"
)]
pub trait Struct: Element {
    /// A struct with the same field names, each a [`Field`].
    type Fields;
    /// Its only value.
    const FIELDS: Self::Fields;
}

/// A place that holds a scalar or a vector. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "cannot read through `{Self}` here",
    label = "not a reference to a `bool`, a number, a pointer or a vector",
    note = "a raw pointer is dereferenced inside `unsafe`; a struct or an array is borrowed with `&`, not copied",
    note = "an atomic is read with `load`"
)]
pub trait Load<'f, Kind, const UNSAFE: bool> {
    /// The scalar.
    type Scalar: Type;

    /// `*place`.
    #[track_caller]
    fn load<'s>(self, b: &Block<'f, 's>) -> Value<'f, 's, Self::Scalar>;
}

/// A place that holds a scalar or a vector, and may be written.
#[diagnostic::on_unimplemented(
    message = "cannot write through `{Self}`",
    label = "not a `&mut` to a `bool`, a number, a pointer or a vector",
    note = "a local array or vector needs `let mut`, and a `*mut` pointer is dereferenced inside `unsafe`"
)]
pub trait Store<'f, const UNSAFE: bool>: Sized {
    /// `Self`. Whatever goes through it reports no second error if the trait is not implemented.
    type Checked: From<Self>;

    /// `*place = value`.
    #[track_caller]
    fn store(self, b: &Block<'f, '_>, value: Value<'f, '_, Dyn>);
}

/// A place that holds a slice or an array.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a slice or an array",
    note = "to count in a `for`, write a range, as in `0..n`"
)]
pub trait Sequence: Type + Sized {
    /// The slice of its elements.
    type Slice: SliceRef;

    /// `place[..]`.
    #[track_caller]
    fn slice<'f, 's>(b: &Block<'f, 's>, place: Value<'f, '_, Self>) -> Value<'f, 's, Self::Slice>;
}

/// A place that can be indexed.
#[diagnostic::on_unimplemented(
    message = "cannot index into `{Self}`",
    label = "not a slice, an array or a vector",
    note = "with a raw pointer, write `*pointer.add(index)` inside `unsafe`"
)]
pub trait Index<const UNSAFE: bool>: Type + Sized {
    /// The place of one element. That of a lane keeps the `H` that holds its vector.
    type Place<'f, 's, H>;

    /// `place[index]`, checked.
    #[track_caller]
    fn element<'f, 's, H>(
        b: &Block<'f, 's>,
        place: Value<'f, '_, Self>,
        index: Value<'f, '_, usize>,
        holder: H,
    ) -> Self::Place<'f, 's, H>;
}

/// A place that holds a struct.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fields that generated code can reach",
    label = "not a reference to a struct that derives `idom::Element`",
    note = "with a raw pointer, write `(*pointer).field` inside `unsafe`"
)]
pub trait Record<const UNSAFE: bool>: Type + Sized {
    /// The struct.
    type Struct: Struct;
    /// The place of a field of type `F`.
    type Field<F: Element>: Type;

    /// `place.field`.
    #[track_caller]
    fn field<'f, 's, F: Element>(
        b: &Block<'f, 's>,
        place: Value<'f, '_, Self>,
        field: Field<Self::Struct, F>,
    ) -> Value<'f, 's, Self::Field<F>>;
}

/// A place that `&mut` can borrow.
#[diagnostic::on_unimplemented(
    message = "cannot borrow through `{Self}` as mutable",
    label = "not a `&mut` reference or slice",
    note = "a local array needs `let mut`; a variable has no address, but an array of one element has",
    note = "no reference can be made from a raw pointer"
)]
pub trait Mutable: Sized {
    /// `Self`, as in [`Store`].
    type Checked: From<Self>;
}

macro_rules! handles {
    (Load: $([$($generics:tt)*] $unsafe:tt, $place:ty => $scalar:ty, $method:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Load<'f, (), $unsafe> for Value<'f, '_, $place> {
            type Scalar = $scalar;

            fn load<'s>(self, b: &Block<'f, 's>) -> Value<'f, 's, $scalar> {
                b.$method(self)
            }
        }
    )*};
    (Store: $([$($generics:tt)*] $unsafe:tt, $place:ty, |$b:ident, $at:ident, $value:ident| $store:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Store<'f, $unsafe> for Value<'f, '_, $place> {
            type Checked = Self;

            fn store(self, $b: &Block<'f, '_>, $value: Value<'f, '_, Dyn>) {
                let $at = self;
                $store
            }
        }
    )*};
    (Mutable: $([$($generics:tt)*] $place:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Mutable for Value<'_, '_, $place> {
            type Checked = Self;
        }
    )*};
}

handles! { Load:
    [T: Plain + Element, const UNSAFE: bool] UNSAFE, &T => T, read;
    [T: Plain + Element, const UNSAFE: bool] UNSAFE, &mut T => T, read;
    [const UNSAFE: bool] UNSAFE, Dyn => Dyn, read;
    [T: Plain + Element] true, *const T => T, load;
    [T: Plain + Element] true, *mut T => T, load;
}

// With two impls that never hold, no failing one is alone, so a bad read is reported only once.
macro_rules! never_loads {
    ($($kind:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, P: Impossible, const UNSAFE: bool> Load<'f, $kind, UNSAFE> for P {
            type Scalar = Dyn;

            fn load<'s>(self, b: &Block<'f, 's>) -> Value<'f, 's, Dyn> {
                b.never()
            }
        }
    )*};
}

never_loads!(bool, char);

handles! { Store:
    [T: Plain + Element, const UNSAFE: bool] UNSAFE, &mut T, |b, place, value| b.write(place.into_dyn(), value);
    [const UNSAFE: bool] UNSAFE, Dyn, |b, place, value| b.write(place, value);
    [T: Plain + Element] true, *mut T, |b, place, value| b.store_at(place, 0, value, MemFlags::new());
}

handles! { Mutable:
    [T: Element] &mut T;
    [T: Element] &mut [T];
    [] Dyn;
}

/// A place whose address `&raw` can take.
#[diagnostic::on_unimplemented(message = "cannot take an address through `{Self}`")]
pub trait Addressed: Type + Sized {
    /// What lies there.
    type Target: 'static;

    /// `&raw mut *place`.
    #[track_caller]
    fn address<'f, 's>(
        b: &Block<'f, 's>,
        place: Value<'f, '_, Self>,
    ) -> Value<'f, 's, *mut Self::Target>;
}

/// Implements a trait whose one method takes a block, a place and perhaps more.
macro_rules! place {
    ([$($generics:tt)*] $trait:path, $place:ty { $($items:tt)* }
        fn $method:ident $([$($own:tt)*])? ($b:ident, $at:ident $(, $arg:ident: $ty:ty)*) -> $result:ty $body:block) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $trait for $place {
            $($items)*

            fn $method<'f, 's, $($($own)*)?>(
                $b: &Block<'f, 's>,
                $at: Value<'f, '_, Self>,
                $($arg: $ty),*
            ) -> Value<'f, 's, $result> $body
        }
    };
}

macro_rules! places {
    ($([$($mut:tt)?] $raw:tt)*) => {$(
        place!([T: Element] Sequence, &$($mut)? [T] { type Slice = Self; }
            fn slice(b, place) -> Self { b.value(place) });
        place!(['a, T: Element, const N: usize] Sequence, &'a $($mut)? [T; N] { type Slice = &'a $($mut)? [T]; }
            fn slice(b, place) -> Self::Slice { b.as_slice(place) });

        place!([T: Element, const N: usize] Index<true>, *$raw [T; N] { type Place<'f, 's, H> = Value<'f, 's, *$raw T>; }
            fn element[H](b, place, index: Value<'f, '_, usize>, _holder: H) -> *$raw T {
                b.trap_if(b.ge(index, N), TrapKind::OutOfBounds);
                b.offset(b.cast::<*$raw T, Self>(place), index)
            });

        place!(['a, S: Struct, const UNSAFE: bool] Record<UNSAFE>, &'a $($mut)? S {
                type Struct = S;
                type Field<F: Element> = &'a $($mut)? F;
            }
            fn field[F: Element](b, place, field: Field<S, F>) -> &'a $($mut)? F { b.field(place, field) });
        place!([S: Struct] Record<true>, *$raw S {
                type Struct = S;
                type Field<F: Element> = *$raw F;
            }
            fn field[F: Element](b, place, field: Field<S, F>) -> *$raw F {
                match S::layout().ok().and_then(|layout| layout.field(field.index())) {
                    Some((offset, _)) => b.cast(b.byte_offset(place, offset)),
                    // A struct with no layout has no slot either, and that records the reason.
                    None => b.cast(b.as_ptr(b.slot::<S>())),
                }
            });

        place!([T: Element] Addressed, &$($mut)? T { type Target = T; }
            fn address(b, place) -> *mut T { b.cast(b.as_ptr(place)) });
        place!([T: 'static] Addressed, *$raw T { type Target = T; }
            fn address(b, place) -> *mut T { b.cast(place) });
    )*};
}

places!([] const [mut] mut);

place!([] Sequence, Dyn { type Slice = Dyn; }
    fn slice(b, place) -> Dyn { if place.ty().is_slice() { b.value(place) } else { b.as_slice(place) } });
place!([S: Sequence, const UNSAFE: bool] Index<UNSAFE>, S { type Place<'f, 's, H> = Value<'f, 's, Item<S>>; }
    fn element[H](b, place, index: Value<'f, '_, usize>, _holder: H) -> Item<S> { b.element(S::slice(b, place), index) });

type Item<S> = <<S as Sequence>::Slice as SliceRef>::Element;

type Fields<P, const UNSAFE: bool> = <<P as Record<UNSAFE>>::Struct as Struct>::Fields;

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// `place.field`, where `pick` names the field.
    #[track_caller]
    pub fn field<P: Record<UNSAFE>, F: Element>(
        self,
        place: Value<'f, '_, P>,
        pick: impl FnOnce(Fields<P, UNSAFE>) -> Field<P::Struct, F>,
    ) -> Value<'f, 's, P::Field<F>> {
        P::field(self.0, place, pick(P::Struct::FIELDS))
    }

    /// `*place = value`.
    #[track_caller]
    pub fn store<P: Store<'f, UNSAFE> + Load<'f, (), UNSAFE>>(
        self,
        place: P,
        value: Value<'f, '_, P::Scalar>,
    ) {
        place.store(self.0, value.into_dyn());
    }

    /// `*place`.
    #[track_caller]
    pub fn load<Kind, P: Load<'f, Kind, UNSAFE>>(self, place: P) -> Value<'f, 's, P::Scalar> {
        place.load(self.0)
    }

    /// The left side of an assignment.
    pub fn writable<P: Store<'f, UNSAFE>>(self, place: P) -> P::Checked {
        place.into()
    }

    /// `&mut *place`.
    pub fn borrow_mut<P: Mutable>(self, place: P) -> P::Checked {
        place.into()
    }

    /// `place[index]`.
    #[track_caller]
    pub fn element<P: Index<UNSAFE>>(
        self,
        place: Value<'f, '_, P>,
        index: Value<'f, '_, usize>,
    ) -> P::Place<'f, 's, ()> {
        P::element(self.0, place, index, ())
    }

    /// `name[index]` on the left of an assignment, which for a vector changes the variable `holder`.
    #[track_caller]
    pub fn element_of<P: Index<UNSAFE>, H>(
        self,
        place: Value<'f, '_, P>,
        index: Value<'f, '_, usize>,
        holder: H,
    ) -> P::Place<'f, 's, H> {
        P::element(self.0, place, index, holder)
    }

    /// `slice.fill(value)`.
    #[track_caller]
    pub fn fill<T: Plain + Element>(self, slice: Value<'f, '_, &mut [T]>, value: Value<'f, '_, T>) {
        let len = self.0.len(slice);
        let (mut guard, again, done) = self.0.loop_::<usize, ()>(0);
        let (mut b, index) = guard.body();
        b.jump_unless(b.lt(index, len), done, ());
        b.set_index(slice, index, value);
        let next = b.add(index, 1);
        b.jump(again, next);
        guard.end();
    }

    /// One element of `[a, b, c]`.
    #[track_caller]
    pub fn initialise<T: Plain + Element>(
        self,
        array: Value<'f, '_, &mut [T]>,
        index: usize,
        value: Value<'f, '_, T>,
    ) {
        self.0.set_index(array, index, value);
    }

    /// `[value; len]`. The array starts zeroed, so a zero needs no filling.
    #[track_caller]
    pub fn repeat<T: Plain + Element>(
        self,
        value: Value<'f, '_, T>,
        len: usize,
        is_zero: bool,
    ) -> Value<'f, 's, &'static mut [T]> {
        let array = self.0.array(len);
        if !is_zero {
            self.fill(array, value);
        }
        array
    }
}

methods! {
    fn slice[P: Sequence](b, place: P) -> P::Slice { P::slice(b, place) }
    fn raw_mut[P: Addressed](b, place: P) -> *mut P::Target { P::address(b, place) }
    fn raw_const[P: Addressed](b, place: P) -> *const P::Target { b.cast(P::address(b, place)) }
    fn is_empty[S: SliceRef](b, slice: S) -> bool { b.eq(b.len(slice), 0) }
    fn tail[S: SliceRef](b, slice: S, start: usize) -> S { b.subslice(slice, start, b.len(slice)) }

    fn subslice_inclusive[S: SliceRef](b, slice: S, start: usize, last: usize) -> S {
        b.trap_if(b.eq(last, usize::MAX), TrapKind::OutOfBounds);
        b.subslice(slice, start, b.add(last, 1))
    }

    fn is_null[P: Pointer + CastTo<usize>](b, pointer: P) -> bool { b.eq(b.cast::<usize, P>(pointer), 0) }
    fn add_elements[P: Pointer<Target: Element>](b, pointer: P, count: usize) -> P { b.offset(pointer, count) }
    fn sub_elements[P: Pointer<Target: Element>](b, pointer: P, count: usize) -> P { b.offset(pointer, b.neg(count)) }
    fn offset[P: Pointer<Target: Element>](b, pointer: P, count: isize) -> P { b.offset(pointer, count) }
}

/// The methods of slices and arrays whose names atomics also have.
#[derive(Debug)]
pub struct SequenceOps<'b, 'f, 's, const UNSAFE: bool>(pub(super) &'b mut Block<'f, 's>);

methods! { SequenceOps:
    fn as_ptr[P: Sequence<Slice: Borrowed<Shared: Borrowed>>](b, place: P) -> <Shared<P> as Borrowed>::Pointer {
        b.as_ptr(b.as_shared(P::slice(b, place)))
    }
}

type Shared<P> = <<P as Sequence>::Slice as Borrowed>::Shared;

impl<'f, 's, const UNSAFE: bool> SequenceOps<'_, 'f, 's, UNSAFE> {
    /// `place.swap(first, second)`. The last is borrowed, as an atomic's ordering would be.
    #[track_caller]
    pub fn swap<Kind, P: Sequence<Slice: SliceRef<Element: ScalarMut>>>(
        self,
        place: Value<'f, '_, P>,
        first: Value<'f, '_, usize>,
        second: &impl Capture<'f, 's, Kind, Bundle = Value<'f, 's, usize>>,
    ) {
        let b = self.0;
        let (slice, second) = (P::slice(b, place), second.capture(b));
        let (first, second) = (b.element(slice, first), b.element(slice, second));
        let held = b.read(first);
        b.write(first, b.read(second));
        b.write(second, held);
    }
}
