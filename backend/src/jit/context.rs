//! What one entry from Rust shares with the generated code that it runs, and the routines in Rust
//! that such code calls with it.

use super::native::wrap;
use super::reclaim::Pin;
use super::replace::{Calls, Slot};
use super::sites::Unwinding;
use super::walk;
use crate::repr::{ContextField, FrameShape, SiteKind};
use crate::target::ColdRoutine;
use idom_builder::engine::{
    CALLS_PAST_HANDLER, Callable, Entries, Limits, NO_ROOTS, rethrown, with_roots,
};
use idom_builder::{Roots, Trap, TrapKind};
use std::any::Any;
use std::cell::Cell;
use std::mem::{offset_of, take};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Why a routine gave no results.
pub(super) enum Failure {
    Trap(Trap),
    Panic(Box<dyn Any + Send>),
}

#[repr(C)]
pub(super) struct Context<'a> {
    stack_limit: usize,
    pub limits: Limits<'a>,
    saved_stack: usize,
    table: u64,
    entry: u64,
    payload: i64,
    rethrown: u64,
    /// The counted calls that the trap on its way to a handler has left.
    unwound: usize,
    /// The trap that a handler took last, for `rethrow`.
    caught: Option<Trap>,
    pub failure: Option<Failure>,
    /// Those of the interpreted code that made this entry, and of its callers.
    outer_roots: Roots<'a>,
    /// These two keep code alive until the entry ends. A replacement may belong to
    /// code that only the pin keeps, so they are dropped in this order.
    counted: Calls,
    pin: Option<Pin>,
}

/// A context, after the word that another thread may write while it is in use.
#[repr(C)]
pub(super) struct Watched<'a> {
    pub interrupted: AtomicU64,
    pub context: Context<'a>,
}

const _: () = {
    assert!(offset_of!(Watched, context) as isize == -(ContextField::Interrupted as isize));
    assert!(offset_of!(Context, stack_limit) == ContextField::StackLimit as usize);
    assert!(offset_of!(Context, limits.fuel) == ContextField::Fuel as usize);
    assert!(offset_of!(Context, saved_stack) == ContextField::SavedStack as usize);
    assert!(offset_of!(Context, table) == ContextField::Table as usize);
    assert!(offset_of!(Context, entry) == ContextField::Entry as usize);
    assert!(offset_of!(Context, payload) == ContextField::Payload as usize);
    assert!(offset_of!(Context, rethrown) == ContextField::Rethrown as usize);
};

impl<'a> Context<'a> {
    /// Code that may call through a table needs a `pin`.
    #[inline]
    pub fn new(
        stack_limit: usize,
        limits: Limits<'a>,
        outer_roots: Roots<'a>,
        pin: Option<Pin>,
    ) -> Self {
        Context {
            stack_limit,
            limits,
            saved_stack: 0,
            table: 0,
            entry: 0,
            payload: 0,
            rethrown: 0,
            unwound: 0,
            caught: None,
            failure: None,
            outer_roots,
            counted: Calls::default(),
            pin,
        }
    }

    /// Runs the user's code. A panic must not unwind through generated frames, so it waits in the
    /// context until they are gone, as a trap does.
    #[inline]
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Trap>) -> Option<T> {
        self.failure = match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(result)) => return Some(result),
            Ok(Err(trap)) => Some(Failure::Trap(trap)),
            Err(panic) => Some(Failure::Panic(panic)),
        };
        None
    }
}

/// Builds the trap, while the frames are still on the stack. Gives the address of the handler that
/// takes it, or 0 if the entry is to give it.
///
/// # Safety
/// `slot` must hold the return address of a trap's stub, or of an entry's own check.
pub(super) unsafe extern "C" fn raise(context: &mut Context, slot: *const usize) -> usize {
    // SAFETY: the trap exit pops nothing, and unwinds only after this returns.
    let mut frames = unsafe { walk::frames(slot) }.peekable();
    let (payload, code) = (take(&mut context.payload), take(&mut context.rethrown).checked_sub(1));
    let failure = context.failure.get_or_insert_with(|| {
        if let Some(code) = code {
            return Failure::Trap(rethrown(&mut context.caught, code as u32, payload));
        }
        let kind = match frames.peek().map(|frame| frame.sites[0].kind) {
            Some(SiteKind::Trap(kind)) => kind,
            _ => TrapKind::StackOverflow,
        };
        // A charge that fails has wrapped around.
        if kind == TrapKind::OutOfFuel {
            context.limits.fuel = 0;
        }
        Failure::Trap(Trap::new(kind).with_payload(payload))
    });
    let Failure::Trap(trap) = failure else { return 0 };
    let (mut handler, mut limit) = (0, usize::MAX);
    if trap.kind().is_catchable() {
        // SAFETY: as above.
        for (depth, frame) in unsafe { walk::frames(slot) }.enumerate() {
            match frame.sites[0].unwinding {
                Unwinding::Passes => {}
                Unwinding::EndsCountedCall => context.unwound += 1,
                Unwinding::Lands(offset) => {
                    context.entry = frame.stack_pointer as u64;
                    let FrameShape { popped, return_address, .. } = frame.sites[0].frame;
                    context.table = context.entry + u64::from(popped + return_address);
                    handler = frame.native.base().expose_provenance() + offset as usize;
                    limit = depth + CALLS_PAST_HANDLER;
                    break;
                }
            }
        }
    }
    if code.is_none() || trap.frames().len() == 0 {
        frames.take(limit).all(|walk::Frame { native, sites, .. }| {
            sites.iter().all(|site| site.place.add_to(trap, &native.program))
        });
    }
    handler
}

/// Takes the trap that `raise` sent to a handler, and gives its code, with its payload in the high
/// word. If a destructor panics, the low word is all ones.
///
/// The replacements that the trap has left are released only here, because `raise` returns into their code.
pub(super) extern "C" fn land(context: &mut Context) -> u128 {
    let Some(Failure::Trap(trap)) = context.failure.take() else {
        unreachable!("only a trap is sent to a handler")
    };
    let words = u128::from(trap.payload().cast_unsigned()) << 64 | u128::from(trap.kind().code());
    let tidy = |context: &mut Context| {
        (0..take(&mut context.unwound)).for_each(|_| drop(context.counted.pop()));
        drop(context.caught.replace(trap));
        Ok(words)
    };
    context.attempt(tidy).unwrap_or(u64::MAX.into())
}

/// Runs a Rust import, and gives 1 if it failed.
///
/// # Safety
/// `words` must be as [`Callable::invoke`] asks for `import`.
pub(super) unsafe extern "C" fn call_host(
    context: &mut Context,
    import: &Arc<dyn Callable>,
    words: *mut u64,
) -> u64 {
    // SAFETY: the caller vouches for `words`.
    context
        .attempt(|context| unsafe { import.invoke(words, &mut context.limits, NO_ROOTS) })
        .is_none()
        .into()
}

/// The same for an import that may visit the roots.
///
/// # Safety
/// Also, the caller must be generated code, and `stack` its stack pointer.
pub(super) unsafe extern "C" fn call_host_with_roots(
    context: &mut Context,
    import: &Arc<dyn Callable>,
    words: *mut u64,
    stack: *const usize,
) -> u64 {
    // SAFETY: this routine pops nothing, and its return address lies just below `stack`. The frames
    // wait for it, each in a call that may visit roots, so each has stored all of its own.
    let slots = |visit: &mut dyn FnMut(&Cell<u64>)| unsafe {
        walk::frames(stack.wrapping_sub(1))
            .for_each(|frame| frame.roots().iter().rev().for_each(&mut *visit));
    };
    let call = |context: &mut Context| {
        // SAFETY: the caller vouches for `words`.
        let invoke = |roots: Roots<'_>| unsafe { import.invoke(words, &mut context.limits, roots) };
        with_roots(&slots, context.outer_roots, invoke)
    };
    context.attempt(call).is_none().into()
}

/// Gives the address of what `slot` runs now, which lives until `release` or the end of the entry.
///
/// # Safety
/// `slot` must live that long too. It does if the caller is its own wrapper.
pub(super) unsafe extern "C" fn acquire(context: &mut Context, slot: &'static Slot) -> u64 {
    let call = slot.acquire();
    if call.reaches_tables() {
        context.pin.get_or_insert_with(Pin::new);
    }
    context.counted.push(call).address()
}

/// Ends the latest call that `acquire` began, and gives 1 if freeing its code panicked.
pub(super) extern "C" fn release(context: &mut Context) -> u64 {
    let call = context.counted.pop();
    let end = |_: &mut Context| {
        drop(call);
        Ok(())
    };
    context.attempt(end).is_none().into()
}

/// See `Symbol::FillEntry`.
pub(super) struct FillEntry;

impl ColdRoutine for FillEntry {
    type Context = Context<'static>;

    unsafe extern "C" fn run(context: &mut Self::Context) {
        // SAFETY: running code has stored the addresses of a table that it imports.
        let (table, index) = (unsafe { Entries::behind(context.table) }, context.entry);
        context.entry = context.attempt(|_| table.resolve_native(index, wrap)).unwrap_or(0);
    }
}
