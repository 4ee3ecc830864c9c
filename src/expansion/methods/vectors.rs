//! The methods of `std::simd` that compute lane by lane, or reduce the lanes.

use crate::__private::Ops;
use crate::__private::values::{Emitter, Retype};
use crate::types::{
    Bits, Float, Int, LaneCount, MaskElement, MaskFor, Num, Plain, Signed, SimdElement, Storable,
    SupportedLaneCount, ToBytes, Vector,
};
use crate::{Block, Dyn, Element, Mask, Op, Simd, TrapKind, Ty, Value};
use idom_builder::engine::retype;

/// A [`Simd`] whose type rustc knows.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a vector of numbers")]
pub trait Numbers: Vector + Storable + Plain + Element {
    /// The vector of unsigned integers of its width.
    type Unsigned: Vector + Plain + Element;
}

#[diagnostic::do_not_recommend]
impl<T: SimdElement, const N: usize> Numbers for Simd<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    type Unsigned = Simd<T::Unsigned, N>;
}

/// What `cast::<U>()` takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be cast to lanes of `{U}`",
    note = "a vector is cast to a number type, and a mask to a signed integer; anything else is converted with `as`"
)]
pub trait CastLanes<U>: Vector {
    /// What it gives.
    type Output: Vector;

    /// Emits the cast.
    #[track_caller]
    fn cast<'f, 's>(b: &Block<'f, 's>, x: Value<'f, '_, Self>) -> Value<'f, 's, Self::Output>;
}

macro_rules! casts {
    ($($vector:ident: $family:ident, $cast:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $family, U: $family, const N: usize> CastLanes<U> for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            type Output = $vector<U, N>;

            fn cast<'f, 's>(b: &Block<'f, 's>, x: Value<'f, '_, Self>) -> Value<'f, 's, Self::Output> {
                b.$cast(x)
            }
        }
    )*};
}

casts! {
    Simd: SimdElement, simd_cast;
    Mask: MaskElement, mask_cast;
}

/// An operand with `value` in every lane. It is a literal until it is used.
#[track_caller]
pub fn every<'f, 's, V>(b: &Block<'f, 's>, value: i128) -> Value<'f, 's, V> {
    retype(b.lit::<Dyn>(value))
}

/// The same for a float that both widths hold exactly.
#[track_caller]
fn every_float<'f, 's, V>(b: &Block<'f, 's>, value: f32) -> Value<'f, 's, V> {
    retype(b.float_lit::<Dyn>(value.into(), value))
}

/// `x / y` for vectors of signed integers. In `std::simd`, `MIN / -1` is `MIN`, and does not panic.
#[track_caller]
pub fn wrapping_quotient<'f, 's>(
    b: &Block<'f, 's>,
    x: Value<'f, 's>,
    y: Value<'f, 's>,
) -> Value<'f, 's> {
    // A `Dyn` literal takes its type from the other side of a `select`.
    let x = if x.ty() == Ty::Never { b.select(true, x, y) } else { x };
    let y = if y.ty() == Ty::Never { b.select(true, y, x) } else { y };
    let min = -1i128 << (x.ty().lane().size().unwrap_or(1) * 8 - 1);
    let overflows = b.and(b.simd_eq(x, every(b, min)), b.simd_eq(y, every(b, -1)));
    b.div(x, b.simd_select(overflows, b.int(x.ty(), 1), y))
}

macro_rules! direct {
    ($($family:ident -> $result:ty: $($name:ident = $method:ident)*;)*) => {
        methods! {$($(fn $name[V: Vector<Lane: $family>](b, x: V) -> $result { b.$method(x) })*)*}
    };
    ($($name:ident)*) => {
        methods! {$(fn $name[V: Vector](b, x: V, y: V) -> V::Mask { b.$name(x, y) })*}
    };
}

direct!(simd_eq simd_ne simd_lt simd_le simd_gt simd_ge);

direct! {
    Num -> V::Lane: reduce_sum = reduce_sum reduce_product = reduce_product;
    Num -> V::Lane: reduce_min = reduce_min reduce_max = reduce_max;
    Bits -> V::Lane: reduce_and = reduce_and reduce_or = reduce_or reduce_xor = reduce_xor;
}

methods! {
    fn cast_lanes[U, V: CastLanes<U>](b, x: V) -> V::Output { V::cast(b, x) }
    fn simd_min[V: Vector<Lane: Num>](b, x: V, y: V) -> V { b.min(x, y) }
    fn simd_max[V: Vector<Lane: Num>](b, x: V, y: V) -> V { b.max(x, y) }

    fn simd_clamp[V: Vector<Lane: Num>](b, x: V, low: V, high: V) -> V {
        b.trap_if(b.not(all(b, b.simd_le(low, high))), TrapKind::Assertion);
        if x.ty().lane().is_int() {
            b.min(b.max(x, low), high)
        } else {
            let raised = b.simd_select(b.simd_lt(x, low), low, x);
            b.simd_select(b.simd_gt(raised, high), high, raised)
        }
    }

    fn select[V: Vector, M: MaskFor<V>](b, mask: M, yes: V, no: V) -> V { b.simd_select(mask, yes, no) }
    fn any[M: MaskFor<M>](b, mask: M) -> bool { b.reduce_or(mask) }
    fn all[M: MaskFor<M>](b, mask: M) -> bool { all(b, mask) }
    fn test[M: MaskFor<M>](b, mask: M, lane: usize) -> bool { b.extract_lane(mask, lane) }
    fn to_bitmask[M: MaskFor<M>](b, mask: M) -> u64 { b.to_bitmask(mask) }
}

#[track_caller]
pub fn all<'f, 's, M: MaskFor<M>>(
    b: &Block<'f, 's>,
    mask: Value<'f, '_, M>,
) -> Value<'f, 's, bool> {
    retype(b.reduce_and(mask))
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// Rust's `first_set`.
    #[track_caller]
    pub fn first_set<M: MaskFor<M>>(self, mask: Value<'f, '_, M>) -> Value<'f, 's, Option<usize>> {
        let e = Emitter::new(self.0);
        let bits = e.to_bitmask(mask);
        e.option(e.ne(bits, 0), e.apply(Op::TrailingZeros, [bits.into_dyn()])).into_scope()
    }

    /// Rust's `to_simd`: -1 where the mask is true, and 0 elsewhere.
    #[track_caller]
    #[allow(clippy::wrong_self_convention)]
    pub fn to_simd<T: MaskElement, const N: usize>(
        self,
        mask: Value<'f, '_, Mask<T, N>>,
    ) -> Value<'f, 's, Simd<T, N>>
    where
        LaneCount<N>: SupportedLaneCount,
    {
        let b = self.0;
        b.simd_select(mask, every(b, -1), every(b, 0))
    }
}

/// The methods of vectors whose names scalars also have.
#[derive(Debug)]
pub struct VectorOps<'b, 'f, 's, const UNSAFE: bool>(pub(crate) &'b mut Block<'f, 's>);

methods! { [const UNSAFE: bool] VectorOps<'_, 'f, 's, UNSAFE>:
    fn count_ones[V: Numbers<Lane: Int>](b, x: V) -> V::Unsigned { b.simd_count_ones(x) }
    fn count_zeros[V: Numbers<Lane: Int>](b, x: V) -> V::Unsigned { b.simd_count_ones(b.not(x)) }
    fn leading_zeros[V: Numbers<Lane: Int>](b, x: V) -> V::Unsigned { b.simd_leading_zeros(x) }
    fn leading_ones[V: Numbers<Lane: Int>](b, x: V) -> V::Unsigned { b.simd_leading_zeros(b.not(x)) }
    fn trailing_zeros[V: Numbers<Lane: Int>](b, x: V) -> V::Unsigned { b.simd_trailing_zeros(x) }
    fn trailing_ones[V: Numbers<Lane: Int>](b, x: V) -> V::Unsigned { b.simd_trailing_zeros(b.not(x)) }
    fn saturating_add[V: Vector<Lane: Int>](b, x: V, y: V) -> V { b.saturating_add(x, y) }
    fn saturating_sub[V: Vector<Lane: Int>](b, x: V, y: V) -> V { b.saturating_sub(x, y) }
    fn is_negative[V: Vector<Lane: Int + Signed>](b, x: V) -> V::Mask { b.simd_lt(x, every(b, 0)) }
    fn is_positive[V: Vector<Lane: Int + Signed>](b, x: V) -> V::Mask { b.simd_gt(x, every(b, 0)) }
    fn to_bits[V: Numbers<Lane: Float>](b, x: V) -> V::Unsigned { b.bitcast::<V::Unsigned, V>(x) }
    fn is_nan[V: Vector<Lane: Float>](b, x: V) -> V::Mask { b.simd_ne(x, x) }
    fn is_finite[V: Vector<Lane: Float>](b, x: V) -> V::Mask { b.simd_lt(b.abs(x), every_float(b, f32::INFINITY)) }
    fn is_infinite[V: Vector<Lane: Float>](b, x: V) -> V::Mask { b.simd_eq(b.abs(x), every_float(b, f32::INFINITY)) }
    fn fract[V: Vector<Lane: Float>](b, x: V) -> V { b.sub(x, b.trunc(x)) }
    fn recip[V: Vector<Lane: Float>](b, x: V) -> V { b.div(every_float(b, 1.0), x) }

    fn is_sign_negative[V: Numbers<Lane: Float>](b, x: V) -> V::Mask {
        let bits = b.bitcast::<V::Unsigned, V>(x).into_dyn();
        b.simd_lt(bits, every(b, 0))
    }

    fn is_sign_positive[V: Numbers<Lane: Float>](b, x: V) -> V::Mask {
        let bits = b.bitcast::<V::Unsigned, V>(x).into_dyn();
        b.simd_ge(bits, every(b, 0))
    }

    fn to_le_bytes[V: ToBytes](b, x: V) -> V::Bytes { b.bitcast::<V::Bytes, V>(x) }

    fn saturating_neg[V: Vector<Lane: Int + Signed>](b, x: V) -> V { b.saturating_sub(every(b, 0), x) }
    fn saturating_abs[V: Vector<Lane: Int + Signed>](b, x: V) -> V {
        b.max(x, b.saturating_sub(every(b, 0), x))
    }

    fn abs_diff[V: Numbers<Lane: Int>](b, x: V, y: V) -> V::Unsigned {
        b.sub(b.max(x, y), b.min(x, y))
    }

    fn signum[V: Vector<Lane: Signed>](b, x: V) -> V {
        if matches!(x.ty().lane(), Ty::F32 | Ty::F64) {
            let sign = b.apply(Op::Copysign, [every_float(b, 1.0), x.into_dyn()]);
            b.simd_select(b.simd_ne(x, x), x, retype::<V, Dyn>(sign))
        } else {
            b.max(b.min(x, every(b, 1)), every(b, -1))
        }
    }

    fn round[V: Vector<Lane: Float>](b, x: V) -> V {
        let whole = b.trunc(x);
        let away = b.add(whole, b.copysign(every_float(b, 1.0), x));
        b.simd_select(b.simd_ge(b.abs(b.sub(x, whole)), every_float(b, 0.5)), away, whole)
    }
}
