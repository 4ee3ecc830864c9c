//! The backend's control-flow graph: blocks in their final order, loops, and how often each runs.
//!
//! Blocks come after their dominators, each loop is contiguous, and each loop has a *preheader*:
//! an added block that is the only way into it. Unless the graph is irreducible, every edge leads
//! forward or to the header of a loop that holds its source.

use idom_builder::ir::BlockId;
use std::ops::Range;

/// No block, loop or edge.
pub(crate) const NONE: u32 = u32::MAX;

/// A run of entries in some table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn contains(self, index: u32) -> bool {
        (self.start..self.end).contains(&index)
    }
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
    pub source: BlockId,
    pub role: Role,
    pub is_cold: bool,
    /// Whether an edge comes from a later block that is not a loop's way back.
    pub is_reentered: bool,
    /// The innermost loop that holds it.
    pub in_loop: u32,
    /// Estimated runs for each call of the function.
    pub frequency: f32,
    /// The places that it and all that it dominates take in a preorder of the dominator tree.
    pub subtree: Span,
    /// Its edges. The optimiser drops those that are never taken.
    pub edges: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub from: u32,
    pub to: u32,
    pub frequency: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    /// Its blocks, the header first. The preheader is the block before.
    pub blocks: Span,
    pub parent: u32,
    /// How many loops hold it.
    pub depth: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Flow {
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// An inner loop comes before the loops that hold it.
    pub loops: Vec<Loop>,
    pub is_irreducible: bool,
}

impl Flow {
    #[inline]
    pub fn block(&self, block: u32) -> &Block {
        &self.blocks[block as usize]
    }

    /// A header and its preheader count as dominating each other.
    #[inline]
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        self.block(above).subtree.contains(self.block(below).subtree.start)
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn loop_of(&self, block: u32) -> Option<&Loop> {
        self.loops.get(self.block(block).in_loop as usize)
    }

    /// Makes this the graph of a function with one block.
    pub fn set_straight(&mut self) {
        self.blocks.clear();
        self.edges.clear();
        self.loops.clear();
        self.is_irreducible = false;
        self.blocks.push(Block {
            source: BlockId::ENTRY,
            role: Role::Plain,
            is_cold: false,
            is_reentered: false,
            in_loop: NONE,
            frequency: 1.0,
            subtree: Span::new(0, 1),
            edges: Span::default(),
        });
    }
}
