//! Terminators, and the moves on their edges.

use super::Encoder;
use super::assembler::Label;
use super::mnemonics::Flags;
use crate::repr::machine::{Inst, Op};
use crate::x64::Cond;

impl Encoder<'_> {
    /// `next` is the block that the code runs into.
    pub(super) fn terminator(&mut self, inst: &Inst, block: u32, next: Option<Label>) {
        let first = self.flow.block(block).edges.start;
        match inst.op {
            Op::Jump => self.follow(first, next),
            Op::Branch(cond) => self.branch(cond, first, next),
            Op::Switch => self.switch(inst, block),
            Op::Trap => {
                let stub = self.stub(inst.entry());
                self.asm.jump(None, stub);
            }
            _ => {
                self.frame.close(self.asm);
                self.frame.restore_and_return(self.asm);
            }
        }
    }

    /// One edge is a conditional jump, and the other is followed in line.
    fn branch(&mut self, cond: Cond, yes: u32, next: Option<Label>) {
        // The jumps that an edge costs if it is followed in line, and if it is not.
        let saving = |edge: u32| {
            let (in_line, aside) = (
                u8::from(Some(self.destination(edge)) != next),
                1 + u8::from(self.has_moves(edge)),
            );
            f32::from(aside - in_line) * self.flow.edges[edge as usize].frequency
        };
        let (cond, taken, followed) = if saving(yes) > saving(yes + 1) {
            (cond.negated(), yes + 1, yes)
        } else {
            (cond, yes, yes + 1)
        };
        self.prepare_detour(taken);
        self.asm.jump(Some(cond), self.entrance(taken));
        self.follow(followed, next);
    }

    fn destination(&self, edge: u32) -> Label {
        Label(self.tables.layout.destinations[self.flow.edges[edge as usize].to as usize])
    }

    fn has_moves(&self, edge: u32) -> bool {
        !self.machine.edges[edge as usize].range().is_empty()
    }

    /// Where to jump in order to take `edge`, which must have been prepared.
    pub(super) fn entrance(&self, edge: u32) -> Label {
        if self.has_moves(edge) {
            Label(self.flow.blocks.len() as u32 + edge)
        } else {
            self.destination(edge)
        }
    }

    pub(super) fn prepare_detour(&mut self, edge: u32) {
        if self.has_moves(edge) {
            self.tables.detours.push(edge);
        }
    }

    pub(super) fn detours(&mut self) {
        for index in 0..self.tables.detours.len() {
            let edge = self.tables.detours[index];
            self.asm.bind(self.entrance(edge));
            self.follow(edge, None);
        }
    }

    fn follow(&mut self, edge: u32, next: Option<Label>) {
        for &step in &self.machine.edge_moves[self.machine.edges[edge as usize].range()] {
            self.step(step, Flags::Free);
        }
        if Some(self.destination(edge)) != next {
            self.asm.jump(None, self.destination(edge));
        }
    }
}
