//! The operations that only vectors and masks have. Arithmetic takes them as it takes scalars.

use super::arithmetic::forms;
use super::{Block, Operand};
use crate::error::ErrorKind;
use crate::ir::{Const, Layout, Op, Ty, VectorTy};
use crate::types::{
    Bits, Comparable, Dyn, Int, LaneCount, Mask, MaskElement, MaskFor, Num, Pairs, Raw, Reference,
    Simd, SimdElement, SliceRef, Static, SupportedLaneCount, Value, Vector,
};

macro_rules! comparisons {
    ($($name:ident = $($op:ident)+, $doc:literal;)*) => {$(
        #[doc = concat!("The mask of the lanes where `", $doc, "`.")]
        #[must_use]
        #[track_caller]
        pub fn $name<V: Vector>(&self, a: impl Operand<'f, V>, b: impl Operand<'f, V>) -> Value<'f, 's, V::Mask> {
            Value::new(self.binary(forms!($($op)+), V::SIGNED, self.operand(a), self.operand(b)))
        }
    )*};
}

macro_rules! unary {
    ($($name:ident: $family:ident -> $result:ty = $($op:ident)+, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[must_use]
        #[track_caller]
        pub fn $name<V: Vector<Lane: $family>>(&self, a: impl Operand<'f, V>) -> Value<'f, 's, $result> {
            Value::new(self.on_first(forms!($($op)+), V::SIGNED, [self.operand_as(a, Ty::Never)]))
        }
    )*};
}

impl<'f, 's> Block<'f, 's> {
    comparisons! {
        simd_eq = Eq Eq FEq, "a == b";
        simd_ne = Ne Ne FNe, "a != b";
        simd_lt = SLt ULt FLt, "a < b";
        simd_le = SLe ULe FLe, "a <= b";
        simd_gt = SGt UGt FGt, "a > b";
        simd_ge = SGe UGe FGe, "a >= b";
    }

    unary! {
        simd_leading_zeros: Int -> V = LeadingZeros, "For each lane, the zero bits above its highest one bit.";
        simd_trailing_zeros: Int -> V = TrailingZeros, "For each lane, the zero bits below its lowest one bit.";
        simd_count_ones: Int -> V = CountOnes, "For each lane, the number of its one bits.";
        reduce_sum: Num -> V::Lane = ReduceSum ReduceSum ReduceFSum, "The sum of the lanes, in order from lane 0. Integers wrap.";
        reduce_product: Num -> V::Lane = ReduceProduct ReduceProduct ReduceFProduct, "The product of the lanes, in order from lane 0. Integers wrap.";
        reduce_min: Num -> V::Lane = ReduceSMin ReduceUMin ReduceFMin, "The least lane, as [`min`](Self::min) finds it.";
        reduce_max: Num -> V::Lane = ReduceSMax ReduceUMax ReduceFMax, "The greatest lane, as [`max`](Self::max) finds it.";
        reduce_and: Bits -> V::Lane = ReduceAnd, "The `&` of the lanes. For a mask, whether all are true.";
        reduce_or: Bits -> V::Lane = ReduceOr, "The `|` of the lanes. For a mask, whether any is true.";
        reduce_xor: Bits -> V::Lane = ReduceXor, "The `^` of the lanes.";
    }

    /// The lanes of `yes` where `mask` is true, and those of `no` elsewhere.
    #[must_use]
    #[track_caller]
    pub fn simd_select<V: Vector, M: MaskFor<V>>(
        &self,
        mask: impl Operand<'f, M>,
        yes: impl Operand<'f, V>,
        no: impl Operand<'f, V>,
    ) -> Value<'f, 's, V> {
        self.emit(Op::Select, &[self.operand(mask), self.operand(yes), self.operand(no)])
    }

    /// The vector or mask with `lane` in every lane.
    #[must_use]
    #[track_caller]
    pub fn splat<V: Vector + Static>(&self, lane: impl Operand<'f, V::Lane>) -> Value<'f, 's, V> {
        self.emit_stating(Op::Splat, &[self.operand(lane)], V::ty(), 0)
    }

    /// As [`splat`](Self::splat), with a number of lanes that is chosen at run time.
    #[must_use]
    #[track_caller]
    pub fn splat_dyn<T: Comparable>(
        &self,
        lane: impl Operand<'f, T>,
        lanes: usize,
    ) -> Value<'f, 's, Dyn> {
        let lane = self.operand_as(lane, Ty::Never);
        match self.vector_ty(lane.ty, lanes) {
            Some(vector) => self.emit_stating(Op::Splat, &[lane], vector.into(), 0),
            None => self.never(),
        }
    }

    /// The vector with these lanes. Those that are constants make one constant, into which the
    /// others are inserted.
    #[must_use]
    #[track_caller]
    pub fn vector<T: SimdElement, const N: usize>(
        &self,
        lanes: [impl Operand<'f, T>; N],
    ) -> Value<'f, 's, Simd<T, N>>
    where
        LaneCount<N>: SupportedLaneCount,
    {
        Value::new(self.assemble(Simd::<T, N>::ty(), lanes))
    }

    /// As [`vector`](Self::vector), for a mask.
    #[must_use]
    #[track_caller]
    pub fn mask<T: MaskElement, const N: usize>(
        &self,
        lanes: [impl Operand<'f, bool>; N],
    ) -> Value<'f, 's, Mask<T, N>>
    where
        LaneCount<N>: SupportedLaneCount,
    {
        Value::new(self.assemble(Mask::<T, N>::ty(), lanes))
    }

    /// `vector[index]`. It traps if there is no such lane.
    #[must_use]
    #[track_caller]
    pub fn extract_lane<V: Vector>(
        &self,
        vector: impl Operand<'f, V>,
        index: impl Operand<'f, usize>,
    ) -> Value<'f, 's, V::Lane> {
        self.emit(Op::ExtractLane, &[self.operand(vector), self.operand(index)])
    }

    /// `vector`, with `lane` at `index`. It traps if there is no such lane.
    #[must_use]
    #[track_caller]
    pub fn insert_lane<V: Vector>(
        &self,
        vector: impl Operand<'f, V>,
        index: impl Operand<'f, usize>,
        lane: impl Operand<'f, V::Lane>,
    ) -> Value<'f, 's, V> {
        let (vector, index) = (self.operand(vector), self.operand(index));
        self.emit(Op::InsertLane, &[vector, index, self.operand_as(lane, vector.ty.lane())])
    }

    /// For each of `indices`, taken as unsigned, that lane of `vector`, or zero past its end.
    /// For `Dyn` values, [`apply`](Self::apply) emits this, `shuffle` and `gather`.
    #[must_use]
    #[track_caller]
    pub fn swizzle<T: SimdElement, const N: usize, I: SimdElement + Int, const M: usize>(
        &self,
        vector: impl Operand<'f, Simd<T, N>>,
        indices: impl Operand<'f, Simd<I, M>>,
    ) -> Value<'f, 's, Simd<T, M>>
    where
        LaneCount<N>: SupportedLaneCount,
        LaneCount<M>: SupportedLaneCount,
    {
        self.emit(Op::Swizzle, &[self.operand(vector), self.operand(indices)])
    }

    /// As [`swizzle`](Self::swizzle), from the lanes of `first` and then those of `second`.
    #[must_use]
    #[track_caller]
    pub fn shuffle<T: SimdElement, const N: usize, I: SimdElement + Int, const M: usize>(
        &self,
        first: impl Operand<'f, Simd<T, N>>,
        second: impl Operand<'f, Simd<T, N>>,
        indices: impl Operand<'f, Simd<I, M>>,
    ) -> Value<'f, 's, Simd<T, M>>
    where
        LaneCount<N>: SupportedLaneCount,
        LaneCount<M>: SupportedLaneCount,
    {
        self.emit(Op::Shuffle, &[self.operand(first), self.operand(second), self.operand(indices)])
    }

    /// For each of `indices`, taken as unsigned, that element of `slice`, or past its end that lane
    /// of `or`.
    #[must_use]
    #[track_caller]
    pub fn gather<S, T: SimdElement, I: SimdElement + Int, const N: usize>(
        &self,
        slice: impl Operand<'f, S>,
        indices: impl Operand<'f, Simd<I, N>>,
        or: impl Operand<'f, Simd<T, N>>,
    ) -> Value<'f, 's, Simd<T, N>>
    where
        S: SliceRef<Element: Reference<Target = T>>,
        LaneCount<N>: SupportedLaneCount,
    {
        self.emit(Op::Gather, &[self.operand(slice), self.operand(indices), self.operand(or)])
    }

    /// `a[0] * b[0] + a[1] * b[1]` and so on for each pair of lanes, at twice the width, wrapping.
    #[must_use]
    #[track_caller]
    pub fn dot_pairs<V: Pairs>(
        &self,
        a: impl Operand<'f, V>,
        b: impl Operand<'f, V>,
    ) -> Value<'f, 's, V::Sums> {
        self.emit(Op::SDotPairs, &[self.operand(a), self.operand(b)])
    }

    /// Lane `i` of `mask` in bit `i`, and zeros above.
    #[must_use]
    #[track_caller]
    pub fn to_bitmask<M: MaskFor<M>>(&self, mask: impl Operand<'f, M>) -> Value<'f, 's, u64> {
        self.emit_stating(Op::ToBitmask, &[self.operand(mask)], Ty::I64, 0)
    }

    /// The mask with bit `i` in lane `i`. Bits past the last lane are ignored.
    #[must_use]
    #[track_caller]
    pub fn from_bitmask<M: MaskFor<M> + Static>(
        &self,
        bits: impl Operand<'f, u64>,
    ) -> Value<'f, 's, M> {
        self.emit_stating(Op::FromBitmask, &[self.operand(bits)], M::ty(), 0)
    }

    /// The first `N` elements of `slice`, as a reference to a vector, to [`read`](Self::read) or
    /// [`write`](Self::write). It traps if there are fewer.
    #[must_use]
    #[track_caller]
    pub fn as_vector<const N: usize, S, T: SimdElement>(
        &self,
        slice: impl Operand<'f, S>,
    ) -> Value<'f, 's, <S::Element as Reference>::To<Simd<T, N>>>
    where
        S: SliceRef<Element: Reference<Target = T>>,
        LaneCount<N>: SupportedLaneCount,
    {
        Value::new(self.as_vector_dyn(slice, N).0)
    }

    /// As [`as_vector`](Self::as_vector), with types that are chosen at run time.
    #[must_use]
    #[track_caller]
    pub fn as_vector_dyn<S: SliceRef>(
        &self,
        slice: impl Operand<'f, S>,
        lanes: usize,
    ) -> Value<'f, 's, Dyn> {
        let slice = self.operand(slice);
        // With an operand of another kind, the seal says what is wrong with it.
        let lane = slice.ty.pointee().and_then(Layout::as_scalar).unwrap_or(Ty::Never);
        let layout = self.vector_ty(lane, lanes).and_then(|vector| Layout::vector(vector).ok());
        let ty = layout.map_or(Ty::Never, |layout| slice.ty.ref_to(layout));
        self.emit_stating(Op::AsVector, &[slice], ty, 0)
    }

    /// It is a mistake if there is no such vector, unless the lane is a placeholder.
    #[track_caller]
    fn vector_ty(&self, lane: Ty, lanes: usize) -> Option<VectorTy> {
        let vector = VectorTy::new(lane, lanes);
        if vector.is_none() && lane != Ty::Never {
            let message = format!("there is no vector of {lanes} lanes of `{lane}`");
            self.state().mistake(ErrorKind::TypeMismatch, message, VectorTy::RULE);
        }
        vector
    }

    #[track_caller]
    fn assemble<T: Static, const N: usize>(&self, ty: Ty, lanes: [impl Operand<'f, T>; N]) -> Raw {
        let mut raws = Vec::with_capacity(N);
        for lane in lanes {
            raws.push(self.operand(lane));
        }
        let constant = |lane: &Raw| {
            self.state().draft.body.insts[lane.id.index()].constant().filter(|_| lane.ty == T::ty())
        };
        let zero = Const::from_word(ty.lane(), 0);
        let constants: Vec<_> = raws.iter().filter_map(|lane| constant(lane).or(zero)).collect();
        let mut vector = self.vector_dyn(&constants).0;
        for (index, lane) in raws.iter().enumerate().filter(|(_, lane)| constant(lane).is_none()) {
            vector = self.emit::<Dyn>(Op::InsertLane, &[vector, self.operand(index), *lane]).0;
        }
        vector
    }
}
