//! Recipes through idom's graph builder, which is the closest to Cranelift's.

use crate::recipe::{self, Binary, Recipe, Stack, Step, Test};
use anyhow::Result;
use idom::{Block, Code, Const, Func, Graph, Label, MemFlags, Module, Op, Ty, Value};

pub type Entry = Func<(*mut u64, u64), u64>;

/// Builds and seals one function for each recipe.
pub fn build(recipes: &[Recipe]) -> Result<(Module, Vec<Entry>)> {
    let module = Module::new();
    let calls = recipes.iter().any(|recipe| recipe.calls);
    let scramble = calls.then(|| module.import("scramble", |word: u64| recipe::scramble(word)));
    let define = |recipe| {
        let func: Entry = module.declare("recipe");
        module.try_define_graph(func, |graph, entry, (memory, seed), ret| {
            follow(recipe, graph, entry, [memory.into_dyn(), seed.into_dyn()], ret, scramble)
        })?;
        Ok(func)
    };
    let funcs = recipes.iter().map(define).collect::<Result<_>>()?;
    Ok((module, funcs))
}

/// The [`recipe::outcome`] of a function that [`build`] made.
pub fn outcome(code: &Code, func: Entry) -> Result<u64> {
    recipe::outcome(|memory, seed| call(code, func, memory, seed))
}

pub fn call(code: &Code, func: Entry, memory: *mut u64, seed: u64) -> Result<u64> {
    // SAFETY: a recipe keeps within the memory that `recipe::outcome` lends.
    Ok(unsafe { code.get_unchecked(func) }?.call(memory, seed)?)
}

fn follow<'f>(
    recipe: &Recipe,
    graph: Graph<'f>,
    entry: Block<'f, 'f>,
    [memory, seed]: [Value<'f, 'f>; 2],
    ret: Label<'f, 'f, u64>,
    scramble: Option<Func<u64, u64>>,
) -> Result<()> {
    let vars: Vec<_> = (0..recipe.variables).map(|_| graph.declare_var(Ty::I64)).collect();
    let block = |_| {
        let (label, block, _) = graph.block(&[]);
        (label, Some(block))
    };
    let (labels, mut blocks): (Vec<_>, Vec<_>) = (0..recipe.blocks).map(block).unzip();
    let label = |block: recipe::Block| labels[block.0 as usize - 1];
    let (mut open, mut stack) = (Some(entry), Stack::new());
    for &step in &recipe.steps {
        let Some(b) = &open else {
            if let Step::Open(block) = step {
                open = blocks[block.0 as usize - 1].take();
            }
            continue;
        };
        let value = match step {
            Step::Memory => memory,
            Step::Seed => seed,
            Step::Get(var) => b.value(vars[var.0 as usize]),
            Step::Const(value) => b.constant(Const::I64(value)),
            Step::Binary(op) => b.apply(binary(op), stack.pair()),
            Step::Offset => {
                let [address, bytes] = stack.pair();
                b.byte_offset(address, bytes)
            }
            Step::Load(offset) => b.load_dyn(Ty::I64, stack.pop(), offset, MemFlags::new()),
            Step::Call => {
                let scramble = scramble.expect("a recipe that calls says so");
                b.call(scramble, stack.pop().typed::<u64>()?).into_dyn()
            }
            Step::Set(var) => {
                b.set(vars[var.0 as usize], stack.pop());
                continue;
            }
            Step::Store(offset) => {
                let [address, value] = stack.pair();
                b.store_at(address, offset, value, MemFlags::new());
                continue;
            }
            Step::Open(_) | Step::Complete(_) => continue,
            Step::Jump(_) | Step::Branch(..) | Step::Switch { .. } | Step::Return => {
                let b = open.take().expect("it was open above");
                terminate(b, step, &mut stack, label, ret)?;
                continue;
            }
        };
        stack.push(value);
    }
    Ok(())
}

fn terminate<'f>(
    b: Block<'f, 'f>,
    step: Step,
    stack: &mut Stack<Value<'f, 'f>>,
    label: impl Fn(recipe::Block) -> Label<'f, 'f, idom::Row>,
    ret: Label<'f, 'f, u64>,
) -> Result<()> {
    match step {
        Step::Jump(to) => b.jump(label(to), []),
        Step::Branch(test, yes, no) => {
            let op = match test {
                Test::Below => Op::ULt,
                Test::Less => Op::SLt,
                Test::Differs => Op::Ne,
            };
            let condition = b.apply(op, stack.pair()).typed::<bool>()?;
            b.branch(condition, (label(yes), []), (label(no), []));
        }
        Step::Switch { first, cases } => {
            let arm = |key| label(recipe::Block(first.0 + key));
            let mut switch = b.switch_to(stack.pop(), arm(cases), []);
            (0..cases).for_each(|key| switch.case_dyn([key.into()], arm(key), []));
        }
        _ => b.jump(ret, stack.pop().typed::<u64>()?),
    }
    Ok(())
}

fn binary(op: Binary) -> Op {
    match op {
        Binary::Add => Op::Add,
        Binary::Sub => Op::Sub,
        Binary::Mul => Op::Mul,
        Binary::And => Op::And,
        Binary::Or => Op::Or,
        Binary::Xor => Op::Xor,
        Binary::ShiftLeft => Op::Shl,
        Binary::ShiftRight => Op::UShr,
        Binary::Rotate => Op::RotateLeft,
    }
}
