//! Stage 5: writes the bytes of a function.
//!
//! The code is the hot blocks, the cold ones, the moves of edges that found no place in line, one
//! stub for each distinct trap, the jump tables and the float constants. It is position independent.

mod assembler;
mod control;
mod entry;
mod floats;
mod frame;
mod insts;
mod layout;
mod mnemonics;
mod moves;
#[cfg(feature = "object")]
mod standalone;
mod switch;
#[cfg(test)]
mod tests;

pub(crate) use entry::Routines;
#[cfg(feature = "object")]
pub(crate) use standalone::ENTER_FROM_C;

use crate::repr::flow::{Flow, Role};
use crate::repr::image::{Image, Reference, Stub};
use crate::repr::lir::{Lir, Symbol, TrapSite, Value};
use crate::repr::machine::Machine;
use crate::repr::notes::{Note, Origins, Routine};
use crate::x64::Features;
use assembler::{Assembler, Label, Mark};
use frame::Frame;
use idom_builder::Location;
use idom_builder::engine::{FuncKind, Program};
use mnemonics::Flags;

/// How many of the latest stubs and constants are searched for one to share.
const SHARING_WINDOW: usize = 8;

/// The encoder's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    asm: Assembler,
    layout: layout::Layout,
    /// The edges whose moves come after the blocks.
    detours: Vec<u32>,
    stubs: Vec<(Label, TrapSite, Location)>,
    returns: Vec<Mark>,
    /// Each table's label, and the end of its entries in `table_entries`.
    jump_tables: Vec<(Label, usize)>,
    table_entries: Vec<Label>,
    literals: Vec<(Label, u64)>,
}

struct Encoder<'a> {
    program: &'a Program,
    flow: &'a Flow,
    lir: &'a Lir,
    machine: &'a Machine,
    features: Features,
    frame: Frame,
    asm: &'a mut Assembler,
    tables: &'a mut Tables,
}

/// Appends the function to `image`.
pub(crate) fn encode(
    program: &Program,
    flow: &Flow,
    lir: &Lir,
    machine: &Machine,
    features: Features,
    tables: &mut Tables,
    image: &mut Image,
) {
    tables.layout.compute(flow, machine);
    tables.detours.clear();
    tables.stubs.clear();
    tables.returns.clear();
    tables.jump_tables.clear();
    tables.table_entries.clear();
    tables.literals.clear();
    let mut asm = std::mem::take(&mut tables.asm);
    begin(&mut asm, flow.blocks.len() + flow.edges.len(), Routine::Func(lir.func()), image);
    let frame = Frame::of(lir, machine);
    let mut encoder =
        Encoder { program, flow, lir, machine, features, frame, asm: &mut asm, tables };
    encoder.prologue();
    for place in 0..encoder.tables.layout.order.len() {
        encoder.block(place);
    }
    encoder.detours();
    encoder.trailer();

    let start = append(&mut asm, image);
    let stubs = tables.stubs.iter().zip(&tables.returns);
    image.stubs.extend(
        stubs.map(|(stub, &mark)| Stub { return_offset: start + asm.offset(mark), site: stub.1 }),
    );
    tables.asm = asm;
}

/// Starts code for `image`, with `labels` labels that the caller numbers itself.
fn begin(asm: &mut Assembler, labels: usize, routine: Routine, image: &Image) {
    asm.start(labels);
    asm.notes = image.notes.as_ref().map(|_| vec![(asm.mark(), Note::Start(routine))]);
}

/// Adds finished code and its references to `image`, and gives where it starts.
fn append(asm: &mut Assembler, image: &mut Image) -> u32 {
    let start = image.align();
    asm.finish(&mut image.code);
    image.references.extend(
        asm.symbols
            .iter()
            .map(|&(mark, symbol)| Reference { offset: start + asm.offset(mark), symbol }),
    );
    if let (Some(all), Some(notes)) = (&mut image.notes, &asm.notes) {
        all.extend(notes.iter().map(|&(mark, note)| (start + asm.offset(mark), note)));
        all.push((image.code.len() as u32, Note::End));
    }
    start
}

impl Encoder<'_> {
    fn prologue(&mut self) {
        // An export has no context, and so no limit. The entry that it calls makes the check.
        let kind = &self.program.func(self.lir.func()).kind;
        if self.frame.needs_check() && !matches!(kind, FuncKind::Export { .. }) {
            let overflow = self.stub(Lir::STACK_OVERFLOW);
            self.frame.check(self.asm, overflow);
        }
        self.frame.save(self.asm);
        self.frame.open(self.asm);
    }

    fn block(&mut self, place: usize) {
        let (machine, layout) = (self.machine, &self.tables.layout);
        let (block, next) =
            (layout.order[place], layout.order.get(place + 1).map(|&next| Label(next)));
        if layout.starts_loop[block as usize] {
            self.asm.align();
        }
        self.asm.bind(Label(block));
        let mut moves = &machine.moves[layout.first_moves[block as usize] as usize..];
        let span = machine.blocks[block as usize];
        for (inst, position) in machine.insts[span.range()].iter().zip(span.start..) {
            if let Some(origins) = &self.lir.origins {
                self.note_origin(origins, block, position);
            }
            while let [(before, step), rest @ ..] = moves
                && *before == position
            {
                self.step(*step, if inst.reads_flags() { Flags::Keep } else { Flags::Free });
                moves = rest;
            }
            if position + 1 == span.end {
                self.terminator(inst, block, next)
            } else {
                self.inst(inst)
            }
        }
    }

    #[cold]
    fn note_origin(&mut self, origins: &Origins, block: u32, position: u32) {
        let (func, source) = (self.lir.func(), self.flow.block(block).source);
        let FuncKind::Defined(function) = &self.program.func(func).kind else { return };
        if self.flow.block(block).role == Role::Preheader {
            return origins.of(position).map_or((), |origin| self.asm.note(origin));
        }
        if position == self.machine.blocks[block as usize].start {
            self.asm.note(Note::Block(source));
        }
        if position > 0 {
            let exit = Note::Inst(func, function.terminator(source));
            self.asm.note(origins.of(position).unwrap_or(exit));
        }
    }

    /// The stub that raises `traps[index]`. Traps that would report the same share one.
    fn stub(&mut self, index: usize) -> Label {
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
    fn literal(&mut self, value: Value) -> Label {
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

    fn trailer(&mut self) {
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
