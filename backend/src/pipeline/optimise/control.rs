//! Blocks and edges: drops the parameters that have one value, and the edges that are never taken.

use super::{Optimiser, Source};
use crate::repr::flow::{Role, Span};
use crate::repr::lir::{Edge, Exit, Value};
use idom_builder::graphs::reset;
use idom_builder::ir::{InstId, Op};
use idom_builder::{TrapKind, Ty};

impl Optimiser<'_> {
    /// Marks the loop parameters that some way back gives a value other than their own.
    pub(super) fn find_changing_params(&mut self, source: Source<'_>) {
        let (function, flow) = (source.function, &*self.flow);
        let size = if flow.loops.is_empty() { 0 } else { function.inst_count() };
        reset(&mut self.tables.changing, size, false);
        for (index, edge) in flow.edges.iter().enumerate().filter(|(_, edge)| edge.to <= edge.from)
        {
            let (from, to) = (flow.block(edge.from), flow.block(edge.to));
            if to.role == Role::Header {
                let args =
                    function.args(function.edges(from.source)[index - from.edges.start as usize]);
                for (param, &arg) in function.params(to.source).zip(args) {
                    self.tables.changing[param.index()] |= arg != param;
                }
            }
        }
    }

    /// Starts `block`, if anything leads to it.
    pub(super) fn enter(&mut self, source: Source<'_>, block: u32) -> bool {
        self.block = block;
        if block == 0 {
            return true;
        }
        let mut entries = self.lir.entries(block);
        let Some(first) = entries.next() else { return false };
        let info = *self.flow.block(block);
        let is_only = entries.next().is_none() && !info.is_reentered && info.role != Role::Header;
        drop(entries);
        self.tables.memory.enter(self.flow, self.lir, block);
        let from = self.flow.edges[first].from;
        if is_only
            && let Exit::Branch(condition) = self.lir.blocks[from as usize].exit
            && let Some(bound) =
                self.consequence(condition, first == self.flow.block(from).edges.start as usize)
        {
            self.learn(bound);
        }
        self.bind_params(source, first);
        true
    }

    fn bind_params(&mut self, source: Source<'_>, first_edge: usize) {
        let (block, start) = (self.block, self.lir.lists.len());
        let info = *self.flow.block(block);
        for param in source.function.params(info.source) {
            let ty = source.function.ty(param);
            for part in 0..1 + usize::from(ty.is_slice()) {
                let index = self.lir.lists.len() - start;
                let arg = |edge: usize| self.lir.lists[self.lir.edges[edge].args as usize + index];
                let first = arg(first_edge);
                let is_fixed = match info.role {
                    Role::Header => !self.tables.changing[param.index()],
                    // The dominator tree still has the edges that were dropped, and later stages
                    // trust it. So a value from the one arm that is left stays a parameter.
                    _ => {
                        !info.is_reentered
                            && self.lir.entries(block).all(|edge| arg(edge) == first)
                            && self.is_available(&self.lir[first])
                    }
                };
                let value =
                    if is_fixed { first } else { self.given(if part == 0 { ty } else { Ty::I64 }) };
                self.lir.lists.push(if is_fixed { Value::NONE } else { value });
                self.tables.parts[param.index()][part] = value;
            }
        }
        self.lir.blocks[block as usize].params = Span::new(start, self.lir.lists.len());
    }

    /// Lowers the current block's instructions and its terminator.
    pub(super) fn fill(&mut self, source: Source<'_>) {
        let (function, info) = (source.function, *self.flow.block(self.block));
        if info.role == Role::Preheader {
            self.take_edge(source, info.edges.start, function.params(info.source));
            self.lir.blocks[self.block as usize].exit = Exit::Jump;
            return;
        }
        self.lower_body(source, info.source);
        let terminator = function.terminator(info.source);
        self.come_from(terminator);
        let (inst, operands) = (function.inst(terminator), function.operands(terminator));
        let exit = match inst.op() {
            Op::Return => {
                self.gather_words(source, operands);
                return self.return_words(function.signature());
            }
            Op::Trap => {
                Exit::Trap(self.trap_site(inst.trap_kind().unwrap_or(TrapKind::Unreachable)))
            }
            Op::Jump => Exit::Jump,
            op => self.choose(source, op, self.parts(source, operands[0])[0]),
        };
        self.lir.blocks[self.block as usize].exit = exit;
        let kept = self.flow.block(self.block).edges;
        for edge in kept.start..kept.end {
            let args =
                function.args(function.edges(info.source)[(edge - info.edges.start) as usize]);
            self.take_edge(source, edge, args.iter().copied());
        }
    }

    /// The exit for a branch or a switch, which keeps only one edge if `on` is a constant.
    fn choose(&mut self, source: Source<'_>, op: Op, on: Value) -> Exit {
        let info = *self.flow.block(self.block);
        let mut cases = source.function.cases(info.source).map(|(key, edge)| (key as u64, edge));
        // In an irreducible graph, a block that loses its forward edges may still be reached.
        if let Some(key) = self.lir.constant(on).filter(|_| !self.flow.is_irreducible) {
            let taken = match op {
                Op::Branch => usize::from(key == 0),
                _ => cases.find(|case| case.0 == key).map_or(0, |case| case.1),
            };
            let edge = info.edges.start as usize + taken;
            self.flow.blocks[self.block as usize].edges = Span::new(edge, edge + 1);
            return Exit::Jump;
        }
        if op == Op::Branch {
            return Exit::Branch(on);
        }
        let start = self.lir.cases.len();
        self.lir.cases.extend(cases.map(|(key, edge)| (key, info.edges.start + edge as u32)));
        Exit::Switch(on, Span::new(start, self.lir.cases.len()))
    }

    fn take_edge(&mut self, source: Source<'_>, edge: u32, args: impl Iterator<Item = InstId>) {
        let target = &mut self.lir.blocks[self.flow.edges[edge as usize].to as usize];
        let next_entry = std::mem::replace(&mut target.first_entry, edge);
        self.lir.edges[edge as usize] = Edge { args: self.lir.lists.len() as u32, next_entry };
        for arg in args {
            let [value, length] = self.parts(source, arg);
            self.lir.lists.push(value);
            if length.is_some() {
                self.lir.lists.push(length);
            }
        }
    }
}
