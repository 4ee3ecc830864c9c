//! The steps of arithmetic on numbers of several words, named as Rust's integers name them.

use super::{Block, Operand};
use crate::ir::Ty;
use crate::types::{Dyn, Int, Lanewise, Value};

impl<'f, 's> Block<'f, 's> {
    /// The low and the high half of the full product.
    #[must_use]
    #[track_caller]
    pub fn widening_mul<T: Lanewise<Lane: Int>>(
        &self,
        a: impl Operand<'f, T>,
        b: impl Operand<'f, T>,
    ) -> (Value<'f, 's, T>, Value<'f, 's, T>) {
        let (a, b) = (self.operand(a), self.operand(b));
        let (a, b) = self.state().settle_pair(self.id, a, b);
        if (a.ty, b.ty) != (Ty::I64, Ty::I64) {
            let (a, b) = (Value::<T>::new(a), Value::<T>::new(b));
            return (self.mul(a, b), self.mul_high(a, b));
        }
        // As one product, so that a backend multiplies once.
        let a = Value::<Dyn>::new(self.cast_raw(a, T::SIGNED, Ty::I128, false));
        let product = self.mul(a, Value::new(self.cast_raw(b, T::SIGNED, Ty::I128, false)));
        let low = self.cast_raw(product.0, false, Ty::I64, false);
        let high = self.cast_raw(self.shr(product, 64u32).0, false, Ty::I64, false);
        (Value::new(low), Value::new(high))
    }

    /// `a + b + carry`, wrapped, and whether it wrapped.
    #[must_use]
    #[track_caller]
    pub fn carrying_add<T: Int>(
        &self,
        a: impl Operand<'f, T>,
        b: impl Operand<'f, T>,
        carry: impl Operand<'f, bool>,
    ) -> (Value<'f, 's, T>, Value<'f, 's, bool>) {
        let (sum, first) = self.overflowing_add(a, b);
        let (sum, second) = self.overflowing_add(sum, self.bit_like(sum, carry));
        (sum, self.either_wrapped::<T>(first, second))
    }

    /// `a - b - borrow`, wrapped, and whether it wrapped.
    #[must_use]
    #[track_caller]
    pub fn borrowing_sub<T: Int>(
        &self,
        a: impl Operand<'f, T>,
        b: impl Operand<'f, T>,
        borrow: impl Operand<'f, bool>,
    ) -> (Value<'f, 's, T>, Value<'f, 's, bool>) {
        let (difference, first) = self.overflowing_sub(a, b);
        let (difference, second) =
            self.overflowing_sub(difference, self.bit_like(difference, borrow));
        (difference, self.either_wrapped::<T>(first, second))
    }

    /// `bit` as 0 or 1, with the type of `like`.
    #[track_caller]
    fn bit_like<T>(&self, like: Value<'f, 's, T>, bit: impl Operand<'f, bool>) -> Value<'f, 's, T> {
        Value::new(self.cast_raw(self.operand(bit), false, like.ty(), false))
    }

    /// A signed result that wraps in both steps has wrapped back. An unsigned one never does.
    #[track_caller]
    fn either_wrapped<T: Int>(
        &self,
        first: Value<'f, 's, bool>,
        second: Value<'f, 's, bool>,
    ) -> Value<'f, 's, bool> {
        if T::SIGNED { self.xor(first, second) } else { self.or(first, second) }
    }
}
