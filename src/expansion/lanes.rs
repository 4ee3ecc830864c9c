//! The lanes of a vector as places, and its ways to and from arrays and slices.

use super::Ops;
use super::calls::Coerce;
use super::capture::Variable;
use super::places::{Index, Load, Store};
use crate::types::{
    LaneCount, MaskElement, Plain, Reference, SimdElement, SliceRef, SupportedLaneCount, Vector,
};
use crate::{Block, Dyn, Element, ErrorKind, Mask, Simd, Ty, Value, Var};
use idom_builder::engine::{local_array_len, refuse, retype};

/// The place `vector[index]`, where `V` is a vector or a reference to one. If the source names the
/// vector, `H` is a reference to what bears that name.
#[derive(Debug)]
pub struct Lane<'f, 's, V, H> {
    vector: Value<'f, 's, V>,
    index: Value<'f, 's, usize>,
    holder: H,
}

impl<V, H: Copy> Copy for Lane<'_, '_, V, H> {}

impl<V, H: Copy> Clone for Lane<'_, '_, V, H> {
    fn clone(&self) -> Self {
        *self
    }
}

macro_rules! lane_places {
    ($($vector:ty, $read:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: SimdElement, const N: usize, const UNSAFE: bool> Index<UNSAFE> for $vector
        where
            LaneCount<N>: SupportedLaneCount,
        {
            type Place<'f, 's, H> = Lane<'f, 's, Self, H>;

            fn element<'f, 's, H>(
                b: &Block<'f, 's>,
                vector: Value<'f, '_, Self>,
                index: Value<'f, '_, usize>,
                holder: H,
            ) -> Lane<'f, 's, Self, H> {
                Lane { vector: b.value(vector), index: b.value(index), holder }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'f, T: SimdElement, const N: usize, H, const UNSAFE: bool> Load<'f, (), UNSAFE>
            for Lane<'f, '_, $vector, H>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            type Scalar = T;

            fn load<'s>(self, b: &Block<'f, 's>) -> Value<'f, 's, T> {
                b.extract_lane(b.$read(self.vector), self.index)
            }
        }
    )*};
}

lane_places! {
    Simd<T, N>, value;
    &Simd<T, N>, read;
    &mut Simd<T, N>, read;
}

// The holders are spelt out. With a bound in their place, rustc would report a failure twice.
macro_rules! variables {
    ($($holder:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, T: SimdElement, const N: usize, const UNSAFE: bool> Store<'f, UNSAFE>
            for Lane<'f, '_, Simd<T, N>, $holder>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            type Checked = Self;

            fn store(self, b: &Block<'f, '_>, lane: Value<'f, '_, Dyn>) {
                let var = self.holder.var();
                b.set(var, b.insert_lane(var, self.index, retype::<T, Dyn>(lane)));
            }
        }
    )*};
}

variables!(&Var<'f, '_, Simd<T, N>>, &&Var<'f, '_, Simd<T, N>>);

#[diagnostic::do_not_recommend]
impl<'f, T: SimdElement, const N: usize, H, const UNSAFE: bool> Store<'f, UNSAFE>
    for Lane<'f, '_, &mut Simd<T, N>, H>
where
    LaneCount<N>: SupportedLaneCount,
{
    type Checked = Self;

    fn store(self, b: &Block<'f, '_>, lane: Value<'f, '_, Dyn>) {
        let changed = b.insert_lane(b.read(self.vector), self.index, retype::<T, Dyn>(lane));
        b.write(self.vector, changed);
    }
}

/// A vector or a mask of exactly `N` lanes.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a vector or a mask of that many lanes")]
pub trait Exactly<const N: usize>: Vector<Lane: Plain + Element> {}

/// What `from_array` takes for a `V`.
#[diagnostic::on_unimplemented(
    message = "these are not the lanes of a `{V}`",
    label = "expected an array with one element for each lane"
)]
pub trait Lanes<'f, V> {
    /// The vector.
    #[track_caller]
    fn assemble<'s>(&self, b: &Block<'f, 's>) -> Value<'f, 's, V>;
}

macro_rules! arrays {
    ($($vector:ident: $family:ident, $lane:ty, $assemble:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $family, const N: usize> Exactly<N> for $vector<T, N> where LaneCount<N>: SupportedLaneCount {}

        arrays!(@lanes $vector $family [] [Value<'f, '_, $lane>; N], |lanes, b| b.$assemble(*lanes));
        arrays!(@lanes $vector $family [] [$lane; N], |lanes, b| b.value($vector::from_array(*lanes)));
        arrays!(@lanes $vector $family [S: SliceRef<Element: Reference<Target = $lane>>] Value<'f, '_, S>,
            |array, b| from_local_array(b, *array, N, $vector::<T, N>::default()));
    )*};
    (@lanes $vector:ident $family:ident [$($generics:tt)*] $lanes:ty, |$this:ident, $b:ident| $body:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'f, T: $family, const N: usize, $($generics)*> Lanes<'f, $vector<T, N>> for $lanes
        where
            LaneCount<N>: SupportedLaneCount,
        {
            fn assemble<'s>(&self, $b: &Block<'f, 's>) -> Value<'f, 's, $vector<T, N>> {
                let $this = self;
                $body
            }
        }
    };
}

arrays! {
    Simd: SimdElement, T, vector;
    Mask: MaskElement, bool, mask;
}

/// The name of a local array stands for a slice, whose length rustc does not know.
#[track_caller]
fn from_local_array<'f, 's, S: SliceRef, V: Vector + Plain>(
    b: &Block<'f, 's>,
    array: Value<'f, '_, S>,
    lanes: usize,
    zeros: V,
) -> Value<'f, 's, V> {
    if array.ty() != Ty::Never && local_array_len(b, array) != Some(lanes as u32) {
        let message = format!("`from_array` needs an array of {lanes} elements");
        refuse(b, ErrorKind::TypeMismatch, message, "`from_slice` takes the start of a slice");
    }
    if !V::ty().is_mask() {
        return retype(b.read(b.as_vector_dyn(array, lanes)));
    }
    let mut mask = b.value(zeros).into_dyn();
    for lane in 0..lanes {
        mask = b.insert_lane(mask, lane, b.index(array.into_dyn(), lane));
    }
    retype(mask)
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// The `[lane; N]` that `from_array` is given.
    pub fn copies<const N: usize, T>(self, lane: Value<'f, '_, T>) -> [Value<'f, 's, T>; N] {
        [self.0.value(lane); N]
    }

    /// A new local array with the lanes of `vector`.
    #[track_caller]
    #[allow(clippy::wrong_self_convention)]
    pub fn to_array<const N: usize, V: Exactly<N>>(
        self,
        vector: Value<'f, '_, V>,
    ) -> Value<'f, 's, &'static mut [V::Lane]> {
        let (b, array) = (&*self.0, self.0.array(N));
        if vector.ty().is_mask() {
            for lane in 0..N {
                b.set_index(array, lane, b.extract_lane(vector, lane));
            }
        } else {
            b.write(b.as_vector_dyn(array, N), vector.into_dyn());
        }
        array
    }

    /// Rust's `copy_to_slice`.
    #[track_caller]
    pub fn copy_to_slice<'a, T: SimdElement, const N: usize>(
        self,
        vector: Value<'f, '_, Simd<T, N>>,
        slice: impl Coerce<'f, &'a mut [T]>,
    ) where
        LaneCount<N>: SupportedLaneCount,
    {
        self.0.write(self.0.as_vector::<N, _, T>(slice.coerce(self.0)), vector);
    }
}
