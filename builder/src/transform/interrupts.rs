//! Drops each `check_interrupt` that closely follows another, as inlining and unrolling leave them.
//!
//! A check is dropped if every path to it has made one since its last loop header, call, `copy` or
//! `fill`. So the time between two checks grows by at most one pass through the function.

use super::{Context, Copier, Source, Writer};
use crate::ir::{BlockId, Function, Op};

/// Whether `block` has a `check_interrupt`.
pub(super) fn is_checked(function: &Function, block: BlockId) -> bool {
    function.body_of(block).any(|id| function.inst(id).op == Op::CheckInterrupt)
}

pub(super) fn merge(context: &mut Context<'_>, source: Source<'_>, writer: &mut Writer) -> bool {
    let Source { func, function, outline, origins, .. } = source;
    if origins.is_empty() || !function.blocks().any(|block| is_checked(function, block)) {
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
                    is_fresh &= !op.as_plain_call().is_call() && !matches!(op, Op::Copy | Op::Fill)
                }
            }
        }
        for edge in function.edges(block) {
            starts_checked[edge.target.index()] &= is_fresh;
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
