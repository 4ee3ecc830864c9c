//! Linear memories. Every access is checked against the length, in 64 bits so that nothing wraps.

use super::environment::{EXTENTS, HEAP};
use super::function::{Function, Slot, Value, typed};
use crate::runtime::{LinearMemory, PAGE_BITS};
use crate::value::{V128_LANE, v128_of};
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

macro_rules! vector_accesses {
    ($($name:ident($($index:ident)?) => $method:ident($($arg:expr),*),)*) => {$(
        pub fn $name(&mut self, arg: MemArg $(, $index: u8)?) {
            self.$method(arg, $($index,)? $($arg),*);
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

    vector_accesses! {
        visit_v128_load8x8_s() => load_widened(Ty::I8, Op::SignExtend, Ty::I16),
        visit_v128_load8x8_u() => load_widened(Ty::I8, Op::ZeroExtend, Ty::I16),
        visit_v128_load16x4_s() => load_widened(Ty::I16, Op::SignExtend, Ty::I32),
        visit_v128_load16x4_u() => load_widened(Ty::I16, Op::ZeroExtend, Ty::I32),
        visit_v128_load32x2_s() => load_widened(Ty::I32, Op::SignExtend, Ty::I64),
        visit_v128_load32x2_u() => load_widened(Ty::I32, Op::ZeroExtend, Ty::I64),
        visit_v128_load8_splat() => load_splat(Ty::I8),
        visit_v128_load16_splat() => load_splat(Ty::I16),
        visit_v128_load32_splat() => load_splat(Ty::I32),
        visit_v128_load64_splat() => load_splat(Ty::I64),
        visit_v128_load32_zero() => load_with_zeros(Ty::I32),
        visit_v128_load64_zero() => load_with_zeros(Ty::I64),
        visit_v128_load8_lane(index) => load_lane(Ty::I8),
        visit_v128_load16_lane(index) => load_lane(Ty::I16),
        visit_v128_load32_lane(index) => load_lane(Ty::I32),
        visit_v128_load64_lane(index) => load_lane(Ty::I64),
        visit_v128_store() => store(v128_of(V128_LANE)),
        visit_v128_store8_lane(index) => store_lane(Ty::I8),
        visit_v128_store16_lane(index) => store_lane(Ty::I16),
        visit_v128_store32_lane(index) => store_lane(Ty::I32),
        visit_v128_store64_lane(index) => store_lane(Ty::I64),
    }

    pub fn visit_v128_load(&mut self, arg: MemArg) {
        let vector = self.load(arg, v128_of(V128_LANE));
        self.push(vector);
    }

    pub fn visit_memory_size(&mut self, memory: u32) {
        let len = self.memory_len(memory);
        let pages = self.b().shr(len, PAGE_BITS);
        self.push(self.b().convert(Op::Narrow, pages, Ty::I32));
    }

    pub fn visit_memory_grow(&mut self, memory: u32) {
        self.call(self.env.helpers.memory_grow, &[memory], 1);
    }

    pub fn visit_memory_init(&mut self, segment: u32, memory: u32) {
        self.call(self.env.helpers.memory_init, &[memory, segment], 3);
    }

    pub fn visit_data_drop(&mut self, segment: u32) {
        self.call(self.env.helpers.data_drop, &[segment], 0);
    }

    pub fn visit_memory_copy(&mut self, memory: u32, source: u32) {
        let len = self.pop_wide();
        let (from, to) = (self.pop_range(source, len), self.pop_range(memory, len));
        self.b().copy(to, from, typed(len.into_dyn()));
    }

    pub fn visit_memory_fill(&mut self, memory: u32) {
        let (len, byte) = (self.pop_wide(), self.pop_as(Ty::I8));
        let to = self.pop_range(memory, len);
        self.b().fill(to, typed(byte), typed(len.into_dyn()));
    }

    fn load(&mut self, arg: MemArg, ty: Ty) -> Value<'f> {
        let (pointer, offset) = self.pop_address(arg, ty);
        self.b().load_dyn(ty, pointer, offset, HEAP)
    }

    fn load_widened(&mut self, arg: MemArg, from: Ty, extend: Op, to: Ty) {
        let to = v128_of(to);
        let stored = to.lanes().and_then(|lanes| Ty::vector(from, lanes));
        let half = self.load(arg, stored.expect("any number can be a lane"));
        self.push_vector(self.b().convert(extend, half, to));
    }

    fn load_splat(&mut self, arg: MemArg, lane: Ty) {
        let scalar = self.load(arg, lane);
        self.push_vector(self.b().convert(Op::Splat, scalar, v128_of(lane)));
    }

    fn load_with_zeros(&mut self, arg: MemArg, lane: Ty) {
        let scalar = self.load(arg, lane);
        self.push_with_lane(self.filled(v128_of(lane), 0), 0, scalar);
    }

    fn load_lane(&mut self, arg: MemArg, index: u8, lane: Ty) {
        let (vector, scalar) = (self.pop_vector(lane), self.load(arg, lane));
        self.push_with_lane(vector, index, scalar);
    }

    fn store(&mut self, arg: MemArg, ty: Ty) {
        let value = self.pop_as(ty);
        let (pointer, offset) = self.pop_address(arg, ty);
        self.b().store_at(pointer, offset, value, HEAP);
    }

    fn store_lane(&mut self, arg: MemArg, index: u8, lane: Ty) {
        let scalar = self.pop_lane(index, lane);
        self.push(scalar);
        self.store(arg, lane);
    }

    /// Pops an address, checks an access of a `ty` there, and gives its pointer and offset.
    fn pop_address(&mut self, arg: MemArg, ty: Ty) -> (Value<'f, *mut u8>, i32) {
        let (base, size) = (self.base(arg.memory), ty.size().map_or(0, u64::from));
        // A memory never shrinks, so a constant address that is valid now needs no check.
        if let Some(&Slot::Known(index)) = self.stack.last()
            && let Ok(offset) = i32::try_from(u64::from(index) + arg.offset)
            && offset as u64 + size <= self.env.objects.memory(arg.memory).len()
        {
            self.pop_slot();
            return (base, offset);
        }
        let index = self.pop_wide();
        self.check_end(arg.memory, self.b().add(index, arg.offset + size));
        let b = self.b();
        match i32::try_from(arg.offset) {
            Ok(offset) => (b.byte_offset(base, index), offset),
            Err(_) => (b.byte_offset(base, b.add(index, arg.offset)), 0),
        }
    }

    /// Pops an address, and checks `len` bytes there.
    fn pop_range(&mut self, memory: u32, len: Value<'f, u64>) -> Value<'f, *mut u8> {
        let start = self.pop_wide();
        self.check_end(memory, self.b().add(start, len));
        self.b().byte_offset(self.base(memory), start)
    }

    #[inline]
    fn check_end(&mut self, memory: u32, end: Value<'f, u64>) {
        let len = self.memory_len(memory);
        self.b().trap_if(self.b().gt(end, len), TrapKind::OutOfBounds);
    }

    #[inline]
    fn base(&self, memory: u32) -> Value<'f, *mut u8> {
        if memory == 0 { self.heap } else { self.b().value(self.env.objects.memory(memory).base()) }
    }

    #[inline]
    fn memory_len(&mut self, memory: u32) -> Value<'f, u64> {
        match (memory, self.known_len) {
            (0, Some(len)) => len,
            (0, None) => *self.known_len.insert(self.read_len(0)),
            _ => self.read_len(memory),
        }
    }

    fn read_len(&self, index: u32) -> Value<'f, u64> {
        let memory = self.env.objects.memory(index);
        if memory.can_grow() {
            self.b().load_at(self.base(index), LinearMemory::LEN_OFFSET, EXTENTS)
        } else {
            self.b().value(memory.len())
        }
    }
}
