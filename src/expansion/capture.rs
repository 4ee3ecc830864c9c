//! Rust values that enter generated code: names, paths and what `host!` gives.

use super::Ops;
use super::pick::{Fifth, Fourth, Pick, Second, Third};
use super::signature::Impossible;
use super::values::{Any, Emitter, Retype};
use crate::types::Plain;
use crate::{Block, Data, Element, FnPtr, Func, Row, Value, Var};
use idom_builder::engine::Flat;
use std::rc::Rc;
use std::sync::Arc;

/// A Rust value that generated code can use. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "generated code cannot use a value of type `{Self}`",
    label = "this is a Rust value",
    note = "it can use numbers, vectors, raw pointers, strings, what derives `idom::Aggregate` or `idom::Element`, arrays, slices and `Vec`s of those, and `Value`, `Var`, `Func` and `Data` handles",
    note = "to compute one of those while generating, write `host!(...)`"
)]
pub trait Capture<'f, Kind> {
    /// What generated code sees.
    type Type;

    /// Reads it, or makes its constant.
    fn capture(&self, e: &mut Emitter<'_, 'f>) -> Any<'f>;
}

/// The kind of a [`Capture`] that becomes a constant.
#[derive(Debug)]
pub enum Constant {}

macro_rules! captures {
    ($([$($generics:tt)*] $rust:ty: $kind:ty => $ty:ty, |$this:pat_param, $e:ident| $capture:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'f, $($generics)*> Capture<'f, $kind> for $rust {
            type Type = $ty;

            fn capture(&self, $e: &mut Emitter<'_, 'f>) -> Any<'f> {
                let $this = self;
                $capture.to()
            }
        }
    )*};
    ($($pointer:ty),*) => {
        captures!($([Kind, C: Capture<'f, Kind> + ?Sized] $pointer: [Kind; 1] => C::Type, |target, e| C::capture(target, e);)*);
    };
}

captures!(&C, &mut C, Box<C>, Rc<C>, Arc<C>);

captures! {
    [T: Plain] T: Constant => T, |value, e| e.value(*value);
    // It keeps a value that fails the impl above from being reported again at each use.
    [T: Impossible] T: bool => (), |_, e| e.unit();
    [] char: () => char, |value, e| e.copy_of(value);
    [T] Value<'f, '_, T>: () => T, |value, _e| value;
    [T] Var<'f, '_, T>: () => T, |var, e| e.get(e.place_of(*var));
    [P, R] Func<P, R>: () => FnPtr<P, R>, |func, e| e.func_address(*func);
    [T: Element] Data<T>: () => &'static [T], |data, e| e.data(*data);
    [] Vec<Value<'f, '_>>: () => Row, |row, e| e.tuple(&Vec::from_iter(row.iter().map(|value| value.to())));
    [T: Element, const N: usize] [T; N]: () => &'static [T], |array, e| e.table(array);
    [T: Element] [T]: () => &'static [T], |slice, e| e.table(slice);
    [T: Element] Vec<T>: u8 => &'static [T], |vec, e| e.table(vec);
    [] str: () => &'static str, |text, e| e.table(text.as_bytes());
    [] String: () => &'static str, |text, e| e.table(text.as_bytes());
}

macro_rules! tuple {
    ($($t:ident $kind:ident $v:ident),*) => {
        captures!([$($kind, $t: Capture<'f, $kind>),*] ($($t,)*): ($($kind,)*) => ($($t::Type,)*), |($($v,)*), emitter| {
            let members = [$($v.capture(emitter)),*];
            emitter.tuple(&members)
        };);
    };
}

tuple!();
tuple!(A A2 a);
for_each_tuple!(tuple);

/// The capture of an aggregate, as a constant.
#[derive(Debug)]
pub struct Copying<'b, 'f, 's>(&'b mut Block<'f, 's>);

/// The capture of an array as a value, and not as a slice.
#[derive(Debug)]
pub struct Owning<'b, 'f, 's>(&'b mut Block<'f, 's>);

methods! { [] Copying<'_, 'f, 's>:
    fn capture[T: Flat](e; value: &T) -> T { e.copy_of(value) }
}

methods! { [] Owning<'_, 'f, 's>:
    fn capture[T: Element, const N: usize](e; array: &[T; N]) -> [T; N] { e.constant_array(e.table(array), N) }
}

methods! {
    fn capture[Kind, C: Capture<'f, Kind> + ?Sized](e; value: &C) -> C::Type { value.capture(e) }
}

macro_rules! choices {
    ($($name:ident [$($generics:tt)*] $choice:ty => $ops:ident $(<$unsafe:ident>)?;)*) => {$(
        impl<$($generics)*> $choice {
            #[doc = concat!("Chooses [`", stringify!($ops), "`].")]
            pub fn $name<'b, 'g, 's, const UNSAFE: bool>(&self, ops: Ops<'b, 'g, 's, UNSAFE>) -> $ops<'b, 'g, 's, $($unsafe)?> {
                $ops(ops.0)
            }
        }
    )*};
}

choices! {
    rust ['f, Kind, C: Capture<'f, Kind> + ?Sized] Second<C, Kind> => Ops<UNSAFE>;
    rust [C: Flat] Third<C, ()> => Copying;
    rust [C: ?Sized] Fourth<C, ()> => Ops<UNSAFE>;

    // Where an array is wanted as a value. What is not inferred yet is taken for a number.
    owned [C: Plain] Pick<C, ()> => Ops<UNSAFE>;
    owned [T: Element, const N: usize] Second<[T; N], ()> => Owning;
    owned ['f, Kind, C: Capture<'f, Kind> + ?Sized] Third<C, Kind> => Ops<UNSAFE>;
    owned [C] Fourth<C, ()> => Copying;

    // The name `None`, which may also be the user's own.
    none [T] Pick<Option<T>, ()> => Copying;
    none ['f, Kind, C: Capture<'f, Kind>] Second<C, Kind> => Ops<UNSAFE>;
    none [C] Third<C, ()> => Copying;
}

/// A Rust value whose fields the source names, as in `config.table`.
#[derive(Debug)]
pub struct Rust<'a, T: ?Sized>(pub &'a T);

/// A value or a variable, or a Rust reference to one.
pub trait Held {
    /// That.
    type Handle;

    /// A copy of it.
    fn handle(&self) -> Self::Handle;
}

macro_rules! held {
    ($($handle:ident),*) => {$(
        impl<T> Held for $handle<'_, '_, T> {
            type Handle = Self;

            fn handle(&self) -> Self {
                *self
            }
        }
    )*};
}

held!(Value, Var);

impl<H: Held> Held for &H {
    type Handle = H::Handle;

    fn handle(&self) -> H::Handle {
        H::handle(self)
    }
}

impl<H: Held> Pick<Rust<'_, H>, ()> {
    /// The fields that follow are those of generated code.
    pub fn holder(&self, rust: Rust<'_, H>) -> H::Handle {
        rust.0.handle()
    }
}

impl<X> Second<X, ()> {
    /// They are still Rust's, or have been generated code's already.
    pub fn holder(&self, holder: X) -> X {
        holder
    }
}

// The last field of such a chain, as a place.
impl<H: Held> Pick<H, ()> {
    /// It is one, or a variable with no field after it.
    pub fn reached(&self, _: &mut Block<'_, '_>, handle: H) -> H {
        handle
    }
}

impl<T> Second<Rust<'_, Var<'_, '_, T>>, ()> {
    /// It holds a variable.
    #[track_caller]
    pub fn reached<'a, 'f, 's>(
        &self,
        b: &mut Block<'f, 's>,
        var: Rust<'_, Var<'f, '_, T>>,
    ) -> Value<'f, 's, &'a mut T> {
        Emitter::new(b).place_of(*var.0).into_scope()
    }
}

macro_rules! constants {
    ($([$($generics:tt)*] $choice:ident<$kind:ty> [$($own:tt)*] [$($bounds:tt)*] => $ty:ty, |$value:ident, $e:ident| $capture:expr;)*) => {$(
        impl<$($generics)*> $choice<Rust<'_, C>, $kind> {
            /// It is copied.
            #[track_caller]
            pub fn reached<'a, 's, $($own)*>(&self, b: &mut Block<'f, 's>, Rust($value): Rust<'_, C>) -> Value<'f, 's, &'a $ty>
            where
                $($bounds)*
            {
                let $e = &mut Emitter::new(b);
                let copy = $capture;
                $e.borrow(copy).into_scope()
            }
        }
    )*};
}

constants! {
    ['f, Kind, C: Capture<'f, Kind>] Third<Kind> [] [] => C::Type, |value, e| value.capture(e);
    [C: Flat] Fourth<()> ['f] [] => C, |value, e| e.copy_of(value);
    // This gives the error of `Capture`. If its result named `C::Type`, rustc would not choose it.
    [C] Fifth<()> ['f, Kind, T] [C: Capture<'f, Kind, Type = T>] => T, |value, e| value.capture(e);
}

/// What generated code can assign to.
#[diagnostic::on_unimplemented(
    message = "generated code cannot assign to a Rust `{Self}`",
    label = "this is not a variable of the generated code",
    note = "declare it with `let mut` inside the macro, or make it with `Block::var`; a `Value` never changes",
    note = "to assign while generating, write `host!(name = ...)`"
)]
pub trait Variable<'f, 'v> {
    /// The type that it holds.
    type Type;

    /// The variable itself.
    fn var(&self) -> Var<'f, 'v, Self::Type>;
}

#[diagnostic::do_not_recommend]
impl<'f, 'v, T> Variable<'f, 'v> for Var<'f, 'v, T> {
    type Type = T;

    fn var(&self) -> Self {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl<'f, 'v, T> Variable<'f, 'v> for &Var<'f, 'v, T> {
    type Type = T;

    fn var(&self) -> Var<'f, 'v, T> {
        **self
    }
}

impl<'f, const UNSAFE: bool> Ops<'_, 'f, '_, UNSAFE> {
    /// The left side of an assignment.
    pub fn variable<'v, V: Variable<'f, 'v>>(self, variable: &V) -> Var<'f, 'v, V::Type> {
        variable.var()
    }
}
