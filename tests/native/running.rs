//! Entering and leaving generated code: traps, fuel, panics, deep recursion and the safe look-up.

use crate::generate::engines::Engine;
use crate::harness::{handles, on_stack_of};
use idom::{Block, Compiled, ErrorKind, Func, Location, Module, Trap, TrapKind, Value};
use std::error::Error;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::thread;

/// Declares and defines a function of one number.
fn unary(
    module: &Module,
    name: &'static str,
    build: impl for<'f> FnOnce(&mut Block<'f, 'f>, Value<'f, 'f, i64>) -> Value<'f, 'f, i64>,
) -> Func<i64, i64> {
    let func = module.declare(name);
    let sealed = module.define(func, |mut b, x, ret| {
        let result = build(&mut b, x);
        b.jump(ret, result);
    });
    sealed.unwrap();
    func
}

/// A function that calls itself `n` deep, and calls `leaf` with `n` at each level on the way down.
fn recursive(module: &Module, leaf: Func<i64, i64>) -> Func<i64, i64> {
    let func = module.declare::<i64, i64>("recursive");
    let sealed = module.define(func, |mut b, n, ret| {
        let here = b.call(leaf, n);
        b.jump_if(b.eq(n, 0), ret, here);
        let sum = b.xor(b.call(func, b.sub(n, 1)), b.mul(here, 3));
        b.jump(ret, sum);
    });
    sealed.unwrap();
    func
}

#[test]
fn each_trap_has_its_kind_function_and_location() {
    let module = Module::new();
    let refuse =
        module.import("refuse", |x: i64| if x == 7 { Err(Trap::host("seven")) } else { Ok(x) });
    let inner = unary(&module, "inner", |b, x| {
        let line = |b: &Block, line| b.set_location(Location::new("café.src", line, 4));
        line(b, 1);
        _ = b.div(1, b.sub(x, 1));
        line(b, 2);
        _ = b.div(i64::MIN, b.select(b.eq(x, 2), -1, 1i64));
        line(b, 3);
        _ = b.element(b.array::<u8>(1), b.cast::<usize, _>(b.eq(x, 3)));
        line(b, 4);
        _ = b.subslice(b.array::<u8>(1), b.cast::<usize, _>(b.eq(x, 4)), 0);
        line(b, 5);
        b.trap_if(b.eq(x, 5), TrapKind::User(u16::MAX));
        line(b, 6);
        b.trap_if(b.eq(x, 6), TrapKind::User(u16::MAX));
        line(b, 7);
        b.call(refuse, x);
        line(b, 8);
        let (mut branch, _) = b.if_::<()>(b.eq(x, 8));
        branch.then().trap(TrapKind::Unreachable);
        branch.end();
        x
    });
    let outer = unary(&module, "outer", |b, x| b.add(b.call(inner, x), 1));
    use TrapKind::*;
    let user = User(u16::MAX);
    let kinds = [DivisionByZero, Overflow, OutOfBounds, OutOfBounds, user, user, Host, Unreachable];
    for handle in handles(&Engine::ALL, &module, outer) {
        for (line, kind) in (1..).zip(kinds) {
            let trap = handle.call(line.into()).unwrap_err();
            let place = Location::new("café.src", line, 4);
            assert_eq!(
                (trap.kind(), trap.function(), trap.location()),
                (kind, Some("inner"), Some(&place))
            );
            assert_eq!(
                trap.source().map(ToString::to_string),
                (kind == Host).then(|| "seven".into())
            );
            assert_eq!(handle.call(100).unwrap(), 101);
        }
    }
}

#[test]
fn a_failing_import_is_itself_blamed_unless_it_is_called_by_name() {
    let module = Module::new();
    let refuse = module.import("refuse", |_: i64| Err::<i64, _>(Trap::host("no")));
    let direct = unary(&module, "direct", |b, x| b.call(refuse, x));
    let indirect = unary(&module, "indirect", |b, x| b.call_indirect(b.func_address(refuse), x));
    for (func, blamed) in [(direct, "direct"), (indirect, "refuse"), (refuse, "refuse")] {
        for handle in handles(&Engine::ALL, &module, func) {
            assert_eq!(handle.call(1).unwrap_err().function(), Some(blamed));
        }
    }
}

#[test]
fn fuel_is_shared_by_callees_and_ends_at_zero() {
    let module = Module::new();
    let leaf = unary(&module, "leaf", |b, x| {
        b.charge(2);
        x
    });
    for handle in handles(&Engine::ALL, &module, recursive(&module, leaf)) {
        for (given, left) in [(u64::MAX, Some(u64::MAX - 10)), (10, Some(0)), (9, None), (0, None)]
        {
            let mut fuel = given;
            let outcome =
                handle.call_with_fuel(&mut fuel, 4).map(|_| ()).map_err(|trap| trap.kind());
            assert_eq!(
                (outcome, fuel),
                (left.map(|_| ()).ok_or(TrapKind::OutOfFuel), left.unwrap_or(0))
            );
        }
    }
}

#[test]
fn endless_recursion_is_a_trap_on_any_stack_and_leaves_room_for_imports() {
    let module = Module::new();
    let hungry = module.import("hungry", |x: i64| i64::from(black_box(&[x as u8; 8 << 10])[0]));
    for handle in handles(&Engine::NATIVE, &module, recursive(&module, hungry)) {
        for bytes in [32 << 10, 64 << 10, 256 << 10, 2 << 20] {
            let trap = on_stack_of(bytes, || handle.call(-1)).unwrap_err();
            assert_eq!(trap.kind(), TrapKind::StackOverflow, "{bytes}");
        }
        assert_eq!(on_stack_of(256 << 10, || handle.call(2)).unwrap(), 3 ^ 6);
    }
}

/// A function that calls itself through Rust, `n` deep, and then divides by zero.
fn through_rust(engine: Engine, on_trap: fn(Trap) -> Result<i64, Trap>) -> Compiled<i64, i64> {
    let (module, cell) = (Module::new(), Arc::new(OnceLock::<Compiled<i64, i64>>::new()));
    let own = cell.clone();
    let again =
        module.import("again", move |n: i64| own.get().unwrap().call(n - 1).or_else(on_trap));
    let func = unary(&module, "f", |b, n| b.add(b.div(n, n), b.call(again, n)));
    cell.get_or_init(|| engine.load(&module).get(func).unwrap()).clone()
}

#[test]
fn a_trap_never_skips_a_rust_frame() {
    for engine in Engine::ALL {
        assert_eq!(through_rust(engine, |_| Ok(100)).call(3).unwrap(), 103);
        let passing_on = through_rust(engine, Err);
        assert_eq!(passing_on.call(3).unwrap_err().kind(), TrapKind::DivisionByZero);
        let endless = on_stack_of(8 << 20, || passing_on.call(-1));
        assert_eq!(endless.unwrap_err().kind(), TrapKind::StackOverflow);
    }
}

#[test]
fn a_panic_in_an_import_reaches_the_caller_as_that_panic() {
    let module = Module::new();
    let fussy =
        module.import("fussy", |x: i64| if x == 3 { panic::resume_unwind(Box::new(x)) } else { x });
    for handle in handles(&Engine::ALL, &module, recursive(&module, fussy)) {
        let payload = panic::catch_unwind(AssertUnwindSafe(|| handle.call(50))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&3i64));
        assert_eq!(handle.call(2).unwrap(), 3 ^ 6);
    }
}

#[test]
fn the_safe_look_up_refuses_all_that_reaches_raw_memory() {
    let module = Module::new();
    let raw = unary(&module, "raw", |b, x| b.load(b.cast::<*const i64, _>(x)));
    let trusting = module.import_unsafe("trusting", |x: i64| x);
    let safe = unary(&module, "safe", |b, x| b.index(b.array::<i64>(4), b.cast::<usize, _>(x)));
    let indirect = unary(&module, "indirect", |b, x| b.call_indirect(b.func_address(safe), x));
    let refused = [raw, trusting, indirect].map(|func| [func, recursive(&module, func)]);
    for code in Engine::ALL.map(|engine| engine.load(&module)) {
        for func in refused.into_iter().flatten() {
            assert_eq!(code.get(func).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
        }
        assert_eq!(code.get(safe).unwrap().call(4).unwrap_err().kind(), TrapKind::OutOfBounds);
    }
}

#[test]
fn a_handle_owns_its_code_and_serves_many_threads() {
    for engine in Engine::ALL {
        let (module, token) = (Module::new(), Arc::new(12));
        let held = token.clone();
        let import = module.import("held", move || *held);
        let func = unary(&module, "f", |b, x| b.div(b.call(import, ()), x));
        let handle = engine.load(&module).get(func).unwrap();
        drop(module);
        thread::scope(|scope| {
            for x in 0..4 {
                let handle = &handle;
                scope.spawn(move || {
                    (0..100).for_each(|_| assert_eq!(handle.call(x).ok(), 12i64.checked_div(x)))
                });
            }
        });
        assert_eq!(Arc::strong_count(&token), 2);
        drop(handle);
        assert_eq!(Arc::strong_count(&token), 1);
    }
}
