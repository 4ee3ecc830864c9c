//! Hosts that live long: code that calls earlier code, replacement, and giving memory back.

use crate::linking::{ENGINES, Engine, Unary, after, engine_pairs, holding};
use crate::support::{Outcome, parse, try_in_own_process};
use idom::{Error, ErrorKind, Func, Module, TrapKind, define, jit};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Barrier};

/// A function that doubles what a replaceable one gives, which at first is its argument.
fn doubling(engine: Engine) -> Result<(Unary, Func<i64, i64>), Error> {
    let module = Module::new();
    let hook = module.replaceable(
        "hook",
        define!(module, {
            fn first(x: i64) -> i64 {
                x
            }
        })?,
    )?;
    let double = define!(module, {
        fn double(x: i64) -> i64 {
            2 * hook(x)
        }
    })?;
    assert_eq!(idom::passes::inline(&module, double, |_, _, _| true)?, 0);
    Ok((engine(&module)?.get(double)?, hook))
}

#[test]
fn later_code_keeps_earlier_code_alive_and_reports_its_traps() -> Outcome {
    for (first, second) in engine_pairs() {
        let token = Arc::new(());
        let later = after(&holding(&token, first)?, second)?;
        assert_eq!((later.call(5)?, Arc::strong_count(&token)), (21, 2));
        let trap = later.call(0).unwrap_err();
        assert_eq!((trap.kind(), trap.function()), (TrapKind::DivisionByZero, Some("divide")));
        drop(later);
        assert_eq!(Arc::strong_count(&token), 1);
    }
    Ok(())
}

#[test]
fn an_import_can_itself_be_called_imported_and_used_as_a_replacement() -> Outcome {
    for (first, second) in engine_pairs() {
        let module = Module::new();
        let halve = module.import("halve", |x: i64| match x % 2 {
            0 => Ok(x / 2),
            _ => Err(idom::Trap::new(TrapKind::User(1))),
        });
        let (halve, (double, hook)) = (first(&module)?.get(halve)?, doubling(second)?);
        double.code().replace(hook, &halve)?;
        for (route, result) in [(after(&halve, second)?, 5), (double, 8), (halve, 4)] {
            assert_eq!(
                (route.call(8)?, route.call(7).unwrap_err().function()),
                (result, Some("halve"))
            );
        }
    }
    Ok(())
}

#[test]
fn a_function_that_many_modules_pass_on_is_reached_in_one_step() -> Outcome {
    for (first, second) in engine_pairs() {
        let token = Arc::new(());
        let mut latest = holding(&Arc::new(()), first)?;
        for _ in 0..3000 {
            let (module, token) = (Module::new(), token.clone());
            module.import("holder", move || Arc::strong_count(&token));
            let passed = module.import_compiled("passed", &latest);
            latest = second(&module)?.get(passed)?;
        }
        assert_eq!(Arc::strong_count(&token), 3001);
        let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
            [after(&latest, second).unwrap(), latest].map(|it| it.call(4).map_err(|it| it.kind()))
        });
        assert_eq!((thread?.join().unwrap(), Arc::strong_count(&token)), ([Ok(26), Ok(25)], 1));
    }
    Ok(())
}

#[test]
fn a_long_chain_of_modules_is_freed_without_recursion() -> Outcome {
    let token = Arc::new(());
    let mut latest = holding(&token, idom::compile)?;
    for _ in 0..2000 {
        latest = after(&latest, idom::compile)?;
    }
    assert_eq!(latest.call(1)?, 2100);
    std::thread::Builder::new().stack_size(64 << 10).spawn(|| drop(latest))?.join().unwrap();
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

#[test]
fn callers_get_the_replacement_until_it_is_restored() -> Outcome {
    for (first, second) in engine_pairs() {
        let ((double, hook), token) = (doubling(first)?, Arc::new(()));
        let (code, later) = (double.code(), after(&double.code().get(hook)?, second)?);
        assert_eq!((double.call(5)?, later.call(5)?), (10, 6));
        code.replace(hook, &holding(&token, second)?)?;
        assert_eq!((double.call(5)?, later.call(5)?), (40, 21));
        assert_eq!(double.call(0).unwrap_err().function(), Some("divide"));
        code.restore(hook)?;
        assert_eq!((double.call(5)?, later.call(5)?, Arc::strong_count(&token)), (10, 6, 1));
    }
    Ok(())
}

#[test]
fn fuel_is_shared_with_earlier_code_and_replacements() -> Outcome {
    let module = parse("fn @f(%x: i64) -> i64 {\ncharge %x\nreturn %x\n}");
    let charge = module.typed::<i64, i64>(module.find("f").unwrap())?;
    for engine in ENGINES {
        let ((double, hook), mut fuel) = (doubling(engine)?, 10);
        double.code().replace(hook, &after(&engine(&module)?.get(charge)?, engine)?)?;
        assert_eq!((double.call_with_fuel(&mut fuel, 7)?, fuel), (16, 3));
        assert_eq!(double.call_with_fuel(&mut fuel, 7).unwrap_err().kind(), TrapKind::OutOfFuel);
    }
    Ok(())
}

#[test]
fn old_code_lives_until_the_calls_inside_it_return() -> Outcome {
    for engine in ENGINES {
        let ((double, hook), gate) = (doubling(engine)?, Arc::new(Barrier::new(2)));
        let (module, inner) = (Module::new(), gate.clone());
        let wait = module.import("wait", move || _ = inner.wait());
        let slow = define!(module, {
            fn slow(x: i64) -> i64 {
                wait();
                wait();
                x + 1
            }
        })?;
        double.code().replace(hook, &engine(&module)?.get(slow)?)?;
        drop(module);
        std::thread::scope(|scope| {
            let inside = scope.spawn(|| double.call(1).unwrap());
            gate.wait();
            double.code().restore(hook).unwrap();
            assert_eq!((double.call(1).unwrap(), Arc::strong_count(&gate)), (2, 2));
            gate.wait();
            assert_eq!(inside.join().unwrap(), 4);
        });
        assert_eq!(Arc::strong_count(&gate), 1);
    }
    Ok(())
}

#[test]
fn old_code_is_freed_by_its_last_call_while_the_entry_goes_on() -> Outcome {
    for (engine, divisor) in ENGINES.into_iter().flat_map(|engine| [(engine, 1), (engine, 0)]) {
        let ((double, hook), token) = (doubling(engine)?, Arc::new(()));
        let (module, code, held) = (Module::new(), double.code().clone(), token.clone());
        let leave = module.import("leave", move || {
            code.restore(hook).unwrap();
            Arc::strong_count(&held) as i64
        });
        let again = module.import_compiled("again", &double);
        let nested = define!(module, {
            fn nested(depth: i64) -> i64 {
                if depth > 0 { again(depth - 1) } else { leave() / divisor }
            }
        })?;
        double.code().replace(hook, &engine(&module)?.get(nested)?)?;
        drop(module);

        let (module, watched) = (Module::new(), Arc::downgrade(&token));
        let holders = module.import("holders", move || watched.strong_count() as i64);
        let double = module.import_compiled("double", &double);
        let outer = define!(module, {
            fn outer() -> (i64, i64) {
                (double(3), holders())
            }
        })?;
        let outcome = engine(&module)?.get(outer)?.call();
        let outcome = outcome.map_err(|trap| trap.function().map(str::to_owned));
        assert_eq!(
            outcome,
            if divisor == 1 { Ok((16 * 2, 1)) } else { Err(Some("nested".into())) }
        );
        assert_eq!(Arc::strong_count(&token), 1);
    }
    Ok(())
}

#[test]
fn native_code_does_not_keep_the_ir() -> Outcome {
    let module = parse("fn @f(%x: i64) -> i64 {\n%y: i64 = udiv %x, %x\nreturn %y\n}");
    let func = module.typed::<i64, i64>(module.find("f").unwrap())?;
    let (body, f) = (Arc::downgrade(&module.body(func)?), idom::compile(&module)?.get(func)?);
    drop(module);
    assert_eq!(body.strong_count(), 0);
    assert_eq!(
        f.call(0).unwrap_err().to_string(),
        "trap: division by zero, in `f` at test.idom:3:1"
    );
    Ok(())
}

#[test]
fn a_function_replaced_by_its_own_caller_overflows_the_stack() -> Outcome {
    for engine in ENGINES {
        let (double, hook) = doubling(engine)?;
        double.code().replace(hook, &double)?;
        assert_eq!(double.call(1).unwrap_err().kind(), TrapKind::StackOverflow);
        double.code().restore(hook)?;
    }
    Ok(())
}

#[test]
fn safety_follows_imports_and_replacements() -> Outcome {
    let module = Module::new();
    let trusting = module.import_unsafe("trusting", |x: i64| x + 1);
    let trusted = module.replaceable("trusted", trusting)?;
    let code = idom::compile(&module)?;
    assert_eq!(code.get(trusted).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
    // SAFETY: it takes any argument.
    let vouched = unsafe { code.get_unchecked(trusting)? };
    assert_eq!(after(&vouched, idom::compile).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
    code.replace(trusted, &vouched)?;
    code.restore(trusted)?;

    let (double, hook) = doubling(idom::compile)?;
    assert_eq!(double.code().replace(hook, &vouched).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
    let other = jit!(|x: f64| -> f64 { x })?.into_dyn();
    let refusal = double.code().replace(hook.into_dyn(), &other).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::TypeMismatch);
    assert_eq!(code.replace(trusting, &double).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(code.replace(hook, &double).unwrap_err().kind(), ErrorKind::ForeignHandle);
    assert_eq!(double.call(4)?, 8);
    Ok(())
}

#[test]
fn exports_and_replaceable_functions_have_a_text_form() {
    let items =
        "\nexport @e(u8) -> i64 = @r\nreplaceable @r(i8) -> i64 = @f\ndeclare @f(i8) -> i64\n";
    assert_eq!(parse(items).to_string(), format!("idom 1\n{items}"));
    for (items, message) in [
        ("replaceable @r() = @r", "`r` is replaceable already"),
        ("export @e() = @e", "`e` cannot run `e`, which is an export"),
        ("export @e() = @r\nreplaceable @r() = @e", "`r` cannot run `e`, which is an export"),
        ("data @d: [i8; 1]\nexport @e() = @d", "`e` needs a function to run, not data"),
        ("declare @f(i8)\nreplaceable @r() = @f", "`r` needs `()`, but `f` is `(i8)`"),
    ] {
        assert_eq!(Module::parse(&format!("idom 1\n{items}"), "").unwrap_err().message(), message);
    }
}

#[test]
fn eight_threads_compile_call_trap_replace_and_drop() -> Outcome {
    const ROUNDS: i64 = 200;
    let ((double, hook), token) = (doubling(idom::compile)?, Arc::new(()));
    double.code().replace(hook, &holding(&token, idom::compile)?)?;
    let work = |thread: i64| -> Outcome {
        for mark in (0..ROUNDS).map(|round| 1000 * (thread * ROUNDS + round)) {
            let module = Module::new();
            let divide = module.import_compiled("divide", &holding(&token, idom::compile)?);
            let marked = define!(module, {
                fn marked(x: i64) -> i64 {
                    divide(x) + mark
                }
            })?;
            let marked = idom::compile(&module)?.get(marked)?;
            assert_eq!(marked.call(4)?, mark + 25);
            double.code().replace(hook, &marked)?;
            drop((module, marked));
            for x in 1..20 {
                // Any thread's replacement may be the one that runs.
                let result = double.call(x)?;
                assert_eq!(result % 2000, 2 * (100 / x));
                assert!((0..8 * ROUNDS).contains(&(result / 2000)));
            }
            assert_eq!(double.call(0).unwrap_err().kind(), TrapKind::DivisionByZero);
        }
        Ok(())
    };
    std::thread::scope(|scope| (0..8).for_each(|id| _ = scope.spawn(move || work(id).unwrap())));
    assert_eq!(Arc::strong_count(&token), 2, "only the last replacement lives");
    Ok(())
}

#[test]
#[ignore = "needs minutes in a debug build"]
fn dropped_code_gives_its_memory_back() -> Outcome {
    try_in_own_process(|| {
        let resident_kib = || crate::system::peak_resident() >> 10;
        let before = resident_kib();
        let (double, hook) = doubling(idom::compile)?;
        for n in 0..200_000_i64 {
            double.code().replace(hook, &jit!(|x: i64| -> i64 { x + n })?)?;
            assert_eq!(double.call(1)?, 2 * (n + 1));
        }
        let growth = resident_kib() - before;
        assert!(growth * 1024 < 10_000_000, "resident memory grew by {growth} KiB");
        Ok(())
    })
}

/// rustc checks that a host can share a compiler between threads, and across `catch_unwind`.
const _: () = {
    const fn is_shareable<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    is_shareable::<idom::Compiler>();
};
