//! Where each value is live, where it is next used, and which register it would like.
//!
//! Every value gets an *interval* of blocks, from its definition to its last use, stretched to the
//! end of each loop that holds the use but not the definition. That is safe but has no holes, so a
//! value that crosses blocks also gets a bit in an exact set for each block. Values whose
//! intervals are disjoint share a bit, and there is a cap on bits, so the sets stay linear in the
//! function's size. A value that gets none, and any in an irreducible graph, goes by its interval.

use crate::repr::flow::{Flow, NONE, Role, Span};
use crate::repr::lir::{Exit, Lir, Value};
use crate::repr::machine::{FIRST, INPUTS, Machine, Op, RESULT};
use crate::x64::{Features, Reg};
use idom_builder::analysis::reset;

const MAX_BITS: u16 = 512;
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
        for block in (0..flow.blocks.len() as u32)
            .rev()
            .filter(|&block| !machine.blocks[block as usize].range().is_empty())
        {
            Scan { liveness: self, flow, lir, machine, block, is_cold: flow.block(block).is_cold }
                .run(features);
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

    /// Gives the number of bits in use.
    fn assign_bits(&mut self, flow: &Flow) -> usize {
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
    fn solve(&mut self, flow: &Flow, machine: &Machine) {
        let words = self.words;
        let (mut crossings, mut definitions) = (0, 0);
        for block in (0..flow.blocks.len() as u32)
            .rev()
            .filter(|&block| !machine.blocks[block as usize].range().is_empty())
        {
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

#[inline]
fn has(set: &[u64], bit: u16) -> bool {
    set[usize::from(bit) / 64] >> (bit % 64) & 1 != 0
}

/// The backward walk over one block.
struct Scan<'a> {
    liveness: &'a mut Liveness,
    flow: &'a Flow,
    lir: &'a Lir,
    machine: &'a Machine,
    block: u32,
    is_cold: bool,
}

impl Scan<'_> {
    fn run(&mut self, features: Features) {
        let (flow, lir, span) = (self.flow, self.lir, self.machine.blocks[self.block as usize]);
        self.update_nest();
        for edge in flow.block(self.block).edges.range() {
            let params = &lir.lists[lir.blocks[flow.edges[edge].to as usize].params.range()];
            for (&param, at) in
                params.iter().zip(lir.edges[edge].args as usize..).filter(|pair| pair.0.is_some())
            {
                let arg = lir.lists[at];
                self.liveness.after_arg[at] = self.use_at(arg, span.end - 1);
                self.suggest(arg, param);
            }
        }
        for position in (span.start..span.end).rev() {
            let inst = &self.machine.insts[position as usize];
            match (inst.op, lir.blocks[self.block as usize].exit) {
                (Op::Entry, _) => {
                    lir.pins[lir.entry.range()].iter().for_each(|pin| self.define(pin.value))
                }
                (Op::Return, Exit::Return(results)) => self.use_pins(results, position),
                (Op::Call, _) => {
                    let call = &lir.calls[inst.entry()];
                    lir.pins[call.results.range()].iter().for_each(|pin| self.define(pin.value));
                    self.use_pins(call.args, position);
                    if !self.is_cold {
                        self.liveness.calls.push(position);
                    }
                }
                _ => {}
            }
            let result = inst.values[RESULT];
            if result.is_some() {
                self.define(result);
            }
            for place in INPUTS {
                let value = inst.values[place];
                if value.is_some() {
                    self.liveness.after[position as usize][place] = self.use_at(value, position);
                }
            }
            if let Some(fixed) = inst.fixed() {
                self.wish(inst.values[fixed.input.0], fixed.input.1);
            }
            let first = inst.values[FIRST];
            if (inst.is_in_place(features) || inst.op == Op::Add)
                && self.liveness.lives[first.index()].end == position
            {
                self.suggest(first, result);
            }
        }
        lir.params(self.block).for_each(|param| self.define(param));
        while let Some((value, next_use)) = self.liveness.hidden.pop() {
            self.liveness.lives[value.index()].next_use = next_use;
        }
    }

    fn update_nest(&mut self) {
        let (nest, loops) = (&mut self.liveness.nest, &self.flow.loops);
        let mut inner = self.flow.block(self.block).in_loop;
        nest.resize(loops.get(inner as usize).map_or(0, |inner| inner.depth as usize + 1), NONE);
        while let Some(around) =
            loops.get(inner as usize).filter(|around| nest[around.depth as usize] != inner)
        {
            nest[around.depth as usize] = inner;
            inner = around.parent;
        }
    }

    /// Notes a use, and gives the one after it.
    #[inline]
    fn use_at(&mut self, value: Value, position: u32) -> u32 {
        let life = &mut self.liveness.lives[value.index()];
        let later = std::mem::replace(&mut life.next_use, position);
        let (is_last, is_constant) = (life.end == 0, life.is_constant);
        let is_first_here = later >= self.machine.blocks[self.block as usize].end;
        if is_last {
            (life.end, life.last_block) = (position, self.block);
        }
        if life.first_block != self.block && is_first_here {
            if is_last {
                self.stretch(value);
            }
            if !is_constant {
                self.liveness.crossings.push((self.block, value));
            }
            if self.is_cold {
                self.liveness.hidden.push((value, later));
            }
        }
        later
    }

    /// Stretches the interval of `value`, whose last use is in this block, over the cycles here.
    fn stretch(&mut self, value: Value) {
        let life = &mut self.liveness.lives[value.index()];
        let last = if self.flow.is_irreducible {
            self.liveness.cycle_ends[self.block as usize]
        } else {
            let (nest, blocks) =
                (&self.liveness.nest, |id: u32| self.flow.loops[id as usize].blocks);
            let outermost = nest.partition_point(|&id| blocks(id).start <= life.first_block);
            nest.get(outermost).map_or(NONE, |&id| blocks(id).end - 1)
        };
        if last != NONE {
            (life.last_block, life.outlasts, life.end) =
                (last, true, self.machine.blocks[last as usize].end - 1);
        }
    }

    #[inline]
    fn define(&mut self, value: Value) {
        if self.liveness.lives[value.index()].last_block != self.block {
            self.liveness.definitions.push(value);
        }
    }

    fn use_pins(&mut self, pins: Span, position: u32) {
        for at in pins.range() {
            let pin = self.lir.pins[at];
            self.liveness.after_pin[at] = self.use_at(pin.value, position);
            self.wish(pin.value, pin.reg);
        }
    }

    #[inline]
    fn suggest(&mut self, value: Value, like: Value) {
        let life = &mut self.liveness.lives[value.index()];
        if value != like && !life.is_constant && (!self.is_cold || !life.like.is_some()) {
            life.like = like;
        }
    }

    fn wish(&mut self, value: Value, reg: Reg) {
        if !self.is_cold {
            self.liveness.lives[value.index()].wish = Some(reg);
        }
    }
}
