//! The rows that measure what a long-lived host keeps. Each sample is a new process.

use super::{Effort, name_of, output_of, print_sample, sample_of, this_program};
use crate::engines::idom as ours;
use crate::measure::{Sample, interleave, timed};
use crate::recipe::{self, Recipe};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use idom::{Code, Compiler};
use std::fs;
use std::sync::Mutex;

const BUDGET_BYTES: f64 = 1500.0;
const KEPT_MODULES: usize = 50_000;

const LIVE_MODULES: usize = 10_000;
const PERIODS: u64 = 10;
const PERIOD: usize = 100_000;
const THREADS: u64 = 2;

/// A function of ten instructions.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Small {
    Formula,
    Loop,
}

impl Small {
    fn recipe(self) -> Recipe {
        match self {
            Small::Formula => recipe::formula(),
            Small::Loop => recipe::checksum_loop(),
        }
    }
}

/// A recipe, and what the interpreter makes of it.
struct Checked {
    recipe: [Recipe; 1],
    outcome: u64,
}

/// Compiled code whose module has been dropped.
struct Kept<'a> {
    code: Code,
    func: ours::Entry,
    source: &'a Checked,
}

impl Checked {
    fn new(recipe: Recipe) -> Result<Checked> {
        let recipe = [recipe];
        let (module, funcs) = ours::build(&recipe)?;
        Ok(Checked { outcome: ours::outcome(&idom::interpret(&module)?, funcs[0])?, recipe })
    }

    fn compile(&self, compiler: &mut Compiler) -> Result<Kept<'_>> {
        let (module, funcs) = ours::build(&self.recipe)?;
        Ok(Kept { code: compiler.compile(&module)?, func: funcs[0], source: self })
    }
}

impl Kept<'_> {
    fn check(&self) -> Result<()> {
        let outcome = ours::outcome(&self.code, self.func)?;
        ensure!(outcome == self.source.outcome, "native code and the interpreter disagree");
        Ok(())
    }
}

/// The bytes of resident anonymous memory, and of all chunks of code, whether resident or not.
fn memory_in_use() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let heap = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
    let mut bytes = heap.context("the kernel reports no memory")?.trim().parse::<u64>()? * 1024;
    for line in fs::read_to_string("/proc/self/maps")?.lines() {
        if let (true, Some((start, rest))) = (line.contains("memfd:idom"), line.split_once('-')) {
            let end = rest.split(' ').next().unwrap_or(rest);
            bytes += u64::from_str_radix(end, 16)? - u64::from_str_radix(start, 16)?;
        }
    }
    Ok(bytes as f64)
}

pub fn footprint(effort: Effort) -> Result<Table> {
    let case = |&small: &Small| {
        let name = name_of(small);
        let mut kept = || sample_of::<u64>(this_program()?.args(["footprint", &name]));
        let mut case = interleave(&format!("a {name}"), effort.rounds(3), &mut [&mut kept])?;
        case.samples.push(vec![BUDGET_BYTES]);
        Ok(case)
    };
    Ok(Table {
        name: "footprint",
        title: "Memory kept for a module of 10 instructions",
        unit: "bytes",
        columns: &["idom", "the budget"],
        cases: Small::value_variants().iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.0))],
    })
}

/// Keeps many copies of `small`, and prints by how much each made this process grow.
pub fn print_footprint(small: Small) -> Result<()> {
    let (source, mut compiler) = (Checked::new(small.recipe())?, Compiler::new());
    source.compile(&mut compiler)?.check()?;
    let (mut all, before) = (Vec::with_capacity(KEPT_MODULES), memory_in_use()?);
    for _ in 0..KEPT_MODULES {
        all.push(source.compile(&mut compiler)?);
    }
    all.iter().try_for_each(Kept::check)?;
    let figure = (memory_in_use()? - before - size_of_val(&all[..]) as f64) / KEPT_MODULES as f64;
    print_sample(Sample { figure, outcome: source.outcome }, "bytes");
    Ok(())
}

pub fn churn(effort: Effort) -> Result<Table> {
    let mut run = || {
        let output = output_of(this_program()?.arg("churn"))?;
        Ok(Sample { figure: serde_json::from_str::<Vec<[f64; 3]>>(&output)?, outcome: () })
    };
    let runs = interleave("a million", effort.rounds(3), &mut [&mut run])?.samples.concat();
    let case = |(measure, name): (usize, &str)| {
        let column = |period: usize| runs.iter().map(|run| run[period][measure]).collect();
        Case { name: name.to_owned(), samples: vec![column(PERIODS as usize - 1), column(0)] }
    };
    Ok(Table {
        name: "churn",
        title: "A million compiles and drops",
        unit: "measure",
        columns: &["the last 100,000", "the first 100,000"],
        cases: ["memory, MiB", "mappings", "µs each"].into_iter().enumerate().map(case).collect(),
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.1))],
    })
}

/// Threads keep putting new modules in random places of one pool, and so drop each other's. Prints
/// the memory, the mappings and the time of each period.
pub fn print_churn() -> Result<()> {
    let insts = |seed: usize| if seed == 0 { 300 } else { 10 + seed / 2 };
    let sources = (0..64).map(|seed| Checked::new(recipe::mixed(insts(seed), seed as u64)));
    let (sources, mut compiler) = (sources.collect::<Result<Vec<_>>>()?, Compiler::new());
    let first = sources.iter().cycle().take(LIVE_MODULES);
    let pool = first.map(|source| source.compile(&mut compiler).map(Mutex::new));
    let pool = pool.collect::<Result<Vec<_>>>()?;
    let work = &|seed| {
        let (mut compiler, mut random) = (Compiler::new(), fastrand::Rng::with_seed(seed));
        (0..PERIOD / THREADS as usize).try_for_each(|_| {
            let new = sources[random.usize(..sources.len())].compile(&mut compiler)?;
            let place = &pool[random.usize(..pool.len())];
            let old = std::mem::replace(&mut *place.lock().expect("no thread panics"), new);
            old.check()
        })
    };
    let period = |period: u64| {
        let (seconds, ()) = timed(|| {
            std::thread::scope(|scope| {
                let spawn = |thread| scope.spawn(move || work(period * THREADS + thread));
                let threads: Vec<_> = (0..THREADS).map(spawn).collect();
                threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
            })
        })?;
        let mappings = fs::read_to_string("/proc/self/maps")?.lines().count();
        Ok([memory_in_use()? / f64::from(1 << 20), mappings as f64, seconds * 1e6 / PERIOD as f64])
    };
    let periods: Vec<_> = (0..PERIODS).map(period).collect::<Result<_>>()?;
    println!("{}", serde_json::to_string(&periods)?);
    Ok(())
}
