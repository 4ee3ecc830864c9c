//! The builder's operations on two values, narrowed to `Value`s.
//!
//! Operands of two types are then a plain mismatch, which rustc reports once and in few words.

use super::Ops;
use super::vectors::{all, wrapping_quotient};
use crate::types::{Bits, Comparable, Float, Int, Lanewise, Num, Signed, SliceRef, Type};
use crate::{Label, Value, Var};
use idom_builder::engine::retype;

macro_rules! binary {
    ($($family:path => $result:ty: $($name:ident)*;)*) => {
        methods! {$($(fn $name[T: $family](b, x: T, y: T) -> $result { b.$name(x, y) })*)*}
    };
}

binary! {
    Lanewise<Lane: Num> => T: add sub mul;
    Lanewise<Lane: Bits> => T: and or xor;
    Lanewise<Lane: Float> => T: copysign;
    Num => T: min max;
    Comparable => bool: lt le gt ge;
}

methods! {
    fn neg[T: Lanewise<Lane: Signed>](b, x: T) -> T { b.neg(x) }
    fn wrapping_rem[T: Int](b, x: T, y: T) -> T { b.rem(x, y) }
    fn subslice[S: SliceRef](b, slice: S, start: usize, end: usize) -> S { b.subslice(slice, start, end) }
    fn mul_add[T: Lanewise<Lane: Float>](b, x: T, y: T, z: T) -> T { b.mul_add(x, y, z) }

    fn div[T: Lanewise<Lane: Num>](b, x: T, y: T) -> T {
        if T::SIGNED && [x.ty(), y.ty()].iter().any(|ty| ty.is_vector() && ty.lane().is_int()) {
            return retype(wrapping_quotient(b, x.into_dyn(), y.into_dyn()));
        }
        b.div(x, y)
    }

    fn eq[T: Lanewise](b, x: T, y: T) -> bool {
        let (x, y) = (retype::<T::Lane, T>(x), retype::<T::Lane, T>(y));
        if x.ty().is_vector() || y.ty().is_vector() {
            return all(b, b.simd_eq(x.into_dyn(), y.into_dyn()));
        }
        b.eq(x, y)
    }

    fn ne[T: Lanewise](b, x: T, y: T) -> bool {
        let (x, y) = (retype::<T::Lane, T>(x), retype::<T::Lane, T>(y));
        if x.ty().is_vector() || y.ty().is_vector() {
            return retype(b.reduce_or(b.simd_ne(x.into_dyn(), y.into_dyn())));
        }
        b.ne(x, y)
    }
}

macro_rules! overflowing {
    ($($name:ident)*) => {$(
        #[doc = concat!("Rust's `", stringify!($name), "`.")]
        #[track_caller]
        pub fn $name<T: Int>(
            self,
            x: Value<'f, '_, T>,
            y: Value<'f, '_, T>,
        ) -> (Value<'f, 's, T>, Value<'f, 's, bool>) {
            self.0.$name(x, y)
        }
    )*};
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    overflowing!(overflowing_add overflowing_sub overflowing_mul);

    /// `variable = value`.
    #[track_caller]
    pub fn assign<T: Type>(self, variable: Var<'f, '_, T>, value: Value<'f, '_, T>) {
        self.0.set(variable, value);
    }

    /// Jumps to `label` if `condition` equals `when`.
    #[track_caller]
    pub fn branch(self, condition: Value<'f, '_, bool>, when: bool, label: Label<'f, '_>) {
        if when {
            self.0.jump_if(condition, label, ());
        } else {
            self.0.jump_unless(condition, label, ());
        }
    }
}
