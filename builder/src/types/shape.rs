//! Lists of types: what a label or a function takes or gives.

use super::private::{Sealed, Token};
use super::{Dyn, Flat, NotResult, Owned, Parameter, Raw, Repr, Static, Tuple, Type, Value};
use crate::build::Block;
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

    #[doc(hidden)]
    const IS_TUPLE: bool = false;

    #[doc(hidden)]
    const HAS_AGGREGATES: bool;

    /// The types of the leaves, with `Never` for a `Dyn`.
    #[doc(hidden)]
    fn types() -> impl AsRef<[Ty]>;

    /// The leaves of each member.
    #[doc(hidden)]
    fn reprs() -> Vec<Repr>;

    #[doc(hidden)]
    fn wrap<'f, 's>(
        _: Token,
        block: &Block<'f, '_>,
        raws: impl Iterator<Item = Raw>,
    ) -> Self::Values<'f, 's>;
}

/// The parameters of a function that rustc checks: `()`, one [`Static`] type, or a tuple of 2 to 12
/// [`Parameter`]s. One parameter that is a tuple is written `((A, B),)`.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot take `{Self}`",
    note = "parameters are `()`, one type, or a tuple of 2 to 12; each is a scalar, a vector, a reference, a slice, or an aggregate that borrows nothing"
)]
pub trait Params: Shape {}

/// What a generated function that rustc checks can return: any type that borrows nothing.
#[diagnostic::on_unimplemented(
    message = "a generated function cannot return `{Self}`",
    note = "it returns scalars, vectors, and aggregates of those, but no reference or slice"
)]
pub trait Returns: Shape + Owned {}

/// The results that an import or a function pointer can have: any type of [`Returns`] that is `Copy`
/// and is not a `Result`.
#[diagnostic::on_unimplemented(
    message = "a function cannot return `{Self}` here",
    note = "results are scalars, vectors, and `Copy` aggregates of those; a `Result` must stand inside a tuple"
)]
pub trait Results: Params + Returns + Copy + NotResult {}

#[diagnostic::do_not_recommend]
impl<T: Shape + Owned> Returns for T {}

#[diagnostic::do_not_recommend]
impl<T: Params + Copy + NotResult> Results for T {}

/// The types of a shape's leaves. Only one with an aggregate takes the heap.
enum Leaves<const N: usize> {
    OneEach([Ty; N]),
    Spread(Vec<Ty>),
}

impl<const N: usize> Leaves<N> {
    #[inline]
    fn of<S: Shape>(members: [Ty; N]) -> Leaves<N> {
        if !S::HAS_AGGREGATES {
            return Leaves::OneEach(members);
        }
        let mut types = Vec::new();
        S::reprs().iter().for_each(|repr| repr.push_types(&mut types));
        Leaves::Spread(types)
    }
}

impl<const N: usize> AsRef<[Ty]> for Leaves<N> {
    #[inline]
    fn as_ref(&self) -> &[Ty] {
        match self {
            Leaves::OneEach(types) => types,
            Leaves::Spread(types) => types,
        }
    }
}

/// The member whose leaves come next.
#[inline]
fn member<'f, 's, T: Flat>(
    block: &Block<'f, '_>,
    raws: &mut impl Iterator<Item = Raw>,
) -> Value<'f, 's, T> {
    Value::new(match T::IS_AGGREGATE {
        true => block.gather_group(T::flat_repr(), raws),
        false => raws.next().unwrap_or(Raw::PLACEHOLDER),
    })
}

impl Sealed for Row {}

impl Shape for Row {
    type Values<'f, 's> = Vec<Value<'f, 's, Dyn>>;
    const IS_ROW: bool = true;
    const HAS_AGGREGATES: bool = false;

    fn types() -> impl AsRef<[Ty]> {
        []
    }

    fn reprs() -> Vec<Repr> {
        Vec::new()
    }

    #[inline]
    fn wrap<'f, 's>(
        _: Token,
        _: &Block<'f, '_>,
        raws: impl Iterator<Item = Raw>,
    ) -> Self::Values<'f, 's> {
        raws.map(Value::new).collect()
    }
}

impl<T: Type> Shape for T {
    type Values<'f, 's> = Value<'f, 's, T>;
    const HAS_AGGREGATES: bool = T::IS_AGGREGATE;

    #[inline]
    fn types() -> impl AsRef<[Ty]> {
        Leaves::of::<T>([T::flat_ty()])
    }

    fn reprs() -> Vec<Repr> {
        vec![T::flat_repr().alone()]
    }

    #[inline]
    fn wrap<'f, 's>(
        _: Token,
        block: &Block<'f, '_>,
        mut raws: impl Iterator<Item = Raw>,
    ) -> Self::Values<'f, 's> {
        member(block, &mut raws)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Static> Params for T {}

#[diagnostic::do_not_recommend]
impl<T: Tuple + Parameter> Params for (T,) {}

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
        #[allow(unused, clippy::unused_unit)]
        impl<$($t: Flat),*> Shape for ($($t,)*) {
            type Values<'f, 's> = ($(Value<'f, 's, $t>,)*);
            const IS_TUPLE: bool = true;
            const HAS_AGGREGATES: bool = false $(|| $t::IS_AGGREGATE)*;

            #[inline]
            fn types() -> impl AsRef<[Ty]> {
                Leaves::of::<Self>([$($t::flat_ty()),*])
            }

            fn reprs() -> Vec<Repr> {
                vec![$($t::flat_repr().alone()),*]
            }

            #[inline]
            fn wrap<'f, 's>(
                _: Token,
                block: &Block<'f, '_>,
                mut raws: impl Iterator<Item = Raw>,
            ) -> Self::Values<'f, 's> {
                ($(member::<$t>(block, &mut raws),)*)
            }
        }
    };
}

macro_rules! signature {
    ($($t:ident $o:ident $v:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($t: Parameter),*> Params for ($($t,)*) {}
    };
}

shape!(A OA a);
for_each_arity!(shape);
for_each_arity!(signature);
