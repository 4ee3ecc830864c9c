//! Checked memory: slices, references, local arrays and read-only data.

use super::{Block, Operand};
use crate::error::{ErrorKind, Report};
use crate::ir::{Layout, Op, Ty};
use crate::module::{Data, foreign_handle};
use crate::types::{
    ArrayRef, Borrowed, Dyn, Element, Field, Num, Reference, Scalar, ScalarMut, ScalarRef,
    SliceRef, Value,
};

impl<'f, 's> Block<'f, 's> {
    /// An array of `len` elements in the stack frame. It is zeroed each time this instruction
    /// runs, and is the same memory each time. An enum that has no discriminant 0 starts as its first
    /// variant.
    #[must_use]
    #[track_caller]
    pub fn array<T: Element>(&self, len: usize) -> Value<'f, 's, &'static mut [T]> {
        match self.layout_of::<T>() {
            Some(element) => Value::new(self.array_dyn(element, len).0),
            None => self.never(),
        }
    }

    /// As [`array`](Self::array), with a layout that is chosen at run time.
    #[must_use]
    #[track_caller]
    pub fn array_dyn(&self, element: Layout, len: usize) -> Value<'f, 's, Dyn> {
        let Ok(len) = u32::try_from(len) else {
            let message = format!("an array of {len} elements does not fit a stack frame");
            self.state().mistake(ErrorKind::Limit, message, "pass a slice from the caller");
            return self.never();
        };
        self.emit_stating(Op::Array, &[], Ty::SliceMut(element), len)
    }

    /// One zeroed `T` in the stack frame: the only element of an [`array`](Self::array).
    #[must_use]
    #[track_caller]
    pub fn slot<T: Element>(&self) -> Value<'f, 's, &'static mut T> {
        self.element(self.array::<T>(1), 0)
    }

    /// The slice of some read-only module data.
    #[must_use]
    #[track_caller]
    pub fn data<T: Element>(&self, data: Data<T>) -> Value<'f, 's, &'static [T]> {
        if !self.owns(data) {
            return self.never();
        }
        let element = self.module().read().data(data.id).element;
        self.emit_stating(Op::Data, &[], Ty::Slice(element), data.id.0)
    }

    /// The length of a slice.
    #[must_use]
    #[track_caller]
    pub fn len<S: SliceRef>(&self, slice: impl Operand<'f, S>) -> Value<'f, 's, usize> {
        self.emit(Op::Len, &[self.operand(slice)])
    }

    /// `&slice[index]`, or `&mut slice[index]`. It traps if the index is out of bounds.
    #[must_use]
    #[track_caller]
    pub fn element<S: SliceRef>(
        &self,
        slice: impl Operand<'f, S>,
        index: impl Operand<'f, usize>,
    ) -> Value<'f, 's, S::Element> {
        self.emit(Op::Element, &[self.operand(slice), self.operand(index)])
    }

    /// `&slice[start..end]`. It traps unless `start <= end <= len`.
    #[must_use]
    #[track_caller]
    pub fn subslice<S: SliceRef>(
        &self,
        slice: impl Operand<'f, S>,
        start: impl Operand<'f, usize>,
        end: impl Operand<'f, usize>,
    ) -> Value<'f, 's, S> {
        self.emit(Op::Subslice, &[self.operand(slice), self.operand(start), self.operand(end)])
    }

    /// `slice[index]`. It traps if the index is out of bounds.
    #[must_use]
    #[track_caller]
    pub fn index<S: SliceRef<Element: ScalarRef>>(
        &self,
        slice: impl Operand<'f, S>,
        index: impl Operand<'f, usize>,
    ) -> Value<'f, 's, <S::Element as ScalarRef>::Scalar> {
        self.read(self.element(slice, index))
    }

    /// `slice[index] = value`. It traps if the index is out of bounds.
    #[track_caller]
    pub fn set_index<S: SliceRef<Element: ScalarMut>>(
        &self,
        slice: impl Operand<'f, S>,
        index: impl Operand<'f, usize>,
        value: impl Operand<'f, <S::Element as ScalarRef>::Scalar>,
    ) {
        self.write(self.element(slice, index), value);
    }

    /// The little-endian number in the bytes from `index` on, which need no alignment. It traps if
    /// any of them is out of bounds.
    #[must_use]
    #[track_caller]
    pub fn read_le<T: Num + Scalar, S: SliceRef<Element: ScalarRef<Scalar = u8>>>(
        &self,
        bytes: impl Operand<'f, S>,
        index: impl Operand<'f, usize>,
    ) -> Value<'f, 's, T> {
        self.bitcast::<T, Dyn>(self.read(self.bytes_at(bytes, index, size_of::<T>())))
    }

    /// Writes `value` as [`read_le`](Self::read_le) reads it. If it traps, it has written nothing.
    #[track_caller]
    pub fn write_le<T: Num + Scalar, S: SliceRef<Element: ScalarMut<Scalar = u8>>>(
        &self,
        bytes: impl Operand<'f, S>,
        index: impl Operand<'f, usize>,
        value: impl Operand<'f, T>,
    ) {
        let mut value = Value::<Dyn>::new(self.operand(value));
        if let Some(vector) = Ty::vector(Ty::I8, size_of::<T>()) {
            value = self.convert(Op::Bitcast, value, vector);
        }
        self.write(self.bytes_at(bytes, index, size_of::<T>()), value);
    }

    /// A reference to `count` bytes: a vector, which is aligned as they are, or else one byte.
    #[track_caller]
    fn bytes_at<S: SliceRef>(
        &self,
        bytes: impl Operand<'f, S>,
        index: impl Operand<'f, usize>,
        count: usize,
    ) -> Value<'f, 's, Dyn> {
        let start = self.value(index);
        match count {
            1 => Value::new(self.element(bytes, start).0),
            _ => self.as_vector_dyn(self.subslice(bytes, start, self.add(start, count)), count),
        }
    }

    /// `*reference`.
    #[must_use]
    #[track_caller]
    pub fn read<R: ScalarRef>(&self, reference: impl Operand<'f, R>) -> Value<'f, 's, R::Scalar> {
        self.emit(Op::Read, &[self.operand(reference)])
    }

    /// `*reference = value`. It traps if that is no valid `char`, or no discriminant of an enum.
    #[track_caller]
    pub fn write<R: ScalarMut>(
        &self,
        reference: impl Operand<'f, R>,
        value: impl Operand<'f, R::Scalar>,
    ) {
        let reference = self.operand(reference);
        let scalar = reference.ty.pointee().and_then(Layout::as_value).unwrap_or(Ty::Never);
        self.emit::<Dyn>(Op::Write, &[reference, self.operand_as(value, scalar)]);
    }

    /// A reference to a field of the struct behind `reference`.
    #[must_use]
    #[track_caller]
    pub fn field<R: Reference, F: Element>(
        &self,
        reference: impl Operand<'f, R>,
        field: Field<R::Target, F>,
    ) -> Value<'f, 's, R::To<F>> {
        Value::new(self.field_dyn(reference, field.0).0)
    }

    /// A reference to field number `index`, for a layout that is chosen at run time.
    #[must_use]
    #[track_caller]
    pub fn field_dyn<R: Borrowed>(
        &self,
        reference: impl Operand<'f, R>,
        index: u32,
    ) -> Value<'f, 's, Dyn> {
        self.emit_stating(Op::Field, &[self.operand(reference)], Ty::Never, index)
    }

    /// The array behind `reference`, as a slice.
    #[must_use]
    #[track_caller]
    pub fn as_slice<R: ArrayRef>(&self, reference: impl Operand<'f, R>) -> Value<'f, 's, R::Slice> {
        self.emit(Op::AsSlice, &[self.operand(reference)])
    }

    /// A mutable reference or slice as a shared one. A shared one stays as it is.
    #[must_use]
    #[track_caller]
    pub fn as_shared<B: Borrowed>(
        &self,
        borrowed: impl Operand<'f, B>,
    ) -> Value<'f, 's, B::Shared> {
        match self.operand(borrowed) {
            shared if matches!(shared.ty, Ty::Ref(_) | Ty::Slice(_)) => Value::new(shared),
            other => self.emit(Op::AsShared, &[other]),
        }
    }

    /// The address that a reference or a slice points at.
    #[must_use]
    #[track_caller]
    pub fn as_ptr<B: Borrowed>(&self, borrowed: impl Operand<'f, B>) -> Value<'f, 's, B::Pointer> {
        self.emit(Op::AsPtr, &[self.operand(borrowed)])
    }

    /// Whether `data` is of this module. It is a mistake if not.
    #[track_caller]
    pub(super) fn owns<T>(&self, data: Data<T>) -> bool {
        let is_own = data.module == self.module().id;
        if !is_own {
            self.state().record_here("used", foreign_handle("data item"));
        }
        is_own
    }

    /// The layout of `T`. It is a mistake if it has none.
    #[track_caller]
    pub(super) fn layout_of<T: Element>(&self) -> Option<Layout> {
        let layout = T::layout();
        if let Err(error) = &layout {
            self.state().record_here("at", Report::new(ErrorKind::BadLayout, error.to_string()));
        }
        layout.ok()
    }
}
