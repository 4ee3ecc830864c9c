//! The types of values.

use super::{Layout, VectorTy};
use std::fmt;

/// The type of a value. Integers have no sign; operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ty {
    /// `false` or `true`.
    Bool,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// An IEEE 754 binary32 number.
    F32,
    /// An IEEE 754 binary64 number.
    F64,
    /// A raw 64-bit address.
    Ptr,
    /// No type that running code can hold: that of a store, of a placeholder in unreachable code,
    /// or of a `Dyn` literal before its use.
    Never,
    /// `&T`.
    Ref(Layout),
    /// `&mut T`.
    RefMut(Layout),
    /// `&[T]`, with the layout of one element.
    Slice(Layout),
    /// `&mut [T]`, with the layout of one element.
    SliceMut(Layout),
    /// A 128-bit integer.
    I128,
    /// A vector of numbers, or a mask.
    Vector(VectorTy),
}

impl Ty {
    /// How many values [`Ty::kind`] has.
    pub(crate) const KINDS: usize = 15;

    /// A small number for the variant, which says nothing of its layout.
    #[inline]
    pub(crate) fn kind(self) -> usize {
        match self {
            Ty::Bool => 0,
            Ty::I8 => 1,
            Ty::I16 => 2,
            Ty::I32 => 3,
            Ty::I64 => 4,
            Ty::F32 => 5,
            Ty::F64 => 6,
            Ty::Ptr => 7,
            Ty::Never => 8,
            Ty::Ref(_) => 9,
            Ty::RefMut(_) => 10,
            Ty::Slice(_) => 11,
            Ty::SliceMut(_) => 12,
            Ty::I128 => 13,
            Ty::Vector(_) => 14,
        }
    }

    /// Whether this is an integer type. `bool` is not.
    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64 | Ty::I128)
    }

    /// Whether this is `f32` or `f64`.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    /// Whether this is a `bool`, a number or a raw pointer.
    #[inline]
    pub fn is_scalar(self) -> bool {
        self.is_int() || self.is_float() || matches!(self, Ty::Bool | Ty::Ptr)
    }

    /// Whether a value of this type borrows nothing, so that it can be a constant or a result.
    #[inline]
    pub(crate) fn is_plain(self) -> bool {
        self.is_scalar() || self.is_vector()
    }

    /// Whether a constant of this type keeps its bits outside its instruction.
    #[inline]
    pub(crate) fn is_wide(self) -> bool {
        matches!(self, Ty::I128 | Ty::Vector(_))
    }

    /// How many 64-bit words hold a value, in a call between Rust and an engine and in a wide
    /// constant.
    ///
    /// A slice is its address and then its length, and an `i128` its low half and then its high
    /// half. A mask has lane `i` in bit `i`, and zeros above. A vector is its bytes as they lie in
    /// memory, in at least two words; any bytes after its own are initialised and mean nothing.
    #[inline]
    pub(crate) fn words(self) -> usize {
        match self {
            Ty::Slice(_) | Ty::SliceMut(_) | Ty::I128 => 2,
            Ty::Vector(vector) => vector.size().map_or(1, |size| (size as usize / 8).max(2)),
            _ => 1,
        }
    }

    /// Whether this is `&[T]` or `&mut [T]`.
    #[inline]
    pub fn is_slice(self) -> bool {
        matches!(self, Ty::Slice(_) | Ty::SliceMut(_))
    }

    /// Whether this is `&mut T` or `&mut [T]`.
    #[inline]
    pub fn is_mutable(self) -> bool {
        matches!(self, Ty::RefMut(_) | Ty::SliceMut(_))
    }

    /// The layout of what a reference points at, or of one element of a slice.
    #[inline]
    pub fn pointee(self) -> Option<Layout> {
        match self {
            Ty::Ref(to) | Ty::RefMut(to) | Ty::Slice(to) | Ty::SliceMut(to) => Some(to),
            _ => None,
        }
    }

    /// The layout of what a reference points at. A slice has `None`.
    #[inline]
    pub(crate) fn referent(self) -> Option<Layout> {
        self.pointee().filter(|_| !self.is_slice())
    }

    /// The bytes that a scalar or a vector takes in memory. A mask, like any other type, has `None`.
    #[inline]
    pub fn size(self) -> Option<u32> {
        match self {
            Ty::Bool | Ty::I8 => Some(1),
            Ty::I16 => Some(2),
            Ty::I32 | Ty::F32 => Some(4),
            Ty::I64 | Ty::F64 | Ty::Ptr => Some(8),
            Ty::I128 => Some(16),
            Ty::Vector(vector) => vector.size(),
            _ => None,
        }
    }

    /// The width of a scalar in bits, which is 1 for `bool`. Any other type counts as 64.
    #[inline]
    pub(crate) fn bits(self) -> u32 {
        match self {
            Ty::Bool => 1,
            Ty::I8 => 8,
            Ty::I16 => 16,
            Ty::I32 | Ty::F32 => 32,
            Ty::I128 => 128,
            _ => 64,
        }
    }

    /// Clears the bits of `word` that are not part of a value of this type.
    #[inline]
    pub(crate) fn wrap(self, word: u64) -> u64 {
        word & (u64::MAX >> 64u32.saturating_sub(self.bits()))
    }

    /// Reads the low bits of `word` as a signed number of this width.
    #[inline]
    pub(crate) fn signed(self, word: u64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits());
        (word << unused) as i64 >> unused
    }

    /// As [`wrap`](Self::wrap), for scalars of every width.
    #[inline]
    pub(crate) fn wrap_wide(self, bits: u128) -> u128 {
        if self == Ty::I128 { bits } else { self.wrap(bits as u64).into() }
    }

    /// As [`signed`](Self::signed), for integers of every width.
    #[inline]
    pub(crate) fn signed_wide(self, bits: u128) -> i128 {
        if self == Ty::I128 { bits as i128 } else { self.signed(bits as u64).into() }
    }

    /// The least signed and the greatest unsigned number of this width.
    #[inline]
    pub(crate) fn limits(self) -> (i128, u128) {
        (-1 << (self.bits() - 1), self.wrap_wide(u128::MAX))
    }

    /// A reference to `layout`, as mutable as `self` is.
    pub(crate) fn ref_to(self, layout: Layout) -> Ty {
        if self.is_mutable() { Ty::RefMut(layout) } else { Ty::Ref(layout) }
    }

    /// A slice of `layout`, as mutable as `self` is.
    pub(crate) fn slice_of(self, layout: Layout) -> Ty {
        if self.is_mutable() { Ty::SliceMut(layout) } else { Ty::Slice(layout) }
    }
}

/// How many words hold one value of each of `types`.
#[inline]
pub(crate) fn word_count(types: &[Ty]) -> usize {
    types.iter().map(|ty| ty.words()).sum()
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Ty::Bool => "bool",
            Ty::I8 => "i8",
            Ty::I16 => "i16",
            Ty::I32 => "i32",
            Ty::I64 => "i64",
            Ty::I128 => "i128",
            Ty::F32 => "f32",
            Ty::F64 => "f64",
            Ty::Ptr => "ptr",
            Ty::Never => "never",
            Ty::Vector(vector) => return vector.fmt(f),
            Ty::Ref(to) => return write!(f, "ref {to}"),
            Ty::RefMut(to) => return write!(f, "ref mut {to}"),
            Ty::Slice(of) => return write!(f, "slice {of}"),
            Ty::SliceMut(of) => return write!(f, "slice mut {of}"),
        })
    }
}
