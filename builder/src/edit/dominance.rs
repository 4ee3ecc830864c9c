//! Whether a value is available at a place, while the function changes.
//!
//! Code that is inserted at one place and rejoins there changes no dominance among the rest. So
//! the tree outlives insertions, splits, moves and erasures: an inserted block counts as part of
//! its *host*, and order within a host is the list's. The tree is computed again, in near-linear
//! time, only for the first question after an edge has changed, or about a value from inside
//! inserted control flow.

use super::layout::Layout;
use crate::analysis::{Adjacency, Dominators};
use crate::draft::Draft;
use crate::ir::{BlockId, InstId};

#[derive(Debug, Default)]
pub(super) struct Dominance {
    tree: Dominators,
    /// For each block, the node of `tree` that it lies in. Empty while the tree is out of date.
    hosts: Vec<BlockId>,
}

impl Dominance {
    pub fn invalidate(&mut self) {
        self.hosts.clear();
    }

    /// Notes that the newest blocks of `draft` were inserted into `owner`.
    pub fn adopt(&mut self, draft: &Draft, owner: BlockId) {
        if let Some(&host) = self.hosts.get(owner.index()) {
            self.hosts.resize(draft.blocks.len(), host);
        }
    }

    /// Whether every path to the place after `place` passes `anchor`. Both are in the list.
    pub fn dominates(
        &mut self,
        layout: &mut Layout,
        draft: &Draft,
        anchor: InstId,
        place: InstId,
    ) -> bool {
        let owner = layout.region(anchor).owner;
        if self.hosts.get(owner.index()) != Some(&owner) {
            if !self.hosts.is_empty() && owner == layout.region(place).owner {
                return layout.order.reaches(anchor, place);
            }
            self.compute(layout, draft);
        }
        let above = layout.region(anchor).owner;
        let below = self.hosts[layout.region(place).owner.index()];
        if above == below {
            return layout.order.reaches(anchor, place);
        }
        self.tree.dominates(above.0, below.0) || !self.tree.is_reachable(below.0)
    }

    fn compute(&mut self, layout: &mut Layout, draft: &Draft) {
        let mut edges = Vec::new();
        layout.settle_owners(draft, |block, member| {
            edges.extend(draft.body.edges(member).iter().map(|edge| (block.0, edge.target.0)));
        });
        let mut successors = Adjacency::default();
        successors.group(draft.blocks.len(), edges.iter().copied());
        self.tree.compute(&successors);
        self.hosts.clear();
        self.hosts.extend((0..draft.blocks.len()).map(BlockId::new));
    }
}
