//! Global locks. Windows has no `fork`, so there is nothing to keep them safe from.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex that is never poisoned.
#[derive(Debug)]
pub(crate) struct ForkSafeMutex<T>(Mutex<T>);

impl<T> ForkSafeMutex<T> {
    pub const fn new(value: T) -> ForkSafeMutex<T> {
        ForkSafeMutex(Mutex::new(value))
    }

    pub fn lock(&'static self) -> MutexGuard<'static, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A function that would run in each forked child.
#[derive(Debug)]
pub(crate) struct ChildHandler;

impl ChildHandler {
    pub const fn new(_: extern "C" fn()) -> ChildHandler {
        ChildHandler
    }

    pub fn register(&self) {}
}
