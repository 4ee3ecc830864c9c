//! Linked code, and calls into it.

use super::context::{Context, Failure, Watched};
use super::heap::CodeMemory;
use super::reclaim::{self, Pin};
use super::replace::Slot;
use super::sites::Sites;
use super::walk;
use crate::jit::stack;
use idom_builder::engine::{
    Callable, Engine, FuncKind, Limits, Link, NO_ROOTS, Program, Storage, TrapPlace, watch,
};
use idom_builder::ir::FuncId;
use idom_builder::{Compiled, Error, Module, Roots, Trap};
use std::io::Write;
use std::panic::catch_unwind;
use std::sync::Arc;

/// The offset of a function's code, and the entry for its signature.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offsets {
    pub code: u32,
    pub entry: EntryAt,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum EntryAt {
    Offset(u32),
    Shared(Entry),
}

/// A module in executable memory. Walks of the stack know its address, so it is never moved.
#[derive(Debug)]
pub(super) struct Native {
    /// First, so that it is dropped before the memory.
    #[cfg(feature = "debug-info")]
    pub registration: Option<super::debugger::Registration>,
    /// `None` only while linking.
    pub memory: Option<CodeMemory>,
    /// A Rust import has code only if its address is needed.
    pub targets: Box<[Option<Offsets>]>,
    pub len: u32,
    pub sites: Sites,
    pub data: Box<[Storage]>,
    /// In the order of their functions.
    pub slots: Box<[Slot]>,
    pub reaches_tables: bool,
    /// The declarations alone. The code holds the addresses of the imports in them.
    pub program: Arc<Program>,
}

impl Native {
    #[inline]
    pub fn base(&self) -> *const u8 {
        self.memory.as_ref().map_or(std::ptr::null(), |memory| memory.as_ptr())
    }

    /// Whether a call in this code can return to `address`.
    pub fn holds(&self, address: usize) -> bool {
        (1..=self.len as usize).contains(&address.wrapping_sub(self.base().addr()))
    }

    /// Those of a function that something refers to.
    pub fn offsets(&self, func: FuncId) -> Offsets {
        self.targets[func.index()].expect("it has been compiled")
    }

    pub fn address(&self, func: FuncId) -> u64 {
        self.base().expose_provenance() as u64 + u64::from(self.offsets(func).code)
    }

    /// What stands behind a callable function that has no code.
    fn import(&self, func: FuncId) -> &dyn Callable {
        match &self.program.func(func).kind {
            FuncKind::Rust { callable: Some(callable), .. } => &**callable,
            _ => unreachable!("any other has code"),
        }
    }

    /// # Safety
    /// As for [`Engine::invoke`].
    #[inline(never)]
    unsafe fn call_import(
        &self,
        func: FuncId,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        // SAFETY: the caller's promises are the same.
        let outcome = stack::checked(|| unsafe { self.import(func).invoke(words, limits, roots) });
        outcome.map_err(|mut trap| {
            TrapPlace::new(&self.program, func, None).add_to(&mut trap, &self.program);
            trap
        })
    }

    /// The slot of `func`, which is replaceable.
    pub fn slot(&self, func: FuncId) -> &Slot {
        &self.slots[self.slots.partition_point(|slot| slot.func < func)]
    }

    /// # Safety
    /// As for [`Engine::invoke`].
    #[inline]
    unsafe fn call(
        &self,
        func: FuncId,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        let base = self.base();
        // SAFETY: a target's entry is a routine of this type for its signature. The caller vouches
        // for `words`, and for any raw accesses.
        unsafe {
            let Some(target) = self.targets[func.index()] else {
                return self.call_import(func, words, limits, roots);
            };
            let entry = match target.entry {
                EntryAt::Offset(at) => {
                    std::mem::transmute::<*const u8, Entry>(base.add(at as usize))
                }
                EntryAt::Shared(entry) => entry,
            };
            enter(
                entry,
                words,
                base.add(target.code as usize),
                limits,
                roots,
                self.reaches_tables.then(Pin::new),
            )
        }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        walk::withdraw(self);
    }
}

pub(super) type Entry = unsafe extern "C" fn(*mut Context<'_>, *mut u64, *const u8) -> bool;

/// Runs `code` in a context of its own.
///
/// # Safety
/// `entry` must be for the signature of `code`, which must live for the call, and `words` as
/// [`Engine::invoke`] asks. If the code may call through a table, there must be a `pin`.
#[inline]
unsafe fn enter(
    entry: Entry,
    words: *mut u64,
    code: *const u8,
    limits: &mut Limits<'_>,
    roots: Roots<'_>,
    pin: Option<Pin>,
) -> Result<(), Trap> {
    stack::with_limit(|limit| {
        let context = Context::new(limit, *limits, roots, pin);
        let mut watched = Watched { interrupted: 0.into(), context };
        let start = &raw mut watched.context;
        // SAFETY: the caller vouches for all of it.
        let run = move || unsafe { entry(start, words, code) };
        let has_trapped = match limits.interrupt {
            Some(interrupt) => watch(interrupt, &watched.interrupted, run),
            None => run(),
        };
        let context = &mut watched.context;
        let outcome = if has_trapped {
            match context.failure.take().expect("the trap exit has left one") {
                Failure::Trap(trap) => Err(trap),
                Failure::Panic(panic) => std::panic::resume_unwind(panic),
            }
        } else {
            Ok(())
        };
        limits.fuel = context.limits.fuel;
        outcome
    })
}

/// Runs what an export stands for. C has no way to take a trap or a panic.
///
/// # Safety
/// As for [`enter`], with a pin if `PINS`.
pub(super) unsafe extern "C" fn enter_from_c<const PINS: bool>(
    entry: Entry,
    words: *mut u64,
    code: *const u8,
) {
    // SAFETY: the caller vouches for all of it.
    let call = || unsafe {
        enter(entry, words, code, &mut { Limits::NONE }, NO_ROOTS, PINS.then(Pin::new))
    };
    let why = match catch_unwind(call) {
        Ok(Ok(())) => return,
        Ok(Err(trap)) => trap.to_string(),
        Err(_) => "an imported function panicked".to_owned(),
    };
    // There is nobody to tell if this fails.
    let _ = writeln!(std::io::stderr(), "{why}; aborting, since the caller is C");
    std::process::abort();
}

/// Native code that calls `function`, which has none: it is interpreted, or in Rust.
pub(super) fn wrap(function: &Compiled) -> Result<Compiled, Error> {
    let module = Module::new();
    let import = module.import_compiled("wrapper", function);
    // An import gets code only if something needs its address, as this does.
    module.replaceable("", import)?;
    // SAFETY: it is called only in place of `function`, whose handle vouches for that.
    unsafe { crate::compile(&module)?.get_unchecked(import) }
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
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        // SAFETY: the caller's promises are the same.
        unsafe { self.0.call(func, words, limits, roots) }
    }

    fn address(&self, func: FuncId) -> Option<u64> {
        match self.0.targets[func.index()] {
            Some(_) => Some(self.0.address(func)),
            None => self.0.import(func).code_address(),
        }
    }

    unsafe fn replace(&self, func: FuncId, with: Option<Compiled>) -> Result<(), Error> {
        let native = |code: Link| match code.code_address() {
            Some(_) => Ok(code),
            None => wrap(code.target()).map(Link::new),
        };
        self.0.slot(func).replace(with.map(Link::new).map(native).transpose()?);
        Ok(())
    }

    fn reaches_tables(&self) -> bool {
        self.0.reaches_tables
    }

    fn reclaimer(&self) -> fn(Link) {
        reclaim::retire
    }
}
