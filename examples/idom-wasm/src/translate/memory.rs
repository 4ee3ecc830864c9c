//! Linear memory. Every access is checked against the length, in 64 bits so that nothing wraps.

use super::environment::{EXTENTS, HEAP};
use super::function::{Function, Slot, Value, typed};
use crate::runtime::{LinearMemory, PAGE_BITS};
use idom::{Op, TrapKind, Ty};
use wasmparser::MemArg;

macro_rules! loads {
    ($($name:ident $stored:ident $($extend:ident $to:ident)?,)*) => {$(
        pub fn $name(&mut self, arg: MemArg) {
            let value = self.load(arg, Ty::$stored);
            $(let value = self.b().convert(Op::$extend, value, Ty::$to);)?
            self.push(value);
        }
    )*};
}

macro_rules! stores {
    ($($name:ident $stored:ident,)*) => {$(
        pub fn $name(&mut self, arg: MemArg) {
            self.store(arg, Ty::$stored);
        }
    )*};
}

impl<'f> Function<'f, '_> {
    loads! {
        visit_i32_load I32,
        visit_i64_load I64,
        visit_f32_load F32,
        visit_f64_load F64,
        visit_i32_load8_s I8 SignExtend I32,
        visit_i32_load8_u I8 ZeroExtend I32,
        visit_i32_load16_s I16 SignExtend I32,
        visit_i32_load16_u I16 ZeroExtend I32,
        visit_i64_load8_s I8 SignExtend I64,
        visit_i64_load8_u I8 ZeroExtend I64,
        visit_i64_load16_s I16 SignExtend I64,
        visit_i64_load16_u I16 ZeroExtend I64,
        visit_i64_load32_s I32 SignExtend I64,
        visit_i64_load32_u I32 ZeroExtend I64,
    }

    stores! {
        visit_i32_store I32,
        visit_i64_store I64,
        visit_f32_store F32,
        visit_f64_store F64,
        visit_i32_store8 I8,
        visit_i32_store16 I16,
        visit_i64_store8 I8,
        visit_i64_store16 I16,
        visit_i64_store32 I32,
    }

    pub fn visit_memory_size(&mut self, _: u32) {
        let len = self.memory_len();
        let pages = self.b().shr(len, PAGE_BITS);
        self.push(self.b().convert(Op::Narrow, pages, Ty::I32));
    }

    pub fn visit_memory_grow(&mut self, _: u32) {
        self.call(self.env.helpers.memory_grow, &[], 1);
    }

    pub fn visit_memory_init(&mut self, segment: u32, _: u32) {
        self.call(self.env.helpers.memory_init, &[segment], 3);
    }

    pub fn visit_data_drop(&mut self, segment: u32) {
        self.call(self.env.helpers.data_drop, &[segment], 0);
    }

    pub fn visit_memory_copy(&mut self, _: u32, _: u32) {
        let len = self.pop_wide();
        let (from, to) = (self.pop_range(len), self.pop_range(len));
        self.b().copy(to, from, typed(len.into_dyn()));
    }

    pub fn visit_memory_fill(&mut self, _: u32) {
        let (len, byte) = (self.pop_wide(), self.pop());
        let to = self.pop_range(len);
        self.b().fill(to, typed(self.b().convert(Op::Narrow, byte, Ty::I8)), typed(len.into_dyn()));
    }

    fn load(&mut self, arg: MemArg, ty: Ty) -> Value<'f> {
        let (pointer, offset) = self.pop_address(arg, ty);
        self.b().load_dyn(ty, pointer, offset, HEAP)
    }

    fn store(&mut self, arg: MemArg, ty: Ty) {
        let mut value = self.pop();
        if value.ty() != ty {
            value = self.b().convert(Op::Narrow, value, ty);
        }
        let (pointer, offset) = self.pop_address(arg, ty);
        self.b().store_at(pointer, offset, value, HEAP);
    }

    /// Pops an address, checks an access of a `ty` there, and gives its pointer and offset.
    fn pop_address(&mut self, arg: MemArg, ty: Ty) -> (Value<'f, *mut u8>, i32) {
        let size = ty.size().map_or(0, u64::from);
        // A memory never shrinks, so a constant address that is valid now needs no check.
        if let Some(&Slot::Known(index)) = self.stack.last()
            && let Ok(offset) = i32::try_from(u64::from(index) + arg.offset)
            && offset as u64 + size <= self.env.objects.memory().len()
        {
            self.pop_slot();
            return (self.heap, offset);
        }
        let index = self.pop_wide();
        self.check_end(self.b().add(index, arg.offset + size));
        let b = self.b();
        match i32::try_from(arg.offset) {
            Ok(offset) => (b.byte_offset(self.heap, index), offset),
            Err(_) => (b.byte_offset(self.heap, b.add(index, arg.offset)), 0),
        }
    }

    /// Pops an address, and checks `len` bytes there.
    fn pop_range(&mut self, len: Value<'f, u64>) -> Value<'f, *mut u8> {
        let start = self.pop_wide();
        self.check_end(self.b().add(start, len));
        self.b().byte_offset(self.heap, start)
    }

    #[inline]
    fn check_end(&mut self, end: Value<'f, u64>) {
        let len = self.memory_len();
        self.b().trap_if(self.b().gt(end, len), TrapKind::OutOfBounds);
    }

    #[inline]
    fn memory_len(&mut self) -> Value<'f, u64> {
        let len = self.known_len.unwrap_or_else(|| {
            let memory = self.env.objects.memory();
            if memory.can_grow() {
                self.b().load_at(self.heap, LinearMemory::LEN_OFFSET, EXTENTS)
            } else {
                self.b().value(memory.len())
            }
        });
        *self.known_len.insert(len)
    }
}
