//! Chooses the small blocks in loops that are copied into the edges that lead to them.
//!
//! There are two kinds. One branches on what an edge passes as a constant, so that edge can go
//! straight on: this is jump threading. The other only joins many arms before a back edge.

use super::flatten::Region;
use super::writer::fold;
use super::{Context, RemarkKind, Source};
use crate::ir::{BlockId, Const, Function, InstId, Op};

/// The most instructions of a block that is copied, apart from its parameters.
const MAX_SIZE: usize = 8;
/// A block before a back edge is copied if it joins this many arms.
const MIN_ARMS: usize = 4;

/// Whether an edge gains from a copy of `block`. `arg` gives the constants that it passes.
pub(super) fn pays(
    function: &Function,
    block: BlockId,
    arg: impl Fn(usize) -> Option<Const>,
) -> bool {
    let (params, start) =
        (function.params(block).len(), function.blocks[block.index()].insts.start);
    let mut values = [None; MAX_SIZE];
    let known = |values: &[Option<Const>], value: InstId| match value.0.checked_sub(start) {
        _ if function.inst(value).op == Op::Const => function.inst(value).constant(),
        Some(at) if (at as usize) < params => arg(at as usize),
        at => values[at? as usize - params],
    };
    for (at, id) in function.body_of(block).enumerate() {
        let inst = function.inst(id);
        values[at] = fold(inst.op, inst.ty, |operand| known(&values, inst.words[operand]));
    }
    function
        .operands(function.terminator(block))
        .first()
        .is_none_or(|&on| known(&values, on).is_some())
}

pub(super) fn plan(
    context: &mut Context<'_>,
    source: Source<'_>,
    regions: &[Region],
) -> Vec<BlockId> {
    let Source { function, outline, .. } = source;
    let mut flattened: Vec<_> =
        regions.iter().flat_map(|it| it.arms.iter().chain([&it.head])).copied().collect();
    flattened.sort_unstable();
    let mut chosen = Vec::new();
    for block in outline.blocks().filter(|&block| outline.loop_of(block).is_some()) {
        let (entries, size) = (outline.entries(block), function.body_of(block).len());
        if entries.len() < 2
            || size > MAX_SIZE
            || outline.is_header(block)
            || function.params(block).len() == 0
        {
            continue;
        }
        let is_decided = |from: BlockId| {
            let edges =
                Some(function.edges(from)).filter(|edges| edges.len() <= 2).unwrap_or_default();
            let mut own = edges.iter().filter(|edge| edge.target == block);
            own.any(|&edge| {
                pays(function, block, |at| function.inst(function.args(edge)[at]).constant())
            })
        };
        let edges = function.edges(block);
        let gains = match edges {
            [edge] => {
                entries.len() >= MIN_ARMS
                    && outline.is_header(edge.target)
                    && outline.loop_of(edge.target) == outline.loop_of(block)
            }
            _ => entries.clone().any(is_decided),
        };
        let is_plain = |id| {
            function.inst(id).op != Op::Array && !function.inst(id).op.as_plain_call().is_call()
        };
        let added = || {
            edges
                .iter()
                .map(|&edge| function.args(edge).len())
                .max()
                .unwrap_or(0)
                .saturating_sub(function.params(block).len())
        };
        if gains
            && function.insts(block).all(is_plain)
            && flattened.binary_search(&block).is_err()
            && context.afford(entries.len() * (size + 1 + added()))
        {
            let message = format_args!("the block is copied into those that lead to it");
            context.remark(source, function.terminator(block), RemarkKind::Threaded, message);
            chosen.push(block);
        }
    }
    chosen
}
