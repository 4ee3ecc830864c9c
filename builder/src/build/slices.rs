//! Other views of a slice or a reference, and copies between slices.

use super::{Block, Operand};
use crate::error::ErrorKind;
use crate::ir::{Layout, LayoutError, Op, Ty};
use crate::types::{ArrayRef, Dyn, Element, ElementRef, SliceRef, Value};

impl<'f, 's> Block<'f, 's> {
    /// A slice whose one element is behind `reference`, and which is as mutable as that.
    #[must_use]
    #[track_caller]
    pub fn from_ref<R: ElementRef>(
        &self,
        reference: impl Operand<'f, R>,
    ) -> Value<'f, 's, R::Slice> {
        self.emit(Op::FromRef, &[self.operand(reference)])
    }

    /// A slice with no elements. It does not point into the stack frame.
    #[must_use]
    #[track_caller]
    pub fn empty_slice<T: Element>(&self) -> Value<'f, 's, &'static mut [T]> {
        match self.layout_of::<T>() {
            Some(element) => Value::new(self.empty_slice_dyn(element).0),
            None => self.never(),
        }
    }

    /// As [`empty_slice`](Self::empty_slice), with a layout that is chosen at run time.
    #[must_use]
    #[track_caller]
    pub fn empty_slice_dyn(&self, element: Layout) -> Value<'f, 's, Dyn> {
        self.emit_stating(Op::EmptySlice, &[], Ty::SliceMut(element), 0)
    }

    /// The whole chunks of `len` elements that `slice` starts with, as a slice of arrays. `len` may not
    /// be 0.
    #[must_use]
    #[track_caller]
    pub fn as_chunks_dyn<S: SliceRef>(
        &self,
        slice: impl Operand<'f, S>,
        len: usize,
    ) -> Value<'f, 's, Dyn> {
        let slice = self.operand(slice);
        let len = match u32::try_from(len) {
            Ok(0) => Err(LayoutError("a chunk needs at least one element")),
            other => other.map_err(|_| LayoutError::TOO_LONG),
        };
        // With an operand of another kind, the seal says what is wrong with it.
        let ty = match slice.ty.pointee().map(|element| Layout::array(element, len?)) {
            None => Ty::Never,
            Some(Ok(chunk)) => slice.ty.slice_of(chunk),
            Some(Err(error)) => {
                self.state().mistake(
                    ErrorKind::BadLayout,
                    error.to_string(),
                    "choose another length",
                );
                return self.never();
            }
        };
        self.emit_stating(Op::AsChunks, &[slice], ty, 0)
    }

    /// The elements of the arrays in `slice`, as one slice. It traps if their number overflows, which
    /// only that of elements with no size can.
    #[must_use]
    #[track_caller]
    pub fn as_flattened<S: SliceRef<Element: ArrayRef>>(
        &self,
        slice: impl Operand<'f, S>,
    ) -> Value<'f, 's, <S::Element as ArrayRef>::Slice> {
        self.emit(Op::AsFlattened, &[self.operand(slice)])
    }

    /// `to.copy_from_slice(from)`, except that the two may overlap. It traps unless their lengths are
    /// equal. The elements may hold no atomic and no opaque field.
    #[track_caller]
    pub fn copy_slice<T: SliceRef, F: SliceRef<Shared = T::Shared>>(
        &self,
        to: impl Operand<'f, T>,
        from: impl Operand<'f, F>,
    ) {
        self.emit::<Dyn>(Op::CopySlice, &[self.operand(to), self.operand(from)]);
    }
}
