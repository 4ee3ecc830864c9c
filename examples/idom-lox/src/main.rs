//! Runs a program in Lox, the language of the book *Crafting Interpreters*.
//!
//! To learn `idom`, read `layout`, which says what a value is, and then `compile`. Its fast paths
//! are in the macro language, and call `runtime` for everything else. `runtime::heap` is a moving
//! collector on `idom`'s roots, and `report` turns a trap into a stack trace.

#![forbid(unsafe_code)]

mod analyse;
mod compile;
mod layout;
mod parse;
mod report;
mod runtime;
mod scan;
mod syntax;

use compile::Jit;
use layout::StaticArea;
use report::Failure;
use runtime::{Collect, Vm};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, panic, thread};

const USAGE: &str = "usage: idom-lox [--stress-gc] FILE

Runs the Lox program in FILE.
--stress-gc collects garbage at every allocation, to test the collector.";

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match &args[..] {
        [flag] if flag == "-h" || flag == "--help" => {
            writeln!(io::stdout(), "{USAGE}").map_err(Failure::Output)
        }
        [flag, file] if flag == "--stress-gc" => run_on_thread(file.as_ref(), Collect::Always),
        [file] if file != "--stress-gc" => run_on_thread(file.as_ref(), Collect::WhenFull),
        _ => Err(Failure::Usage(USAGE)),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// Generated code runs on its caller's stack, so the thread's size limits recursion.
fn run_on_thread(file: &Path, collect: Collect) -> Result<(), Failure> {
    let stack_bytes = match collect {
        Collect::WhenFull => 32 << 20,
        // Each collection visits every frame, so endless recursion takes quadratic time.
        Collect::Always => 1 << 20,
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new()
            .stack_size(stack_bytes)
            .spawn_scoped(scope, || run(file, collect))
            .map_err(|error| Failure::Internal(format!("cannot start a thread: {error}")))?;
        thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

fn run(file: &Path, collect: Collect) -> Result<(), Failure> {
    let source = fs::read(file).map_err(|error| Failure::Input(file.into(), error))?;
    let mut program = parse::parse(&source).map_err(Failure::Syntax)?;
    analyse::analyse(&mut program);

    // A table's fallback must be `'static`, and the process ends with the program anyway.
    let program = Box::leak(Box::new(program));
    let area = Box::leak(Box::new(StaticArea::new(program)));
    let script = Box::leak(Box::new(Jit::new(program, area))).script()?;

    let (mut vm, mut memory) = Vm::new(program, area, collect)?;
    let outcome = script.call(&mut vm, &mut memory, layout::NIL);
    let flushed = vm.flush();
    outcome?;
    flushed.map_err(Failure::Output)
}
