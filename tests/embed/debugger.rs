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
