//! Backtraces through generated code, from Rust and from GDB.

use crate::support::{AWKWARD, Outcome, as_child, is_child, run_as_child, scratch};
use idom::{Compiled, Compiler, Error, Module, define};
use std::backtrace::Backtrace;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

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
#[cfg(windows)]
fn depth() -> i64 {
    use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;
    let mut frames = [std::ptr::null_mut(); 200];
    // SAFETY: there is room for that many.
    unsafe { RtlCaptureStackBackTrace(0, 200, frames.as_mut_ptr(), std::ptr::null_mut()) }.into()
}

#[cfg(unix)]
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
    let depth = module.import("depth", depth);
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

/// What GDB prints as it follows `steps`, once the current test has stopped in `function`. qemu
/// cannot be traced, but serves GDB on a socket.
fn under_gdb(function: &str, steps: &str) -> Result<String, Box<dyn std::error::Error>> {
    let (directory, is_emulated) = (scratch(function), crate::system::cross::is_emulated());
    // The path of a socket must be short.
    let socket = std::env::temp_dir().join(format!("idom-{}-{function}", std::process::id()));
    let script = directory.join("steps.gdb");
    let start = match is_emulated {
        true => format!("target remote {}\ncontinue", socket.display()),
        false => "run".to_owned(),
    };
    let steps = format!("set breakpoint pending on\nbreak {function}\n{start}\n{steps}");
    std::fs::write(&script, String::from_iter(steps.lines().flat_map(|it| [it.trim(), "\n"])))?;
    let options =
        ["-batch", "-nx", "-iex", "set debuginfod enabled off", "-x", script.to_str().unwrap()];
    let output = if is_emulated {
        let mut child = as_child(&[]).env("QEMU_GDB", &socket).stdout(Stdio::null()).spawn()?;
        while !socket.exists() && child.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let mut gdb = Command::new("gdb-multiarch");
        gdb.args(["-iex", "set sysroot /usr/aarch64-linux-gnu"]).args(options);
        let output = gdb.arg(std::env::current_exe()?).output();
        _ = std::fs::remove_file(&socket);
        child.kill().and_then(|()| child.wait()).and(output)?
    } else {
        run_as_child(&[&["gdb"], &options[..], &["--args"]].concat())
    };
    Ok(String::from_utf8([output.stdout, output.stderr].concat())?)
}

#[test]
#[ignore = "needs gdb"]
fn gdb_breaks_by_name_shows_the_line_and_unwinds_into_rust() -> Outcome {
    let (outer, line) = nested(|x| x)?;
    if is_child() {
        rust_caller(&outer);
        return Ok(());
    }
    let text = under_gdb("jit_inner", "next\nbacktrace")?;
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

/// Tail calls that pass more and then fewer words on the stack, below a frame that passes some too.
fn tail_calling(
    callback: impl Fn(i64) -> i64 + Send + Sync + 'static,
) -> Result<Compiled<i64, i64>, Error> {
    let module = Module::new();
    let callback = module.import("callback", move |x: i64| callback(x));
    let (outer, ..) = define!(module, {
        fn jit_outer(x: i64) -> i64 {
            jit_nine(0, x, x, x, x, x, x, x, x) + jit_nine(x, x, x, x, x, x, x, x, 10) + x
        }
        fn jit_nine(a: i64, b: i64, _: i64, _: i64, _: i64, _: i64, _: i64, _: i64, g: i64) -> i64 {
            if a == 0 {
                return b;
            }
            become jit_twelve(callback(a), a, a, a, a, a, a, a, a, a, a, g)
        }
        fn jit_twelve(
            a: i64,
            _: i64,
            _: i64,
            _: i64,
            _: i64,
            _: i64,
            _: i64,
            _: i64,
            _: i64,
            _: i64,
            _: i64,
            j: i64,
        ) -> i64 {
            become jit_one(callback(a) + j)
        }
        fn jit_one(x: i64) -> i64 {
            callback(x)
        }
    })?;
    Compiler::new().debug_info(true).compile(&module)?.get(outer)
}

#[test]
fn a_backtrace_reaches_the_rust_caller_after_tail_calls() -> Outcome {
    let traces = Arc::new(Mutex::new(Vec::new()));
    let seen = traces.clone();
    rust_caller(&tail_calling(move |x| {
        seen.lock().unwrap().push(Backtrace::force_capture().to_string());
        x
    })?);
    let traces = traces.lock().unwrap();
    assert_eq!(traces.len(), 3);
    traces.iter().for_each(|trace| assert!(trace.contains("rust_caller"), "{trace}"));
    Ok(())
}

#[test]
#[ignore = "needs gdb"]
fn gdb_unwinds_from_every_instruction_of_a_tail_call() -> Outcome {
    if is_child() {
        rust_caller(&tail_calling(|x| x)?);
        return Ok(());
    }
    // It steps over the calls of Rust, and stops in the entry.
    let steps = r#"set language c
        while !$_caller_is("idom_entry", 0)
            if $_caller_matches("jit_.*", 0)
                echo STEP\n
                backtrace
                stepi
            else
                finish
            end
        end"#;
    let text = under_gdb("jit_outer", steps)?;
    let traces = Vec::from_iter(text.split("STEP\n").skip(1));
    assert!(traces.len() > 80 && text.contains("jit_one"), "{text}");
    for trace in traces {
        let frames = Vec::from_iter(trace.lines().filter(|line| line.starts_with('#')));
        let outer = frames.iter().position(|frame| frame.contains("jit_outer"));
        assert!(
            outer.is_some_and(|at| at <= 1 && frames[at + 1].contains("idom_entry")),
            "{trace}"
        );
        assert!(frames.iter().any(|frame| frame.contains("rust_caller")), "{trace}");
    }
    Ok(())
}
