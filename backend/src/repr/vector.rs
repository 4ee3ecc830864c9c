//! The lanes of vector registers, and what a target says it can do with them.

use super::{Op, Size, Width};
use idom_builder::Ty;

/// The bytes of the smallest vector register. Wider ones are made of blocks of this size.
pub(crate) const BLOCK_BYTES: usize = 16;
pub(crate) const MAX_VECTOR_BYTES: usize = 32;

/// The bytes of a vector constant. Those beyond its width are zero.
pub(crate) type Literal = [u8; MAX_VECTOR_BYTES];

/// In the control of a `Permute` or a `Lookup`, this gives a zero byte.
pub(crate) const ZERO_BYTE: u8 = 0x80;
/// In the control of a `Permute`, this may give any byte.
pub(crate) const ANY_BYTE: u8 = 0xff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Lane {
    pub const ALL: [Lane; 6] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64, Lane::F32, Lane::F64];
    const TYPES: [Ty; 6] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::F32, Ty::F64];

    /// The lane that holds the number type `ty`.
    pub fn of(ty: Ty) -> Lane {
        Lane::ALL[Lane::TYPES.iter().position(|&lane| lane == ty).unwrap_or(0)]
    }

    pub fn int(size: Size) -> Lane {
        Lane::ALL[size as usize]
    }

    pub fn ty(self) -> Ty {
        Lane::TYPES[self as usize]
    }

    pub fn size(self) -> Size {
        Size::of(self.ty())
    }

    pub fn bytes(self) -> usize {
        self.size().bytes() as usize
    }

    pub fn is_float(self) -> bool {
        self.ty().is_float()
    }
}

/// What the optimiser may ask about the machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Abilities {
    /// The size of the widest vector register that is worth using.
    pub vector_bytes: usize,
    /// Whether it has one of the operations that `Op` calls optional, at this width.
    pub has: fn(Op, Width) -> bool,
}
