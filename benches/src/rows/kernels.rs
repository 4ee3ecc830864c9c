//! The rows that run the kernels.

use super::Effort;
use crate::kernels::{Data, Kernel, all, branchy, columns, dispatch};
use crate::measure::{Sample, interleave};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::{Result, ensure};
use idom::Compiler;
use std::cell::RefCell;

/// Samples are short and many, so that a disturbance spoils few of them.
const ROUNDS: usize = 41;

pub fn columns(effort: Effort, only: &[String]) -> Result<Table> {
    let cases = cases(columns::KERNELS, effort, only)?;
    let mut targets = vec![
        Target::new(Over::Mean, Bound::AtMost(1.25)),
        Target::new(Over::Worst, Bound::AtMost(2.5)),
    ];
    if cases.iter().any(|case| case.name == "sum_below") {
        targets.push(Target::new(Over::Case("sum_below"), Bound::AtMost(1.1)));
    }
    Ok(Table {
        name: "columns",
        title: "Column kernels, run time",
        unit: "ns a call",
        columns: &["idom", "rustc -O"],
        cases,
        targets,
    })
}

pub fn branchy(effort: Effort, only: &[String]) -> Result<Table> {
    Ok(Table {
        name: "branchy",
        title: "Branchy and recursive kernels, run time",
        unit: "µs a call",
        columns: &["idom", "rustc -O"],
        cases: cases(branchy::KERNELS, effort, only)?.into_iter().map(microseconds).collect(),
        targets: vec![Target::new(Over::Mean, Bound::AtMost(1.2))],
    })
}

pub fn dispatch(effort: Effort) -> Result<Table> {
    let data = &RefCell::new(Data::new());
    let (meet, continues) = (&dispatch::KERNELS[0], &dispatch::KERNELS[1]);
    let mut rustc = || meet.sample_rustc(&mut data.borrow_mut());
    let case = interleave(
        "60 variables",
        effort.rounds(ROUNDS),
        &mut [&mut ours(meet, data)?, &mut ours(continues, data)?, &mut rustc],
    )?;
    Ok(Table {
        name: "dispatch",
        title: "A dispatch loop whose arms meet, run time",
        unit: "µs a call",
        columns: &["idom, arms meet", "idom, arms continue", "rustc -O, arms meet"],
        cases: vec![microseconds(case)],
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.2))],
    })
}

pub fn interrupt(effort: Effort) -> Result<Table> {
    let data = &RefCell::new(Data::new());
    let case = |kernel: &Kernel| {
        let (_, run) = kernel.compile_interruptible(&mut Compiler::new())?;
        let mut tested = || kernel.sample(&mut data.borrow_mut(), &run);
        interleave(kernel.name, effort.rounds(ROUNDS), &mut [&mut tested, &mut ours(kernel, data)?])
    };
    Ok(Table {
        name: "interrupt",
        title: "Kernels that test for an interruption, run time",
        unit: "ns a call",
        columns: &["idom, interruptible", "idom"],
        cases: all().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Mean, Bound::AtMost(1.03))],
    })
}

/// Measures the kernels that `only` names, or all of them if it is empty.
fn cases(kernels: &[Kernel], effort: Effort, only: &[String]) -> Result<Vec<Case>> {
    let data = &RefCell::new(Data::new());
    let case = |kernel: &Kernel| {
        let mut rustc = || kernel.sample_rustc(&mut data.borrow_mut());
        interleave(kernel.name, effort.rounds(ROUNDS), &mut [&mut ours(kernel, data)?, &mut rustc])
    };
    let wanted = |kernel: &&Kernel| only.is_empty() || only.iter().any(|name| name == kernel.name);
    let cases = kernels.iter().filter(wanted).map(case).collect::<Result<Vec<_>>>()?;
    ensure!(!cases.is_empty(), "--only names no kernel of this row");
    Ok(cases)
}

fn ours(
    kernel: &Kernel,
    data: &RefCell<Box<Data>>,
) -> Result<impl FnMut() -> Result<Sample<String>>> {
    let (_, run) = kernel.compile(&mut Compiler::new())?;
    Ok(move || kernel.sample(&mut data.borrow_mut(), &run))
}

fn microseconds(mut case: Case) -> Case {
    case.samples.iter_mut().flatten().for_each(|nanoseconds| *nanoseconds /= 1e3);
    case
}
