//! The operations of the low-level IR. Each says what is computed, and none how.

use super::Size;
use Cond::*;

/// Memory at a fixed distance from the stack pointer or the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Area {
    Arrays,
    /// Where words wait for a Rust function that takes them in memory.
    Words,
    /// What the caller passed on the stack.
    Incoming,
    /// What this function passes on the stack.
    Outgoing,
    Context,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

/// The count is taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Left,
    Right,
    RightSigned,
    RotateLeft,
    RotateRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    LeadingZeros,
    TrailingZeros,
    Ones,
}

/// A relation between two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cond {
    Equal,
    NotEqual,
    UnsignedLess,
    UnsignedGreaterEq,
    UnsignedGreater,
    UnsignedLessEq,
    SignedLess,
    SignedGreaterEq,
    SignedGreater,
    SignedLessEq,
}

impl Cond {
    /// For each relation in order, its negation and its form with the operands exchanged.
    const RELATIVES: [(Cond, Cond); 10] = [
        (NotEqual, Equal),
        (Equal, NotEqual),
        (UnsignedGreaterEq, UnsignedGreater),
        (UnsignedLess, UnsignedLessEq),
        (UnsignedLessEq, UnsignedLess),
        (UnsignedGreater, UnsignedGreaterEq),
        (SignedGreaterEq, SignedGreater),
        (SignedLess, SignedLessEq),
        (SignedLessEq, SignedLess),
        (SignedGreater, SignedGreaterEq),
    ];

    /// The relation that holds exactly when this one does not.
    pub fn negated(self) -> Cond {
        Cond::RELATIVES[self as usize].0
    }

    /// The same relation, with its operands exchanged.
    pub fn swapped(self) -> Cond {
        Cond::RELATIVES[self as usize].1
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Cond::Equal | Cond::NotEqual)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, SignedLess | SignedLessEq | SignedGreater | SignedGreaterEq)
    }
}

/// A relation between two floats. None holds with a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatCond {
    Equal,
    Greater,
    GreaterEq,
}

/// An operation whose exact result may not fit its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overflow {
    SignedAdd,
    SignedSub,
    SignedMul,
    UnsignedMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Down,
    Up,
    TowardsZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extremum {
    Min,
    Max,
    /// With these two a NaN wins.
    Minimum,
    Maximum,
}

/// An operation. `imm` is the immediate of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// These three are in no block. They are made again wherever they are needed.
    Const,
    /// The address of `symbols[imm]`.
    Symbol,
    /// The address `imm` bytes into an area.
    Area(Area),
    /// Its block's parameter number `imm`. It is in no block's list.
    Param,
    /// A word that the function's entry or the latest call defines.
    Received,
    /// A value that selection needed between two instructions. It is in no block's list.
    Temporary,

    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Neg,
    Not,
    Shift(Shift),
    MulHigh(Sign),
    /// These two may fault unless their checks came first, so they never move.
    Div(Sign),
    Rem(Sign),
    Count(Count),
    SwapBytes,
    ZeroExtend(Size),
    SignExtend(Size),
    /// These three give 1 or 0. Their width is that of their operands.
    Compare(Cond),
    FloatCompare(FloatCond),
    Overflows(Overflow),
    /// The second operand if the first is 1, and the third if it is 0.
    Select,

    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatNeg,
    FloatAbs,
    Copysign,
    Extremum(Extremum),
    Sqrt,
    Round(Rounding),
    /// From a signed 64-bit integer.
    IntToFloat,
    /// To a signed integer of this size, saturating. The node's width is the float's.
    FloatToInt(Size),
    /// From the other float width.
    ResizeFloat,
    BitsToFloat,
    FloatToBits,

    /// The low half of `imm` is the offset, and the upper half the version of memory.
    Load(Size),
    VolatileLoad(Size),
    Store(Size),
    /// Makes the call `transfers[imm]`.
    Call,
    /// Raises `traps[imm]` if its operand is 1.
    TrapIf,
    /// Takes its operand from the fuel, or raises `traps[imm]`.
    Charge,
}

impl Op {
    /// Whether the value is cheaper to make again than to keep in memory.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const | Op::Symbol | Op::Area(_))
    }

    /// Whether a load may not move past it.
    pub fn is_barrier(self) -> bool {
        matches!(self, Op::VolatileLoad(_) | Op::Store(_) | Op::Call)
    }

    pub fn has_effect(self) -> bool {
        self.is_barrier() || matches!(self, Op::TrapIf | Op::Charge)
    }
}
