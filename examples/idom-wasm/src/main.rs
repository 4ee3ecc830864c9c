//! The `idom-wasm` command.

use cap_std::fs::Dir;
use clap::{Args, Parser, Subcommand};
use idom::{Compiler, Interpreter};
use idom_wasm::{Engine, Error, Store, Wasi, script};
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

/// The status of a process that aborts.
const TRAPPED: u8 = 134;

/// Runs WebAssembly 2.0, with wide arithmetic and multiple memories, as native code from idom.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Prove each function's register allocation, which slows compiling
    #[arg(long, global = true)]
    check_allocation: bool,
    /// Use only the instructions that every supported CPU has
    #[arg(long, global = true)]
    baseline_cpu: bool,
    /// Run in idom's reference interpreter, where a call through a table into another instance traps
    #[arg(long, global = true, conflicts_with_all = ["check_allocation", "baseline_cpu"])]
    interpret: bool,
}

impl Cli {
    fn engine(&self) -> Engine {
        if self.interpret {
            return Interpreter::new().into();
        }
        let compiler = Compiler::new().threads(1).baseline_cpu(self.baseline_cpu);
        compiler.check_allocation(self.check_allocation).into()
    }
}

#[derive(Subcommand)]
enum Command {
    /// Run a WASI command and exit with its status, or with 134 if it traps
    Run(Run),
    /// Run scripts in the format of the specification's tests
    Wast {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

#[derive(Args)]
#[command(override_usage = "idom-wasm run [OPTIONS] FILE [ARGS...]")]
struct Run {
    /// Let the program read under DIR, which it sees as `.`
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Make unknown imported functions return zeros
    #[arg(long)]
    stub_imports: bool,
    /// Trap after N instructions of IR
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// End stderr with `compile_ms=X run_ms=Y`
    #[arg(long)]
    time: bool,
    /// A .wasm or .wat file, and then the program's arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "FILE")]
    command: Vec<OsString>,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match &cli.command {
        Command::Run(options) => run(options, cli.engine()),
        Command::Wast { files } => wast(files, || cli.engine()).map_err(|error| error.to_string()),
    };
    outcome.unwrap_or_else(|message| {
        eprintln!("error: {message}");
        ExitCode::FAILURE
    })
}

fn about(path: &Path, error: impl Display) -> String {
    format!("{}: {error}", path.display())
}

fn explain(path: &Path, error: Error) -> String {
    match error {
        Error::Text(mut error) => {
            error.set_path(path);
            error.to_string()
        }
        other => about(path, other),
    }
}

fn run(options: &Run, engine: Engine) -> Result<ExitCode, String> {
    let path = Path::new(&options.command[0]);
    let mut bytes = std::fs::read(path).map_err(|error| about(path, error))?;
    let open = |dir: &PathBuf| {
        Dir::open_ambient_dir(dir, cap_std::ambient_authority()).map_err(|error| about(dir, error))
    };
    let root = options.dir.as_ref().map(open).transpose()?;
    let wasi = Wasi::new(&options.command, std::env::vars_os(), root);

    let began = Instant::now();
    if !bytes.starts_with(b"\0asm") {
        let text = str::from_utf8(&bytes)
            .map_err(|_| about(path, "this is neither a WebAssembly binary nor UTF-8 text"))?;
        bytes = idom_wasm::assemble(text).map_err(|error| explain(path, error))?;
    }
    let mut store = match options.fuel {
        Some(fuel) => Store::with_fuel(engine, fuel),
        None => Store::new(engine),
    };
    let unstarted = store.compile(&bytes, |import| {
        wasi.resolve(import).or_else(|| import.stub().filter(|_| options.stub_imports))
    });
    let unstarted = unstarted.map_err(|error| explain(path, error))?;
    let compiled = Instant::now();
    let outcome = unstarted.start().and_then(|instance| store.call(instance.func("_start")?, &[]));
    let times = [compiled - began, compiled.elapsed()].map(|time| time.as_secs_f64() * 1e3);

    let status = match outcome {
        Ok(_) => 0,
        Err(Error::Exit(status)) => status as u8,
        Err(trap @ Error::Trap(_)) => {
            eprintln!("{trap}");
            TRAPPED
        }
        Err(error) => return Err(explain(path, error)),
    };
    if options.time {
        eprintln!("compile_ms={:.3} run_ms={:.3}", times[0], times[1]);
    }
    Ok(status.into())
}

fn wast(files: &[PathBuf], engine: impl Fn() -> Engine) -> io::Result<ExitCode> {
    let (mut passed, mut failed, mut out) = (0, 0, io::stdout());
    for path in files {
        let text = std::fs::read_to_string(path).map_err(|error| about(path, error));
        let mut store = Store::new(engine());
        match text.and_then(|text| script::run(&mut store, &text).map_err(|e| explain(path, e))) {
            Ok(report) => {
                for failure in &report.failures {
                    writeln!(out, "{}:{}: {}", path.display(), failure.line, failure.message)?;
                }
                passed += report.passed.values().sum::<usize>();
                failed += report.failures.len();
            }
            Err(message) => {
                writeln!(out, "{message}")?;
                failed += 1;
            }
        }
    }
    writeln!(out, "{passed} passed, {failed} failed")?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}
