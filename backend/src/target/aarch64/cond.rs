//! Conditions on the flags, and the other things that a jump can test.

use super::word::{Access, Word};
use crate::repr::{FloatCond, Reg, ops};

/// A condition, as the hardware numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cond(u8);

impl Cond {
    pub const EQ: Cond = Cond(0);
    pub const NE: Cond = Cond(1);
    /// The carry is set, which after a subtraction means that nothing was borrowed.
    pub const HS: Cond = Cond(2);
    pub const LO: Cond = Cond(3);
    pub const VS: Cond = Cond(6);
    pub const HI: Cond = Cond(8);
    pub const LS: Cond = Cond(9);
    pub const GE: Cond = Cond(10);
    pub const LT: Cond = Cond(11);
    pub const GT: Cond = Cond(12);
    pub const LE: Cond = Cond(13);

    pub fn number(self) -> u32 {
        self.0.into()
    }

    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Cond {
        Cond(self.0 ^ 1)
    }

    /// The one that holds after `cmp` on two integers that are so related.
    pub fn of(relation: ops::Cond) -> Cond {
        type C = Cond;
        // They are in the order of the relations.
        [C::EQ, C::NE, C::LO, C::HS, C::HI, C::LS, C::LT, C::GE, C::GT, C::LE][relation as usize]
    }

    /// The same after `fcmp`. None of these holds with a NaN.
    pub fn of_floats(relation: FloatCond) -> Cond {
        [Cond::EQ, Cond::GT, Cond::GE][relation as usize]
    }

    /// Flags with which it holds, in the order N, Z, C, V from the highest bit.
    pub fn true_flags(self) -> u32 {
        [4, 0, 2, 0, 8, 0, 1, 0, 2, 0, 0, 8, 0, 4][usize::from(self.0)]
    }
}

/// An instruction that reaches only a near label. For a far one, more are written in its place.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Short {
    If(Cond),
    /// A `cbz`, a `cbnz`, a `tbz` or a `tbnz`, with its register.
    Test(Word),
    /// These two do not jump. They put the label's address in a register, or load from it.
    Address(Reg),
    Load(Access, Reg),
}
