//! A scalar whose type is known at run time.

use super::{Packed, Ty};
use std::convert::Infallible;
use std::fmt;

/// A `bool`, number or address, with its type.
///
/// Two are equal if their types and bits are. So a NaN equals itself, and -0 is not +0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Const {
    /// A `bool`.
    Bool(bool),
    /// An 8-bit integer of either sign.
    I8(i8),
    /// A 16-bit integer of either sign.
    I16(i16),
    /// A 32-bit integer of either sign.
    I32(i32),
    /// A 64-bit integer of either sign.
    I64(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// An address.
    Ptr(u64),
    /// A 128-bit integer of either sign.
    I128(i128),
}

impl Const {
    /// The scalar of type `ty` with the low bits of `bits`, or `None` if `ty` is not a scalar.
    #[inline]
    pub fn from_bits(ty: Ty, bits: u128) -> Option<Const> {
        if ty == Ty::I128 {
            Some(Const::I128(bits as i128))
        } else {
            Const::from_word(ty, bits as u64)
        }
    }

    /// The bits, extended with zeros.
    #[inline]
    pub fn to_bits(self) -> u128 {
        if let Const::I128(value) = self { value as u128 } else { self.to_word().into() }
    }

    #[inline]
    pub(crate) fn from_word(ty: Ty, bits: u64) -> Option<Const> {
        Some(match ty {
            Ty::Bool => Const::Bool(bits & 1 != 0),
            Ty::I8 => Const::I8(bits as i8),
            Ty::I16 => Const::I16(bits as i16),
            Ty::I32 => Const::I32(bits as i32),
            Ty::I64 => Const::I64(bits as i64),
            Ty::F32 => Const::F32(f32::from_bits(bits as u32)),
            Ty::F64 => Const::F64(f64::from_bits(bits)),
            Ty::Ptr => Const::Ptr(bits),
            Ty::I128 => Const::I128(bits.into()),
            _ => return None,
        })
    }

    /// The low 64 bits.
    #[inline]
    pub(crate) fn to_word(self) -> u64 {
        match self {
            Const::Bool(value) => value.into(),
            Const::I8(value) => value.cast_unsigned().into(),
            Const::I16(value) => value.cast_unsigned().into(),
            Const::I32(value) => value.cast_unsigned().into(),
            Const::I64(value) => value.cast_unsigned(),
            Const::F32(value) => value.to_bits().into(),
            Const::F64(value) => value.to_bits(),
            Const::Ptr(address) => address,
            Const::I128(value) => value as u64,
        }
    }

    /// The low and the high 64 bits.
    #[inline]
    pub(crate) fn to_words(self) -> [u64; 2] {
        [self.to_word(), (self.to_bits() >> 64) as u64]
    }

    /// The type and the words of the vector or mask with these lanes, if there is such a type.
    pub(crate) fn pack(lanes: &[Const]) -> Option<(Ty, Vec<u64>)> {
        let lane = lanes.first()?.ty();
        let ty =
            Ty::vector(lane, lanes.len()).filter(|_| lanes.iter().all(|it| it.ty() == lane))?;
        let Ok(packed) = Packed::from_lanes::<Infallible>(ty, |at| Ok(lanes[at]));
        Some((ty, packed.words().to_vec()))
    }

    /// Reads values of the plain `types` from `words`. A vector or a mask gives each of its lanes.
    pub(crate) fn unpack(types: &[Ty], words: &[u64]) -> Vec<Const> {
        let (mut values, mut words) = (Vec::with_capacity(types.len()), words.iter().copied());
        for &ty in types {
            if ty.is_wide() {
                values.extend(Packed::from_words(ty, &mut words).lanes());
            } else {
                values.extend(words.next().and_then(|word| Const::from_word(ty, word)));
            }
        }
        values
    }

    pub(crate) fn is_nan(self) -> bool {
        matches!(self, Const::F32(x) if x.is_nan()) || matches!(self, Const::F64(x) if x.is_nan())
    }

    /// The type.
    #[inline]
    pub fn ty(self) -> Ty {
        match self {
            Const::Bool(_) => Ty::Bool,
            Const::I8(_) => Ty::I8,
            Const::I16(_) => Ty::I16,
            Const::I32(_) => Ty::I32,
            Const::I64(_) => Ty::I64,
            Const::F32(_) => Ty::F32,
            Const::F64(_) => Ty::F64,
            Const::Ptr(_) => Ty::Ptr,
            Const::I128(_) => Ty::I128,
        }
    }
}

impl PartialEq for Const {
    fn eq(&self, other: &Const) -> bool {
        (self.ty(), self.to_bits()) == (other.ty(), other.to_bits())
    }
}

impl Eq for Const {}

impl std::hash::Hash for Const {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.ty(), self.to_bits()).hash(state);
    }
}

/// As [`Const::parse`] reads it. Integers print as signed, addresses in hexadecimal, and any NaN
/// as `nan`.
impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Const::Bool(value) => value.fmt(f),
            _ if self.is_nan() => f.write_str("nan"),
            Const::F32(value) => write!(f, "{value:?}"),
            Const::F64(value) => write!(f, "{value:?}"),
            Const::Ptr(address) => write!(f, "{address:#x}"),
            Const::I128(value) => value.fmt(f),
            _ => self.ty().signed(self.to_word()).fmt(f),
        }
    }
}
