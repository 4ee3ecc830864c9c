//! Makes the exact set of each block: gives values their bits, and then solves for them.
//!
//! There are at most `MAX_BITS`, so each block and edge costs a bounded number of words.

use super::{Liveness, NO_BIT};
use crate::repr::flow::{Flow, Role};
use crate::repr::machine::Machine;
use idom_builder::graphs::reset;

const MAX_BITS: u16 = 512;

impl Liveness {
    /// Gives the number of bits in use.
    pub(super) fn assign_bits(&mut self, flow: &Flow) -> usize {
        reset(&mut self.expiring, flow.blocks.len(), NO_BIT);
        self.next_expiring.clear();
        self.free_bits.clear();
        let mut released = 0;
        for value in self.definitions.iter().rev() {
            let life = &mut self.lives[value.index()];
            for block in released..life.first_block as usize {
                let next = |&bit: &u16| {
                    Some(self.next_expiring[usize::from(bit)]).filter(|&next| next != NO_BIT)
                };
                self.free_bits.extend(std::iter::successors(
                    Some(self.expiring[block]).filter(|&bit| bit != NO_BIT),
                    next,
                ));
            }
            released = life.first_block as usize;
            if self.free_bits.is_empty() && self.next_expiring.len() < MAX_BITS.into() {
                self.free_bits.push(self.next_expiring.len() as u16);
                self.next_expiring.push(NO_BIT);
            }
            if let Some(bit) = self.free_bits.pop() {
                life.bit = bit;
                self.next_expiring[usize::from(bit)] =
                    std::mem::replace(&mut self.expiring[life.last_block as usize], bit);
            }
        }
        self.next_expiring.len()
    }

    /// One backward pass ignores the ways back. Then whatever is live at a loop's header is live
    /// throughout the loop, which in SSA form is all that they add.
    pub(super) fn solve(&mut self, flow: &Flow, machine: &Machine) {
        let words = self.words;
        let (mut crossings, mut definitions) = (0, 0);
        for block in machine.reached_blocks().rev() {
            self.enter(flow, block);
            while let Some(&(_, value)) =
                self.crossings.get(crossings).filter(|crossing| crossing.0 == block)
            {
                let bit = usize::from(self.lives[value.index()].bit);
                if let Some(word) = self.live_out.get_mut(bit / 64) {
                    *word |= 1 << (bit % 64);
                }
                crossings += 1;
            }
            let next_life =
                |at: usize| self.definitions.get(at).map(|value| &self.lives[value.index()]);
            while let Some(life) = next_life(definitions).filter(|life| life.first_block == block) {
                let bit = usize::from(life.bit);
                if let Some(word) = self.live_out.get_mut(bit / 64) {
                    *word &= !(1 << (bit % 64));
                }
                definitions += 1;
            }
            self.live_in[block as usize * words..][..words].copy_from_slice(&self.live_out);
        }
        for block in 0..flow.blocks.len() {
            // A header takes over from the loop around its own, as its preheader does.
            let inside = block - usize::from(flow.blocks[block].role == Role::Header);
            if let Some(around) = flow.loop_of(inside as u32) {
                for word in 0..words {
                    self.live_in[block * words + word] |=
                        self.live_in[around.blocks.start as usize * words + word];
                }
            }
        }
    }
}
