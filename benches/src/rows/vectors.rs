//! The row that runs the vector kernels.

use super::Effort;
use crate::measure::{Sample, interleave};
use crate::report::{Bound, Over, Table, Target};
use crate::vectors::{Data, KERNELS, Kernel};
use anyhow::{Context, Result};
use std::cell::RefCell;

pub fn vectors(effort: Effort) -> Result<Table> {
    let data = &RefCell::new(Data::new());
    let case = |kernel: &Kernel| {
        let [mut ours, mut avx2] =
            [kernel.idom, kernel.avx2].map(|sample| move || sample(&mut data.borrow_mut()));
        interleave(kernel.name, effort.rounds(15), &mut [&mut ours, &mut avx2])
    };
    Ok(Table {
        name: "vectors",
        title: "Vector kernels, run time",
        unit: "ns a call",
        columns: &["idom", "AVX2 intrinsics"],
        cases: KERNELS.iter().map(case).collect::<Result<_>>()?,
        targets: vec![
            Target::new(Over::Mean, Bound::AtMost(1.15)),
            Target::new(Over::Worst, Bound::AtMost(1.5)),
        ],
    })
}

pub fn sample_ours(name: &str) -> Result<Sample<u64>> {
    let kernel = KERNELS.iter().find(|kernel| kernel.name == name).with_context(|| {
        let names: Vec<_> = KERNELS.iter().map(|kernel| kernel.name).collect();
        format!("there is no vector kernel `{name}`; there are {}", names.join(", "))
    })?;
    (kernel.idom)(&mut Data::new())
}
