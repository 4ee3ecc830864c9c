//! One workload on idom alone, so that a profile shows nothing else.

use crate::engines::idom_wasm;
use crate::engines::wasi::Wasi;
use crate::kernels::{self, Data};
use crate::loops::{self, Loop};
use crate::measure::{Sample, timed};
use crate::recipe::{self, Shape};
use crate::rows::{functions, growth, print_sample, vectors, wasm};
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
    /// Run a kernel of the rows columns, branchy and dispatch
    Kernel {
        name: String,
        /// Run rustc's code for it instead
        #[arg(long)]
        rustc: bool,
    },
    /// Build, seal and compile such a kernel
    KernelCompile { name: String },
    /// Print the disassembly of such a kernel, and the compiler's remarks on it
    KernelCode { name: String },
    /// Build, seal and compile the copies of one loop of the compile-kernel row
    LoopCompile { kernel: Loop },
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
        let mut data = None;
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
                Workload::Kernel { name, rustc } => {
                    let (kernel, data) = (kernels::find(name)?, data.get_or_insert_with(Data::new));
                    let sample = if *rustc {
                        kernel.sample_rustc(data)
                    } else {
                        kernel.sample(data, kernel.compile(&mut compiler)?.1)
                    };
                    print_sample(sample?, "ns a call");
                }
                Workload::KernelCompile { name } => {
                    let kernel = kernels::find(name)?;
                    let (seconds, _) = timed(|| kernel.compile(&mut compiler))?;
                    print_sample(Sample { figure: seconds * 1e6, outcome: "" }, "µs");
                }
                Workload::KernelCode { name } => {
                    let (module, _) = kernels::find(name)?.compile(&mut compiler)?;
                    println!("{}", compiler.disassemble(&module)?);
                    compiler.remarks(&module)?.iter().for_each(|remark| println!("{remark}"));
                }
                Workload::LoopCompile { kernel } => {
                    print_sample(loops::with_idom::sample(&mut compiler, *kernel)?, "µs a kernel");
                }
                Workload::Vector { name } => print_sample(vectors::sample_ours(name)?, "ns a call"),
            }
        }
        Ok(())
    }
}
