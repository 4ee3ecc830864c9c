//! Linked code, and calls into it.

use super::context::{Context, Failure};
use super::stack;
use crate::image::{Stub, location_of};
use idom_builder::engine::{Engine, Program, Storage, locate_trap};
use idom_builder::ir::FuncId;
use idom_builder::{Trap, TrapKind};
use memmap2::Mmap;
use std::sync::Arc;

/// The offsets of a function's code, and of the entry for its signature.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Target {
    pub code: u32,
    pub entry: u32,
}

/// A module in executable memory. Its trap exit holds its address, so it is never moved.
#[derive(Debug)]
pub(super) struct Native {
    /// `None` only while linking.
    pub memory: Option<Mmap>,
    pub targets: Vec<Target>,
    pub stubs: Vec<Stub>,
    pub data: Vec<Storage>,
    /// The code holds the addresses of its imports.
    pub program: Arc<Program>,
}

impl Native {
    #[inline]
    fn base(&self) -> *const u8 {
        self.memory.as_ref().map_or(std::ptr::null(), |memory| memory.as_ptr())
    }

    /// The trap whose stub returns to `address`.
    #[cold]
    fn trap_at(&self, address: usize, context: &mut Context) -> Trap {
        let offset = (address - self.base().addr()) as u32;
        // Only an entry's own check has no stub on record.
        let Ok(index) = self.stubs.binary_search_by_key(&offset, |stub| stub.return_offset) else {
            return Trap::new(TrapKind::StackOverflow);
        };
        let site = self.stubs[index].site;
        let trap = match context.failure.take() {
            Some(Failure::Panic(panic)) => std::panic::resume_unwind(panic),
            Some(Failure::Trap(trap)) => trap,
            None => {
                // A charge that fails has wrapped around.
                if site.kind == TrapKind::OutOfFuel {
                    context.fuel = 0;
                }
                Trap::new(site.kind)
            }
        };
        locate_trap(trap, &self.program.func(site.func).name, location_of(&self.program, site))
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
        type Entry = unsafe extern "sysv64" fn(*mut Context, *mut u64, *const u8) -> bool;
        let (base, target) = (self.0.base(), self.0.targets[func.index()]);
        let mut context = Context::new(stack::limit((&raw const base).addr()), *fuel);
        // SAFETY: a callable function has a target, whose entry is a routine of this type for its
        // signature. The caller vouches for `words`, and for any raw accesses.
        let trapped = unsafe {
            let entry = std::mem::transmute::<*const u8, Entry>(base.add(target.entry as usize));
            entry(&raw mut context, words, base.add(target.code as usize))
        };
        let outcome = if trapped {
            // SAFETY: the trap exit stored the address of its own `Native`. That is this one, or
            // one whose function was called by address, which the caller keeps alive for the call.
            let native =
                unsafe { &*std::ptr::with_exposed_provenance::<Native>(context.trap_image) };
            Err(native.trap_at(context.trap_address, &mut context))
        } else {
            Ok(())
        };
        *fuel = context.fuel;
        outcome
    }
}
