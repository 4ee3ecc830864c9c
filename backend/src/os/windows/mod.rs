//! Windows.

mod api;
#[cfg(native)]
mod locks;
#[cfg(native)]
mod memory;
#[cfg(native)]
mod symbols;
#[cfg(native)]
mod unwind;

#[cfg(all(native, feature = "debug-info"))]
pub(crate) use unwind::Unwinding;
#[cfg(native)]
pub(crate) use {
    locks::{ChildHandler, ForkSafeMutex},
    memory::{Chunk, ChunkWriter, HAS_CHUNKS, Pages},
    symbols::find_symbol,
    unwind::FunctionTable,
};

use super::Extent;

/// What a call may use of a stack whose end is unknown, because the system was not told of it.
pub(crate) const UNKNOWN_STACK_DEPTH: usize = 64 << 10;
/// A stack ends in a page that is never committed, and up to three guard pages.
const GUARD_BYTES: usize = 4 * 4096;

/// The stack of the thread or of its current fiber, down to where Windows would report an overflow.
/// Both calls only read the thread's own record.
#[inline]
pub(crate) fn thread_stack() -> Extent {
    let (mut low, mut high, mut kept_for_handlers) = (0, 0, 0);
    api::GetCurrentThreadStackLimits(&mut low, &mut high);
    // Given 0, it only says what the guarantee is.
    api::SetThreadStackGuarantee(&mut kept_for_handlers);
    Extent { low: low + GUARD_BYTES + kept_for_handlers as usize, high }
}
