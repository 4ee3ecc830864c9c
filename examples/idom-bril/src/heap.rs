//! Bril's memory. Rust allocates and frees; generated code loads and stores, and checks each access.
//!
//! A pointer is an `i64`: a signed offset in the upper half, and a key in the lower. The key's low
//! 24 bits pick a slot of the table, and its other 8 count how often that slot has been reused. So
//! a pointer to freed memory never matches its slot again.
//!
//! Bril cannot forge a pointer, so every key comes from `allocate` and names a slot that exists.
//! That, and the checks in `cell`, make every raw access here valid.

use crate::fault::{FAR_POINTER, UNSET_CELL, USE_AFTER_FREE};
use idom::{AliasClass, Block, Func, MemFlags, Module, Trap, TrapKind, Ty, Value};
use std::alloc::{self, Layout};
use std::mem::offset_of;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const SLOTS: u32 = 1 << 24;

/// A store to a cell never changes the table, so the optimiser may keep what it read from there.
const IN_TABLE: MemFlags = MemFlags::new().in_class(AliasClass::new(1));
const IN_CELL: MemFlags = MemFlags::new().in_class(AliasClass::new(2));

#[repr(C)]
struct Cell {
    value: u64,
    is_set: bool,
}

#[repr(C)]
struct Slot {
    /// The key of the live allocation. In a free slot it is one that no pointer to this slot has.
    key: u32,
    len: u32,
    cells: AtomicPtr<Cell>,
}

#[derive(Default)]
struct Table {
    slots: Vec<Slot>,
    /// The next key of each free slot.
    spare_keys: Vec<u32>,
    live: usize,
}

#[derive(Default)]
struct Shared {
    table: Mutex<Table>,
    /// Where the slots are now. Generated code reads this, since they move as the table grows.
    slots: AtomicPtr<Slot>,
}

impl Shared {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn allocate(&self, len: i64) -> Result<i64, Trap> {
        let refusal = || Trap::host(format!("cannot allocate {len} elements"));
        let len = i32::try_from(len).ok().filter(|&len| len > 0).ok_or_else(refusal)? as u32;
        let mut table = self.table();
        let fresh = Some(table.slots.len() as u32).filter(|&index| index < SLOTS);
        let full = || Trap::host("at most 2^24 allocations may be live, and 2^32 made in all");
        let key = table.spare_keys.pop().or(fresh).ok_or_else(full)?;
        // SAFETY: the size is not zero.
        let cells = unsafe { alloc::alloc_zeroed(cells_layout(len)) };
        if cells.is_null() {
            return Err(refusal());
        }
        let slot = Slot { key, len, cells: AtomicPtr::new(cells.cast()) };
        match table.slots.get_mut((key % SLOTS) as usize) {
            Some(free) => *free = slot,
            None => table.slots.push(slot),
        }
        table.live += 1;
        self.slots.store(table.slots.as_mut_ptr(), Ordering::Relaxed);
        Ok(key.into())
    }

    fn free(&self, pointer: i64) -> Result<(), Trap> {
        let (mut table, key) = (self.table(), pointer as u32);
        let slot = &mut table.slots[(key % SLOTS) as usize];
        if slot.key != key {
            return Err(Trap::new(USE_AFTER_FREE));
        }
        if pointer >> 32 != 0 {
            return Err(Trap::host("`free` needs a pointer to the start of an allocation"));
        }
        slot.key = !key;
        // SAFETY: the key matched, so the cells are live, and `allocate` made them with this layout.
        unsafe { alloc::dealloc(slot.cells.get_mut().cast(), cells_layout(slot.len)) };
        // A slot that has used up its keys is never used again.
        table.spare_keys.extend(key.checked_add(SLOTS));
        table.live -= 1;
        Ok(())
    }
}

fn cells_layout(len: u32) -> Layout {
    Layout::array::<Cell>(len as usize).expect("2^31 cells fit a 64-bit address space")
}

/// One program's memory, and the code that reaches it.
pub struct Heap {
    /// The imports hold it too, so it lives as long as any code that has its address.
    shared: Arc<Shared>,
    pub allocate: Func<i64, i64>,
    pub free: Func<i64, ()>,
}

type Pointer<'f> = Value<'f, 'f, i64>;

impl Heap {
    pub fn import(module: &Module) -> Heap {
        let shared = Arc::new(Shared::default());
        let (first, second) = (shared.clone(), shared.clone());
        Heap {
            shared,
            allocate: module.import("alloc", move |len: i64| first.allocate(len)),
            free: module.import("free", move |pointer: i64| second.free(pointer)),
        }
    }

    /// How many allocations have not been freed.
    pub fn live(&self) -> usize {
        self.shared.table().live
    }

    /// Emits `ptradd`. The result may lie outside the allocation, as long as it is not used.
    pub fn add<'f>(b: &Block<'f, 'f>, pointer: Pointer<'f>, by: Value<'f, 'f, i64>) -> Pointer<'f> {
        let offset = b.add(b.shr(pointer, 32), by);
        b.trap_if(b.ne(b.cast::<i64, i32>(b.cast(offset)), offset), FAR_POINTER);
        b.add(pointer, b.shl(by, 32))
    }

    /// Emits `load`.
    pub fn load<'f>(&self, b: &Block<'f, 'f>, pointer: Pointer<'f>, ty: Ty) -> Value<'f, 'f> {
        let cell = self.cell(b, pointer);
        let is_set = b.load_at::<bool, _>(cell, offset_of!(Cell, is_set) as i32, IN_CELL);
        b.trap_if(b.not(is_set), UNSET_CELL);
        b.load_dyn(ty, cell, offset_of!(Cell, value) as i32, IN_CELL)
    }

    /// Emits `store`.
    pub fn store<'f>(&self, b: &Block<'f, 'f>, pointer: Pointer<'f>, value: Value<'f, 'f>) {
        let cell = self.cell(b, pointer);
        b.store_at(cell, offset_of!(Cell, value) as i32, value, IN_CELL);
        b.store_at(cell, offset_of!(Cell, is_set) as i32, true, IN_CELL);
    }

    /// Emits code that finds the cell behind `pointer`, and traps if there is none.
    fn cell<'f>(&self, b: &Block<'f, 'f>, pointer: Pointer<'f>) -> Value<'f, 'f, *mut Cell> {
        // A Rust pointer, like any Rust scalar, becomes a constant of the generated code.
        let slots: Value<*mut Slot> = b.load_at(ptr::from_ref(&self.shared.slots), 0, IN_TABLE);
        let key: Value<u32> = b.cast(pointer);
        let slot = b.byte_offset(slots, b.mul(b.and(key, SLOTS - 1), size_of::<Slot>() as u32));
        let live_key: Value<u32> = b.load_at(slot, offset_of!(Slot, key) as i32, IN_TABLE);
        b.trap_if(b.ne(key, live_key), USE_AFTER_FREE);

        // Without its sign, a negative offset is past any length.
        let offset: Value<u64> = b.shr(b.cast::<u64, _>(pointer), 32);
        let len: Value<u32> = b.load_at(slot, offset_of!(Slot, len) as i32, IN_TABLE);
        b.trap_if(b.ge(offset, b.cast::<u64, _>(len)), TrapKind::OutOfBounds);
        let cells: Value<*mut Cell> = b.load_at(slot, offset_of!(Slot, cells) as i32, IN_TABLE);
        b.byte_offset(cells, b.mul(offset, size_of::<Cell>() as u64))
    }
}
