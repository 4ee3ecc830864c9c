//! Linked code, and calls into it.

use super::context::{Context, Failure};
use super::heap::CodeMemory;
use crate::jit::stack;
use crate::repr::{Site, SiteKind, site_at};
use idom_builder::engine::{Callable, Engine, Program, Replacements, Storage, locate_trap};
use idom_builder::ir::FuncId;
use idom_builder::{Trap, TrapKind};
use std::io::Write;
use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The offsets of a function's code, and of the entry for its signature.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Offsets {
    pub code: u32,
    pub entry: u32,
}

/// One replaceable function.
#[derive(Debug)]
pub(super) struct Slot {
    pub func: FuncId,
    /// What callers call. At first it is the first definition, which lives as long as they do.
    /// After a replacement it is the function's wrapper, which goes through `dispatch`, so that a
    /// count keeps the replacement alive for the length of each call.
    pub cell: AtomicU64,
    pub dispatch: Arc<dyn Callable>,
}

/// A module in executable memory. Its trap exit holds its address, so it is never moved.
#[derive(Debug)]
pub(super) struct Native {
    /// First, so that it is dropped before the memory.
    #[cfg(feature = "debug-info")]
    pub registration: Option<super::debugger::Registration>,
    /// `None` only while linking.
    pub memory: Option<CodeMemory>,
    pub targets: Vec<Offsets>,
    pub sites: Vec<Site>,
    pub data: Vec<Storage>,
    /// In the order of their functions.
    pub slots: Vec<Slot>,
    pub replacements: Replacements,
    /// The code holds the addresses of its imports.
    pub program: Arc<Program>,
}

impl Native {
    #[inline]
    pub fn base(&self) -> *const u8 {
        self.memory.as_ref().map_or(std::ptr::null(), |memory| memory.as_ptr())
    }

    pub fn address(&self, func: FuncId) -> u64 {
        self.base().expose_provenance() as u64 + u64::from(self.targets[func.index()].code)
    }

    /// The slot of `func`, which is replaceable.
    pub fn slot(&self, func: FuncId) -> &Slot {
        &self.slots[self.slots.partition_point(|slot| slot.func < func)]
    }

    /// # Safety
    /// As for [`Engine::invoke`].
    #[inline]
    unsafe fn call(&self, func: FuncId, words: *mut u64, fuel: &mut u64) -> Result<(), Trap> {
        let (base, target) = (self.base(), self.targets[func.index()]);
        // SAFETY: a callable function has a target, whose entry is a routine of this type for its
        // signature. The caller vouches for `words`, and for any raw accesses.
        unsafe {
            let entry = std::mem::transmute::<*const u8, Entry>(base.add(target.entry as usize));
            enter(entry, words, base.add(target.code as usize), fuel)
        }
    }

    /// The trap whose stub returns to `address`.
    #[cold]
    fn trap_at(&self, address: usize, context: &mut Context) -> Trap {
        let offset = (address - self.base().addr()) as u32;
        // Only an entry's own check has no site.
        let Some(Site { kind: SiteKind::Trap(kind), origin, .. }) = site_at(&self.sites, offset)
        else {
            return Trap::new(TrapKind::StackOverflow);
        };
        let trap = match context.failure.take() {
            Some(Failure::Panic(panic)) => std::panic::resume_unwind(panic),
            Some(Failure::Trap(trap)) => trap,
            None => {
                // A charge that fails has wrapped around.
                if kind == TrapKind::OutOfFuel {
                    context.fuel = 0;
                }
                Trap::new(kind)
            }
        };
        locate_trap(trap, &self.program.func(origin.func).name, origin.location(&self.program))
    }
}

type Entry = unsafe extern "sysv64" fn(*mut Context, *mut u64, *const u8) -> bool;

/// Runs `code` in a context of its own.
///
/// # Safety
/// `entry` must be for the signature of `code`, which must live for the call, and `words` as
/// [`Engine::invoke`] asks.
#[inline]
unsafe fn enter(
    entry: Entry,
    words: *mut u64,
    code: *const u8,
    fuel: &mut u64,
) -> Result<(), Trap> {
    stack::with_limit(|limit| {
        let mut context = Context::new(limit, *fuel);
        // SAFETY: the caller vouches for all of it.
        let outcome = if unsafe { entry(&raw mut context, words, code) } {
            // SAFETY: the trap exit stored the address of its own `Native`. That holds `code`, or is
            // imported by the one that does, or the caller of a raw call keeps it alive.
            let native =
                unsafe { &*std::ptr::with_exposed_provenance::<Native>(context.trap_image) };
            Err(native.trap_at(context.trap_address, &mut context))
        } else {
            Ok(())
        };
        *fuel = context.fuel;
        outcome
    })
}

/// Runs what an export stands for. C has no way to take a trap or a panic.
///
/// # Safety
/// As for [`enter`].
pub(super) unsafe extern "sysv64" fn enter_from_c(entry: Entry, words: *mut u64, code: *const u8) {
    // SAFETY: the caller vouches for all of it.
    let why = match catch_unwind(|| unsafe { enter(entry, words, code, &mut { u64::MAX }) }) {
        Ok(Ok(())) => return,
        Ok(Err(trap)) => trap.to_string(),
        Err(_) => "an imported function panicked".to_owned(),
    };
    // There is nobody to tell if this fails.
    let _ = writeln!(std::io::stderr(), "{why}; aborting, since the caller is C");
    std::process::abort();
}

/// Calls what a replaceable function runs now.
pub(super) struct Dispatch {
    /// The address of the `Native` that owns this.
    pub native: usize,
    pub func: FuncId,
    pub first: FuncId,
}

impl Callable for Dispatch {
    unsafe fn invoke(&self, words: *mut u64, fuel: &mut u64) -> Result<(), Trap> {
        // SAFETY: only the owner's running code calls this. A replacement has the signature of
        // `first`, and is safe if that is.
        unsafe {
            let native = &*std::ptr::with_exposed_provenance::<Native>(self.native);
            match native.replacements.get(self.func) {
                Some(replacement) => replacement.invoke(words, fuel),
                None => native.call(self.first, words, fuel),
            }
        }
    }
}

/// The engine behind a `Code`.
#[derive(Debug)]
pub(super) struct Runner(pub Arc<Native>);

// SAFETY: the code was compiled from the program that this is paired with.
unsafe impl Engine for Runner {
    unsafe fn invoke(
        &self,
        _: &Program,
        func: FuncId,
        words: *mut u64,
        fuel: &mut u64,
    ) -> Result<(), Trap> {
        // SAFETY: the caller's promises are the same.
        unsafe { self.0.call(func, words, fuel) }
    }

    fn address(&self, func: FuncId) -> Option<u64> {
        Some(self.0.address(func))
    }

    fn replacements(&self, func: FuncId) -> &Replacements {
        self.0.slot(func).cell.store(self.0.address(func), Ordering::SeqCst);
        &self.0.replacements
    }
}
