//! What a machine instruction does. Its operands are in `repr::machine`, and their roles in `roles`.
//!
//! Each has the hardware's own shape: a result, a register operand, and an operand that may be in
//! memory. Flags are never a value: what sets them comes directly before what reads them.

use super::cond::Cond;
use super::packed::Packed;
use crate::repr::*;

/// The place of an address's index. Its base is the second operand.
pub(super) const INDEX: usize = THIRD;

/// Numbered as in the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alu {
    Add = 0,
    Or = 1,
    AddCarry = 2,
    SubBorrow = 3,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

/// A float operation on two operands, numbered by its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sse {
    And = 0x54,
    AndNot = 0x55,
    Or = 0x56,
    Xor = 0x57,
    Add = 0x58,
    Mul = 0x59,
    Sub = 0x5c,
    Min = 0x5d,
    Div = 0x5e,
    Max = 0x5f,
    /// Gives a mask. The immediate is the relation.
    Compare = 0xc2,
}

impl Sse {
    /// Whether it works on the whole register. In memory, its operand is then 16 aligned bytes.
    pub fn is_bitwise(self) -> bool {
        matches!(self, Sse::And | Sse::AndNot | Sse::Or | Sse::Xor)
    }

    pub fn commutes(self) -> bool {
        matches!(self, Sse::And | Sse::Or | Sse::Xor | Sse::Add | Sse::Mul)
    }
}

/// In the descriptions, `a` is the first operand, `b` the second, `c` the third, and `i` the immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Defines the function's parameters.
    Entry,
    /// `a op b` or `a op i`, with the flags that the hardware gives.
    Alu(Alu),
    /// `a + b` or `a + i`, with no promise about flags, so that it may become a `lea`.
    Add,
    /// `b op= a` or `b op= i`, in memory.
    Update(Alu, Size),
    /// The same, atomically.
    Locked(Alu, Size),
    /// An update by `a` at the address `b`, which gives the old value. It flips any bits `i` of the new.
    Atomic(Atomic, Size),
    Fence,
    /// Flags from `a - b`, or from `b - i`.
    Cmp(Size),
    /// Flags from `a & b`, or from `b & i`.
    Test(Size),
    /// `a * b` or `b * i`.
    Mul,
    Lea,
    Neg,
    Not,
    SwapBytes,
    /// `!a & b`.
    AndNot,
    /// `a` by `b` or by `i`.
    Shift(Shift),
    /// The same in BMI2's form, which takes any registers.
    FreeShift(Shift),
    MulHigh(Sign),
    /// Both halves of `a * b`. It gives the low one, and the `TakeHigh` that follows it the other.
    MulWide(Sign),
    TakeHigh,
    /// No code. It uses `a`, so that the instruction whose flags are wanted is selected.
    Keep,
    Div(Sign),
    Rem(Sign),
    Count(Count),
    /// Of `b`. These are also the loads.
    ZeroExtend(Size),
    SignExtend(Size),
    /// `b = a` or `b = i`.
    Store(Size),
    Set(Cond),
    /// `b` if the condition holds, and otherwise `a`.
    Select(Cond),

    FloatLoad,
    FloatStore,
    Sse(Sse),
    Extremum(Extremum),
    Sqrt,
    Round(Rounding),
    FloatCmp,
    FloatEq,
    IntToFloat,
    FloatToInt(Size),
    ResizeFloat,
    BitsToFloat,
    FloatToBits,
    /// Gives `a` another width. It is no instruction if the register stays.
    Move,
    Packed(Packed),

    Call,
    /// Raises `traps[i]`.
    TrapIf(Cond),
    /// The flags say "below" if the call is interrupted.
    TestInterrupt,
    /// As the node of this name, with `traps[i]`.
    FillEntry,
    /// The terminators. The rest of what they need is in the block's exit.
    Jump,
    Branch(Cond),
    /// On `a`, with any high word `b`. The registers of its result and its index are scratch.
    Switch,
    Return,
    Trap,
}

/// What the second operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Second {
    Absent,
    /// A value, which the allocator may leave in its stack slot.
    Value,
    /// Memory at the base, if any, plus the scaled index, if any, plus the displacement.
    Memory,
    /// The same with an area for the base.
    Area(Area),
    /// The float constant whose node is the displacement.
    Literal,
    /// A float constant with only its sign bit set, and one with every other bit.
    Sign,
    Magnitude,
    /// The vector constant whose index is the displacement.
    Vector,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    pub width: Width,
    pub second: Second,
    /// The index is shifted left by this.
    pub scale: u8,
    pub displacement: i32,
    pub immediate: Option<i32>,
}

impl Inst {
    pub const fn new(op: Op, width: Width) -> Inst {
        Inst { op, width, second: Second::Absent, scale: 0, displacement: 0, immediate: None }
    }

    /// The immediate as an index.
    pub fn id<I: Id>(&self) -> I {
        I::new(self.immediate.unwrap_or(0) as usize)
    }

    pub fn reads_flags(&self) -> bool {
        matches!(
            self.op,
            Op::Set(_)
                | Op::Select(_)
                | Op::TrapIf(_)
                | Op::Branch(_)
                | Op::Alu(Alu::AddCarry | Alu::SubBorrow)
        )
    }
}
