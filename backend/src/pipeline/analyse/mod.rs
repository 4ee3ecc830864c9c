//! Orders the blocks of a function, gives each loop a preheader, and guesses how often each runs.
//!
//! The frontend's own order is kept as far as contiguous loops allow, since it is usually the
//! layout that its author meant. The dominator tree is the seal's, and the cost is near linear.

mod frequency;

use crate::repr::{flow::Block, flow::Edge, *};
use idom_builder::Op;
use idom_builder::engine::subtree;
use idom_builder::graphs::reset;
use idom_builder::ir::{self, Function};
use idom_builder::transform::Outline;

/// The run of blocks that a loop takes.
#[derive(Clone, Copy, Debug, Default)]
struct Extent {
    size: usize,
    next_free: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Analyser {
    /// The outline knows a block of the IR by its bare number.
    sources: Vec<ir::BlockId>,
    /// One for each loop, and then one for the function itself.
    extents: Vec<Extent>,
    /// For each block of the IR, its place in the flow.
    places: Vec<BlockId>,
}

impl Analyser {
    /// `outline` is that of `function`. Anything but a definition has one block.
    pub fn run(&mut self, function: Option<&Function>, outline: &Outline, flow: &mut Flow) {
        flow.set_straight();
        if let Some(function) = function.filter(|function| function.blocks().len() > 1) {
            self.place_blocks(function, outline, flow);
            self.link_blocks(outline, flow);
            frequency::estimate(flow);
        }
    }

    fn place_blocks(&mut self, function: &Function, outline: &Outline, flow: &mut Flow) {
        let (Analyser { sources, extents, places }, Outline { order, loops, .. }) = (self, outline);
        sources.clear();
        sources.extend(function.blocks());
        let id = |number: Option<u32>| number.map_or(LoopId::NONE, LoopId);
        let outside = loops.all().len();
        let extent_of = |id: LoopId| id.index().min(outside);
        reset(extents, outside + 1, Extent::default());
        order.iter().for_each(|&block| extents[extent_of(id(loops.innermost(block)))].size += 1);
        for (index, inner) in loops.all().iter().enumerate() {
            let parent = id(inner.parent);
            extents[extent_of(parent)].size += extents[index].size + 1;
            flow.loops.push(Loop { blocks: Span::default(), parent, depth: inner.depth });
        }
        let blank = Block { frequency: 0.0, ..flow.blocks[BlockId::FIRST] };
        flow.blocks.reset(extents[outside].size, blank);
        reset(places, sources.len(), BlockId::NONE);
        for &number in order.iter() {
            let (source, in_loop) = (sources[number as usize], id(loops.innermost(number)));
            let traps = matches!(
                function.inst(function.terminator(source)).op(),
                Op::Trap | Op::TrapWith | Op::Rethrow
            );
            let is_cold = number != 0 && (traps || outline.is_cold(function, source));
            let subtree = subtree(function, source);
            let mut block = Block { source, is_cold, in_loop, subtree, ..blank };
            if loops.all().get(in_loop.index()).is_some_and(|inner| inner.header == number) {
                let inner = &mut flow.loops[in_loop];
                let (size, outer) = (extents[in_loop.index()].size, extent_of(inner.parent));
                let start = extents[outer].next_free + 1;
                extents[outer].next_free = start + size;
                extents[in_loop.index()].next_free = start;
                inner.blocks = Span::new(BlockId::new(start), size);
                flow.blocks[inner.blocks.start.previous()] =
                    Block { role: Role::Preheader, in_loop: inner.parent, ..block };
                block.role = Role::Header;
            }
            let next = &mut extents[extent_of(in_loop)].next_free;
            places[number as usize] = BlockId::new(*next);
            flow.blocks[BlockId::new(*next)] = block;
            *next += 1;
        }
    }

    fn link_blocks(&self, outline: &Outline, flow: &mut Flow) {
        for from in flow.blocks.ids() {
            let (block, start) = (flow.blocks[from], flow.edges.next_id());
            if block.role == Role::Preheader {
                flow.edges.push(Edge { from, to: from.next(), frequency: 0.0 });
            } else {
                for &target in outline.successors.of(block.source.index() as u32) {
                    let mut to = self.places[target as usize];
                    let is_back_edge = flow.blocks[to].subtree.holds(block.subtree);
                    if flow.blocks[to].role == Role::Header && !is_back_edge {
                        to = to.previous();
                    }
                    if to <= from && !is_back_edge {
                        flow.blocks[to].is_reentered = true;
                        flow.is_irreducible = true;
                    }
                    flow.edges.push(Edge { from, to, frequency: 0.0 });
                }
            }
            flow.blocks[from].edges = flow.edges.since(start);
        }
    }
}
