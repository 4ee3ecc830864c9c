//! Removing what no effect depends on. Everything is dead until it is shown to be needed, so
//! values that only feed each other around a loop go too.

use crate::analysis::Analysis;
use crate::ir::{BlockId, Effect, Function, Inst};
use crate::{Error, Func, Module, Op};

/// Removes the instructions and block parameters of `func` that nothing needs, and counts them.
///
/// Whatever can trap, write, call or charge stays, as do volatile loads and all control flow.
///
/// # Errors
/// It fails in the same cases as [`Module::edit`].
#[track_caller]
pub fn remove_dead_code<P, R>(module: &Module, func: Func<P, R>) -> Result<usize, Error> {
    module.edit(func, |e| {
        let function = e.original();
        let is_needed = needed(&function);
        let all = function.blocks().flat_map(|at| function.params(at).chain(function.insts(at)));
        let dead = all.filter(|inst| !is_needed[inst.index()]).map(|inst| e.inst_ref(inst));
        let dead = dead.collect::<Result<Vec<_>, _>>()?;
        e.erase_all(dead.iter().copied())?;
        Ok(dead.len())
    })
}

fn stays_unused(inst: &Inst) -> bool {
    match inst.op() {
        // It writes only memory that its value alone leads to.
        Op::Array => false,
        Op::Result => true,
        op => !matches!(op.effect(), Effect::Pure | Effect::Reads) || inst.flags().is_volatile(),
    }
}

fn needed(function: &Function) -> Vec<bool> {
    let analysis = Analysis::new(function);
    let insts = function.blocks().flat_map(|block| function.insts(block));
    let mut pending: Vec<_> = insts.filter(|&inst| stays_unused(function.inst(inst))).collect();
    let is_given = |block| block == BlockId::ENTRY || function.follows_try_call(block);
    pending.extend(function.blocks().filter(|&at| is_given(at)).flat_map(|at| function.params(at)));
    let mut is_needed = vec![false; function.inst_count()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_needed[value.index()], true) {
            continue;
        }
        pending.extend(function.operands(value));
        let inst = function.inst(value);
        if let (Op::Param, Some(index)) = (inst.op(), inst.index()) {
            let edges = analysis.predecessors(function.block_of(value));
            let edges = edges.map(|(from, edge)| function.edges(from)[edge]);
            pending.extend(edges.filter_map(|edge| function.args(edge).get(index as usize)));
        }
    }
    is_needed
}
