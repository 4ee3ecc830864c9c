//! Jumps along edges, with the moves that each edge has. An edge whose moves cannot go in line is
//! *split*: they get a block of their own, after the other blocks.

use super::{Emitter, Label};
use crate::pipeline::layout::Crossing;
use crate::repr::*;
use crate::target::Target;

/// The most instructions of a loop's test that is copied to where a jump to it would be.
const MAX_COPIED: usize = 3;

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
        // If neither saves any, the rarer one is followed, since it takes two jumps.
        let saving = |edge: EdgeId| {
            let frequency = self.flow.edges[edge].frequency;
            (f32::from(saved(edge)) * frequency, -frequency)
        };
        let (cond, taken, followed) =
            if saving(yes) > saving(no) { (T::negate(cond), no, yes) } else { (cond, yes, no) };
        self.prepare(taken);
        self.asm.jump(Some(cond), self.edge_label(taken));
        self.follow(followed);
    }

    /// Makes sure that the moves of `edge` are written, out of line. Call it once for an edge.
    pub fn prepare(&mut self, edge: EdgeId) {
        if self.has_moves(edge) {
            self.split_edges.push(edge);
        }
    }

    /// Where to jump in order to take `edge`, which must have been prepared.
    pub fn edge_label(&self, edge: EdgeId) -> Label {
        let own = self.flow.blocks.len() as u32 + edge.0;
        Label(if self.has_moves(edge) { own } else { self.destination(edge).0 })
    }

    fn destination(&self, edge: EdgeId) -> BlockId {
        self.layout.blocks[self.flow.edges[edge].to].destination
    }

    fn has_moves(&self, edge: EdgeId) -> bool {
        !self.machine.edges[edge].is_empty()
            || self.layout.crossing(self.flow, edge) != Crossing::Stays
    }

    pub(super) fn emit_split_edges(&mut self) {
        self.next = BlockId::NONE;
        for index in 0..self.split_edges.len() {
            let edge = self.split_edges[index];
            self.set_open(!self.layout.blocks[self.flow.edges[edge].from].is_early);
            self.asm.bind(self.edge_label(edge));
            self.follow(edge);
        }
        self.split_edges.clear();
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
        } else if to != self.next && !self.copy_test(edge, to) {
            self.asm.jump(None, Label(to.0));
        }
    }

    /// Writes `to` in place of a jump to it, if it is the short test of a loop and `edge` starts in a loop.
    fn copy_test(&mut self, edge: EdgeId, to: BlockId) -> bool {
        let (flow, machine, span) = (self.flow, self.machine, self.machine.blocks[to]);
        let from = flow.edges[edge].from;
        let first_move = machine.moves.get(self.layout.blocks[to].first_move as usize);
        let is_short_test = flow.blocks[to].role == Role::Header
            && !self.is_copying
            && span.len() <= MAX_COPIED
            && flow.loop_of(from).is_some()
            && !flow.blocks[from].is_cold
            && first_move.is_none_or(|step| step.0 >= span.end)
            && span.iter().all(|position| machine.inst(position).transfer.some().is_none())
            && matches!(self.lir.blocks[to].exit, Exit::Branch(_))
            && flow.blocks[to].edges.iter().all(|edge| !self.has_moves(edge));
        if is_short_test {
            let own = std::mem::replace(&mut self.block, to);
            self.is_copying = true;
            for position in span.iter() {
                T::encode(self, &self.insts[position.backward_index()], machine.inst(position));
            }
            (self.block, self.is_copying) = (own, false);
        }
        is_short_test
    }
}
