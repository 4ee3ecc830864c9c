//! Imports, edits, replacements, threads, and handles that are not what they seem.

use crate::support::{engines, find, parse};
use idom::{Arg, Const, ErrorKind, Module, Signature, TrapKind, Ty};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn the_hidden_unsafe_operations_still_need_the_unsafe_look_up() {
    let module = Module::new();
    let f = module.declare::<*const u8, u8>("f");
    module
        .define(f, |mut b, pointer, ret| {
            let byte = idom::__private::Ops::<true>(&mut b).load(pointer);
            b.jump(ret, byte)
        })
        .unwrap();
    assert_eq!(idom::compile(&module).unwrap().get(f).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
}

#[test]
fn pasting_raw_code_makes_only_later_code_unsafe() {
    let module =
        parse("fn @raw(%p: ptr) {\n%v: i8 = load %p\nreturn\n}\nfn @f(%p: ptr) {\nreturn\n}")
            .unwrap();
    let (raw, f) = (module.find("raw").unwrap(), find::<*const u8, ()>(&module, "f"));
    let earlier = idom::compile(&module).unwrap();
    module
        .edit(f, |e| e.paste(raw, idom::edit::At::Start(e.entry()), &e.params(e.entry())).map(drop))
        .unwrap();
    earlier.get(f).unwrap().call(std::ptr::null()).unwrap();
    assert_eq!(idom::compile(&module).unwrap().get(f).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
}

#[test]
fn an_erased_call_checks_mutability_and_layout() {
    let set = idom::jit!(|s: &mut [u8]| {
        s[0] = 2;
    })
    .unwrap()
    .into_dyn();
    for arg in [
        Arg::from(&[0u8][..]),
        Arg::from(&mut [false][..]),
        Arg::from(&mut 0u8),
        Const::Ptr(8).into(),
    ] {
        assert_eq!(set.call([arg]).unwrap_err().kind(), TrapKind::Signature);
    }
}

#[test]
fn an_import_cannot_return_a_byte_as_a_bool() {
    let module = Module::new();
    let f = module.import_dyn("f", Signature::new(&[], &[Ty::Bool]), |_| Ok(vec![Const::I8(2)]));
    let f = module.typed::<(), bool>(f.unwrap()).unwrap();
    for code in engines(&module) {
        assert_eq!(code.get(f).unwrap().call().unwrap_err().kind(), TrapKind::Signature);
    }
}

#[test]
fn a_handle_means_nothing_in_another_module() {
    let (ours, theirs) = (Module::new(), Module::new());
    ours.import("f", |s: &mut [u64]| s.fill(0));
    let foreign = theirs.import("f", |_: u64, _: u64| {});
    assert_eq!(
        idom::compile(&ours).unwrap().get(foreign).unwrap_err().kind(),
        ErrorKind::ForeignHandle
    );
    assert!(ours.typed::<(u64, u64), ()>(ours.func(foreign.id()).unwrap()).is_err());
}

#[test]
fn a_replacement_that_removes_itself_may_panic_when_it_is_freed() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("freed");
        }
    }
    let module = Module::new();
    let f = module.replaceable("f", module.import("first", || 1u64)).unwrap();
    for code in engines(&module) {
        let (owner, bomb) = (code.clone(), Bomb);
        let leave = move || {
            let _ = &bomb;
            owner.restore(f).unwrap();
            2u64
        };
        let other = Module::new();
        let leave = other.import("leave", leave);
        code.replace(f, &idom::compile(&other).unwrap().get(leave).unwrap()).unwrap();
        drop(other);
        let f = code.get(f).unwrap();
        assert!(catch_unwind(AssertUnwindSafe(|| f.call())).is_err());
        assert_eq!(f.call().unwrap(), 1);
    }
}

#[test]
fn code_is_replaced_while_other_threads_trap_in_it() {
    let module = Module::new();
    let first = idom::define!(module, {
        fn first(n: u64) -> u64 {
            1 / n
        }
    })
    .unwrap();
    let f = module.replaceable("f", first).unwrap();
    let code = idom::compile(&module).unwrap();
    let handle = code.get(f).unwrap();
    let caller = std::thread::spawn(move || {
        (0..50_000)
            .for_each(|_| assert_eq!(handle.call(0).unwrap_err().kind(), TrapKind::DivisionByZero));
    });
    while !caller.is_finished() {
        code.replace(f, &idom::jit!(|n: u64| -> u64 { 2 / n }).unwrap()).unwrap();
    }
    caller.join().unwrap();
}

#[test]
fn deriving_element_opens_private_fields_to_generated_code() {
    mod owner {
        #[derive(idom::Element, Default)]
        #[repr(C)]
        pub struct Cursor {
            index: usize,
        }
        pub fn index(cursor: &Cursor) -> usize {
            cursor.index
        }
    }
    let module = Module::new();
    let f = module.declare::<&mut owner::Cursor, ()>("f");
    module
        .define(f, |b, cursor, ret| {
            b.write(b.field(cursor, idom::Field::<_, usize>::new(0)), 99);
            b.jump(ret, ())
        })
        .unwrap();
    let mut cursor = owner::Cursor::default();
    idom::compile(&module).unwrap().get(f).unwrap().call(&mut cursor).unwrap();
    assert_eq!(owner::index(&cursor), 99);
}
