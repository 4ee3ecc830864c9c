//! Conditions on the flags.

/// A condition, numbered as in the opcodes of `jcc`, `setcc` and `cmovcc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cond {
    Overflow = 0,
    NoOverflow = 1,
    Below = 2,
    AboveEq = 3,
    Eq = 4,
    Ne = 5,
    BelowEq = 6,
    Above = 7,
    Parity = 10,
    NoParity = 11,
    Less = 12,
    GreaterEq = 13,
    LessEq = 14,
    Greater = 15,
}

use Cond::*;

impl Cond {
    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Cond {
        match self {
            Overflow => NoOverflow,
            NoOverflow => Overflow,
            Below => AboveEq,
            AboveEq => Below,
            Eq => Ne,
            Ne => Eq,
            BelowEq => Above,
            Above => BelowEq,
            Parity => NoParity,
            NoParity => Parity,
            Less => GreaterEq,
            GreaterEq => Less,
            LessEq => Greater,
            Greater => LessEq,
        }
    }

    /// The same comparison of integers, with its operands exchanged.
    pub fn swapped(self) -> Cond {
        match self {
            Below => Above,
            Above => Below,
            BelowEq => AboveEq,
            AboveEq => BelowEq,
            Less => Greater,
            Greater => Less,
            LessEq => GreaterEq,
            GreaterEq => LessEq,
            other => other,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Less | LessEq | Greater | GreaterEq)
    }
}
