//! A handler takes the traps below its call, and finds its function's values as they were.

use crate::generate::engines::Engine;
use crate::generate::operations::{argument, vector};
use crate::harness::{on_stack_of, sample};
use idom::{
    Code, Compiled, Error, Func, Interpreter, Module, Signature, Table, Trap, TrapKind, Ty, define,
};
use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const THROWN: TrapKind = TrapKind::User(1);
const RETURNED: u32 = u32::MAX;

type Unary = Func<i64, i64>;
type Guarded = Func<i64, (u32, i64)>;

/// A function that gives what its handler gets, or else `RETURNED` and the result of `callee`.
fn guard(module: &Module, callee: Unary) -> Guarded {
    let func = module.declare("guard");
    let sealed = module.define(func, |mut b, x, ret| {
        let result = b.try_call(callee, x, ret);
        b.jump(ret, (RETURNED, result));
    });
    sealed.map(|()| func).unwrap()
}

/// It throws what is negative, and doubles the rest.
fn thrower(module: &Module) -> Unary {
    let func = module.declare("thrower");
    let sealed = define!(module, func, |x: i64| if x < 0 { trap_with!(THROWN, x) } else { 2 * x });
    sealed.map(|()| func).unwrap()
}

fn on_each<P, R>(module: &Module, func: Func<P, R>, check: impl Fn(Compiled<P, R>)) {
    for engine in Engine::EVERY_SETTING {
        // SAFETY: the only raw operations here are calls with the callee's own signature.
        check(unsafe { engine.load(module).get_unchecked(func) }.unwrap());
    }
}

#[test]
fn the_codes_of_the_kinds_never_change() {
    use TrapKind::*;
    let first = [DivisionByZero, Overflow, OutOfBounds, Unreachable, Assertion, StackOverflow];
    let rest = [OutOfFuel, StepLimit, Host, Signature, EmptyEntry, Overlap, Interrupted];
    let users = [(User(0), 65_536), (User(u16::MAX), 131_071)];
    for (kind, code) in first.into_iter().chain(rest).chain([InvalidValue]).zip(0..).chain(users) {
        assert_eq!((kind.code(), TrapKind::from_code(code)), (code, Some(kind)));
    }
    assert!((0..100).filter_map(TrapKind::from_code).map(TrapKind::code).is_sorted());
    assert_eq!([100, 131_072, u32::MAX].map(TrapKind::from_code), [None; 3]);
}

#[test]
fn each_check_is_caught_in_a_callee_whether_or_not_that_is_inlined() -> Result<(), Error> {
    let module = Module::new();
    let (divide, index, assert, deep) = define!(&module, {
        fn divide(x: i64) -> i64 {
            i64::MIN / x
        }
        fn index(x: i64) -> i64 {
            let xs = [5, 6];
            xs[x as usize]
        }
        fn assert(x: i64) -> i64 {
            assert!(x != 3);
            x
        }
        fn deep(x: i64) -> i64 {
            if x > 100 { 1 + deep(x - 1) } else { divide(x - 100) }
        }
    })?;
    let trap = |kind: TrapKind| (kind.code(), 0);
    let cases = [
        (divide, 0, trap(TrapKind::DivisionByZero)),
        (divide, -1, trap(TrapKind::Overflow)),
        (divide, 1, (RETURNED, i64::MIN)),
        (index, 2, trap(TrapKind::OutOfBounds)),
        (index, 1, (RETURNED, 6)),
        (assert, 3, trap(TrapKind::Assertion)),
        (deep, 700, trap(TrapKind::DivisionByZero)),
    ];
    for (callee, x, expected) in cases {
        on_each(&module, guard(&module, callee), |f| assert_eq!(f.call(x).unwrap(), expected));
    }
    Ok(())
}

#[test]
fn every_way_to_a_callee_has_its_handler() -> Result<(), Error> {
    for (inner, outer) in Engine::EVERY_SETTING
        .into_iter()
        .flat_map(|it| [(Engine::Interpreter, it), (Engine::Native, it)])
    {
        let other = Module::new();
        let func = thrower(&other);
        let earlier = inner.load(&other).get(func)?;
        let table = Table::<i64, i64>::new(1)?;
        table.set(0, &earlier)?;

        let module = Module::new();
        let fail = |x: i64| if x < 0 { Err(Trap::new(THROWN).with_payload(x)) } else { Ok(2 * x) };
        let (own, entries) = (thrower(&module), module.import_table("table", &table));
        let [kept, replaced] = ["kept", "replaced"].map(|it| module.replaceable(it, own).unwrap());
        let through = define!(&module, {
            fn through(x: i64) -> i64 {
                become entries(0, x)
            }
        })?;
        let (import, linked) = (module.import("fail", fail), module.import_compiled("", &earlier));
        let mut guards = Vec::new();
        for callee in [own, import, linked, kept, replaced, through] {
            let indirect: Guarded = module.declare("indirect");
            module.define(indirect, |mut b, x, ret| {
                let address = b.func_address(callee);
                let result = b.try_call_indirect(address, x, ret);
                b.jump(ret, (RETURNED, result));
            })?;
            guards.extend([guard(&module, callee), indirect]);
        }
        let code = outer.load(&module);
        code.replace(replaced, &earlier)?;
        for func in guards {
            // SAFETY: each indirect call has its callee's own signature.
            let f = unsafe { code.get_unchecked(func) }?;
            assert_eq!([-4, 4].map(|x| f.call(x).unwrap()), [(THROWN.code(), -4), (RETURNED, 8)]);
        }
    }
    Ok(())
}

#[test]
fn the_traps_of_a_table_itself_are_caught_and_prove_nothing_in_the_handler() -> Result<(), Error> {
    for engine in Engine::EVERY_SETTING {
        let (other, table) = (Module::new(), Table::<i64, i64>::new(2)?);
        let func = thrower(&other);
        table.set(0, &engine.load(&other).get(func)?)?;
        let module = Module::new();
        let entries = module.import_table("table", &table);
        let f = define!(&module, {
            fn f(at: usize, x: i64) -> (u32, i64) {
                match catch!(entries(at, x)) {
                    Ok(doubled) => (RETURNED, doubled),
                    Err((code, payload)) => {
                        (code, payload + if at >= 2 { (at * 8) as i64 } else { x })
                    }
                }
            }
        })?;
        let f = engine.load(&module).get(f)?;
        assert_eq!(f.call(0, 3).unwrap(), (RETURNED, 6));
        assert_eq!(f.call(0, -3).unwrap(), (THROWN.code(), -6));
        assert_eq!(f.call(1, 3).unwrap(), (TrapKind::EmptyEntry.code(), 3));
        assert_eq!(f.call(5, 3).unwrap(), (TrapKind::OutOfBounds.code(), 40));
    }
    Ok(())
}

#[test]
fn a_handler_sees_what_a_loop_had_done_before_its_invariant_trap() -> Result<(), Error> {
    let module = Module::new();
    let (_, _, in_memory, in_variable) = define!(&module, {
        fn seventh(y: i64) -> i64 {
            7 / y
        }
        fn work(stage: &mut [i64], y: i64, trips: i64) {
            for _ in 0..trips {
                stage[0] = 5;
                stage[1] += 7 / y;
            }
        }
        fn in_memory(y: i64, trips: i64) -> i64 {
            let mut stage = [0, 0];
            match catch!(work(&mut stage, y, trips)) {
                Ok(()) => -stage[1],
                Err(_) => stage[0],
            }
        }
        fn in_variable(y: i64, trips: i64) -> i64 {
            let (mut stage, mut sum) = (0, 0);
            for _ in 0..trips {
                stage += 5;
                let part = match catch!(seventh(y)) {
                    Ok(part) => part,
                    Err(_) => return stage,
                };
                stage = 0;
                sum += part;
            }
            -sum
        }
    })?;
    for func in [in_memory, in_variable] {
        on_each(&module, func, |f| {
            let found = [(0, 40), (0, 0), (1, 40)].map(|(y, trips)| f.call(y, trips).unwrap());
            assert_eq!(found, [5, 0, -280]);
        });
    }
    Ok(())
}

#[test]
fn a_load_is_repeated_after_a_handler_that_leads_back() -> Result<(), Error> {
    let module = Module::new();
    let (_, f) = define!(&module, {
        fn bump(count: &mut i64) {
            *count += 1;
            assert!(*count >= 4);
        }
        fn f(count: &mut i64) -> i64 {
            let mut sum = *count;
            loop {
                sum = 10 * sum + *count;
                if let Ok(()) = catch!(bump(count)) {
                    break sum;
                }
            }
        }
    })?;
    on_each(&module, f, |f| assert_eq!(f.call(&mut 1).unwrap(), 1123));
    Ok(())
}

#[test]
fn a_handler_ends_with_its_call() -> Result<(), Error> {
    let module = Module::new();
    let throw = thrower(&module);
    let (_, _, outer) = define!(&module, {
        fn returns(x: i64) -> i64 {
            match catch!(throw(x)) {
                Ok(doubled) => return doubled,
                Err(_) => 1000,
            }
        }
        fn then_traps(x: i64) -> i64 {
            let first = returns(x);
            match catch!(throw(1)) {
                Ok(_) => throw(-first),
                Err(_) => 2000,
            }
        }
        fn outer(x: i64) -> i64 {
            match catch!(then_traps(x)) {
                Ok(_) => 3000,
                Err((_, payload)) => payload,
            }
        }
    })?;
    on_each(&module, outer, |f| assert_eq!([4, -4].map(|x| f.call(x).unwrap()), [-8, -1000]));
    Ok(())
}

/// Each function keeps more values across its call than there are registers, and the innermost traps.
#[test]
fn values_of_every_type_survive_in_the_handler_and_in_its_callers() {
    let types = [Ty::I64, Ty::I8, Ty::F64, Ty::I128, vector(Ty::I32, 8), vector(Ty::Bool, 4)];
    for (ty, count) in types.into_iter().flat_map(|ty| [(ty, 3), (ty, 20)]) {
        let (module, list) = (Module::new(), vec![ty; count]);
        let signature = Signature::new(&list, &list);
        let sink = module.import_dyn("sink", signature.clone(), |args| Ok(args.to_vec())).unwrap();
        let [below, catches, above] =
            ["below", "catches", "above"].map(|name| module.declare_dyn(name, signature.clone()));
        let sealed = module.define(below, |b, x, _| {
            let turned = Vec::from_iter(x.iter().rev().copied());
            b.call(sink, &turned);
            b.call(sink, &turned);
            b.trap(THROWN);
        });
        sealed.unwrap();
        let sealed = module.define(catches, |mut b, x, ret| {
            let (mut attempt, handler) = b.region::<(u32, i64)>();
            let mut body = attempt.body();
            let results = body.try_call(below, [&x[1..], &x[..1]].concat(), handler);
            body.jump(ret, results);
            attempt.end();
            b.jump(ret, &x);
        });
        sealed.unwrap();
        let sealed = module.define(above, |b, x, ret| {
            let results = b.call(catches, &x);
            b.jump(ret, [&x[..count / 2], &results[count / 2..]].concat());
        });
        sealed.unwrap();
        let values = Vec::from_iter((0..count).map(|at| sample(ty, at as u64)));
        on_each(&module, above, |f| {
            assert_eq!(
                f.call(values.iter().map(|lanes| argument(lanes))).unwrap(),
                values.concat()
            );
        });
    }
}

#[test]
fn the_stack_pointer_is_restored_after_any_chain_of_tail_calls() -> Result<(), Error> {
    let module = Module::new();
    let (_, _, f) = define!(&module, {
        fn few(n: i64) -> i64 {
            if n == 0 {
                trap_with!(THROWN, 1)
            }
            become many(n - 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
        }
        fn many(
            n: i64,
            a: i64,
            b: i64,
            c: i64,
            d: i64,
            e: i64,
            f: i64,
            g: i64,
            h: i64,
            i: i64,
        ) -> i64 {
            if n == 0 {
                trap_with!(THROWN, a + b + c + d + e + f + g + h + i)
            }
            become few(n - 1)
        }
        fn f(n: i64, trips: i64) -> i64 {
            let mut sum = 0;
            for _ in 0..trips {
                if let Err((_, thrown)) = catch!(few(n)) {
                    sum += thrown;
                }
                if let Err((_, thrown)) = catch!(many(n, 1, 1, 1, 1, 1, 1, 1, 1, 92)) {
                    sum += 1000 * thrown;
                }
            }
            sum
        }
    })?;
    on_each(&module, f, |f| {
        let found = [0, 1, 2, 7].map(|n| f.call(n, 3).unwrap() / 3);
        assert_eq!(found, [100_001, 1054, 54_001, 1054]);
    });
    Ok(())
}

#[test]
fn a_stack_overflow_is_caught_again_and_again() {
    on_stack_of(512 << 10, || {
        let module = Module::new();
        let (_, repeats, innermost) = define!(&module, {
            fn endless(x: i64) -> i64 {
                endless(x + 1) ^ x
            }
            fn repeats(x: i64) -> i64 {
                let mut count = 0;
                for _ in 0..2 {
                    if let Err((code, _)) = catch!(endless(x)) {
                        count += (code == host!(TrapKind::StackOverflow.code())) as i64;
                    }
                }
                count
            }
            fn innermost(depth: i64) -> i64 {
                match catch!(innermost(depth + 1)) {
                    Ok(deepest) => deepest,
                    Err(_) => depth,
                }
            }
        })
        .unwrap();
        for engine in [Engine::Interpreter, Engine::Native, Engine::FewRegisters] {
            let code = engine.load(&module);
            assert_eq!(code.get(repeats).unwrap().call(0).unwrap(), 2);
            assert!(code.get(innermost).unwrap().call(0).unwrap() > 1000);
        }
    });
}

#[test]
fn an_early_return_needs_no_frame_and_the_handler_has_one() -> Result<(), Error> {
    let module = Module::new();
    let throw = thrower(&module);
    let f = define!(&module, {
        fn f(x: i64, y: i64) -> i64 {
            if x == 0 {
                return y;
            }
            match catch!(throw(x)) {
                Ok(doubled) => doubled,
                Err(_) => 77,
            }
        }
    })?;
    on_each(&module, f, |f| assert_eq!([0, 2, -2].map(|x| f.call(x, 9).unwrap()), [9, 4, 77]));
    Ok(())
}

/// The handler is in a loop that the call's results leave, so it comes before the call in the code.
#[test]
fn a_value_that_only_the_handler_needs_keeps_its_slot_during_the_call() -> Result<(), Error> {
    let module = Module::new();
    let (_, f) = define!(&module, {
        fn product(xs: &[i64], by: i64) -> i64 {
            let (a, b, c, d, e, f) = (xs[0], xs[1], xs[2], xs[3], xs[4], xs[5]);
            (a * b + c * d + e * f) / by + a + b + c + d + e + f
        }
        fn f(xs: &[i64], mut by: i64) -> i64 {
            loop {
                let next = by + xs[0];
                match catch!(product(xs, by)) {
                    Ok(result) => break result,
                    Err(_) => by = next,
                }
            }
        }
    })?;
    on_each(&module, f, |f| assert_eq!(f.call(&[2, 2, 3, 4, 5, 6], 0).unwrap(), 45));
    Ok(())
}

#[test]
fn no_handler_takes_the_limits_of_the_host_or_a_panic() -> Result<(), Error> {
    let module = Module::new();
    let [spends, spins] = ["spends", "spins"].map(|name| module.declare::<i64, i64>(name));
    module.define(spends, |b, x, ret| {
        b.charge(10);
        b.jump(ret, x);
    })?;
    define!(&module, spins, |_x: i64| -> i64 { loop {} })?;
    let passes_on =
        module.import("passes_on", |_: i64| Err::<i64, _>(Trap::new(TrapKind::OutOfFuel)));
    let panics =
        module.import("panics", |_: i64| -> i64 { std::panic::resume_unwind(Box::new(5u8)) });
    let [spends, spins, passes_on, panics] =
        [spends, spins, passes_on, panics].map(|it| guard(&module, it));
    on_each(&module, spends, |f| {
        assert_eq!(f.call_with_fuel(&mut 9, 0).unwrap_err().kind(), TrapKind::OutOfFuel);
    });
    on_each(&module, passes_on, |f| assert_eq!(f.call(0).unwrap_err().kind(), TrapKind::OutOfFuel));
    on_each(&module, panics, |f| {
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| f.call(0)));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&5u8));
    });
    let limited = Interpreter::new().step_limit(1000).interpret(&module)?;
    assert_eq!(limited.get(spins)?.call(0).unwrap_err().kind(), TrapKind::StepLimit);
    Ok(())
}

#[test]
fn a_trap_under_an_entry_from_rust_goes_to_that_rust() -> Result<(), Error> {
    for engine in Engine::EVERY_SETTING {
        let other = Module::new();
        let func = thrower(&other);
        let (inner, module) = (engine.load(&other).get(func)?, Module::new());
        let enters = move |x: i64| match inner.call(x) {
            Err(trap) if trap.payload() == -1 => Ok(55),
            outcome => outcome,
        };
        let f = guard(&module, module.import("enters", enters));
        let f = engine.load(&module).get(f)?;
        assert_eq!([-1, -2].map(|x| f.call(x).unwrap()), [(RETURNED, 55), (THROWN.code(), -2)]);
    }
    Ok(())
}

#[test]
fn a_rethrown_trap_keeps_its_source_and_frames_unless_another_was_caught_since() -> Result<(), Error>
{
    let module = Module::new();
    let fail = module.import("fail", || Err::<(), _>(Trap::host("no such file").with_payload(3)));
    let throw = thrower(&module);
    let (_, f) = define!(&module, {
        fn opens() {
            fail()
        }
        fn f(cleanup: i64) {
            if let Err((code, payload)) = catch!(opens()) {
                if let Ok(_) = catch!(throw(cleanup)) {}
                rethrow!(code, payload)
            }
        }
    })?;
    on_each(&module, f, |f| {
        for (cleanup, frames, source) in
            [(1, &["opens", "f"][..], Some("no such file")), (-1, &["f"], None)]
        {
            let trap = f.call(cleanup).unwrap_err();
            assert_eq!((trap.kind(), trap.payload()), (TrapKind::Host, 3));
            assert_eq!(Vec::from_iter(trap.frames().map(|frame| frame.function())), frames);
            assert_eq!(trap.source().map(|it| it.to_string()).as_deref(), source);
        }
    });
    Ok(())
}

#[test]
fn a_payload_does_not_stay_for_the_next_trap() -> Result<(), Error> {
    let module = Module::new();
    let throw = thrower(&module);
    let (_, f) = define!(&module, {
        fn again(x: i64) {
            if let Err((code, payload)) = catch!(throw(x)) {
                rethrow!(code, payload)
            }
        }
        fn f(x: i64) -> i64 {
            if let Err(_) = catch!(again(x)) { 1 / (x + 5) } else { 0 }
        }
    })?;
    on_each(&module, f, |f| {
        let trap = f.call(-5).unwrap_err();
        assert_eq!((trap.kind(), trap.payload()), (TrapKind::DivisionByZero, 0));
    });
    Ok(())
}

/// The replacement removes itself and then traps, so the trap ends the last call inside it.
#[test]
fn a_replacement_that_a_trap_has_left_is_freed_before_the_handler_runs() -> Result<(), Error> {
    for engine in Engine::EVERY_SETTING {
        let (module, token) = (Module::new(), Arc::new(AtomicUsize::new(0)));
        let slot = module.replaceable("slot", thrower(&module))?;
        let weak = Arc::downgrade(&token);
        let holders = move || weak.strong_count() as i64;
        let (_, f) = define!(&module, {
            fn between(x: i64) -> i64 {
                slot(x) + 1
            }
            fn f(x: i64) -> i64 {
                match catch!(between(x)) {
                    Ok(_) => -1,
                    Err(_) => holders(),
                }
            }
        })?;
        let code = engine.load(&module);
        let (other, held, outer) = (Module::new(), token.clone(), Code::clone(&code));
        let leave = other.import("leave", move || {
            held.fetch_add(1, Relaxed);
            outer.restore(slot).unwrap();
        });
        let with = define!(&other, {
            fn with(x: i64) -> i64 {
                leave();
                1 / x
            }
        })?;
        code.replace(slot, &engine.load(&other).get(with)?)?;
        drop(other);
        assert_eq!((code.get(f)?.call(0).unwrap(), token.load(Relaxed)), (1, 1), "{engine:?}");
    }
    Ok(())
}

/// The handler is inside the replacement, whose call therefore goes on.
#[test]
fn a_replacement_that_catches_is_still_counted() -> Result<(), Error> {
    let (module, token) = (Module::new(), Arc::new(()));
    let slot = module.replaceable("slot", thrower(&module))?;
    let code = Engine::Native.load(&module);
    let (other, held, outer) = (Module::new(), token.clone(), code.clone());
    let leave = other.import("leave", move || {
        outer.restore(slot).unwrap();
        Arc::strong_count(&held) as i64
    });
    let throw = thrower(&other);
    let with = define!(&other, {
        fn with(x: i64) -> i64 {
            leave();
            if let Err(_) = catch!(throw(x)) { leave() } else { 0 }
        }
    })?;
    code.replace(slot, &Engine::Native.load(&other).get(with)?)?;
    drop(other);
    assert_eq!((code.get(slot)?.call(-1).unwrap(), Arc::strong_count(&token)), (2, 1));
    Ok(())
}

/// The calls of `descend` give no frames. Its root keeps the compiler from making a loop of them.
#[test]
fn a_catch_does_not_walk_the_whole_of_a_deep_stack() -> Result<(), Error> {
    let module = Module::new();
    let thrower = thrower(&module);
    let (_, main) = define!(&module, {
        fn descend(left: i64) -> i64 {
            #[root]
            let mut _kept = left;
            match catch!(thrower(-1)) {
                Err((code, payload)) if left == 0 => rethrow!(code, payload),
                _ => descend(left - 1),
            }
        }
        fn main(depth: i64) -> i64 {
            descend(depth) + 1
        }
    })?;
    on_each(&module, main, |main| {
        let names = |depth| {
            let trap = main.call(depth).unwrap_err();
            trap.frames().map(|frame| frame.function().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(names(100), ["thrower", "descend", "main"]);
        assert_eq!(names(1_100), ["thrower", "descend"]);
    });
    Ok(())
}
