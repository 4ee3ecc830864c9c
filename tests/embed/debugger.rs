//! Backtraces through generated code, from Rust and from GDB.

use crate::support::{AWKWARD, Outcome, is_child, run_as_child};
use idom::{Compiled, Compiler, Error, Module, define};
use std::backtrace::Backtrace;
use std::sync::{Arc, Mutex};

/// Two generated frames above `callback`, and the line of the inner one's first statement.
fn nested(
    callback: impl Fn(i64) -> i64 + Send + Sync + 'static,
) -> Result<(Compiled<i64, i64>, u32), Error> {
    let module = Module::new();
    module.import(AWKWARD, || ());
    let callback = module.import("callback", move |x: i64| callback(x));
    let line = line!() + 3;
    let (_, outer) = define!(module, {
        fn jit_inner(x: i64) -> i64 {
            let tripled = x * 3;
            callback(tripled) + tripled
        }
        fn jit_outer(x: i64) -> i64 {
            let mut room = [0_i64; 100];
            room[x as usize] = jit_inner(x + 1);
            room[1] + x
        }
    })?;
    Ok((Compiler::new().debug_info(true).compile(&module)?.get(outer)?, line))
}

#[inline(never)]
fn rust_caller(outer: &Compiled<i64, i64>) {
    assert_eq!(outer.call(1).unwrap(), 13);
}

#[test]
fn a_backtrace_in_a_callback_reaches_the_rust_caller() -> Outcome {
    let trace = Arc::new(Mutex::new(String::new()));
    // Code that comes and goes around it must leave its tables alone.
    let (before, seen) = (nested(|x| x)?, trace.clone());
    let (outer, _) = nested(move |x| {
        *seen.lock().unwrap() = Backtrace::force_capture().to_string();
        x
    })?;
    drop((nested(|x| x)?, before));
    rust_caller(&outer);
    let trace = trace.lock().unwrap();
    assert!(trace.contains("rust_caller"), "{trace}");
    Ok(())
}

/// How many frames the unwinder finds above this one. It looks up no names, which is slow.
fn depth() -> i64 {
    unsafe extern "C" {
        fn _Unwind_Backtrace(each: extern "C" fn(usize, &mut i64) -> i32, count: &mut i64) -> i32;
    }
    extern "C" fn count_one(_: usize, count: &mut i64) -> i32 {
        *count += 1;
        0
    }
    let mut count = 0;
    // SAFETY: the types are those of libgcc's declaration.
    unsafe { _Unwind_Backtrace(count_one, &mut count) };
    count
}

/// A function that calls itself `x` times and then gives the [`depth`]. Its frame and its code grow
/// with `size`.
fn recursion(size: usize) -> Compiled<i64, i64> {
    let module = Module::new();
    let depth = module.import("depth", || depth());
    let func = module.declare::<i64, i64>("recurse");
    let defined = module.define(func, |mut b, x, ret| {
        let (mut is_last, _) = b.if_::<()>(b.eq(x, 0));
        let last = is_last.then();
        let found = last.call(depth, ());
        last.jump(ret, found);
        is_last.end();
        let kept: Vec<_> = (0..size).map(|_| b.call(depth, ())).collect();
        let below = b.call(func, b.sub(x, 1));
        let most = kept.iter().fold(below, |most, &one| b.max(most, one));
        b.jump(ret, most)
    });
    defined.unwrap();
    Compiler::new().debug_info(true).compile(&module).unwrap().get(func).unwrap()
}

#[test]
fn every_frame_is_found_while_other_threads_add_and_drop_its_neighbours() {
    let check = |func: &Compiled<i64, i64>| {
        // A thread's first call has a frame more.
        let [_, shallow, deep] = [0, 0, 2].map(|calls| func.call(calls).unwrap());
        assert!(shallow > depth() && deep == shallow + 2, "{shallow} and {deep} frames");
    };
    let churn = |seed| {
        let (mut rng, mut live) = (fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..500 {
            live.push(recursion(rng.usize(..10)));
            check(&live[rng.usize(..live.len())]);
            if rng.bool() {
                check(&live.swap_remove(rng.usize(..live.len())));
            }
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || churn(seed))));
    check(&recursion(2000));
}

#[test]
#[ignore = "needs gdb"]
fn gdb_breaks_by_name_shows_the_line_and_unwinds_into_rust() -> Outcome {
    let (outer, line) = nested(|x| x)?;
    if is_child() {
        rust_caller(&outer);
        return Ok(());
    }
    let commands = ["set breakpoint pending on", "break jit_inner", "run", "next", "backtrace"];
    let mut gdb = vec!["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off"];
    gdb.extend(commands.into_iter().flat_map(|command| ["-ex", command]).chain(["--args"]));
    let output = run_as_child(&gdb);
    let text = String::from_utf8([output.stdout, output.stderr].concat())?;
    println!("{text}");
    assert!(text.contains(&format!("jit_inner () at tests/embed/debugger.rs:{line}\n")));
    assert!(text.contains("let tripled = x * 3;") && text.contains("callback(tripled) + tripled"));
    let mut frames = text.lines().filter(|line| line.starts_with('#'));
    for name in ["jit_inner", "jit_outer", "idom_entry"] {
        assert!(frames.next().is_some_and(|frame| frame.contains(name)), "{name}");
    }
    assert!(frames.any(|frame| frame.contains("rust_caller")));
    Ok(())
}
