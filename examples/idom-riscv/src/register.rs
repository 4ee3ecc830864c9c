//! The guest's registers, and sets of them.

use std::ops::{BitAnd, BitOr, Sub};

/// What translated code keeps in memory, beside the guest's own.
#[repr(C)]
#[derive(Default, idom::Element)]
pub struct Cpu {
    pub registers: [u64; 32],
    /// The address of the instruction that trapped.
    pub trap_pc: u64,
    /// The base register of the access that trapped.
    pub trap_base: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Register(u8);

impl Register {
    pub const ZERO: Register = Register(0);
    pub const RA: Register = Register(1);
    pub const SP: Register = Register(2);
    pub const T0: Register = Register(5);
    pub const A0: Register = Register(10);
    pub const A1: Register = Register(11);
    pub const A2: Register = Register(12);
    pub const A7: Register = Register(17);

    /// The register that the low five bits name.
    pub fn from_bits(bits: u32) -> Register {
        Register(bits as u8 & 31)
    }

    pub fn number(self) -> usize {
        self.0.into()
    }

    /// Whether, by convention, a jump that writes it is a call, and one that reads it is a return.
    pub fn is_link(self) -> bool {
        self == Register::RA || self == Register::T0
    }
}

/// A set of registers. It never has `x0`, which needs no storage.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers(u32);

impl Registers {
    pub const NONE: Registers = Registers(0);
    pub const ALL: Registers = Registers(!1);

    pub fn of(register: Register) -> Registers {
        Registers(1 << register.0) & Registers::ALL
    }

    pub fn has(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let first = Register::from_bits(self.0.trailing_zeros());
            self.0 &= self.0.checked_sub(1)?;
            Some(first)
        })
    }
}

impl BitOr for Registers {
    type Output = Registers;
    fn bitor(self, other: Registers) -> Registers {
        Registers(self.0 | other.0)
    }
}

impl BitAnd for Registers {
    type Output = Registers;
    fn bitand(self, other: Registers) -> Registers {
        Registers(self.0 & other.0)
    }
}

impl Sub for Registers {
    type Output = Registers;
    fn sub(self, other: Registers) -> Registers {
        Registers(self.0 & !other.0)
    }
}
