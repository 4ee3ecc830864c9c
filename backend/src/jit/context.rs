//! What one entry from Rust shares with the generated code that it runs.

use super::reclaim::Pin;
use super::replace::Calls;
use crate::repr::ContextField;
use idom_builder::engine::Limits;
use idom_builder::{Roots, Trap};
use std::any::Any;
use std::mem::offset_of;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;

/// Why a routine gave no results.
pub(super) enum Failure {
    Trap(Trap),
    Panic(Box<dyn Any + Send>),
}

#[repr(C)]
pub(super) struct Context<'a> {
    stack_limit: usize,
    pub limits: Limits<'a>,
    saved_stack: usize,
    pub table: u64,
    pub entry: u64,
    pub payload: i64,
    pub rethrown: u64,
    /// The counted calls that the trap on its way to a handler has left.
    pub unwound: usize,
    /// The trap that a handler took last, for `rethrow`.
    pub caught: Option<Trap>,
    pub failure: Option<Failure>,
    /// Those of the interpreted code that made this entry, and of its callers.
    pub outer_roots: Roots<'a>,
    /// These two keep code alive until the entry ends. A replacement may belong to
    /// code that only the pin keeps, so they are dropped in this order.
    pub counted: Calls,
    pub pin: Option<Pin>,
}

/// A context, after the word that another thread may write while it is in use.
#[repr(C)]
pub(super) struct Watched<'a> {
    pub interrupted: AtomicU64,
    pub context: Context<'a>,
}

const _: () = {
    assert!(offset_of!(Watched, context) as isize == -(ContextField::Interrupted as isize));
    assert!(offset_of!(Context, stack_limit) == ContextField::StackLimit as usize);
    assert!(offset_of!(Context, limits.fuel) == ContextField::Fuel as usize);
    assert!(offset_of!(Context, saved_stack) == ContextField::SavedStack as usize);
    assert!(offset_of!(Context, table) == ContextField::Table as usize);
    assert!(offset_of!(Context, entry) == ContextField::Entry as usize);
    assert!(offset_of!(Context, payload) == ContextField::Payload as usize);
    assert!(offset_of!(Context, rethrown) == ContextField::Rethrown as usize);
};

impl<'a> Context<'a> {
    /// Code that may call through a table needs a `pin`.
    #[inline]
    pub fn new(
        stack_limit: usize,
        limits: Limits<'a>,
        outer_roots: Roots<'a>,
        pin: Option<Pin>,
    ) -> Self {
        Context {
            stack_limit,
            limits,
            saved_stack: 0,
            table: 0,
            entry: 0,
            payload: 0,
            rethrown: 0,
            unwound: 0,
            caught: None,
            failure: None,
            outer_roots,
            counted: Calls::default(),
            pin,
        }
    }

    /// Runs the user's code. A panic must not unwind through generated frames, so it waits in the
    /// context until they are gone, as a trap does.
    #[inline]
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Trap>) -> Option<T> {
        self.failure = match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(result)) => return Some(result),
            Ok(Err(trap)) => Some(Failure::Trap(trap)),
            Err(panic) => Some(Failure::Panic(panic)),
        };
        None
    }
}
