//! The backward walk over the instructions, which finds next uses, intervals and hints.
//!
//! Each use takes constant time, but for a binary search of the loops around a value's last one.

use super::Liveness;
use crate::repr::flow::{Flow, NONE, Span};
use crate::repr::lir::{Exit, Lir, Value};
use crate::repr::machine::{FIRST, INPUTS, Machine, Op, RESULT};
use crate::x64::{Features, Reg};

/// The backward walk over one block.
struct Scan<'a> {
    liveness: &'a mut Liveness,
    flow: &'a Flow,
    lir: &'a Lir,
    machine: &'a Machine,
    block: u32,
    is_cold: bool,
}

impl Liveness {
    /// Blocks must be scanned from the last to the first.
    pub(super) fn scan(
        &mut self,
        flow: &Flow,
        lir: &Lir,
        machine: &Machine,
        features: Features,
        block: u32,
    ) {
        let is_cold = flow.block(block).is_cold;
        Scan { liveness: self, flow, lir, machine, block, is_cold }.run(features);
    }
}

impl Scan<'_> {
    fn run(&mut self, features: Features) {
        let (flow, lir, span) = (self.flow, self.lir, self.machine.blocks[self.block as usize]);
        self.update_nest();
        for edge in flow.block(self.block).edges.range() {
            for (param, at) in lir.indexed_bindings(edge, flow.edges[edge].to) {
                let arg = lir.lists[at];
                self.liveness.after_arg[at] = self.use_at(arg, span.end - 1);
                self.suggest(arg, param);
            }
        }
        for position in (span.start..span.end).rev() {
            self.inst(position, features);
        }
        lir.params(self.block).for_each(|param| self.define(param));
        while let Some((value, next_use)) = self.liveness.hidden.pop() {
            self.liveness.lives[value.index()].next_use = next_use;
        }
    }

    #[inline]
    fn inst(&mut self, position: u32, features: Features) {
        let lir = self.lir;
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
