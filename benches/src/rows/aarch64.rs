//! The WebAssembly corpus, compiled for AArch64 on any host. None of that code is run.

use super::Effort;
use super::wasm::{CHECKED, PROGRAMS, read};
use crate::engines::idom_wasm::translate;
use crate::engines::wasmtime::{Setup, Wasmtime};
use crate::measure::{Sample, cpu_timed, interleave};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::Result;
use idom::{Compiler, Triple};
use std::path::Path;

pub fn size_and_time(corpus: &Path, effort: Effort) -> Result<[Table; 2]> {
    let cranelift = Wasmtime::for_target(Triple::Aarch64Linux, Setup::Checked)?;
    let (mut sizes, mut times) = (Vec::new(), Vec::new());
    for name in PROGRAMS {
        let bytes = read(&corpus.join(format!("{name}.wasm")))?;
        let module = translate(&bytes)?;
        let compile = |triple| Ok(Compiler::new().target(triple).code_size(&module)?);
        let both = [compile(Triple::Aarch64Linux)? as f64, cranelift.code_size(&bytes)? as f64];
        sizes
            .push(Case { name: name.to_owned(), samples: both.map(|it| vec![it / 1024.0]).into() });

        let [mut aarch64, mut x64] = [Triple::Aarch64Linux, Triple::X64Linux].map(|triple| {
            move || Ok(Sample { figure: cpu_timed(|| compile(triple))?.0 * 1e3, outcome: () })
        });
        times.push(interleave(name, effort.rounds(15), &mut [&mut aarch64, &mut x64])?);
    }
    Ok([
        Table {
            name: "aarch64-size",
            title: "WebAssembly on AArch64, code size",
            unit: "KiB",
            columns: &["idom", CHECKED],
            cases: sizes,
            targets: vec![Target::new(Over::Mean, Bound::AtMost(1.1))],
        },
        Table {
            name: "aarch64-compile",
            title: "WebAssembly on AArch64, from IR to machine code",
            unit: "ms",
            columns: &["idom", "idom for x86-64"],
            cases: times,
            targets: vec![Target::new(Over::Mean, Bound::AtMost(1.2))],
        },
    ])
}
