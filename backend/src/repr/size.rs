//! Sizes of accesses, and widths of operations.

use super::Class;
use idom_builder::Ty;

/// Copies and fills up to this size are done in line, by the accesses of `Size::covering`.
pub(crate) const MAX_INLINE_BYTES: u64 = 64;

/// How many bits of memory, or of a register, an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Size {
    B8,
    B16,
    B32,
    B64,
}

impl Size {
    /// The size of a scalar. Anything else is held as an address.
    pub fn of(ty: Ty) -> Size {
        match ty {
            Ty::Bool | Ty::I8 => Size::B8,
            Ty::I16 => Size::B16,
            Ty::I32 | Ty::F32 => Size::B32,
            _ => Size::B64,
        }
    }

    /// The largest size that is no more than `bytes`, which is not 0.
    pub fn at_most(bytes: u32) -> Size {
        [Size::B8, Size::B16, Size::B32, Size::B64][bytes.ilog2().min(3) as usize]
    }

    /// Accesses of one size that cover `bytes` bytes, by their offsets. The last may overlap another.
    pub fn covering(bytes: u32) -> (Size, impl Iterator<Item = i32> + Clone) {
        let size = Size::at_most(bytes.max(1));
        let offsets = (0..bytes).step_by(size.bytes() as usize);
        (size, offsets.map(move |offset| offset.min(bytes - size.bytes()) as i32))
    }

    /// The size below 64 bits that has exactly `bits` bits, if any.
    pub fn narrow(bits: u64) -> Option<Size> {
        [Size::B8, Size::B16, Size::B32].into_iter().find(|size| u64::from(size.bits()) == bits)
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

    /// The low bits of `word` that it covers, as a signed number.
    pub fn signed(self, word: u64) -> i64 {
        (word << (64 - self.bits())) as i64 >> (64 - self.bits())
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

    pub fn class(self) -> Class {
        if self.is_float() { Class::Float } else { Class::Int }
    }

    pub fn size(self) -> Size {
        [Size::B32, Size::B64][self as usize % 2]
    }

    pub fn bits(self) -> u8 {
        self.size().bits()
    }
}
