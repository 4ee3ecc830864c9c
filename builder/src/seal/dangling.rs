//! Finds an argument of a tail call that may point into the frame which that call frees, and a
//! reference to a copy that is kept until the next trip of a loop makes that copy again.
//!
//! A reference or a slice cannot be stored, returned or captured. So one points into the frame only
//! if a chain of operands and block arguments, all of them references or slices, leads to it from
//! an `array`. One search follows those chains forwards, in linear time.

use crate::graphs::Adjacency;
use crate::ir::{Function, InstId, Op};
use std::cmp::Reverse;

/// Operand number `index` of `call` may point into `array`.
pub(super) struct Dangling {
    pub call: InstId,
    pub index: usize,
    pub array: InstId,
}

#[cold]
pub(super) fn find(function: &Function) -> Option<Dangling> {
    let values = (0..function.inst_count()).map(InstId::new);
    let arrays =
        arrays_behind(function, values.filter(|&value| function.inst(value).op == Op::Array));
    let ends = function.blocks().map(|block| function.terminator(block));
    ends.filter(|&end| function.inst(end).op.is_tail_call()).find_map(|call| {
        let mut operands = function.operands(call).iter().enumerate();
        operands
            .find_map(|(index, arg)| Some(Dangling { call, index, array: arrays[arg.index()]? }))
    })
}

/// One of `copies` that an earlier block's parameter may point into. Only such a parameter can still be in
/// use when the copy is made again, since blocks follow their dominators.
#[cold]
pub(super) fn kept_copy(function: &Function, mut copies: Vec<InstId>) -> Option<InstId> {
    copies.sort_unstable_by_key(|copy| Reverse(copy.0));
    let latest = arrays_behind(function, copies.into_iter());
    let mut params = function.blocks().flat_map(|block| function.params(block));
    params.find_map(|param| latest[param.index()].filter(|copy| param.0 < copy.0))
}

/// For each value, the first of `sources` that it may point into.
fn arrays_behind(
    function: &Function,
    sources: impl Iterator<Item = InstId>,
) -> Vec<Option<InstId>> {
    let values = || (0..function.inst_count()).map(InstId::new);
    let operands =
        values().flat_map(|to| function.operands(to).iter().map(move |&from| (from, to)));
    let edges = function.blocks().flat_map(|block| function.edges(block));
    let args = edges
        .flat_map(|&edge| function.args(edge).iter().copied().zip(function.params(edge.target)));
    let steps = operands.chain(args).filter(|&(_, to)| function.ty(to).pointee().is_some());
    let mut derived = Adjacency::default();
    derived.group(function.inst_count(), steps.map(|(from, to)| (from.0, to.0)));

    let (mut arrays, mut pending) = (vec![None; function.inst_count()], Vec::new());
    for source in sources {
        pending.push(source.0);
        while let Some(value) = pending.pop() {
            if arrays[value as usize].is_none() {
                arrays[value as usize] = Some(source);
                pending.extend(derived.of(value));
            }
        }
    }
    arrays
}
