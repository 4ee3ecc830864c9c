//! Finds an argument of a tail call that may point into the frame which that call frees.
//!
//! A reference or a slice cannot be stored, returned or captured. So one points into the frame only
//! if a chain of operands and block arguments, all of them references or slices, leads to it from
//! an `array`. One search follows those chains forwards, in linear time.

use crate::graphs::Adjacency;
use crate::ir::{Function, InstId, Op};

/// Operand number `index` of `call` may point into `array`.
pub(super) struct Dangling {
    pub call: InstId,
    pub index: usize,
    pub array: InstId,
}

#[cold]
pub(super) fn find(function: &Function) -> Option<Dangling> {
    let arrays = arrays_behind(function);
    let ends = function.blocks().map(|block| function.terminator(block));
    ends.filter(|&end| function.inst(end).op.is_tail_call()).find_map(|call| {
        let mut operands = function.operands(call).iter().enumerate();
        operands
            .find_map(|(index, arg)| Some(Dangling { call, index, array: arrays[arg.index()]? }))
    })
}

/// For each value, an `array` that it may point into.
fn arrays_behind(function: &Function) -> Vec<Option<InstId>> {
    let values = || (0..function.inst_count()).map(InstId::new);
    let operands =
        values().flat_map(|to| function.operands(to).iter().map(move |&from| (from, to)));
    let edges = function.blocks().flat_map(|block| function.edges(block));
    let args = edges
        .flat_map(|&edge| function.args(edge).iter().copied().zip(function.params(edge.target)));
    let steps = operands.chain(args).filter(|&(_, to)| function.ty(to).pointee().is_some());
    let mut derived = Adjacency::default();
    derived.group(function.inst_count(), steps.map(|(from, to)| (from.0, to.0)));

    let is_array = |&value: &InstId| function.inst(value).op == Op::Array;
    let mut arrays: Vec<_> = values().map(|value| Some(value).filter(is_array)).collect();
    let mut pending: Vec<_> = values().filter(is_array).collect();
    while let Some(from) = pending.pop() {
        for &to in derived.of(from.0) {
            if arrays[to as usize].is_none() {
                arrays[to as usize] = arrays[from.index()];
                pending.push(InstId(to));
            }
        }
    }
    arrays
}
