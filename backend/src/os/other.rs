//! A system that we cannot ask about stacks. Only the interpreter runs there.

use super::Extent;

/// What a call may use of a stack whose end is unknown: half of the smallest that such systems give
/// a thread.
pub(crate) const UNKNOWN_STACK_DEPTH: usize = 256 << 10;

pub(crate) fn thread_stack() -> Extent {
    Extent::EMPTY
}
