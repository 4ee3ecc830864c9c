//! Aggregates in memory, and addresses for the references that have none.

use super::reprs::{has_array, len, repr_of_layout, storage};
use super::{Any, Emitter, Node, Retype};
use crate::{Const, Dyn, Layout, LayoutKind, TrapKind, Ty};
use idom_builder::engine::{Raw, Repr, constant_of, duplicate, go_on, stands_in};

/// A copy of up to this many scalars is kept in values, and a larger one in memory.
const MOST_IN_VALUES: usize = 32;
/// An array of up to this many copies is written without a loop.
pub const MOST_UNROLLED: usize = 8;

/// Whether reading all of it would read the fields of an enum's variants.
fn has_payloads(layout: Layout) -> bool {
    match layout.kind() {
        LayoutKind::Array(element, _) => has_payloads(element),
        LayoutKind::Struct(fields) => fields.iter().any(|field| has_payloads(field.1)),
        LayoutKind::Enum { .. } => layout.as_value().is_none(),
        _ => false,
    }
}

impl<'f> Emitter<'_, 'f> {
    /// A `&mut` to new memory in the frame.
    pub(super) fn slot_of(&self, layout: Layout) -> Any<'f> {
        self.element(self.array_dyn(layout, 1), 0)
    }

    /// The same, for a copy that a reference will lead to in place of the original.
    fn stand_in(&self, layout: Layout) -> Any<'f> {
        let array = self.array_dyn(layout, 1);
        stands_in(self, array);
        self.element(array, 0)
    }

    /// What lies behind a reference that has an address. A scalar is read now, and the rest as it is used.
    pub(super) fn stored(&self, at: Any<'f>, is_view: bool) -> Any<'f> {
        match at.ty().pointee() {
            Some(layout) if at.ty().is_slice() || layout.as_value().is_some() => {
                self.as_read(layout, self.read(at))
            }
            Some(_) => self.add_node(Node::Stored { at: Raw::of(at), is_view }),
            None => self.read(at),
        }
    }

    /// The value whose one leaf has been read. For an enum without fields, that is its tag.
    fn as_read(&self, layout: Layout, leaf: Any<'f>) -> Any<'f> {
        match layout.kind() {
            LayoutKind::Enum { .. } => self.gathered(&repr_of_layout(layout), &[leaf]),
            _ => leaf,
        }
    }

    pub(super) fn stored_member(&self, at: Any<'f>, index: usize, is_view: bool) -> Any<'f> {
        match at.ty().pointee().map(Layout::kind) {
            Some(LayoutKind::Enum { .. }) if index == 0 => self.read_tag(at),
            Some(LayoutKind::Enum { .. }) => {
                self.add_node(Node::Payload { at: Raw::of(at), variant: index - 1 })
            }
            Some(LayoutKind::Array(..)) => {
                self.stored(self.element(self.as_slice(at), index), is_view)
            }
            _ => self.stored(self.field_dyn(at, index as u32), is_view),
        }
    }

    pub(super) fn stored_field(
        &self,
        at: Any<'f>,
        variant: usize,
        field: usize,
    ) -> Option<Any<'f>> {
        let layout = fields_of(at, variant)?.get(field)?.1;
        if layout.as_value().is_some() {
            return Some(self.as_read(layout, self.read_payload(at, variant as u32, field as u32)));
        }
        let copy = self.stand_in(layout);
        self.copy_payload(copy, at, variant as u32, field as u32);
        Some(self.stored(copy, false))
    }

    /// `value`, or if it is a view a copy of that.
    pub fn owned(&mut self, value: Any<'f>) -> Any<'f> {
        let Some(Node::Stored { at, is_view: true }) = self.node(value) else { return value };
        let (repr, layout) = (self.repr(value), at.value::<Dyn>().ty().pointee());
        match layout {
            Some(layout) if repr.count() > MOST_IN_VALUES || has_payloads(layout) => {
                let copy = self.spill(value, layout);
                self.stored(copy, false)
            }
            _ => {
                let leaves = self.leaves(value, &repr);
                self.gathered(&repr, &leaves)
            }
        }
    }

    /// `value`, in memory if it has an array, so that each index need not copy it there.
    pub fn indexable(&mut self, value: Any<'f>) -> Any<'f> {
        let repr = self.repr(value);
        match (self.node(value), storage(&repr).filter(|_| has_array(&repr))) {
            (Some(Node::Stored { .. } | Node::Bytes(_)), _) | (_, None) => value,
            (_, Some(layout)) => {
                let at = self.spill(value, layout);
                self.stored(at, false)
            }
        }
    }

    /// The array whose elements are those of `slice`, which nothing writes.
    pub fn constant_array(&mut self, slice: Any<'f>, len: usize) -> Any<'f> {
        let place = self.array_place(slice, len);
        if self.is_leaf(place) { self.stored(place, false) } else { self.view(place) }
    }

    /// A `&mut` to a new copy of `value` in the frame.
    pub fn spill(&mut self, value: Any<'f>, layout: Layout) -> Any<'f> {
        let at = self.slot_of(layout);
        if !self.is_zeroed(value) {
            self.write_value(at, value);
        }
        at
    }

    /// Whether it is a scalar of no bits set, or an array of those, as new memory holds already.
    pub(super) fn is_zeroed(&self, value: Any<'f>) -> bool {
        match (self.node(value), constant_of(self, value)) {
            (Some(Node::Repeat(_, element)), _) => self.is_zeroed(element.value()),
            (_, Some(Const::F32(float))) => float.to_bits() == 0,
            (_, Some(Const::F64(float))) => float.to_bits() == 0,
            _ => self.known(value) == Some(0),
        }
    }

    /// The bits of `value`, if it is a constant `bool` or integer.
    pub fn known(&self, value: impl Retype<'f>) -> Option<u128> {
        Some(match constant_of(self, value.to())? {
            Const::Bool(bit) => bit.into(),
            Const::I8(bits) => (bits as u8).into(),
            Const::I16(bits) => (bits as u16).into(),
            Const::I32(bits) => (bits as u32).into(),
            Const::I64(bits) => (bits as u64).into(),
            Const::I128(bits) => bits as u128,
            _ => return None,
        })
    }

    /// `*at = value`, for a reference that has an address.
    pub(super) fn write_value(&mut self, at: Any<'f>, value: Any<'f>) {
        let (Some(node), Some(layout)) = (self.node(value), at.ty().pointee()) else {
            return self.write(at, value);
        };
        match (node, layout.kind()) {
            (Node::Zero(_), _) => {}
            (Node::Stored { at: from, .. }, _)
                if from.value::<Dyn>().ty().pointee() == Some(layout) =>
            {
                self.copy_slice(self.from_ref(at), self.from_ref::<Dyn>(from.value()));
            }
            (Node::Bytes(integer), _) => self.write_bytes(self.as_slice(at), integer.value()),
            (Node::Repeat(_, element), LayoutKind::Array(_, len))
                if len as usize > MOST_UNROLLED =>
            {
                self.fill_with(self.as_slice(at), element.value());
            }
            (_, LayoutKind::Enum { .. }) if layout.as_value().is_some() => {
                self.write(at, self.member(value, 0));
            }
            (_, LayoutKind::Enum { .. }) => self.write_enum(at, value),
            _ => {
                for index in 0..len(&repr_of_layout(layout)) {
                    let place = self.member_place(at, index);
                    self.write_value(place, self.member(value, index));
                }
            }
        }
    }

    fn write_enum(&mut self, at: Any<'f>, value: Any<'f>) {
        let Some(LayoutKind::Enum { variants, .. }) = at.ty().pointee().map(Layout::kind) else {
            return;
        };
        let tag = self.member(value, 0);
        let known = self.known(tag);
        if let Some(index) = variants.iter().position(|it| Some(it.discriminant() as u128) == known)
        {
            return self.write_fields(at, index, self.member(value, index + 1));
        }
        let (invalid, join) = (self.target("invalid"), self.target("join"));
        let mut cases = duplicate(self).switch_to(tag, invalid, Vec::new());
        for (index, variant) in variants.iter().enumerate() {
            let case = self.target("case");
            cases.case_dyn([variant.discriminant()], case, Vec::new());
            go_on(self, case);
            self.write_fields(at, index, self.member(value, index + 1));
            duplicate(self).jump(join, Vec::new());
        }
        go_on(self, invalid);
        duplicate(self).trap(TrapKind::InvalidValue);
        go_on(self, join);
    }

    /// Makes the enum behind `at` hold `variant`, with the members of `fields`.
    pub(super) fn write_fields(&mut self, at: Any<'f>, variant: usize, fields: Any<'f>) {
        let mut operands = Vec::new();
        for (index, &(_, layout)) in fields_of(at, variant).unwrap_or_default().iter().enumerate() {
            let field = self.member(fields, index);
            operands.push(match layout.as_value() {
                Some(_) => self.leaves(field, &repr_of_layout(layout))[0],
                None => self.address(self.borrow(field), Ty::Ref(layout)),
            });
        }
        self.write_variant(at, variant as u32, operands);
    }

    /// Stores the bytes of `integer` at the start of `bytes`, lowest first.
    pub fn write_bytes(&self, bytes: Any<'f>, integer: Any<'f>) {
        let (bytes, integer) = (bytes.to::<&mut [u8]>(), integer.to::<Dyn>());
        match integer.ty() {
            Ty::I8 => self.write_le(bytes, 0, integer.to::<u8>()),
            Ty::I16 => self.write_le(bytes, 0, integer.to::<u16>()),
            Ty::I32 => self.write_le(bytes, 0, integer.to::<u32>()),
            Ty::I64 => self.write_le(bytes, 0, integer.to::<u64>()),
            _ => self.write_le(bytes, 0, integer.to::<u128>()),
        }
    }

    /// The integer in the first `size` of `bytes`, lowest first, if there is one of that size.
    pub fn read_bytes(&self, bytes: Any<'f>, size: usize) -> Option<Any<'f>> {
        let bytes = bytes.to::<&[u8]>();
        Some(match size {
            2 => self.read_le::<u16, _>(bytes, 0).to(),
            4 => self.read_le::<u32, _>(bytes, 0).to(),
            8 => self.read_le::<u64, _>(bytes, 0).to(),
            16 => self.read_le::<u128, _>(bytes, 0).to(),
            _ => return None,
        })
    }

    /// The integer of type `ty` whose bytes are those of `array`, lowest first.
    pub fn joined_bytes(&self, array: Any<'f>, ty: Ty) -> Any<'f> {
        let size = ty.size().unwrap_or(0) as usize;
        let whole = match self.node(array) {
            Some(Node::Bytes(integer)) => Some(integer.value()),
            Some(Node::Stored { at, .. }) => {
                self.read_bytes(self.as_slice::<Dyn>(at.value()), size)
            }
            _ => None,
        };
        whole.unwrap_or_else(|| {
            let byte = |index| self.cast_dyn(self.member(array, index).to::<u8>(), ty);
            let place = |joined, index| self.or(joined, self.shl(byte(index), 8 * index as u32));
            (1..size).fold(byte(0), place)
        })
    }

    /// The integer of the array that `place` borrows, if that is only its bytes.
    pub fn borrowed_bytes(&self, place: Any<'f>) -> Option<Any<'f>> {
        let Node::Borrowed(array) = self.node(place)? else { return None };
        if let Node::Bytes(integer) = self.node(array.value())? {
            Some(integer.value())
        } else {
            None
        }
    }

    /// `place` as a reference or a slice of the IR, of type `ty`. If it has no such address, what
    /// it holds is copied to one, and for a `&mut` must be [taken back](Self::take_back).
    pub fn address(&mut self, place: Any<'f>, ty: Ty) -> Any<'f> {
        let (mut place, Some(wanted)) = (self.settled(place), ty.pointee()) else { return place };
        let is_other = matches!(place.ty(), Ty::Ref(own) | Ty::RefMut(own) if own != wanted);
        if !self.is_leaf(place) || is_other && !ty.is_slice() {
            let value = self.view(place);
            let count = u32::try_from(len(&self.repr(value))).unwrap_or(u32::MAX);
            let layout =
                if ty.is_slice() { Layout::array(wanted, count).ok() } else { Some(wanted) };
            let copy = match layout {
                Some(layout) if constant_of(self, value).is_some() => self.spill(value, layout),
                Some(layout) => {
                    let copy = self.stand_in(layout);
                    self.write_value(copy, value);
                    copy
                }
                None => self.never(),
            };
            if ty.is_mutable() {
                self.lent.push((place, copy));
            }
            place = if ty.is_slice() { self.as_slice(copy) } else { copy };
        }
        if ty.is_mutable() { place } else { self.as_shared(place) }
    }

    /// The same, at the type that it has.
    pub fn own_address(&mut self, place: Any<'f>) -> Any<'f> {
        match self.repr(place).alone() {
            Repr::Leaf(ty) => self.address(place, ty),
            _ => self.refuse("this value has no address", "memory holds no reference or slice"),
        }
    }

    /// The `&mut`s that a call has been lent copies for.
    pub fn loans(&mut self) -> Vec<(Any<'f>, Any<'f>)> {
        std::mem::take(&mut self.lent)
    }

    /// Copies back what that call has left in them.
    pub fn take_back(&mut self, loans: &[(Any<'f>, Any<'f>)]) {
        for &(place, copy) in loans {
            let value = self.view(copy);
            self.put(place, value);
        }
    }

    /// `*pointer`, for a raw pointer to what has this layout.
    pub fn get_raw(&mut self, pointer: Any<'f>, layout: Layout) -> Any<'f> {
        let copy = self.slot_of(layout);
        self.copy(self.as_ptr(copy), pointer, layout.size() as usize);
        self.stored(copy, false)
    }

    /// `*pointer = value`, for the same.
    pub fn put_raw(&mut self, pointer: Any<'f>, layout: Layout, value: Any<'f>) {
        let copy = self.spill(value, layout);
        self.copy(pointer, self.as_ptr(copy), layout.size() as usize);
    }
}

fn fields_of(at: Any<'_>, variant: usize) -> Option<&'static [(u32, Layout)]> {
    let LayoutKind::Enum { variants, .. } = at.ty().pointee()?.kind() else { return None };
    Some(variants.get(variant)?.fields())
}
