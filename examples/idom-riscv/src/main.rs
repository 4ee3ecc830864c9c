//! Runs a static RV64IM Linux program, translating its code as it is first reached.
//!
//! To learn `idom`, read `run` and then `translate`. The manual's page on emulators gives the design.
//!
//! | File | Holds |
//! |---|---|
//! | `elf`, `memory`, `startup` | Loading a program |
//! | `decode`, `register`, `text` | The guest's instructions |
//! | `region`, `liveness` | Choosing the code of one function, and which registers it keeps in variables |
//! | `translate/` | Building that function |
//! | `run`, `linux`, `stop` | The function table, system calls, and the ways in which a run ends |

#![forbid(unsafe_code)]

mod decode;
mod elf;
mod linux;
mod liveness;
mod memory;
mod region;
mod register;
mod run;
mod startup;
mod stop;
mod text;
mod translate;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, panic, thread};

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

const USAGE: &str = "usage: idom-riscv FILE [ARGS...]

Runs the static RV64IM Linux program in FILE with ARGS, and exits with its status.
If the program cannot be loaded or does something wrong, the status is 125.";

/// The status of the emulator's own errors, as for `env` and other commands that run a command.
const FAILURE: u8 = 125;

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match args.first() {
        None => Err(USAGE.into()),
        Some(flag) if flag == "-h" || flag == "--help" => {
            writeln!(io::stdout(), "{USAGE}").map(|()| 0).map_err(Into::into)
        }
        Some(file) => on_large_stack(|| run_file(file.as_ref(), &args))
            .map_err(|error| format!("{}: {error}", file.display()).into()),
    };
    ExitCode::from(outcome.unwrap_or_else(|error: Box<dyn std::error::Error>| {
        // There is nowhere left to report a failure to write this.
        let _ = writeln!(io::stderr(), "idom-riscv: {error}");
        FAILURE
    }))
}

fn run_file(path: &Path, args: &[OsString]) -> Result<u8> {
    // A device or a pipe might never end.
    if !fs::metadata(path)?.is_file() {
        return Err("not a regular file".into());
    }
    let file = fs::read(path)?;
    let program = elf::parse(&file)?;
    let mut memory = memory::Memory::load(&program)?;
    let sp = startup::fill_stack(memory.view(), &program, args)?;
    run::run(&mut memory, &program, sp)
}

fn on_large_stack(work: impl FnOnce() -> Result<u8> + Send) -> Result<u8> {
    thread::scope(|scope| {
        let thread =
            thread::Builder::new().stack_size(run::STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}
