//! The allocator's moves: copies, stores, loads, and constants that are made again.

use super::Emitter;
use super::memory::{Address, whole};
use crate::repr::*;
use crate::target::aarch64::registers::{SPARE, VECTOR_SCRATCH, ZERO, is_float};
use crate::target::aarch64::word::{AccessKind, FMOV_FROM_INT};
use crate::target::aarch64::{Short, immediates};

impl Emitter<'_> {
    fn slot(&self, value: Value) -> Address {
        self.frame.slot(self.machine.slots[value])
    }

    pub(in crate::target::aarch64) fn step(&mut self, step: Move) {
        let (to, from) = match (step.from, step.to) {
            (Place::Reg(from), Place::Reg(to)) => return self.asm.copy(to, from),
            (Place::Home(from), Place::Reg(to)) => return self.fetch(to, from),
            (Place::Reg(from), Place::Home(to)) => (to, from),
            (Place::Home(from), Place::Home(to)) if self.lir.constant(from) == Some(0) => {
                (to, ZERO)
            }
            (Place::Home(from), Place::Home(to)) => {
                // The spare register may be breaking a cycle, but no constant is part of one.
                let is_word = self.lir[from].op.is_constant() && !self.lir[to].width.is_vector();
                let through = if is_word { SPARE } else { VECTOR_SCRATCH[0] };
                self.fetch(through, from);
                (to, through)
            }
        };
        self.asm.store_whole(self.lir[to].width, self.slot(to), from);
    }

    fn fetch(&mut self, to: Reg, value: Value) {
        let node = &self.lir[value];
        match node.op {
            Op::Const if !is_float(to) => self.asm.constant(to, node.imm),
            Op::Const => self.float_constant(to, node.width, node.imm),
            Op::Literal => {
                let (halves, _) = self.lir.literals[node.id::<LiteralId>()].as_chunks();
                let repeated = (halves[0] == halves[1]).then(|| u64::from_le_bytes(halves[0]));
                if let Some(word) = repeated.and_then(immediates::vector) {
                    return self.asm.word(word.d(to));
                }
                let (load, label) =
                    (whole(AccessKind::Load, node.width, to), self.vector_literal(node.id()));
                self.asm.jump(Some(Short::Load(load, to)), label);
            }
            Op::Symbol => self.asm.address(to, self.lir.symbols[node.id::<SymbolId>()]),
            Op::Area(area) => {
                let (base, start) = self.frame.area(area);
                self.asm.offset_by(to, base, start + node.imm as i64);
            }
            _ => self.asm.load_whole(node.width, to, self.slot(value)),
        }
    }

    /// One that takes at most two moves to make is quicker to make than to load.
    fn float_constant(&mut self, to: Reg, width: Width, bits: u64) {
        let repeated = if width == Width::F32 { bits << 32 | bits } else { bits };
        if let Some(word) = immediates::float(width, bits).or_else(|| immediates::vector(repeated))
        {
            self.asm.word(word.d(to));
        } else if repeated == bits && bits as u32 != 0 {
            let label = self.literal(bits);
            self.asm.jump(Some(Short::Load(whole(AccessKind::Load, width, to), to)), label);
        } else {
            self.asm.constant(SPARE, bits);
            self.asm.word(FMOV_FROM_INT.sized(width).float(width).d(to).n(SPARE));
        }
    }
}
