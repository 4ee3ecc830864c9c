//! Measures idom beside Cranelift, Wasmtime and rustc. `docs/performance.md` has the method.

// The build script makes this crate.
extern crate rustc_kernels;

mod engines;
mod kernels;
mod loops;
mod measure;
mod once;
mod recipe;
mod report;
mod rows;
mod vectors;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand, ValueEnum};
use report::Table;
use rows::{Effort, Row, code_memory, name_of, wasm, workspace};
use std::fs;
use std::path::{Path, PathBuf};

/// Measures idom beside its peers, checks that their results agree, and prints the tables.
///
/// A missed target shows in the summary. Only a row that fails, as when results differ, makes the
/// exit status non-zero.
#[derive(Debug, Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    /// The rows to measure [default: all, or those with the kernels of --only]
    rows: Vec<Row>,
    /// Take about an eighth of the samples, and leave out cold-build unless it is named
    #[arg(long)]
    quick: bool,
    /// Limit the rows columns and branchy to these kernels
    #[arg(long, value_name = "KERNEL,...", value_delimiter = ',')]
    only: Vec<String>,
    /// The folder that examples/idom-wasm/corpus/build.sh filled [default: target/corpus]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// The folder that examples/idom-riscv/guests/build.sh filled [default: target/guests]
    #[arg(long, value_name = "DIR")]
    guests: Option<PathBuf>,
    /// The folder for results.json and plot.svg [default: target/benches]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Runs one workload on idom alone, for a profiler
    Once(once::Once),
    /// Compiles a file, and prints this process's peak memory
    #[command(hide = true)]
    Peak { engine: wasm::Peer, file: PathBuf },
    /// Keeps many modules, and prints the memory that each takes
    #[command(hide = true)]
    Footprint { function: code_memory::Small },
    /// Compiles and drops a million modules, and prints the figures of each 100,000
    #[command(hide = true)]
    Churn,
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    ensure!(!cfg!(debug_assertions), "figures from a debug build mean nothing: use --release");
    match &cli.command {
        Some(Command::Once(once)) => once.run(),
        Some(Command::Peak { engine, file }) => wasm::print_peak(*engine, file),
        Some(Command::Footprint { function }) => code_memory::print_footprint(*function),
        Some(Command::Churn) => code_memory::print_churn(),
        None => measure_rows(cli),
    }
}

fn measure_rows(Cli { mut rows, quick, only, corpus, guests, out, .. }: Cli) -> Result<()> {
    only.iter().try_for_each(|name| kernels::find(name).map(drop))?;
    if rows.is_empty() && !only.is_empty() {
        let families =
            [(Row::Columns, kernels::columns::KERNELS), (Row::Branchy, kernels::branchy::KERNELS)];
        let named = |kernel: &kernels::Kernel| only.iter().any(|name| name == kernel.name);
        rows.extend(families.iter().filter(|(_, all)| all.iter().any(named)).map(|&(row, _)| row));
        ensure!(!rows.is_empty(), "--only takes kernels of the rows columns and branchy");
    } else if rows.is_empty() {
        rows.extend(Row::value_variants().iter().filter(|&&row| !quick || row != Row::ColdBuild));
    }
    let effort = if quick { Effort::Quick } else { Effort::Full };
    let corpus = corpus.unwrap_or_else(|| workspace().join("target/corpus"));
    let guests = guests.unwrap_or_else(|| workspace().join("target/guests"));
    let out = out.unwrap_or_else(|| workspace().join("target/benches"));
    fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
    let (mut tables, mut failed) = (Vec::new(), Vec::new());
    for (index, &row) in rows.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, rows.len(), name_of(row));
        match row.measure(effort, &only, &corpus, &guests, &out) {
            Ok(measured) => {
                measured.iter().for_each(|table| println!("{}", report::details(table)));
                tables.extend(measured);
                // After each row, so that an interrupted run keeps what it has measured.
                save(&tables, &out)?;
            }
            Err(error) => {
                eprintln!("\nerror: {error:#}");
                failed.push(name_of(row));
            }
        }
    }
    if !tables.is_empty() {
        println!("{}", report::summary(&tables));
        eprintln!("The results are in {}", out.display());
    }
    ensure!(failed.is_empty(), "these rows failed: {}", failed.join(", "));
    Ok(())
}

fn save(tables: &[Table], out: &Path) -> Result<()> {
    let write = |name: &str, text: String| {
        let path = out.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    };
    let find = |name: &str| tables.iter().find(|table| table.name == name);
    if let Some((compile, run)) = find(wasm::COMPILE).zip(find(wasm::RUN)) {
        write("plot.svg", report::plot(compile, run))?;
    }
    write("results.json", format!("{:#}\n", report::json(tables)))
}
