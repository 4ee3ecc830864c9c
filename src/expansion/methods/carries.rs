//! Rust's methods for arithmetic on numbers of several words.

use super::Integer;
use crate::__private::Ops;
use crate::__private::values::Retype;
use crate::types::Int;
use crate::{Block, Ty, Value};

/// The low and the high half of `x * y` plus each of `addends`, which cannot wrap.
#[track_caller]
fn multiply_and_add<'f, 's, T: Integer<Unsigned = T>>(
    b: &Block<'f, 's>,
    x: Value<'f, '_, T>,
    y: Value<'f, '_, T>,
    addends: &[Value<'f, 's, T>],
) -> (Value<'f, 's, T>, Value<'f, 's, T>) {
    if T::ty() == Ty::I64 {
        // As one 128-bit sum, whose carries a backend keeps in its flags.
        let mut sum = b.mul(b.cast::<u128, T>(x), b.cast::<u128, T>(y));
        for &addend in addends {
            sum = b.add(sum, b.cast::<u128, T>(addend));
        }
        return (b.cast(sum), b.cast(b.shr(sum, 64u32)));
    }
    let (mut low, mut high) = b.widening_mul(x, y);
    for &addend in addends {
        let (sum, carry) = b.overflowing_add(low, addend);
        (low, high) = (sum, b.add(high, b.cast::<T, bool>(carry)));
    }
    (low, high)
}

macro_rules! pairs {
    ($(fn $name:ident[$family:path]($b:ident $(, $arg:ident: $ty:ty)*) -> $second:ty $body:block)*) => {
        methods! {$(
            fn $name[T: $family]($b $(, $arg: $ty)*) -> (T, $second) {
                let (first, second) = $body;
                $b.tuple(&[first.to(), second.to()])
            }
        )*}
    };
}

pairs! {
    fn carrying_add[Int](b, x: T, y: T, carry: bool) -> bool { b.carrying_add(x, y, carry) }
    fn borrowing_sub[Int](b, x: T, y: T, borrow: bool) -> bool { b.borrowing_sub(x, y, borrow) }
    fn widening_mul[Integer<Unsigned = T>](b, x: T, y: T) -> T { b.widening_mul(x, y) }

    fn carrying_mul[Integer<Unsigned = T>](b, x: T, y: T, carry: T) -> T {
        multiply_and_add(b, x, y, &[b.value(carry)])
    }

    fn carrying_mul_add[Integer<Unsigned = T>](b, x: T, y: T, carry: T, addend: T) -> T {
        multiply_and_add(b, x, y, &[b.value(carry), b.value(addend)])
    }
}
