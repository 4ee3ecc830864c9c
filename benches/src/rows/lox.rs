//! The row that runs whole programs on the example Lox JIT, beside the book's bytecode interpreter.

use super::{Effort, build_example, output_of, workspace};
use crate::measure::{Sample, interleave, timed};
use crate::report::{Bound, Over, Table, Target};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each program, and how many lines at the end of its output tell its own time.
const PROGRAMS: [(&str, usize); 6] = [
    ("binary_trees", 1),
    ("equality", 5),
    ("fib", 1),
    ("instantiation", 1),
    ("method_call", 1),
    ("properties", 1),
];

pub fn lox(out: &Path, effort: Effort) -> Result<Table> {
    let shared = workspace().join("../shared/lox");
    let (clox, jit) = (build_clox(&shared.join("clox"), out)?, build_example("idom-lox")?);
    let case = |(name, timings): (&str, usize)| {
        let program = shared.join(format!("benchmarks/{name}.lox"));
        let sample = |engine: &Path| {
            let (seconds, output) = timed(|| output_of(Command::new(engine).arg(&program)))?;
            let results: Vec<_> = output.lines().rev().skip(timings).map(str::to_owned).collect();
            Ok(Sample { figure: seconds * 1e3, outcome: (output.lines().count(), results) })
        };
        let (mut ours, mut theirs) = (|| sample(&jit), || sample(&clox));
        interleave(name, effort.rounds(5), &mut [&mut ours, &mut theirs])
    };
    Ok(Table {
        name: "lox",
        title: "Lox programs, whole process",
        unit: "ms",
        columns: &["idom-lox", "clox"],
        cases: PROGRAMS.into_iter().map(case).collect::<Result<_>>()?,
        targets: vec![
            Target::new(Over::Mean, Bound::AtMost(0.4)),
            Target::new(Over::Worst, Bound::AtMost(0.8)),
        ],
    })
}

fn build_clox(source: &Path, out: &Path) -> Result<PathBuf> {
    let files = fs::read_dir(source).with_context(|| format!("no {}", source.display()))?;
    let mut files = files.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
    files.sort();
    let clox = out.join("clox");
    output_of(Command::new("gcc").args(["-O2", "-flto", "-o"]).arg(&clox).args(files))?;
    Ok(clox)
}
