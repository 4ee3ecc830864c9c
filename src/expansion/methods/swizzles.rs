//! The methods of `std::simd` that move lanes. Each is a `swizzle` or a `shuffle` by a constant.

use crate::__private::Ops;
use crate::types::{Int, LaneCount, MaskElement, SimdElement, SupportedLaneCount, Vector};
use crate::{Block, Const, ErrorKind, Mask, Op, Simd, Value};
use idom_builder::engine::{refuse, retype};

/// A vector or a mask, and its like with `M` lanes.
#[diagnostic::on_unimplemented(
    message = "there is no vector like `{Self}` with {M} lanes",
    note = "a vector has 2, 4, 8, 16, 32 or 64 lanes"
)]
pub trait Resize<const M: usize>: Vector {
    /// That.
    type Output: Vector;
}

/// A vector or a mask of at least `M` lanes, which is a power of two.
#[diagnostic::on_unimplemented(message = "this takes a lane that `{Self}` does not have")]
pub trait AtLeast<const M: usize> {}

macro_rules! sizes {
    ($($vector:ident: $family:ident),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $family, const N: usize, const M: usize> Resize<M> for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
            LaneCount<M>: SupportedLaneCount,
        {
            type Output = $vector<T, M>;
        }

        #[diagnostic::do_not_recommend]
        impl<T: $family, const N: usize, const M: usize> AtLeast<M> for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount + AtLeast<M>,
        {
        }
    )*};
    () => {};
    ($greatest:literal $($less:literal)*) => {
        #[diagnostic::do_not_recommend]
        impl AtLeast<$greatest> for LaneCount<$greatest> {}
        $(#[diagnostic::do_not_recommend] impl AtLeast<$less> for LaneCount<$greatest> {})*
        sizes!($($less)*);
    };
}

sizes!(Simd: SimdElement, Mask: MaskElement);
sizes!(64 32 16 8 4);

#[diagnostic::do_not_recommend]
impl<const N: usize> AtLeast<2> for LaneCount<N> {}

/// A placeholder has the fewest. So has a `Dyn` that is no vector, which the seal then refuses.
pub fn lanes_of<V>(vector: Value<'_, '_, V>) -> usize {
    vector.ty().lanes().unwrap_or(2)
}

/// A vector of `count` indices, each below 128.
#[track_caller]
pub fn indices<'f, 's>(
    b: &Block<'f, 's>,
    count: usize,
    index: impl Fn(usize) -> usize,
) -> Value<'f, 's> {
    b.vector_dyn(&Vec::from_iter((0..count).map(|lane| Const::I8(index(lane) as i8))))
}

/// The `count` lanes that `index` names, among those of one source or of two in a row.
#[track_caller]
fn rearrange<'f, 's, V>(
    b: &Block<'f, 's>,
    sources: &[Value<'f, '_, V>],
    count: usize,
    index: impl Fn(usize) -> usize,
) -> Value<'f, 's> {
    let (first, available) = (sources[0], sources.len() * lanes_of(sources[0]));
    if let Some(past) = (0..count).map(&index).find(|&lane| lane >= available)
        && first.ty().is_vector()
    {
        let message = format!("there is no lane {past} among these {available}");
        refuse(b, ErrorKind::OutOfRange, message, "lanes are counted from 0");
    }
    let (first, indices) = (b.value(first).into_dyn(), indices(b, count, index));
    match sources.get(1) {
        Some(&second) => b.apply(Op::Shuffle, [first, b.value(second).into_dyn(), indices]),
        None => b.apply(Op::Swizzle, [first, indices]),
    }
}

/// `x`, and a vector like it with `padding` in every lane.
#[track_caller]
fn padded<'f, 's, V: Vector>(
    b: &Block<'f, 's>,
    x: Value<'f, 's, V>,
    padding: Value<'f, 's, V::Lane>,
) -> [Value<'f, 's, V>; 2] {
    [x, retype(b.splat_dyn(padding, lanes_of(x)))]
}

methods! {
    fn reverse[V: Vector](b, x: V) -> V {
        let count = lanes_of(x);
        rearrange(b, &[x], count, |lane| count - 1 - lane)
    }

    fn rotate_elements_left[const BY: usize, V: Vector](b, x: V) -> V {
        let count = lanes_of(x);
        rearrange(b, &[x], count, |lane| (lane + BY % count) % count)
    }

    fn rotate_elements_right[const BY: usize, V: Vector](b, x: V) -> V {
        let count = lanes_of(x);
        rearrange(b, &[x], count, |lane| (lane + count - BY % count) % count)
    }

    fn shift_elements_left[const BY: usize, V: Vector](b, x: V, padding: V::Lane) -> V {
        let count = lanes_of(x);
        rearrange(b, &padded(b, x, padding), count, |lane| lane + BY.min(count))
    }

    fn shift_elements_right[const BY: usize, V: Vector](b, x: V, padding: V::Lane) -> V {
        let count = lanes_of(x);
        rearrange(b, &padded(b, x, padding), count, |lane| lane.checked_sub(BY).unwrap_or(count + lane))
    }

    fn resize[const M: usize, V: Resize<M>](b, x: V, padding: V::Lane) -> V::Output {
        let count = lanes_of(x);
        if M <= count {
            rearrange(b, &[x], M, |lane| lane)
        } else {
            rearrange(b, &padded(b, x, padding), M, |lane| lane.min(count + lane % count))
        }
    }

    fn extract[const START: usize, const LEN: usize, V: Resize<LEN> + AtLeast<LEN>](b, x: V) -> V::Output {
        rearrange(b, &[x], LEN, |lane| START.saturating_add(lane))
    }

    fn swizzle_dyn[V: Vector<Lane: Int>](b, x: V, indices: V) -> V {
        b.apply(Op::Swizzle, [x.into_dyn(), indices.into_dyn()])
    }

    // `simd_swizzle!` of one vector, which the text says has `LEAST` lanes or more.
    fn swizzle[const LEAST: usize, const M: usize, V: Resize<M> + AtLeast<LEAST>](b, x: V; lanes: [usize; M]) -> V::Output {
        rearrange(b, &[x], M, |lane| lanes[lane])
    }

    fn shuffle[const LEAST: usize, const M: usize, V: Resize<M> + AtLeast<LEAST>](b, x: V, y: V; lanes: [usize; M]) -> V::Output {
        rearrange(b, &[x, y], M, |lane| lanes[lane])
    }

    fn interleave[V: Vector](b, x: V, y: V) -> (V, V) {
        let count = lanes_of(x);
        let index = |lane| lane / 2 + lane % 2 * count;
        b.tuple(&[0, count].map(|first| rearrange(b, &[x, y], count, |lane| index(first + lane))))
    }

    fn deinterleave[V: Vector](b, x: V, y: V) -> (V, V) {
        b.tuple(&[0, 1].map(|first| rearrange(b, &[x, y], lanes_of(x), |lane| first + 2 * lane)))
    }
}
