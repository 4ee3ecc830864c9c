//! The row that runs whole programs on the example emulator, beside qemu.

use super::{Effort, output_of, workspace};
use crate::measure::{Sample, interleave, timed};
use crate::report::{Bound, Over, Table, Target};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const GUESTS: [&str; 7] = ["bzip2", "lua", "lz4", "puzzles", "sqlite", "zlib", "zstd"];
const QEMU: &str = "qemu-riscv64";

pub fn riscv(guests: &Path, effort: Effort) -> Result<Table> {
    let emulator = build_emulator()?;
    let case = |name| {
        let guest = guests.join(format!("{name}.elf"));
        let missing = guest.display();
        ensure!(guest.is_file(), "no {missing} (examples/idom-riscv/guests/build.sh makes it)");
        let sample = |emulator: &Path| {
            let (seconds, outcome) = timed(|| output_of(Command::new(emulator).arg(&guest)))?;
            ensure!(!outcome.is_empty(), "the guest printed nothing");
            Ok(Sample { figure: seconds * 1e3, outcome })
        };
        let (mut ours, mut theirs) = (|| sample(&emulator), || sample(QEMU.as_ref()));
        interleave(name, effort.rounds(5), &mut [&mut ours, &mut theirs])
    };
    Ok(Table {
        name: "riscv",
        title: "RISC-V programs, whole process",
        unit: "ms",
        columns: &["idom-riscv", QEMU],
        cases: GUESTS.into_iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Mean, Bound::AtMost(1.0))],
    })
}

/// Builds it from this checkout, so that an old build is never measured.
fn build_emulator() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", "idom-riscv", "--message-format", "json"]);
    let messages = output_of(cargo.current_dir(workspace()))?;
    let executable =
        |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    messages.lines().find_map(executable).context("cargo built no emulator")
}
