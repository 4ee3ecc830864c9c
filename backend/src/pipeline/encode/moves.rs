//! The allocator's moves: copies, stores, loads, and constants that are made again.

use super::Encoder;
use super::format::Rm;
use super::mnemonics::Flags;
use crate::repr::lir::{Op, Value};
use crate::repr::machine::{Move, Place};
use crate::x64::{Reg, Size, abi};

impl Encoder<'_> {
    pub(super) fn slot(&self, value: Value) -> Rm {
        Rm::at(Reg::RSP, self.frame.slot(self.machine.slots[value.index()]))
    }

    pub(super) fn step(&mut self, step: Move, flags: Flags) {
        match (step.from, step.to) {
            (Place::Reg(from), Place::Reg(to)) => self.asm.copy(to, from),
            (Place::Reg(from), Place::Home(to)) => self.asm.store(self.slot(to), from),
            (Place::Home(from), Place::Reg(to)) => self.fetch(to, from, flags),
            (Place::Home(from), Place::Home(to)) => self.fetch_into_slot(to, from),
        }
    }

    fn fetch(&mut self, to: Reg, value: Value, flags: Flags) {
        let node = &self.lir[value];
        match node.op {
            Op::Const if !to.is_float() => self.asm.constant(to, node.imm, flags),
            Op::Const if node.imm == 0 => self.asm.clear_float(to),
            Op::Const => {
                let literal = self.literal(value);
                self.asm.load(to, Rm::Label(literal));
            }
            Op::Symbol => match self.lir.symbols[node.imm as usize] {
                symbol if symbol.is_near() => self.asm.lea(Size::Qword, to, Rm::Symbol(symbol)),
                symbol => self.asm.load(to, Rm::Symbol(symbol)),
            },
            Op::Area(area) => {
                let (base, start) = self.frame.area(area);
                self.asm.lea(Size::Qword, to, Rm::at(base, start + node.imm as i32));
            }
            _ => self.asm.load(to, self.slot(value)),
        }
    }

    fn fetch_into_slot(&mut self, to: Value, value: Value) {
        let (node, slot) = (&self.lir[value], self.slot(to));
        match node.op {
            Op::Const if let Ok(small) = i32::try_from(node.imm as i64) => {
                self.asm.store_immediate(Size::Qword, slot, small)
            }
            // No general register is sure to be free, so one is borrowed.
            op if op.is_constant() => {
                self.asm.copy(abi::SCRATCH, Reg::RAX);
                self.fetch(Reg::RAX, value, Flags::Keep);
                self.asm.store(slot, Reg::RAX);
                self.asm.copy(Reg::RAX, abi::SCRATCH);
            }
            _ => {
                self.fetch(abi::SCRATCH, value, Flags::Keep);
                self.asm.store(slot, abi::SCRATCH);
            }
        }
    }
}
