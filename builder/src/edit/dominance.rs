//! Whether a value is available at a place, while the function changes.
//!
//! Code that is inserted at one place and rejoins there changes no dominance among the rest. So
//! the tree outlives insertions, splits, moves and erasures. The first and last block of an
//! insertion count as part of the block that it split, where order is the list's, and the blocks
//! between them get a small tree of their own. A question climbs out of nested insertions until
//! both its ends are in one tree. The whole tree is computed only for the first question, and for
//! the first after an edge has changed.

use super::layout::Layout;
use crate::draft::Draft;
use crate::graphs::{Adjacency, Dominators, reset};
use crate::ir::{BlockId, InstId};
use std::collections::HashMap;
use std::ops::Range;

/// What an inserted block dominates outside its own insertion.
#[derive(Clone, Copy, Debug)]
enum Beyond {
    Nothing,
    /// Whatever the place of the insertion does.
    WhatFollows,
    /// It lies on the only edge that enters this block from outside what that dominates.
    Target(BlockId),
}

/// A block that is newer than the tree.
#[derive(Clone, Debug)]
struct Inserted {
    /// The first block of its insertion, and the block that this split.
    head: BlockId,
    parent: BlockId,
    /// How many insertions hold it.
    depth: u32,
    /// As [`Dominators::subtree`], in the tree of its insertion.
    subtree: Range<u32>,
    is_reachable: bool,
    beyond: Beyond,
}

#[derive(Debug, Default)]
pub(super) struct Dominance {
    is_current: bool,
    tree: Dominators,
    /// For each block of the tree, how many edges come from blocks that it does not dominate.
    entries: Vec<u32>,
    inserted: HashMap<BlockId, Inserted>,
}

impl Dominance {
    pub fn invalidate(&mut self) {
        self.is_current = false;
    }

    /// Notes that the blocks of `draft` from `head` on were inserted into `parent`, which goes on
    /// after `exit`.
    pub fn note_insertion(&mut self, draft: &Draft, head: BlockId, exit: BlockId, parent: BlockId) {
        if !self.is_current || head == exit {
            return;
        }
        let blocks = (head.index()..draft.blocks.len()).map(BlockId::new);
        if blocks.clone().flat_map(|block| draft.edges(block)).any(|edge| edge.target < head) {
            return self.invalidate();
        }
        let (mut successors, mut tree) = (Adjacency::default(), Dominators::default());
        for block in blocks.clone() {
            successors.push(draft.edges(block).iter().map(|edge| edge.target.0 - head.0));
        }
        tree.compute(&successors);
        if !tree.is_reachable(exit.0 - head.0) {
            return self.invalidate();
        }
        for (block, node) in blocks.zip(0..) {
            let rejoins = tree.dominates(node, exit.0 - head.0);
            let inserted = Inserted {
                head,
                parent,
                depth: self.depth(parent) + 1,
                subtree: tree.subtree(node),
                is_reachable: tree.is_reachable(node) && self.is_reachable(parent),
                beyond: if rejoins { Beyond::WhatFollows } else { Beyond::Nothing },
            };
            self.inserted.insert(block, inserted);
        }
    }

    /// Notes that `block` was put on an edge from `source` to `target`, which are in the tree.
    pub fn note_detour(&mut self, block: BlockId, source: BlockId, target: BlockId) {
        if !self.is_current {
            return;
        }
        let is_reachable = self.is_reachable(source);
        let enters = is_reachable && !self.tree.dominates(target.0, source.0);
        let is_only_way = enters && self.entries[target.index()] == 1;
        let beyond = if is_only_way { Beyond::Target(target) } else { Beyond::Nothing };
        let inserted =
            Inserted { head: block, parent: source, depth: 1, subtree: 0..1, is_reachable, beyond };
        self.inserted.insert(block, inserted);
    }

    /// Whether every path to the place after `place` passes `anchor`. Both are in the list.
    pub fn dominates(
        &mut self,
        layout: &mut Layout,
        draft: &Draft,
        anchor: InstId,
        place: InstId,
    ) -> bool {
        if !self.is_current {
            self.compute(layout, draft);
        }
        let (mut above, mut below) = (layout.region(anchor).owner, layout.region(place).owner);
        if !self.is_reachable(below) {
            return true;
        }
        while above != below {
            match (self.inserted.get(&above), self.inserted.get(&below)) {
                (Some(upper), Some(lower)) if upper.head == lower.head => {
                    return upper.subtree.contains(&lower.subtree.start);
                }
                (_, Some(lower)) if lower.depth >= self.depth(above) => below = lower.parent,
                (Some(upper), _) => match upper.beyond {
                    Beyond::Nothing => return false,
                    Beyond::WhatFollows => above = upper.parent,
                    Beyond::Target(target) => return self.tree.dominates(target.0, below.0),
                },
                (None, _) => return self.tree.dominates(above.0, below.0),
            }
        }
        layout.order.reaches(anchor, place)
    }

    fn depth(&self, block: BlockId) -> u32 {
        self.inserted.get(&block).map_or(0, |inserted| inserted.depth)
    }

    fn is_reachable(&self, block: BlockId) -> bool {
        let inserted = self.inserted.get(&block);
        inserted.map_or_else(|| self.tree.is_reachable(block.0), |inserted| inserted.is_reachable)
    }

    fn compute(&mut self, layout: &mut Layout, draft: &Draft) {
        let mut edges = Vec::new();
        layout.settle_owners(draft, |block, member| {
            edges.extend(draft.body.edges(member).iter().map(|edge| (block.0, edge.target.0)));
        });
        let mut successors = Adjacency::default();
        successors.group(draft.blocks.len(), edges.iter().copied());
        self.tree.compute(&successors);
        reset(&mut self.entries, draft.blocks.len(), 0);
        for (from, to) in edges {
            let enters = self.tree.is_reachable(from) && !self.tree.dominates(to, from);
            self.entries[to as usize] += u32::from(enters);
        }
        self.inserted.clear();
        self.is_current = true;
    }
}
