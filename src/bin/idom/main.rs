//! The `idom` command: checks, runs, rewrites and draws IR text. `docs/cli.md` is its manual.
//!
//! Each subcommand is a variant of [`Command`], with its options and its work in a file of its own.

mod dot;
mod explain;
mod failure;
mod obj;
mod opt;
mod run;
mod source;
mod target;

use clap::Parser;
use failure::Failure;
use source::Source;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Checks, runs, rewrites and draws idom's IR text.
#[derive(Parser)]
#[command(name = "idom", version)]
enum Command {
    /// Parse and seal a file, and print nothing if it is well formed
    Check(Input),
    /// Call a function, and print its results
    Run(With<run::Options>),
    /// Print a file in its canonical form, which has no comments, variables or dead blocks
    Fmt(Input),
    /// Apply passes to every function, and print the result
    Opt(With<opt::Options>),
    /// Print the machine code for this CPU or for a target, with the IR beside it
    Asm(With<target::Target>),
    /// Print what is done to each loop, and why one is not vectorised
    Remarks(Input),
    /// Print an HTML page that shows each function at every stage of the compiler
    Explain(With<explain::Options>),
    /// Compile a file to an ELF object, for `cc` to link
    Obj(With<obj::Options>),
    /// Draw functions in Graphviz's DOT language, or the path of a seal error
    Dot(With<dot::Options>),
}

#[derive(clap::Args)]
struct Input {
    /// The IR text, or `-` for standard input
    file: PathBuf,
}

/// A file, and then the options of one subcommand.
#[derive(clap::Args)]
struct With<Options: clap::Args> {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Check(input) => input.process(|source, _| source.parse().map(drop)),
        Command::Fmt(input) => input.process(|source, out| Ok(write!(out, "{}", source.parse()?)?)),
        Command::Asm(With { input, options }) => input.process(|source, out| {
            Ok(out.write_all(options.compiler().disassemble(&source.parse()?)?.as_bytes())?)
        }),
        Command::Remarks(input) => input.process(|source, out| {
            let remarks = idom::Compiler::new().remarks(&source.parse()?)?;
            Ok(remarks.iter().try_for_each(|remark| writeln!(out, "{remark}"))?)
        }),
        Command::Explain(With { input, options }) => {
            input.process(|source, out| explain::explain(&options, source, out))
        }
        Command::Obj(With { input, options }) => input.process(|s, _| obj::obj(&options, s)),
        Command::Run(With { input, options }) => input.process(|s, out| run::run(&options, s, out)),
        Command::Opt(With { input, options }) => input.process(|s, out| opt::opt(&options, s, out)),
        Command::Dot(With { input, options }) => input.process(|s, out| dot::dot(&options, s, out)),
    }
}

impl Input {
    /// Reads the file, lets `work` write to standard output, and reports what went wrong.
    fn process(
        self,
        work: impl FnOnce(&Source, &mut dyn Write) -> Result<(), Failure>,
    ) -> ExitCode {
        let source = match Source::read(&self.file) {
            Ok(source) => source,
            Err(failure) => return failure.report("", ""),
        };
        let mut out = BufWriter::new(io::stdout());
        let (worked, flushed) = (work(&source, &mut out), out.flush());
        match worked.and(flushed.map_err(Failure::from)) {
            Ok(()) => ExitCode::SUCCESS,
            Err(failure) => failure.report(&source.name, &source.text),
        }
    }
}
