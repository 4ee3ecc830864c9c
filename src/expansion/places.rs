//! Places: `*p`, `xs[i]` and `p.x`, and local arrays.
//!
//! A place is the reference, slice or raw pointer that leads to it. Raw pointers have their impls
//! only where `UNSAFE` holds. [`Load`] and [`Store`] are traits of the handle, not of its type, or
//! rustc would suggest borrowing the pointer.

use super::Ops;
use super::methods::text;
use super::pick::{Pick, Second};
use super::signature::Impossible;
use super::values::{Any, Emitter, Index as Position, Retype};
use crate::types::{CastTo, LaneCount, Pointer, SimdElement, SupportedLaneCount};
use crate::{Dyn, Element, MemFlags, Simd, TrapKind, Ty, Value};
use idom_builder::engine::{Flat, Repr};

/// A place whose value can be copied. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "cannot read through `{Self}` here",
    label = "not a reference to a value that generated code can copy",
    note = "a raw pointer is dereferenced inside `unsafe`, and an atomic is read with `load`",
    note = "a struct with an atomic or an opaque field is borrowed, and only an import reaches such a field"
)]
pub trait Load<'f, Kind, const UNSAFE: bool>: Retype<'f> {
    /// The value's type.
    type Value;

    /// `*place`, which may change when the place is written.
    fn view(self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.view(self.to())
    }
}

/// Such a place that may be written.
#[diagnostic::on_unimplemented(
    message = "cannot write through `{Self}`",
    label = "not a `&mut` to a value that generated code can copy",
    note = "a local struct, array or vector needs `let mut`, and a `*mut` pointer is dereferenced inside `unsafe`"
)]
pub trait Store<'f, const UNSAFE: bool>: Retype<'f> {
    /// `Self`. Whatever goes through it reports no second error if the trait is not implemented.
    type Checked: From<Self>;

    /// `*place = value`.
    fn store(self, e: &mut Emitter<'_, 'f>, value: Any<'f>) {
        e.put(self.to(), value);
    }
}

/// A place that is not behind a raw pointer.
#[diagnostic::on_unimplemented(
    message = "cannot borrow through `{Self}`",
    label = "no reference can be made from a raw pointer",
    note = "`&raw const` and `&raw mut` give its address"
)]
pub trait Referable {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Referable for &T {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized> Referable for &mut T {}
#[diagnostic::do_not_recommend]
impl Referable for Dyn {}

/// A place that holds a slice or an array.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a slice or an array",
    note = "to count in a `for`, write a range, as in `0..n`"
)]
pub trait Sequence: Sized {
    /// The type of an element.
    type Item;
    /// The place of one.
    type Place;
    /// The slice of all.
    type Slice: Sequence<Item = Self::Item, Place = Self::Place>;
    /// The same as a shared slice.
    type Shared: Sequence<Item = Self::Item>;
    /// A raw pointer to an element.
    type Pointer;
}

/// Such a place that may be written.
#[diagnostic::on_unimplemented(
    message = "cannot borrow through `{Self}` as mutable",
    label = "not a `&mut` to a slice or an array",
    note = "a local array needs `let mut`"
)]
pub trait SequenceMut: Sequence {
    /// Its `Place`. Where the bound fails this is unknown, so no other error follows.
    type PlaceMut;
    /// Its `Slice`, likewise.
    type SliceMut;
}

/// A place that can be indexed.
#[diagnostic::on_unimplemented(
    message = "cannot index into `{Self}`",
    label = "not a slice, an array or a vector",
    note = "with a raw pointer, write `*pointer.add(index)` inside `unsafe`"
)]
pub trait Index<const UNSAFE: bool> {
    /// The place of one element.
    type Place;

    /// `place[index]`, checked.
    fn element<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>, index: Position<'f>) -> Any<'f> {
        e.item(place, index)
    }
}

/// A place that a range can index.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a slice, an array or a `&str`")]
pub trait Slice {
    /// The part.
    type Part;

    /// `place[start..end]`, checked.
    fn part<'f>(
        e: &mut Emitter<'_, 'f>,
        place: Any<'f>,
        start: Position<'f>,
        end: Position<'f>,
    ) -> Any<'f> {
        e.part(place, start, end)
    }
}

/// A place whose address `&raw` can take.
#[diagnostic::on_unimplemented(message = "cannot take an address through `{Self}`")]
pub trait Addressed {
    /// What lies there.
    type Target: 'static;
}

macro_rules! places {
    ($([$($mut:tt)?] $raw:tt)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, T: Flat, const UNSAFE: bool> Load<'f, (), UNSAFE> for Value<'f, '_, &$($mut)? T> {
            type Value = T;
        }

        #[diagnostic::do_not_recommend]
        impl<'f, T: Flat + Element> Load<'f, (), true> for Value<'f, '_, *$raw T> {
            type Value = T;

            fn view(self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
                match (T::flat_repr(), T::layout()) {
                    (Repr::Leaf(ty), _) => e.load_dyn(ty, self, 0, MemFlags::new()),
                    (_, Ok(layout)) => e.get_raw(self.to(), layout),
                    (_, Err(_)) => e.slot::<T>().to(),
                }
            }
        }

        places!(@sequence [$($mut)?] $raw [] [T]);
        places!(@sequence [$($mut)?] $raw [const N: usize] [T; N]);

        #[diagnostic::do_not_recommend]
        impl<T: Element, const N: usize> Index<true> for *$raw [T; N] {
            type Place = *$raw T;

            fn element<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>, index: Position<'f>) -> Any<'f> {
                e.trap_if(e.ge(index, N), TrapKind::OutOfBounds);
                e.offset(place.to::<*$raw T>(), index).to()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: SimdElement, const N: usize, const UNSAFE: bool> Index<UNSAFE> for &'a $($mut)? Simd<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            type Place = &'a $($mut)? T;

            fn element<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>, index: Position<'f>) -> Any<'f> {
                e.lane_place(place, index)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Element> Addressed for &$($mut)? T {
            type Target = T;
        }

        #[diagnostic::do_not_recommend]
        impl<T: 'static> Addressed for *$raw T {
            type Target = T;
        }
    )*};
    (@sequence [$($mut:tt)?] $raw:tt [$($generics:tt)*] $elements:ty) => {
        #[diagnostic::do_not_recommend]
        impl<'a, T, $($generics)*> Sequence for &'a $($mut)? $elements {
            type Item = T;
            type Place = &'a $($mut)? T;
            type Slice = &'a $($mut)? [T];
            type Shared = &'a [T];
            type Pointer = *$raw T;
        }
    };
}

places!([] const [mut] mut);

#[diagnostic::do_not_recommend]
impl<'f, const UNSAFE: bool> Load<'f, (), UNSAFE> for Value<'f, '_, Dyn> {
    type Value = Dyn;

    fn view(self, e: &mut Emitter<'_, 'f>) -> Any<'f> {
        e.read(self)
    }
}

// With two impls that never hold, no failing one is alone, so a bad read is reported only once.
macro_rules! never_loads {
    ($($kind:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, P: Impossible + Retype<'f>, const UNSAFE: bool> Load<'f, $kind, UNSAFE> for P {
            type Value = Dyn;
        }
    )*};
}

never_loads!(bool, char);

#[diagnostic::do_not_recommend]
impl<'f, T: Flat, const UNSAFE: bool> Store<'f, UNSAFE> for Value<'f, '_, &mut T> {
    type Checked = Self;
}

#[diagnostic::do_not_recommend]
impl<'f, const UNSAFE: bool> Store<'f, UNSAFE> for Value<'f, '_, Dyn> {
    type Checked = Self;
}

#[diagnostic::do_not_recommend]
impl<'f, T: Flat + Element> Store<'f, true> for Value<'f, '_, *mut T> {
    type Checked = Self;

    fn store(self, e: &mut Emitter<'_, 'f>, value: Any<'f>) {
        match (T::flat_repr(), T::layout()) {
            (Repr::Leaf(_), _) => e.store_at(self, 0, value, MemFlags::new()),
            (_, Ok(layout)) => e.put_raw(self.to(), layout, value),
            // It has no slot either, and that records the reason.
            (_, Err(_)) => _ = e.slot::<T>(),
        }
    }
}

#[diagnostic::do_not_recommend]
impl Sequence for Dyn {
    type Item = Dyn;
    type Place = Dyn;
    type Slice = Dyn;
    type Shared = Dyn;
    type Pointer = Dyn;
}

#[diagnostic::do_not_recommend]
impl SequenceMut for Dyn {
    type PlaceMut = Self::Place;
    type SliceMut = Self::Slice;
}
#[diagnostic::do_not_recommend]
impl<T> SequenceMut for &mut [T] {
    type PlaceMut = Self::Place;
    type SliceMut = Self::Slice;
}
#[diagnostic::do_not_recommend]
impl<T, const N: usize> SequenceMut for &mut [T; N] {
    type PlaceMut = Self::Place;
    type SliceMut = Self::Slice;
}

#[diagnostic::do_not_recommend]
impl<S: Sequence, const UNSAFE: bool> Index<UNSAFE> for S {
    type Place = S::Place;
}

#[diagnostic::do_not_recommend]
impl<S: Sequence> Slice for S {
    type Part = S::Slice;
}

#[diagnostic::do_not_recommend]
impl Slice for &str {
    type Part = Self;

    fn part<'f>(
        e: &mut Emitter<'_, 'f>,
        place: Any<'f>,
        start: Position<'f>,
        end: Position<'f>,
    ) -> Any<'f> {
        text::part(e, place, start, end)
    }
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// `*place = value`.
    #[track_caller]
    pub fn store<P: Store<'f, UNSAFE> + Load<'f, (), UNSAFE>>(
        self,
        place: P,
        value: Value<'f, '_, P::Value>,
    ) -> Value<'f, 's, ()> {
        let e = &mut Emitter::new(self.0);
        place.store(e, value.to());
        e.unit().into_scope()
    }

    /// The left side of an assignment.
    pub fn writable<P: Store<'f, UNSAFE>>(self, place: P) -> P::Checked {
        place.into()
    }
}

/// The address of a place.
fn address<'f>(e: &mut Emitter<'_, 'f>, place: Any<'f>) -> Any<'f> {
    if place.ty() == Ty::Ptr {
        return place;
    }
    let reference = e.own_address(place);
    e.as_ptr(reference)
}

methods! {
    fn load[Kind, P: Load<'f, Kind, UNSAFE>](e; place: P) -> P::Value {
        let view = place.view(e);
        e.owned(view)
    }

    // What is matched, compared or taken apart at once needs no copy.
    fn view[Kind, P: Load<'f, Kind, UNSAFE>](e; place: P) -> P::Value { place.view(e) }

    fn referable[P: Referable](_e, place: P) -> P { place }
    fn element[P: Index<UNSAFE>](e, place: P, index: usize) -> P::Place { P::element(e, place.to(), index) }
    fn subslice[S: Slice](e, place: S, start: usize, end: usize) -> S::Part { S::part(e, place.to(), start, end) }
    fn tail[S: Slice](e, place: S, start: usize) -> S::Part { S::part(e, place.to(), start, e.length(place.to())) }

    fn subslice_inclusive[S: Slice](e, place: S, start: usize, last: usize) -> S::Part {
        e.trap_if(e.eq(last, usize::MAX), TrapKind::OutOfBounds);
        S::part(e, place.to(), start, e.add(last, 1))
    }

    fn raw_mut[P: Addressed](e, place: P) -> *mut P::Target { address(e, place.to()) }
    fn raw_const[P: Addressed](e, place: P) -> *const P::Target { address(e, place.to()) }
    fn is_null[P: Pointer + CastTo<usize>](b, pointer: P) -> bool { b.eq(b.cast::<usize, P>(pointer), 0) }
    fn offset[P: Pointer<Target: Element>](b, pointer: P, count: isize) -> P { b.offset(pointer, count) }
}

/// The operations inside an `unsafe` block.
#[diagnostic::on_unimplemented(
    message = "this method of raw pointers needs an `unsafe` block",
    label = "not inside `unsafe`"
)]
pub trait InUnsafe {}

#[diagnostic::do_not_recommend]
impl InUnsafe for Ops<'_, '_, '_, true> {}

methods! {
    fn add_elements[P: Pointer<Target: Element>](b, pointer: P, count: usize) -> P where [Self: InUnsafe] { b.offset(pointer, count) }
    fn sub_elements[P: Pointer<Target: Element>](b, pointer: P, count: usize) -> P where [Self: InUnsafe] { b.offset(pointer, b.neg(count)) }
    fn offset_elements[P: Pointer<Target: Element>](b, pointer: P, count: isize) -> P where [Self: InUnsafe] { b.offset(pointer, count) }
    fn read[P: Load<'f, (), true>](e; pointer: P) -> P::Value where [Self: InUnsafe] { Ops::<true>(e).load(pointer) }

    fn write[P: Store<'f, true> + Load<'f, (), true>](e; pointer: P, value: Value<'f, '_, P::Value>) -> () where [Self: InUnsafe] {
        Ops::<true>(e).store(pointer, value)
    }
}

// The name of a local array stands for a slice of it, since its length need not be a constant.
methods! {
    fn copy_array[S](e, array: S) -> S {
        match (array.ty().pointee(), e.known_length(array.to())) {
            (Some(element), Some(len)) => {
                let copy = e.array_dyn(element, len as usize);
                e.copy_slice(copy, array.to::<crate::Dyn>());
                copy
            }
            _ => {
                let value = e.get(array.to());
                e.cell(value)
            }
        }
    }

    fn local_array['a, T: 'a, const N: usize](e, array: [T; N]) -> &'a mut [T] { e.local_array(array.to()) }
    fn frozen[S: Sequence](e, slice: S) -> S::Shared { e.shared(slice.to()) }

    fn repeat['a, T: Flat + 'a](e, element: T; len: usize) -> &'a mut [T] {
        e.local_array(e.repeated(T::flat_repr(), element.to(), len))
    }

    fn whole[const N: usize, S: AsArray<N>](e, slice: S) -> S::Array { e.array_place(slice.to(), N) }
}

/// A slice, and the reference to an array of `N` of its elements.
pub trait AsArray<const N: usize> {
    /// That.
    type Array;
    /// The slice of such arrays.
    type Chunks;
}

impl<'a, T, const N: usize> AsArray<N> for &'a [T] {
    type Array = &'a [T; N];
    type Chunks = &'a [[T; N]];
}

impl<'a, T, const N: usize> AsArray<N> for &'a mut [T] {
    type Array = &'a mut [T; N];
    type Chunks = &'a mut [[T; N]];
}

// The receiver of a method that numbers have, where it is a place.
impl<T: ?Sized> Pick<Value<'_, '_, &T>, ()> {
    /// A reference stays one, for the method to read or to change.
    pub fn settle<O>(&self, _: O) -> Settled {
        Settled
    }
}

impl<T: ?Sized> Pick<Value<'_, '_, &mut T>, ()> {
    /// The same.
    pub fn settle<O>(&self, _: O) -> Settled {
        Settled
    }
}

impl<X> Second<X, ()> {
    /// A raw pointer and a `Dyn` look the same as a place and as a value, so they are read now.
    pub fn settle<O>(&self, ops: O) -> O {
        ops
    }
}

/// Leaves a place as it is.
#[derive(Debug)]
pub struct Settled;

impl Settled {
    /// `place`.
    pub fn load<P>(self, place: P) -> P {
        place
    }
}
