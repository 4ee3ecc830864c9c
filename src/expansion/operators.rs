//! Operators: the builder's for numbers, and Rust's own for the user's types.
//!
//! The first take only `Value`s. Operands of two types are then a plain mismatch, which rustc reports once and in few words.

use super::Ops;
use super::aggregates::{Derived, Members};
use super::compare::{Comparing, Elements, Elementwise};
use super::methods::vectors::{all, wrapping_quotient};
use super::pick::{Fourth, Pick, Second, Third};
use super::rust_methods::import_and_call;
use super::values::{Any, Emitter, Retype};
use crate::types::{
    Bits, CastTo, Comparable, Float, Int, Lanewise, Num, Scalar, ShiftCount, Signed,
};
use crate::{Block, Ty, Value};
use idom_builder::engine::{Owned, retype};
use std::cmp::Ordering;
use std::ops;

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
    fn not[T: Lanewise<Lane: Bits>](b, x: T) -> T { b.not(x) }
    fn shl[T: Lanewise<Lane: Int>, U: ShiftCount<T>](b, x: T, count: U) -> T { b.shl(x, count) }
    fn shr[T: Lanewise<Lane: Int>, U: ShiftCount<T>](b, x: T, count: U) -> T { b.shr(x, count) }
    fn cast[U: Scalar, T: CastTo<U>](b, x: T) -> U { b.cast::<U, T>(x) }
    fn cast_to_char[T: IntoChar](b, x: T) -> char { b.cast_dyn(x, Ty::I32) }
    fn mul_add[T: Lanewise<Lane: Float>](b, x: T, y: T, z: T) -> T { b.mul_add(x, y, z) }

    fn div[T: Lanewise<Lane: Num>](b, x: T, y: T) -> T {
        if T::SIGNED && [x.ty(), y.ty()].iter().any(|ty| ty.is_vector() && ty.lane().is_int()) {
            wrapping_quotient(b, x.into_dyn(), y.into_dyn()).to()
        } else {
            b.div(x, y)
        }
    }

    fn eq[T: Lanewise](b, x: T, y: T) -> bool {
        let (x, y) = (retype::<T::Lane, T>(x), retype::<T::Lane, T>(y));
        if x.ty().is_vector() || y.ty().is_vector() {
            all(b, b.simd_eq(x.into_dyn(), y.into_dyn()))
        } else {
            b.eq(x, y)
        }
    }

    fn ne[T: Lanewise](b, x: T, y: T) -> bool {
        let (x, y) = (retype::<T::Lane, T>(x), retype::<T::Lane, T>(y));
        if x.ty().is_vector() || y.ty().is_vector() {
            b.reduce_or(b.simd_ne(x.into_dyn(), y.into_dyn())).to()
        } else {
            b.ne(x, y)
        }
    }
}

/// What `as char` takes.
#[diagnostic::on_unimplemented(
    message = "only a `u8` can be cast to `char`",
    note = "use `char::from_u32`"
)]
pub trait IntoChar: Lanewise {}

impl IntoChar for u8 {}
impl IntoChar for char {}

/// The operators of the user's own types, each of which is a call of Rust.
#[derive(Debug)]
pub struct Overloaded<'b, 'f, 's>(&'b mut Block<'f, 's>);

/// Their compound assignments.
#[derive(Debug)]
pub struct Updating<'b, 'f, 's>(&'b mut Block<'f, 's>);

/// Has Rust compute `apply(x, y)`.
pub fn in_rust<'f, X: Owned, Y: Owned, R: Owned>(
    e: &mut Emitter<'_, 'f>,
    name: &'static str,
    operands: [Any<'f>; 2],
    apply: impl Fn(X, Y) -> R + Send + Sync + 'static,
) -> Any<'f> {
    let shim = move |(x, y): (X, Y)| (apply(x, y),);
    let result = import_and_call::<((X, Y),), _>(e, name, shim, &[e.tuple(&operands)]);
    e.member(result, 0)
}

macro_rules! overloaded {
    ($($name:ident: $plain:ident $method:ident, $compound:ident $assign:ident;)*) => {
        methods! { [] Overloaded<'_, 'f, 's>: $(
            fn $name[X: Owned + ops::$plain<Y, Output: Owned>, Y: Owned](e, x: X, y: Y) -> X::Output {
                in_rust(e, stringify!($method), [x.to(), y.to()], <X as ops::$plain<Y>>::$method)
            }
        )* }

        methods! { [] Updating<'_, 'f, 's>: $(
            fn $name[X: Owned + ops::$compound<Y>, Y: Owned](e, x: X, y: Y) -> X {
                in_rust(e, stringify!($assign), [x.to(), y.to()], |mut x: X, y: Y| {
                    x.$assign(y);
                    x
                })
            }
        )* }
    };
}

overloaded! {
    add: Add add, AddAssign add_assign;
    sub: Sub sub, SubAssign sub_assign;
    mul: Mul mul, MulAssign mul_assign;
    div: Div div, DivAssign div_assign;
    rem: Rem rem, RemAssign rem_assign;
    and: BitAnd bitand, BitAndAssign bitand_assign;
    or: BitOr bitor, BitOrAssign bitor_assign;
    xor: BitXor bitxor, BitXorAssign bitxor_assign;
    shl: Shl shl, ShlAssign shl_assign;
    shr: Shr shr, ShrAssign shr_assign;
}

methods! { [] Overloaded<'_, 'f, 's>:
    fn neg[X: Owned + ops::Neg<Output: Owned>](e, x: X) -> X::Output { in_rust(e, "neg", [x.to(), e.unit()], |x: X, (): ()| -x) }
    fn not[X: Owned + ops::Not<Output: Owned>](e, x: X) -> X::Output { in_rust(e, "not", [x.to(), e.unit()], |x: X, (): ()| !x) }
}

/// The conversions of an aggregate: `as` for an enum without fields, and Rust's `from`.
#[derive(Debug)]
pub struct Converted<'b, 'f, 's>(&'b mut Block<'f, 's>);

/// An enum without fields.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be cast",
    label = "`as` takes a number, or an enum without fields"
)]
pub trait Fieldless {
    /// The integer that its tag is.
    type Tag: Int;
}

impl Fieldless for Ordering {
    type Tag = i8;
}

methods! { [] Converted<'_, 'f, 's>:
    fn from[U: Owned + From<T>, T: Owned](e, x: T) -> U { in_rust(e, "from", [x.to(), e.unit()], |x: T, (): ()| U::from(x)) }
    fn try_from[U: Owned + TryFrom<T, Error: Owned>, T: Owned](e, x: T) -> Result<U, U::Error> {
        in_rust(e, "try_from", [x.to(), e.unit()], |x: T, (): ()| U::try_from(x))
    }

    fn cast[U: Scalar + Int, T: Fieldless](e, x: T) -> U { e.cast::<U, T::Tag>(e.member(x.to(), 0).to::<T::Tag>()) }
}

/// The operands of an operator. A unary one has its own twice.
type Operands<'f, 's, 't, X, Y> = (Value<'f, 's, X>, Value<'f, 't, Y>);

macro_rules! choices {
    ($($name:ident [$($generics:tt)*] $choice:ident<$x:ty, $y:ty> => $ops:ident $(<$unsafe:ident>)?;)*) => {$(
        impl<$($generics)*> $choice<Operands<'_, '_, '_, $x, $y>, ()> {
            #[doc = concat!("Chooses [`", stringify!($ops), "`].")]
            pub fn $name<'b, 'f, 's, const UNSAFE: bool>(&self, ops: Ops<'b, 'f, 's, UNSAFE>) -> $ops<'b, 'f, 's, $($unsafe)?> {
                $ops(ops.0)
            }
        }
    )*};
}

choices! {
    arithmetic [X: Lanewise, Y: Lanewise] Pick<X, Y> => Ops<UNSAFE>;
    arithmetic [X: Lanewise, Y: Derived] Second<X, Y> => Overloaded;
    arithmetic [X: Derived, Y] Third<X, Y> => Overloaded;

    update [X: Lanewise, Y] Pick<X, Y> => Ops<UNSAFE>;
    update [X: Derived, Y] Second<X, Y> => Updating;
    update [X, Y] Third<X, Y> => Ops<UNSAFE>;

    comparison [X: Lanewise, Y: Lanewise] Pick<X, Y> => Ops<UNSAFE>;
    comparison [X: Elements, Y: Elements] Second<X, Y> => Elementwise;
    comparison [X, Y] Third<X, Y> => Comparing;

    conversion [X: Lanewise, Y] Pick<X, Y> => Ops<UNSAFE>;
    conversion [X: Members, Y] Second<X, Y> => Converted;
    conversion [X, Y] Third<X, Y> => Ops<UNSAFE>;
}

/// Holds for no type. Its result is then unknown, so no other error follows.
#[diagnostic::on_unimplemented(
    message = "this operator cannot be applied to a `{X}` and a `{Y}`",
    label = "it takes numbers, vectors, or a type of your own that implements it",
    note = "take the number out of an `Option` first, with `?`, `unwrap_or` or a pattern"
)]
pub trait Operates<X, Y> {
    /// The operations that there would be.
    type Operations;

    /// Those.
    fn operations() -> Self::Operations;
}

impl<X, Y> Fourth<Operands<'_, '_, '_, X, Y>, ()> {
    /// Chooses the error message.
    pub fn arithmetic<O: Operates<X, Y>>(&self, _: O) -> O::Operations {
        O::operations()
    }
}
