//! The row that runs the kernels.

use super::Effort;
use crate::kernels::{BYTECODE, KERNELS, Kernel, Native};
use crate::measure::{Sample, interleave, timed};
use crate::recipe::scramble;
use crate::report::{Bound, Over, Table, Target};
use anyhow::{Context, Result};

pub fn kernels(effort: Effort) -> Result<Table> {
    let case = |kernel: &Kernel| {
        let [mut rustc, mut scalar] = [kernel.rustc, kernel.rustc_scalar].map(|entry: Native| {
            move || {
                sample(|words, floats, integers| {
                    Ok(entry(kernel.size, BYTECODE, words, floats, integers))
                })
            }
        });
        let mut ours = || sample_ours(kernel);
        interleave(kernel.name, effort.rounds(15), &mut [&mut ours, &mut rustc, &mut scalar])
    };
    Ok(Table {
        name: "kernels",
        title: "Kernels, run time",
        unit: "ms",
        columns: &["idom", "rustc -O", "rustc -O, vectoriser off"],
        cases: KERNELS.iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Mean, Bound::AtMost(1.25)).beside(2)],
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
    sample(|words, floats, integers| {
        Ok(compiled.call(kernel.size, BYTECODE, words, floats, integers)?)
    })
}

/// The milliseconds of one call on fresh input, and a hash of its result and all that it wrote.
fn sample(call: impl FnOnce(&mut [u32], &mut [f64], &[i64]) -> Result<u64>) -> Result<Sample<u64>> {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut words, mut floats): (Vec<_>, Vec<_>) =
        (0..1_000_000).map(|_| (random.u32(..), random.f64())).unzip();
    let integers = Vec::from_iter((0..4096).map(|_| random.i64(0..200)));
    let (seconds, result) = timed(|| call(&mut words, &mut floats, &integers))?;
    let left = words.into_iter().map(u64::from).chain(floats.into_iter().map(f64::to_bits));
    Ok(Sample {
        figure: seconds * 1e3,
        outcome: left.fold(result, |hash, word| scramble(hash) ^ word),
    })
}
