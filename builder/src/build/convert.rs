//! Conversions between scalars, and between vectors.

use super::{Block, Operand};
use crate::error::ErrorKind;
use crate::ir::{Form, Op, Ty};
use crate::types::{
    CastTo, Dyn, Element, Int, LaneCount, Lanewise, Mask, MaskElement, Plain, Raw, Scalar, Simd,
    SimdElement, Static, Storable, SupportedLaneCount, Value,
};

impl<'f, 's> Block<'f, 's> {
    /// `a as U`, with Rust's meaning: integers are cut or extended by their own sign, and a float
    /// becomes an integer by saturating.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn cast<U: Scalar, T: CastTo<U>>(&self, a: impl Operand<'f, T>) -> Value<'f, 's, U> {
        Value::new(self.cast_raw(self.operand_as(a, U::ty()), T::SIGNED, U::ty(), U::SIGNED))
    }

    /// As [`cast`](Self::cast), to a type that is chosen at run time and counts as signed. A `Dyn`
    /// operand counts as signed too. To extend one with zeros, use [`convert`](Self::convert).
    #[must_use]
    #[track_caller]
    pub fn cast_dyn<T: Lanewise>(&self, a: impl Operand<'f, T>, to: Ty) -> Value<'f, 's, Dyn> {
        Value::new(self.cast_raw(self.operand_as(a, to), T::SIGNED, to, true))
    }

    /// Each lane `as U`.
    #[must_use]
    #[track_caller]
    pub fn simd_cast<U: SimdElement, T: SimdElement, const N: usize>(
        &self,
        a: impl Operand<'f, Simd<T, N>>,
    ) -> Value<'f, 's, Simd<U, N>>
    where
        LaneCount<N>: SupportedLaneCount,
    {
        Value::new(self.cast_raw(self.operand(a), T::SIGNED, Simd::<U, N>::ty(), U::SIGNED))
    }

    /// Each lane as the nearest `U`.
    #[must_use]
    #[track_caller]
    pub fn saturating_cast<U: SimdElement + Int, T: SimdElement + Int, const N: usize>(
        &self,
        a: impl Operand<'f, Simd<T, N>>,
    ) -> Value<'f, 's, Simd<U, N>>
    where
        LaneCount<N>: SupportedLaneCount,
    {
        let (a, from, to) = (self.value(a), T::ty().bits(), U::ty().bits());
        let op = match (T::SIGNED, U::SIGNED) {
            (false, true) if from >= to => {
                let greatest = Simd::splat(T::from_word(u64::MAX >> (65 - to)));
                return self.simd_cast(self.min(a, greatest));
            }
            (true, false) if from <= to => return self.simd_cast(self.max(a, Simd::default())),
            _ if from <= to => return self.simd_cast(a),
            (true, true) => Op::SNarrowSat,
            (true, false) => Op::SUNarrowSat,
            (false, _) => Op::UNarrowSat,
        };
        self.emit_stating(op, &[a.0], Simd::<U, N>::ty(), 0)
    }

    /// The same mask, for lanes of another width. That takes no instruction.
    #[must_use]
    #[track_caller]
    pub fn mask_cast<U: MaskElement, T: MaskElement, const N: usize>(
        &self,
        mask: impl Operand<'f, Mask<T, N>>,
    ) -> Value<'f, 's, Mask<U, N>>
    where
        LaneCount<N>: SupportedLaneCount,
    {
        Value::new(self.operand(mask))
    }

    /// Like [`Value::typed`], but a value of another type is a seal error instead of an `Err`. That
    /// error shows the location from [`set_location`](Self::set_location).
    #[must_use]
    #[track_caller]
    pub fn typed<T: Static>(&self, a: impl Operand<'f, Dyn>) -> Value<'f, 's, T> {
        match self.value(a).typed() {
            Ok(typed) => typed,
            Err(error) => {
                let message = error.message().to_owned();
                self.state().mistake(error.kind(), message, "convert it, or compare it");
                self.never()
            }
        }
    }

    /// The same bits as a `U`, as `to_bits` and `from_bits` give. Another size is a seal error.
    /// Lane 0 of a vector has the lowest bytes.
    #[must_use]
    #[track_caller]
    pub fn bitcast<U: Plain + Element, T: Storable>(
        &self,
        a: impl Operand<'f, T>,
    ) -> Value<'f, 's, U> {
        let a = self.operand(a);
        if a.ty == U::ty() {
            Value::new(a)
        } else {
            self.emit_stating(Op::Bitcast, &[a], U::ty(), 0)
        }
    }

    /// Emits the conversion `op` itself, for a frontend that picks signs on its own:
    /// `b.convert(Op::ZeroExtend, x, Ty::I64)`. Any other operation is a seal error.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn convert<T: Lanewise>(
        &self,
        op: Op,
        a: impl Operand<'f, T>,
        to: Ty,
    ) -> Value<'f, 's, Dyn> {
        if Form::of(op) != Form::Convert {
            self.refuse_conversion(op);
            return self.never();
        }
        self.emit_stating(op, &[self.operand(a)], to, 0)
    }

    #[cold]
    #[track_caller]
    fn refuse_conversion(&self, op: Op) {
        let help = "use `apply` for arithmetic, logic and comparisons";
        self.state().mistake(ErrorKind::TypeMismatch, format!("`{op}` is not a conversion"), help);
    }

    #[track_caller]
    pub(super) fn cast_raw(&self, a: Raw, from_signed: bool, to: Ty, to_signed: bool) -> Raw {
        let either = |signed, yes, no| if signed { yes } else { no };
        let op = match (a.ty.lane(), to.lane()) {
            _ if a.ty == to => return a,
            (Ty::Ptr, Ty::I64) | (Ty::I64, Ty::Ptr) => Op::Bitcast,
            (Ty::Ptr, _) | (_, Ty::Ptr) => {
                let word = self.cast_raw(a, from_signed, Ty::I64, false);
                return self.cast_raw(word, false, to, to_signed);
            }
            (Ty::F32, Ty::F64) => Op::Promote,
            (Ty::F64, Ty::F32) => Op::Demote,
            (Ty::F32 | Ty::F64, _) => either(to_signed, Op::FloatToSigned, Op::FloatToUnsigned),
            (_, Ty::F32 | Ty::F64) => either(from_signed, Op::SignedToFloat, Op::UnsignedToFloat),
            (from, to) if from.bits() > to.bits() => Op::Narrow,
            (from, _) => either(from_signed && from.is_int(), Op::SignExtend, Op::ZeroExtend),
        };
        self.emit_stating::<Dyn>(op, &[a], to, 0).0
    }
}
