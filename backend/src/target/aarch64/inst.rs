//! What a machine instruction does, and what it asks of the allocator.
//!
//! Selection puts together the whole word of most instructions, so encoding only adds the registers.
//! Flags are never a value: what sets them comes directly before what reads them, and no move of the
//! allocator's changes them.

use super::Cond;
use super::word::{Access, UDF, Word};
use crate::repr::*;

/// In the descriptions, `a`, `b` and `c` are the operands, and `i` is the immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// No code. It defines the function's parameters, or uses `a` so that its instruction is selected.
    Nothing,
    /// The word, with the result, `a`, `b` and `c` as `Rd`, `Rn`, `Rm` and `Ra`.
    Plain,
    /// The word, which changes a copy of `a`. `b` and `c` are `Rn` and `Rm`.
    InPlace,
    /// Gives `a` another width. It is no instruction if the register stays.
    Move,
    /// A load, or a store of `c`, at `i` bytes from `a` or from the start of an area.
    Access {
        access: Access,
        area: Option<Area>,
        may_pair: bool,
    },
    /// The word, with `a` and `b` as `Rn` and `Rm`. It stores `c`.
    Store,
    /// The vector `b` if the condition holds, and otherwise `a`.
    SelectVector(Cond),
    /// The bits of `b` where the mask `a` is set, and otherwise those of `c`.
    Blend,
    /// The bytes of `a` and `b` that `c` names.
    LookUpPair,
    /// The word of a `cas`, at the address `b`. It expects `a`, and stores `c`.
    CompareAndSwap,
    /// A loop of exclusive accesses at the address `b`, for the atomic node `i`.
    Exclusive(Atomic),
    Call,
    /// These raise `traps[i]`.
    TrapIf(Test),
    Trap,
    CheckInterrupt,
    /// Takes `a` from the fuel, or else the constant that the word of a `subs` holds.
    Charge,
    FillEntry,
    /// The other terminators. The rest of what they need is in the block's exit.
    Jump,
    Branch(Test),
    /// On `a`, with any high word `b`. The register of its result is scratch.
    Switch,
    Return,
}

/// What a conditional jump looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    Flags(Cond),
    /// `a`, by the word, which is a `cbz` or the like.
    Register,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    pub word: Word,
    pub immediate: i32,
}

impl Inst {
    pub const fn bare(op: Op) -> Inst {
        Inst { op, word: UDF, immediate: 0 }
    }

    /// The immediate as an index.
    pub fn id<I: Id>(&self) -> I {
        I::new(self.immediate as usize)
    }

    #[inline(always)]
    pub fn roles(&self) -> &'static Roles {
        match self.op {
            Op::InPlace | Op::SelectVector(_) | Op::CompareAndSwap | Op::FillEntry => {
                &Roles { def: Def::ReusesFirst, ..Roles::FREE }
            }
            Op::Move => &Roles { def: Def::PrefersFirst, ..Roles::FREE },
            Op::Exclusive(Atomic::CompareExchange) => &Roles::FREE,
            Op::Exclusive(_) => &Roles { scratch: &[THIRD], ..Roles::FREE },
            Op::Switch => &Roles { scratch: &[RESULT], ..Roles::FREE },
            _ => &Roles::FREE,
        }
    }
}
