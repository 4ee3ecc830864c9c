//! Global locks that a forked child can take.
//!
//! Whoever holds such a lock also shares one gate, which `fork` takes for itself. So no child is
//! made while a lock is held, and the order in which the locks nest does not matter to `fork`.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

struct Gate(UnsafeCell<RwLock<()>>);

// SAFETY: the lock is replaced only in a new child, which has one thread.
unsafe impl Sync for Gate {}

static GATE: Gate = Gate(UnsafeCell::new(RwLock::new(())));

fn gate() -> &'static RwLock<()> {
    // SAFETY: no reference from before the lock is replaced is used after that.
    unsafe { &*GATE.0.get() }
}

// Neither has a destructor, so both can be used while a thread ends.
thread_local! {
    static SHARES_GATE: Cell<bool> = const { Cell::new(false) };
    static FORKING: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> =
        const { Cell::new(None) };
}

/// A mutex that `fork` waits for. It is never poisoned. A thread that holds several must release
/// the first of them last, and must not fork.
#[derive(Debug)]
pub(crate) struct ForkSafeMutex<T>(Mutex<T>);

impl<T> ForkSafeMutex<T> {
    pub const fn new(value: T) -> ForkSafeMutex<T> {
        ForkSafeMutex(Mutex::new(value))
    }

    pub fn lock(&'static self) -> ForkSafeGuard<T> {
        guard_forks();
        // A second share would wait behind a `fork` that waits for the first.
        let share = (!SHARES_GATE.replace(true))
            .then(|| Share { _gate: gate().read().unwrap_or_else(PoisonError::into_inner) });
        ForkSafeGuard {
            value: self.0.lock().unwrap_or_else(PoisonError::into_inner),
            _share: share,
        }
    }
}

pub(crate) struct ForkSafeGuard<T: 'static> {
    /// First, so that it is released before the gate.
    value: MutexGuard<'static, T>,
    _share: Option<Share>,
}

impl<T> Deref for ForkSafeGuard<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for ForkSafeGuard<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

struct Share {
    _gate: RwLockReadGuard<'static, ()>,
}

impl Drop for Share {
    fn drop(&mut self) {
        SHARES_GATE.set(false);
    }
}

/// Registering at first use puts our handlers outside those of the memory allocator, which the
/// holder of a lock may need. A child could inherit a `Once` half done, so threads that race here
/// all register, and the handlers bear being run twice.
fn guard_forks() {
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    extern "C" fn close_gate() {
        let close = || ManuallyDrop::new(gate().write().unwrap_or_else(PoisonError::into_inner));
        FORKING.set(Some(FORKING.take().unwrap_or_else(close)));
    }
    extern "C" fn open_gate() {
        drop(FORKING.take().map(ManuallyDrop::into_inner));
    }
    // Opening it would wake threads that the child lacks, and on macOS that is fatal.
    extern "C" fn replace_gate() {
        FORKING.set(None);
        // SAFETY: this is the only thread, and its guard has just been forgotten.
        unsafe { GATE.0.get().write(RwLock::new(())) };
    }
    if !REGISTERED.load(Ordering::Acquire) {
        // SAFETY: the handlers take only our own lock, and do not unwind.
        let status =
            unsafe { libc::pthread_atfork(Some(close_gate), Some(open_gate), Some(replace_gate)) };
        REGISTERED.fetch_or(status == 0, Ordering::Release);
    }
}

/// A function that runs in each forked child, once or more, where it can take any of these locks.
#[derive(Debug)]
pub(crate) struct ChildHandler {
    run: unsafe extern "C" fn(),
    registered: AtomicBool,
}

impl ChildHandler {
    pub const fn new(run: extern "C" fn()) -> ChildHandler {
        ChildHandler { run, registered: AtomicBool::new(false) }
    }

    pub fn register(&self) {
        if !self.registered.load(Ordering::Acquire) {
            // A child runs its handlers in the order of their registration.
            guard_forks();
            // SAFETY: `new` took a function that is safe to call.
            let status = unsafe { libc::pthread_atfork(None, None, Some(self.run)) };
            self.registered.fetch_or(status == 0, Ordering::Release);
        }
    }
}
