//! A pure import never runs where its code would not have run it, and a false promise is harmless.

use idom::{ErrorKind, Module, Pure, Table, Trap, TrapKind, compile, define, jit};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn no_route_makes_a_function_pure_that_can_write_or_run_generated_code() -> Outcome {
    let (module, earlier) = (Module::new(), jit!(|x: i64| -> i64 { x })?);
    let table = Table::<i64, i64>::new(1)?;
    let defined = define!(module, {
        fn defined() {}
    })?;
    let parsed =
        Module::parse("idom 1\nimport pure @t(i64, i64) -> i64\nimport @m(ref mut i64)", "")?;
    let [t, m] = ["t", "m"].map(|name| parsed.find(name).unwrap());
    let clear = Pure(|x: &mut i64| *x = 0);
    let refusals = [
        module.mark_pure(module.import("slice", |_: &mut [u8]| {})),
        module.mark_pure(module.import_compiled("earlier", &earlier)),
        module.mark_pure(module.import_table("table", &table)),
        module.mark_pure(module.replaceable("replaceable", defined)?),
        module.mark_pure(module.declare::<(), ()>("declared")),
        module.mark_pure(defined),
        module.mark_pure(module.import("collect", idom::WithRoots(|_: idom::Roots<'_>| {}))),
        parsed.bind_table(t, &table),
        parsed.bind(m, clear),
        Module::parse("idom 1\nimport pure @m(slice mut i8)", "").map(drop),
        jit!(|x: &mut i64| { clear(x) }).map(drop),
    ];
    for error in refusals.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::BadSignature, "{error}");
        assert!(error.to_string().contains("cannot be pure"), "{error}");
    }
    Ok(())
}

#[test]
fn an_invariant_call_waits_for_its_bounds_check_and_its_guard() -> Outcome {
    let read = Pure(|x: &i64| *x);
    let divide = Pure(|a: i64, b: i64| a / b);
    let f = jit!(|xs: &[i64], at: usize, by: i64, n: i64, trips: &mut i64| -> i64 {
        let mut sum = 0;
        for i in 0..n {
            if by != 0 {
                sum += divide(100, by);
            }
            if i >= 2 {
                sum += read(&xs[at]);
            }
            *trips += 1;
        }
        sum
    })?;
    let mut trips = 0;
    assert_eq!(f.call(&[], 1 << 40, 0, 2, &mut trips)?, 0);
    assert_eq!(f.call(&[], 1 << 40, 0, 9, &mut trips).unwrap_err().kind(), TrapKind::OutOfBounds);
    assert_eq!((trips, f.call(&[7], 0, 50, 4, &mut 0)?), (4, 22));
    Ok(())
}

#[test]
fn an_invariant_call_that_traps_does_so_after_the_stores_before_it() -> Outcome {
    let fail = Pure(|_: i64| Err::<i64, _>(Trap::new(TrapKind::User(1))));
    let f = jit!(|xs: &mut [i64], k: i64| {
        for i in 0..xs.len() {
            xs[i] = 1;
            xs[i] += fail(k);
        }
    })?;
    let mut xs = [0; 3];
    f.call(&mut [], 0)?;
    assert_eq!((f.call(&mut xs, 0).unwrap_err().kind(), xs), (TrapKind::User(1), [1, 0, 0]));
    Ok(())
}

#[test]
fn a_c_function_is_not_called_ahead_of_the_test_of_its_pointer() -> Outcome {
    let module = Module::new();
    let strlen = libc::strlen as unsafe extern "C" fn(*const libc::c_char) -> usize;
    let strlen = module.import_c_fn("strlen", strlen);
    module.mark_pure(strlen)?;
    let f = define!(module, {
        fn f(text: *const std::ffi::c_char, is_valid: bool, n: usize) -> usize {
            let mut sum = 0;
            for _ in 0..n {
                if is_valid {
                    sum += strlen(text);
                }
            }
            sum
        }
    })?;
    let code = compile(&module)?;
    assert_eq!(code.get(f).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
    // SAFETY: the pointer is a C string wherever it is said to be valid.
    let f = unsafe { code.get_unchecked(f)? };
    assert_eq!((f.call(std::ptr::null(), false, 5)?, f.call(c"abc".as_ptr(), true, 5)?), (0, 15));
    Ok(())
}

#[test]
fn a_false_promise_gives_a_stale_index_which_is_still_checked() -> Outcome {
    let next = Pure(|counter: &AtomicU64| counter.fetch_add(1, Relaxed) as usize);
    let f = jit!(|xs: &[u8], counter: &AtomicU64| -> u8 { xs[next(counter)] + xs[next(counter)] })?;
    let counter = AtomicU64::new(0);
    assert_eq!((f.call(&[1], &counter)?, counter.load(Relaxed)), (2, 1));
    assert_eq!(f.call(&[1], &counter).unwrap_err().kind(), TrapKind::OutOfBounds);
    Ok(())
}
