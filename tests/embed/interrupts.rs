//! Ending a running call from another thread.

use crate::support::{Outcome, parse};
use idom::{Code, Compiler, Interpreter, Interrupt, Module, RemarkKind, Table, Trap, TrapKind};
use idom::{compile, define, interpret, passes};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

fn make_interruptible(module: &Module) {
    module.defined_funcs().try_for_each(|func| passes::interruptible(module, func)).unwrap();
}

fn engines(module: &Module) -> [Code; 3] {
    let transformed = Interpreter::new().transformed(16).interpret(module);
    [compile(module), interpret(module), transformed].map(Result::unwrap)
}

/// Asserts that `call`, which would not end, is ended by a request from another thread.
#[track_caller]
fn is_ended<T: std::fmt::Debug>(call: impl FnOnce(&Interrupt) -> Result<T, Trap>) -> Trap {
    let interrupt = Interrupt::new();
    let handle = interrupt.clone();
    let requester = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(5));
        handle.request();
    });
    let trap = call(&interrupt).unwrap_err();
    requester.join().unwrap();
    assert_eq!(trap.kind(), TrapKind::Interrupted);
    trap
}

#[test]
fn loops_recursion_and_tail_calls_end() -> Outcome {
    let module = Module::new();
    let (spin, tree, ping, _, own) = define!(module, {
        fn spin(n: u64) -> u64 {
            while n != 0 {}
            n
        }
        fn tree(n: u64) -> u64 {
            if n < 2 { n } else { tree(n - 1) + tree(n - 2) }
        }
        fn ping(n: u64) -> u64 {
            become pong(n + 1)
        }
        fn pong(n: u64) -> u64 {
            become ping(n + 1)
        }
        fn own(n: u64) -> u64 {
            become own(n + 1)
        }
    })?;
    make_interruptible(&module);
    for code in engines(&module) {
        for func in [spin, tree, ping, own] {
            let trap =
                is_ended(|interrupt| code.get(func).unwrap().call_with_interrupt(interrupt, 90));
            assert_eq!(trap.location().map(|at| at.file()), Some(file!()));
        }
        assert_eq!(code.get(tree)?.call(10)?, 55);
        assert_eq!(code.get(tree)?.call_with_interrupt(&Interrupt::new(), 10)?, 55);
    }
    Ok(())
}

#[test]
fn an_outer_loop_ends_whether_its_inner_loop_is_empty_skipped_or_written_out() -> Outcome {
    let module = Module::new();
    let (empty, nested, skipped, written_out) = define!(module, {
        fn empty(xs: &mut [u8]) {
            loop {
                xs.fill(1);
            }
        }
        fn nested(xs: &mut [u8]) {
            loop {
                for _ in 0..xs.len() {
                    xs.fill(1);
                }
            }
        }
        fn skipped(xs: &mut [u8]) {
            loop {
                if xs.len() > 5 {
                    xs.fill(1);
                }
            }
        }
        fn written_out(_xs: &mut [u8]) {
            loop {
                for _ in 0..2 {}
            }
        }
    })?;
    make_interruptible(&module);
    for code in engines(&module) {
        for func in [empty, nested, skipped, written_out] {
            is_ended(|interrupt| code.get(func).unwrap().call_with_interrupt(interrupt, &mut []));
        }
    }
    Ok(())
}

#[test]
fn a_loop_with_two_entries_ends_after_a_round_trip_through_text() -> Outcome {
    let module = parse(
        "fn @f(%c: bool) {
            branch %c, left, right
        left:
            jump right
        right:
            jump left
        }",
    );
    make_interruptible(&module);
    make_interruptible(&module);
    assert_eq!(module.to_string().matches("check_interrupt").count(), 2);
    let module = Module::parse(&module.to_string(), "again.idom")?;
    for (code, way) in engines(&module).iter().flat_map(|code| [(code, false), (code, true)]) {
        let f = code.get(module.find("f").unwrap())?;
        is_ended(|interrupt| f.call_with_interrupt(interrupt, [way]));
    }
    assert!(Module::parse("idom 1\nfn @f() {\n%c: bool = check_interrupt\nreturn\n}", "").is_err());
    Ok(())
}

#[test]
fn a_fast_loop_stays_fast_and_ends_with_its_memory_up_to_date() -> Outcome {
    let module = Module::new();
    let (count, sum, _) = define!(module, {
        fn count(n: u64, trips: &mut u64, mixed: &mut u64) {
            for i in 0..n {
                *trips += 1;
                *mixed ^= i;
            }
        }
        fn sum(xs: &[u8]) -> u32 {
            let mut total = 0;
            for &x in xs {
                for bit in 0..2 {
                    total += widen(x >> bit);
                }
            }
            total
        }
        fn widen(x: u8) -> u32 {
            x as u32
        }
    })?;
    let vectorised = || {
        let remarks = Compiler::new().remarks(&module).unwrap();
        remarks.iter().filter(|remark| remark.kind() == RemarkKind::Vectorised).count()
    };
    assert_eq!(vectorised(), 2);
    make_interruptible(&module);
    assert_eq!(vectorised(), 2);
    for code in engines(&module) {
        let (count, mut trips, mut mixed) = (code.get(count)?, 0, 0);
        is_ended(|it| count.call_with_interrupt(it, u64::MAX, &mut trips, &mut mixed));
        assert_eq!(mixed, [0, trips.wrapping_sub(1), 1, trips][trips as usize % 4]);
    }
    let (sum, bytes) = (compile(&module)?.get(sum)?, vec![3; 50_000]);
    for len in [0, 5, 16_383, 16_384, 16_385, 16_384 + 70, 32_768, 50_000] {
        assert_eq!(sum.call_with_interrupt(&Interrupt::new(), &bytes[..len])?, 4 * len as u32);
    }
    Ok(())
}

#[test]
fn a_request_reaches_through_earlier_code_tables_and_replacements() -> Outcome {
    let inner = Module::new();
    let spin = define!(inner, {
        fn spin() {
            loop {}
        }
    })?;
    make_interruptible(&inner);
    for spin in engines(&inner).map(|code| code.get(spin).unwrap()) {
        let (module, table) = (Module::new(), Table::<(), ()>::new(1)?);
        table.set(0, &spin)?;
        let (earlier, entry) =
            (module.import_compiled("earlier", &spin), module.import_table("entry", &table));
        let replaced = module.replaceable(
            "replaced",
            define!(module, {
                fn first() {}
            })?,
        )?;
        let f = define!(module, {
            fn f(route: u8) {
                match route {
                    0 => earlier(),
                    1 => entry(0),
                    2 => replaced(),
                    _ => become earlier(),
                }
            }
        })?;
        for code in [compile(&module)?, interpret(&module)?] {
            code.replace(replaced, &spin)?;
            for route in 0..4 {
                is_ended(|interrupt| code.get(f).unwrap().call_with_interrupt(interrupt, route));
            }
        }
    }
    Ok(())
}

#[test]
fn only_the_calls_that_have_the_interrupt_end() -> Outcome {
    let module = Module::new();
    let wait = define!(module, {
        fn wait(gate: &AtomicU64) -> u64 {
            while gate.load(Relaxed) == 0 {}
            7
        }
    })?;
    make_interruptible(&module);
    for code in engines(&module) {
        let (wait, gate, other) = (code.get(wait)?, AtomicU64::new(0), Interrupt::new());
        std::thread::scope(|scope| {
            let plain = scope.spawn(|| wait.call(&gate));
            let spared = scope.spawn(|| wait.call_with_interrupt(&other, &gate));
            is_ended(|interrupt| {
                let (wait, gate, shared) = (&wait, &gate, interrupt.clone());
                let second = scope.spawn(move || wait.call_with_interrupt(&shared, gate));
                wait.call_with_interrupt(interrupt, gate).or(second.join().unwrap())
            });
            gate.store(1, Relaxed);
            assert_eq!([plain, spared].map(|it| it.join().unwrap().unwrap()), [7, 7]);
        });
    }
    Ok(())
}

#[test]
fn a_request_from_an_import_is_seen_at_the_next_trip_and_fuel_is_kept() -> Outcome {
    for engine in [compile, interpret] {
        let (module, interrupt) = (Module::new(), Interrupt::new());
        let handle = interrupt.clone();
        let note = move |i: u64| {
            if i == 3 {
                handle.request();
            }
        };
        let f = define!(module, {
            fn f(trips: &mut u64) {
                for i in 0..10 {
                    note(i);
                    host!(|b| b.charge(1));
                    *trips += 1;
                }
            }
        })?;
        make_interruptible(&module);
        let (f, mut fuel, mut trips) = (engine(&module)?.get(f)?, 100, 0);
        for _ in 0..2 {
            let trap =
                f.call_with_fuel_and_interrupt(&mut fuel, &interrupt, &mut trips).unwrap_err();
            assert_eq!((trap.kind(), fuel, trips), (TrapKind::Interrupted, 96, 4));
        }
    }
    Ok(())
}

#[test]
fn no_handler_takes_an_interruption() -> Outcome {
    let module = parse(
        "fn @spin() {
            jump again
        again:
            jump again
        }
        fn @f() {
            try_call @spin(), returned, caught
        returned:
            return
        caught(%code: i32, %payload: i64):
            return
        }",
    );
    make_interruptible(&module);
    let f = module.typed::<(), ()>(module.find("f").unwrap())?;
    for code in engines(&module) {
        is_ended(|interrupt| code.get(f).unwrap().call_with_interrupt(interrupt));
    }
    Ok(())
}
