//! Shrink-wrapping: finds the *early* blocks, which run before the prologue, so that an early return
//! never pays for it.
//!
//! An early block needs no frame, only early blocks lead to it, and it leads on to a return or a
//! trap that is early too. Each edge out of them has a prologue of its own. One that goes to a block
//! which only returns has a copy of that block instead. It takes two passes over the blocks.
//! A tail call counts as a return.

use super::Layout;
use crate::repr::*;

/// With more copies of the prologue than this, the function has one at its start.
const MAX_PROLOGUES: usize = 3;

/// What an edge from an early block does, apart from its moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Crossing {
    Stays,
    Opens,
    Returns,
}

impl Layout {
    /// `uses_frame` tells whether the instruction at a position names a part of the frame itself.
    pub(super) fn find_early(
        &mut self,
        forms: &Forms,
        saved: RegSet,
        uses_frame: impl Fn(Position) -> bool,
    ) {
        let Forms { flow, lir, machine } = forms;
        let is_call = |it: &Transfer| matches!(it.kind, TransferKind::Call(..));
        let is_leaf = (machine.used & saved).is_empty() && !lir.makes_calls();
        if flow.edges.is_empty()
            || (is_leaf && machine.slot_bytes + lir.areas.arrays + lir.areas.growth == 0)
        {
            return;
        }
        let is_outside = |place| match place {
            Place::Reg(reg) => !saved.has(reg),
            Place::Home(value) => matches!(lir[value].op, Op::Const | Op::Literal | Op::Symbol),
        };
        let is_free_move = |step: &Move| is_outside(step.from) && is_outside(step.to);
        let is_free_edge =
            |edge: EdgeId| machine.edge_moves[machine.edges[edge]].iter().all(is_free_move);
        let is_free_block = |this: &Layout, block: BlockId| {
            let is_free_inst = |position| {
                let inst = machine.inst(position);
                !lir.transfers.get(inst.transfer).is_some_and(is_call)
                    && !inst.second_in_slot
                    && !inst.regs.iter().any(|&reg| saved.has(reg))
                    && !uses_frame(position)
            };
            let (span, moves) =
                (machine.blocks[block], &machine.moves[this.blocks[block].first_move as usize..]);
            // A handler starts with the frame open.
            !matches!(lir.blocks[block].exit, Exit::Try(_))
                && span.iter().all(is_free_inst)
                && moves.iter().take_while(|it| it.0 < span.end).all(|it| is_free_move(&it.1))
        };

        self.early.clear();
        let mut furthest = BlockId::FIRST;
        for block in lir.reached_blocks() {
            if block > furthest {
                break;
            }
            let is_free_entry =
                |edge: EdgeId| self.blocks[flow.edges[edge].from].is_free && is_free_edge(edge);
            if lir.entries(block).all(is_free_entry) && is_free_block(self, block) {
                furthest = flow.exits(block).iter().fold(furthest, |to, edge| to.max(edge.to));
                self.blocks[block].is_free = true;
                self.early.extend((self.blocks[block].destination == block).then_some(block));
            }
        }

        let (mut prologues, mut returns) = (0, false);
        self.crossings.reset(flow.edges.len(), Crossing::Stays);
        for index in (0..self.early.len()).rev() {
            let block = self.early[index];
            let (edges, mut opened) = (flow.blocks[block].edges, 0);
            let returns_at = |block: BlockId| matches!(lir.blocks[block].exit, Exit::Return(_));
            returns |= returns_at(block);
            for edge in edges.iter() {
                let to = self.blocks[flow.edges[edge].to].destination;
                let only_returns = returns_at(to) && machine.blocks[to].len() == 1;
                if self.blocks[to].is_early {
                    continue;
                } else if only_returns && is_free_edge(edge) && is_free_block(self, to) {
                    (self.crossings[edge], returns) = (Crossing::Returns, true);
                } else {
                    (self.crossings[edge], opened) = (Crossing::Opens, opened + 1);
                }
            }
            self.blocks[block].is_early = opened == 0 || opened < edges.len();
            prologues += if self.blocks[block].is_early { opened } else { 0 };
        }
        if !returns || prologues > MAX_PROLOGUES {
            self.early.iter().for_each(|&block| self.blocks[block].is_early = false);
        }
    }

    pub fn crossing(&self, flow: &Flow, edge: EdgeId) -> Crossing {
        let is_early = self.blocks[flow.edges[edge].from].is_early;
        if is_early { self.crossings[edge] } else { Crossing::Stays }
    }
}
