//! What follows a function's blocks: trap stubs, float constants and jump tables.
//!
//! A stub or a constant is shared only with one of the latest few, so asking for one takes constant
//! time.

use super::Encoder;
use super::assembler::Label;
use crate::repr::lir::{Symbol, Value};
use crate::repr::notes::Note;

/// How many of the latest stubs and constants are searched for one to share.
const SHARING_WINDOW: usize = 8;

impl Encoder<'_> {
    /// The stub that raises `traps[index]`. Traps that would report the same share one.
    pub(super) fn stub(&mut self, index: usize) -> Label {
        let site = self.lir.traps[index];
        let location = site.location(self.program);
        let mut recent = self.tables.stubs.iter().rev().take(SHARING_WINDOW);
        let shared = recent.find(|(_, other, at)| {
            (other.kind, other.func) == (site.kind, site.func) && *at == location
        });
        shared.map(|stub| stub.0).unwrap_or_else(|| {
            let label = self.asm.label();
            self.tables.stubs.push((label, site, location));
            label
        })
    }

    /// The float constant `value` in memory, aligned and padded to 16 bytes.
    pub(super) fn literal(&mut self, value: Value) -> Label {
        let bits = self.lir[value].imm;
        let shared = self
            .tables
            .literals
            .iter()
            .rev()
            .take(SHARING_WINDOW)
            .find(|literal| literal.1 == bits);
        shared.map(|literal| literal.0).unwrap_or_else(|| {
            let label = self.asm.label();
            self.tables.literals.push((label, bits));
            label
        })
    }

    pub(super) fn trailer(&mut self) {
        let (asm, tables) = (&mut *self.asm, &mut *self.tables);
        asm.note(Note::Stubs);
        // The return address of the call tells the runtime which trap it was.
        for &(label, ..) in &tables.stubs {
            asm.bind(label);
            asm.call(Symbol::TrapExit);
            tables.returns.push(asm.mark());
        }
        asm.note(Note::Data);
        if !tables.literals.is_empty() || !tables.jump_tables.is_empty() {
            asm.align();
        }
        for &(label, bits) in &tables.literals {
            asm.bind(label);
            asm.raw(&u128::from(bits).to_le_bytes());
        }
        let mut start = 0;
        for &(table, end) in &tables.jump_tables {
            asm.bind(table);
            tables.table_entries[start..end]
                .iter()
                .for_each(|&entry| asm.distance(entry, Some(table)));
            start = end;
        }
    }
}
