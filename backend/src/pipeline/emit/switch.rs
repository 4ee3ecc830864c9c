//! Switches: a binary search whose dense parts are jump tables.

use super::{Emitter, Label};
use crate::repr::*;
use crate::target::Target;

/// Fewer cases than this are compared one by one.
const MIN_TABLE_CASES: usize = 4;
/// A table has at most this many entries for each case.
const MAX_ENTRIES_PER_CASE: u64 = 6;

/// What every step of one switch needs.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub key: Reg,
    /// Registers that the target chose, and may destroy.
    pub scratch: [Reg; 2],
    pub default: Label,
}

impl<T: Target> Emitter<'_, T> {
    /// Ends the block by a switch on the first operand of `inst`. Any second is the key's high word.
    pub fn switch(&mut self, inst: &Inst, scratch: [Reg; 2]) {
        let Exit::Switch(_, cases) = self.lir.blocks[self.block].exit else { return };
        let edges = self.flow.blocks[self.block].edges;
        edges.iter().for_each(|edge| self.prepare(edge));
        let search =
            Search { key: inst.regs[FIRST], scratch, default: self.edge_label(edges.start) };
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
        T::compare_key(self, search, high, middle);
        let sides =
            [(Cond::UnsignedLess, lower), (Cond::UnsignedGreater, upper)].map(|(cond, cases)| {
                let label = if cases.is_empty() { search.default } else { self.asm.label() };
                self.asm.jump(Some(T::condition(cond)), label);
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
                T::compare_key(self, search, search.key, key);
                self.asm.jump(Some(T::condition(Cond::Equal)), self.edge_label(edge));
            }
            return self.asm.jump(None, search.default);
        }
        if (cases[cases.len() - 1].key - cases[0].key) / MAX_ENTRIES_PER_CASE < cases.len() as u64 {
            return self.table(search, cases);
        }
        let ((lower, upper), above) = (cases.split_at(cases.len() / 2), self.asm.label());
        T::compare_key(self, search, search.key, upper[0].key);
        self.asm.jump(Some(T::condition(Cond::UnsignedGreaterEq)), above);
        self.search(search, lower);
        self.asm.bind(above);
        self.search(search, upper);
    }

    fn table(&mut self, search: Search, cases: &[Case]) {
        // A few unused entries cost less than a subtraction.
        let lowest = if cases[0].key <= MAX_ENTRIES_PER_CASE { 0 } else { cases[0].key };
        let (table, mut filled) = (self.asm.label(), 0);
        for &Case { key, edge, .. } in cases {
            (filled..key - lowest).for_each(|_| self.add_to_table(table, search.default));
            self.add_to_table(table, self.edge_label(edge));
            filled = key - lowest + 1;
        }
        T::jump_by_table(self, search, table, [lowest, cases[cases.len() - 1].key]);
    }
}
