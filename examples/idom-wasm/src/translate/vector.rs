//! The SIMD proposal, but for its loads and stores.
//!
//! A `v128` has no lane type, so each operator casts its operands to the lanes that it reads. Those
//! casts cost nothing at run time. The operators that change the width of a lane pass through
//! vectors of 64 or 256 bits, since idom's conversions keep the number of lanes.

use super::function::{Function, Slot, Value};
use super::numeric::operators;
use crate::value::{V128_LANE, v128_of};
use idom::Ty::{F32, F64, I8, I16, I32, I64};
use idom::{Const, Op, Ty};
use wasmparser::V128;

/// Which half of a vector's lanes an operator reads.
#[derive(Clone, Copy)]
enum Half {
    Low,
    High,
}

use Half::{High, Low};

/// Operators that differ only in their lanes, which follow each name.
macro_rules! families {
    ($($method:ident $op:ident: $($name:ident $lane:ident),+;)*) => {$($(
        pub fn $name(&mut self) {
            self.$method(Op::$op, $lane);
        }
    )+)*};
}

macro_rules! lane_operators {
    ($($name:ident => $method:ident($($arg:expr),*),)*) => {$(
        pub fn $name(&mut self, index: u8) {
            self.$method(index, $($arg),*);
        }
    )*};
}

impl<'f> Function<'f, '_> {
    families! {
        zip Add: visit_i8x16_add I8, visit_i16x8_add I16, visit_i32x4_add I32, visit_i64x2_add I64;
        zip Sub: visit_i8x16_sub I8, visit_i16x8_sub I16, visit_i32x4_sub I32, visit_i64x2_sub I64;
        zip Mul: visit_i16x8_mul I16, visit_i32x4_mul I32, visit_i64x2_mul I64;
        zip SAddSat: visit_i8x16_add_sat_s I8, visit_i16x8_add_sat_s I16;
        zip UAddSat: visit_i8x16_add_sat_u I8, visit_i16x8_add_sat_u I16;
        zip SSubSat: visit_i8x16_sub_sat_s I8, visit_i16x8_sub_sat_s I16;
        zip USubSat: visit_i8x16_sub_sat_u I8, visit_i16x8_sub_sat_u I16;
        zip SMin: visit_i8x16_min_s I8, visit_i16x8_min_s I16, visit_i32x4_min_s I32;
        zip UMin: visit_i8x16_min_u I8, visit_i16x8_min_u I16, visit_i32x4_min_u I32;
        zip SMax: visit_i8x16_max_s I8, visit_i16x8_max_s I16, visit_i32x4_max_s I32;
        zip UMax: visit_i8x16_max_u I8, visit_i16x8_max_u I16, visit_i32x4_max_u I32;
        zip UAverage: visit_i8x16_avgr_u I8, visit_i16x8_avgr_u I16;
        zip SDotPairs: visit_i32x4_dot_i16x8_s I16;
        zip Swizzle: visit_i8x16_swizzle I8;
        map Abs: visit_i8x16_abs I8, visit_i16x8_abs I16, visit_i32x4_abs I32, visit_i64x2_abs I64;
        map Neg: visit_i8x16_neg I8, visit_i16x8_neg I16, visit_i32x4_neg I32, visit_i64x2_neg I64;
        map CountOnes: visit_i8x16_popcnt I8;

        zip And: visit_v128_and V128_LANE;
        zip Or: visit_v128_or V128_LANE;
        zip Xor: visit_v128_xor V128_LANE;
        map Not: visit_v128_not V128_LANE;
        shift Shl: visit_i8x16_shl I8, visit_i16x8_shl I16, visit_i32x4_shl I32, visit_i64x2_shl I64;
        shift SShr: visit_i8x16_shr_s I8, visit_i16x8_shr_s I16;
        shift SShr: visit_i32x4_shr_s I32, visit_i64x2_shr_s I64;
        shift UShr: visit_i8x16_shr_u I8, visit_i16x8_shr_u I16;
        shift UShr: visit_i32x4_shr_u I32, visit_i64x2_shr_u I64;

        compare Eq: visit_i8x16_eq I8, visit_i16x8_eq I16, visit_i32x4_eq I32, visit_i64x2_eq I64;
        compare Ne: visit_i8x16_ne I8, visit_i16x8_ne I16, visit_i32x4_ne I32, visit_i64x2_ne I64;
        compare SLt: visit_i8x16_lt_s I8, visit_i16x8_lt_s I16, visit_i32x4_lt_s I32, visit_i64x2_lt_s I64;
        compare SGt: visit_i8x16_gt_s I8, visit_i16x8_gt_s I16, visit_i32x4_gt_s I32, visit_i64x2_gt_s I64;
        compare SLe: visit_i8x16_le_s I8, visit_i16x8_le_s I16, visit_i32x4_le_s I32, visit_i64x2_le_s I64;
        compare SGe: visit_i8x16_ge_s I8, visit_i16x8_ge_s I16, visit_i32x4_ge_s I32, visit_i64x2_ge_s I64;
        compare ULt: visit_i8x16_lt_u I8, visit_i16x8_lt_u I16, visit_i32x4_lt_u I32;
        compare UGt: visit_i8x16_gt_u I8, visit_i16x8_gt_u I16, visit_i32x4_gt_u I32;
        compare ULe: visit_i8x16_le_u I8, visit_i16x8_le_u I16, visit_i32x4_le_u I32;
        compare UGe: visit_i8x16_ge_u I8, visit_i16x8_ge_u I16, visit_i32x4_ge_u I32;
        any_or_all ReduceOr: visit_v128_any_true V128_LANE;
        any_or_all ReduceAnd: visit_i8x16_all_true I8, visit_i16x8_all_true I16;
        any_or_all ReduceAnd: visit_i32x4_all_true I32, visit_i64x2_all_true I64;

        zip FAdd: visit_f32x4_add F32, visit_f64x2_add F64;
        zip FSub: visit_f32x4_sub F32, visit_f64x2_sub F64;
        zip FMul: visit_f32x4_mul F32, visit_f64x2_mul F64;
        zip FDiv: visit_f32x4_div F32, visit_f64x2_div F64;
        zip FMinimum: visit_f32x4_min F32, visit_f64x2_min F64;
        zip FMaximum: visit_f32x4_max F32, visit_f64x2_max F64;
        map FAbs: visit_f32x4_abs F32, visit_f64x2_abs F64;
        map FNeg: visit_f32x4_neg F32, visit_f64x2_neg F64;
        map Sqrt: visit_f32x4_sqrt F32, visit_f64x2_sqrt F64;
        map Ceil: visit_f32x4_ceil F32, visit_f64x2_ceil F64;
        map Floor: visit_f32x4_floor F32, visit_f64x2_floor F64;
        map Trunc: visit_f32x4_trunc F32, visit_f64x2_trunc F64;
        map RoundTiesEven: visit_f32x4_nearest F32, visit_f64x2_nearest F64;
        compare FEq: visit_f32x4_eq F32, visit_f64x2_eq F64;
        compare FNe: visit_f32x4_ne F32, visit_f64x2_ne F64;
        compare FLt: visit_f32x4_lt F32, visit_f64x2_lt F64;
        compare FGt: visit_f32x4_gt F32, visit_f64x2_gt F64;
        compare FLe: visit_f32x4_le F32, visit_f64x2_le F64;
        compare FGe: visit_f32x4_ge F32, visit_f64x2_ge F64;
    }

    operators! {
        visit_i8x16_splat => splat(I8),
        visit_i16x8_splat => splat(I16),
        visit_i32x4_splat => splat(I32),
        visit_i64x2_splat => splat(I64),
        visit_f32x4_splat => splat(F32),
        visit_f64x2_splat => splat(F64),
        visit_i8x16_bitmask => bitmask(I8),
        visit_i16x8_bitmask => bitmask(I16),
        visit_i32x4_bitmask => bitmask(I32),
        visit_i64x2_bitmask => bitmask(I64),
        visit_f32x4_pmin => pseudo_minimum(F32),
        visit_f64x2_pmin => pseudo_minimum(F64),
        visit_f32x4_pmax => pseudo_maximum(F32),
        visit_f64x2_pmax => pseudo_maximum(F64),

        visit_i8x16_narrow_i16x8_s => narrow_both(Op::SNarrowSat, I16, I8),
        visit_i8x16_narrow_i16x8_u => narrow_both(Op::SUNarrowSat, I16, I8),
        visit_i16x8_narrow_i32x4_s => narrow_both(Op::SNarrowSat, I32, I16),
        visit_i16x8_narrow_i32x4_u => narrow_both(Op::SUNarrowSat, I32, I16),
        visit_i32x4_trunc_sat_f64x2_s_zero => narrow_with_zeros(Op::FloatToSigned, F64, I32),
        visit_i32x4_trunc_sat_f64x2_u_zero => narrow_with_zeros(Op::FloatToUnsigned, F64, I32),
        visit_f32x4_demote_f64x2_zero => narrow_with_zeros(Op::Demote, F64, F32),
        visit_i32x4_trunc_sat_f32x4_s => convert_lanes(Op::FloatToSigned, F32, I32),
        visit_i32x4_trunc_sat_f32x4_u => convert_lanes(Op::FloatToUnsigned, F32, I32),
        visit_f32x4_convert_i32x4_s => convert_lanes(Op::SignedToFloat, I32, F32),
        visit_f32x4_convert_i32x4_u => convert_lanes(Op::UnsignedToFloat, I32, F32),
        visit_f64x2_convert_low_i32x4_s => widen(Low, Op::SignedToFloat, I32, F64),
        visit_f64x2_convert_low_i32x4_u => widen(Low, Op::UnsignedToFloat, I32, F64),
        visit_f64x2_promote_low_f32x4 => widen(Low, Op::Promote, F32, F64),

        visit_i16x8_extend_low_i8x16_s => widen(Low, Op::SignExtend, I8, I16),
        visit_i16x8_extend_low_i8x16_u => widen(Low, Op::ZeroExtend, I8, I16),
        visit_i16x8_extend_high_i8x16_s => widen(High, Op::SignExtend, I8, I16),
        visit_i16x8_extend_high_i8x16_u => widen(High, Op::ZeroExtend, I8, I16),
        visit_i32x4_extend_low_i16x8_s => widen(Low, Op::SignExtend, I16, I32),
        visit_i32x4_extend_low_i16x8_u => widen(Low, Op::ZeroExtend, I16, I32),
        visit_i32x4_extend_high_i16x8_s => widen(High, Op::SignExtend, I16, I32),
        visit_i32x4_extend_high_i16x8_u => widen(High, Op::ZeroExtend, I16, I32),
        visit_i64x2_extend_low_i32x4_s => widen(Low, Op::SignExtend, I32, I64),
        visit_i64x2_extend_low_i32x4_u => widen(Low, Op::ZeroExtend, I32, I64),
        visit_i64x2_extend_high_i32x4_s => widen(High, Op::SignExtend, I32, I64),
        visit_i64x2_extend_high_i32x4_u => widen(High, Op::ZeroExtend, I32, I64),

        visit_i16x8_extmul_low_i8x16_s => widening_mul(Low, Op::SignExtend, I8, I16),
        visit_i16x8_extmul_low_i8x16_u => widening_mul(Low, Op::ZeroExtend, I8, I16),
        visit_i16x8_extmul_high_i8x16_s => widening_mul(High, Op::SignExtend, I8, I16),
        visit_i16x8_extmul_high_i8x16_u => widening_mul(High, Op::ZeroExtend, I8, I16),
        visit_i32x4_extmul_low_i16x8_s => widening_mul(Low, Op::SignExtend, I16, I32),
        visit_i32x4_extmul_low_i16x8_u => widening_mul(Low, Op::ZeroExtend, I16, I32),
        visit_i32x4_extmul_high_i16x8_s => widening_mul(High, Op::SignExtend, I16, I32),
        visit_i32x4_extmul_high_i16x8_u => widening_mul(High, Op::ZeroExtend, I16, I32),
        visit_i64x2_extmul_low_i32x4_s => widening_mul(Low, Op::SignExtend, I32, I64),
        visit_i64x2_extmul_low_i32x4_u => widening_mul(Low, Op::ZeroExtend, I32, I64),
        visit_i64x2_extmul_high_i32x4_s => widening_mul(High, Op::SignExtend, I32, I64),
        visit_i64x2_extmul_high_i32x4_u => widening_mul(High, Op::ZeroExtend, I32, I64),

        visit_i16x8_extadd_pairwise_i8x16_s => add_signed_pairs(I8),
        visit_i32x4_extadd_pairwise_i16x8_s => add_signed_pairs(I16),
        visit_i16x8_extadd_pairwise_i8x16_u => add_unsigned_pairs(I16, 8),
        visit_i32x4_extadd_pairwise_i16x8_u => add_unsigned_pairs(I32, 16),
    }

    lane_operators! {
        visit_i8x16_extract_lane_s => extract_small(I8, Op::SignExtend),
        visit_i8x16_extract_lane_u => extract_small(I8, Op::ZeroExtend),
        visit_i16x8_extract_lane_s => extract_small(I16, Op::SignExtend),
        visit_i16x8_extract_lane_u => extract_small(I16, Op::ZeroExtend),
        visit_i32x4_extract_lane => extract(I32),
        visit_i64x2_extract_lane => extract(I64),
        visit_f32x4_extract_lane => extract(F32),
        visit_f64x2_extract_lane => extract(F64),
        visit_i8x16_replace_lane => replace(I8),
        visit_i16x8_replace_lane => replace(I16),
        visit_i32x4_replace_lane => replace(I32),
        visit_i64x2_replace_lane => replace(I64),
        visit_f32x4_replace_lane => replace(F32),
        visit_f64x2_replace_lane => replace(F64),
    }

    pub fn visit_v128_const(&mut self, value: V128) {
        self.push(self.v128(value.into()));
    }

    pub fn visit_v128_andnot(&mut self) {
        self.map(Op::Not, V128_LANE);
        self.zip(Op::And, V128_LANE);
    }

    pub fn visit_v128_bitselect(&mut self) {
        let (bits, (yes, no)) = (self.pop(), self.pop_vectors(V128_LANE));
        let b = self.b();
        self.push(b.or(b.and(yes, bits), b.and(no, b.not(bits))));
    }

    pub fn visit_i8x16_shuffle(&mut self, indices: [u8; 16]) {
        let (a, b) = self.pop_vectors(I8);
        self.push_vector(self.b().apply(Op::Shuffle, [a, b, self.indices(indices)]));
    }

    pub fn visit_i16x8_q15mulr_sat_s(&mut self) {
        let ((x, y), b) = (self.pop_vectors(I16), self.b());
        let [x, y] = [x, y].map(|factor| self.converted(Op::SignExtend, factor, I32));
        let rounded = b.add(b.mul(x, y), self.filled(x.ty(), 1 << 14));
        let scaled = b.apply(Op::SShr, [rounded, self.constant(I32, 15)]);
        self.push_vector(self.converted(Op::SNarrowSat, scaled, I16));
    }

    /// Pushes a vector of 128 bits, with any lanes.
    pub fn push_vector(&mut self, vector: Value<'f>) {
        self.stack.push(Slot::Vector(vector));
    }

    /// Pops a `v128`, as lanes of type `lane`.
    pub fn pop_vector(&mut self, lane: Ty) -> Value<'f> {
        let vector = match self.pop_slot() {
            Slot::Vector(vector) => vector,
            slot => self.value(slot),
        };
        self.with_lanes(vector, lane)
    }

    /// The same 128 bits, as lanes of type `lane`.
    #[inline(never)]
    pub fn with_lanes(&self, vector: Value<'f>, lane: Ty) -> Value<'f> {
        if vector.ty().lane() == lane {
            vector
        } else {
            self.b().convert(Op::Bitcast, vector, v128_of(lane))
        }
    }

    /// Pops a `v128`, and gives one of its lanes.
    pub fn pop_lane(&mut self, index: u8, lane: Ty) -> Value<'f> {
        let vector = self.pop_vector(lane);
        self.b().apply(Op::ExtractLane, [vector, self.constant(I64, index.into())])
    }

    /// Pushes `vector` with `scalar` in one lane.
    pub fn push_with_lane(&mut self, vector: Value<'f>, index: u8, scalar: Value<'f>) {
        let index = self.constant(I64, index.into());
        self.push_vector(self.b().apply(Op::InsertLane, [vector, index, scalar]));
    }

    /// The constant of type `vector` with the low bits of `number` in each lane.
    pub fn filled(&self, vector: Ty, number: i64) -> Value<'f> {
        let lane = Const::from_bits(vector.lane(), number as u128).expect("a lane is a scalar");
        self.b().vector_dyn(&[lane; 16][..lanes(vector)])
    }

    /// The top two operands, the lower first.
    fn pop_vectors(&mut self, lane: Ty) -> (Value<'f>, Value<'f>) {
        let b = self.pop_vector(lane);
        (self.pop_vector(lane), b)
    }

    fn indices(&self, indices: impl IntoIterator<Item = u8>) -> Value<'f> {
        let indices: Vec<_> = indices.into_iter().map(|index| Const::I8(index as i8)).collect();
        self.b().vector_dyn(&indices)
    }

    /// As many lanes as `vector` has, each converted to `lane`.
    fn converted(&self, op: Op, vector: Value<'f>, lane: Ty) -> Value<'f> {
        let to = Ty::vector(lane, lanes(vector.ty())).expect("any number can be a lane");
        self.b().convert(op, vector, to)
    }

    fn map(&mut self, op: Op, lane: Ty) {
        let a = self.pop_vector(lane);
        self.push_vector(self.b().apply(op, [a]));
    }

    fn zip(&mut self, op: Op, lane: Ty) {
        let (a, b) = self.pop_vectors(lane);
        self.push_vector(self.b().apply(op, [a, b]));
    }

    fn shift(&mut self, op: Op, lane: Ty) {
        let (count, a) = (self.pop(), self.pop_vector(lane));
        self.push_vector(self.b().apply(op, [a, count]));
    }

    /// Gives all ones in the lanes where the test holds, and zeros in the others.
    fn compare(&mut self, op: Op, lane: Ty) {
        let (a, b) = self.pop_vectors(lane);
        let mask = self.b().apply(op, [a, b]);
        let integers = v128_of(match lane {
            F32 => I32,
            F64 => I64,
            integer => integer,
        });
        let (ones, zeros) = (self.filled(integers, -1), self.filled(integers, 0));
        self.push_vector(self.b().apply(Op::Select, [mask, ones, zeros]));
    }

    /// Pops a `v128`, and gives the mask of a comparison of each lane with zero.
    fn pop_test(&mut self, op: Op, lane: Ty) -> Value<'f> {
        let a = self.pop_vector(lane);
        self.b().apply(op, [a, self.filled(a.ty(), 0)])
    }

    fn any_or_all(&mut self, reduction: Op, lane: Ty) {
        let nonzero = self.pop_test(Op::Ne, lane);
        self.push(self.b().apply(reduction, [nonzero]));
    }

    fn bitmask(&mut self, lane: Ty) {
        let negative = self.pop_test(Op::SLt, lane);
        let bits = self.b().convert(Op::ToBitmask, negative, I64);
        self.push(self.b().convert(Op::Narrow, bits, I32));
    }

    fn pseudo_minimum(&mut self, lane: Ty) {
        let ((x, y), b) = (self.pop_vectors(lane), self.b());
        self.push_vector(b.apply(Op::Select, [b.apply(Op::FLt, [y, x]), y, x]));
    }

    fn pseudo_maximum(&mut self, lane: Ty) {
        let ((x, y), b) = (self.pop_vectors(lane), self.b());
        self.push_vector(b.apply(Op::Select, [b.apply(Op::FLt, [x, y]), y, x]));
    }

    fn splat(&mut self, lane: Ty) {
        let scalar = self.pop_as(lane);
        self.push_vector(self.b().convert(Op::Splat, scalar, v128_of(lane)));
    }

    fn extract(&mut self, index: u8, lane: Ty) {
        let scalar = self.pop_lane(index, lane);
        self.push(scalar);
    }

    fn extract_small(&mut self, index: u8, lane: Ty, extend: Op) {
        let scalar = self.pop_lane(index, lane);
        self.push(self.b().convert(extend, scalar, I32));
    }

    fn replace(&mut self, index: u8, lane: Ty) {
        let (scalar, vector) = (self.pop_as(lane), self.pop_vector(lane));
        self.push_with_lane(vector, index, scalar);
    }

    fn convert_lanes(&mut self, op: Op, from: Ty, to: Ty) {
        let a = self.pop_vector(from);
        self.push_vector(self.converted(op, a, to));
    }

    fn narrow_both(&mut self, op: Op, from: Ty, to: Ty) {
        let (a, b) = self.pop_vectors(from);
        let all = self.indices(0..2 * lanes(a.ty()) as u8);
        self.push_vector(self.converted(op, self.b().apply(Op::Shuffle, [a, b, all]), to));
    }

    /// The results fill the low half. An index past the end gives the zeros of the high half.
    fn narrow_with_zeros(&mut self, op: Op, from: Ty, to: Ty) {
        let a = self.pop_vector(from);
        let (low, all) = (self.converted(op, a, to), self.indices(0..2 * lanes(a.ty()) as u8));
        self.push_vector(self.b().apply(Op::Swizzle, [low, all]));
    }

    fn pop_widened(&mut self, half: Half, op: Op, from: Ty, to: Ty) -> Value<'f> {
        let a = self.pop_vector(from);
        let middle = lanes(a.ty()) as u8 / 2;
        let indices = self.indices(match half {
            Low => 0..middle,
            High => middle..2 * middle,
        });
        self.converted(op, self.b().apply(Op::Swizzle, [a, indices]), to)
    }

    fn widen(&mut self, half: Half, op: Op, from: Ty, to: Ty) {
        let wide = self.pop_widened(half, op, from, to);
        self.push_vector(wide);
    }

    fn widening_mul(&mut self, half: Half, extend: Op, from: Ty, to: Ty) {
        let [b, a] = [(); 2].map(|()| self.pop_widened(half, extend, from, to));
        self.push_vector(self.b().apply(Op::Mul, [a, b]));
    }

    fn add_signed_pairs(&mut self, from: Ty) {
        self.push_vector(self.filled(v128_of(from), 1));
        self.zip(Op::SDotPairs, from);
    }

    /// Each pair lies in one lane of the result, as its two halves of `bits` bits.
    fn add_unsigned_pairs(&mut self, to: Ty, bits: u8) {
        let (pairs, b) = (self.pop_vector(to), self.b());
        let low = b.and(pairs, self.filled(pairs.ty(), (1 << bits) - 1));
        let high = b.apply(Op::UShr, [pairs, self.constant(I32, bits.into())]);
        self.push_vector(b.add(low, high));
    }
}

fn lanes(vector: Ty) -> usize {
    vector.lanes().expect("the operator was validated")
}
