//! Makes the exact set of each block: gives values their bits, and then solves for them.
//!
//! There are at most `MAX_BITS`, so each block and edge costs a bounded number of words.

use super::{Life, Liveness};
use crate::repr::*;
use idom_builder::graphs::reset;

const MAX_BITS: usize = 512;
const MAX_WORDS: usize = MAX_BITS / 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bit(u16);

impl Bit {
    pub const NONE: Bit = Bit(u16::MAX);

    fn word(self) -> usize {
        usize::from(self.0 / 64)
    }

    fn mask(self) -> u64 {
        1 << (self.0 % 64)
    }
}

#[derive(Debug, Default)]
pub(in super::super) struct Sets {
    /// The words of each block's set.
    words: usize,
    live_in: Vec<u64>,
    /// Of the block that was entered last.
    live_out: [u64; MAX_WORDS],
    /// For each block, a list of the bits that are free after it.
    expiring: Table<BlockId, Bit>,
    next_expiring: Vec<Bit>,
    free: Vec<Bit>,
}

impl Sets {
    /// Tells whether a value that is live on some edge to `block` is needed there or beyond.
    #[inline(always)]
    pub fn live_in(&self, flow: &Flow, block: BlockId) -> impl Fn(&Life) -> bool {
        let set = &self.live_in[block.index() * self.words..][..self.words];
        move |life| {
            let is_in_set = match set.get(life.bit.word()) {
                Some(word) => word & life.bit.mask() != 0,
                None => life.is_constant || flow.dominates(life.first_block, block),
            };
            ((life.first_block < block) | life.is_constant) & (block <= life.last_block) & is_in_set
        }
    }

    /// Whether a value that is live in `block`, which was entered last, is needed after it.
    pub fn is_live_out(&self, life: &Life, block: BlockId) -> bool {
        let is_in_set = self.live_out[life.bit.word() % MAX_WORDS] & life.bit.mask() != 0;
        ((block < life.last_block) | life.outlasts) & ((life.bit == Bit::NONE) | is_in_set)
    }

    #[inline(always)]
    pub fn enter(&mut self, flow: &Flow, block: BlockId) {
        let exits = flow.exits(block);
        for (word, out) in self.live_out[..self.words].iter_mut().enumerate() {
            let live_in = |edge: &flow::Edge| self.live_in[edge.to.index() * self.words + word];
            *out = exits.iter().fold(0, |set, edge| set | live_in(edge));
        }
    }
}

impl Liveness {
    /// One backward pass ignores the back edges. Then whatever is live at a loop's header is live
    /// throughout the loop, which in SSA form is all that they add.
    pub fn solve(&mut self, Forms { flow, lir, .. }: &Forms) {
        let words = if flow.is_irreducible { 0 } else { self.assign_bits(flow).div_ceil(64) };
        let Liveness { sets, lives, crossings, definitions, .. } = self;
        sets.words = words;
        if words == 0 {
            return;
        }
        reset(&mut sets.live_in, words * flow.blocks.len(), 0);
        let (mut crossings, mut definitions) = (&crossings[..], &definitions[..]);
        for block in lir.reached_blocks().rev() {
            sets.enter(flow, block);
            let set = &mut sets.live_out;
            while let [(at, value), rest @ ..] = crossings
                && *at == block
            {
                let bit = lives[*value].bit;
                set.get_mut(bit.word()).into_iter().for_each(|word| *word |= bit.mask());
                crossings = rest;
            }
            while let [value, rest @ ..] = definitions
                && let Life { first_block, bit, .. } = lives[*value]
                && first_block == block
            {
                set.get_mut(bit.word()).into_iter().for_each(|word| *word &= !bit.mask());
                definitions = rest;
            }
            // A copy of so few words is quicker in line than as a call.
            let live_in = &mut sets.live_in[block.index() * words..][..words];
            live_in.iter_mut().zip(set).for_each(|(to, from)| *to |= *from);
        }
        for block in flow.blocks.ids().filter(|_| !flow.loops.is_empty()) {
            // A header, like its preheader, gets the set of the next loop out.
            let inside = BlockId(block.0 - u32::from(flow.blocks[block].role == Role::Header));
            let Some(around) = flow.loop_of(inside) else { continue };
            for word in 0..words {
                sets.live_in[block.index() * words + word] |=
                    sets.live_in[around.blocks.start.index() * words + word];
            }
        }
    }

    /// Gives the number of bits in use.
    fn assign_bits(&mut self, flow: &Flow) -> usize {
        if self.definitions.len() <= 64 {
            let numbered = self.definitions.iter().zip(0..);
            numbered.for_each(|(&value, bit)| self.lives[value].bit = Bit(bit));
            return self.definitions.len();
        }
        let Sets { expiring, next_expiring, free, .. } = &mut self.sets;
        expiring.reset(flow.blocks.len(), Bit::NONE);
        next_expiring.clear();
        free.clear();
        let mut released = BlockId::FIRST;
        for &value in self.definitions.iter().rev() {
            let life = &mut self.lives[value];
            while released < life.first_block {
                let mut bit = expiring[released];
                while let Some(&next) = next_expiring.get(usize::from(bit.0)) {
                    free.push(std::mem::replace(&mut bit, next));
                }
                released = released.next();
            }
            if free.is_empty() && next_expiring.len() < MAX_BITS {
                free.push(Bit(next_expiring.len() as u16));
                next_expiring.push(Bit::NONE);
            }
            if let Some(bit) = free.pop() {
                life.bit = bit;
                next_expiring[usize::from(bit.0)] =
                    std::mem::replace(&mut expiring[life.last_block], bit);
            }
        }
        next_expiring.len()
    }
}
