//! Writes the bytes of a function, asking the target for those of each instruction and move.
//!
//! The code is the hot blocks, the cold ones, the moves of edges that found no place in line, the
//! cold paths of instructions, one stub for each trap, the constants and the jump tables. It is
//! position independent, and takes linear time to write.

mod assembler;
mod edges;
mod switch;
mod trailer;

#[allow(unused_imports, reason = "no target needs all of these")]
pub(crate) use assembler::{Assembler, Label, Mark, put};
pub(crate) use switch::Search;

use super::layout::Layout;
use crate::repr::*;
use crate::target::Target;
use idom_builder::engine::{FuncKind, Program};

/// The emitter's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(super) struct Tables<T: Target> {
    asm: Assembler<T>,
    /// The edges whose moves come after the blocks.
    split_edges: Vec<EdgeId>,
    trailer: trailer::Trailer<T>,
}

/// All that the earlier stages made of a function.
pub(super) struct Function<'a, T: Target> {
    pub program: &'a Program,
    pub body: Body<'a>,
    pub forms: &'a Forms,
    pub insts: &'a [T::Inst],
    pub layout: &'a Layout,
    pub features: T::Features,
    /// The one that it is called under.
    pub convention: &'static Convention,
}

/// What a target encodes with.
pub(crate) struct Emitter<'a, T: Target> {
    pub flow: &'a Flow,
    pub lir: &'a Lir,
    pub machine: &'a Machine,
    pub features: T::Features,
    pub frame: T::Frame,
    /// Whether the prologue has run.
    pub is_open: bool,
    pub asm: &'a mut Assembler<T>,
    pub block: BlockId,
    /// The block that the current one runs into, or `NONE`.
    next: BlockId,
    /// Whether the current block is being written a second time.
    is_copying: bool,
    insts: &'a [T::Inst],
    layout: &'a Layout,
    split_edges: &'a mut Vec<EdgeId>,
    trailer: &'a mut trailer::Trailer<T>,
}

impl<T: Target> Tables<T> {
    /// Appends `function` to `image`.
    pub fn run(&mut self, function: &Function<'_, T>, image: &mut Image) {
        let Tables { asm, split_edges, trailer } = self;
        let &Function {
            program,
            body: Body { func, .. },
            forms,
            insts,
            layout,
            features,
            convention,
        } = function;
        let Forms { flow, lir, machine } = forms;
        asm.begin(flow.blocks.len() + flow.edges.len(), Routine::Func(func), image);
        trailer.begin(lir);
        let (frame, block, next) = (Default::default(), BlockId::FIRST, BlockId::NONE);
        let mut emitter = Emitter {
            flow,
            lir,
            machine,
            features,
            frame,
            is_open: false,
            insts,
            asm,
            block,
            next,
            is_copying: false,
            layout,
            split_edges,
            trailer,
        };
        // An export has no context, and so no limit. The entry that it calls makes the check.
        let is_export = matches!(program.func(func).kind, FuncKind::Export { .. });
        T::begin(&mut emitter, convention, !is_export);
        if !emitter.starts_early() {
            emitter.open_frame();
        }
        for (place, &block) in layout.order.iter().enumerate() {
            emitter.block = block;
            emitter.next = layout.order.get(place + 1).copied().unwrap_or(BlockId::NONE);
            emitter.emit_block(function);
        }
        emitter.asm.note(Note::Stubs);
        emitter.emit_split_edges();
        emitter.emit_trailer();
        asm.append_to(image);
    }
}

impl<T: Target> Emitter<'_, T> {
    /// Whether some blocks run before the prologue.
    pub fn starts_early(&self) -> bool {
        self.layout.blocks[BlockId::FIRST].is_early
    }

    /// Notes the call that was just written, whose callee pops `popped` bytes.
    pub fn site(&mut self, kind: SiteKind, mut origin: Origin, popped: u32, handler: EdgeId) {
        let frame = T::frame_shape(self, popped);
        let handler = handler.some().map_or(Label::NONE, |edge| self.edge_label(edge));
        self.asm.site(kind, origin, frame, handler);
        while let Some(call) = origin.call {
            origin = self.lir.inlined[call.index()];
            self.asm.site(SiteKind::Inlined, origin, frame, Label::NONE);
        }
    }

    fn open_frame(&mut self) {
        T::prologue(self);
        self.is_open = true;
    }

    /// Starts on code that is reached with the frame open, or without one.
    fn set_open(&mut self, is_open: bool) {
        if std::mem::replace(&mut self.is_open, is_open) != is_open {
            T::note_frame(self);
        }
    }

    fn emit_block(&mut self, &Function { program, body, insts, .. }: &Function<'_, T>) {
        let (machine, placement) = (self.machine, self.layout.blocks[self.block]);
        self.set_open(!placement.is_early);
        if placement.starts_loop {
            self.asm.align();
        }
        self.asm.bind(Label(self.block.0));
        self.asm.note(Note::Placed);
        let mut moves = &machine.moves[placement.first_move as usize..];
        for position in machine.blocks[self.block].iter() {
            let (inst, operands) = (&insts[position.backward_index()], machine.inst(position));
            if self.lir.origins.is_some() {
                self.note_origin(program, body, position);
            }
            while let [(before, step), rest @ ..] = moves
                && *before == position
            {
                T::encode_move(self, *step, Some(inst));
                moves = rest;
            }
            T::encode(self, inst, operands);
        }
    }

    #[cold]
    fn note_origin(&mut self, program: &Program, body: Body<'_>, position: Position) {
        let (Some(function), FuncKind::Defined(own)) =
            (body.function, &program.func(body.func).kind)
        else {
            return;
        };
        let (info, node) =
            (&self.flow.blocks[self.block], self.machine.nodes[position.backward_index()]);
        let is_in_source = info.role != Role::Preheader;
        let exit = body.origin(function.terminator(info.source));
        if is_in_source && position == self.machine.blocks[self.block].start {
            let inst = exit.inst.filter(|_| exit.func == body.func);
            inst.into_iter().for_each(|inst| self.asm.note(Note::Block(own.block_of(inst))));
        }
        let is_exit = is_in_source && position != self.machine.start();
        let origin = node.some().map_or(is_exit.then_some(exit), |node| self.lir.origin(node));
        origin.into_iter().for_each(|origin| self.asm.note(Note::Inst(origin)));
    }
}

#[cfg(test)]
mod tests;
