//! Runs a program in Bril's text form: the core language, floats, memory, characters and bit casts.
//!
//! To learn `idom`, read `lower` first. `variables`, `output` and `heap` show variables, imported
//! Rust functions and raw memory, `fault` shows traps, and `profile` shows a pass.

mod fault;
mod heap;
mod lower;
mod output;
mod parse;
mod profile;
mod syntax;
mod variables;

use idom::{Const, Module};
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, panic, thread};
use syntax::{Function, Result};

const USAGE: &str = "usage: idom-bril [--profile] FILE [ARGS...]

Compiles the Bril program in FILE, and runs its `@main` with ARGS.
--profile then prints how many Bril instructions ran, on standard error.";

/// Generated code runs on its caller's stack. This one has room for millions of nested calls.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let is_profiled = args.first().is_some_and(|flag| flag == "--profile");
    let outcome = match args[usize::from(is_profiled)..].split_first() {
        None => Err(USAGE.into()),
        Some((flag, _)) if flag == "-h" || flag == "--help" => {
            writeln!(io::stdout(), "{USAGE}").map_err(Into::into)
        }
        Some((file, args)) => on_large_stack(|| run(file.as_ref(), args, is_profiled)),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&*error) => {
            // There is nowhere left to report a failure to write this.
            let _ = writeln!(io::stderr(), "idom-bril: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(file: &Path, args: &[OsString], is_profiled: bool) -> Result<()> {
    let name = file.display().to_string();
    let text = fs::read_to_string(file).map_err(|error| format!("{name}: {error}"))?;
    let functions = parse::parse(&name, &text)?;
    let module = Module::new();
    let program = lower::lower(&module, &functions)?;
    let &(func, main) =
        program.functions.get("@main").ok_or(format!("{name}: there is no `@main`"))?;
    let args = main_args(main, args)?;
    if is_profiled {
        profile::meter(&module, &program)?;
    }

    let code = idom::compile(&module)?;
    let mut fuel = u64::MAX;
    // SAFETY: the only raw accesses are those of `heap`, which checks each one.
    let outcome = unsafe { code.get_unchecked(func)? }.call_with_fuel(&mut fuel, args);
    let flushed = program.output.flush();
    match outcome {
        Err(trap) if trap.source().is_some_and(is_closed_pipe) => return Ok(()),
        Err(trap) => return Err(fault::describe(&trap).into()),
        Ok(_) => flushed?,
    }
    match program.heap.live() {
        0 if is_profiled => Ok(writeln!(io::stderr(), "total_dyn_inst: {}", u64::MAX - fuel)?),
        0 => Ok(()),
        live => {
            Err(format!("{name}: `@main` ends with {live} of its allocations not freed").into())
        }
    }
}

fn main_args(main: &Function<'_>, args: &[OsString]) -> Result<Vec<Const>> {
    let (wanted, given) = (main.params.len(), args.len());
    if wanted != given {
        return Err(
            format!("wrong number of arguments: `@main` takes {wanted}, not {given}").into()
        );
    }
    let constants = main.params.iter().zip(args).map(|(param, arg)| {
        let constant = arg.to_str().and_then(|text| param.ty.constant(text));
        constant.ok_or_else(|| format!("`{}: {}` cannot be {arg:?}", param.name, param.ty).into())
    });
    constants.collect()
}

fn on_large_stack(work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

/// Whether the reader of the output has had enough, as `head` does. That is no failure.
fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
