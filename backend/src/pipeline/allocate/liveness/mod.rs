//! Where each value is live, where it is next used, and which register it would like.
//!
//! Every value gets an *interval* of blocks, from its definition to its last use, stretched to the
//! end of each loop that holds the use but not the definition. That is safe but has no holes, so a
//! value that crosses blocks also gets a bit in an exact set for each block. Values whose
//! intervals are disjoint share a bit, and there is a cap on bits, so the sets stay linear in the
//! function's size. A value that gets none, and any in an irreducible graph, goes by its interval.

mod scan;
mod sets;

use crate::repr::flow::{Flow, NONE};
use crate::repr::lir::{Lir, Value};
use crate::repr::machine::Machine;
use crate::x64::{Features, Reg, RegSet};
use idom_builder::graphs::reset;

const NO_BIT: u16 = u16::MAX;

/// Positions are indices of instructions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Life {
    /// The next use, apart from those in cold blocks. Allocation moves it on as it goes.
    pub next_use: u32,
    /// The last use, or the terminator that ends the interval. It is 0 for a value with no use.
    pub end: u32,
    /// A value whose register would save a move.
    pub like: Value,
    /// A register that would save a move.
    pub wish: Option<Reg>,
    bit: u16,
    first_block: u32,
    last_block: u32,
    /// Whether it is still live at the end of `last_block`.
    outlasts: bool,
    pub is_float: bool,
    pub is_constant: bool,
}

impl Life {
    /// The registers that could hold the value.
    #[inline]
    pub fn class(&self) -> RegSet {
        RegSet::class(self.is_float)
    }
}

#[derive(Debug, Default)]
pub(super) struct Liveness {
    pub lives: Vec<Life>,
    /// For each value of each instruction, the use after this one. Where one instruction uses a
    /// value several times, the greatest of these counts.
    pub after: Vec<[u32; 4]>,
    /// The same for each entry of the LIR's `pins` and `lists`.
    pub after_pin: Vec<u32>,
    pub after_arg: Vec<u32>,
    /// The positions of the calls outside cold blocks, the last first.
    pub calls: Vec<u32>,

    /// The words of each block's set.
    words: usize,
    live_in: Vec<u64>,
    /// Of the block that is being allocated.
    live_out: Vec<u64>,
    /// Each use outside its value's block, and each such value's definition, the last block first.
    crossings: Vec<(u32, Value)>,
    definitions: Vec<Value>,
    /// The loops around the current block, the outermost first.
    nest: Vec<u32>,
    /// In an irreducible graph, the last block of the cycles around each block.
    cycle_ends: Vec<u32>,
    /// Next uses to put back at the start of a cold block.
    hidden: Vec<(Value, u32)>,
    /// For each block, a list of the bits that are free after it.
    expiring: Vec<u16>,
    next_expiring: Vec<u16>,
    free_bits: Vec<u16>,
}

impl Liveness {
    pub fn compute(&mut self, flow: &Flow, lir: &Lir, machine: &Machine, features: Features) {
        self.lives.clear();
        self.lives.extend(lir.nodes.iter().map(|node| Life {
            next_use: NONE,
            end: 0,
            like: Value::NONE,
            wish: None,
            bit: NO_BIT,
            first_block: node.block,
            last_block: node.block,
            outlasts: false,
            is_float: node.is_float(),
            is_constant: node.op.is_constant(),
        }));
        reset(&mut self.after, machine.insts.len(), [NONE; 4]);
        reset(&mut self.after_pin, lir.pins.len(), NONE);
        reset(&mut self.after_arg, lir.lists.len(), NONE);
        self.calls.clear();
        self.crossings.clear();
        self.definitions.clear();
        self.nest.clear();
        if flow.is_irreducible {
            self.find_cycles(flow);
        }
        for block in machine.reached_blocks().rev() {
            self.scan(flow, lir, machine, features, block);
        }
        self.words = if flow.is_irreducible { 0 } else { self.assign_bits(flow).div_ceil(64) };
        reset(&mut self.live_in, self.words * flow.blocks.len(), 0);
        reset(&mut self.live_out, self.words, 0);
        if self.words > 0 {
            self.solve(flow, machine);
        }
    }

    /// Whether `value`, which is live on some edge to `block`, is needed there or beyond.
    #[inline]
    pub fn is_live_in(&self, flow: &Flow, value: Value, block: u32) -> bool {
        let life = &self.lives[value.index()];
        if life.last_block < block || (life.first_block >= block && !life.is_constant) {
            return false;
        }
        match life.bit {
            NO_BIT => flow.dominates(life.first_block, block),
            bit => has(&self.live_in[block as usize * self.words..], bit),
        }
    }

    /// Whether `value`, which is live in `block`, is needed after it. See [`Self::enter`].
    #[inline]
    pub fn is_live_out(&self, value: Value, block: u32) -> bool {
        let life = &self.lives[value.index()];
        (block < life.last_block || life.outlasts)
            && (life.bit == NO_BIT || has(&self.live_out, life.bit))
    }

    /// Makes `block` the one that [`Self::is_live_out`] answers for.
    pub fn enter(&mut self, flow: &Flow, block: u32) {
        if self.words == 0 {
            return;
        }
        self.live_out.fill(0);
        for edge in &flow.edges[flow.block(block).edges.range()] {
            let live_in = &self.live_in[edge.to as usize * self.words..];
            self.live_out.iter_mut().zip(live_in).for_each(|(out, word)| *out |= word);
        }
    }

    fn find_cycles(&mut self, flow: &Flow) {
        reset(&mut self.cycle_ends, flow.blocks.len(), NONE);
        let mut backward = flow.edges.iter().rev().filter(|edge| edge.to <= edge.from).peekable();
        let (mut start, mut end) = (NONE, NONE);
        for block in (0..flow.blocks.len() as u32).rev() {
            if block < start {
                (start, end) = (NONE, NONE);
            }
            while let Some(edge) = backward.next_if(|edge| edge.from == block) {
                (start, end) = (start.min(edge.to), if end == NONE { block } else { end });
            }
            self.cycle_ends[block as usize] = end;
        }
    }
}

#[inline]
fn has(set: &[u64], bit: u16) -> bool {
    set[usize::from(bit) / 64] >> (bit % 64) & 1 != 0
}
