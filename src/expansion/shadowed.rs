//! Calls such as `Some(x)`, where a user's own function may hide Rust's. Its signature tells them apart.

use super::Ops;
use super::calls::{Arguments, Callee};
use super::pick::{Pick, Second};
use crate::Value;

/// The operations that call the user's function instead.
#[derive(Debug)]
pub struct Shadowed<'a, O, F>(O, &'a F);

macro_rules! functions {
    ($($name:ident $text:literal ($($arg:ident $t:ident: $param:ty),*) -> $result:ty;)*) => {$(
        impl<F: Fn($($param),*) -> $result> Pick<F, $result> {
            /// It is Rust's.
            pub fn $name<O>(&self, ops: O, _: &F) -> O {
                ops
            }
        }

        impl<F> Second<F, ()> {
            /// It is the user's.
            pub fn $name<'a, O>(&self, ops: O, function: &'a F) -> Shadowed<'a, O, F> {
                Shadowed(ops, function)
            }
        }

        impl<'f, 's, F, const UNSAFE: bool> Shadowed<'_, Ops<'_, 'f, 's, UNSAFE>, F> {
            /// Calls it.
            #[track_caller]
            pub fn $name<Kind, ArgsKind, $($t),*>(self, $($arg: $t),*) -> Value<'f, 's, F::Results>
            where
                F: Callee<'f, Kind, UNSAFE>,
                ($($t,)*): Arguments<'f, F::Params, ArgsKind>,
            {
                self.0.call(self.1, $text, ($($arg,)*))
            }
        }
    )*};
}

functions! {
    some "Some" (x X: ()) -> Option<()>;
    ok "Ok" (x X: ()) -> Result<(), ()>;
    err "Err" (x X: ()) -> Result<(), ()>;
    char_from_u32 "from_u32" (x X: u32) -> Option<char>;
    char_from_digit "from_digit" (x X: u32, y Y: u32) -> Option<char>;
}
