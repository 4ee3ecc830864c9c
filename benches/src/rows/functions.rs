//! The rows that build functions from recipes.

use super::{Effort, name_of, sample_of, this_program};
use crate::engines::{cranelift::Cranelift, idom as ours};
use crate::measure::{Sample, interleave, timed};
use crate::recipe::{self, Recipe, Shape};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::Result;
use clap::ValueEnum;
use idom::Compiler;

/// Different mixed functions of `insts` instructions each, for one module.
///
/// Small ones come in thousands. So neither library pays much for mapping memory, which the row
/// for the first call measures, and the processor cannot learn one function's branches by heart.
pub fn batch(insts: usize) -> Vec<Recipe> {
    (0..(20_000 / insts).max(1)).map(|seed| recipe::mixed(insts, seed as u64)).collect()
}

/// The nanoseconds for each instruction, from the first builder call to callable code.
pub fn sample_ours(compiler: &mut Compiler, recipes: &[Recipe]) -> Result<Sample<u64>> {
    let (seconds, (code, funcs, _module)) = timed(|| {
        let (module, funcs) = ours::build(recipes)?;
        Ok((compiler.compile(&module)?, funcs, module))
    })?;
    sample(seconds, recipes, |index| ours::outcome(&code, funcs[index]))
}

fn sample(
    seconds: f64,
    recipes: &[Recipe],
    outcome: impl Fn(usize) -> Result<u64>,
) -> Result<Sample<u64>> {
    let insts: usize = recipes.iter().map(|recipe| recipe.insts).sum();
    let fold = |hash, index| anyhow::Ok(recipe::scramble(hash) ^ outcome(index)?);
    Ok(Sample {
        figure: seconds * 1e9 / insts as f64,
        outcome: (0..recipes.len()).try_fold(0, fold)?,
    })
}

pub fn compile(effort: Effort) -> Result<Table> {
    let (mut compiler, mut cranelift) = (Compiler::new().threads(1), Cranelift::new()?);
    let case = |insts: usize| {
        let recipes = batch(insts);
        let mut theirs = || {
            let (seconds, code) = timed(|| cranelift.compile(&recipes))?;
            sample(seconds, &recipes, |index| {
                recipe::outcome(|memory, seed| Ok(code.call(index, memory, seed)))
            })
        };
        let rounds = effort.rounds(if insts > 10_000 { 9 } else { 25 });
        let mut ours = || sample_ours(&mut compiler, &recipes);
        interleave(&format!("{insts} instructions"), rounds, &mut [&mut ours, &mut theirs])
    };
    Ok(Table {
        name: "compile",
        title: "Build, seal and compile",
        unit: "ns an instruction",
        columns: &["idom", "Cranelift"],
        cases: [10, 200, 10_000, 100_000].into_iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::Faster(10.0))],
    })
}

/// Calls `first_call` many times, and gives its mean microseconds. What it makes is freed untimed.
fn sample_first_call<T>(
    mut first_call: impl FnMut(*mut u64, u64) -> Result<(u64, T)>,
) -> Result<Sample<u64>> {
    const REPEATS: u32 = 200;
    let mut total = 0.0;
    let mut once = |memory, seed| {
        let (seconds, (result, _code)) = timed(|| first_call(memory, seed))?;
        total += seconds;
        Ok(result)
    };
    let outcome = (0..REPEATS).try_fold(0, |_, _| recipe::outcome(&mut once))?;
    Ok(Sample { figure: total * 1e6 / f64::from(REPEATS), outcome })
}

pub fn first_call_ours(compiler: &mut Compiler, recipes: &[Recipe]) -> Result<Sample<u64>> {
    sample_first_call(|memory, seed| {
        let (module, funcs) = ours::build(recipes)?;
        let code = compiler.compile(&module)?;
        Ok((ours::call(&code, funcs[0], memory, seed)?, (module, code)))
    })
}

pub fn first_call(effort: Effort) -> Result<Table> {
    let (mut compiler, mut cranelift) = (Compiler::new().threads(1), Cranelift::new()?);
    let case = |(name, recipe)| {
        let recipes = [recipe];
        let mut ours = || first_call_ours(&mut compiler, &recipes);
        let mut theirs = || {
            sample_first_call(|memory, seed| {
                let code = cranelift.compile(&recipes)?;
                Ok((code.call(0, memory, seed), code))
            })
        };
        interleave(name, effort.rounds(51), &mut [&mut ours, &mut theirs])
    };
    let functions = [("a formula", recipe::formula()), ("a loop", recipe::checksum_loop())];
    Ok(Table {
        name: "first-call",
        title: "10 instructions, nothing to first call",
        unit: "µs",
        columns: &["idom", "Cranelift"],
        cases: functions.into_iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::Faster(10.0))],
    })
}

pub fn scaling(effort: Effort) -> Result<Table> {
    let cases = Shape::value_variants().iter().map(|&shape| scale(shape, effort));
    Ok(Table {
        name: "scaling",
        title: "Time for each instruction at 1,000,000",
        unit: "ns an instruction",
        columns: &["idom at 1,000,000", "idom at 100,000"],
        cases: cases.collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.5))],
    })
}

/// Each sample is a new process, so that both sizes pay for fresh tables, and neither for what
/// the other left behind. The sizes are different functions, so the interpreter checks each.
fn scale(shape: Shape, effort: Effort) -> Result<Case> {
    let name = name_of(shape);
    let contender = |insts: usize| {
        let (module, funcs) = ours::build(&[shape.recipe(insts)])?;
        let expected = ours::outcome(&idom::interpret(&module)?, funcs[0])?;
        let mut child = this_program()?;
        child.args(["once", "shape", &name, &insts.to_string()]);
        anyhow::Ok(move || {
            let Sample { figure, outcome } = sample_of::<u64>(&mut child)?;
            anyhow::ensure!(outcome == expected, "native code and the interpreter disagree");
            Ok(Sample { figure, outcome: () })
        })
    };
    let (mut large, mut small) = (contender(1_000_000)?, contender(100_000)?);
    interleave(&name, effort.rounds(5), &mut [&mut large, &mut small])
}
