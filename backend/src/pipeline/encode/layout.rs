//! The order of the blocks in the code: empty ones left out, cold ones last, and innermost loops
//! turned so that their test is at the bottom. Innermost loops do not overlap, so the cost is
//! linear.

use crate::repr::flow::{Flow, Loop, NONE, Role};
use crate::repr::machine::{Machine, Op};
use idom_builder::graphs::reset;

#[derive(Debug, Default)]
pub(super) struct Layout {
    pub order: Vec<u32>,
    /// For each block, where a jump to it really goes.
    pub destinations: Vec<u32>,
    /// For each block, whether an innermost loop starts with it.
    pub starts_loop: Vec<bool>,
    /// For each block, the index in the machine's `moves` of its first.
    pub first_moves: Vec<u32>,
    /// For each block that is in `order` and is not cold, its place there.
    places: Vec<u32>,
    has_inner: Vec<bool>,
}

impl Layout {
    pub fn compute(&mut self, flow: &Flow, machine: &Machine) {
        self.find_first_moves(machine);
        self.skip_empty_blocks(flow, machine);
        self.order_blocks(flow, machine);
        self.turn_innermost_loops(flow);
    }

    fn find_first_moves(&mut self, machine: &Machine) {
        self.first_moves.clear();
        let mut next = 0;
        for span in &machine.blocks {
            next += machine.moves[next..].iter().take_while(|entry| entry.0 < span.start).count();
            self.first_moves.push(next as u32);
        }
        self.first_moves.push(machine.moves.len() as u32);
    }

    fn skip_empty_blocks(&mut self, flow: &Flow, machine: &Machine) {
        let count = flow.blocks.len();
        self.destinations.clear();
        self.destinations.extend(0..count as u32);
        for block in (1..count).rev() {
            let (span, edge) = (machine.blocks[block], flow.blocks[block].edges.start as usize);
            let only_jumps =
                span.range().len() == 1 && machine.insts[span.start as usize].op == Op::Jump;
            let has_moves = || {
                self.first_moves[block] != self.first_moves[block + 1]
                    || !machine.edges[edge].range().is_empty()
            };
            // A block that an edge leads back to stays, so that no chain of empty blocks is a cycle.
            let is_returned_to =
                flow.blocks[block].is_reentered || flow.blocks[block].role == Role::Header;
            if only_jumps && !is_returned_to && !has_moves() {
                self.destinations[block] = self.destinations[flow.edges[edge].to as usize];
            }
        }
    }

    fn order_blocks(&mut self, flow: &Flow, machine: &Machine) {
        let is_kept = |&block: &u32| self.destinations[block as usize] == block;
        let kept = |cold| {
            machine
                .reached_blocks()
                .filter(is_kept)
                .filter(move |&block| flow.block(block).is_cold == cold)
        };
        self.order.clear();
        self.order.extend(kept(false));
        reset(&mut self.places, flow.blocks.len(), NONE);
        self.order.iter().zip(0..).for_each(|(&block, place)| self.places[block as usize] = place);
        self.order.extend(kept(true));
    }

    fn turn_innermost_loops(&mut self, flow: &Flow) {
        reset(&mut self.starts_loop, flow.blocks.len(), false);
        reset(&mut self.has_inner, flow.loops.len(), false);
        for (index, inner) in flow.loops.iter().enumerate() {
            if let Some(has_inner) = self.has_inner.get_mut(inner.parent as usize) {
                *has_inner = true;
            }
            if !self.has_inner[index] {
                self.turn(flow, inner);
            }
        }
    }

    /// Moves a header that can leave the loop to the bottom, if the bottom only goes back to it.
    fn turn(&mut self, flow: &Flow, inner: &Loop) {
        let header = inner.blocks.start;
        let places = &self.places[inner.blocks.range()];
        let (first, Some(&last)) = (places[0], places.iter().rfind(|&&place| place != NONE)) else {
            return;
        };
        if first == NONE {
            return;
        }
        let targets =
            |block: u32| flow.edges[flow.block(block).edges.range()].iter().map(|edge| edge.to);
        let leaves =
            |block| targets(block).any(|to| to >= inner.blocks.end && !flow.block(to).is_cold);
        let bottom = self.order[last as usize];
        if leaves(header)
            && !leaves(bottom)
            && targets(bottom).any(|to| self.destinations[to as usize] == header)
        {
            self.order[first as usize..=last as usize].rotate_left(1);
        }
        self.starts_loop[self.order[first as usize] as usize] = true;
    }
}
