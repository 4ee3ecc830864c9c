//! The row that runs whole programs on the example emulator, beside qemu.

use super::{Effort, build_example, output_of};
use crate::measure::{Sample, interleave, timed};
use crate::report::{Bound, Over, Table, Target};
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;

const GUESTS: [&str; 7] = ["bzip2", "lua", "lz4", "puzzles", "sqlite", "zlib", "zstd"];
const QEMU: &str = "qemu-riscv64";

pub fn riscv(guests: &Path, effort: Effort) -> Result<Table> {
    let emulator = build_example("idom-riscv")?;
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
