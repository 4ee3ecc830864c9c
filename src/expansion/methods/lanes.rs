//! A vector's ways to and from arrays and slices.

use crate::__private::Ops;
use crate::__private::calls::Coerce;
use crate::__private::compare::Elements;
use crate::__private::values::{Any, Emitter, Retype};
use crate::types::{LaneCount, MaskElement, Plain, SimdElement, SupportedLaneCount, Vector};
use crate::{Element, Mask, Simd, Ty, Value};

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
    fn assemble(&self, e: &mut Emitter<'_, 'f>) -> Any<'f>;
}

macro_rules! arrays {
    ($($vector:ident: $family:ident, $lane:ty, $assemble:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $family, const N: usize> Exactly<N> for $vector<T, N> where LaneCount<N>: SupportedLaneCount {}

        arrays!(@lanes $vector $family [] [Value<'f, '_, $lane>; N], |lanes, e| e.$assemble::<T, N>(*lanes).to());
        arrays!(@lanes $vector $family [] [$lane; N], |lanes, e| e.value($vector::<T, N>::from_array(*lanes)).to());
        arrays!(@lanes $vector $family [S: Elements<Item = $lane>] Value<'f, '_, S>,
            |array, e| from_array(e, array.to(), e.value($vector::<T, N>::default()).to()));
    )*};
    (@lanes $vector:ident $family:ident [$($generics:tt)*] $lanes:ty, |$this:ident, $e:ident| $body:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'f, T: $family, const N: usize, $($generics)*> Lanes<'f, $vector<T, N>> for $lanes
        where
            LaneCount<N>: SupportedLaneCount,
        {
            fn assemble(&self, $e: &mut Emitter<'_, 'f>) -> Any<'f> {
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

/// A vector like `zeros`. The name of a local array stands for a slice, whose length rustc does not know.
fn from_array<'f>(e: &mut Emitter<'_, 'f>, array: Any<'f>, zeros: Any<'f>) -> Any<'f> {
    let (slice, lanes) = (e.readable(array), zeros.ty().lanes().unwrap_or(0));
    if slice.ty() != Ty::Never && e.known_length(slice) != Some(lanes as u64) {
        e.refuse(
            format!("`from_array` needs an array of {lanes} elements"),
            "`from_slice` takes the start of a slice",
        );
    }
    if zeros.ty().is_mask() {
        return (0..lanes)
            .fold(zeros, |mask, lane| e.insert_lane(mask, lane, e.index(slice, lane)));
    }
    e.read(e.as_vector_dyn(slice, lanes))
}

methods! {
    fn to_array[const N: usize, V: Exactly<N>](e, vector: V) -> [V::Lane; N] {
        let array = e.array::<V::Lane>(N).into_dyn();
        if vector.ty().is_mask() {
            (0..N).for_each(|lane| e.set_index(array, lane, e.extract_lane(vector.into_dyn(), lane)));
        } else {
            e.write(e.as_vector_dyn(array, N), vector.into_dyn());
        }
        e.constant_array(array, N)
    }

    fn copy_to_slice['a, T: SimdElement, const N: usize](e, vector: Simd<T, N>; slice: impl Coerce<'f, &'a mut [T]>) -> ()
    where [LaneCount<N>: SupportedLaneCount] {
        let slice = slice.coerce(e);
        e.write(e.as_vector_dyn(slice, N), vector.into_dyn());
        e.unit()
    }
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// The `[lane; N]` that `from_array` is given.
    pub fn copies<const N: usize, T>(self, lane: Value<'f, '_, T>) -> [Value<'f, 's, T>; N] {
        [self.0.value(lane); N]
    }
}
