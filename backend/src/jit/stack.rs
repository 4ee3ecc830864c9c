//! How far down the current thread's stack generated code may go.

use std::cell::Cell;
use std::mem::MaybeUninit;

/// Stays free for imported functions, for a panic in one, and for signal handlers.
const HOST_ROOM: usize = 64 << 10;
/// What generated code may use of a stack that has no limit, or a huge one.
const MAX_DEPTH: usize = 2 << 30;
/// What it may use of a stack that is not the thread's own, such as a coroutine's.
const FOREIGN_DEPTH: usize = 64 << 10;

/// The lowest address at which a frame may start, for a call from the stack at `here`.
#[inline]
pub(super) fn limit(here: usize) -> usize {
    thread_local!(static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) });
    let (low, high) = BOUNDS.get().unwrap_or_else(|| {
        let bounds = bounds();
        BOUNDS.set(Some(bounds));
        bounds
    });
    if (low..high).contains(&here) { low + HOST_ROOM } else { here.saturating_sub(FOREIGN_DEPTH) }
}

/// The thread's stack, or an empty range if the system does not say.
#[cold]
fn bounds() -> (usize, usize) {
    let mut attributes = MaybeUninit::uninit();
    let (mut low, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: `attributes` is read only after the call that fills it has succeeded, and is then
    // destroyed once. The other pointers are to live locals.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut low, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    let high = low.addr() + size;
    (high - size.min(MAX_DEPTH), high)
}
