//! How far down the stack a call from Rust may go.
//!
//! On the thread's own stack that is a fixed address, found once. The end of any other stack, such
//! as a coroutine's, is unknown. There the outermost call allows a fixed depth, and the calls that
//! nest inside it share that, so recursion through Rust ends too.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;

/// Stays free for imported functions, for a panic in one, and for signal handlers.
const HOST_ROOM: usize = 64 << 10;
/// What a call may use of a stack whose end is unknown. Where we cannot ask the system, that is
/// every stack, and half of the smallest that such systems give a thread.
const UNKNOWN_DEPTH: usize = if cfg!(target_os = "linux") { 64 << 10 } else { 256 << 10 };

/// The addresses from `low` up to `high`.
#[derive(Clone, Copy, Default)]
struct Extent {
    low: usize,
    high: usize,
}

impl Extent {
    /// The lowest address at which a frame may start, if `here` is on this stack.
    #[inline]
    fn limit(self, here: usize) -> Option<usize> {
        (self.low..self.high).contains(&here).then(|| self.low + HOST_ROOM)
    }
}

thread_local! {
    static OWN: Cell<Option<Extent>> = const { Cell::new(None) };
    /// For each unknown stack with a call running, what the outermost took it to be, by `high`.
    /// Coroutines end their calls in any order. With no destructor, it serves while a thread ends.
    static ASSUMED: ManuallyDrop<RefCell<BTreeMap<usize, Extent>>> =
        const { ManuallyDrop::new(RefCell::new(BTreeMap::new())) };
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
    match OWN.get().and_then(|own| own.limit(here())) {
        Some(limit) => call(limit),
        None => with_new_limit(call),
    }
}

#[cold]
fn with_new_limit<T>(call: impl FnOnce(usize) -> T) -> T {
    let (own, here) = (OWN.get().unwrap_or_else(of_thread), here());
    OWN.set(Some(own));
    if let Some(limit) = own.limit(here).or_else(|| Assumed::around(here)?.limit(here)) {
        return call(limit);
    }
    let assumed = Assumed::below(here);
    call(assumed.0.low + HOST_ROOM)
}

/// An entry of `ASSUMED`, for as long as it lives.
struct Assumed(Extent);

impl Assumed {
    fn below(high: usize) -> Assumed {
        let extent = Extent { low: high.saturating_sub(UNKNOWN_DEPTH + HOST_ROOM), high };
        ASSUMED.with(|all| all.borrow_mut().insert(high, extent));
        Assumed(extent)
    }

    /// The only entry that can hold `here`.
    fn around(here: usize) -> Option<Extent> {
        ASSUMED.with(|all| all.borrow().range(here..).next().map(|entry| *entry.1))
    }
}

impl Drop for Assumed {
    fn drop(&mut self) {
        ASSUMED.with(|all| {
            let mut all = all.borrow_mut();
            all.remove(&self.0.high);
            // An emptied map keeps a node, which nothing else would free.
            if all.is_empty() {
                *all = BTreeMap::new();
            }
        });
    }
}

/// The thread's stack, or an empty extent if the system does not say.
#[cfg(target_os = "linux")]
fn of_thread() -> Extent {
    /// What a call may use of a stack that has no limit, or a huge one.
    const MAX_DEPTH: usize = 2 << 30;

    let mut attributes = std::mem::MaybeUninit::uninit();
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
    Extent { low: high - size.min(MAX_DEPTH), high }
}

#[cfg(not(target_os = "linux"))]
fn of_thread() -> Extent {
    Extent::default()
}
