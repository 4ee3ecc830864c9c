//! One workload on idom alone, so that a profile shows nothing else.

use crate::engines::idom_wasm;
use crate::engines::wasi::Wasi;
use crate::measure::{Sample, timed};
use crate::recipe::{self, Shape};
use crate::rows::{functions, growth, kernels, print_sample, vectors, wasm};
use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use idom::Compiler;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct Once {
    #[command(subcommand)]
    workload: Workload,
    /// Do it this many times, for a profiler that samples
    #[arg(long, global = true, default_value_t = 1)]
    repeat: usize,
}

#[derive(Debug, clap::Subcommand)]
enum Workload {
    /// Build, seal and compile mixed functions of INSTS instructions each, 20,000 or more in all
    Mixed {
        #[arg(value_parser = size())]
        insts: usize,
    },
    /// Build, seal and compile one function of a hard shape
    Shape {
        shape: Shape,
        #[arg(value_parser = size())]
        insts: usize,
    },
    /// Do one task of the scaling row with ITEMS items
    Growth {
        task: growth::Task,
        #[arg(value_parser = size())]
        items: usize,
    },
    /// Take a 10-instruction function from nothing to its first call, 200 times
    FirstCall,
    /// Compile a WebAssembly file
    WasmCompile { file: PathBuf },
    /// Compile a program of the WebAssembly corpus, and run it
    WasmRun { file: PathBuf },
    /// Run a kernel
    Kernel { name: String },
    /// Run a vector kernel
    Vector { name: String },
}

fn size() -> RangedU64ValueParser<usize> {
    (4..=4_000_000).into()
}

impl Once {
    /// Prints a line for each time: the figure, its unit, and what the code computed.
    pub fn run(&self) -> Result<()> {
        let mut compiler = Compiler::new().threads(1);
        let recipes = match self.workload {
            Workload::Mixed { insts } => functions::batch(insts),
            Workload::Shape { shape, insts } => vec![shape.recipe(insts)],
            _ => vec![recipe::checksum_loop()],
        };
        for _ in 0..self.repeat {
            let wasi = Wasi::default();
            match &self.workload {
                Workload::Mixed { .. } | Workload::Shape { .. } => {
                    print_sample(
                        functions::sample_ours(&mut compiler, &recipes)?,
                        "ns an instruction",
                    );
                }
                Workload::Growth { task, items } => {
                    print_sample(task.sample(*items)?, "ns an item")
                }
                Workload::FirstCall => {
                    print_sample(functions::first_call_ours(&mut compiler, &recipes)?, "µs");
                }
                Workload::WasmCompile { file } => {
                    let (bytes, mut store) = (wasm::read(file)?, Default::default());
                    let (seconds, _) = timed(|| idom_wasm::compile(&mut store, &bytes, &wasi))?;
                    print_sample(Sample { figure: seconds * 1e3, outcome: "" }, "ms");
                }
                Workload::WasmRun { file } => {
                    let figure = idom_wasm::execute(&wasm::read(file)?, &wasi)?.run * 1e3;
                    print_sample(Sample { figure, outcome: wasi.output().trim_end() }, "ms");
                }
                Workload::Kernel { name } => {
                    print_sample(kernels::sample_ours(kernels::find(name)?)?, "ms")
                }
                Workload::Vector { name } => print_sample(vectors::sample_ours(name)?, "ns a call"),
            }
        }
        Ok(())
    }
}
