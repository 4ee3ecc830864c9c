//! The allocator's moves: copies, stores, loads, and constants that are made again.

use super::format::{Opcode, Rm};
use super::{Emitter, Flags};
use crate::repr::*;
use crate::target::x64::registers::{RAX, SCRATCH, is_float, number};

impl Emitter<'_> {
    pub(super) fn slot(&self, value: Value) -> Rm {
        self.frame.slot(self.machine.slots[value])
    }

    pub(crate) fn step(&mut self, step: Move, flags: Flags) {
        match (step.from, step.to) {
            (Place::Reg(from), Place::Reg(to)) => self.asm.copy(to, from),
            (Place::Reg(from), Place::Home(to)) => {
                self.asm.store_whole(self.lir[to].width, self.slot(to), from)
            }
            (Place::Home(from), Place::Reg(to)) => self.fetch(to, from, flags),
            (Place::Home(from), Place::Home(to)) => self.fetch_into_slot(to, from),
        }
    }

    fn fetch(&mut self, to: Reg, value: Value, flags: Flags) {
        let node = &self.lir[value];
        match node.op {
            Op::Const if !is_float(to) => self.asm.constant(to, node.imm, flags),
            Op::Const if node.imm == 0 => self.asm.clear_float(to),
            Op::Const => {
                let literal = self.literal(node.imm);
                self.asm.load(to, Rm::Label(literal));
            }
            Op::Literal => {
                let bytes = &self.lir.literals[node.id::<LiteralId>()][..node.width.bytes()];
                if bytes.iter().all(|&byte| byte == 0) {
                    self.asm.clear_float(to);
                } else if bytes.iter().all(|&byte| byte == 0xff) {
                    self.asm.fill_with_ones(to, node.width);
                } else {
                    let literal = self.vector_literal(node.id());
                    self.asm.load_whole(node.width, to, Rm::Label(literal));
                }
            }
            Op::Symbol => {
                let symbol = self.lir.symbols[node.id::<SymbolId>()];
                let (lea, mov) = (0x8d, 0x8b);
                let opcode = Opcode::sized(Size::B64, if symbol.is_near() { lea } else { mov });
                self.asm.op_on_symbol(opcode, number(to), symbol);
            }
            Op::Area(area) => {
                let (base, start) = self.frame.area(area);
                self.asm.lea(Size::B64, to, Rm::at(base, start + node.imm as i32));
            }
            _ => self.asm.load_whole(node.width, to, self.slot(value)),
        }
    }

    fn fetch_into_slot(&mut self, to: Value, value: Value) {
        let (node, slot) = (&self.lir[value], self.slot(to));
        match node.op {
            Op::Const if let Ok(small) = i32::try_from(node.imm as i64) => {
                self.asm.store_immediate(Size::B64, slot, small)
            }
            // No general register is sure to be free, so one is borrowed.
            Op::Const | Op::Symbol | Op::Area(_) => {
                self.asm.copy(SCRATCH, RAX);
                self.fetch(RAX, value, Flags::Keep);
                self.asm.store(slot, RAX);
                self.asm.copy(RAX, SCRATCH);
            }
            _ => {
                self.fetch(SCRATCH, value, Flags::Keep);
                self.asm.store_whole(node.width, slot, SCRATCH);
            }
        }
    }
}
