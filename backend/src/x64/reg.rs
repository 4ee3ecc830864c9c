//! Registers and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

/// A general register, 0 to 15 as the hardware numbers them, or an `xmm` one, 16 to 31.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reg(u8);

impl Reg {
    pub const COUNT: usize = 32;

    pub const RAX: Reg = Reg(0);
    pub const RCX: Reg = Reg(1);
    pub const RDX: Reg = Reg(2);
    pub const RBX: Reg = Reg(3);
    pub const RSP: Reg = Reg(4);
    pub const RBP: Reg = Reg(5);
    pub const RSI: Reg = Reg(6);
    pub const RDI: Reg = Reg(7);
    pub const R8: Reg = Reg(8);
    pub const R9: Reg = Reg(9);
    pub const R10: Reg = Reg(10);
    pub const R11: Reg = Reg(11);
    pub const R12: Reg = Reg(12);
    pub const R13: Reg = Reg(13);
    pub const R14: Reg = Reg(14);
    pub const R15: Reg = Reg(15);

    pub const fn xmm(number: u8) -> Reg {
        Reg(16 + number)
    }

    /// An index below `COUNT`, for tables.
    pub fn index(self) -> usize {
        usize::from(self.0 & 31)
    }

    /// The number that instructions encode.
    pub fn number(self) -> u8 {
        self.0 & 15
    }

    pub fn is_float(self) -> bool {
        self.0 >= 16
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0..8 => {
                f.write_str(["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"][self.index()])
            }
            8..16 => write!(f, "r{}", self.0),
            _ => write!(f, "xmm{}", self.number()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegSet(u32);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const INTS: RegSet = RegSet(0xffff);
    pub const FLOATS: RegSet = RegSet(0xffff_0000);

    pub const fn of(regs: &[Reg]) -> RegSet {
        let (mut bits, mut index) = (0, 0);
        while index < regs.len() {
            bits |= 1 << regs[index].0;
            index += 1;
        }
        RegSet(bits)
    }

    pub fn class(is_float: bool) -> RegSet {
        if is_float { RegSet::FLOATS } else { RegSet::INTS }
    }

    pub fn has(self, reg: Reg) -> bool {
        self.0 >> reg.index() & 1 != 0
    }

    pub fn add(&mut self, reg: Reg) {
        self.0 |= 1 << reg.index();
    }

    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !(1 << reg.index());
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    pub fn last(self) -> Option<Reg> {
        self.0.checked_ilog2().map(|index| Reg(index as u8))
    }

    /// The members that are also in `better`, or all of them if there are none.
    pub fn favouring(self, better: RegSet) -> RegSet {
        if (self & better).is_empty() { self } else { self & better }
    }

    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let reg = self.first()?;
            self.0 &= self.0 - 1;
            Some(reg)
        })
    }
}

impl BitOr for RegSet {
    type Output = RegSet;
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}
