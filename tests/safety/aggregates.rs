//! No call gives Rust an invalid enum, `char`, `Option` or string, on either engine. IR text can put any
//! scalars where the macros would put valid ones.

use crate::support::{engines, parse};
use idom::{Aggregate, TrapKind};
use std::cmp::Ordering;
use std::num::ParseIntError;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Aggregate)]
#[repr(u8)]
enum Shape {
    Dot = 1,
    Letter(char) = 4,
}

#[derive(Debug, PartialEq, Aggregate)]
enum Never {}

#[derive(Clone, Copy, Debug, PartialEq, Aggregate)]
struct Both {
    shape: Option<Shape>,
    order: Ordering,
}

/// A function `f` that has these scalars, and then does `end` with their list.
fn holding(scalars: &[(&str, i64)], header: &str, end: impl Fn(String) -> String) -> String {
    let constant = |(at, (ty, value)): (usize, &(&str, i64))| match *ty {
        "bool" => format!("    %{at}: bool = const {}\n", *value != 0),
        _ => format!("    %{at}: {ty} = const {value}\n"),
    };
    let constants: String = scalars.iter().enumerate().map(constant).collect();
    let names = Vec::from_iter((0..scalars.len()).map(|at| format!("%{at}")));
    format!("fn @f{header} {{\nentry:\n{constants}    {}\n}}\n", end(names.join(", ")))
}

/// Makes a test that Rust gets each `Some` from its scalars, as a result and as an argument, and a trap
/// for each `None`.
macro_rules! routes {
    ($($name:ident: $ty:ty = $types:expr, [$($values:expr => $expected:expr),* $(,)?];)*) => {$(
        #[test]
        fn $name() {
            $(let (scalars, expected) = (Vec::from_iter($types.into_iter().zip($values)), || -> Option<$ty> { $expected });
            let types = $types.join(", ");
            let outcome = || expected().ok_or(TrapKind::InvalidValue);

            let returns = holding(&scalars, &format!("() -> ({types})"), |all| format!("return {all}"));
            let module = parse(&returns).unwrap();
            let f = module.typed::<(), $ty>(module.find("f").unwrap()).unwrap();
            for code in engines(&module) {
                assert_eq!(code.get(f).unwrap().call().map_err(|trap| trap.kind()), outcome());
            }

            let passes = holding(&scalars, "()", |all| format!("call @take({all})\n    return"));
            let module = parse(&format!("import @take({types})\n{passes}")).unwrap();
            let calls = Arc::new(AtomicUsize::new(0));
            let counter = calls.clone();
            let take = move |value: $ty| {
                assert_eq!(Some(value), expected());
                counter.fetch_add(1, Relaxed);
            };
            module.bind(module.find("take").unwrap(), take).unwrap();
            let f = module.typed::<(), ()>(module.find("f").unwrap()).unwrap();
            for code in engines(&module) {
                assert_eq!(code.get(f).unwrap().call().map_err(|trap| trap.kind()), outcome().map(drop));
            }
            assert_eq!(calls.load(Relaxed), if expected().is_some() { 2 } else { 0 });)*
        }
    )*};
}

routes! {
    a_char: char = ["i32"], [[0xe9] => Some('é'), [0xd800] => None, [0x11_0000] => None, [-1] => None];
    an_option: Option<char> = ["bool", "i32"], [[1, 97] => Some(Some('a')), [0, 0xd800] => Some(None), [1, 0xdfff] => None];
    an_array: [char; 2] = ["i32", "i32"], [[97, 98] => Some(['a', 'b']), [97, 0xd800] => None];
    an_ordering: Ordering = ["i8"], [[-1] => Some(Ordering::Less), [2] => None];
    an_enum: Shape = ["i8", "i32"], [[1, -1] => Some(Shape::Dot), [0, 97] => None, [2, 97] => None, [4, -1] => None];
    an_empty_enum: Option<Never> = ["bool", "i64"], [[0, 0] => Some(None), [1, 0] => None];
    a_duration: Duration = ["i64", "i32"], [[1, 5] => Some(Duration::new(1, 5)), [-1, 1_000_000_000] => None];
    an_error: ParseIntError = ["i8"], [[0] => "".parse::<u8>().err(), [5] => None];
    a_struct: Both = ["bool", "i8", "i32", "i8"], [
        [1, 4, 97, 0] => Some(Both { shape: Some(Shape::Letter('a')), order: Ordering::Equal }),
        [1, 3, 97, 0] => None,
        [0, 3, 97, 9] => None,
    ];
}

#[test]
fn a_string_is_checked_on_its_way_to_rust() {
    let text = "import @count(slice i8) -> i64
        fn @f(%bytes: slice i8) -> i64 {
        entry:
            %count: i64 = call @count(%bytes)
            return %count
        }";
    let module = parse(text).unwrap();
    module.bind(module.find("count").unwrap(), |text: &str| text.chars().count()).unwrap();
    let f = module.typed::<&[u8], usize>(module.find("f").unwrap()).unwrap();
    for code in engines(&module) {
        let f = code.get(f).unwrap();
        assert_eq!(f.call("né".as_bytes()).unwrap(), 2);
        assert_eq!(f.call(&[b'n', 0xc3]).unwrap_err().kind(), TrapKind::InvalidValue);
    }
}
