//! Switches: a binary search whose dense parts are jump tables.

use super::Encoder;
use super::assembler::Label;
use super::format::{Opcode, Rm};
use super::mnemonics::Flags;
use crate::repr::lir::Exit;
use crate::repr::machine::{Alu, FIRST, INDEX, Inst, RESULT};
use crate::x64::{Cond, Reg, Size};

/// Fewer cases than this are compared one by one.
const MIN_TABLE_CASES: usize = 4;
/// A table has at most this many entries for each case.
const MAX_ENTRIES_PER_CASE: u64 = 6;

#[derive(Clone, Copy)]
struct Search {
    key: Reg,
    scratch: [Reg; 2],
    default: Label,
}

impl Encoder<'_> {
    pub(super) fn switch(&mut self, inst: &Inst, block: u32) {
        let Exit::Switch(_, cases) = self.lir.blocks[block as usize].exit else { return };
        let edges = self.flow.block(block).edges;
        (edges.start..edges.end).for_each(|edge| self.prepare_detour(edge));
        let scratch = [inst.regs[RESULT], inst.regs[INDEX]];
        let search = Search { key: inst.regs[FIRST], scratch, default: self.entrance(edges.start) };
        self.search(search, &self.lir.cases[cases.range()]);
    }

    /// Recurses on halves, so only to logarithmic depth.
    fn search(&mut self, search: Search, cases: &[(u64, u32)]) {
        if cases.len() < MIN_TABLE_CASES {
            for &(key, edge) in cases {
                self.with_key(Alu::Cmp, search.key, key, search.scratch[1]);
                self.asm.jump(Some(Cond::Eq), self.entrance(edge));
            }
            return self.asm.jump(None, search.default);
        }
        if (cases[cases.len() - 1].0 - cases[0].0) / MAX_ENTRIES_PER_CASE < cases.len() as u64 {
            return self.table(search, cases);
        }
        let ((lower, upper), above) = (cases.split_at(cases.len() / 2), self.asm.label());
        self.with_key(Alu::Cmp, search.key, upper[0].0, search.scratch[1]);
        self.asm.jump(Some(Cond::AboveEq), above);
        self.search(search, lower);
        self.asm.bind(above);
        self.search(search, upper);
    }

    fn table(
        &mut self,
        Search { key, scratch: [offset, start], default }: Search,
        cases: &[(u64, u32)],
    ) {
        // A few unused entries cost less than a subtraction.
        let lowest = if cases[0].0 <= MAX_ENTRIES_PER_CASE { 0 } else { cases[0].0 };
        let index = if lowest == 0 { key } else { offset };
        if lowest != 0 {
            self.asm.copy(index, key);
            self.with_key(Alu::Sub, index, lowest, start);
        }
        let (table, first) = (self.asm.label(), self.tables.table_entries.len());
        for &(key, edge) in cases {
            let entry = self.entrance(edge);
            self.tables.table_entries.resize(first + (key - lowest) as usize, default);
            self.tables.table_entries.push(entry);
        }
        self.tables.jump_tables.push((table, self.tables.table_entries.len()));
        self.with_key(Alu::Cmp, index, cases[cases.len() - 1].0 - lowest, start);
        self.asm.jump(Some(Cond::Above), default);
        self.asm.lea(Size::Qword, start, Rm::Label(table));
        let entry = Rm::Memory { base: Some(start), index: Some((index, 2)), displacement: 0 };
        self.asm.op(Opcode::sized(Size::Qword, 0x63), offset.number(), entry);
        self.asm.alu(Alu::Add, Size::Qword, offset, Rm::Reg(start));
        self.asm.op(Opcode::plain(0xff), 4, Rm::Reg(offset));
    }

    fn with_key(&mut self, alu: Alu, reg: Reg, key: u64, scratch: Reg) {
        if let Ok(small) = i32::try_from(key as i64) {
            return self.asm.alu_immediate(alu, Size::Qword, Rm::Reg(reg), small);
        }
        self.asm.constant(scratch, key, Flags::Free);
        self.asm.alu(alu, Size::Qword, reg, Rm::Reg(scratch));
    }
}
