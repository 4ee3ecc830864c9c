//! Dominance inside one node of the tree: a block with all that was inserted into it since.
//!
//! The first and last block of an insertion count as part of the block that it split, where order
//! is the list's, and the blocks between them get a small tree of their own. Code on an edge is an
//! insertion that never rejoins. A question climbs out of nested insertions until both its ends
//! are in one tree.

use crate::draft::Draft;
use crate::edit::layout::Layout;
use crate::graphs::{Adjacency, Dominators};
use crate::ir::{BlockId, InstId};
use std::collections::HashMap;
use std::ops::Range;

/// A block that is newer than the tree.
#[derive(Clone, Debug)]
struct Inserted {
    /// The first block of its insertion, the block that this split, and the node that holds both.
    head: BlockId,
    parent: BlockId,
    node: BlockId,
    /// How many insertions hold it.
    depth: u32,
    /// As [`Dominators::subtree`], in the tree of its insertion.
    subtree: Range<u32>,
    /// Whether a path leads to it from the start of `node`.
    is_reachable: bool,
    /// Whether it dominates what follows its insertion.
    rejoins: bool,
}

#[derive(Debug, Default)]
pub(super) struct Insertions {
    blocks: HashMap<BlockId, Inserted>,
    /// For each node with an insertion that never rejoins, the first member that cannot run.
    dead_ends: HashMap<BlockId, InstId>,
}

impl Insertions {
    /// Notes that the blocks of `draft` from `head` on were inserted into `parent`, which goes on
    /// after `exit`. Gives whether a path leads from `head` to `exit`.
    pub fn add(&mut self, draft: &Draft, head: BlockId, exit: BlockId, parent: BlockId) -> bool {
        let blocks = (head.index()..draft.blocks.len()).map(BlockId::new);
        let (mut successors, mut tree) = (Adjacency::default(), Dominators::default());
        for block in blocks.clone() {
            let edges = draft.edges(block).iter();
            successors.push(edges.filter_map(|edge| edge.target.0.checked_sub(head.0)));
        }
        tree.compute(&successors);
        let outer = self.inside(head, parent);
        for (block, number) in blocks.zip(0..) {
            let inserted = Inserted {
                subtree: tree.subtree(number),
                is_reachable: outer.is_reachable && tree.is_reachable(number),
                rejoins: tree.dominates(number, exit.0 - head.0),
                ..outer
            };
            self.blocks.insert(block, inserted);
        }
        tree.is_reachable(exit.0 - head.0)
    }

    /// Notes that `block` was put on an edge that leaves `source`.
    pub fn add_detour(&mut self, block: BlockId, source: BlockId) {
        self.blocks.insert(block, self.inside(block, source));
    }

    /// Notes that nothing in `node` can run from `member` on.
    pub fn end(&mut self, layout: &Layout, node: BlockId, member: InstId) {
        if self.is_reachable(layout, member) {
            self.dead_ends.insert(node, member);
        }
    }

    /// The node of the tree that holds `block`.
    pub fn node_of(&self, block: BlockId) -> BlockId {
        self.blocks.get(&block).map_or(block, |inserted| inserted.node)
    }

    /// Whether a path leads to `member` from the start of its node.
    pub fn is_reachable(&self, layout: &Layout, member: InstId) -> bool {
        let owner = layout.region(member).owner;
        let dead_end = self.dead_ends.get(&self.node_of(owner));
        self.blocks.get(&owner).is_none_or(|inserted| inserted.is_reachable)
            && !dead_end.is_some_and(|&first| layout.order.reaches(first, member))
    }

    /// Whether every path from the start of their node to the place after `place` passes `anchor`.
    /// There must be such a path.
    pub fn dominates(&self, layout: &Layout, anchor: InstId, place: InstId) -> bool {
        let (mut above, mut below) = (layout.region(anchor).owner, layout.region(place).owner);
        while above != below {
            match (self.blocks.get(&above), self.blocks.get(&below)) {
                (Some(upper), Some(lower)) if upper.head == lower.head => {
                    return upper.subtree.contains(&lower.subtree.start);
                }
                (_, Some(lower)) if lower.depth >= self.depth(above) => below = lower.parent,
                (Some(upper), _) if upper.rejoins => above = upper.parent,
                _ => return false,
            }
        }
        layout.order.reaches(anchor, place)
    }

    /// The block that holds `block`, past every insertion whose end `block` dominates.
    pub fn outermost(&self, mut block: BlockId) -> BlockId {
        while let Some(inserted) = self.blocks.get(&block).filter(|inserted| inserted.rejoins) {
            block = inserted.parent;
        }
        block
    }

    fn depth(&self, block: BlockId) -> u32 {
        self.blocks.get(&block).map_or(0, |inserted| inserted.depth)
    }

    /// The only block of an insertion into `parent` that does not rejoin.
    fn inside(&self, head: BlockId, parent: BlockId) -> Inserted {
        Inserted {
            head,
            parent,
            node: self.node_of(parent),
            depth: self.depth(parent) + 1,
            subtree: 0..1,
            is_reachable: self.blocks.get(&parent).is_none_or(|outer| outer.is_reachable),
            rejoins: false,
        }
    }
}
