//! The reasons for which running code stops.

use std::fmt;

/// Why a call stopped without a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TrapKind {
    /// An integer was divided by zero.
    DivisionByZero,
    /// An integer result does not fit, as in `MIN / -1`.
    Overflow,
    /// An index or range lies outside its slice.
    OutOfBounds,
    /// Code that was declared unreachable ran.
    Unreachable,
    /// An assertion failed.
    Assertion,
    /// Calls nested too deeply for the stack.
    StackOverflow,
    /// A `charge` asked for more fuel than was left.
    OutOfFuel,
    /// The interpreter ran all the steps that it was allowed.
    StepLimit,
    /// An imported Rust function gave an error.
    Host,
    /// Values whose types are known only at run time did not fit the signature.
    Signature,
    /// A call reached an empty entry of a [`Table`](crate::Table) that has no fallback.
    EmptyEntry,
    /// An import was given a `&mut` that overlaps another of its references.
    Overlap,
    /// An [`Interrupt`](crate::Interrupt) ended the call.
    Interrupted,
    /// A reason of the frontend's own.
    User(u16),
    /// A value that was to be stored is no `char`, or no discriminant of its enum.
    InvalidValue,
}

impl TrapKind {
    /// Every kind but `User`, with its name in IR text and its description.
    pub(crate) const NAMED: [(TrapKind, &str, &str); 14] = [
        (TrapKind::DivisionByZero, "division_by_zero", "division by zero"),
        (TrapKind::Overflow, "overflow", "integer overflow"),
        (TrapKind::OutOfBounds, "out_of_bounds", "index out of bounds"),
        (TrapKind::Unreachable, "unreachable", "unreachable code was reached"),
        (TrapKind::Assertion, "assertion", "assertion failed"),
        (TrapKind::StackOverflow, "stack_overflow", "stack overflow"),
        (TrapKind::OutOfFuel, "out_of_fuel", "out of fuel"),
        (TrapKind::StepLimit, "step_limit", "the step limit was reached"),
        (TrapKind::Host, "host", "an imported function failed"),
        (TrapKind::Signature, "signature", "values do not fit the signature"),
        (TrapKind::EmptyEntry, "empty_entry", "the table's entry is empty"),
        (TrapKind::Overlap, "overlap", "a `&mut` argument overlaps another reference"),
        (TrapKind::Interrupted, "interrupted", "the call was interrupted"),
        (TrapKind::InvalidValue, "invalid_value", "the value is not valid for its type"),
    ];

    /// The code of `User(0)`.
    const FIRST_USER: u32 = 1 << 16;

    /// The number by which a [handler](crate::Block::try_call) knows the kind. It is the same in
    /// every release. That of `User(n)` is 65,536 + `n`.
    #[inline]
    pub const fn code(self) -> u32 {
        // Each is the kind's place in `NAMED`.
        match self {
            TrapKind::DivisionByZero => 0,
            TrapKind::Overflow => 1,
            TrapKind::OutOfBounds => 2,
            TrapKind::Unreachable => 3,
            TrapKind::Assertion => 4,
            TrapKind::StackOverflow => 5,
            TrapKind::OutOfFuel => 6,
            TrapKind::StepLimit => 7,
            TrapKind::Host => 8,
            TrapKind::Signature => 9,
            TrapKind::EmptyEntry => 10,
            TrapKind::Overlap => 11,
            TrapKind::Interrupted => 12,
            TrapKind::InvalidValue => 13,
            TrapKind::User(number) => Self::FIRST_USER + number as u32,
        }
    }

    /// The kind that has this [`code`](Self::code), if any does.
    #[inline]
    pub fn from_code(code: u32) -> Option<TrapKind> {
        match code.checked_sub(Self::FIRST_USER) {
            Some(number) => number.try_into().ok().map(TrapKind::User),
            None => Self::NAMED.get(code as usize).map(|named| named.0),
        }
    }

    /// Whether a handler can catch traps of this kind. It cannot catch those by which the host limits a
    /// call: `OutOfFuel`, `StepLimit` and `Interrupted`.
    #[inline]
    pub fn is_catchable(self) -> bool {
        !matches!(self, TrapKind::OutOfFuel | TrapKind::StepLimit | TrapKind::Interrupted)
    }
}

impl fmt::Display for TrapKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TrapKind::User(code) => write!(f, "user trap {code}"),
            _ => f.write_str(Self::NAMED[self.code() as usize].2),
        }
    }
}
