//! Switches: a binary search whose dense parts are jump tables.

use super::format::{Opcode, Rm};
use super::{Emitter, Flags};
use crate::pipeline::emit::Label;
use crate::repr::*;
use crate::target::x64::registers::number;
use crate::target::x64::{Alu, Cond, INDEX};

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

impl Emitter<'_> {
    pub(super) fn switch(&mut self, inst: &Inst) {
        let Exit::Switch(_, cases) = self.lir.blocks[self.block].exit else { return };
        let edges = self.flow.blocks[self.block].edges;
        edges.iter().for_each(|edge| self.prepare(edge));
        let scratch = [inst.regs[RESULT], inst.regs[INDEX]];
        let search = Search { key: inst.regs[FIRST], scratch, default: self.entrance(edges.start) };
        match inst.values[SECOND].some() {
            Some(_) => self.search_high(search, inst.regs[SECOND], &self.lir.cases[cases]),
            None => self.search(search, &self.lir.cases[cases]),
        }
    }

    /// Finds the cases whose keys have the high word that is in `high`, by halves too.
    fn search_high(&mut self, search: Search, high: Reg, cases: &[Case]) {
        let Some(&Case { high: middle, .. }) = cases.get(cases.len() / 2) else {
            return self.asm.jump(None, search.default);
        };
        let (lower, rest) = cases.split_at(cases.partition_point(|case| case.high < middle));
        let (equal, upper) = rest.split_at(rest.partition_point(|case| case.high == middle));
        self.with_key(Alu::Cmp, high, middle, search.scratch[1]);
        let sides = [(Cond::Below, lower), (Cond::Above, upper)].map(|(cond, cases)| {
            let label = if cases.is_empty() { search.default } else { self.asm.label() };
            self.asm.jump(Some(cond), label);
            (label, cases)
        });
        self.search(search, equal);
        for (label, cases) in sides.into_iter().filter(|side| !side.1.is_empty()) {
            self.asm.bind(label);
            self.search_high(search, high, cases);
        }
    }

    /// Recurses on halves, so only to logarithmic depth.
    fn search(&mut self, search: Search, cases: &[Case]) {
        if cases.len() < MIN_TABLE_CASES {
            for &Case { key, edge, .. } in cases {
                self.with_key(Alu::Cmp, search.key, key, search.scratch[1]);
                self.asm.jump(Some(Cond::Eq), self.entrance(edge));
            }
            return self.asm.jump(None, search.default);
        }
        if (cases[cases.len() - 1].key - cases[0].key) / MAX_ENTRIES_PER_CASE < cases.len() as u64 {
            return self.table(search, cases);
        }
        let ((lower, upper), above) = (cases.split_at(cases.len() / 2), self.asm.label());
        self.with_key(Alu::Cmp, search.key, upper[0].key, search.scratch[1]);
        self.asm.jump(Some(Cond::AboveEq), above);
        self.search(search, lower);
        self.asm.bind(above);
        self.search(search, upper);
    }

    fn table(&mut self, search: Search, cases: &[Case]) {
        let Search { key, scratch: [offset, start], default } = search;
        // A few unused entries cost less than a subtraction.
        let lowest = if cases[0].key <= MAX_ENTRIES_PER_CASE { 0 } else { cases[0].key };
        let index = if lowest == 0 { key } else { offset };
        if lowest != 0 {
            self.asm.copy(index, key);
            self.with_key(Alu::Sub, index, lowest, start);
        }
        let (table, mut filled) = (self.asm.label(), 0);
        for &Case { key, edge, .. } in cases {
            (filled..key - lowest).for_each(|_| self.add_to_table(table, default));
            self.add_to_table(table, self.entrance(edge));
            filled = key - lowest + 1;
        }
        self.with_key(Alu::Cmp, index, cases[cases.len() - 1].key - lowest, start);
        self.asm.jump(Some(Cond::Above), default);
        self.asm.lea(Size::B64, start, Rm::Label(table));
        let entry = Rm::indexed(start, index, 2, 0);
        self.asm.op(Opcode::sized(Size::B64, 0x63), number(offset), entry);
        self.asm.alu(Alu::Add, Size::B64, offset, Rm::Reg(start));
        self.asm.op(Opcode::plain(0xff), 4, Rm::Reg(offset));
    }

    fn with_key(&mut self, alu: Alu, reg: Reg, key: u64, scratch: Reg) {
        if let Ok(small) = i32::try_from(key as i64) {
            return self.asm.alu_immediate(alu, Size::B64, Rm::Reg(reg), small);
        }
        self.asm.constant(scratch, key, Flags::Free);
        self.asm.alu(alu, Size::B64, reg, Rm::Reg(scratch));
    }
}
