//! Sizes of accesses, and widths of operations.

use super::{BLOCK_BYTES, Class, Lane};
use idom_builder::Ty;

/// Copies and fills up to this size are done in line, by the accesses of `Size::covering`.
pub(crate) const MAX_INLINE_BYTES: u64 = 64;

/// How many bits of memory, or of a register, an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Size {
    B8,
    B16,
    B32,
    B64,
    B128,
    B256,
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

    /// The smallest size that is no less than `bytes`.
    pub fn at_least(bytes: usize) -> Size {
        use Size::*;
        [B8, B16, B32, B64, B128, B256][bytes.next_power_of_two().ilog2() as usize]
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

    /// This and the methods below are for sizes of up to 64 bits.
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

/// The width at which an operation works. A vector's is a whole register, and the lanes that this
/// operation sees in it. Its operands may have been made with any other lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    I32,
    I64,
    F32,
    F64,
    I8x16,
    I16x8,
    I32x4,
    I64x2,
    F32x4,
    F64x2,
    I8x32,
    I16x16,
    I32x8,
    I64x4,
    F32x8,
    F64x4,
}

impl Width {
    /// The vector of `bytes` bytes, which is one block or two.
    pub fn vector(lane: Lane, bytes: usize) -> Width {
        use Width::*;
        let one = [I8x16, I16x8, I32x4, I64x2, F32x4, F64x2];
        let two = [I8x32, I16x16, I32x8, I64x4, F32x8, F64x4];
        (if bytes == BLOCK_BYTES { one } else { two })[lane as usize]
    }

    /// The width and the number of the words in which a `ty` crosses a call. A mask goes as its
    /// bits, and a vector in blocks, so that code for any two CPUs agrees.
    #[inline]
    pub fn words(ty: Ty) -> (Width, usize) {
        match ty {
            Ty::Slice(_) | Ty::SliceMut(_) | Ty::I128 => (Width::I64, 2),
            Ty::Vector(_) if let Some(bytes) = ty.size() => {
                (Width::I8x16, (bytes as usize).div_ceil(BLOCK_BYTES))
            }
            _ => (Width::of(ty), 1),
        }
    }

    /// The width that holds `ty`. Narrow integers are computed in 32 bits.
    pub fn of(ty: Ty) -> Width {
        match ty {
            Ty::Bool | Ty::I8 | Ty::I16 | Ty::I32 => Width::I32,
            Ty::F32 => Width::F32,
            Ty::F64 => Width::F64,
            _ => Width::I64,
        }
    }

    /// Whether it is held in a float register, as every vector is.
    pub fn is_float(self) -> bool {
        !matches!(self, Width::I32 | Width::I64)
    }

    pub fn is_vector(self) -> bool {
        self as usize >= Width::I8x16 as usize
    }

    /// The lane of a vector.
    pub fn lane(self) -> Lane {
        Lane::ALL[(self as usize - Width::I8x16 as usize) % Lane::ALL.len()]
    }

    /// The vector of the same size with other lanes.
    pub fn with_lane(self, lane: Lane) -> Width {
        Width::vector(lane, self.bytes())
    }

    pub fn bytes(self) -> usize {
        self.size().bytes() as usize
    }

    pub fn class(self) -> Class {
        if self.is_float() { Class::Float } else { Class::Int }
    }

    pub fn size(self) -> Size {
        use Size::*;
        const SIZES: [Size; 16] = [
            B32, B64, B32, B64, B128, B128, B128, B128, B128, B128, B256, B256, B256, B256, B256,
            B256,
        ];
        SIZES[self as usize]
    }

    /// The bits of a scalar. For a vector this means nothing.
    pub fn bits(self) -> u8 {
        32 << (self as u8 % 2)
    }
}
