//! Calls and tail calls, and the coercions that Rust makes where it knows which type it wants.

use super::Ops;
use crate::types::{Args, HostFn, Params, Results, Shape, Type};
use crate::{Block, Element, FnPtr, Func, Label, Row, Value, Var, WithRoots};
use idom_builder::engine::import_once;
use std::marker::PhantomData;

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
    fn pass<'s>(self, block: &Block<'f, 's>) -> impl Args<'f, P> + use<'f, 's, Self, P, Kind>;
}

#[diagnostic::do_not_recommend]
impl<'f, T: Type, V: Coerce<'f, T>> Arguments<'f, T, ()> for (V,) {
    fn pass<'s>(self, block: &Block<'f, 's>) -> impl Args<'f, T> + use<'f, 's, T, V> {
        self.0.coerce(block)
    }
}

macro_rules! untyped {
    ($($t:ident $u:ident $v:ident),*) => {
        #[allow(unused_variables, refining_impl_trait)]
        #[diagnostic::do_not_recommend]
        impl<'f, $($t),*> Arguments<'f, Row, Row> for ($(Value<'f, '_, $t>,)*) {
            fn pass<'s>(self, block: &Block<'f, 's>) -> impl Args<'f, Row> + use<'f, 's, $($t),*> {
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
            fn pass<'s>(
                self,
                block: &Block<'f, 's>,
            ) -> impl Args<'f, ($($t,)*)> + use<'f, 's, $($t, $u),*> {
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
impl<'f, 'v> Arguments<'f, Row, Row> for (Vec<Value<'f, 'v>>,) {
    fn pass<'s>(self, _: &Block<'f, 's>) -> impl Args<'f, Row> + use<'f, 'v, 's> {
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

    /// The same with a handler.
    #[track_caller]
    fn try_call<'s>(
        &self,
        block: &mut Block<'f, 's>,
        name: &'static str,
        args: impl Args<'f, Self::Params>,
        handler: Label<'f, '_, (u32, i64)>,
    ) -> <Self::Results as Shape>::Values<'f, 's>;

    /// Ends `block` with a tail call.
    #[track_caller]
    fn tail_call(
        &self,
        block: Block<'f, '_>,
        name: &'static str,
        args: impl Args<'f, Self::Params>,
    );
}

macro_rules! callees {
    ($([$($generics:tt)*] $callee:ty: $kind:ty, $unsafe:tt, $(where ($($bound:tt)*))?
        |$this:ident, $block:ident, $name:pat_param| $call:ident | $try_call:ident | $tail_call:ident ($target:expr);)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Callee<'f, $kind, $unsafe> for $callee $(where $($bound)*)? {
            type Params = P;
            type Results = R;

            fn call<'s>(
                &self,
                $block: &Block<'f, 's>,
                $name: &'static str,
                args: impl Args<'f, P>,
            ) -> R::Values<'f, 's> {
                let $this = self;
                $block.$call($target, args)
            }

            fn try_call<'s>(
                &self,
                $block: &mut Block<'f, 's>,
                $name: &'static str,
                args: impl Args<'f, P>,
                handler: Label<'f, '_, (u32, i64)>,
            ) -> R::Values<'f, 's> {
                let $this = self;
                let target = $target;
                $block.$try_call(target, args, handler)
            }

            fn tail_call(&self, $block: Block<'f, '_>, $name: &'static str, args: impl Args<'f, P>) {
                let $this = self;
                let target = $target;
                $block.$tail_call(target, args);
            }
        }
    )*};
}

callees! {
    [P, R: Shape, const UNSAFE: bool] Func<P, R>: (), UNSAFE,
        |func, b, _| call | try_call | tail_call(*func);
    [P, R: Shape, const UNSAFE: bool] &Func<P, R>: (), UNSAFE,
        |func, b, _| call | try_call | tail_call(**func);
    [P: Params, R: Results, F: HostFn<P, R> + Clone, const UNSAFE: bool] F: (P, R), UNSAFE,
        |function, b, name| call | try_call | tail_call(import_once(b.module(), name, function.clone()));
    [P: Params, R: Results, F: Clone, const UNSAFE: bool] F: WithRoots<(P, R)>, UNSAFE,
        where (WithRoots<F>: HostFn<P, R>)
        |function, b, name| call | try_call | tail_call(import_once(b.module(), name, WithRoots(function.clone())));
    [P: Params + 'static, R: Results + 'static] Value<'f, '_, FnPtr<P, R>>: (), true,
        |pointer, b, _| call_indirect | try_call_indirect | tail_call_indirect(*pointer);
    [P: Params + 'static, R: Results + 'static] Var<'f, '_, FnPtr<P, R>>: (), true,
        |pointer, b, _| call_indirect | try_call_indirect | tail_call_indirect(*pointer);
}

/// Results that a function which returns `S` can leave to a tail call. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "`become` needs a function that returns `{S}`, but this one returns `{Self}`",
    label = "returns `{Self}`",
    note = "a tail call's results go straight to the caller; to convert them, call it and `return`"
)]
pub trait SameResults<S, Kind> {}

#[diagnostic::do_not_recommend]
impl<S> SameResults<S, ()> for S {}

/// The seal compares these.
#[diagnostic::do_not_recommend]
impl<S> SameResults<S, Row> for Row {}

/// The results `R` of a function that was tail-called.
#[derive(Debug)]
pub struct TailResults<R>(PhantomData<R>);

/// Has rustc compare them with what the function's return label takes. That comes first, so that
/// rustc does not infer it from the results.
pub fn same_results<S, Kind>(_: Label<'_, '_, S>, _: TailResults<impl SameResults<S, Kind>>) {}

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

    /// `become callee(args)`. What follows is unreachable.
    #[track_caller]
    pub fn tail_call<Kind, ArgsKind, C: Callee<'f, Kind, UNSAFE>>(
        self,
        callee: &C,
        name: &'static str,
        args: impl Arguments<'f, C::Params, ArgsKind>,
    ) -> TailResults<C::Results> {
        let args = args.pass(self.0);
        callee.tail_call(self.0.take(), name, args);
        TailResults(PhantomData)
    }

    /// `value`, where the source says that it is a `T`.
    #[track_caller]
    pub fn ascribe<T>(self, value: impl Coerce<'f, T>) -> Value<'f, 's, T> {
        value.coerce(self.0)
    }
}
