//! Machine instructions. Selection fills in their values, and allocation their registers.
//!
//! Each has the hardware's own shape: a result, a register operand, and an operand that may be in
//! memory. Flags are never a value: what sets them comes directly before what reads them.

use super::flow::Span;
use super::lir::{Area, Count, Extremum, Rounding, Shift, Sign, Sse, Value};
use crate::x64::{Cond, Features, Reg, RegSet, Size, Width};

/// The places of an instruction's values.
pub(crate) const RESULT: usize = 0;
pub(crate) const FIRST: usize = 1;
/// The second operand, or the base of its address.
pub(crate) const SECOND: usize = 2;
pub(crate) const INDEX: usize = 3;
pub(crate) const INPUTS: [usize; 3] = [FIRST, SECOND, INDEX];

/// Numbered as in the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

/// In the descriptions, `a` is the first operand, `b` the second, and `i` the immediate.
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

    /// `calls[i]`.
    Call,
    /// Raises `traps[i]`.
    TrapIf(Cond),
    /// The terminators. The rest of what they need is in the block's exit.
    Jump,
    Branch(Cond),
    /// On `a`. The registers of its result and its index are scratch.
    Switch,
    Return,
    Trap,
}

/// What the second operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Second {
    Absent,
    /// A value in a register.
    Register,
    /// A value that the allocator left in its stack slot.
    Slot,
    /// Memory at the base, if any, plus the scaled index, if any, plus the displacement.
    Memory,
    /// The same with an area for the base.
    Area(Area),
    /// The float constant whose node is the displacement.
    Literal,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    pub width: Width,
    pub second: Second,
    /// The index is shifted left by this.
    pub scale: u8,
    pub values: [Value; 4],
    pub regs: [Reg; 4],
    pub displacement: i32,
    pub immediate: Option<i32>,
}

/// Registers that an instruction has no choice about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixed {
    /// The operand at this place is copied to this register.
    pub input: (usize, Reg),
    pub result: Option<Reg>,
    /// No other operand may be in these, and nothing in them survives.
    pub clobbers: RegSet,
}

impl Inst {
    #[inline]
    pub fn new(op: Op, width: Width) -> Inst {
        Inst {
            op,
            width,
            second: Second::Absent,
            scale: 0,
            values: [Value::NONE; 4],
            regs: [Reg::RAX; 4],
            displacement: 0,
            immediate: None,
        }
    }

    /// The index in `calls` or `traps`.
    #[inline]
    pub fn entry(&self) -> usize {
        self.immediate.unwrap_or(0) as usize
    }

    /// Whether it works in place on a copy of the first operand. The result then must not be in
    /// the register of another operand, unless the first is in it too.
    #[inline]
    pub fn is_in_place(&self, features: Features) -> bool {
        match self.op {
            Op::Add => !matches!(self.second, Second::Absent | Second::Register),
            Op::Mul => self.immediate.is_none(),
            Op::Sse(_) => !features.avx,
            Op::Alu(_)
            | Op::Neg
            | Op::Not
            | Op::SwapBytes
            | Op::Shift(_)
            | Op::Select(_)
            | Op::Extremum(_) => true,
            _ => false,
        }
    }

    /// The operation that gives the same with the two operands exchanged.
    #[inline]
    pub fn commuted(&self) -> Option<Op> {
        match self.op {
            Op::Select(cond) => Some(Op::Select(cond.negated())),
            Op::Alu(Alu::Sub) | Op::Sse(Sse::Sub | Sse::Div) => None,
            Op::Add | Op::Alu(_) | Op::Mul | Op::MulHigh(_) | Op::Sse(_) => Some(self.op),
            _ => None,
        }
    }

    /// Whether the second operand may be read from its stack slot.
    #[inline]
    pub fn takes_slot(&self) -> bool {
        match self.op {
            Op::Shift(_)
            | Op::FreeShift(_)
            | Op::Extremum(_)
            | Op::FloatToInt(_)
            | Op::FloatToBits => false,
            Op::Sse(op) => !op.is_bitwise(),
            _ => true,
        }
    }

    #[inline]
    pub fn reads_flags(&self) -> bool {
        matches!(self.op, Op::Set(_) | Op::Select(_) | Op::TrapIf(_) | Op::Branch(_))
    }

    #[inline]
    pub fn fixed(&self) -> Option<Fixed> {
        const WIDE: RegSet = RegSet::of(&[Reg::RAX, Reg::RDX]);
        let wide =
            |result| Some(Fixed { input: (FIRST, Reg::RAX), result: Some(result), clobbers: WIDE });
        match self.op {
            Op::Div(_) => wide(Reg::RAX),
            Op::Rem(_) | Op::MulHigh(_) => wide(Reg::RDX),
            Op::Shift(_) if self.immediate.is_none() => Some(Fixed {
                input: (SECOND, Reg::RCX),
                result: None,
                clobbers: RegSet::of(&[Reg::RCX]),
            }),
            _ => None,
        }
    }
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Reg(Reg),
    /// The stack slot of this value, or nowhere if it is a constant that can be made again.
    Home(Value),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub from: Place,
    pub to: Place,
}

/// A function's machine code.
#[derive(Debug, Default)]
pub(crate) struct Machine {
    pub insts: Vec<Inst>,
    /// The instructions of each block of the flow. One that is never reached has none.
    pub blocks: Vec<Span>,

    /// What allocation adds: each move, after the index of the instruction that it precedes.
    pub moves: Vec<(u32, Move)>,
    /// For each edge of the flow, its moves in `edge_moves`.
    pub edges: Vec<Span>,
    pub edge_moves: Vec<Move>,
    /// For each value that has a stack slot, its number.
    pub slots: Vec<u32>,
    pub slot_count: u32,
    /// Every register that is written.
    pub used: RegSet,
}

impl Machine {
    #[inline]
    pub fn reached_blocks(&self) -> impl DoubleEndedIterator<Item = u32> {
        (0..self.blocks.len() as u32)
            .filter(|&block| !self.blocks[block as usize].range().is_empty())
    }
}
