//! Sizes of accesses, and widths of operations.

use idom_builder::Ty;

/// How many bytes of memory, or of a register, an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Size {
    /// The size of a scalar. Anything else is held as an address.
    pub fn of(ty: Ty) -> Size {
        Size::at_most(ty.size().unwrap_or(8))
    }

    /// The largest size that is no more than `bytes`, which is not 0.
    pub fn at_most(bytes: u32) -> Size {
        [Size::Byte, Size::Word, Size::Dword, Size::Qword][bytes.ilog2().min(3) as usize]
    }

    pub fn int_type(self) -> Ty {
        [Ty::I8, Ty::I16, Ty::I32, Ty::I64][self as usize]
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub fn bits(self) -> u8 {
        8 << self as u8
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

/// The width at which an operation works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    I32,
    I64,
    F32,
    F64,
}

impl Width {
    /// The width that holds `ty`. Narrow integers are computed in 32 bits.
    pub fn of(ty: Ty) -> Width {
        match ty {
            Ty::Bool | Ty::I8 | Ty::I16 | Ty::I32 => Width::I32,
            Ty::F32 => Width::F32,
            Ty::F64 => Width::F64,
            _ => Width::I64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Width::F32 | Width::F64)
    }

    pub fn size(self) -> Size {
        if matches!(self, Width::I32 | Width::F32) { Size::Dword } else { Size::Qword }
    }

    pub fn bits(self) -> u8 {
        self.size().bits()
    }
}
