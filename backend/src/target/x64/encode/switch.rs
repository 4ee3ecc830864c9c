//! The steps of a switch.

use super::format::{Opcode, Rm};
use super::{Emitter, Flags};
use crate::pipeline::emit::{Label, Search};
use crate::repr::*;
use crate::target::x64::registers::number;
use crate::target::x64::{Alu, Cond};

impl Emitter<'_> {
    pub(crate) fn jump_by_table(&mut self, search: Search, table: Label, [lowest, last]: [u64; 2]) {
        let Search { key, scratch: [offset, start], default } = search;
        let index = if lowest == 0 { key } else { offset };
        if lowest != 0 {
            self.asm.copy(index, key);
            self.with_key(Alu::Sub, index, lowest, start);
        }
        self.with_key(Alu::Cmp, index, last - lowest, start);
        self.asm.jump(Some(Cond::Above), default);
        self.asm.lea(Size::B64, start, Rm::Label(table));
        let entry = Rm::indexed(start, index, 2, 0);
        self.asm.op(Opcode::sized(Size::B64, 0x63), number(offset), entry);
        self.asm.alu(Alu::Add, Size::B64, offset, Rm::Reg(start));
        self.asm.jump_at(Rm::Reg(offset));
    }

    pub(crate) fn with_key(&mut self, alu: Alu, reg: Reg, key: u64, scratch: Reg) {
        if let Ok(small) = i32::try_from(key as i64) {
            return self.asm.alu_immediate(alu, Size::B64, Rm::Reg(reg), small);
        }
        self.asm.constant(scratch, key, Flags::Free);
        self.asm.alu(alu, Size::B64, reg, Rm::Reg(scratch));
    }
}
