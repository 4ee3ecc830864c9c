//! The families of vectors and of their lanes, and how a vector crosses a call.

use super::flat::{Flat, NotResult, Owned, plain};
use super::private::{Builtin, Masks, Shifts};
use super::{
    Bits, Comparable, Dyn, Element, Int, Mask, Num, Plain, Scalar, Signed, Simd, Static, Type,
};
use crate::ir::{Layout, LayoutError, Ty};

/// A number of lanes. Code that is generic in `N` writes `LaneCount<N>: SupportedLaneCount`.
#[derive(Clone, Copy, Debug)]
pub struct LaneCount<const N: usize>;

/// A [`LaneCount`] of 2, 4, 8, 16, 32 or 64.
#[diagnostic::on_unimplemented(
    message = "a vector has 2, 4, 8, 16, 32 or 64 lanes",
    label = "`{Self}` is none of those"
)]
pub trait SupportedLaneCount: Builtin {}

/// What a lane of a [`Simd`] can be: a float, or an integer of up to 64 bits.
#[diagnostic::on_unimplemented(
    message = "a vector cannot have lanes of type `{Self}`",
    label = "not a float or an integer of up to 64 bits"
)]
pub trait SimdElement: Scalar + Num {
    /// The signed integer of its width.
    type Mask: MaskElement;
    /// The unsigned integer of its width.
    type Unsigned: SimdElement + Int;
    /// An integer with the size that it has in the IR, on any host.
    #[doc(hidden)]
    type LaneBits: Copy;
}

/// What names the width of a [`Mask`]: a signed integer of up to 64 bits.
#[diagnostic::on_unimplemented(
    message = "a mask cannot be of `{Self}`",
    label = "not a signed integer of up to 64 bits",
    note = "a comparison of `Simd<f32, N>` or of `Simd<u32, N>` gives a `Mask<i32, N>`"
)]
pub trait MaskElement: SimdElement<Mask = Self> + Int + Signed {}

/// What arithmetic accepts: a [`Vector`], or a [`Comparable`], which counts as its own only lane.
///
/// So `T: Lanewise<Lane: Float>` is a float or a vector of floats.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number, a `bool` or a vector")]
pub trait Lanewise: Type + Builtin {
    /// The type of one lane.
    type Lane: Comparable;
}

/// A [`Lanewise`] that has bytes, which is any but a [`Mask`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `bool`, a number, a raw pointer or a vector of numbers",
    note = "a mask has no bytes; convert it with `to_bitmask` or `simd_select`"
)]
pub trait Storable: Lanewise {}

/// A [`Simd`], a [`Mask`] or [`Dyn`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a vector or a mask")]
pub trait Vector: Lanewise + Sized {
    /// What a comparison of two gives.
    type Mask: MaskFor<Self> + MaskFor<Self::Mask>;
}

/// A [`Mask`] with as many lanes as `V`, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mask with as many lanes as `{V}`",
    note = "a comparison such as `simd_lt` gives a mask"
)]
pub trait MaskFor<V>: Vector<Lane: Bits> + Masks<V> {}

/// What shifts or rotates a `T`: one integer, or for a vector also a vector of its own type.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be shifted by `{Self}`",
    label = "the count is an integer, or a vector of the type that is shifted"
)]
pub trait ShiftCount<T>: Type + Shifts<T> {}

/// A vector that can be viewed as a vector of bytes, which is any of at most 64 bytes.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a vector of at most 64 bytes")]
pub trait ToBytes: Vector + Storable + Plain + Element {
    /// The vector of `u8` of its size.
    type Bytes: Vector<Lane = u8> + Storable + Plain + Element + AsRef<[u8]>;
}

/// What [`Block::dot_pairs`](crate::Block::dot_pairs) accepts: a vector of at least 4 lanes of `i8`,
/// `i16` or `i32`, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector of at least 4 lanes of `i8`, `i16` or `i32`"
)]
pub trait Pairs: Vector {
    /// The vector of half as many lanes, each twice as wide.
    type Sums: Vector;
}

macro_rules! lane_counts {
    ($($count:literal)*) => {$(
        impl Builtin for LaneCount<$count> {}
        #[diagnostic::do_not_recommend]
        impl SupportedLaneCount for LaneCount<$count> {}
    )*};
}

lane_counts!(2 4 8 16 32 64);

macro_rules! elements {
    ($($signed:ident $unsigned:ident $($float:ident)?, $bits:ident: [$($lanes:literal $bytes:literal),*];)*) => {$(
        #[diagnostic::do_not_recommend]
        impl MaskElement for $signed {}
        elements!(@each [$signed $unsigned $($float)?] $signed $unsigned $bits [$($lanes $bytes),*]);
    )*};
    (@each [$($lane:ident)*] $signed:ident $unsigned:ident $bits:ident $sizes:tt) => {$(
        #[diagnostic::do_not_recommend]
        impl SimdElement for $lane {
            type Mask = $signed;
            type Unsigned = $unsigned;
            type LaneBits = $bits;
        }
        elements!(@bytes $lane $sizes);
    )*};
    (@bytes $lane:ident [$($lanes:literal $bytes:literal),*]) => {$(
        #[diagnostic::do_not_recommend]
        impl ToBytes for Simd<$lane, $lanes> {
            type Bytes = Simd<u8, $bytes>;
        }
    )*};
}

elements! {
    i8 u8, u8: [2 2, 4 4, 8 8, 16 16, 32 32, 64 64];
    i16 u16, u16: [2 4, 4 8, 8 16, 16 32, 32 64];
    i32 u32 f32, u32: [2 8, 4 16, 8 32, 16 64];
    i64 u64 f64, u64: [2 16, 4 32, 8 64];
    isize usize, u64: [2 16, 4 32, 8 64];
}

macro_rules! pairs {
    ($($lane:ident $sum:ident),*) => {$(
        pairs!($lane $sum: 4 2, 8 4, 16 8, 32 16, 64 32);
    )*};
    ($lane:ident $sum:ident: $($lanes:literal $half:literal),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Pairs for Simd<$lane, $lanes> {
            type Sums = Simd<$sum, $half>;
        }
    )*};
}

pairs!(i8 i16, i16 i32, i32 i64);

impl Pairs for Dyn {
    type Sums = Dyn;
}

#[diagnostic::do_not_recommend]
impl<T: Comparable> Lanewise for T {
    type Lane = T;
}

#[diagnostic::do_not_recommend]
impl<T: Comparable> Storable for T {}

#[diagnostic::do_not_recommend]
impl<T: SimdElement, const N: usize> Storable for Simd<T, N> where LaneCount<N>: SupportedLaneCount {}

#[diagnostic::do_not_recommend]
impl Vector for Dyn {
    type Mask = Dyn;
}

#[diagnostic::do_not_recommend]
impl<M: Vector<Lane: Bits> + Masks<V>, V> MaskFor<V> for M {}
impl Masks<Dyn> for Dyn {}

#[diagnostic::do_not_recommend]
impl<U: Type + Shifts<T>, T> ShiftCount<T> for U {}
impl<U: Int, T> Shifts<T> for U {}
impl<T: SimdElement, const N: usize> Shifts<Self> for Simd<T, N> where
    LaneCount<N>: SupportedLaneCount
{
}

/// Room for the words of a vector, which are at least two.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_debug_implementations, reason = "only its size is used")]
pub union VectorWords<Lanes: Copy> {
    least: [u64; 2],
    lanes: Lanes,
}

macro_rules! vectors {
    ($($vector:ident: $family:ident, $lane:ty, $words:ty;)*) => {$(
        vectors!(@impl $vector $family
            [Builtin] {}
            [Lanewise] { type Lane = $lane; }
            [Vector] { type Mask = Mask<T::Mask, N>; }
            [Type] {
                const SIGNED: bool = <$lane>::SIGNED;

                #[inline]
                fn known_ty() -> Option<Ty> {
                    Ty::vector(<$lane>::ty(), N)
                }
            }
            [Static] {
                type Host<'a> = Self;

                #[inline]
                fn to_words(value: Self, put: &mut impl FnMut(u64)) {
                    value.put_words(put);
                }

                #[inline]
                unsafe fn from_words<'a>(next: &mut impl FnMut() -> u64) -> Option<Self::Host<'a>> {
                    Self::flat_take(next)
                }
            }
        );

        // SAFETY: it is one value, and the buffer is its words.
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        unsafe impl<T: $family, const N: usize> Flat for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            type WordBuffer = $words;
            plain!(Flat);
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<T: $family, const N: usize> NotResult for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
        }

        // SAFETY: it borrows nothing.
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        unsafe impl<T: $family, const N: usize> Owned for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            plain!(Owned);
        }

        impl<M: MaskElement, T: $family, const N: usize> Masks<$vector<T, N>> for Mask<M, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
        }
    )*};
    (@impl $vector:ident $family:ident $([$trait:ident] $items:tt)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $family, const N: usize> $trait for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        $items
    )*};
}

vectors! {
    Simd: SimdElement, T, VectorWords<[T::LaneBits; N]>;
    Mask: MaskElement, bool, u64;
}

#[diagnostic::do_not_recommend]
impl<T: SimdElement, const N: usize> Plain for Simd<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    #[inline]
    fn put_words(self, put: &mut impl FnMut(u64)) {
        let bits = T::ty().bits();
        let mut groups = self.as_ref().chunks(64 / bits as usize);
        for _ in 0..Self::ty().words() {
            let lanes = groups.next().unwrap_or_default().iter().zip(0..);
            put(lanes.fold(0, |word, (lane, at)| word | lane.to_word() << (at * bits)));
        }
    }

    #[inline]
    fn take_words(next: &mut impl FnMut() -> u64) -> Self {
        let (bits, mut lanes) = (T::ty().bits(), [T::from_word(0); N]);
        let mut groups = lanes.chunks_mut(64 / bits as usize);
        for _ in 0..Self::ty().words() {
            let word = next();
            for (lane, at) in groups.next().unwrap_or_default().iter_mut().zip(0..) {
                *lane = T::from_word(word >> (at * bits));
            }
        }
        Simd::from_array(lanes)
    }
}

#[diagnostic::do_not_recommend]
impl<T: MaskElement, const N: usize> Plain for Mask<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    #[inline]
    fn put_words(self, put: &mut impl FnMut(u64)) {
        put(self.to_bitmask());
    }

    #[inline]
    fn take_words(next: &mut impl FnMut() -> u64) -> Self {
        Mask::from_bitmask(next())
    }
}

// SAFETY: it is an array of its lanes, as the IR's vector is, and any bits are a valid lane. The
// size is checked for hosts with other pointers.
unsafe impl<T: SimdElement, const N: usize> Element for Simd<T, N>
where
    LaneCount<N>: SupportedLaneCount,
{
    fn layout() -> Result<Layout, LayoutError> {
        match Self::ty() {
            Ty::Vector(vector) => Layout::vector(vector)?.fitting::<Self>(),
            other => Layout::scalar(other),
        }
    }
}
