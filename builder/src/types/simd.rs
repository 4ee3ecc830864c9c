//! Vectors and masks as Rust values.
//!
//! They have what it takes to make an argument and to look at a result. The functions that make
//! one are also how rustc resolves those names for the macros, which emit them as instructions.

use super::{Float, LaneCount, MaskElement, Scalar, SimdElement, SupportedLaneCount, ToBytes};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::{array, fmt};

/// A vector of `N` numbers, named and defined as in `std::simd`. `N` is 2, 4, 8, 16, 32 or 64.
///
/// Generated code computes with it. In Rust it is an argument, a result, a constant or an element
/// of memory, where it lies as `[T; N]` does.
///
/// ```
/// # use idom_builder::Simd;
/// let mut v = Simd::<u8, 4>::splat(7);
/// v[1] = 9;
/// assert_eq!(v.to_array(), [7, 9, 7, 7]);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Simd<T: SimdElement, const N: usize>([T; N])
where
    LaneCount<N>: SupportedLaneCount;

/// A `bool` for each of `N` lanes, as a comparison of vectors gives. `T` is the signed integer as
/// wide as those lanes. A mask is never in memory that generated code reaches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mask<T: MaskElement, const N: usize>(u64, PhantomData<T>)
where
    LaneCount<N>: SupportedLaneCount;

impl<T: SimdElement, const N: usize> Simd<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    /// The number of lanes.
    pub const LEN: usize = N;

    /// `value` in every lane.
    pub const fn splat(value: T) -> Self {
        Simd([value; N])
    }

    /// The vector with these lanes.
    pub const fn from_array(lanes: [T; N]) -> Self {
        Simd(lanes)
    }

    /// The lanes, as an array.
    pub const fn to_array(self) -> [T; N] {
        self.0
    }

    /// The first `N` elements of `slice`.
    ///
    /// # Panics
    /// If `slice` has fewer than `N` elements.
    #[track_caller]
    pub fn from_slice(slice: &[T]) -> Self {
        let len = slice.len();
        assert!(len >= N, "a slice of {len} elements cannot fill {N} lanes");
        Self::load_or_default(slice)
    }

    /// The first `N` elements of `slice`, with zeros past its end.
    pub fn load_or_default(slice: &[T]) -> Self {
        Self::load_or(slice, Self::default())
    }

    /// The first `N` elements of `slice`, with the lanes of `or` past its end.
    pub fn load_or(slice: &[T], or: Self) -> Self {
        Self::gather_or(slice, Simd(array::from_fn(|lane| lane)), or)
    }

    /// The elements of `slice` at `indices`, with a zero for each that is out of bounds.
    pub fn gather_or_default(slice: &[T], indices: Simd<usize, N>) -> Self {
        Self::gather_or(slice, indices, Self::default())
    }

    /// The elements of `slice` at `indices`, with that lane of `or` for each that is out of bounds.
    pub fn gather_or(slice: &[T], indices: Simd<usize, N>, or: Self) -> Self {
        Self::gather_select(slice, Mask::splat(true), indices, or)
    }

    /// As [`gather_or`](Self::gather_or), where a lane that is false in `enable` also comes from `or`.
    pub fn gather_select(
        slice: &[T],
        enable: Mask<isize, N>,
        indices: Simd<usize, N>,
        or: Self,
    ) -> Self {
        Simd(array::from_fn(|lane| {
            *slice.get(indices[lane]).filter(|_| enable.test(lane)).unwrap_or(&or[lane])
        }))
    }

    /// The floats with these bits.
    pub fn from_bits(bits: Simd<T::Unsigned, N>) -> Self
    where
        T: Float,
    {
        Simd(bits.0.map(|lane| T::from_word(lane.to_word())))
    }

    /// The vector whose lanes have these bytes, each with its least significant byte first.
    pub fn from_le_bytes(bytes: <Self as ToBytes>::Bytes) -> Self
    where
        Self: ToBytes,
    {
        let width = bytes.as_ref().len() / N;
        Simd(array::from_fn(|lane| {
            let bytes = bytes.as_ref()[lane * width..][..width].iter().rev();
            T::from_word(bytes.fold(0, |word, &byte| word << 8 | u64::from(byte)))
        }))
    }

    /// As [`from_le_bytes`](Self::from_le_bytes), which is the order in generated code.
    pub fn from_ne_bytes(bytes: <Self as ToBytes>::Bytes) -> Self
    where
        Self: ToBytes,
    {
        Self::from_le_bytes(bytes)
    }
}

impl<T: MaskElement, const N: usize> Mask<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    /// `value` in every lane.
    pub const fn splat(value: bool) -> Self {
        Self::from_bitmask(if value { u64::MAX } else { 0 })
    }

    /// The mask with these lanes.
    pub fn from_array(lanes: [bool; N]) -> Self {
        Self::from_bitmask(lanes.iter().rev().fold(0, |bits, &lane| bits << 1 | u64::from(lane)))
    }

    /// The lanes.
    pub fn to_array(self) -> [bool; N] {
        array::from_fn(|lane| self.test(lane))
    }

    /// The mask with bit `i` in lane `i`. Bits past the last lane are ignored.
    pub const fn from_bitmask(bits: u64) -> Self {
        Mask(bits & u64::MAX >> (64 - N), PhantomData)
    }

    /// Lane `i` in bit `i`, and zeros above.
    pub const fn to_bitmask(self) -> u64 {
        self.0
    }

    /// Whether lane number `lane` is true.
    ///
    /// # Panics
    /// If there is no such lane.
    #[track_caller]
    pub fn test(&self, lane: usize) -> bool {
        assert!(lane < N, "a mask of {N} lanes has no lane {lane}");
        self.0 >> lane & 1 != 0
    }
}

macro_rules! standard_traits {
    ($($vector:ident: $family:ident, $lane:ty = $zero:expr;)*) => {$(
        impl<T: $family, const N: usize> Default for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            fn default() -> Self {
                Self::splat($zero)
            }
        }

        impl<T: $family, const N: usize> From<[$lane; N]> for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            fn from(lanes: [$lane; N]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl<T: $family, const N: usize> From<$vector<T, N>> for [$lane; N]
        where
            LaneCount<N>: SupportedLaneCount,
        {
            fn from(vector: $vector<T, N>) -> Self {
                vector.to_array()
            }
        }

        impl<T: $family + fmt::Debug, const N: usize> fmt::Debug for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_array().fmt(f)
            }
        }
    )*};
}

standard_traits! {
    Simd: SimdElement, T = T::from_word(0);
    Mask: MaskElement, bool = false;
}

impl<T: SimdElement, const N: usize> AsRef<[T]> for Simd<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    fn as_ref(&self) -> &[T] {
        &self.0
    }
}

impl<T: SimdElement, const N: usize> Index<usize> for Simd<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    type Output = T;

    #[track_caller]
    fn index(&self, lane: usize) -> &T {
        &self.0[lane]
    }
}

impl<T: SimdElement, const N: usize> IndexMut<usize> for Simd<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    #[track_caller]
    fn index_mut(&mut self, lane: usize) -> &mut T {
        &mut self.0[lane]
    }
}
