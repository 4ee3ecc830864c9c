//! Calls, and the coercions that Rust makes where it knows which type it wants.

use super::Ops;
use crate::types::{Args, HostFn, Params, Results, Shape, Type};
use crate::{Block, Element, FnPtr, Func, Row, Value, Var};
use idom_builder::engine::import_once;

/// A value that Rust would take as a `T`.
#[diagnostic::on_unimplemented(
    message = "expected a value of type `{T}`, found `{Self}`",
    label = "expected `{T}`"
)]
pub trait Coerce<'f, T> {
    /// Converts it.
    #[track_caller]
    fn coerce<'s>(self, block: &Block<'f, 's>) -> Value<'f, 's, T>;
}

macro_rules! coercions {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$value:ident, $block:ident| $coerce:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Coerce<'f, $to> for Value<'f, '_, $from> {
            fn coerce<'s>(self, $block: &Block<'f, 's>) -> Value<'f, 's, $to> {
                let $value = self;
                $coerce
            }
        }
    )*};
}

coercions! {
    [T] T => T, |value, b| b.value(value);
    [T: 'static] *mut T => *const T, |pointer, b| b.cast(pointer);
    ['a, T: Element] &'a mut T => &'a T, |reference, b| b.as_shared(reference);
    ['a, T: Element] &'a mut [T] => &'a [T], |slice, b| b.as_shared(slice);
    ['a, T: Element, const N: usize] &'a [T; N] => &'a [T], |array, b| b.as_slice(array);
    ['a, T: Element, const N: usize] &'a mut [T; N] => &'a mut [T], |array, b| b.as_slice(array);
    ['a, T: Element, const N: usize] &'a mut [T; N] => &'a [T],
        |array, b| b.as_shared(b.as_slice(array));
}

/// The tuple of a call's arguments, which fit the parameters `P`. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "this function takes `{P}`, but is given `{Self}`",
    label = "the number or the types of these arguments differ"
)]
pub trait Arguments<'f, P, Kind> {
    /// Converts each.
    #[track_caller]
    fn pass(self, block: &Block<'f, '_>) -> impl Args<'f, P>;
}

#[diagnostic::do_not_recommend]
impl<'f, T: Type, V: Coerce<'f, T>> Arguments<'f, T, ()> for (V,) {
    fn pass(self, block: &Block<'f, '_>) -> impl Args<'f, T> {
        self.0.coerce(block)
    }
}

macro_rules! untyped {
    ($($t:ident $u:ident $v:ident),*) => {
        #[allow(unused_variables)]
        #[diagnostic::do_not_recommend]
        impl<'f, $($t),*> Arguments<'f, Row, Row> for ($(Value<'f, '_, $t>,)*) {
            fn pass(self, block: &Block<'f, '_>) -> impl Args<'f, Row> {
                let ($($v,)*) = self;
                [$(block.value($v).into_dyn()),*]
            }
        }
    };
}

macro_rules! tuple {
    ($($t:ident $u:ident $v:ident),*) => {
        untyped!($($t $u $v),*);

        #[allow(unused_variables, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<'f, $($t: Type, $u: Coerce<'f, $t>),*> Arguments<'f, ($($t,)*), ()> for ($($u,)*) {
            fn pass(self, block: &Block<'f, '_>) -> impl Args<'f, ($($t,)*)> {
                let ($($v,)*) = self;
                ($($v.coerce(block),)*)
            }
        }
    };
}

tuple!();
untyped!(A A2 a);
for_each_tuple!(tuple);

#[diagnostic::do_not_recommend]
impl<'f> Arguments<'f, Row, Row> for (Vec<Value<'f, '_>>,) {
    fn pass(self, _: &Block<'f, '_>) -> impl Args<'f, Row> {
        self.0
    }
}

/// What generated code can call. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "generated code cannot call `{Self}` here",
    label = "not a function that can be called here",
    note = "it calls a `Func`, or a safe Rust function or closure that is `Clone + Send + Sync + 'static`, takes scalars, vectors, references and slices, and returns scalars and vectors",
    note = "a function pointer of the generated code is called inside `unsafe`",
    note = "to call it while generating, write `host!(...)`"
)]
pub trait Callee<'f, Kind, const UNSAFE: bool> {
    /// The parameters.
    type Params;
    /// The results.
    type Results: Shape;

    /// Emits the call. An import takes `name`.
    #[track_caller]
    fn call<'s>(
        &self,
        block: &Block<'f, 's>,
        name: &'static str,
        args: impl Args<'f, Self::Params>,
    ) -> <Self::Results as Shape>::Values<'f, 's>;
}

macro_rules! callees {
    ($([$($generics:tt)*] $callee:ty: $kind:ty, $unsafe:tt,
        |$this:ident, $block:ident, $name:pat_param, $args:ident| $call:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Callee<'f, $kind, $unsafe> for $callee {
            type Params = P;
            type Results = R;

            fn call<'s>(
                &self,
                $block: &Block<'f, 's>,
                $name: &'static str,
                $args: impl Args<'f, P>,
            ) -> R::Values<'f, 's> {
                let $this = self;
                $call
            }
        }
    )*};
}

callees! {
    [P, R: Shape, const UNSAFE: bool] Func<P, R>: (), UNSAFE, |func, b, _, args| b.call(*func, args);
    [P, R: Shape, const UNSAFE: bool] &Func<P, R>: (), UNSAFE, |func, b, _, args| b.call(**func, args);
    [P: Params, R: Results, F: HostFn<P, R> + Clone, const UNSAFE: bool] F: (P, R), UNSAFE,
        |function, b, name, args| b.call(import_once(b.module(), name, function.clone()), args);
    [P: Params + 'static, R: Results + 'static] Value<'f, '_, FnPtr<P, R>>: (), true,
        |pointer, b, _, args| b.call_indirect(*pointer, args);
    [P: Params + 'static, R: Results + 'static] Var<'f, '_, FnPtr<P, R>>: (), true,
        |pointer, b, _, args| b.call_indirect(*pointer, args);
}

impl<'f, 's, const UNSAFE: bool> Ops<'_, 'f, 's, UNSAFE> {
    /// `callee(args)`.
    #[track_caller]
    pub fn call<Kind, ArgsKind, C: Callee<'f, Kind, UNSAFE>>(
        self,
        callee: &C,
        name: &'static str,
        args: impl Arguments<'f, C::Params, ArgsKind>,
    ) -> <C::Results as Shape>::Values<'f, 's> {
        callee.call(self.0, name, args.pass(self.0))
    }

    /// `value`, where the source says that it is a `T`.
    #[track_caller]
    pub fn ascribe<T>(self, value: impl Coerce<'f, T>) -> Value<'f, 's, T> {
        value.coerce(self.0)
    }
}
