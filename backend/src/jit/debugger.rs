//! Tells GDB and the system's unwinder about code, for as long as it lives.
//!
//! GDB reads a list of ELF files from a global of a fixed name, and watches a function of a fixed
//! name for changes to it.

use super::heap::CodeMemory;
use crate::object::Loaded;
use crate::os::{ForkSafeMutex, Unwinding};
use idom_builder::engine::Report;
use idom_builder::{Error, ErrorKind};
use std::cell::UnsafeCell;
use std::ptr::null_mut;

/// Gives a lock to hold from placing a module until it is registered, so that the modules of a chunk
/// are registered in the order of their addresses.
pub(super) fn in_order() -> impl Sized {
    static LOCK: ForkSafeMutex<()> = ForkSafeMutex::new(());
    super::heap::prepare();
    LOCK.lock()
}

#[repr(C)]
#[derive(Debug)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    elf: *const u8,
    size: u64,
}

#[repr(u32)]
enum Action {
    None,
    Register,
    Unregister,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: Action,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(transparent)]
struct Shared(UnsafeCell<Descriptor>);

// SAFETY: only `announce` reaches it, under its lock.
unsafe impl Sync for Shared {}

// SAFETY: GDB fixes both of these names and their types. If another JIT in the same executable defines
// them too, the link fails.
#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: Shared = Shared(UnsafeCell::new(Descriptor {
    version: 1,
    action: Action::None,
    relevant: null_mut(),
    first: null_mut(),
}));

// SAFETY: as for the descriptor.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn wake_debugger() {
    // Keeps the function, and the writes before each call of it.
    std::hint::black_box(DESCRIPTOR.0.get());
}

/// Lets `change` put `entry` in the list or take it out, and tells the debugger.
fn announce(entry: *mut Entry, action: Action, change: impl FnOnce(&mut *mut Entry)) {
    static LOCK: ForkSafeMutex<()> = ForkSafeMutex::new(());
    let _turn = LOCK.lock();
    // SAFETY: the lock is held.
    let descriptor = unsafe { &mut *DESCRIPTOR.0.get() };
    change(&mut descriptor.first);
    (descriptor.action, descriptor.relevant) = (action, entry);
    wake_debugger();
}

/// Must be dropped before the code that it describes.
#[derive(Debug)]
pub(super) struct Registration {
    entry: *mut Entry,
    _elf: Vec<u8>,
    _unwinding: Unwinding,
}

// SAFETY: the entry is reached only under the lock, and the rest is owned bytes.
unsafe impl Send for Registration {}
// SAFETY: a shared reference gives access to nothing.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(loaded: Loaded, memory: &CodeMemory) -> Result<Registration, Error> {
        let unwinding = Unwinding::new(loaded.unwind, memory.chunk()).map_err(|error| {
            Report::new(ErrorKind::System, format!("cannot register unwind tables: {error}"))
        })?;
        let (elf, size) = (loaded.elf.as_ptr(), loaded.elf.len() as u64);
        let entry =
            Box::into_raw(Box::new(Entry { next: null_mut(), previous: null_mut(), elf, size }));
        // SAFETY: every entry of the list is live, and the lock is held.
        announce(entry, Action::Register, |first| unsafe {
            (*entry).next = std::mem::replace(first, entry);
            if let Some(next) = (*entry).next.as_mut() {
                next.previous = entry;
            }
        });
        Ok(Registration { entry, _elf: loaded.elf, _unwinding: unwinding })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: every entry of the list is live, and the lock is held.
        announce(self.entry, Action::Unregister, |first| unsafe {
            let Entry { next, previous, .. } = *self.entry;
            *previous.as_mut().map_or(first, |previous| &mut previous.next) = next;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
        });
        // SAFETY: `new` made the box, which the list no longer holds.
        drop(unsafe { Box::from_raw(self.entry) });
    }
}
