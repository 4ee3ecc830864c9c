//! Endless recursion and huge frames are traps, by any route and on any stack.

use crate::coroutines::{self, Bounds};
use crate::support::{engines, find, on_thread, parse};
use idom::{Code, Compiled, Error, Module, Signature, TrapKind, Ty};
use std::sync::{Arc, OnceLock, mpsc};

/// A function that recurses for ever through its own replacement.
fn replaced_by_its_caller(engine: fn(&Module) -> Result<Code, Error>) -> Compiled<u64, u64> {
    let module = Module::new();
    let first = idom::define!(module, {
        fn first(n: u64) -> u64 {
            n
        }
    })
    .unwrap();
    let next = module.replaceable("next", first).unwrap();
    let caller = idom::define!(module, {
        fn caller(n: u64) -> u64 {
            next(n) + 1
        }
    })
    .unwrap();
    let code = engine(&module).unwrap();
    let caller = code.get(caller).unwrap();
    code.replace(next, &caller).unwrap();
    caller
}

fn overflows(function: &Compiled<u64, u64>) {
    assert_eq!(function.call(0).unwrap_err().kind(), TrapKind::StackOverflow);
}

#[test]
fn recursion_through_a_replacement_traps_on_a_thread_of_any_size() {
    for engine in [idom::interpret, idom::compile] {
        for kib in [16, 64, 80, 128, 2048] {
            let function = replaced_by_its_caller(engine);
            on_thread(kib << 10, move || overflows(&function));
        }
    }
}

#[test]
fn recursion_traps_within_the_documented_room_of_a_coroutine() {
    let module = Module::new();
    let dive = idom::define!(module, {
        fn dive(n: u64) -> u64 {
            dive(n) + 1
        }
    })
    .unwrap();
    let plain = idom::compile(&module).unwrap().get(dive).unwrap();
    let replaced = [idom::interpret, idom::compile].map(replaced_by_its_caller);
    for function in replaced.into_iter().chain([plain]) {
        coroutines::run(128 << 10, [move || overflows(&function)]);
    }
}

/// A native function that recurses as deep as its argument says, and for ever if that is 0.
fn counting_down() -> Compiled<u64, u64> {
    let module = Module::new();
    let pause = module.import("pause", coroutines::pause);
    let dive = idom::define!(module, {
        fn dive(n: u64) -> u64 {
            if n == 1 {
                pause();
                return 1;
            }
            dive(n - 1) + 1
        }
    });
    idom::compile(&module).unwrap().get(dive.unwrap()).unwrap()
}

#[test]
fn a_declared_stack_can_be_used_to_its_end_until_its_bounds_are_dropped() {
    let (dive, mut memory) = (counting_down(), vec![0; 2 << 20]);
    let replaced = [idom::interpret, idom::compile].map(replaced_by_its_caller);
    let deep = dive.clone();
    let body = move || {
        assert_eq!(deep.call(20_000).unwrap(), 20_000);
        replaced.iter().chain([&deep]).for_each(overflows);
    };
    coroutines::run_in(&mut memory, Bounds::Declared, [body.clone(), body]);
    // Windows has the bounds of every stack, from whoever switches to it.
    let expected = if cfg!(windows) { Ok(20_000) } else { Err(TrapKind::StackOverflow) };
    let body = move || assert_eq!(dive.call(20_000).map_err(|trap| trap.kind()), expected);
    coroutines::run_in(&mut memory, Bounds::Unknown, [body.clone(), body]);
}

#[test]
fn a_declared_stack_may_be_tiny_or_lie_within_the_threads_own() {
    on_thread(4 << 20, || {
        let (dive, mut memory) = (counting_down(), [0; 1 << 19]);
        for bytes in [100 << 10, memory.len()] {
            overflows(&dive);
            let dive = dive.clone();
            coroutines::run_in(&mut memory[..bytes], Bounds::Declared, [move || overflows(&dive)]);
        }
    });
}

#[test]
fn recursion_traps_on_coroutines_that_take_turns() {
    for engine in [idom::interpret, idom::compile] {
        let (module, cell) = (Module::new(), Arc::new(OnceLock::<Compiled<u64, u64>>::new()));
        let seen = cell.clone();
        let again = module.import("again", move |n: u64| {
            coroutines::pause();
            seen.get().unwrap().call(n)
        });
        let again = cell.get_or_init(|| engine(&module).unwrap().get(again).unwrap()).clone();
        coroutines::run(128 << 10, std::iter::repeat_n(move || overflows(&again), 3));
    }
}

#[test]
fn a_call_that_has_ended_leaves_no_limit_on_its_coroutine() {
    #[inline(never)]
    fn deep_down(function: &Compiled<(), ()>) {
        let padding = [0u8; 80 << 10];
        std::hint::black_box(&padding);
        function.call().unwrap();
        std::hint::black_box(&padding);
    }
    let wait = idom::jit!(|| coroutines::pause()).unwrap();
    let body = move || {
        wait.call().unwrap();
        coroutines::pause();
        deep_down(&wait);
    };
    coroutines::run(1 << 20, [body.clone(), body]);
}

#[test]
fn nested_interpreters_share_one_limit_on_memory() {
    let text =
        "import @again()\nfn @f() {\n%a: slice mut i8 = array 200000000\ncall @again()\nreturn\n}";
    let (module, cell) = (parse(text).unwrap(), Arc::new(OnceLock::<Compiled<(), ()>>::new()));
    let (seen, (entered, entries)) = (Arc::downgrade(&cell), mpsc::channel());
    let again = move || {
        entered.send(()).unwrap();
        seen.upgrade().unwrap().get().unwrap().call()
    };
    module.bind(module.find("again").unwrap(), again).unwrap();
    let f = cell.get_or_init(|| idom::interpret(&module).unwrap().get(find(&module, "f")).unwrap());
    for _ in 0..2 {
        assert_eq!(f.call().unwrap_err().kind(), TrapKind::StackOverflow);
        assert_eq!(entries.try_iter().count(), 2);
    }
}

#[test]
fn interpreted_recursion_below_deep_native_recursion_traps() {
    // 150 interpreted modules, each of which calls the one before it.
    let module = Module::new();
    let first = idom::define!(module, {
        fn first(n: u64) -> u64 {
            n
        }
    })
    .unwrap();
    let mut inner = idom::interpret(&module).unwrap().get(first).unwrap();
    for _ in 0..150 {
        let module = Module::new();
        let earlier = module.import_compiled("earlier", &inner);
        let later = idom::define!(module, {
            fn later(n: u64) -> u64 {
                earlier(n)
            }
        })
        .unwrap();
        inner = idom::interpret(&module).unwrap().get(later).unwrap();
    }
    let module = Module::new();
    let inner = module.import_compiled("inner", &inner);
    let dive = idom::define!(module, {
        fn dive(n: u64) -> u64 {
            let pad = [0u64; 512];
            inner(n) + dive(n) + pad[n as usize]
        }
    });
    overflows(&idom::compile(&module).unwrap().get(dive.unwrap()).unwrap());
}

#[test]
fn recursion_through_an_import_traps() {
    for engine in [idom::interpret, idom::compile] {
        let (module, cell) = (Module::new(), Arc::new(OnceLock::<Compiled<u64, u64>>::new()));
        let seen = cell.clone();
        let again = module.import("again", move |n: u64| seen.get().unwrap().call(n));
        overflows(cell.get_or_init(|| engine(&module).unwrap().get(again).unwrap()));
    }
}

#[test]
fn an_import_can_panic_with_a_backtrace_at_the_stack_limit() {
    let module = Module::new();
    let probe = idom::jit!(|| {}).unwrap();
    let check = module.import("check", move || probe.call().expect("at the limit"));
    let dive = idom::define!(module, {
        fn dive(n: u64) -> u64 {
            check();
            dive(n) + 1
        }
    });
    let dive = idom::compile(&module).unwrap().get(dive.unwrap()).unwrap();
    assert!(std::thread::spawn(move || dive.call(0)).join().is_err());
}

#[test]
fn an_overflow_is_located_in_the_code_of_the_function() {
    let module = parse("fn @f() {\ncall @f()\nreturn\n}").unwrap();
    for code in engines(&module) {
        let trap = code.get(find::<(), ()>(&module, "f")).unwrap().call().unwrap_err();
        assert_eq!(trap.to_string(), "trap: stack overflow, in `f` at test.idom:3:1");
    }
}

#[test]
fn a_frame_larger_than_the_stack_traps() {
    let module =
        parse("fn @f(%n: i64) -> i64 {\n%a: slice mut i8 = array 1073741000\nreturn %n\n}")
            .unwrap();
    for code in engines(&module) {
        overflows(&code.get(find(&module, "f")).unwrap());
    }
}

#[test]
fn the_longest_signature_traps_on_a_small_thread() {
    let module = Module::new();
    let signature = Signature::new(&[Ty::I64; 10_000], &[Ty::I64; 10_000]);
    let echo = module.import_dyn("echo", signature, |args| Ok(args.to_vec())).unwrap();
    // Rust would call the import itself without any generated frame.
    let echo = module.replaceable("front", echo).unwrap();
    let echo = idom::compile(&module).unwrap().get(echo).unwrap();
    assert_eq!(echo.call(0..10_000i64).unwrap()[9_999], 9_999i64.into());
    on_thread(128 << 10, move || {
        assert_eq!(echo.call(0..10_000i64).unwrap_err().kind(), TrapKind::StackOverflow);
    });
}

#[test]
fn a_thread_local_destructor_can_compile_and_overflow() {
    struct Last;
    impl Drop for Last {
        fn drop(&mut self) {
            overflows(&replaced_by_its_caller(idom::compile));
        }
    }
    thread_local!(static LAST: Last = const { Last });
    on_thread(1 << 20, || LAST.with(|_| drop(idom::jit!(|| {}))));
}
