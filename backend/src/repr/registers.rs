//! Registers as the shared stages see them: numbers that the target chose, in classes.

use std::ops::{Index, IndexMut};

/// A kind of register. Each value belongs to one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Class {
    #[default]
    Int,
    Float,
}

impl Class {
    pub const ALL: [Class; 2] = [Class::Int, Class::Float];
}

/// One `T` for each class.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ByClass<T>(pub [T; Class::ALL.len()]);

impl<T> Index<Class> for ByClass<T> {
    type Output = T;

    fn index(&self, class: Class) -> &T {
        &self.0[class as usize]
    }
}

impl<T> IndexMut<Class> for ByClass<T> {
    fn index_mut(&mut self, class: Class) -> &mut T {
        &mut self.0[class as usize]
    }
}

/// A register. A target numbers those of all its classes together, below `COUNT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reg(pub u8);

impl Reg {
    pub const COUNT: usize = 64;

    pub fn index(self) -> usize {
        usize::from(self.0) % Reg::COUNT
    }
}

/// A target's registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Registers {
    /// Those that the allocator may hand out. It takes the lowest that will do.
    pub allowed: ByClass<RegSet>,
    /// Those that it must never touch.
    pub reserved: RegSet,
    /// A reserved register that can hold any value, to break a cycle of moves.
    pub cycle_scratch: Reg,
    /// Any reserved integer register that can do that more cheaply for a word.
    pub word_scratch: RegSet,
    #[cfg_attr(not(feature = "explain"), allow(dead_code, reason = "only `explain` names them"))]
    pub name: fn(Reg) -> &'static str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegSet(pub u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const ALL: RegSet = RegSet(u64::MAX);

    pub const fn of(regs: &[Reg]) -> RegSet {
        let (mut bits, mut index) = (0, 0);
        while index < regs.len() {
            bits |= 1 << (regs[index].0 as usize % Reg::COUNT);
            index += 1;
        }
        RegSet(bits)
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
        std::hint::select_unpredictable((self & better).is_empty(), self, self & better)
    }

    /// The members for which `keep` holds. It takes no branch on the answers.
    #[inline(always)]
    pub fn filter(self, mut keep: impl FnMut(Reg) -> bool) -> RegSet {
        RegSet(self.iter().fold(0, |kept, reg| kept | u64::from(keep(reg)) << reg.index()))
    }

    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let reg = self.first()?;
            self.0 &= self.0 - 1;
            Some(reg)
        })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident |$a:ident, $b:ident| $bits:expr;)*) => {$(
        impl std::ops::$name for RegSet {
            type Output = RegSet;

            fn $method(self, other: RegSet) -> RegSet {
                let (RegSet($a), RegSet($b)) = (self, other);
                RegSet($bits)
            }
        }
    )*};
}

operators! {
    BitOr bitor |a, b| a | b;
    BitAnd bitand |a, b| a & b;
    Sub sub |a, b| a & !b;
}
