//! Jumps along edges, with the moves that each edge has.

use super::{Emitter, Label};
use crate::pipeline::layout::Crossing;
use crate::repr::*;
use crate::target::Target;

impl<T: Target> Emitter<'_, T> {
    /// Ends the block by taking its only edge.
    pub fn jump(&mut self) {
        self.follow(self.flow.blocks[self.block].edges.start);
    }

    /// Ends the block by taking its first edge if `cond` holds, and otherwise its second. One edge
    /// is a conditional jump, and the other is followed in line.
    pub fn branch(&mut self, cond: T::Cond) {
        let yes = self.flow.blocks[self.block].edges.start;
        let no = yes.next();
        // The jumps that an edge saves if it is the one that is followed in line.
        let saved =
            |edge| u8::from(self.destination(edge) == self.next) + u8::from(self.has_moves(edge));
        let saving = |edge| f32::from(saved(edge)) * self.flow.edges[edge].frequency;
        let (cond, taken, followed) =
            if saving(yes) > saving(no) { (T::negate(cond), no, yes) } else { (cond, yes, no) };
        self.prepare(taken);
        self.asm.jump(Some(cond), self.entrance(taken));
        self.follow(followed);
    }

    /// Makes sure that the moves of `edge` are written, out of line. Call it once for an edge.
    pub fn prepare(&mut self, edge: EdgeId) {
        if self.has_moves(edge) {
            self.detours.push(edge);
        }
    }

    /// Where to jump in order to take `edge`, which must have been prepared.
    pub fn entrance(&self, edge: EdgeId) -> Label {
        let detour = self.flow.blocks.len() as u32 + edge.0;
        Label(if self.has_moves(edge) { detour } else { self.destination(edge).0 })
    }

    fn destination(&self, edge: EdgeId) -> BlockId {
        self.layout.blocks[self.flow.edges[edge].to].destination
    }

    fn has_moves(&self, edge: EdgeId) -> bool {
        !self.machine.edges[edge].is_empty()
            || self.layout.crossing(self.flow, edge) != Crossing::Stays
    }

    pub(super) fn emit_detours(&mut self) {
        self.next = BlockId::NONE;
        for index in 0..self.detours.len() {
            let edge = self.detours[index];
            self.set_open(!self.layout.blocks[self.flow.edges[edge].from].is_early);
            self.asm.bind(self.entrance(edge));
            self.follow(edge);
        }
        self.detours.clear();
    }

    fn follow(&mut self, edge: EdgeId) {
        let crossing = self.layout.crossing(self.flow, edge);
        if crossing == Crossing::Opens {
            self.open_frame();
        }
        for &step in &self.machine.edge_moves[self.machine.edges[edge]] {
            T::encode_move(self, step, None);
        }
        let (to, machine) = (self.destination(edge), self.machine);
        if crossing == Crossing::Returns {
            let position = machine.blocks[to].start;
            let moves = &machine.moves[self.layout.blocks[to].first_move as usize..];
            for &(_, step) in moves.iter().take_while(|step| step.0 == position) {
                T::encode_move(self, step, None);
            }
            T::encode(self, &self.insts[position.backward_index()], machine.inst(position));
        } else if to != self.next {
            self.asm.jump(None, Label(to.0));
        }
    }
}
