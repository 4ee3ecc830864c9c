//! Slices, and the places of arrays, which are used alike.
//!
//! An array of references cannot be in memory. It is indexed by a chain of selects, and has no subslices.

use super::reprs::{len, storage};
use super::{Any, Emitter, Node, Retype};
use crate::{Dyn, TrapKind, Ty, Value};
use idom_builder::engine::{Raw, Repr, known_len};
use std::rc::Rc;

/// Sequences of up to this many elements are compared without a loop.
const MOST_UNROLLED: u64 = 16;

/// A length or an index.
pub type Index<'f> = Value<'f, 'f, usize>;

/// Emits a comparison of two elements.
pub type Test<'t, 'f> = &'t dyn Fn(&mut Emitter<'_, 'f>, Any<'f>, Any<'f>) -> Value<'f, 'f, bool>;

impl<'f> Emitter<'_, 'f> {
    /// The slice of a sequence, if memory can hold its elements. Any other stays as it is.
    pub fn sequence(&mut self, place: Any<'f>) -> Any<'f> {
        let place = self.settled(place);
        match (self.node(place), place.ty()) {
            (None, Ty::Slice(_) | Ty::SliceMut(_)) => place,
            (None, _) => self.as_slice(place),
            (Some(Node::Borrowed(_)), _) => match self.element_layout(place) {
                Some(element) => self.address(place, Ty::Slice(element)),
                None => place,
            },
            _ => place,
        }
    }

    fn element_layout(&self, place: Any<'f>) -> Option<crate::Layout> {
        if let Repr::Array(element, _) = self.target_repr(place) { storage(&element) } else { None }
    }

    /// The same, where only a slice will do.
    pub fn slice_of(&mut self, place: Any<'f>) -> Any<'f> {
        let slice = self.sequence(place);
        if self.is_leaf(slice) {
            return slice;
        }
        let message = "this array is not in memory, so it can only be indexed or iterated over";
        self.refuse(message, "copy it to a variable; an array of references is never in memory")
    }

    /// The number of elements, if that is known while generating.
    pub fn known_length(&self, place: Any<'f>) -> Option<u64> {
        match self.target_repr(place) {
            _ if place.ty().is_slice() => known_len(self, place),
            Repr::Array(_, len) => Some(len as u64),
            _ => None,
        }
    }

    /// The number of elements.
    pub fn length(&self, place: Any<'f>) -> Index<'f> {
        match self.known_length(place) {
            Some(len) => self.value(len).to(),
            None => self.len(place),
        }
    }

    /// `&place[index]`, checked.
    pub fn item(&mut self, place: Any<'f>, index: Index<'f>) -> Any<'f> {
        let place = self.settled(place);
        let count = if self.is_leaf(place) { 0 } else { len(&self.target_repr(place)) };
        if let Some(index) = self.known(index).filter(|&index| index < count as u128) {
            return self.member_place(place, index as usize);
        }
        let place = self.sequence(place);
        if self.is_leaf(place) {
            return self.element(place, index);
        }
        self.trap_if(self.ge(index, count), TrapKind::OutOfBounds);
        if count == 0 {
            self.take().trap(TrapKind::OutOfBounds);
            return self.never();
        }
        let chosen = self.add_node(Node::Chosen(Raw::of(place), Raw::of(index)));
        if self.is_writable(place) { chosen } else { self.shared(chosen) }
    }

    /// `place.get(index)`, where `is_inside` says whether there is that element.
    pub fn item_if(
        &mut self,
        is_inside: Value<'f, 'f, bool>,
        place: Any<'f>,
        index: Index<'f>,
    ) -> Any<'f> {
        let place = self.sequence(place);
        if self.is_leaf(place) {
            return self.option(is_inside, self.unchecked_element(place, index));
        }
        let found = |e: &mut Self| {
            let item = e.item(place, index);
            e.some(item)
        };
        self.either(is_inside, found, |e| e.none())
    }

    /// `&place[start..end]`, checked.
    pub fn part(&mut self, place: Any<'f>, start: Index<'f>, end: Index<'f>) -> Any<'f> {
        let slice = self.slice_of(place);
        self.subslice(slice, start, end)
    }

    /// The place of the array of the first `count` elements of `slice`, checked.
    pub fn array_place(&mut self, slice: Any<'f>, count: usize) -> Any<'f> {
        match slice.ty().pointee() {
            Some(element) if count == 0 => match crate::Layout::array(element, 0) {
                Ok(layout) if slice.ty().is_mutable() => self.slot_of(layout),
                Ok(layout) => self.as_shared(self.slot_of(layout)),
                Err(_) => self.never(),
            },
            Some(_) => self.element(self.as_chunks_dyn(slice, count), 0),
            None => slice,
        }
    }

    /// A slice of new memory in the frame, if that can hold such elements.
    pub fn new_array(&self, element: &Repr, len: usize) -> Option<Any<'f>> {
        Some(self.array_dyn(storage(element)?, len))
    }

    /// A `&mut` to the elements of `array`, as a new local array.
    pub fn local_array(&mut self, array: Any<'f>) -> Any<'f> {
        let Repr::Array(element, count) = self.repr(array) else { return self.never() };
        let Some(slice) = self.new_array(&element, count) else {
            if count > Repr::MAX_LEAVES {
                return self
                    .refuse("an array of references may have 10,000 of them", "keep indices");
            }
            return self.cell(array);
        };
        match self.node(array) {
            _ if self.is_zeroed(array) => {}
            Some(Node::Repeat(_, value)) => self.fill_with(slice, value.value()),
            Some(Node::Stored { at, .. }) => {
                self.copy_slice(slice, self.as_slice::<Dyn>(at.value()))
            }
            _ => {
                (0..count).for_each(|at| self.put(self.element(slice, at), self.member(array, at)))
            }
        }
        slice
    }

    /// The array with these elements, each of which is a `repr`.
    pub fn listed(&self, repr: Repr, elements: &[Any<'f>]) -> Any<'f> {
        self.aggregate(Repr::Array(Rc::new(repr), elements.len()), elements)
    }

    /// `place.fill(value)`.
    pub fn fill_with(&mut self, place: Any<'f>, value: Any<'f>) {
        self.count_to(self.length(place), |e, index, _| {
            let element = e.item(place, index);
            e.put(element, value);
        });
    }

    /// Whether two sequences have the same length, and elements that `equal` finds so.
    pub fn sequences_equal(
        &mut self,
        first: Any<'f>,
        second: Any<'f>,
        equal: Test<'_, 'f>,
    ) -> Value<'f, 'f, bool> {
        let [first, second] =
            [first, second].map(|side| if self.is_place(side) { side } else { self.borrow(side) });
        let known = self.known_length(first).or(self.known_length(second));
        let compare = |e: &mut Self, differs| {
            let is_alike = e.eq(e.length(first), e.length(second));
            e.leave_unless(is_alike, differs);
            let pair = |e: &mut Self, first, second, index| {
                let (first, second) = (e.item(first, index), e.item(second, index));
                let (first, second) = (e.view(first), e.view(second));
                let is_equal = equal(e, first, second);
                e.leave_unless(is_equal, differs);
            };
            if let Some(count) = known.filter(|&count| count <= MOST_UNROLLED) {
                (0..count).for_each(|index| pair(e, first, second, e.value(index).to()));
            } else {
                let (first, second) = (e.sequence(first), e.sequence(second));
                e.count_to(e.length(first), |e, index, _| pair(e, first, second, index));
            }
            e.value(true).to()
        };
        self.attempt(compare, |e| e.value(false).to()).to()
    }
}
