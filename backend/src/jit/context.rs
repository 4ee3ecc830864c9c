//! What one entry from Rust shares with the generated code that it runs.

use crate::repr::ContextField;
use idom_builder::Trap;
use idom_builder::engine::Callable;
use std::any::Any;
use std::mem::offset_of;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Why a Rust import gave no results.
pub(super) enum Failure {
    Trap(Trap),
    Panic(Box<dyn Any + Send>),
}

#[repr(C)]
pub(super) struct Context {
    stack_limit: usize,
    pub fuel: u64,
    saved_stack: usize,
    pub trap_address: usize,
    pub trap_image: usize,
    pub failure: Option<Failure>,
}

const _: () = {
    assert!(offset_of!(Context, stack_limit) == ContextField::StackLimit as usize);
    assert!(offset_of!(Context, fuel) == ContextField::Fuel as usize);
    assert!(offset_of!(Context, saved_stack) == ContextField::SavedStack as usize);
    assert!(offset_of!(Context, trap_address) == ContextField::TrapAddress as usize);
    assert!(offset_of!(Context, trap_image) == ContextField::TrapImage as usize);
};

impl Context {
    #[inline]
    pub fn new(stack_limit: usize, fuel: u64) -> Context {
        Context { stack_limit, fuel, saved_stack: 0, trap_address: 0, trap_image: 0, failure: None }
    }
}

/// Runs a Rust import, and gives 1 if it failed. A panic must not unwind through generated
/// frames, so it waits in the context until they are gone.
///
/// # Safety
/// `words` must be as [`Callable::invoke`] asks for `import`.
pub(super) unsafe extern "sysv64" fn call_host(
    context: &mut Context,
    import: &Arc<dyn Callable>,
    words: *mut u64,
) -> u64 {
    // SAFETY: the caller vouches for `words`.
    let outcome =
        catch_unwind(AssertUnwindSafe(|| unsafe { import.invoke(words, &mut context.fuel) }));
    context.failure = match outcome {
        Ok(Ok(())) => return 0,
        Ok(Err(trap)) => Some(Failure::Trap(trap)),
        Err(panic) => Some(Failure::Panic(panic)),
    };
    1
}
