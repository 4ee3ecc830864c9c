//! The scaling row's second table: work besides compiling, for each item at two sizes.

use super::{Effort, name_of, sample_of, this_program};
use crate::engines::idom as ours;
use crate::measure::{Sample, interleave, timed};
use crate::recipe::{self, Recipe, SEED};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use idom::edit::{At, BlockRef, Editor};
use idom::{Error, ErrorKind, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Task {
    /// Build and seal a chain of blocks that each set a variable and may exit to one block.
    SharedExit,
    /// Build and seal such a chain whose exits lead to a ladder of blocks.
    Ladder,
    /// Build and seal a nest of loops whose counters are first set in the entry.
    PresetNest,
    /// Draw each function of a module.
    Diagrams,
    /// Declare functions that the seal refuses, in a module that has as many already.
    Refusals,
    /// Redirect each exit of a chain, and ask about availability after each.
    Redirects,
    /// Insert one more exit into each block of a chain, and ask about availability after each.
    InsertedExits,
}

pub fn growth(effort: Effort) -> Result<Table> {
    let cases = Task::value_variants().iter().map(|&task| case(task, effort));
    Ok(Table {
        name: "growth",
        title: "Time for each item at 100,000",
        unit: "ns an item",
        columns: &["idom at 100,000", "idom at 10,000"],
        cases: cases.collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.5))],
    })
}

/// Each sample is a new process, as in the first table. It checks its own result.
fn case(task: Task, effort: Effort) -> Result<Case> {
    let name = &name_of(task);
    let [mut large, mut small] = ["100000", "10000"].map(|items| {
        move || {
            let sample = sample_of::<usize>(this_program()?.args(["once", "growth", name, items]))?;
            Ok(Sample { figure: sample.figure, outcome: () })
        }
    });
    interleave(name, effort.rounds(9), &mut [&mut large, &mut small])
}

impl Task {
    /// The nanoseconds for each item, and their number.
    pub fn sample(self, items: usize) -> Result<Sample<usize>> {
        let first_word = recipe::scramble(1);
        let seconds = match self {
            Task::SharedExit => seal(recipe::shared_exit(items), first_word, items),
            Task::Ladder => seal(recipe::ladder(items), first_word, items),
            Task::PresetNest => seal(recipe::preset_nest(items), SEED + 1, items),
            Task::Diagrams => diagrams(items),
            Task::Refusals => refusals(items),
            Task::Redirects => edit(items, |e, block, _, next| {
                e.edges(block).take(1).try_for_each(|exit| e.redirect(exit, next, &[]))
            }),
            Task::InsertedExits => edit(items, |e, block, exit, _| {
                let exit = e.label(exit);
                e.at(At::End(block), |b| b.jump_if(false, exit, []))
            }),
        }?;
        Ok(Sample { figure: seconds * 1e9 / items as f64, outcome: items })
    }
}

/// The function must add `term` to the seed `items` times.
fn seal(recipe: Recipe, term: u64, items: usize) -> Result<f64> {
    let (seconds, (module, funcs)) = timed(|| ours::build(std::slice::from_ref(&recipe)))?;
    let expected =
        recipe::outcome(|_, seed| Ok(term.wrapping_mul(items as u64).wrapping_add(seed)))?;
    ensure!(ours::outcome(&idom::interpret(&module)?, funcs[0])? == expected, "the sum is wrong");
    Ok(seconds)
}

fn empty_functions(count: usize) -> Result<Module> {
    let module = Module::new();
    for index in 0..count {
        module
            .define(module.declare::<(), ()>(format!("f{index}")), |b, (), ret| b.jump(ret, ()))?;
    }
    Ok(module)
}

fn diagrams(count: usize) -> Result<f64> {
    let module = empty_functions(count)?;
    let draw = |func| {
        ensure!(module.diagram(func)?.control_flow().contains("return"), "a picture is empty");
        Ok(())
    };
    Ok(timed(|| module.funcs().try_for_each(draw))?.0)
}

fn refusals(count: usize) -> Result<f64> {
    let module = empty_functions(count)?;
    let refuse = |_| {
        let refusal = module.define(module.declare::<(), ()>("open"), |_, (), _| ());
        ensure!(refusal.is_err_and(|error| error.kind() == ErrorKind::Unterminated), "it sealed");
        Ok(())
    };
    Ok(timed(|| (0..count).try_for_each(refuse))?.0)
}

/// Times one edit of a chain with a shared exit, its seal included. `change` gets each block but
/// the first and the last two, the exit, and the next block.
fn edit(
    length: usize,
    change: impl for<'f> Fn(
        &mut Editor<'f>,
        BlockRef<'f>,
        BlockRef<'f>,
        BlockRef<'f>,
    ) -> Result<(), Error>,
) -> Result<f64> {
    let (module, funcs) = ours::build(&[recipe::shared_exit(length + 2)])?;
    let walk = |e: &mut Editor<'_>| {
        let way = |block, index| e.edges(block).nth(index).map(|edge| e.target(edge));
        let chain: Vec<_> = std::iter::successors(Some(e.entry()), |&at| way(at, 1)).collect();
        let (exit, end) = (way(e.entry(), 0).context("there is no exit")?, chain[length + 2]);
        let early = e.result(e.insts(chain[1]).next().context("a block is empty")?)?;
        for pair in chain[1..length + 2].windows(2) {
            change(e, pair[0], exit, pair[1])?;
            let answers =
                [e.is_available(early, At::Start(end))?, e.is_available(early, At::Start(exit))?];
            ensure!(answers == [true, false], "the editor's answer is wrong");
        }
        Ok(())
    };
    Ok(timed(|| module.try_edit(funcs[0], walk))?.0)
}
