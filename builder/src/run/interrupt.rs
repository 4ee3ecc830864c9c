//! Ending a call from another thread, and the limits that each call brings.

use std::fmt;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What may end one call from Rust early. All the code that the call reaches shares them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Limits<'a> {
    /// What `charge` takes from.
    pub fuel: u64,
    /// What `check_interrupt` tests.
    pub interrupt: Option<&'a Interrupt>,
}

impl Limits<'_> {
    /// Those of a plain call.
    pub const NONE: Limits<'static> = Limits { fuel: u64::MAX, interrupt: None };

    /// Makes `call` with these limits, and leaves in `fuel` what it has not used.
    #[inline]
    pub(crate) fn lend<T>(
        fuel: &mut u64,
        interrupt: Option<&Interrupt>,
        call: impl FnOnce(&mut Limits<'_>) -> T,
    ) -> T {
        let limits = &mut Limits { fuel: *fuel, interrupt };
        let outcome = call(limits);
        *fuel = limits.fuel;
        outcome
    }
}

/// A handle with which any thread can stop running calls. Clones share one request.
///
/// Pass it to [`call_with_interrupt`](crate::Compiled::call_with_interrupt). The call stops only in code
/// that tests for an interruption, and [`passes::interruptible`](crate::passes::interruptible) adds those
/// tests to a function. A request cannot be taken back, so use a new `Interrupt` for the next call.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<Shared>);

/// Each running entry into native code has a word that its code tests, and a request sets them all.
#[derive(Default)]
struct Shared {
    /// The word of one call, or null, or `REQUESTED` once there has been a request. With this
    /// field, a call that runs alone takes no lock.
    first: AtomicPtr<AtomicU64>,
    /// The others. A request holds this lock while it writes to any, the first included.
    others: Mutex<Vec<Watcher>>,
}

/// No word has this address, since it is not aligned.
const REQUESTED: *mut AtomicU64 = std::ptr::without_provenance_mut(1);

#[derive(PartialEq, Eq)]
struct Watcher(NonNull<AtomicU64>);

// SAFETY: it stands for a shared reference to an atomic.
unsafe impl Send for Watcher {}

impl Interrupt {
    /// An interrupt that has not been requested.
    pub fn new() -> Interrupt {
        Interrupt::default()
    }

    /// Makes every call that uses this interrupt, now or later, trap with
    /// [`Interrupted`](crate::TrapKind::Interrupted) at its next test. It does not wait for them to stop.
    ///
    /// It takes a lock, so a signal handler must not call it.
    pub fn request(&self) {
        let others = self.others();
        let first = Some(self.0.first.swap(REQUESTED, AcqRel)).filter(|&first| first != REQUESTED);
        for word in first.and_then(NonNull::new).into_iter().chain(others.iter().map(|it| it.0)) {
            // SAFETY: `watch` does not return while its word is registered. It either removes the
            // word from `first` before the swap above, or waits for the lock that is held here.
            unsafe { word.as_ref() }.store(u64::MAX, Release);
        }
    }

    /// Whether it has been requested. An import that runs for long can test this itself.
    pub fn is_requested(&self) -> bool {
        self.0.first.load(Acquire) == REQUESTED
    }

    fn others(&self) -> MutexGuard<'_, Vec<Watcher>> {
        self.0.others.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs `work`, during which `word` has all its bits set once `interrupt` is requested.
#[inline(never)]
pub fn watch<T>(interrupt: &Interrupt, word: &AtomicU64, work: impl FnOnce() -> T) -> T {
    struct Watching<'a>(&'a Interrupt, Watcher);

    impl Drop for Watching<'_> {
        fn drop(&mut self) {
            let Watching(interrupt, own) = self;
            if interrupt
                .0
                .first
                .compare_exchange(own.0.as_ptr(), null_mut(), AcqRel, Acquire)
                .is_err()
            {
                let mut others = interrupt.others();
                if let Some(at) = others.iter().rposition(|other| other == own) {
                    others.swap_remove(at);
                }
            }
        }
    }

    let own = NonNull::from(word);
    let _watching = Watching(interrupt, Watcher(own));
    if interrupt.0.first.compare_exchange(null_mut(), own.as_ptr(), AcqRel, Acquire).is_err() {
        interrupt.others().push(Watcher(own));
        if interrupt.is_requested() {
            word.store(u64::MAX, Relaxed);
        }
    }
    work()
}

impl fmt::Debug for Interrupt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interrupt").field("is_requested", &self.is_requested()).finish()
    }
}
