//! A collector may write any word to a root, at any time, and must reach nothing else.

use crate::coroutines::{self, pause};
use crate::support::{engines, parse};
use idom::{ErrorKind, Module, Op, Roots, Signature, TrapKind, Ty};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn a_root_holds_only_a_word() {
    for ty in ["ref mut i64", "slice i8", "bool", "f64", "i32", "i128"] {
        let error = parse(&format!("fn @f() {{\nroot $r: {ty}\nreturn\n}}")).unwrap_err();
        assert!(error.to_string().contains("a root is an `i64` or a `ptr`"), "{error}");
    }
    for line in
        ["%r: ref mut i64 = get_root $r", "%r: ptr = get $r", "set_root $r, %a", "set_root $v, %n"]
    {
        let text = format!(
            "fn @f(%a: ref mut i64, %n: i64) {{\nroot $r: i64\nvar $v: i64\n{line}\nreturn\n}}"
        );
        assert_eq!(parse(&text).unwrap_err().kind(), ErrorKind::TypeMismatch, "{line}");
    }
}

#[test]
fn the_dyn_builder_cannot_put_a_reference_in_a_root_or_name_one_that_is_missing() {
    let module = Module::new();
    let declare = || module.declare_dyn("f", Signature::new(&[Ty::of::<&u8>(), Ty::I64], &[]));
    let reasons = ["a root is an `i64` or a `ptr`", "the root holds", "cannot emit", "cannot emit"];
    for (attempt, words) in reasons.into_iter().enumerate() {
        let defined = module.define(declare(), |b, params, ret| {
            match attempt {
                0 => _ = b.root(params[0]),
                1 => b.set(b.root(params[1]), params[0]),
                2 => _ = b.apply(Op::GetRoot, []),
                _ => _ = b.apply(Op::SetRoot, [params[1]]),
            }
            b.jump(ret, [])
        });
        let error = defined.unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn a_function_has_a_limit_of_roots() {
    let define = |count| {
        let module = Module::new();
        module.define(module.declare::<u64, ()>("f"), |b, first, ret| {
            (0..count).for_each(|_| _ = b.root(first));
            b.jump(ret, ())
        })
    };
    assert!(define(65_536).is_ok());
    assert_eq!(define(65_537).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn an_index_in_a_root_is_checked_again_after_a_collection() {
    fn spoil(roots: Roots<'_>) {
        roots.visit(|root| *root = 1 << 40);
    }
    let module = Module::new();
    let main = idom::define!(module, {
        fn main(bytes: &mut [u8]) {
            #[root]
            let mut at = 1usize;
            while at < bytes.len() {
                bytes[at] = 1;
                spoil();
                bytes[at] = 2;
            }
        }
    });
    let main = main.unwrap();
    for code in engines(&module) {
        let mut bytes = [0; 4];
        let trap = code.get(main).unwrap().call(&mut bytes).unwrap_err();
        assert_eq!((trap.kind(), bytes), (TrapKind::OutOfBounds, [0, 1, 0, 0]));
    }
}

/// Code that gives what its root holds after a call of `collect`.
fn holding(collect: fn(Roots<'_>)) -> [idom::Compiled<u64, u64>; 2] {
    let module = Module::new();
    let main = idom::define!(module, {
        fn main(first: u64) -> u64 {
            #[root]
            let mut own = first;
            collect();
            own
        }
    });
    let main = main.unwrap();
    engines(&module).map(|code| code.get(main).unwrap())
}

#[test]
fn a_visit_inside_a_visit_makes_no_second_reference() {
    let nested = |roots: Roots<'_>| {
        roots.visit(|outer| {
            roots.visit(|inner| {
                *inner = 100;
                *outer += 1;
            })
        });
    };
    holding(nested).iter().for_each(|main| assert_eq!(main.call(1).unwrap(), 2));
}

#[test]
fn a_panic_in_a_visitor_reaches_the_caller() {
    for main in holding(|roots| roots.visit(|_| std::panic::resume_unwind(Box::new(5u8)))) {
        let panic = catch_unwind(AssertUnwindSafe(|| main.call(1))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&5u8));
    }
}

#[test]
fn coroutines_that_take_turns_in_visits_see_only_their_own_roots() {
    let double = |roots: Roots<'_>| {
        pause();
        roots.visit(|root| {
            pause();
            *root *= 2;
        });
    };
    let mains = holding(double).into_iter().cycle().zip(1..=4);
    coroutines::run(
        1 << 20,
        mains.map(|(main, first)| move || assert_eq!(main.call(first).unwrap(), 2 * first)),
    );
}
