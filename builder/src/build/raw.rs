//! Raw memory. Emitting an access is safe, but getting a handle to a function that has one needs
//! `unsafe`.

use super::{Block, Operand};
use crate::ir::{InstId, MemFlags, Op, Ty};
use crate::module::Data;
use crate::types::{Address, Dyn, Element, Int, Plain, Pointer, Raw, Storable, Value};

impl<'f, 's> Block<'f, 's> {
    /// `*pointer`. It need not be aligned. A `bool` is true if its byte is not zero.
    #[must_use]
    #[track_caller]
    pub fn load<P: Pointer<Target: Plain + Element>>(
        &self,
        pointer: impl Operand<'f, P>,
    ) -> Value<'f, 's, P::Target> {
        self.load_at(pointer, 0, MemFlags::new())
    }

    /// The `T` that lies `offset` bytes after `pointer`.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn load_at<T: Plain + Element, P: Address>(
        &self,
        pointer: impl Operand<'f, P>,
        offset: i32,
        flags: MemFlags,
    ) -> Value<'f, 's, T> {
        Value::new(self.load_dyn(T::ty(), pointer, offset, flags).0)
    }

    /// As [`load_at`](Self::load_at), with a type that is chosen at run time.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn load_dyn<P: Address>(
        &self,
        ty: Ty,
        pointer: impl Operand<'f, P>,
        offset: i32,
        flags: MemFlags,
    ) -> Value<'f, 's, Dyn> {
        let pointer = self.operand_as(pointer, Ty::Ptr);
        let operands = [pointer.id, InstId(0)];
        let id = self.emit_access(Op::Load, ty, operands, offset, flags);
        Value::new(Raw { id, ty })
    }

    /// `*pointer = value`. It need not be aligned.
    #[track_caller]
    pub fn store<T: Plain + Element>(
        &self,
        pointer: impl Operand<'f, *mut T>,
        value: impl Operand<'f, T>,
    ) {
        let (pointer, value) = (self.value(pointer), self.value(value));
        self.store_at(pointer, 0, Value::<Dyn>::new(value.0), MemFlags::new());
    }

    /// Stores `value` at `offset` bytes after `pointer`.
    #[inline]
    #[track_caller]
    pub fn store_at<T: Storable, P: Address>(
        &self,
        pointer: impl Operand<'f, P>,
        offset: i32,
        value: impl Operand<'f, T>,
        flags: MemFlags,
    ) {
        let (pointer, value) =
            (self.operand_as(pointer, Ty::Ptr), self.operand_as(value, Ty::Never));
        let operands = [pointer.id, value.id];
        self.emit_access(Op::Store, Ty::Never, operands, offset, flags);
    }

    /// `pointer` moved by `count` elements, wrapping.
    #[must_use]
    #[track_caller]
    pub fn offset<P: Pointer<Target: Element>, I: Int>(
        &self,
        pointer: impl Operand<'f, P>,
        count: impl Operand<'f, I>,
    ) -> Value<'f, 's, P> {
        let pointer = self.value(pointer);
        let size = self.layout_of::<P::Target>().map_or(0, |layout| layout.size());
        self.byte_offset(pointer, self.mul(self.word(count), i64::from(size)))
    }

    /// `pointer` moved by `bytes`, wrapping.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn byte_offset<P: Address, I: Int>(
        &self,
        pointer: impl Operand<'f, P>,
        bytes: impl Operand<'f, I>,
    ) -> Value<'f, 's, P> {
        self.emit(Op::ByteOffset, &[self.operand(pointer), self.word(bytes).0])
    }

    /// Copies `bytes` bytes from `from` to `to`. The two may overlap.
    #[track_caller]
    pub fn copy<P: Address, Q: Address>(
        &self,
        to: impl Operand<'f, P>,
        from: impl Operand<'f, Q>,
        bytes: impl Operand<'f, usize>,
    ) {
        self.emit::<Dyn>(Op::Copy, &[self.operand(to), self.operand(from), self.operand(bytes)]);
    }

    /// Sets `bytes` bytes at `to` to `byte`.
    #[track_caller]
    pub fn fill<P: Address>(
        &self,
        to: impl Operand<'f, P>,
        byte: impl Operand<'f, u8>,
        bytes: impl Operand<'f, usize>,
    ) {
        self.emit::<Dyn>(Op::Fill, &[self.operand(to), self.operand(byte), self.operand(bytes)]);
    }

    /// The address of some module data. Only mutable data may be written through it.
    #[must_use]
    #[track_caller]
    pub fn data_address<T: Element>(&self, data: Data<T>) -> Value<'f, 's, *mut T> {
        if self.owns(data) {
            self.emit_stating(Op::DataAddress, &[], Ty::Ptr, data.id.0)
        } else {
            self.never()
        }
    }

    /// An integer, cut to 64 bits or extended by its own sign.
    #[inline]
    #[track_caller]
    fn word<I: Int>(&self, value: impl Operand<'f, I>) -> Value<'f, 's, i64> {
        let raw = self.operand_as(value, Ty::I64);
        let needs_cast = matches!(raw.ty, Ty::I8 | Ty::I16 | Ty::I32 | Ty::I128);
        Value::new(if needs_cast { self.cast_raw(raw, I::SIGNED, Ty::I64, true) } else { raw })
    }
}
