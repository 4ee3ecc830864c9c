//! The operations of the low-level IR. Each says what is computed, and none how.

use super::{Lane, Size};
use Cond::*;
use std::mem::discriminant;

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

impl Area {
    /// Whether the memory at `offset` in it exists only once the prologue has run.
    pub fn needs_frame(self, offset: i32) -> bool {
        match self {
            Area::Arrays | Area::Words | Area::Outgoing => true,
            // The prologue makes the room that a tail call needs for more arguments.
            Area::Incoming => offset < 0,
            Area::Context => false,
        }
    }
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

/// What an atomic access does. All but the first two give the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atomic {
    Load,
    Store,
    Swap,
    Add,
    And,
    /// It flips only the bits that its node may have.
    Nand,
    Or,
    Xor,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    /// It takes the expected value, and then the new one.
    CompareExchange,
}

/// An operation. `imm` is the immediate of its node.
///
/// At a vector's width, arithmetic works on each lane. There it is *optional*: the optimiser asks
/// the target, and expands what that lacks. Every target has `And`, `Or`, `Xor`, `Add`, `Sub`, the
/// four float operations, a `Mask` of `Equal` and of `SignedGreater`, and every operation that
/// moves bytes or converts and is not called optional.
#[derive(Clone, Copy, Debug, Eq)]
pub(crate) enum Op {
    /// These four are in no block. They are made again wherever they are needed.
    Const,
    /// The vector `literals[imm]`.
    Literal,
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
    /// `a + b + c` and `a - b - c`, where `c` is 1 or 0.
    AddCarry,
    SubBorrow,
    /// Whether its operand, which is one of those two, wrapped.
    Carry,
    /// A vector's count is a constant, or the first 64 bits of a block. It is below the lane's width.
    Shift(Shift),
    MulHigh(Sign),
    /// These two may fault unless their checks came first, so they never move.
    Div(Sign),
    Rem(Sign),
    Count(Count),
    SwapBytes,
    /// At a vector's width, these two take the first lanes of a block.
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
    /// `a * b + c`, rounded once. It is optional at every width.
    MulAdd,
    FloatNeg,
    FloatAbs,
    Copysign,
    Extremum(Extremum),
    Sqrt,
    Round(Rounding),
    /// From a signed 64-bit integer, or from the first signed 32-bit lanes of a vector.
    IntToFloat,
    /// To a signed integer of this size, saturating. The node's width is the float's.
    FloatToInt(Size),
    /// These two are the same without a sign. They are optional, and only for scalars.
    UnsignedToFloat,
    FloatToUnsigned(Size),
    /// From the other float width. Lanes are taken from the start of a block, or put there.
    ResizeFloat,
    BitsToFloat,
    FloatToBits,

    // These are for vectors. A *mask* has all the bits of each lane set, or none. `FloatMask`,
    // `Lesser`, `Greater` and `Blend` also take a scalar float, and are then not optional.
    /// `!a & b`.
    AndNot,
    AddSaturating(Sign),
    SubSaturating(Sign),
    /// Unsigned, and rounded up.
    Average,
    Min(Sign),
    Max(Sign),
    Abs,
    /// Each lane by its own count, which is below its width.
    ShiftLanes(Shift),
    /// The whole product of the low halves of each lane.
    MulHalves(Sign),
    /// The sum of two signed products: that of the low halves of a lane, and that of the high ones.
    DotHalves,
    /// The same with the unsigned bytes of `a` and the signed ones of `b`. It saturates.
    DotBytes,
    Mask(Cond),
    FloatMask(FloatCond),
    /// Of floats: `a` if it is less, or greater, and otherwise `b`.
    Lesser,
    Greater,
    /// `b` where the mask `a` is set, and otherwise `c`. It is optional.
    Blend,
    /// Between integer and float lanes of one size, saturating. They are optional.
    LanesToFloats(Sign),
    LanesToInts(Sign),
    /// From these floats to signed 32-bit lanes. What does not fit gives the least of those. A target
    /// that has `LanesToInts` does not need it.
    Truncate(Lane),
    /// In each block, the signed lanes of `a` and then of `b`, saturated to half their width and this
    /// sign. It is optional.
    Pack(Sign),
    /// A block that starts with a scalar. After an integer come zeros, and after a float anything.
    FromScalar,
    /// The first lane of a block, in every lane. It is optional.
    Splat,
    /// Lane number `b`, a constant, of the block `a`.
    Extract(Lane),
    /// The block `a`, with the integer `b` in lane number `c`, a constant.
    Insert,
    /// The top bit of each lane, as an integer. The lanes do not have 16 bits.
    SignBits(Lane),
    /// Block number `b`, a constant, of `a`.
    Block,
    /// One block of `a` and one of `b`, whose numbers are the two bits of the constant `c`.
    Blocks,
    /// In each block, the bytes of `b` and then of any `c` that the literal `a` names.
    Permute,
    /// In each block, the bytes of `a` that `b` names. An index is taken modulo 16, but one with its
    /// top bit set gives zero. A target needs either this or the next.
    Lookup,
    /// The same, where every index from 16 on gives zero.
    LookupOrZero,
    /// The lanes of all of `a` that `b` names, modulo their number. It is optional.
    PermuteLanes,

    /// The low half of `imm` is the offset, and the upper half the version of memory.
    Load(Size),
    VolatileLoad(Size),
    Store(Size),
    VolatileStore(Size),
    /// Its address is its first operand. `Node::atomic` has the rest.
    Atomic(Atomic),
    Fence,
    /// Makes the call `transfers[imm]`.
    Call,
    /// Raises `traps[imm]` if its operand is 1.
    TrapIf,
    /// Takes its operand from the fuel, or raises `traps[imm]`.
    Charge,
    /// Raises `traps[imm]` if the call is interrupted.
    CheckInterrupt,
    /// `a`, which was loaded from entry `c` of the table `b`. If that is 0, it has the entry filled
    /// and gives what is there then, or raises `traps[imm]`.
    FillEntry,
}

/// The derived comparison is too large to be inlined, and so is slow even against a constant.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Op) -> bool {
        discriminant(self) == discriminant(other) && self.field() == other.field()
    }
}

impl Op {
    #[inline(always)]
    fn field(self) -> u8 {
        use Op::*;
        match self {
            Area(area) => area as u8,
            Shift(shift) | ShiftLanes(shift) => shift as u8,
            MulHigh(sign) | Div(sign) | Rem(sign) | MulHalves(sign) | Pack(sign) => sign as u8,
            AddSaturating(sign) | SubSaturating(sign) | Min(sign) | Max(sign) => sign as u8,
            LanesToFloats(sign) | LanesToInts(sign) => sign as u8,
            FloatToUnsigned(size) => size as u8,
            Count(count) => count as u8,
            ZeroExtend(size) | SignExtend(size) | FloatToInt(size) => size as u8,
            Load(size) | VolatileLoad(size) | Store(size) | VolatileStore(size) => size as u8,
            Compare(cond) | Mask(cond) => cond as u8,
            FloatCompare(cond) | FloatMask(cond) => cond as u8,
            Overflows(overflow) => overflow as u8,
            Extremum(extremum) => extremum as u8,
            Round(rounding) => rounding as u8,
            Truncate(lane) | Extract(lane) | SignBits(lane) => lane as u8,
            Atomic(atomic) => atomic as u8,
            Const | Literal | Symbol | Param | Received | Temporary | Add | Sub | Mul | And
            | Or | Xor | Neg | Not | AddCarry | SubBorrow | Carry | SwapBytes | Select
            | FloatAdd | FloatSub | FloatMul | FloatDiv | MulAdd | FloatNeg | FloatAbs
            | Copysign | Sqrt | IntToFloat | ResizeFloat | BitsToFloat | FloatToBits | AndNot
            | Average | Abs | DotHalves | DotBytes | Lesser | Greater | Blend | FromScalar
            | Splat | Insert | Block | Blocks | Permute | Lookup | PermuteLanes | Fence | Call
            | UnsignedToFloat | LookupOrZero | TrapIf | Charge | CheckInterrupt | FillEntry => 0,
        }
    }

    /// Whether the value is cheaper to make again than to keep in memory.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const | Op::Literal | Op::Symbol | Op::Area(_))
    }

    /// Whether a load may not move past it.
    pub fn is_barrier(self) -> bool {
        use Op::*;
        matches!(
            self,
            VolatileLoad(_) | Store(_) | VolatileStore(_) | Atomic(_) | Fence | Call | FillEntry
        )
    }

    pub fn has_effect(self) -> bool {
        self.is_barrier() || matches!(self, Op::TrapIf | Op::Charge | Op::CheckInterrupt)
    }
}
