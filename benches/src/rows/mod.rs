//! The measures. Each gives tables of figures with their targets.

mod aarch64;
mod calls;
mod chains;
pub mod code_memory;
mod cold_build;
mod compile_kernel;
pub mod functions;
pub mod growth;
mod kernels;
mod lox;
mod meter;
mod products;
mod riscv;
pub mod vectors;
pub mod wasm;

use crate::measure::Sample;
use crate::report::Table;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use std::fmt::Display;
use std::path::Path;
use std::process::Command;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Row {
    /// Compile time and run time of the WebAssembly corpus, beside Wasmtime.
    Wasm,
    /// Run time of three C programs built for WebAssembly's SIMD, beside Wasmtime.
    WasmSimd,
    /// The size of the corpus's AArch64 code beside Cranelift's, and its compile time beside x86-64's.
    Aarch64,
    /// Build, seal and compile 10 to 100,000 instructions, beside Cranelift.
    Compile,
    /// Build, seal and compile three loops that idom vectorises, beside Cranelift.
    CompileKernel,
    /// A 10-instruction function from nothing to its first call, beside Cranelift.
    FirstCall,
    /// Peak memory compiling SQLite, beside Wasmtime.
    Memory,
    /// The memory that a module of 10 instructions keeps.
    Footprint,
    /// Memory, mappings and time after a million compiles and drops, beside those after 100,000.
    Churn,
    /// Run time of 20,000 small modules that call each other, beside the same code in one.
    Modules,
    /// A call through a table, of earlier code and of a replacement, beside a direct call.
    Calls,
    /// Whole C programs on the RISC-V emulator, beside qemu.
    Riscv,
    /// Run time of kernels that loop over columns, beside rustc.
    Columns,
    /// Run time of branchy and recursive kernels, beside rustc.
    Branchy,
    /// Run time of a bytecode loop whose arms meet, beside one whose arms each continue.
    Dispatch,
    /// Run time of iterator chains, beside the loops that one would write by hand.
    Chains,
    /// Run time of eight kernels written with `Simd`, beside AVX2 intrinsics.
    Vectors,
    /// Run time of sums of 128-bit products, beside rustc.
    Products,
    /// Whole Lox programs on the example JIT, beside clox.
    Lox,
    /// Compile time of six hard shapes at 1,000,000 instructions, and the time of other work at
    /// 100,000 items, each beside that at a tenth of the size.
    Scaling,
    /// The metering pass at 100,000 instructions, beside that at 10,000.
    Meter,
    /// Run time of every kernel with tests for an interruption, beside that without.
    Interrupt,
    /// A cold release build of a minimal user, beside one of Cranelift. It takes minutes.
    ColdBuild,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Full,
    Quick,
}

impl Effort {
    fn rounds(self, full: usize) -> usize {
        match self {
            Effort::Full => full,
            Effort::Quick => full.div_ceil(8),
        }
    }
}

impl Row {
    pub fn measure(
        self,
        effort: Effort,
        only: &[String],
        corpus: &Path,
        guests: &Path,
        out: &Path,
    ) -> Result<Vec<Table>> {
        Ok(match self {
            Row::Wasm => wasm::compile_and_run(corpus, effort)?.into(),
            Row::WasmSimd => vec![wasm::simd(corpus, effort)?],
            Row::Aarch64 => aarch64::size_and_time(corpus, effort)?.into(),
            Row::Compile => vec![functions::compile(effort)?],
            Row::CompileKernel => vec![compile_kernel::compile_kernel(effort)?],
            Row::FirstCall => vec![functions::first_call(effort)?],
            Row::Memory => vec![wasm::memory(corpus, effort)?],
            Row::Footprint => vec![code_memory::footprint(effort)?],
            Row::Churn => vec![code_memory::churn(effort)?],
            Row::Modules => vec![calls::modules(effort)?],
            Row::Calls => vec![calls::calls(effort)?],
            Row::Riscv => vec![riscv::riscv(guests, effort)?],
            Row::Columns => vec![kernels::columns(effort, only)?],
            Row::Branchy => vec![kernels::branchy(effort, only)?],
            Row::Dispatch => vec![kernels::dispatch(effort)?],
            Row::Chains => vec![chains::chains(effort)?],
            Row::Vectors => vec![vectors::vectors(effort)?],
            Row::Products => vec![products::products(effort)?],
            Row::Lox => vec![lox::lox(out, effort)?],
            Row::Scaling => vec![functions::scaling(effort)?, growth::growth(effort)?],
            Row::Meter => vec![meter::meter(effort)?],
            Row::Interrupt => vec![kernels::interrupt(effort)?],
            Row::ColdBuild => vec![cold_build::cold_build(out)?],
        })
    }
}

/// How the command line spells `value`.
pub fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// The checkout that this program was built from.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is in the workspace")
}

fn this_program() -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

/// Prints a sample as [`sample_of`] reads it: the figure, its unit and the outcome.
pub fn print_sample(Sample { figure, outcome }: Sample<impl Display>, unit: &str) {
    println!("{figure:.3}\t{unit}\t{outcome}");
}

/// The sample that a child process takes.
fn sample_of<T: FromStr>(child: &mut Command) -> Result<Sample<T>> {
    let output = output_of(child)?;
    let parse = || match output.trim_end().split('\t').collect::<Vec<_>>()[..] {
        [figure, _, outcome] => {
            Some(Sample { figure: figure.parse().ok()?, outcome: outcome.parse().ok()? })
        }
        _ => None,
    };
    parse().with_context(|| format!("{child:?} printed {output:?}"))
}

/// What `command` prints, if it succeeds.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} ended with {}:\n{errors}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds a program of this checkout, so that an old build is never measured.
fn build_example(package: &str) -> Result<std::path::PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", package, "--message-format", "json"]);
    let messages = output_of(cargo.current_dir(workspace()))?;
    let executable = |line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    };
    messages.lines().find_map(executable).with_context(|| format!("cargo built no {package}"))
}
