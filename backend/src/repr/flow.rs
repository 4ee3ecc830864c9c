//! The backend's control-flow graph: blocks in their final order, loops, and how often each runs.
//!
//! Blocks come after their dominators, each loop is contiguous, and each loop has a *preheader*:
//! an added block that is the only way into it. Unless the graph is irreducible, every edge leads
//! forward or to the header of a loop that holds its source.

use super::{Span, Table, ids};
use idom_builder::graphs::Subtree;
use idom_builder::ir;

ids! {
    /// A block of the flow. The first is the entry.
    BlockId "b"
    EdgeId "e"
    LoopId "loop"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    Preheader,
    Header,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    /// The block of the IR. A preheader has its header's.
    pub source: ir::BlockId,
    pub role: Role,
    pub is_cold: bool,
    /// Whether an edge that is not a loop's back edge comes from a later block.
    pub is_reentered: bool,
    /// The innermost loop that holds it.
    pub in_loop: LoopId,
    /// Estimated runs for each call of the function.
    pub frequency: f32,
    pub subtree: Subtree,
    /// The optimiser drops the edges that are never taken.
    pub edges: Span<EdgeId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub from: BlockId,
    pub to: BlockId,
    pub frequency: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    /// Its blocks, the header first. The preheader is the block before.
    pub blocks: Span<BlockId>,
    pub parent: LoopId,
    /// How many loops hold it.
    pub depth: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Flow {
    pub blocks: Table<BlockId, Block>,
    pub edges: Table<EdgeId, Edge>,
    /// An inner loop comes before the loops that hold it.
    pub loops: Table<LoopId, Loop>,
    pub is_irreducible: bool,
}

impl Flow {
    /// A header and its preheader count as dominating each other.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.blocks[above].subtree.holds(self.blocks[below].subtree)
    }

    /// The innermost loop that holds `block`.
    pub fn loop_of(&self, block: BlockId) -> Option<&Loop> {
        self.loops.get(self.blocks[block].in_loop)
    }

    /// The edges that leave `block`.
    pub fn exits(&self, block: BlockId) -> &[Edge] {
        &self.edges[self.blocks[block].edges]
    }

    /// Makes this the graph of a function with one block.
    pub fn set_straight(&mut self) {
        self.blocks.clear();
        self.edges.clear();
        self.loops.clear();
        self.is_irreducible = false;
        self.blocks.push(Block {
            source: ir::BlockId::ENTRY,
            role: Role::Plain,
            is_cold: false,
            is_reentered: false,
            in_loop: LoopId::NONE,
            frequency: 1.0,
            subtree: Subtree::ALL,
            edges: Span::default(),
        });
    }
}
