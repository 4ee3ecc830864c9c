//! The objects that generated code reads and writes.
//!
//! Each has a fixed address for as long as its store lives. They are shared with imported closures,
//! hence the `Arc`s and locks, but only one call runs in a store at a time.

mod memory;
mod reservation;
mod table;

pub(crate) use memory::{LinearMemory, PAGE_BITS};
pub(crate) use table::RefTable;

use crate::error::Fault;
use idom::{Trap, TrapKind};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use wasmparser::GlobalType;

/// The bits of a reference. Null is 0, a `funcref` is the address of a [`FuncEntry`], and an
/// `externref` is one more than the host's number.
pub(crate) type Ref = u64;

/// Equal for equal function types, across a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct TypeId(pub u32);

/// What a `funcref` points at.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct FuncEntry {
    /// The function's `func_address`, stored before any reference to it is made.
    pub code: AtomicU64,
    pub ty: TypeId,
}

#[derive(Debug)]
pub(crate) struct GlobalCell {
    /// The low half and then the high half, which only a `v128` uses.
    pub bits: [AtomicU64; 2],
    pub ty: GlobalType,
}

impl GlobalCell {
    pub fn new(ty: GlobalType, bits: u128) -> GlobalCell {
        GlobalCell { bits: [bits as u64, (bits >> 64) as u64].map(AtomicU64::new), ty }
    }

    pub fn get(&self) -> u128 {
        let [low, high] = self.bits.each_ref().map(|half| u128::from(half.load(Relaxed)));
        high << 64 | low
    }
}

/// The address of `object`, for generated code.
pub(crate) fn address<T>(object: &T) -> u64 {
    std::ptr::from_ref(object).expose_provenance() as u64
}

/// A data or element segment.
#[derive(Debug)]
pub(crate) struct Segment<T> {
    items: Box<[T]>,
    dropped: AtomicBool,
}

impl<T> Segment<T> {
    pub fn new(items: Box<[T]>) -> Self {
        Segment { items, dropped: AtomicBool::new(false) }
    }

    pub fn items(&self) -> &[T] {
        if self.dropped.load(Relaxed) { &[] } else { &self.items }
    }

    pub fn discard(&self) {
        self.dropped.store(true, Relaxed);
    }
}

/// One instance's index spaces, imports first.
#[derive(Debug, Default)]
pub(crate) struct Objects {
    pub funcs: Vec<Arc<FuncEntry>>,
    pub tables: Vec<Arc<RefTable>>,
    pub memories: Vec<Arc<LinearMemory>>,
    pub globals: Vec<Arc<GlobalCell>>,
    pub elements: Vec<Segment<Ref>>,
    pub data: Vec<Segment<u8>>,
}

impl Objects {
    pub fn memory(&self, index: u32) -> &LinearMemory {
        &self.memories[index as usize]
    }

    /// # Safety
    /// As for [`LinearMemory::with_bytes`].
    pub unsafe fn init_memory(
        &self,
        memory: u32,
        segment: u32,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Trap> {
        let source = self.data[segment as usize].items();
        // SAFETY: the caller's promise.
        let copied =
            unsafe { self.memory(memory).with_bytes(|bytes| copy(bytes, to, source, from, len)) };
        copied.ok_or_else(|| Trap::new(TrapKind::OutOfBounds))
    }

    pub fn init_table(
        &self,
        table: u32,
        segment: u32,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Trap> {
        let source = self.elements[segment as usize].items();
        self.in_table(table, |refs| copy(refs, to, source, from, len))
    }

    pub fn fill_table(&self, table: u32, to: u32, value: Ref, len: u32) -> Result<(), Trap> {
        self.in_table(table, |refs| refs.get_mut(span(to, len)).map(|refs| refs.fill(value)))
    }

    pub fn copy_table(
        &self,
        table: u32,
        source: u32,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Trap> {
        // The two may be one table, even under different indices.
        let moved = self.in_table(source, |refs| refs.get(span(from, len)).map(<[_]>::to_vec))?;
        self.in_table(table, |refs| copy(refs, to, &moved, 0, len))
    }

    fn in_table<T>(
        &self,
        table: u32,
        access: impl FnOnce(&mut [Ref]) -> Option<T>,
    ) -> Result<T, Trap> {
        self.tables[table as usize]
            .with_refs(access)
            .ok_or_else(|| Trap::new(Fault::TableBounds.kind()))
    }
}

pub(crate) fn span(start: u32, len: u32) -> Range<usize> {
    start as usize..start as usize + len as usize
}

/// Copies everything or, if either range is out of bounds, nothing.
fn copy<T: Copy>(target: &mut [T], to: u32, source: &[T], from: u32, len: u32) -> Option<()> {
    target.get_mut(span(to, len))?.copy_from_slice(source.get(span(from, len))?);
    Some(())
}
