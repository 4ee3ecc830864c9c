//! Bril's own run-time errors. Generated code raises each as a trap with a code of the frontend's.

use idom::{Trap, TrapKind};
use std::error::Error;

pub const UNSET_VARIABLE: TrapKind = TrapKind::User(0);
pub const NO_RESULT: TrapKind = TrapKind::User(1);
pub const NOT_A_CHAR: TrapKind = TrapKind::User(2);
pub const USE_AFTER_FREE: TrapKind = TrapKind::User(3);
pub const UNSET_CELL: TrapKind = TrapKind::User(4);
pub const FAR_POINTER: TrapKind = TrapKind::User(5);

/// What went wrong, after the place in the Bril program where it did.
pub fn describe(trap: &Trap) -> String {
    let reason = match trap.kind() {
        UNSET_VARIABLE => "a variable is read before it is set",
        NO_RESULT => "the function ends without returning a value",
        NOT_A_CHAR => "the integer is not a Unicode character",
        USE_AFTER_FREE => "the memory has been freed",
        UNSET_CELL => "memory is loaded before anything is stored there",
        FAR_POINTER => "a pointer may move at most 2^31 - 1 elements from its allocation's start",
        kind => &trap.source().map_or(kind.to_string(), |cause| cause.to_string()),
    };
    trap.location().map_or(reason.to_owned(), |at| format!("{at}: {reason}"))
}
