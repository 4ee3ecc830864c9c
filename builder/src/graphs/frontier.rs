//! Iterated dominance frontiers, in time proportional to the answer.
//!
//! Written out, the frontiers of nested loops or of chained exits take quadratic space. So this
//! keeps only the *join edges*, those whose source is not their target's immediate dominator,
//! ordered by the source's place in the tree. The frontier of a node is then the targets, no
//! deeper than the node, of one run of that array. A tree of minima over the depths finds each in
//! logarithmic time. An edge that was found is hidden until the next question, so none is met twice.

use super::{Adjacency, Dominators, reset};

const HIDDEN: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(crate) struct Frontiers {
    /// The target of each join edge.
    targets: Vec<u32>,
    /// For each place in the tree, the first join edge that starts there or later.
    first: Vec<u32>,
    /// A heap-ordered tree with one leaf for each edge. No entry exceeds a depth below it.
    depths: Vec<u32>,
    /// The entries that the current question has changed, with what they held.
    undo: Vec<(u32, u32)>,
}

impl Frontiers {
    /// `preorder` lists the reachable nodes by their place in the dominator tree.
    pub fn prepare(&mut self, successors: &Adjacency, tree: &Dominators, preorder: &[u32]) {
        self.targets.clear();
        self.first.clear();
        for &from in preorder {
            self.first.push(self.targets.len() as u32);
            let joins = successors.of(from).iter().filter(|&&to| tree.idom(to) != Some(from));
            self.targets.extend(joins);
        }
        let edges = self.targets.len();
        self.first.push(edges as u32);
        reset(&mut self.depths, edges, HIDDEN);
        self.depths.extend(self.targets.iter().map(|&to| tree.depth(to)));
        for entry in (1..edges).rev() {
            self.depths[entry] = self.depths[2 * entry].min(self.depths[2 * entry + 1]);
        }
        self.undo.clear();
    }

    /// Calls `found` with the members of the frontier of `node`, some more than once, apart from
    /// those that this question has already found.
    pub fn visit(&mut self, tree: &Dominators, node: u32, found: &mut impl FnMut(u32)) {
        let (places, edges) = (tree.subtree(node), self.targets.len());
        let mut low = self.first[places.start as usize] as usize + edges;
        let mut high = self.first[places.end as usize] as usize + edges;
        while low < high {
            if low % 2 == 1 {
                self.descend(low, tree.depth(node), found);
                low += 1;
            }
            if high % 2 == 1 {
                self.descend(high - 1, tree.depth(node), found);
            }
            (low, high) = (low / 2, high / 2);
        }
    }

    /// Ends a question, so that the next one sees every edge again.
    pub fn rewind(&mut self) {
        while let Some((entry, depth)) = self.undo.pop() {
            self.depths[entry as usize] = depth;
        }
    }

    /// Between questions, forgets for good the nodes that are at most `depth` deep.
    pub fn forget_down_to(&mut self, depth: u32) {
        if !self.targets.is_empty() {
            self.descend(1, depth, &mut |_| {});
            self.undo.clear();
        }
    }

    /// Recurses only on the height of `depths`.
    fn descend(&mut self, entry: usize, limit: u32, found: &mut impl FnMut(u32)) {
        if self.depths[entry] > limit {
            return;
        }
        self.undo.push((entry as u32, self.depths[entry]));
        self.depths[entry] = if let Some(edge) = entry.checked_sub(self.targets.len()) {
            found(self.targets[edge]);
            HIDDEN
        } else {
            self.descend(2 * entry, limit, found);
            self.descend(2 * entry + 1, limit, found);
            self.depths[2 * entry].min(self.depths[2 * entry + 1])
        };
    }
}
