//! macOS.

#[cfg(native)]
mod memory;
#[cfg(all(native, feature = "debug-info"))]
mod unwind;

#[cfg(native)]
pub(crate) use memory::{Chunk, ChunkWriter, HAS_CHUNKS};
#[cfg(all(native, feature = "debug-info"))]
pub(crate) use unwind::Unwinding;

use super::Extent;

/// What a call may use of a stack whose end is unknown, such as a coroutine's.
pub(crate) const UNKNOWN_STACK_DEPTH: usize = 64 << 10;

/// The thread's stack, without its guard page. All of it is mapped when the thread starts.
pub(crate) fn thread_stack() -> Extent {
    // SAFETY: the calls only read the record of a thread that is running.
    let (high, size) = unsafe {
        let thread = libc::pthread_self();
        (libc::pthread_get_stackaddr_np(thread).addr(), libc::pthread_get_stacksize_np(thread))
    };
    Extent { low: high.saturating_sub(size), high }
}
