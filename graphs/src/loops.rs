//! Natural loops, from the innermost outwards.
//!
//! A loop is found by walking backwards from its back edges. A finished loop is merged into its
//! header, with path compression, so no edge is walked twice however deep the nest is.

use super::{Adjacency, reset};

/// One natural loop.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The node that every way in passes.
    pub header: u32,
    /// The number of the loop around it.
    pub parent: Option<u32>,
    /// How many loops hold it.
    pub depth: u32,
}

/// The loops of a graph. It can be reused for another graph.
#[derive(Debug, Default)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<Option<u32>>,
    is_irreducible: bool,
    /// For each node that was visited, a step towards the outermost header that holds it so far.
    leaders: Vec<u32>,
    pending: Vec<u32>,
}

const UNVISITED: u32 = u32::MAX;

impl Loops {
    /// `order` has every node, and its only edges that lead backwards are those that close a cycle.
    pub fn find(
        &mut self,
        order: &[u32],
        predecessors: &Adjacency,
        dominates: impl Fn(u32, u32) -> bool,
    ) {
        self.clear(order.len());
        reset(&mut self.leaders, order.len(), UNVISITED);
        for &node in order.iter().rev() {
            self.leaders[node as usize] = node;
            for &from in predecessors.of(node) {
                match self.leaders[from as usize] {
                    UNVISITED => {}
                    _ if dominates(node, from) => self.pending.push(from),
                    _ => self.is_irreducible = true,
                }
            }
            if !self.pending.is_empty() {
                self.collect(node, predecessors);
            }
        }
        for inner in (0..self.loops.len()).rev() {
            let outer = self.loops[inner].parent.map(|outer| self.loops[outer as usize]);
            self.loops[inner].depth = outer.map_or(0, |outer| outer.depth + 1);
        }
    }

    /// Makes this describe a graph of `nodes` nodes with no cycle.
    pub fn clear(&mut self, nodes: usize) {
        self.loops.clear();
        reset(&mut self.innermost, nodes, None);
        self.is_irreducible = false;
    }

    /// The loops by their numbers. An inner one comes before those that hold it.
    #[inline]
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    /// The number of the innermost loop that holds `node`. A header is in its own loop.
    #[inline]
    pub fn innermost(&self, node: u32) -> Option<u32> {
        self.innermost[node as usize]
    }

    /// Whether some cycle has several entries, and so is no loop.
    pub fn is_irreducible(&self) -> bool {
        self.is_irreducible
    }

    /// Makes the loop of `header`, whose back edges start at the pending nodes.
    fn collect(&mut self, header: u32, predecessors: &Adjacency) {
        let number = Some(self.loops.len() as u32);
        self.loops.push(Loop { header, parent: None, depth: 0 });
        self.innermost[header as usize] = number;
        while let Some(member) = self.pending.pop() {
            let member = self.leader_of(member);
            if member == header {
                continue;
            }
            self.leaders[member as usize] = header;
            match self.innermost[member as usize] {
                Some(inner) => self.loops[inner as usize].parent = number,
                None => self.innermost[member as usize] = number,
            }
            self.pending.extend(predecessors.of(member));
        }
    }

    fn leader_of(&mut self, mut node: u32) -> u32 {
        while self.leaders[node as usize] != node {
            let above = self.leaders[self.leaders[node as usize] as usize];
            self.leaders[node as usize] = above;
            node = above;
        }
        node
    }
}
