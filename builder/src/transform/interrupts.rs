//! Drops each `check_interrupt` that closely follows another, as inlining and unrolling leave them.
//!
//! A check is dropped if every path to it has made one since its last loop header, call, `copy` or
//! `fill`. An outer loop's own is dropped if each trip runs an inner loop that has one. So the time
//! between two checks grows by at most one pass through the function.

use super::{Context, Copier, Source, Writer};
use crate::ir::{BlockId, Function, Op};

/// The most edges to the header of an outer loop that is examined, so that the cost stays linear.
const MAX_ENTRIES: usize = 8;

/// Whether `block` has a `check_interrupt`.
pub(super) fn is_checked(function: &Function, block: BlockId) -> bool {
    function.body_of(block).any(|id| function.inst(id).op == Op::CheckInterrupt)
}

pub(super) fn merge(context: &mut Context<'_>, source: Source<'_>, writer: &mut Writer) -> bool {
    let Source { func, function, outline, origins, .. } = source;
    // Only a function that has been copied already is searched in full.
    let starts_with_check = |block| {
        function.body_of(block).next().is_some_and(|id| function.inst(id).op == Op::CheckInterrupt)
    };
    let has_checks = match origins {
        [] => outline.loops.all().iter().any(|it| starts_with_check(BlockId(it.header))),
        _ => function.blocks().any(|block| is_checked(function, block)),
    };
    if !has_checks {
        return false;
    }
    let checked_callee = is_checked(function, BlockId::ENTRY).then_some(func);
    let (mut starts_checked, mut dropped) = (vec![true; function.blocks.len()], Vec::new());
    for block in outline.blocks() {
        let mut is_fresh =
            starts_checked[block.index()] && block != BlockId::ENTRY && !outline.is_header(block);
        for (id, inst) in function.insts(block).map(|id| (id, function.inst(id))) {
            match inst.op {
                Op::CheckInterrupt if is_fresh => dropped.push(id),
                Op::CheckInterrupt => is_fresh = true,
                Op::Call if inst.callee() == checked_callee => {}
                op => {
                    is_fresh &= !op.as_plain_call().is_call()
                        && !matches!(op, Op::Copy | Op::Fill | Op::CopySlice)
                }
            }
        }
        for edge in function.edges(block) {
            starts_checked[edge.target.index()] &= is_fresh;
        }
    }
    let loops = outline.loops.all();
    // Inner loops come first. One that has lost its own check may run no trip, and so test nothing.
    let mut has_lost = vec![false; function.blocks.len()];
    for inner in loops.iter().filter(|inner| is_checked(function, BlockId(inner.header))) {
        let Some(outer) = inner.parent.map(|it| BlockId(loops[it as usize].header)) else {
            continue;
        };
        let entries = outline.entries(outer);
        let is_short = entries.len() <= MAX_ENTRIES;
        let mut latches = entries.filter(|&from| function.dominates(outer, from));
        if is_short
            && !has_lost[inner.header as usize]
            && starts_checked[outer.index()]
            && starts_with_check(outer)
            && latches.all(|latch| function.dominates(BlockId(inner.header), latch))
        {
            has_lost[outer.index()] = true;
            dropped.extend(function.body_of(outer).next());
        }
    }
    if dropped.is_empty() {
        return false;
    }
    dropped.sort_unstable();
    let mut copier = Copier::start(source, context.program, writer);
    for block in outline.blocks() {
        if copier.enter(block) {
            let kept = function.body_of(block).filter(|id| dropped.binary_search(id).is_err());
            kept.for_each(|id| copier.inst(id));
            copier.terminator(block);
        }
    }
    true
}
