//! Iterated dominance frontiers, in time proportional to the answer.
//!
//! Small frontiers are written out as lists. A graph whose frontiers are large, which takes linear
//! time to find out, has its join edges searched instead.

mod join_edges;
mod lists;

pub use join_edges::frontier_within;

use super::{Adjacency, Dominators};
use join_edges::JoinEdges;
use lists::Lists;
use std::ops::ControlFlow;

/// The dominance frontiers of one graph.
#[derive(Debug, Default)]
pub struct Frontiers {
    lists: Lists,
    join_edges: JoinEdges,
    are_listed: bool,
    /// Nodes that are at most this deep are forgotten.
    floor: u32,
}

impl Frontiers {
    /// Starts on the graph that has these successors and this dominator tree.
    pub fn prepare(&mut self, successors: &Adjacency, tree: &Dominators) {
        self.floor = 0;
        self.are_listed = self.lists.prepare(successors.nodes(), tree);
        if !self.are_listed {
            self.join_edges.prepare(successors, tree);
        }
    }

    /// Calls `found` once with each member of the frontier of `node`, until it breaks. A member
    /// that was found since the last [`rewind`](Self::rewind) may be left out.
    #[inline]
    pub fn visit(
        &mut self,
        tree: &Dominators,
        node: u32,
        found: &mut impl FnMut(u32) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match self.are_listed {
            true => self.lists.visit(tree, node, self.floor, found),
            false => self.join_edges.visit(tree, node, self.floor, found),
        }
    }

    /// Ends a query, so that the next one finds every member again.
    pub fn rewind(&mut self) {
        match self.are_listed {
            true => self.lists.rewind(),
            false => self.join_edges.rewind(),
        }
    }

    /// Forgets the nodes that are at most `depth` deep, until the next `prepare`.
    pub fn forget_down_to(&mut self, depth: u32) {
        self.floor = self.floor.max(depth);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn lists_and_join_edges_both_follow_the_definition() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut successors, mut tree) = (Adjacency::default(), Dominators::default());
        let mut frontiers = Frontiers::default();
        for _ in 0..500 {
            let nodes = random.u32(2..13);
            successors.clear();
            for _ in 0..nodes {
                successors.push((0..random.u32(1..4)).map(|_| random.u32(1..nodes)));
            }
            tree.compute(&successors);
            let floor = random.u32(0..3);
            for are_listed in [true, false] {
                frontiers.prepare(&successors, &tree);
                frontiers.join_edges.prepare(&successors, &tree);
                frontiers.are_listed &= are_listed;
                frontiers.forget_down_to(floor);
                for &node in tree.order() {
                    let is_member = |&join: &u32| {
                        tree.predecessors(join).iter().any(|&from| tree.dominates(node, from))
                            && (join == node || !tree.dominates(node, join))
                            && tree.depth(join) > floor
                    };
                    let mut found = BTreeSet::new();
                    let _ = frontiers.visit(&tree, node, &mut |member| {
                        assert!(found.insert(member));
                        ControlFlow::Continue(())
                    });
                    frontiers.rewind();
                    assert_eq!(found, (0..nodes).filter(is_member).collect());
                }
            }
        }
    }
}
