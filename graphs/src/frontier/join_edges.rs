//! Dominance frontiers that are too large to write out.
//!
//! Written out, the frontiers of nested loops or of chained exits take quadratic space. So this
//! keeps only the *join edges*, those whose source is not their target's immediate dominator,
//! ordered by the source's place in the tree. The frontier of a node is then the targets, no
//! deeper than the node, of one run of that array.
//!
//! Many edges of a run may share a target, and only the first should be found. An edge is the first
//! for exactly the nodes below the common dominator of its source and that of the edge before it.
//! So each edge has a *level*, the least depth of a node that finds it, and a tree of minima over the
//! levels finds each member in logarithmic time. An edge that was found is hidden until the next
//! question.

use crate::minima::{Fate, Minima};
use crate::{Adjacency, Dominators, reset};
use std::ops::ControlFlow;

#[derive(Debug, Default)]
pub(super) struct JoinEdges {
    /// The target and the level of each join edge.
    edges: Vec<(u32, u32)>,
    /// For each place in the tree, the first join edge that starts there or later.
    first: Vec<u32>,
    levels: Minima,
    /// The reachable nodes, by their place in the tree.
    preorder: Vec<u32>,
    /// While preparing: for each node, one more than the place of the last join edge to it; and the
    /// places of the current node's dominators.
    last_join: Vec<u32>,
    path: Vec<u32>,
}

impl JoinEdges {
    pub fn prepare(&mut self, successors: &Adjacency, tree: &Dominators) {
        tree.preorder(&mut self.preorder);
        self.edges.clear();
        self.first.clear();
        reset(&mut self.last_join, successors.nodes(), 0);
        for (&from, place) in self.preorder.iter().zip(0..) {
            self.first.push(self.edges.len() as u32);
            self.path.truncate(tree.depth(from) as usize);
            self.path.push(place);
            for &to in successors.of(from).iter().filter(|&&to| tree.idom(to) != Some(from)) {
                let last = std::mem::replace(&mut self.last_join[to as usize], place + 1);
                let shared = match last {
                    0 => 0,
                    _ => self.path.partition_point(|&above| above < last) as u32,
                };
                self.edges.push((to, tree.depth(to).max(shared)));
            }
        }
        self.first.push(self.edges.len() as u32);
        self.levels.fill(self.edges.iter().map(|edge| edge.1));
    }

    /// As [`Frontiers::visit`](super::Frontiers::visit). The `floor` may only rise.
    #[inline(never)]
    pub fn visit(
        &mut self,
        tree: &Dominators,
        node: u32,
        floor: u32,
        found: &mut impl FnMut(u32) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let places = tree.subtree(node);
        let (start, end) = (self.first[places.start as usize], self.first[places.end as usize]);
        self.levels.search(start as usize..end as usize, tree.depth(node), &mut |edge| {
            let target = self.edges[edge].0;
            match tree.depth(target) > floor {
                true => found(target).map_continue(|()| Fate::Hidden),
                false => ControlFlow::Continue(Fate::Dropped),
            }
        })
    }

    /// Ends a question, so that the next one sees every edge again.
    pub fn rewind(&mut self) {
        self.levels.rewind();
    }
}

/// The members of `targets` in the iterated frontier of `nodes`, where only they are iterated on.
/// Some come more than once. It takes logarithmic time for each node, and each edge to a target.
pub fn frontier_within(tree: &Dominators, targets: &[u32], nodes: &[u32]) -> Vec<u32> {
    let mut edges = Vec::new();
    for &to in targets {
        let joins = tree.predecessors(to).iter().filter(|&&from| tree.idom(to) != Some(from));
        edges.extend(joins.map(|&from| (tree.subtree(from).start, to)));
    }
    edges.sort_unstable();
    let mut depths = Minima::default();
    depths.fill(edges.iter().map(|edge| tree.depth(edge.1)));
    let (mut members, mut pending) = (Vec::new(), nodes.to_vec());
    while let Some(node) = pending.pop() {
        let places = tree.subtree(node);
        let [start, end] =
            [places.start, places.end].map(|place| edges.partition_point(|edge| edge.0 < place));
        let _ = depths.search(start..end, tree.depth(node), &mut |edge| {
            members.push(edges[edge].1);
            pending.push(edges[edge].1);
            ControlFlow::Continue(Fate::Dropped)
        });
    }
    members
}
