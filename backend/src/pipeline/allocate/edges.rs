//! The moves that turn the register state at an edge's start into the one at its end.

use super::parallel::Scratch;
use super::{Allocator, State, Stores};
use crate::repr::*;

impl Allocator<'_> {
    pub(super) fn connect_edges(&mut self) {
        self.machine.edges.reset(self.flow.edges.len(), Span::default());
        self.machine.edge_moves.clear();
        for block in self.flow.blocks.ids() {
            let Some(state) = self.tables.at_start[block] else { continue };
            for edge in self.lir.entries(block) {
                self.adopt(self.flow.edges[edge].from);
                self.connect(edge, block, state);
            }
        }
    }

    fn connect(&mut self, edge: EdgeId, block: BlockId, state: State) {
        // These registers need no store: they are clean, or `block` keeps their values as not clean.
        let mut covered = self.clean;
        for (reg, at) in state.held.iter().zip(state.values.iter()) {
            let value = self.tables.holdings[at];
            let mut source = Some(reg);
            if !self.holds(reg, value) {
                if self.lives[value].first_block == block {
                    continue;
                }
                source = self.reg_of(value);
                let from = self.place_of(value);
                self.tables.parallel.add(Move { from, to: Place::Reg(reg) });
            }
            source.filter(|_| !state.clean.has(reg)).into_iter().for_each(|reg| covered.add(reg));
        }
        for reg in (self.held - covered).iter() {
            let value = self.file[reg.index()];
            if self.lives[value].stores != Stores::AtDefinition && self.is_live_in(value, block) {
                self.tables.parallel.add(Move { from: Place::Reg(reg), to: Place::Home(value) });
            }
        }
        for (param, arg) in self.lir.bindings(edge, block) {
            let (from, to) = (self.place_of(arg), self.lives[param].first_reg);
            let is_stored =
                |reg| self.clean.has(reg) || self.lives[arg].stores == Stores::AtDefinition;
            let is_there = to.is_none()
                && self.machine.slots[arg] == self.machine.slots[param]
                && self.reg_of(arg).is_none_or(is_stored);
            if !is_there {
                self.tables
                    .parallel
                    .add(Move { from, to: to.map_or(Place::Home(param), Place::Reg) });
            }
        }

        let scratch = self.scratch(self.callee_saved | self.held | state.held);
        let (start, moves) = (self.machine.edge_moves.next_id(), &mut self.machine.edge_moves);
        self.tables.parallel.resolve(&self.machine.slots, scratch, |step| _ = moves.push(step));
        self.machine.edges[edge] = moves.since(start);
    }

    pub(super) fn scratch(&self, busy: RegSet) -> Scratch {
        let ints = self.registers.allowed[Class::Int];
        // A slot in a cycle may hold a vector, which no integer register can.
        let spare = self.registers.word_scratch;
        let free = if self.lir.vector_bytes == 0 { (ints - busy) | spare } else { RegSet::EMPTY };
        Scratch { ints, free, reserved: self.registers.cycle_scratch }
    }
}
