//! Stage 5: writes the bytes of a function.
//!
//! The code is the hot blocks, the cold ones, the moves of edges that found no place in line, one
//! stub for each distinct trap, the float constants and the jump tables. It is position
//! independent, and takes linear time to write.

mod assembler;
mod control;
mod entry;
mod floats;
mod format;
mod frame;
mod insts;
mod layout;
mod mnemonics;
mod moves;
#[cfg(feature = "object")]
mod standalone;
#[cfg(feature = "object")]
mod substitutes;
mod switch;
#[cfg(test)]
mod tests;
mod trailer;

pub(crate) use entry::Routines;
#[cfg(feature = "object")]
pub(crate) use standalone::ENTER_FROM_C;
#[cfg(feature = "object")]
pub(crate) use substitutes::LIBRARY_FUNCTIONS;

use crate::repr::flow::{Flow, Role};
use crate::repr::image::{Image, Stub};
use crate::repr::lir::{Lir, TrapSite};
use crate::repr::machine::Machine;
use crate::repr::notes::{Note, Origins, Routine};
use crate::x64::Features;
use assembler::{Assembler, Label, Mark};
use frame::Frame;
use idom_builder::Location;
use idom_builder::engine::{FuncKind, Program};
use mnemonics::Flags;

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
    asm.begin(flow.blocks.len() + flow.edges.len(), Routine::Func(lir.func()), image);
    let frame = Frame::of(lir, machine);
    let mut encoder =
        Encoder { program, flow, lir, machine, features, frame, asm: &mut asm, tables };
    encoder.prologue();
    for place in 0..encoder.tables.layout.order.len() {
        encoder.block(place);
    }
    encoder.detours();
    encoder.trailer();

    let start = asm.append_to(image);
    let stubs = tables.stubs.iter().zip(&tables.returns);
    image.stubs.extend(
        stubs.map(|(stub, &mark)| Stub { return_offset: start + asm.offset(mark), site: stub.1 }),
    );
    tables.asm = asm;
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
}
