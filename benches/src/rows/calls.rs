//! The rows that time calls: between many small modules, through a table, and of a replacement.

use super::Effort;
use crate::measure::{Sample, cpu_timed, interleave};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::{Result, ensure};
use idom::{Compiled, Compiler, Func, Module, compile, define};

type Unary = Func<u64, u64>;
type Entries = idom::Table<u64, u64>;

const MODULES: usize = 20_000;
const TREE_WALKS: u64 = 100;
const CALLS: u64 = 10_000_000;
const THROUGH_A_TABLE: &str = "through a table";

/// The two earlier functions that one calls, unless it is a leaf.
type Children = Option<[usize; 2]>;

pub fn modules(effort: Effort) -> Result<Table> {
    let tree = tree();
    let tables = [Entries::new(MODULES)?, Entries::new(MODULES)?];
    let (apart, together) = (apart_in(&tables[0], &tree)?, together_in(&tables[1], &tree)?);
    let cases = [
        walk("by name", effort, &apart_by_name(&tree)?, &together_by_name(&tree)?),
        walk(THROUGH_A_TABLE, effort, &apart, &together),
    ];
    tables.iter().for_each(|table| table.clear());
    Ok(Table {
        name: "modules",
        title: "20,000 small modules that call each other",
        unit: "ns a call",
        columns: &["a module each", "one module"],
        cases: cases.into_iter().collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Worst, Bound::AtMost(1.5))],
    })
}

/// A random binary tree, so that the order of the calls is not that of the code. The last function
/// calls the root twice.
fn tree() -> Vec<Children> {
    let (mut tree, mut random) = (vec![None; MODULES / 2], fastrand::Rng::with_seed(1));
    let mut roots: Vec<_> = (0..tree.len()).collect();
    while roots.len() > 1 {
        tree.push(Some([(); 2].map(|()| roots.swap_remove(random.usize(..roots.len())))));
        roots.push(tree.len() - 1);
    }
    tree.push(Some([roots[0]; 2]));
    tree
}

fn walk(
    name: &str,
    effort: Effort,
    apart: &Compiled<u64, u64>,
    together: &Compiled<u64, u64>,
) -> Result<Case> {
    let sample = |top: &Compiled<u64, u64>| {
        let (seconds, outcome) =
            cpu_timed(|| Ok((0..TREE_WALKS).try_fold(1, |x, _| top.call(x))?))?;
        let calls = TREE_WALKS * (2 * MODULES as u64 - 1);
        Ok(Sample { figure: seconds * 1e9 / calls as f64, outcome })
    };
    interleave(name, effort.rounds(15), &mut [&mut || sample(apart), &mut || sample(together)])
}

/// Its branch keeps it from being inlined.
fn leaf(module: &Module, key: u64) -> Result<Unary> {
    Ok(define!(module, {
        fn leaf(x: u64) -> u64 {
            if x == 0 {
                trap!(idom::TrapKind::User(0))
            }
            (x ^ key).rotate_left(7) | 1
        }
    })?)
}

fn by_name(module: &Module, key: u64, children: Option<[Unary; 2]>) -> Result<Unary> {
    let Some([left, right]) = children else { return leaf(module, key) };
    Ok(define!(module, {
        fn node(x: u64) -> u64 {
            (right(left(x)) + key) | 1
        }
    })?)
}

fn by_index(
    module: &Module,
    key: u64,
    children: Children,
    entry: Func<(usize, u64), u64>,
) -> Result<Unary> {
    let Some([left, right]) = children else { return leaf(module, key) };
    Ok(define!(module, {
        fn node(x: u64) -> u64 {
            (entry(right, entry(left, x)) + key) | 1
        }
    })?)
}

fn apart_by_name(tree: &[Children]) -> Result<Compiled<u64, u64>> {
    let mut all = Vec::new();
    for (key, children) in (0..).zip(tree) {
        let module = Module::new();
        let import = |child: usize| module.import_compiled("child", &all[child]);
        let func = by_name(&module, key, children.map(|pair| pair.map(import)))?;
        all.push(compile(&module)?.get(func)?);
    }
    Ok(all.swap_remove(MODULES - 1))
}

fn together_by_name(tree: &[Children]) -> Result<Compiled<u64, u64>> {
    let (module, mut all) = (Module::new(), Vec::new());
    for (key, children) in (0..).zip(tree) {
        all.push(by_name(&module, key, children.map(|pair| pair.map(|child| all[child])))?);
    }
    Ok(compile(&module)?.get(all[MODULES - 1])?)
}

fn apart_in(table: &Entries, tree: &[Children]) -> Result<Compiled<u64, u64>> {
    let define = |(key, &children)| {
        let module = Module::new();
        let func = by_index(&module, key, children, module.import_table("entry", table))?;
        Ok(compile(&module)?.get(func)?)
    };
    fill(table, (0..).zip(tree).map(define))
}

fn together_in(table: &Entries, tree: &[Children]) -> Result<Compiled<u64, u64>> {
    let module = Module::new();
    let entry = module.import_table("entry", table);
    let define = |(key, &children)| by_index(&module, key, children, entry);
    let funcs: Vec<_> = (0..).zip(tree).map(define).collect::<Result<_>>()?;
    let code = compile(&module)?;
    fill(table, funcs.into_iter().map(|func| Ok(code.get(func)?)))
}

/// Gives the last entry.
fn fill(
    table: &Entries,
    entries: impl Iterator<Item = Result<Compiled<u64, u64>>>,
) -> Result<Compiled<u64, u64>> {
    let mut entries: Vec<_> = entries.collect::<Result<_>>()?;
    entries.iter().enumerate().try_for_each(|(index, entry)| table.set(index, entry))?;
    Ok(entries.swap_remove(entries.len() - 1))
}

pub fn calls(effort: Effort) -> Result<Table> {
    let alone = Module::new();
    let func = step(&alone)?;
    let callee = compile(&alone)?.get(func)?;

    let module = Module::new();
    let direct = repeat(&module, step(&module)?)?;
    let listing = Compiler::new().disassemble(&module)?;
    let caller = listing.split_once("fn @repeat(").map_or("", |parts| parts.1);
    ensure!(caller.contains("call @step"), "the direct call is inlined");

    let earlier = repeat(&module, module.import_compiled("earlier", &callee))?;
    let hook = module.replaceable("hook", step(&module)?)?;
    let replaced = repeat(&module, hook)?;
    let table = Entries::new(4)?;
    (0..4).try_for_each(|index| table.set(index, &callee))?;
    let entry = module.import_table("entry", &table);
    let indexed = define!(module, {
        fn indexed(calls: u64) -> u64 {
            let mut x = 1_u64;
            for call in 0..calls {
                x = entry(call as usize & 3, x);
            }
            x
        }
    })?;
    let code = compile(&module)?;
    code.replace(hook, &callee)?;

    let sample = |func: Unary| {
        let func = code.get(func)?;
        let (seconds, outcome) = cpu_timed(|| Ok(func.call(CALLS)?))?;
        Ok(Sample { figure: seconds * 1e9 / CALLS as f64, outcome })
    };
    let case = |(name, func)| {
        interleave(name, effort.rounds(15), &mut [&mut || sample(func), &mut || sample(direct)])
    };
    let ways =
        [(THROUGH_A_TABLE, indexed), ("of earlier code", earlier), ("of a replacement", replaced)];
    Ok(Table {
        name: "calls",
        title: "A call",
        unit: "ns a call",
        columns: &["that call", "a direct call"],
        cases: ways.into_iter().map(case).collect::<Result<_>>()?,
        targets: vec![Target::new(Over::Case(THROUGH_A_TABLE), Bound::AtMost(2.0))],
    })
}

/// It could call itself, which keeps it from being inlined into a loop.
fn step(module: &Module) -> Result<Unary> {
    Ok(define!(module, {
        fn step(x: u64) -> u64 {
            if x != 0 {
                return x + 2;
            }
            step(x + 1) ^ step(x + 3)
        }
    })?)
}

fn repeat(module: &Module, callee: Unary) -> Result<Unary> {
    Ok(define!(module, {
        fn repeat(calls: u64) -> u64 {
            let mut x = 1_u64;
            for _ in 0..calls {
                x = callee(x);
            }
            x
        }
    })?)
}
