//! Shortest paths through a draft, to show why the seal refuses it. Each takes linear time.

use super::Flow;
use crate::ir::BlockId;
use std::collections::VecDeque;

impl Flow {
    /// The blocks from `from` to `to`, both included, along edges that are `allowed`.
    pub fn path(
        &self,
        from: BlockId,
        to: BlockId,
        allowed: impl Fn(BlockId, BlockId) -> bool,
    ) -> Option<Vec<BlockId>> {
        let mut came_from = vec![None; self.successors.nodes()];
        let mut queue = VecDeque::from([from]);
        while let Some(block) = queue.pop_front() {
            if block == to {
                let back = std::iter::successors(Some(to), |block| came_from[block.index()]);
                let mut path: Vec<_> = back.collect();
                path.reverse();
                return Some(path);
            }
            for next in self.successors.of(block.0).iter().map(|&next| BlockId(next)) {
                if next != from && came_from[next.index()].is_none() && allowed(block, next) {
                    came_from[next.index()] = Some(block);
                    queue.push_back(next);
                }
            }
        }
        None
    }

    pub fn leads(&self, from: BlockId, to: BlockId) -> bool {
        self.path(from, to, |_, _| true).is_some()
    }

    /// Whether an edge starts another trip of a loop: it goes back in reverse postorder.
    pub fn back_edges(&self) -> impl Fn(BlockId, BlockId) -> bool + use<> {
        let mut ranks = vec![0; self.successors.nodes()];
        for (rank, &block) in self.tree.order().iter().enumerate() {
            ranks[block as usize] = rank;
        }
        move |from, to| ranks[to.index()] <= ranks[from.index()]
    }

    /// The closest block that dominates two reachable ones.
    pub fn common_dominator(&self, a: BlockId, b: BlockId) -> BlockId {
        let mut above = std::iter::successors(Some(a.0), |&block| self.tree.idom(block));
        above.find(|&block| self.tree.dominates(block, b.0)).map_or(BlockId::ENTRY, BlockId)
    }
}
