//! Conditions on the flags.

use crate::repr::ops;

/// A condition, numbered as in the opcodes of `jcc`, `setcc` and `cmovcc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cond {
    Overflow,
    NoOverflow,
    Below,
    AboveEq,
    Eq,
    Ne,
    BelowEq,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterEq,
    LessEq,
    Greater,
}

use Cond::*;

const PAIRS: [[Cond; 2]; 8] = [
    [Overflow, NoOverflow],
    [Below, AboveEq],
    [Eq, Ne],
    [BelowEq, Above],
    [Sign, NoSign],
    [Parity, NoParity],
    [Less, GreaterEq],
    [LessEq, Greater],
];

impl Cond {
    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Cond {
        PAIRS[self as usize / 2][1 - self as usize % 2]
    }

    /// The one that holds after `cmp` on two integers that are so related.
    pub fn of(relation: ops::Cond) -> Cond {
        // They are in the order of the relations.
        [Eq, Ne, Below, AboveEq, Above, BelowEq, Less, GreaterEq, Greater, LessEq]
            [relation as usize]
    }
}
