//! The order and the loops of a function, found once for this stage and for the backend.

use crate::graphs::{Adjacency, Dominators, Loops};
use crate::ir::{BlockId, Function, Op};
use crate::program::Program;

/// The algorithms in `graphs` know a block by its bare number, and so do these tables.
#[derive(Debug, Default)]
pub struct Outline {
    /// An order in which only the edges that close a cycle lead backwards. It is the function's own
    /// if that will do.
    pub order: Vec<u32>,
    /// With one entry for each edge.
    pub successors: Adjacency,
    /// The natural loops.
    pub loops: Loops,
    /// This is filled in only if there is a cycle.
    predecessors: Adjacency,
    /// For each loop, the blocks that are in no loop inside it, in order.
    members: Adjacency,
    search: Dominators,
    /// The blocks that call a cold function, in order.
    cold_callers: Vec<BlockId>,
    /// Whether any block calls a pure function.
    pub(super) calls_pure: bool,
}

impl Outline {
    /// Makes this describe `function`, with the dominator tree that the seal found.
    pub fn find(&mut self, program: &Program, function: &Function) {
        self.read_marks(program, function);
        let Outline { order, successors, loops, predecessors, members, search, .. } = self;
        let dominates = |above, below| function.dominates(BlockId(above), BlockId(below));
        let (mut has_cycle, mut is_sorted) = (false, true);
        successors.clear();
        for block in function.blocks() {
            successors.push(function.edges(block).iter().map(|edge| edge.target.0).inspect(
                |&to| {
                    if to <= block.0 {
                        (has_cycle, is_sorted) = (true, is_sorted && dominates(to, block.0));
                    }
                },
            ));
        }
        order.clear();
        if is_sorted {
            order.extend(0..function.blocks.len() as u32);
        } else {
            order.extend(search.reverse_postorder(successors));
        }
        if !has_cycle {
            return loops.clear(order.len());
        }
        predecessors.invert(successors, order);
        loops.find(order, predecessors, dominates);
        let inside = order.iter().filter_map(|&block| Some((loops.innermost(block)?, block)));
        members.group(loops.all().len(), inside);
    }

    fn read_marks(&mut self, program: &Program, function: &Function) {
        self.cold_callers.clear();
        self.calls_pure = false;
        for &call in &function.references {
            let Some(callee) = function.inst(call).callee() else { continue };
            let marks = program.func(callee).marks;
            self.calls_pure |= marks.is_pure;
            if marks.is_cold {
                self.cold_callers.push(function.block_of(call));
            }
        }
    }

    /// Whether `block` is marked as cold, or calls a function that is.
    #[inline]
    pub fn is_cold(&self, function: &Function, block: BlockId) -> bool {
        function.is_cold(block) || self.cold_callers.binary_search(&block).is_ok()
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.order.iter().copied().map(BlockId)
    }

    /// The number of the innermost loop around `block`.
    pub(super) fn loop_of(&self, block: BlockId) -> Option<u32> {
        self.loops.innermost(block.0)
    }

    pub(super) fn is_header(&self, block: BlockId) -> bool {
        self.loop_of(block)
            .is_some_and(|number| self.loops.all()[number as usize].header == block.0)
    }

    /// The start of each edge that leads to `block`, in a function that has a loop.
    pub(super) fn entries(&self, block: BlockId) -> impl ExactSizeIterator<Item = BlockId> + Clone {
        self.predecessors.of(block.0).iter().copied().map(BlockId)
    }

    /// Each loop, in the order of the headers, with whether it holds no other.
    pub(super) fn each_loop(&self) -> impl Iterator<Item = (Body<'_>, bool)> {
        let all = self.loops.all();
        // The loops are numbered from the last header to the first.
        (0..all.len() as u32).rev().map(move |number| {
            let body = Body { outline: self, number, blocks: self.members.of(number) };
            let leads_inside = |&block: &u32| {
                let inner = self.loops.innermost(block).map(|inner| all[inner as usize]);
                inner.is_some_and(|inner| inner.parent == Some(number))
            };
            (
                body,
                !body
                    .blocks
                    .iter()
                    .any(|&block| self.successors.of(block).iter().any(leads_inside)),
            )
        })
    }
}

/// The blocks of one innermost loop.
#[derive(Clone, Copy)]
pub(super) struct Body<'a> {
    outline: &'a Outline,
    number: u32,
    blocks: &'a [u32],
}

impl Body<'_> {
    pub fn header(self) -> BlockId {
        BlockId(self.blocks[0])
    }

    /// The header comes first, and only edges to it lead backwards.
    pub fn blocks(self) -> impl ExactSizeIterator<Item = BlockId> + Clone {
        self.blocks.iter().copied().map(BlockId)
    }

    pub fn holds(self, block: BlockId) -> bool {
        self.outline.loop_of(block) == Some(self.number)
    }

    /// Whether another loop holds it.
    pub fn is_nested(self) -> bool {
        self.outline.loops.all()[self.number as usize].depth > 0
    }

    /// About the number of its instructions.
    pub fn size(self, function: &Function) -> usize {
        self.blocks().map(|block| weight(function, block)).sum()
    }
}

/// What a copy of `block` costs, in instructions. A switch counts one more for every four cases.
pub(super) fn weight(function: &Function, block: BlockId) -> usize {
    let end = function.inst(function.terminator(block));
    let table = (end.op == Op::Switch).then(|| &function.body.switches[end.immediate() as usize]);
    let cases = table.map_or(0, |table| table.cases.len().max(table.edges.len()));
    function.blocks[block.index()].insts.len() + cases / 4
}
