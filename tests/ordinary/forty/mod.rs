//! Small functions in idiomatic Rust, which a model wrote with no knowledge of the macros. Only the
//! derives of their types were added. Two of the forty are left out, since they take `self`.

use std::ops::Range;

/// Runs `test` on the `functions` as rustc compiles them, and then on the same tokens inside `jit!`.
///
/// Generated code cannot return a borrow to Rust. So `as` makes an address and a length of one, and
/// `back` finds it again.
macro_rules! both {
    (call $name:ident($($arg:ident: $ty:ty),*) -> $result:ty; functions $($rest:tt)*) => {
        both!(call $name($($arg: $ty),*) -> $result; as $result: |found| found; back |found| found; functions $($rest)*);
    };
    (call $name:ident($($arg:ident: $ty:ty),*); $($rest:tt)*) => {
        both!(call $name($($arg: $ty),*) -> (); $($rest)*);
    };
    (
        call $name:ident($($arg:ident: $ty:ty),*) -> $result:ty;
        as $passed:ty: |$inside:ident| $there:expr;
        back |$outside:ident| $back:expr;
        functions { $($functions:tt)* }
        test $test:block
    ) => {
        #[test]
        #[allow(clippy::manual_is_multiple_of, unreachable_pub)]
        fn by_rustc() {
            $($functions)*
            $test
        }

        #[test]
        fn by_idom() {
            fn $name($($arg: $ty),*) -> $result {
                let compiled = idom::jit!(|$($arg: $ty),*| -> $passed {
                    $($functions)*
                    let $inside = $name($($arg),*);
                    $there
                });
                let $outside = compiled.unwrap().call($($arg),*).unwrap();
                $back
            }
            $test
        }
    };
}

mod codecs;
mod geometry;
mod hashes;
mod parsers;
mod searching;

/// Where the part with this address and length lies in `bytes`.
fn within(bytes: &[u8], (address, len): (usize, usize)) -> Range<usize> {
    let start = address - bytes.as_ptr().addr();
    start..start + len
}
