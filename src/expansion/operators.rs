//! The builder's operations on two values, narrowed to `Value`s.
//!
//! Operands of two types are then a plain mismatch, which rustc reports once and in few words.

use super::Ops;
use crate::types::{Bits, Comparable, Float, Int, Num, Signed, SliceRef, Type};
use crate::{Label, Value, Var};

macro_rules! binary {
    ($($family:ident -> $result:ty: $($name:ident)*;)*) => {
        methods! {$($(fn $name[T: $family](b, x: T, y: T) -> $result { b.$name(x, y) })*)*}
    };
}

binary! {
    Num -> T: add sub mul div min max;
    Bits -> T: and or xor;
    Float -> T: copysign;
    Comparable -> bool: eq ne lt le gt ge;
}

methods! {
    fn neg[T: Signed](b, x: T) -> T { b.neg(x) }
    fn wrapping_rem[T: Int](b, x: T, y: T) -> T { b.rem(x, y) }
    fn subslice[S: SliceRef](b, slice: S, start: usize, end: usize) -> S { b.subslice(slice, start, end) }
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
