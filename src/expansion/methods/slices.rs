//! The methods of slices and arrays that read, search or change their elements.

use crate::__private::capture::Capture;
use crate::__private::closures::{Body0, Body1};
use crate::__private::compare::{Elements, Equal, Order};
use crate::__private::iterators::End;
use crate::__private::places::{Sequence, SequenceMut};
use crate::__private::values::{Any, Emitter, Index, MOST_UNROLLED, Retype};
use crate::types::Int;
use crate::{Block, TrapKind, Ty, Value};
use idom_builder::engine::Flat;
use std::array::TryFromSliceError;
use std::cmp::Ordering;
use std::ops::{Deref, Range, RangeFrom, RangeInclusive};

/// The methods of slices and arrays.
#[derive(Debug)]
pub struct Slices<'b, 'f, 's>(pub(crate) &'b mut Block<'f, 's>);

/// The slice `S` as a shared slice.
pub type Shared<S> = <S as Sequence>::Shared;
/// A shared reference to one of its elements.
pub type SharedPlace<S> = <Shared<S> as Sequence>::Place;

/// A range of positions.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a range of `usize`")]
pub trait Positions {
    /// Its start and its end in a slice of `len` elements, and whether that end is a `usize`.
    fn ends<'f>(
        e: &Emitter<'_, 'f>,
        range: Any<'f>,
        len: Index<'f>,
    ) -> (Index<'f>, Index<'f>, Value<'f, 'f, bool>);
}

macro_rules! positions {
    ($($range:ident, |$e:ident, $last:pat_param, $len:pat_param| $end:expr;)*) => {$(
        impl Positions for $range<usize> {
            fn ends<'f>($e: &Emitter<'_, 'f>, range: Any<'f>, $len: Index<'f>) -> (Index<'f>, Index<'f>, Value<'f, 'f, bool>) {
                let $last = $e.member(range, 1).to::<usize>();
                let (end, fits) = $end;
                ($e.member(range, 0).to(), end, fits)
            }
        }
    )*};
}

positions! {
    Range, |e, end, _| (end, e.value(true));
    RangeFrom, |e, _, len| (len, e.value(true));
    RangeInclusive, |e, last, _| (e.add(last, 1), e.ne(last, usize::MAX));
}

impl<'f> Emitter<'_, 'f> {
    /// `Some(then())` if `condition` holds.
    pub fn some_if(
        &mut self,
        condition: Value<'f, 'f, bool>,
        then: impl FnOnce(&mut Self) -> Any<'f>,
    ) -> Any<'f> {
        let held = |e: &mut Self| {
            let payload = then(e);
            e.some(payload)
        };
        self.either(condition, held, |e| e.none())
    }

    /// The shared slice of a sequence.
    pub fn readable(&mut self, place: impl Retype<'f>) -> Any<'f> {
        let place = if self.is_place(place.to()) {
            self.shared(place.to())
        } else {
            self.borrow(place.to())
        };
        self.sequence(place)
    }

    fn element_or_none(&mut self, place: Any<'f>, index: Index<'f>) -> Any<'f> {
        self.item_if(self.lt(index, self.length(place)), place, index)
    }

    fn last_or_none(&mut self, place: Any<'f>) -> Any<'f> {
        let len = self.length(place);
        self.item_if(self.ne(len, 0), place, self.sub(len, 1))
    }

    /// `place.get(range)`.
    pub fn part_or_none<R: Positions>(&mut self, place: Any<'f>, range: Any<'f>) -> Any<'f> {
        let len = self.length(place);
        let (start, end, fits) = R::ends(self, range, len);
        let is_inside = self.and(fits, self.and(self.le(start, end), self.le(end, len)));
        self.some_if(is_inside, |e| e.part(place, start, end))
    }

    fn swap_items(&mut self, place: Any<'f>, first: Index<'f>, second: Index<'f>) {
        let (first, second) = (self.item(place, first), self.item(place, second));
        let (old, new) = (self.get(first), self.get(second));
        self.put(first, new);
        self.put(second, old);
    }

    fn reverse_items(&mut self, place: Any<'f>) {
        let len = self.length(place);
        let last = self.sub(len, 1);
        self.count_to(self.shr(len, 1u32), |e, index, _| {
            e.swap_items(place, index, e.sub(last, index))
        });
    }

    /// Moves the elements before `middle` to the end.
    fn rotate_items(&mut self, place: Any<'f>, middle: Index<'f>) -> Any<'f> {
        let (zero, len) = (self.value(0), self.length(place));
        for (start, end) in [(middle, len), (zero, middle), (zero, len)] {
            let part = self.part(place, start, end);
            self.reverse_items(part);
        }
        self.unit()
    }

    /// `Some` of what is left of `place` if it has `affix` at that end.
    fn stripped<T: Equal<Kind>, Kind>(
        &mut self,
        place: Any<'f>,
        affix: Any<'f>,
        from: End,
    ) -> Any<'f> {
        let affix = if self.is_place(affix) { affix } else { self.borrow(affix) };
        let found = |e: &mut Self, lacks| {
            let (zero, len, count) = (e.value(0), e.length(place), e.length(affix));
            let is_long_enough = e.ge(len, count);
            e.leave_unless(is_long_enough, lacks);
            let cut = if from == End::Front { count } else { e.sub(len, count) };
            let (before, after) = (e.part(place, zero, cut), e.part(place, cut, len));
            let (own, rest) = if from == End::Front { (before, after) } else { (after, before) };
            let is_there = e.sequences_equal(affix, own, &T::equal);
            e.leave_unless(is_there, lacks);
            e.some(rest)
        };
        self.attempt(found, |e| e.none())
    }

    /// The `Result` of a binary search, where `order` says how an element stands to what is sought. Among
    /// equal elements it finds the last, as Rust's does.
    fn bisect(&mut self, place: Any<'f>, order: &dyn Fn(&mut Self, Any<'f>) -> Any<'f>) -> Any<'f> {
        let slice = self.readable(place);
        let len = self.length(slice);
        let probe = |e: &mut Self, index| {
            let element = e.item(slice, index);
            order(e, element).to::<i8>()
        };
        let search = |e: &mut Self| {
            let (base, size, head, exit) =
                (e.var(0usize), e.var(len), e.target("loop"), e.target("exit"));
            e.fall_into(head);
            let is_narrow = e.le(size, 1);
            e.leave_if(is_narrow, exit);
            let half = e.shr(size, 1u32);
            let middle = e.add(base, half);
            let found = probe(e, middle);
            e.set(base, e.select(e.eq(found, 1), base, middle));
            e.set(size, e.sub(size, half));
            e.go(head, &[], exit);
            let found = probe(e, e.value(base));
            e.result(
                e.eq(found, 0),
                e.value(base),
                e.add(base, e.cast::<usize, bool>(e.eq(found, -1))).to(),
            )
        };
        self.either(self.ne(len, 0), search, |e| e.zero(&Result::<usize, usize>::flat_repr()))
    }

    /// Whether `test` holds of some element.
    fn any_item(
        &mut self,
        place: Any<'f>,
        test: impl FnOnce(&mut Self, Any<'f>) -> Value<'f, 'f, bool>,
    ) -> Any<'f> {
        let slice = self.readable(place);
        let search = |e: &mut Self, found| {
            e.count_to(e.length(slice), |e, index, _| {
                let element = e.item(slice, index);
                let element = e.view(element);
                let is_it = test(e, element);
                e.leave_if(is_it, found);
            });
            e.value(false).to()
        };
        self.attempt(search, |e| e.value(true).to())
    }

    /// `slice`, which has `len` elements, as the array or the reference to one that `U` is.
    fn array_from<U: Flat>(&mut self, slice: Any<'f>, len: usize) -> Any<'f> {
        let is_bytes = slice.ty().pointee().and_then(|element| element.as_scalar()) == Some(Ty::I8);
        if !U::IS_AGGREGATE {
            let array = self.array_place(slice, len);
            return if U::flat_ty().is_mutable() { array } else { self.shared(array) };
        } else if let Some(integer) = is_bytes.then(|| self.read_bytes(slice, len)).flatten() {
            return self.bytes(integer);
        }
        let array = self.array_place(slice, len);
        self.get(array)
    }
}

/// An array of elements of type `T`, or a reference to one.
#[diagnostic::on_unimplemented(message = "a slice of `{T}` cannot be converted to `{Self}`")]
pub trait Array<T>: Flat {
    /// Its length.
    const LEN: usize;
}

macro_rules! arrays {
    ($($array:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, const N: usize> Array<T> for $array
        where
            Self: Flat,
        {
            const LEN: usize = N;
        }
    )*};
}

arrays!([T; N], &[T; N], &mut [T; N]);

methods! { [] Slices<'_, 'f, 's>:
    fn len[S: Sequence](e, slice: S) -> usize { e.length(slice.to()) }
    fn is_empty[S: Sequence](e, slice: S) -> bool { e.eq(e.length(slice.to()), 0) }
    fn as_slice[S: Sequence](e, slice: S) -> Shared<S> { e.readable(slice) }
    fn as_mut_slice[S: SequenceMut](e, slice: S) -> S::SliceMut { e.sequence(slice.to()) }
    fn get_mut[S: SequenceMut](e, slice: S, index: usize) -> Option<S::PlaceMut> { e.element_or_none(slice.to(), index) }
    fn first_mut[S: SequenceMut](e, slice: S) -> Option<S::PlaceMut> { e.element_or_none(slice.to(), e.value(0)) }
    fn last_mut[S: SequenceMut](e, slice: S) -> Option<S::PlaceMut> { e.last_or_none(slice.to()) }
    fn get_range_mut[S: SequenceMut, R: Positions](e, slice: S, range: R) -> Option<S::SliceMut> { e.part_or_none::<R>(slice.to(), range.to()) }

    fn get[S: Sequence](e, slice: S, index: usize) -> Option<SharedPlace<S>> {
        let slice = e.readable(slice);
        e.element_or_none(slice, index)
    }

    fn first[S: Sequence](e, slice: S) -> Option<SharedPlace<S>> {
        let slice = e.readable(slice);
        e.element_or_none(slice, e.value(0))
    }

    fn last[S: Sequence](e, slice: S) -> Option<SharedPlace<S>> {
        let slice = e.readable(slice);
        e.last_or_none(slice)
    }

    fn get_range[S: Sequence, R: Positions](e, slice: S, range: R) -> Option<Shared<S>> {
        let slice = e.readable(slice);
        e.part_or_none::<R>(slice, range.to())
    }

    fn as_ptr[S: Sequence](e, slice: S) -> <Shared<S> as Sequence>::Pointer {
        let slice = e.readable(slice);
        e.as_ptr(slice)
    }

    fn as_mut_ptr[S: SequenceMut](e, slice: S) -> S::Pointer {
        let slice = e.slice_of(slice.to());
        e.as_ptr(slice)
    }

    fn fill[S: SequenceMut](e, slice: S, value: S::Item) -> () {
        let slice = e.sequence(slice.to());
        e.fill_with(slice, value.to());
        e.unit()
    }

    fn fill_with[S: SequenceMut](e, slice: S; make: impl Body0<'f, S::Item>) -> () {
        e.count_to(e.length(slice.to()), |e, index, _| {
            let (value, element) = (e.invoke(&make, &[]), e.item(slice.to(), index));
            e.put(element, value);
        });
        e.unit()
    }

    // The last argument is borrowed, as an atomic's ordering would be.
    fn swap[S: SequenceMut, Kind](e, slice: S, first: usize; second: &impl Capture<'f, Kind, Type = usize>) -> () {
        let (slice, second) = (e.sequence(slice.to()), second.capture(e));
        e.swap_items(slice, first, second.to());
        e.unit()
    }

    fn reverse[S: SequenceMut](e, slice: S) -> () {
        e.reverse_items(slice.to());
        e.unit()
    }

    // A literal count has become a `u32`, as that of an integer's method must.
    fn rotate_left[S: SequenceMut, C: Int](e, slice: S, count: C) -> () { e.rotate_items(slice.to(), e.cast(count)) }

    fn rotate_right[S: SequenceMut, C: Int](e, slice: S, count: C) -> () {
        e.rotate_items(slice.to(), e.sub(e.length(slice.to()), e.cast::<usize, C>(count)))
    }

    fn copy_from_slice[S: SequenceMut, F: Elements<Item = S::Item>](e, slice: S, from: F) -> () {
        let to = e.slice_of(slice.to());
        if let Some(integer) = e.borrowed_bytes(from.to()) {
            e.trap_if(e.ne(e.length(to), e.length(from.to())), TrapKind::OutOfBounds);
            e.write_bytes(to, integer);
        } else {
            let from = e.readable(from);
            e.copy_slice(to, from);
        }
        e.unit()
    }

    fn copy_within[S: SequenceMut, R: Positions](e, slice: S, range: R, to: usize) -> () {
        let (start, end, fits) = R::ends(e, range.to(), e.length(slice.to()));
        e.trap_if(e.not(fits), TrapKind::OutOfBounds);
        let (from, to) = (e.part(slice.to(), start, end), e.part(slice.to(), to, e.add(to, e.sub(end, start))));
        e.copy_slice(to, from);
        e.unit()
    }

    fn contains['a, S: Sequence<Item: Equal<Kind> + 'a>, Kind](e, slice: S, item: &'a S::Item) -> bool {
        let wanted = e.get(item.to());
        e.any_item(slice.to(), |e, element| <S::Item>::equal(e, element, wanted))
    }

    fn is_ascii[S: Sequence<Item = u8>](e, bytes: S) -> bool {
        let has_other = e.any_item(bytes.to(), |e, byte| e.ge(byte.to::<u8>(), 0x80));
        e.not(has_other)
    }

    fn strip_prefix[S: Sequence<Item: Equal<Kind>>, Kind, P: Elements<Item = S::Item>](e, slice: S, prefix: P) -> Option<Shared<S>> {
        let slice = e.readable(slice);
        e.stripped::<S::Item, Kind>(slice, prefix.to(), End::Front)
    }

    fn strip_suffix[S: Sequence<Item: Equal<Kind>>, Kind, P: Elements<Item = S::Item>](e, slice: S, suffix: P) -> Option<Shared<S>> {
        let slice = e.readable(slice);
        e.stripped::<S::Item, Kind>(slice, suffix.to(), End::Back)
    }

    fn starts_with[S: Sequence<Item: Equal<Kind>>, Kind, P: Elements<Item = S::Item>](e, slice: S, prefix: P) -> bool {
        let rest = Slices(e).strip_prefix(slice, prefix);
        e.holds(rest.to())
    }

    fn ends_with[S: Sequence<Item: Equal<Kind>>, Kind, P: Elements<Item = S::Item>](e, slice: S, suffix: P) -> bool {
        let rest = Slices(e).strip_suffix(slice, suffix);
        e.holds(rest.to())
    }

    fn binary_search['a, S: Sequence<Item: Order<Kind> + 'a>, Kind](e, slice: S, item: &'a S::Item) -> Result<usize, usize> {
        let wanted = e.get(item.to());
        e.bisect(slice.to(), &|e, element| {
            let element = e.view(element);
            <S::Item>::order(e, element, wanted)
        })
    }

    fn binary_search_by[S: Sequence](e, slice: S; compare: impl Body1<'f, SharedPlace<S>, Ordering>) -> Result<usize, usize> {
        e.bisect(slice.to(), &|e, element| {
            let order = e.invoke(&compare, &[element]);
            e.member(order, 0)
        })
    }

    fn binary_search_by_key['a, S: Sequence, K: Order<Kind> + 'a, Kind](e, slice: S, wanted: &'a K; key: impl Body1<'f, SharedPlace<S>, K>) -> Result<usize, usize> {
        let wanted = e.get(wanted.to());
        e.bisect(slice.to(), &|e, element| {
            let key = e.invoke(&key, &[element]);
            K::order(e, key, wanted)
        })
    }

    fn partition_point[S: Sequence](e, slice: S; is_before: impl Body1<'f, SharedPlace<S>, bool>) -> usize {
        let found = e.bisect(slice.to(), &|e, element| {
            let is_before = e.invoke(&is_before, &[element]).to::<bool>();
            e.select(is_before, -1i8, 1).to()
        });
        e.error(found)
    }

    fn try_into[U: Array<S::Item>, S: Sequence](e, slice: S) -> Result<U, TryFromSliceError> {
        let slice = e.slice_of(slice.to());
        let array = e.some_if(e.eq(e.length(slice), U::LEN), |e| e.array_from::<U>(slice, U::LEN));
        e.result(e.holds(array), e.payload(array), e.unit())
    }

    fn try_into_or_panic[U: Array<S::Item>, S: Sequence](e, slice: S; message: &str) -> U {
        let slice = e.slice_of(slice.to());
        e.panic_if(e.ne(e.length(slice), U::LEN), message);
        e.array_from::<U>(slice, U::LEN)
    }

    fn clone[T: Copy, const N: usize, R: Deref<Target = [T; N]>](e, array: R) -> [T; N] { e.get(array.to()) }

    fn map[T, U: Flat, const N: usize, R: Mappable<T, N>](e, array: R; change: impl Body1<'f, T, U>) -> [U; N] {
        let copy = e.get(array.to());
        let copy = e.borrow(copy);
        let copy = if N > MOST_UNROLLED { e.sequence(copy) } else { copy };
        e.tabulate(U::flat_repr(), N, &|e, index| {
            let element = e.item(copy, index);
            let element = e.get(element);
            e.invoke(&change, &[element])
        })
    }
}

/// A reference to an array.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an iterator or an array",
    note = "call `iter()` first"
)]
pub trait Mappable<T, const N: usize> {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Mappable<T, N> for &[T; N] {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize> Mappable<T, N> for &mut [T; N] {}
