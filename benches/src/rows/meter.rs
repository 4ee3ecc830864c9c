//! The row that edits: how the cost of the metering pass grows with the function.

use super::{Effort, name_of};
use crate::engines::idom as ours;
use crate::measure::{Sample, interleave, timed};
use crate::recipe::{self, Recipe, Shape};
use crate::report::{Bound, Case, Over, Table, Target};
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
        targets: vec![Target::new(Over::Worst, Bound::AtMost(2.0))],
    })
}

/// A sample meters one large function or ten small ones, so that both last about as long and a
/// busy machine interrupts both as often.
fn case(name: &str, effort: Effort, recipe: impl Fn(usize) -> Recipe) -> Result<Case> {
    let (large, small) = ([recipe(100_000)], [10_000; 10].map(&recipe));
    interleave(name, effort.rounds(15), &mut [&mut || sample(&large), &mut || sample(&small)])
}

/// Times the whole edit: opening the sealed function, inserting the charges, and sealing again.
fn sample(recipes: &[Recipe]) -> Result<Sample<()>> {
    let (module, funcs) = ours::build(recipes)?;
    let outcome = || ours::outcome(&idom::interpret(&module)?, funcs[0]);
    let expected = outcome()?;
    let (seconds, ()) =
        timed(|| Ok(funcs.iter().try_for_each(|&func| idom::passes::meter(&module, func))?))?;
    ensure!(outcome()? == expected, "metering changed the function's result");
    let insts: usize = recipes.iter().map(|recipe| recipe.insts).sum();
    Ok(Sample { figure: seconds * 1e9 / insts as f64, outcome: () })
}
