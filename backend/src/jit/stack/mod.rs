//! How far down the stack a call from Rust may go.
//!
//! On the thread's own stack, and on one that the host has declared, that is a fixed address. The
//! end of any other stack, such as a coroutine's, is unknown. There the outermost call allows a fixed
//! depth, and the calls that nest inside it share that, so recursion through Rust ends too.
//!
//! A call on the same known stack as the one before it compares two addresses. Any other searches a
//! list of the thread's stacks, in logarithmic time.

mod declared;
mod list;

pub use declared::StackBounds;

use crate::os::{self, Extent};
use idom_builder::{Trap, TrapKind};
use list::{Entry, List};
use std::cell::Cell;

/// Stays free for imported functions, for a panic in one, and for signal handlers.
const HOST_ROOM: usize = 64 << 10;

impl Extent {
    /// The lowest address at which a frame may start.
    #[inline]
    fn limit(self) -> usize {
        self.low + HOST_ROOM
    }
}

// None of these has a destructor, so they serve while a thread ends.
thread_local! {
    /// The known stack of a recent call. No other known stack overlaps it.
    static RECENT: Cell<Extent> = const { Cell::new(Extent::EMPTY) };
    static OWN: Cell<Option<Extent>> = const { Cell::new(None) };
    static DECLARED: List = const { List::new() };
    /// For each unknown stack with a call running, what the outermost call took it to be.
    static ASSUMED: List = const { List::new() };
}

/// An address in the caller's frame.
#[inline(always)]
pub(crate) fn here() -> usize {
    let local = 0u8;
    (&raw const local).addr()
}

/// Runs `call` with the lowest address at which a frame may start.
#[inline]
pub(crate) fn with_limit<T>(call: impl FnOnce(usize) -> T) -> T {
    let recent = RECENT.get();
    if recent.contains(here()) && !has_changed_fiber() {
        call(recent.limit())
    } else {
        with_new_limit(call)
    }
}

/// A new fiber's stack may lie where an old one's did, and end elsewhere.
#[inline]
fn has_changed_fiber() -> bool {
    os::HAS_FIBERS && OWN.get() != Some(os::thread_stack())
}

/// Runs Rust that stands in for generated code, or traps as that would if the stack is too full.
pub(crate) fn checked(call: impl FnOnce() -> Result<(), Trap>) -> Result<(), Trap> {
    with_limit(
        |limit| if here() < limit { Err(Trap::new(TrapKind::StackOverflow)) } else { call() },
    )
}

#[cold]
fn with_new_limit<T>(call: impl FnOnce(usize) -> T) -> T {
    let here = here();
    if let Some(stack) = known_stack(here).or_else(|| ASSUMED.with(|all| all.around(here))) {
        return call(stack.limit());
    }
    let assumed =
        Extent { low: here.saturating_sub(os::UNKNOWN_STACK_DEPTH + HOST_ROOM), high: here };
    let _entry = Entry::new(&ASSUMED, assumed);
    call(assumed.limit())
}

/// A declared stack comes first, since it may be an array on the thread's own.
fn known_stack(here: usize) -> Option<Extent> {
    if has_changed_fiber() {
        OWN.set(Some(os::thread_stack()));
        RECENT.set(Extent::EMPTY);
    }
    if let Some(declared) = DECLARED.with(|all| all.around(here)) {
        RECENT.set(declared);
        return Some(declared);
    }
    let own = OWN.get().unwrap_or_else(os::thread_stack);
    OWN.set(Some(own));
    if DECLARED.with(|all| all.overlapping(own)).is_none() {
        RECENT.set(own);
    }
    own.contains(here).then_some(own)
}
