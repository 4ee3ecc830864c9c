//! A handler gives safe Rust no way to a value that was never made, or to raw code.

use crate::support::{engines, find, parse};
use idom::{Const, ErrorKind, Module, Row, Signature, Trap, TrapKind, Ty};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

const CALLEE: &str = "fn @callee(%x: i64) -> i64 {\n return %x\n}\n";

#[test]
fn the_seal_refuses_blocks_that_would_take_other_values_than_the_call_gives() {
    let caught = "c(%code: i32, %payload: i64):";
    let cases = [
        (
            format!("r, c\nr(%r: ref i64):\n return %x\n{caught}\n return %x"),
            "needs the parameters `(i64)`",
        ),
        (format!("r, c\nr:\n return %x\n{caught}\n return %x"), "but has `()`"),
        (
            "r, c\nr(%r: i64):\n return %r\nc(%code: i32, %p: ref mut i64):\n return %x".to_owned(),
            "takes the trap",
        ),
        (format!("c, c\n{caught}\n return %x"), "another way into it"),
        (format!("entry, c\n{caught}\n return %x"), "another way into it"),
        (format!("r, c\nr(%r: i64):\n return %r\n{caught}\n jump r(%x)"), "another way into it"),
        (format!("r(%x), c\nr(%r: i64):\n return %r\n{caught}\n return %x"), "have no arguments"),
        ("r\nr(%r: i64):\n return %r".to_owned(), "`,` and a block"),
        (format!("r, c\nr(%r: i64):\n return %r\n{caught}\n return %r"), "`r` is used where"),
        (
            format!("r, c\nr(%r: i64):\n return %payload\n{caught}\n return %x"),
            "`payload` is used where",
        ),
        (format!("r, c\nr(%r: i64):\n return %r\n{caught}\n rethrow %payload, %code"), "`i32`"),
        (format!("r, c\nr(%r: i64):\n return %r\n{caught}\n trap_with %code, host"), "`i64`"),
    ];
    for (rest, words) in cases {
        let text =
            format!("{CALLEE}fn @f(%x: i64) -> i64 {{\nentry:\n try_call @callee(%x), {rest}\n}}");
        let error = parse(&text).unwrap_err().to_string();
        assert!(error.lines().next().unwrap().contains(words), "{words}: {error}");
    }
}

#[test]
fn a_handler_of_run_time_types_is_checked() {
    let module = parse(CALLEE).unwrap();
    let (callee, signature) =
        (module.find("callee").unwrap(), Signature::new(&[Ty::I64], &[Ty::I64]));
    let sealed = module.define_graph(module.declare_dyn("f", signature), |graph, mut b, x, ret| {
        let (label, handler, _) = graph.block(&[Ty::I32, Ty::Ptr]);
        handler.jump(ret, &x);
        let results = b.try_call::<Row, Row>(callee, &x, label);
        b.jump(ret, results);
    });
    assert_eq!(sealed.unwrap_err().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn the_look_up_follows_a_call_with_a_handler() {
    let blocks =
        "r, c\nr(%r: i64):\n return %r\nc(%code: i32, %payload: i64):\n return %payload\n}";
    let module = parse(&format!(
        "fn @raw(%p: ptr) -> i64 {{\n %x: i64 = load %p\n return %x\n}}
        fn @direct(%p: ptr) -> i64 {{\n try_call @raw(%p), {blocks}
        fn @indirect(%p: ptr) -> i64 {{\n try_call_indirect %p() as () -> i64, {blocks}"
    ))
    .unwrap();
    for (code, name) in engines(&module).iter().flat_map(|it| [(it, "direct"), (it, "indirect")]) {
        let found = code.get(find::<*const u8, i64>(&module, name));
        assert_eq!(found.unwrap_err().kind(), ErrorKind::NeedsUnsafe);
    }
}

#[test]
fn any_code_may_be_rethrown_and_changes_no_fuel() {
    let module = parse("fn @f(%code: i32, %payload: i64) {\n rethrow %code, %payload\n}").unwrap();
    let kinds = [
        (-1, TrapKind::Unreachable),
        (500, TrapKind::Unreachable),
        (0, TrapKind::DivisionByZero),
        (6, TrapKind::OutOfFuel),
    ];
    for (code, (number, kind)) in
        engines(&module).iter().flat_map(|it| kinds.map(|kind| (it, kind)))
    {
        let (f, mut fuel) = (code.get(module.find("f").unwrap()).unwrap(), 10);
        let trap = f.call_with_fuel(&mut fuel, [Const::I32(number), Const::I64(8)]).unwrap_err();
        assert_eq!((trap.kind(), trap.payload(), fuel), (kind, 8, 10));
    }
}

#[test]
fn a_panic_in_the_destructor_of_a_caught_trap_reaches_the_caller() {
    #[derive(Debug)]
    struct Bomb;
    impl fmt::Display for Bomb {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("bomb")
        }
    }
    impl std::error::Error for Bomb {}
    impl Drop for Bomb {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new(7u8));
        }
    }
    let module = Module::new();
    let fail = module.import("fail", |is_bomb: bool| {
        Err::<(), _>(if is_bomb { Trap::host(Bomb) } else { Trap::host("") })
    });
    let f = idom::define!(&module, {
        fn f(again: bool) {
            if let Ok(()) = catch!(fail(true)) {}
            if again {
                if let Ok(()) = catch!(fail(false)) {}
            }
        }
    })
    .unwrap();
    for (code, again) in engines(&module).iter().flat_map(|it| [(it, false), (it, true)]) {
        let f = code.get(f).unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| f.call(again))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&7u8));
    }
}
