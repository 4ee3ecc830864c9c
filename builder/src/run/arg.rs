//! An argument whose type is checked when the call is made.

use crate::error::{Error, ErrorKind, Report};
use crate::ir::validity::{Invalid, bits_in, inspect};
use crate::ir::{Const, Layout, LayoutKind, Ty, VectorTy};
use crate::types::{
    Element, LaneCount, Mask, MaskElement, Simd, SimdElement, Static, SupportedLaneCount,
};
use std::marker::PhantomData;

/// One argument of a call whose signature is known only at run time.
///
/// It is made with `into` from a [`Const`], a scalar, a vector, a reference or a slice. As in Rust, a
/// mutable one may stand for a shared one, and a reference to an array for a slice.
#[derive(Debug)]
pub struct Arg<'a> {
    pub(super) ty: Ty,
    words: [u64; 2],
    /// The words of a vector or a mask, in place of `words`.
    lanes: Vec<u64>,
    /// Like a raw pointer, it may not cross threads: its referent might not allow that.
    borrow: PhantomData<(&'a mut (), *mut ())>,
}

impl<'a> Arg<'a> {
    /// The vector or mask with these lanes.
    ///
    /// # Errors
    /// If no vector has that many lanes of that type, or their types differ.
    #[track_caller]
    pub fn vector(lanes: &[Const]) -> Result<Arg<'a>, Error> {
        let Some((ty, words)) = Const::pack(lanes) else {
            let message = format!("these {} constants are not the lanes of a vector", lanes.len());
            let report = Report::new(ErrorKind::TypeMismatch, message).help(VectorTy::RULE);
            return Err(report.note("at", std::panic::Location::caller()).into());
        };
        Ok(Arg { lanes: words, ..Arg::new(ty, [0; 2]) })
    }

    /// `bytes` as a slice of elements whose layout is chosen at run time. If that has `bool`s,
    /// `char`s or enums, each is checked, in linear time.
    ///
    /// # Errors
    /// If the bytes are not aligned for the layout, are not a whole number of elements, or have
    /// a `bool`, a `char` or a tag that is not valid. Also if the layout holds an opaque field, or an atomic, through which code could
    /// write the shared bytes.
    #[track_caller]
    pub fn slice_dyn(element: Layout, bytes: &'a [u8]) -> Result<Arg<'a>, Error> {
        if element.has_atomics() {
            return Err(refusal(format!(
                "`{element}` holds an atomic, so its bytes must be mutable; use `slice_mut_dyn`"
            )));
        }
        let len = count(element, bytes)?;
        Ok(Arg::of_parts(Ty::Slice(element), bytes.as_ptr(), len))
    }

    /// As [`slice_dyn`](Self::slice_dyn), for a mutable slice, which may hold atomics.
    ///
    /// # Errors
    /// It fails in the same cases as `slice_dyn`, except for atomics. It also fails if the layout
    /// has padding, which an import could leave uninitialised. The bytes that a variant does not
    /// use count as padding.
    #[track_caller]
    pub fn slice_mut_dyn(element: Layout, bytes: &'a mut [u8]) -> Result<Arg<'a>, Error> {
        let len = count(element, bytes)?;
        if element.extent().has_padding {
            return Err(refusal(format!(
                "`{element}` has padding; fill it with fields of its own"
            )));
        }
        Ok(Arg::of_parts(Ty::SliceMut(element), bytes.as_mut_ptr(), len))
    }

    fn new(ty: Ty, words: [u64; 2]) -> Arg<'a> {
        Arg { ty, words, lanes: Vec::new(), borrow: PhantomData }
    }

    /// What a call passes for it.
    pub(super) fn words(&self) -> &[u64] {
        if self.ty.is_vector() { &self.lanes } else { &self.words[..self.ty.words()] }
    }

    /// An empty slice of bytes may have any address, so it gets an aligned one.
    fn of_parts(ty: Ty, start: *const u8, len: usize) -> Arg<'a> {
        let align = ty.pointee().map_or(1, Layout::align);
        let address = if len == 0 { align.into() } else { start.expose_provenance() as u64 };
        Arg::new(ty, [address, len as u64])
    }

    /// Coerces the argument towards `wanted` as Rust would: an array to a slice, and mutable to
    /// shared.
    pub(super) fn coerced(mut self, wanted: Ty) -> Arg<'a> {
        if wanted.is_slice()
            && let Ty::Ref(array) | Ty::RefMut(array) = self.ty
            && let LayoutKind::Array(element, len) = array.kind()
        {
            (self.ty, self.words[1]) = (self.ty.slice_of(element), len.into());
        }
        self.ty = match (self.ty, wanted) {
            (Ty::RefMut(target), Ty::Ref(_)) => Ty::Ref(target),
            (Ty::SliceMut(element), Ty::Slice(_)) => Ty::Slice(element),
            (own, _) => own,
        };
        self
    }

    fn of<T: Static>(value: T::Host<'a>) -> Arg<'a> {
        let mut arg = Arg::new(T::ty(), [0; 2]);
        let mut slots = arg.words.iter_mut();
        T::to_words(value, &mut |word| match arg.ty {
            Ty::Vector(_) => arg.lanes.push(word),
            _ => slots.next().map_or((), |slot| *slot = word),
        });
        arg
    }
}

/// How many valid elements `bytes` are.
#[track_caller]
fn count(element: Layout, bytes: &[u8]) -> Result<usize, Error> {
    let (size, align) = (element.size() as usize, element.align() as usize);
    if element.has_opaque() {
        return Err(refusal(format!("`{element}` holds an opaque field, which bytes cannot make")));
    } else if bytes.is_empty() {
        return Ok(0);
    } else if !bytes.len().is_multiple_of(size) {
        return Err(refusal(format!(
            "{} bytes are not a whole number of `{element}`",
            bytes.len()
        )));
    } else if !bytes.as_ptr().addr().is_multiple_of(align) {
        return Err(refusal(format!(
            "the bytes are not aligned to {align}, as `{element}` must be"
        )));
    }
    let checked =
        if element.extent().has_bools || element.has_enum_or_char() { bytes.len() } else { 0 };
    let mut read = |offset, ty, _| bits_in(&bytes[offset..], ty);
    let invalid = (0..checked).step_by(size).find_map(|start| inspect(element, start, &mut read));
    let Some(Invalid { offset, layout, bits }) = invalid else { return Ok(bytes.len() / size) };
    Err(refusal(match layout.kind() {
        LayoutKind::Char => format!("byte {offset} starts a `char`, which cannot be {bits:#x}"),
        LayoutKind::Enum { .. } => {
            format!("byte {offset} starts an `{layout}`, but its tag is {bits}")
        }
        _ => format!("byte {offset} is a `bool`, but holds {bits}"),
    }))
}

#[track_caller]
fn refusal(message: String) -> Error {
    Report::new(ErrorKind::BadLayout, message).note("at", std::panic::Location::caller()).into()
}

impl From<Const> for Arg<'_> {
    fn from(value: Const) -> Self {
        Arg::new(value.ty(), value.to_words())
    }
}

macro_rules! arguments {
    ($([$($generics:tt)*] $rust:ty $(where $count:ty)?),*) => {$(
        impl<'a, $($generics)*> From<$rust> for Arg<'a> $(where $count: SupportedLaneCount)? {
            fn from(value: $rust) -> Self {
                Arg::of::<$rust>(value)
            }
        }
    )*};
}

arguments!([] bool, [] i8, [] i16, [] i32, [] i64, [] isize, [] f32, [] f64);
arguments!([] u8, [] u16, [] u32, [] u64, [] usize, [T: 'static] *const T, [T: 'static] *mut T);
arguments!([] i128, [] u128);
arguments!([T: SimdElement, const N: usize] Simd<T, N> where LaneCount<N>);
arguments!([T: MaskElement, const N: usize] Mask<T, N> where LaneCount<N>);
arguments!([T: Element] &'a T, [T: Element] &'a mut T);
arguments!([T: Element] &'a [T], [T: Element] &'a mut [T]);
