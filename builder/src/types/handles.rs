//! Handles to the parts of a function that is being built.

use super::{Dyn, Static};
use crate::draft::VarId;
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{BlockId, InstId, Ty};
use std::fmt;
use std::marker::PhantomData;

/// Invariant in the function's brand `'f`, covariant in the scope `'s`.
///
/// Were `'f` covariant, an outer function's brand would shrink to an inner one's, and this would
/// compile:
///
/// ```compile_fail
/// # use idom_builder::Module;
/// let module = Module::new();
/// module.define(module.declare::<i64, i64>("outer"), |b, x, ret| {
///     let inner = module.declare::<(), i64>("inner");
///     module.define(inner, |b, (), ret| b.jump(ret, x)).unwrap();
///     b.jump(ret, x)
/// });
/// ```
pub(crate) type Marker<'f, 's, T> = PhantomData<(fn(&'f ()) -> &'f (), &'s (), fn() -> T)>;

/// As [`Marker`], but contravariant in `'f`, so that rustc refuses the program above with one error
/// rather than two. A block is still invariant, so it takes a handle only if its own brand outlives
/// the handle's. Each brand is bound by a `for<'f>` of its own, and so outlives no other.
type HandleMarker<'f, 's, T> = PhantomData<(fn(&'f ()), &'s (), fn() -> T)>;

/// A value with no brand, scope or Rust type.
///
/// With the type `Never` it may also be no instruction yet: a placeholder, or a `Dyn` literal that
/// takes its type from each use.
#[derive(Clone, Copy, Debug)]
pub struct Raw {
    pub(crate) id: InstId,
    pub(crate) ty: Ty,
}

impl Raw {
    pub(crate) const PLACEHOLDER: Raw = Raw { id: InstId::NONE, ty: Ty::Never };
}

/// A value of function `'f`, usable while scope `'s` is open.
///
/// It keeps the borrow of its arm or loop body alive. So if it can be named at all, its definition
/// dominates the block that is being filled:
///
/// ```compile_fail,E0505
/// # use idom_builder::Module;
/// # let module = Module::new();
/// module.define(module.declare::<i64, i64>("f"), |mut b, x, ret| {
///     let (mut cond, join) = b.if_(b.lt(x, 0));
///     let then = cond.then();
///     let doubled = then.add(x, x);
///     then.jump(join, ());
///     cond.end();
///     b.jump(ret, doubled) // not computed when `x >= 0`
/// });
/// ```
pub struct Value<'f, 's, T = Dyn>(pub(crate) Raw, HandleMarker<'f, 's, T>);

/// A block to jump to, with parameters of shape `S`, usable while scope `'s` is open.
pub struct Label<'f, 's, S = ()>(pub(crate) BlockId, HandleMarker<'f, 's, S>);

/// A mutable variable, usable while scope `'s` is open. As an operand it is read on the spot.
pub struct Var<'f, 's, T = Dyn>(pub(crate) VarId, HandleMarker<'f, 's, T>);

macro_rules! handles {
    ($($name:ident($inner:ty))*) => {$(
        impl<T> $name<'_, '_, T> {
            #[inline]
            pub(crate) fn new(inner: $inner) -> Self {
                Self(inner, PhantomData)
            }
        }

        impl<T> Copy for $name<'_, '_, T> {}

        impl<T> Clone for $name<'_, '_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> fmt::Debug for $name<'_, '_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    )*};
}

handles!(Value(Raw) Label(BlockId) Var(VarId));

impl<'f, 's, T> Value<'f, 's, T> {
    /// The IR type. It is [`Ty::Never`] for a placeholder, and for a [`Dyn`] literal.
    #[inline]
    pub fn ty(self) -> Ty {
        self.0.ty
    }

    /// The same value as a [`Dyn`], whose type the seal checks instead of rustc.
    #[inline]
    #[must_use]
    pub fn into_dyn(self) -> Value<'f, 's, Dyn> {
        Value::new(self.0)
    }
}

impl<'f, 's> Value<'f, 's, Dyn> {
    /// The same value as a `T`. An integer may take either sign.
    ///
    /// # Errors
    /// If it has another type.
    #[inline]
    #[track_caller]
    pub fn typed<T: Static>(self) -> Result<Value<'f, 's, T>, Error> {
        if self.ty() == T::ty() || self.ty() == Ty::Never {
            return Ok(Value::new(self.0));
        }
        Err(misused(self.ty(), T::ty()))
    }
}

#[cold]
#[track_caller]
fn misused(found: Ty, wanted: Ty) -> Error {
    let message = format!("a value of type `{found}` is used as `{wanted}`");
    Report::new(ErrorKind::TypeMismatch, message).note("at", std::panic::Location::caller()).into()
}

impl<'f, 's, T> Var<'f, 's, T> {
    /// The same variable as a [`Dyn`], whose type the seal checks instead of rustc.
    #[must_use]
    pub fn into_dyn(self) -> Var<'f, 's, Dyn> {
        Var::new(self.0)
    }
}
