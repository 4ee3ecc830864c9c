//! The moves that turn the register file at an edge's start into the one at its end.

use super::{Allocator, Picture, Stores};
use crate::repr::flow::Span;
use crate::repr::lir::Value;
use crate::repr::machine::{Move, Place};
use crate::x64::{RegSet, abi};
use idom_builder::graphs::reset;

impl Allocator<'_> {
    pub(super) fn connect_edges(&mut self) {
        reset(&mut self.machine.edges, self.flow.edges.len(), Span::default());
        self.machine.edge_moves.clear();
        for block in 0..self.flow.blocks.len() as u32 {
            let Some(picture) = self.tables.at_start[block as usize] else { continue };
            for edge in self.lir.entries(block) {
                self.adopt(self.flow.edges[edge].from);
                self.connect(edge, block, picture);
            }
        }
    }

    fn connect(&mut self, edge: usize, block: u32, picture: Picture) {
        // The registers at the start whose values the target takes over without needing them at home.
        let mut covered = self.clean;
        for (reg, at) in picture.entries() {
            let value = self.tables.pictured[at];
            if self.lir[value].block != block {
                let from = self.place_of(value);
                self.tables.parallel.add(Move { from, to: Place::Reg(reg) });
                if let Place::Reg(from) = from
                    && !picture.clean.has(reg)
                {
                    covered.add(from);
                }
            }
        }
        for reg in (self.held - covered).iter() {
            let value = self.file[reg.index()];
            if self.tables.status[value.index()].stores != Stores::AtDefinition
                && self.is_live_in(value, block)
            {
                self.tables.parallel.add(Move { from: Place::Reg(reg), to: Place::Home(value) });
            }
        }
        for (param, arg) in self.lir.bindings(edge, block) {
            let (from, to) = (self.place_of(arg), self.tables.status[param.index()].birth);
            self.tables.parallel.add(Move { from, to: to.map_or(Place::Home(param), Place::Reg) });
        }

        let spare =
            ((RegSet::INTS - abi::RESERVED - abi::CALLEE_SAVED) - self.held - picture.held).first();
        let (lives, slots, moves) =
            (&self.tables.liveness.lives, &self.machine.slots, &mut self.machine.edge_moves);
        let start = moves.len();
        let slot = |value: Value| (!lives[value.index()].is_constant).then(|| slots[value.index()]);
        self.tables.parallel.resolve(slot, spare, |step| moves.push(step));
        self.machine.edges[edge] = Span::new(start, moves.len());
    }
}
