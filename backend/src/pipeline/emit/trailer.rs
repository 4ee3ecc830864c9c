//! What follows a function's blocks: cold paths, trap stubs, constants and jump tables.

use super::{Emitter, Label};
use crate::repr::*;
use crate::target::Target;

/// How many of the latest constants are searched for one to share.
const RECENT_LITERALS: usize = 8;

/// The part of an instruction that rarely runs.
#[derive(Debug)]
struct ColdPath<T: Target> {
    start: Label,
    resume: Label,
    is_open: bool,
    inst: T::Inst,
    operands: machine::Inst,
}

#[derive(Debug, Default)]
pub(super) struct Trailer<T: Target> {
    /// It is empty between functions.
    cold_paths: Vec<ColdPath<T>>,
    /// The stubs of each trap before the prologue and after it, or `NONE` if nothing raises it there.
    stubs: Table<TrapId, [Label; 2]>,
    literals: Vec<(Label, u64)>,
    /// The label of each vector constant, or `NONE` if nothing reads it.
    vectors: Table<LiteralId, Label>,
    /// The entries of the jump tables, each with the label of its table.
    entries: Vec<(Label, Label)>,
}

impl<T: Target> Trailer<T> {
    pub fn begin(&mut self, lir: &Lir) {
        self.stubs.reset(lir.traps.len(), [Label::NONE; 2]);
        self.literals.clear();
        self.vectors.reset(lir.literals.len(), Label::NONE);
        self.entries.clear();
    }
}

impl<T: Target> Emitter<'_, T> {
    /// Raises `trap` if `cond` holds, or always if there is none.
    pub fn raise(&mut self, cond: Option<T::Cond>, trap: TrapId) {
        let stub = &mut self.trailer.stubs[trap][usize::from(self.is_open)];
        *stub = stub.some().unwrap_or_else(|| self.asm.label());
        self.asm.jump(cond, *stub);
    }

    /// If `cond` holds, runs what the target's `encode_cold` writes for `inst`, and then comes back.
    pub fn take_cold_path(&mut self, cond: T::Cond, &inst: &T::Inst, &operands: &machine::Inst) {
        let (start, resume, is_open) = (self.asm.label(), self.asm.label(), self.is_open);
        self.asm.jump(Some(cond), start);
        self.asm.bind(resume);
        self.trailer.cold_paths.push(ColdPath { start, resume, is_open, inst, operands });
    }

    /// The address of `bits` in memory, aligned and padded with zeros to 16 bytes.
    pub fn literal(&mut self, bits: u64) -> Label {
        let mut recent = self.trailer.literals.iter().rev().take(RECENT_LITERALS);
        recent.find(|literal| literal.1 == bits).map(|literal| literal.0).unwrap_or_else(|| {
            let label = self.asm.label();
            self.trailer.literals.push((label, bits));
            label
        })
    }

    /// The address of a vector constant, aligned to 16 bytes.
    pub fn vector_literal(&mut self, literal: LiteralId) -> Label {
        let label = &mut self.trailer.vectors[literal];
        *label = label.some().unwrap_or_else(|| self.asm.label());
        *label
    }

    /// Adds `target` to the jump table `table`, which must be the latest. An entry is four bytes:
    /// the distance from the table to its target.
    pub(super) fn add_to_table(&mut self, table: Label, target: Label) {
        self.trailer.entries.push((table, target));
    }

    pub(super) fn emit_trailer(&mut self) {
        while let Some(path) = self.trailer.cold_paths.pop() {
            self.set_open(path.is_open);
            self.asm.bind(path.start);
            T::encode_cold(self, &path.inst, &path.operands);
            self.asm.jump(None, path.resume);
        }
        // The return address of the call tells the runtime which trap it was.
        for is_open in [false, true] {
            let mut has_stubs = false;
            for (id, trap) in self.lir.traps.ids().zip(self.lir.traps.iter()) {
                let Some(stub) = self.trailer.stubs[id][usize::from(is_open)].some() else {
                    continue;
                };
                self.set_open(is_open);
                self.asm.bind(stub);
                T::call_trap_exit(self);
                self.site(SiteKind::Trap(trap.kind), trap.origin, 0, trap.handler);
                has_stubs = true;
            }
            if has_stubs {
                self.asm.after_last_call();
            }
        }
        let (asm, Trailer { literals, vectors, entries, .. }) = (&mut *self.asm, &*self.trailer);
        asm.note(Note::Data);
        if !literals.is_empty() || !vectors.is_empty() || !entries.is_empty() {
            asm.align();
        }
        for (&label, bytes) in vectors.iter().zip(self.lir.literals.iter()) {
            if label.is_some() {
                asm.bind(label);
                asm.raw(bytes);
            }
        }
        for &(label, bits) in literals {
            asm.bind(label);
            asm.raw(&u128::from(bits).to_le_bytes());
        }
        for table in entries.chunk_by(|a, b| a.0 == b.0) {
            asm.bind(table[0].0);
            table.iter().for_each(|&(table, target)| asm.distance(table, target));
        }
    }
}
