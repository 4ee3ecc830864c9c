//! The run-time library: the routines in Rust that generated code calls. `Symbol` has a name for each.
//!
//! A routine that runs the user's code does so through `Context::attempt`, so no panic leaves one.

use super::context::{Context, Failure};
use super::native::wrap;
use super::reclaim::Pin;
use super::replace::Slot;
use super::sites::Unwinding;
use super::walk;
use crate::repr::{FrameShape, SiteKind};
use crate::target::ColdRoutine;
use idom_builder::engine::{CALLS_PAST_HANDLER, Callable, Entries, NO_ROOTS, rethrown, with_roots};
use idom_builder::{Roots, Trap, TrapKind};
use std::cell::Cell;
use std::mem::take;
use std::sync::Arc;

/// Builds the trap, while the frames are still on the stack. Gives the address of the handler that
/// takes it, or 0 if the entry is to give it.
///
/// # Safety
/// `slot` must hold the return address of a trap's stub, or of an entry's own check, and `context`
/// must be that of the entry.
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

/// Divides two `u128`s. It takes words, since Windows passes a `u128` by its address. Its callers have
/// checked the divisor.
pub(super) extern "C" fn divide(low: u64, high: u64, divisor_low: u64, divisor_high: u64) -> u128 {
    let join = |low, high| u128::from(high) << 64 | u128::from(low);
    join(low, high).checked_div(join(divisor_low, divisor_high)).unwrap_or(0)
}
