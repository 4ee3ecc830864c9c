//! An allocator that counts what each thread asks for, and can refuse it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static REQUESTED: Cell<usize> = const { Cell::new(0) };
    static REQUESTS: Cell<usize> = const { Cell::new(0) };
    /// How many more bytes the thread may hold.
    static ROOM: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Metered;

#[global_allocator]
static ALLOCATOR: Metered = Metered;

fn admit(layout: Layout) -> bool {
    REQUESTED.set(REQUESTED.get().wrapping_add(layout.size()));
    REQUESTS.set(REQUESTS.get().wrapping_add(1));
    ROOM.get().checked_sub(layout.size()).map(|left| ROOM.set(left)).is_some()
}

// SAFETY: each request is refused or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the ones that `System` asks for.
        if admit(layout) { unsafe { System.alloc(layout) } } else { std::ptr::null_mut() }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        if admit(layout) { unsafe { System.alloc_zeroed(layout) } } else { std::ptr::null_mut() }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        ROOM.set(ROOM.get().saturating_add(layout.size()));
        // SAFETY: every block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The bytes that `work` allocates, freed or not.
pub fn allocated_by(work: impl FnOnce()) -> usize {
    let before = REQUESTED.get();
    work();
    REQUESTED.get().wrapping_sub(before)
}

/// How often `work` allocates. Growing or shrinking an allocation counts too.
pub fn allocations_by(work: impl FnOnce()) -> usize {
    let before = REQUESTS.get();
    work();
    REQUESTS.get().wrapping_sub(before)
}

/// Runs `work` as if only `bytes` of memory were left.
pub fn with_memory<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    ROOM.set(bytes);
    let outcome = work();
    ROOM.set(usize::MAX);
    outcome
}
