//! Stacks whose bounds the host gives.

use super::list::Entry;
use super::{DECLARED, Extent, RECENT};
use idom_builder::engine::Report;
use idom_builder::{Error, ErrorKind};
use std::ops::Range;

/// Tells generated code where a stack of the host's own ends, such as a coroutine's.
///
/// While this value lives, a call that its thread makes on that stack may use all of it but the
/// lowest 64 KiB. Without it, the call may use only 64 KiB.
///
/// It stays on the thread that made it:
///
/// ```compile_fail,E0277
/// # use idom_backend::StackBounds;
/// fn send(bounds: StackBounds) {
///     std::thread::spawn(move || drop(bounds));
/// }
/// ```
#[derive(Debug)]
#[must_use = "dropping it withdraws the bounds"]
pub struct StackBounds {
    _entry: Entry,
}

impl StackBounds {
    /// Declares that `memory` is a stack, for calls from this thread. Leave out its guard pages.
    ///
    /// # Errors
    /// If `memory` is empty, or overlaps a stack that is still declared on this thread.
    ///
    /// # Safety
    /// Until the value is dropped, if a call begins with this thread's stack pointer inside `memory`,
    /// then all of `memory` below that pointer must be writable and unused until the call returns.
    /// So drop the value before the stack is freed.
    #[track_caller]
    pub unsafe fn declare(memory: Range<*const u8>) -> Result<StackBounds, Error> {
        let extent = Extent { low: memory.start.addr(), high: memory.end.addr() };
        let fault = if memory.is_empty() {
            "is empty; give its lowest address first".to_owned()
        } else if let Some(Extent { low, high }) = DECLARED.with(|all| all.overlapping(extent)) {
            format!("overlaps {low:#x}..{high:#x}, which is declared already")
        } else {
            RECENT.set(Extent::EMPTY);
            return Ok(StackBounds { _entry: Entry::new(&DECLARED, extent) });
        };
        let report = Report::new(ErrorKind::OutOfRange, format!("the stack {memory:?} {fault}"));
        Err(report.note("at", std::panic::Location::caller()).into())
    }
}

impl Drop for StackBounds {
    fn drop(&mut self) {
        RECENT.set(Extent::EMPTY);
    }
}
