//! The row that compiles loops which idom vectorises.

use super::{Effort, name_of};
use crate::engines::cranelift::Cranelift;
use crate::loops::{Loop, with_cranelift, with_idom};
use crate::measure::interleave;
use crate::report::{Bound, Over, Table, Target};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use idom::Compiler;

pub fn compile_kernel(effort: Effort) -> Result<Table> {
    let (mut compiler, mut cranelift) = (Compiler::new().threads(1), Cranelift::new()?);
    let case = |&kernel: &Loop| {
        let name = name_of(kernel);
        ensure!(with_idom::is_vectorised(&mut compiler, kernel)?, "{name} is not vectorised");
        let mut ours = || with_idom::sample(&mut compiler, kernel);
        let mut theirs = || with_cranelift::sample(&mut cranelift, kernel);
        interleave(&name, effort.rounds(25), &mut [&mut ours, &mut theirs])
    };
    Ok(Table {
        name: "compile-kernel",
        title: "Build, seal and compile a vectorised kernel",
        unit: "µs a kernel",
        columns: &["idom", "Cranelift, scalar"],
        cases: Loop::value_variants().iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::Faster(3.0))],
    })
}
