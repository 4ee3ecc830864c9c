//! Calls and tail calls, and the coercions that Rust makes where it knows which type it wants.

use super::Ops;
use super::pick::{Fourth, Pick, Second, Third};
use super::places::Sequence;
use super::values::{Any, Emitter, Retype};
use crate::types::{HostFn, Lanewise, Params, Results, Returns, Shape, Type};
use crate::{Block, FnPtr, Func, Label, Row, Signature, Value, Var, WithRoots};
use idom_builder::engine::{Flat, Tuple, ValueFn, import_once, import_value_once};
use std::marker::PhantomData;

/// A value that Rust would take as a `T`.
#[diagnostic::on_unimplemented(
    message = "expected a value of type `{T}`, found `{Self}`",
    label = "expected `{T}`"
)]
pub trait Coerce<'f, T> {
    /// Converts it.
    fn coerce(self, e: &mut Emitter<'_, 'f>) -> Any<'f>;
}

/// A slice `S` that is all of an array, a byte string or a Rust table, so that its length is known.
#[derive(Debug)]
pub struct Whole<'f, 's, S>(Value<'f, 's, S>);

/// An element of a Rust array that a `for` runs over. It passes as a copy or as a reference.
#[derive(Debug)]
pub struct Item<'f, 's, T>(Value<'f, 's, T>);

/// An argument, whatever it may pass as.
pub trait Given<'f> {
    /// Its value.
    fn value(self) -> Any<'f>;
}

macro_rules! given {
    ($($given:ident $value:pat => $inner:ident),*) => {$(
        impl<'f, T> Given<'f> for $given<'f, '_, T> {
            fn value(self) -> Any<'f> {
                let $value = self;
                $inner.to()
            }
        }
    )*};
}

given!(Value value => value, Whole Whole(slice) => slice, Item Item(item) => item);

macro_rules! coercions {
    ($given:ident: $([$($generics:tt)*] $from:ty => $to:ty, |$value:ident, $e:pat_param| $coerce:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Coerce<'f, $to> for $given<'f, '_, $from> {
            fn coerce(self, $e: &mut Emitter<'_, 'f>) -> Any<'f> {
                let $value = Given::value(self);
                $coerce
            }
        }
    )*};
}

coercions! { Value:
    [T] T => T, |value, _| value;
    [T: 'static] *mut T => *const T, |pointer, _| pointer;
    ['a, T: ?Sized] &'a mut T => &'a T, |reference, e| e.shared(reference);
    ['a, T, const N: usize] &'a [T; N] => &'a [T], |array, e| e.sequence(array);
    ['a, T, const N: usize] &'a mut [T; N] => &'a mut [T], |array, e| e.sequence(array);
    ['a, T, const N: usize] &'a mut [T; N] => &'a [T], |array, e| shared_slice(e, array);
}

coercions! { Whole:
    ['a, S: Sequence] S => &'a [S::Item], |slice, e| e.shared(slice);
    ['a, T] &'a mut [T] => &'a mut [T], |slice, _| slice;
    ['a, S: Sequence, const N: usize] S => &'a [S::Item; N], |slice, e| {
        let slice = e.shared(slice);
        array_of(e, slice, N)
    };
    ['a, T, const N: usize] &'a mut [T] => &'a mut [T; N], |slice, e| array_of(e, slice, N);
    [T, const N: usize] &[T] => [T; N], |slice, e| {
        let array = array_of(e, slice, N);
        e.get(array)
    };
}

coercions! { Item:
    [T] T => T, |item, _| item;
    ['a, T] &'a mut T => &'a T, |item, e| e.shared(item);
    ['a, T, const N: usize] &'a [T; N] => &'a [T], |item, e| e.sequence(item);
    ['a, T, const N: usize] &'a mut [T; N] => &'a [T], |item, e| shared_slice(e, item);
    ['a, T, const N: usize] &'a mut [T; N] => &'a mut [T], |item, e| e.sequence(item);
    ['a, T] T => &'a T, |item, e| e.borrow(item);
    ['a, T, const N: usize] [T; N] => &'a [T], |item, e| e.sequence(e.borrow(item));
}

fn shared_slice<'f>(e: &mut Emitter<'_, 'f>, array: Any<'f>) -> Any<'f> {
    let array = e.shared(array);
    e.sequence(array)
}

fn array_of<'f>(e: &mut Emitter<'_, 'f>, slice: Any<'f>, wanted: usize) -> Any<'f> {
    match e.known_length(slice) {
        Some(len) if len == wanted as u64 => e.array_place(slice, wanted),
        Some(len) => e.refuse(
            format!("expected an array of {wanted} elements, found one of {len}"),
            "borrow a part, and use `try_into`",
        ),
        None => e.refuse(
            format!("expected an array of {wanted} elements, found a slice"),
            "convert it with `try_into`",
        ),
    }
}

// What may be a whole array, on its way to a parameter or a field.
impl<T: Lanewise> Pick<Value<'_, '_, T>, ()> {
    /// It is not.
    pub fn whole<V>(&self, value: V) -> V {
        value
    }
}

impl<'a, T> Second<Value<'_, '_, &'a [T]>, ()> {
    /// It may pass as an array too.
    pub fn whole<'f, 's>(&self, slice: Value<'f, 's, &'a [T]>) -> Whole<'f, 's, &'a [T]> {
        Whole(slice)
    }
}

impl<'a, T> Second<Value<'_, '_, &'a mut [T]>, ()> {
    /// The same.
    pub fn whole<'f, 's>(&self, slice: Value<'f, 's, &'a mut [T]>) -> Whole<'f, 's, &'a mut [T]> {
        Whole(slice)
    }
}

impl<X> Third<X, ()> {
    /// It is not.
    pub fn whole(&self, value: X) -> X {
        value
    }
}

// A closure's parameter on its way there. That of `filter` has one `&` more than most functions take.
impl<T: Lanewise> Pick<Value<'_, '_, T>, ()> {
    /// It has none.
    pub fn collapse<V>(&self, _: &mut Block<'_, '_>, value: V) -> V {
        value
    }
}

impl<T: Lanewise> Second<Value<'_, '_, &T>, ()> {
    /// It has one.
    pub fn collapse<V>(&self, _: &mut Block<'_, '_>, value: V) -> V {
        value
    }
}

impl<'a, T: ?Sized> Third<Value<'_, '_, &&'a T>, ()> {
    /// It has two.
    #[track_caller]
    pub fn collapse<'f, 's>(
        &self,
        b: &mut Block<'f, 's>,
        value: Value<'f, '_, &&'a T>,
    ) -> Value<'f, 's, &'a T> {
        Emitter::new(b).view(value.to()).into_scope()
    }
}

impl<X> Fourth<X, ()> {
    /// It is something else.
    pub fn collapse(&self, _: &mut Block<'_, '_>, value: X) -> X {
        value
    }
}

/// The tuple of a call's arguments, which fit the parameters `P`. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "this function takes `{P}`, but is given `{Self}`",
    label = "the number or the types of these arguments differ"
)]
pub trait Arguments<'f, P, Kind> {
    /// The leaves of all.
    fn pass(self, e: &mut Emitter<'_, 'f>) -> Vec<Any<'f>>;
}

macro_rules! arguments {
    ($([$($generics:tt)*] $args:ty => $params:ty: $kind:ty, |$given:pat_param, $e:ident| $members:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Arguments<'f, $params, $kind> for $args {
            fn pass(self, $e: &mut Emitter<'_, 'f>) -> Vec<Any<'f>> {
                let $given = self;
                let members = $members;
                $e.spread(&members, <$params as Shape>::reprs())
            }
        }
    )*};
}

arguments! {
    [T: Type, V: Coerce<'f, T>] (V,) => T: (), |(only,), e| [only.coerce(e)];
    [T: Tuple] (Value<'f, '_, T>,) => (T,): (), |(only,), e| [only.to()];
    [T: Type] (Value<'f, '_, T>,) => Row: Row, |(only,), e| [only.to()];
    [S] (Whole<'f, '_, S>,) => Row: Row, |(only,), e| [only.value()];
    [T] (Item<'f, '_, T>,) => Row: Row, |(only,), e| [only.value()];
    [] (Value<'f, '_, Row>,) => Row: u8, |(row,), e| e.members(row.to());
}

macro_rules! tuple {
    ($($t:ident $u:ident $v:ident),*) => {
        arguments! {
            [$($t: Flat, $u: Coerce<'f, $t>),*] ($($u,)*) => ($($t,)*): (), |($($v,)*), emitter| [$($v.coerce(emitter)),*];
            [$($t: Given<'f>),*] ($($t,)*) => Row: Row, |($($v,)*), emitter| [$($v.value()),*];
            // One parameter whose type is an alias of a tuple is its members.
            [$($t: Flat),*] (Value<'f, '_, ($($t,)*)>,) => ($($t,)*): u8, |(tuple,), e| e.members(tuple.to());
        }
    };
}

tuple!();
for_each_tuple!(tuple);

/// Where a call goes.
#[derive(Debug)]
pub enum Destination<'f> {
    /// To a function of the module.
    Direct(Func),
    /// To an address.
    Indirect(Signature, Any<'f>),
}

/// What generated code can call. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "generated code cannot call `{Self}` here",
    label = "not a function that can be called here",
    note = "it calls a `Func`, or a safe Rust function or closure that is `Clone + Send + Sync + 'static`, takes values of generated code, and returns no reference",
    note = "a function pointer of the generated code is called inside `unsafe`",
    note = "to call it while generating, write `host!(...)`"
)]
pub trait Callee<'f, Kind, const UNSAFE: bool> {
    /// The parameters.
    type Params;
    /// The results.
    type Results: Shape;

    /// Finds it. An import takes `name`.
    #[track_caller]
    fn destination(&self, block: &Block<'f, 'f>, name: &'static str) -> Destination<'f>;
}

/// A Rust function whose `Result` is a value, or whose result is not `Copy`.
#[derive(Debug)]
pub struct ForValue<'a, F>(&'a F);

macro_rules! callees {
    ($([$($generics:tt)*] $callee:ty: $kind:ty, $unsafe:tt, $(where ($($bound:tt)*))?
        |$this:ident, $block:ident, $name:pat_param| $destination:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Callee<'f, $kind, $unsafe> for $callee $(where $($bound)*)? {
            type Params = P;
            type Results = R;

            fn destination(&self, $block: &Block<'f, 'f>, $name: &'static str) -> Destination<'f> {
                let $this = self;
                $destination
            }
        }
    )*};
}

fn direct<'f, P, R>(func: Func<P, R>) -> Destination<'f> {
    Destination::Direct(func.into_dyn())
}

fn indirect<'f, P: Shape, R: Shape>(pointer: Value<'f, 'f, FnPtr<P, R>>) -> Destination<'f> {
    Destination::Indirect(Signature::new(P::types().as_ref(), R::types().as_ref()), pointer.to())
}

callees! {
    [P, R: Shape, const UNSAFE: bool] Func<P, R>: (), UNSAFE, |func, _b, _| direct(*func);
    [P, R: Shape, const UNSAFE: bool] &Func<P, R>: (), UNSAFE, |func, _b, _| direct(**func);
    [P: Params, R: Results, F: HostFn<P, R> + Clone, const UNSAFE: bool] F: (P, R), UNSAFE,
        |function, b, name| direct(import_once(b.module(), name, function.clone()));
    [P: Params, R: Results, F: Clone, const UNSAFE: bool] F: WithRoots<(P, R)>, UNSAFE,
        where (WithRoots<F>: HostFn<P, R>)
        |function, b, name| direct(import_once(b.module(), name, WithRoots(function.clone())));
    [P: Params, R: Returns, F: ValueFn<P, R> + Clone, const UNSAFE: bool] ForValue<'_, F>: [(P, R); 1], UNSAFE,
        |function, b, name| direct(import_value_once(b.module(), name, function.0.clone()));
    [P: Params + 'static, R: Results + 'static] Value<'f, '_, FnPtr<P, R>>: (), true,
        |pointer, b, _| indirect(b.value(*pointer));
    [P: Params + 'static, R: Results + 'static] Var<'f, '_, FnPtr<P, R>>: (), true,
        |pointer, b, _| indirect(b.value(*pointer));
}

// A `Result` whose error is not inferred yet is a trap, so that choice comes first.
impl<'f, F: Callee<'f, Kind, true>, Kind> Pick<F, Kind> {
    /// The function itself.
    pub fn callee<'a>(&self, function: &'a F) -> &'a F {
        function
    }
}

impl<F: ValueFn<P, R>, P: Params, R: Returns> Second<F, (P, R)> {
    /// The function, whose result is a value.
    pub fn callee<'a>(&self, function: &'a F) -> Box<ForValue<'a, F>> {
        Box::new(ForValue(function))
    }
}

impl<F> Third<F, ()> {
    /// What cannot be called, for the error to name.
    pub fn callee<'a>(&self, function: &'a F) -> &'a F {
        function
    }
}

/// Calls a function that returns an `R`.
pub fn call_direct<'f, R: Shape>(
    e: &mut Emitter<'_, 'f>,
    func: Func,
    args: Vec<Any<'f>>,
) -> Any<'f> {
    call_to::<R>(e, Destination::Direct(func), args)
}

fn call_to<'f, R: Shape>(
    e: &mut Emitter<'_, 'f>,
    to: Destination<'f>,
    args: Vec<Any<'f>>,
) -> Any<'f> {
    let loans = e.loans();
    let results = match to {
        Destination::Direct(func) => e.call(func, args),
        Destination::Indirect(signature, pointer) => e.call_indirect_dyn(&signature, pointer, args),
    };
    e.take_back(&loans);
    e.results::<R>(&results)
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

methods! {
    fn call[Kind, ArgsKind, C: Callee<'f, Kind, UNSAFE>](
        e; callee: &C, name: &'static str, args: impl Arguments<'f, C::Params, ArgsKind>
    ) -> C::Results {
        let (args, to) = (args.pass(e), callee.destination(e, name));
        call_to::<C::Results>(e, to, args)
    }

    fn ascribe[T](e; value: impl Coerce<'f, T>) -> T { value.coerce(e) }
}

impl<'f, const UNSAFE: bool> Ops<'_, 'f, '_, UNSAFE> {
    /// Marks an element of a Rust array.
    pub fn item<'s, T>(self, element: Value<'f, 's, T>) -> Item<'f, 's, T> {
        Item(element)
    }

    /// `become callee(args)`. What follows is unreachable.
    #[track_caller]
    pub fn tail_call<Kind, ArgsKind, C: Callee<'f, Kind, UNSAFE>>(
        self,
        callee: &C,
        name: &'static str,
        args: impl Arguments<'f, C::Params, ArgsKind>,
    ) -> TailResults<C::Results> {
        let e = &mut Emitter::new(self.0);
        let (args, to) = (args.pass(e), callee.destination(e, name));
        // The seal refuses an argument that points into the frame, as a loan does.
        e.loans();
        match to {
            Destination::Direct(func) => e.take().tail_call(func, args),
            Destination::Indirect(signature, at) => {
                e.take().tail_call_indirect_dyn(&signature, at, args)
            }
        }
        TailResults(PhantomData)
    }
}
