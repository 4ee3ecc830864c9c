//! Lists of types: what a label or a function takes or gives.

use super::private::{Builtin, Sealed, Token};
use super::{Dyn, Plain, Raw, Static, Type, Value};
use crate::ir::Ty;

/// Any number of [`Dyn`] values.
#[derive(Clone, Copy, Debug)]
pub enum Row {}

/// What a label or a function takes or gives: `()`, one [`Type`], a tuple of up to 12, or a [`Row`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type of generated code, or a tuple of such types"
)]
pub trait Shape: Sealed {
    /// The handles: `()`, one [`Value`], a tuple of them, or a `Vec`.
    type Values<'f, 's>;

    #[doc(hidden)]
    const IS_ROW: bool = false;

    /// The types, with `Never` for a `Dyn`.
    #[doc(hidden)]
    fn types() -> impl AsRef<[Ty]> + IntoIterator<Item = Ty>;

    #[doc(hidden)]
    fn wrap<'f, 's>(_: Token, raws: impl Iterator<Item = Raw>) -> Self::Values<'f, 's>;
}

/// The parameters of a function that rustc checks: `()`, one [`Static`] type, or a tuple of 2 to 12.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot take `{Self}`",
    note = "parameters are `()`, one type, or a tuple of 2 to 12; each is a `bool`, a number, a vector, a raw pointer, a reference or a slice"
)]
pub trait Params: Shape {}

/// The results of a function that rustc checks: `()`, one [`Plain`] type, or a tuple of 2 to 12.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot return `{Self}`",
    note = "results are `()`, one type, or a tuple of 2 to 12; each is a `bool`, a number, a vector or a raw pointer"
)]
pub trait Results: Params + Copy + Builtin {
    /// A type with room for the words of all the results.
    #[doc(hidden)]
    type ResultBuffer: Copy;

    #[doc(hidden)]
    fn store(self, put: &mut impl FnMut(u64));

    #[doc(hidden)]
    fn load(next: &mut impl FnMut() -> u64) -> Self;
}

impl Sealed for Row {}

impl Shape for Row {
    type Values<'f, 's> = Vec<Value<'f, 's, Dyn>>;
    const IS_ROW: bool = true;

    fn types() -> impl AsRef<[Ty]> + IntoIterator<Item = Ty> {
        []
    }

    #[inline]
    fn wrap<'f, 's>(_: Token, raws: impl Iterator<Item = Raw>) -> Self::Values<'f, 's> {
        raws.map(Value::new).collect()
    }
}

impl<T: Type> Shape for T {
    type Values<'f, 's> = Value<'f, 's, T>;

    #[inline]
    fn types() -> impl AsRef<[Ty]> + IntoIterator<Item = Ty> {
        [T::known_ty().unwrap_or(Ty::Never)]
    }

    #[inline]
    fn wrap<'f, 's>(_: Token, mut raws: impl Iterator<Item = Raw>) -> Self::Values<'f, 's> {
        Value::new(raws.next().unwrap_or(Raw::PLACEHOLDER))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Static> Params for T {}

#[diagnostic::do_not_recommend]
impl<T: Plain> Results for T {
    type ResultBuffer = T::WordBuffer;

    #[inline]
    fn store(self, put: &mut impl FnMut(u64)) {
        self.put_words(put);
    }

    #[inline]
    fn load(next: &mut impl FnMut() -> u64) -> T {
        T::take_words(next)
    }
}

/// Calls a macro for 0 and for 2 to 12 members, each as `Type OtherType value`.
macro_rules! for_each_arity {
    ($each:ident) => {
        $each!();
        $crate::types::for_each_arity!($each: A OA a, B OB b; C OC c, D OD d, E OE e, F OF f, G OG g,
            H OH h, I OI i, J OJ j, K OK k, L OL l,);
    };
    ($each:ident: $($t:ident $o:ident $v:ident),*;) => {
        $each!($($t $o $v),*);
    };
    ($each:ident: $($t:ident $o:ident $v:ident),*; $nt:ident $no:ident $nv:ident, $($rest:tt)*) => {
        $each!($($t $o $v),*);
        $crate::types::for_each_arity!($each: $($t $o $v,)* $nt $no $nv; $($rest)*);
    };
}
pub(crate) use for_each_arity;

macro_rules! shape {
    ($($t:ident $o:ident $v:ident),*) => {
        impl<$($t: Type),*> Sealed for ($($t,)*) {}
        impl<$($t),*> Builtin for ($($t,)*) {}

        #[allow(unused, clippy::unused_unit)]
        impl<$($t: Type),*> Shape for ($($t,)*) {
            type Values<'f, 's> = ($(Value<'f, 's, $t>,)*);

            #[inline]
            fn types() -> impl AsRef<[Ty]> + IntoIterator<Item = Ty> {
                [$($t::known_ty().unwrap_or(Ty::Never)),*]
            }

            #[inline]
            fn wrap<'f, 's>(token: Token, mut raws: impl Iterator<Item = Raw>) -> Self::Values<'f, 's> {
                ($($t::wrap(token, &mut raws),)*)
            }
        }
    };
}

macro_rules! signature {
    ($($t:ident $o:ident $v:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($t: Static),*> Params for ($($t,)*) {}

        #[allow(unused, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<$($t: Plain),*> Results for ($($t,)*) {
            type ResultBuffer = ($($t::WordBuffer,)*);

            #[inline]
            fn store(self, put: &mut impl FnMut(u64)) {
                let ($($v,)*) = self;
                $($v.put_words(put);)*
            }

            #[inline]
            fn load(next: &mut impl FnMut() -> u64) -> Self {
                ($($t::take_words(next),)*)
            }
        }
    };
}

shape!(A OA a);
for_each_arity!(shape);
for_each_arity!(signature);
