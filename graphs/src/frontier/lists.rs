//! Dominance frontiers that are written out, while they are small, as in most functions they are.

use crate::{Dominators, reset};
use std::ops::ControlFlow;

/// The most members that one frontier may have, and that the average frontier may have. They keep
/// a visit constant in time, and the lists linear in size.
const MAX_LEN: u32 = 32;
const MAX_AVERAGE_LEN: usize = 6;

const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    /// Its frontier's first entry in `members`.
    first: u32,
    len: u32,
    /// The last question that found it.
    question: u32,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    node: u32,
    next: u32,
}

#[derive(Debug, Default)]
pub(super) struct Lists {
    nodes: Vec<Node>,
    members: Vec<Member>,
    question: u32,
}

impl Lists {
    /// Writes out the frontiers of a graph of `nodes` nodes, or gives `false` if they are too large.
    pub fn prepare(&mut self, nodes: usize, tree: &Dominators) -> bool {
        reset(&mut self.nodes, nodes, Node { first: END, len: 0, question: 0 });
        self.members.clear();
        self.question = 1;
        for &join in tree.order() {
            let (top, first_own) = (tree.idom(join), self.members.len() as u32);
            for &from in tree.predecessors(join) {
                // `join` is in the frontier of each node from here up to its immediate dominator.
                let mut above = Some(from);
                while let Some(at) = above.filter(|_| above != top) {
                    let node = &mut self.nodes[at as usize];
                    if (first_own..END).contains(&node.first) {
                        break;
                    }
                    if node.len == MAX_LEN || self.members.len() == MAX_AVERAGE_LEN * nodes {
                        return false;
                    }
                    let next = std::mem::replace(&mut node.first, self.members.len() as u32);
                    node.len += 1;
                    self.members.push(Member { node: join, next });
                    above = tree.idom(at);
                }
            }
        }
        true
    }

    /// As [`Frontiers::visit`](super::Frontiers::visit).
    #[inline]
    pub fn visit(
        &mut self,
        tree: &Dominators,
        node: u32,
        floor: u32,
        found: &mut impl FnMut(u32) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut at = self.nodes[node as usize].first;
        while let Some(&Member { node: member, next }) = self.members.get(at as usize) {
            let last = std::mem::replace(&mut self.nodes[member as usize].question, self.question);
            if (last != self.question) & (tree.depth(member) > floor) {
                found(member)?;
            }
            at = next;
        }
        ControlFlow::Continue(())
    }

    pub fn rewind(&mut self) {
        self.question += 1;
    }
}
