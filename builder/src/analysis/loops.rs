//! Natural loops, from the innermost outwards.
//!
//! A loop is found by walking backwards from its back edges. A finished loop is merged into its
//! header, with path compression, so no edge is walked twice however deep the nest is.

use crate::graphs::Dominators;

#[derive(Debug)]
pub(super) struct Loops {
    /// For each node, the header of its innermost loop.
    pub header: Vec<Option<u32>>,
    /// For each header, that of the loop around its own, and how many loops hold it.
    pub outer: Vec<Option<u32>>,
    pub depth: Vec<u32>,
    pub is_reducible: bool,
}

impl Loops {
    /// Every node of `tree` must be reachable.
    pub fn find(tree: &Dominators) -> Loops {
        let count = tree.order().len();
        let (mut header, mut outer) = (vec![None; count], vec![None; count]);
        let mut merged_into: Vec<u32> = (0..count as u32).collect();
        let (mut is_later, mut is_reducible) = (vec![false; count], true);
        let mut pending = Vec::new();
        for &node in tree.order().iter().rev() {
            is_later[node as usize] = true;
            for &from in tree.predecessors(node).iter().filter(|&&from| is_later[from as usize]) {
                if tree.dominates(node, from) {
                    header[node as usize] = Some(node);
                    pending.push(from);
                } else {
                    is_reducible = false;
                }
            }
            while let Some(member) = pending.pop() {
                let member = root(&mut merged_into, member);
                if member == node {
                    continue;
                }
                merged_into[member as usize] = node;
                match header[member as usize] {
                    Some(_) => outer[member as usize] = Some(node),
                    None => header[member as usize] = Some(node),
                }
                pending.extend(tree.predecessors(member));
            }
        }
        let mut depth = vec![0; count];
        for &node in tree.order() {
            depth[node as usize] = 1 + outer[node as usize].map_or(0, |up| depth[up as usize]);
        }
        Loops { header, outer, depth, is_reducible }
    }
}

fn root(merged_into: &mut [u32], mut node: u32) -> u32 {
    while merged_into[node as usize] != node {
        let above = merged_into[merged_into[node as usize] as usize];
        merged_into[node as usize] = above;
        node = above;
    }
    node
}
