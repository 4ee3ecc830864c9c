//! The row that edits: how the cost of the metering pass grows with the function.

use super::{Effort, name_of};
use crate::engines::idom as ours;
use crate::measure::{Sample, interleave, timed};
use crate::recipe::{self, Recipe, Shape};
use crate::report::{Bound, Case, Floor, Over, Table};
use anyhow::{Result, ensure};
use clap::ValueEnum;

pub fn meter(effort: Effort) -> Result<Table> {
    let mixed = case("mixed", effort, |insts| recipe::mixed(insts, 0));
    let shapes = Shape::value_variants().iter();
    let shapes = shapes.map(|&shape| case(&name_of(shape), effort, |insts| shape.recipe(insts)));
    Ok(Table {
        name: "meter",
        title: "Metering, for each instruction at 100,000",
        unit: "ns an instruction",
        columns: &["idom at 100,000", "idom at 10,000"],
        cases: [mixed].into_iter().chain(shapes).collect::<Result<_>>()?,
        floors: &[Floor(Over::Worst, Bound::AtMost(2.0))],
    })
}

fn case(name: &str, effort: Effort, recipe: impl Fn(usize) -> Recipe) -> Result<Case> {
    let (large, small) = ([recipe(100_000)], [recipe(10_000)]);
    interleave(name, effort.rounds(15), &mut [&mut || sample(&large), &mut || sample(&small)])
}

/// Times the whole edit: opening the sealed function, inserting the charges, and sealing again.
fn sample(recipes: &[Recipe; 1]) -> Result<Sample<()>> {
    let (module, funcs) = ours::build(recipes)?;
    let outcome = || ours::outcome(&idom::compile(&module)?, funcs[0]);
    let expected = outcome()?;
    let (seconds, ()) = timed(|| Ok(idom::passes::meter(&module, funcs[0])?))?;
    ensure!(outcome()? == expected, "metering changed the function's result");
    Ok(Sample { figure: seconds * 1e9 / recipes[0].insts as f64, outcome: () })
}
