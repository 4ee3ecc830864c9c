//! The row that runs the kernels.

use super::Effort;
use crate::kernels::{BYTECODE, KERNELS, Kernel};
use crate::measure::{Sample, interleave, timed};
use crate::recipe::scramble;
use crate::report::{Bound, Floor, Over, Table};
use anyhow::{Context, Result};

pub fn kernels(effort: Effort) -> Result<Table> {
    let case = |kernel: &Kernel| {
        let mut theirs =
            || sample(|words, floats| Ok((kernel.rustc)(kernel.size, BYTECODE, words, floats)));
        interleave(kernel.name, effort.rounds(15), &mut [&mut || sample_ours(kernel), &mut theirs])
    };
    Ok(Table {
        name: "kernels",
        title: "Kernels, run time",
        unit: "ms",
        columns: &["idom", "rustc -O"],
        cases: KERNELS.iter().map(case).collect::<Result<_>>()?,
        floors: &[Floor(Over::Mean, Bound::AtMost(1.25))],
    })
}

pub fn find(name: &str) -> Result<&'static Kernel> {
    KERNELS.iter().find(|kernel| kernel.name == name).with_context(|| {
        let names: Vec<_> = KERNELS.iter().map(|kernel| kernel.name).collect();
        format!("there is no kernel `{name}`; there are {}", names.join(", "))
    })
}

pub fn sample_ours(kernel: &Kernel) -> Result<Sample<u64>> {
    let compiled = (kernel.idom)()?;
    sample(|words, floats| Ok(compiled.call(kernel.size, BYTECODE, words, floats)?))
}

/// The milliseconds of one call on fresh input, and a hash of its result and all that it wrote.
fn sample(call: impl FnOnce(&mut [u32], &mut [f64]) -> Result<u64>) -> Result<Sample<u64>> {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut words, mut floats): (Vec<_>, Vec<_>) =
        (0..1_000_000).map(|_| (random.u32(..), random.f64())).unzip();
    let (seconds, result) = timed(|| call(&mut words, &mut floats))?;
    let left = words.into_iter().map(u64::from).chain(floats.into_iter().map(f64::to_bits));
    Ok(Sample {
        figure: seconds * 1e3,
        outcome: left.fold(result, |hash, word| scramble(hash) ^ word),
    })
}
