//! An argument whose type is checked when the call is made.

use crate::ir::{Const, Ty};
use crate::types::{Element, Static};
use std::marker::PhantomData;

/// One argument of a call whose signature is known only at run time.
///
/// It is made with `into` from a [`Const`], a scalar, a reference or a slice.
#[derive(Debug)]
pub struct Arg<'a> {
    pub(super) ty: Ty,
    pub(super) words: [u64; 2],
    /// Like a raw pointer, it may not cross threads: its referent might not allow that.
    borrow: PhantomData<(&'a mut (), *mut ())>,
}

impl<'a> Arg<'a> {
    fn of<T: Static>(value: T::Host<'a>) -> Arg<'a> {
        let mut words = [0; 2];
        let mut slots = words.iter_mut();
        T::to_words(value, &mut |word| slots.next().map_or((), |slot| *slot = word));
        Arg { ty: T::ty(), words, borrow: PhantomData }
    }
}

impl From<Const> for Arg<'_> {
    fn from(value: Const) -> Self {
        Arg { ty: value.ty(), words: [value.to_word(), 0], borrow: PhantomData }
    }
}

macro_rules! arguments {
    ($([$($generics:tt)*] $rust:ty),*) => {$(
        impl<'a, $($generics)*> From<$rust> for Arg<'a> {
            fn from(value: $rust) -> Self {
                Arg::of::<$rust>(value)
            }
        }
    )*};
}

arguments!([] bool, [] i8, [] i16, [] i32, [] i64, [] isize, [] f32, [] f64);
arguments!([] u8, [] u16, [] u32, [] u64, [] usize, [T: 'static] *const T, [T: 'static] *mut T);
arguments!([T: Element] &'a T, [T: Element] &'a mut T);
arguments!([T: Element] &'a [T], [T: Element] &'a mut [T]);
