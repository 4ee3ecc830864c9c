//! Blocks and edges: drops the parameters that have one value, and the edges that are never taken.

use super::{Optimiser, Parts, Source, given};
use crate::repr::{lir::Edge, *};
use idom_builder::engine::fixed_operands;
use idom_builder::graphs::reset;
use idom_builder::ir::{InstId, Op};
use idom_builder::{TrapKind, Ty};

impl Optimiser<'_> {
    /// Marks the loop parameters that some back edge gives a value other than their own.
    pub(super) fn find_changing_params(&mut self, source: Source<'_>) {
        let (function, flow) = (source.function, &*self.flow);
        if flow.loops.is_empty() {
            return;
        }
        reset(&mut self.tables.changing, function.inst_count(), false);
        for (index, edge) in flow.edges.iter().enumerate().filter(|(_, edge)| edge.to <= edge.from)
        {
            let (from, to) = (&flow.blocks[edge.from], &flow.blocks[edge.to]);
            if to.role == Role::Header {
                let edge = function.edges(from.source)[index - from.edges.start.index()];
                for (param, &arg) in function.params(to.source).zip(function.args(edge)) {
                    self.tables.changing[param.index()] |= arg != param;
                }
            }
        }
    }

    /// Starts `block`, if anything leads to it.
    pub(super) fn enter(&mut self, source: Source<'_>, block: BlockId) -> bool {
        self.block = block;
        let first = self.lir.blocks[block].first_entry;
        let Some(entry) = self.lir.edges.get(first) else { return block == BlockId::FIRST };
        let (info, from) = (&self.flow.blocks[block], self.flow.edges[first].from);
        let is_merge = entry.next_entry.is_some() || info.is_reentered || info.role == Role::Header;
        self.tables.memory.enter(self.flow, self.lir, block);
        if let Exit::Try(handler) = self.lir.blocks[from].exit {
            self.enter_after_try(source, from, handler);
            return true;
        }
        let is_taken = first == self.flow.blocks[from].edges.start;
        if !is_merge
            && let Exit::Branch(condition) = self.lir.blocks[from].exit
            && let Some(bound) = self.consequence(condition, is_taken)
        {
            self.learn(bound);
        }
        self.bind_params(source, first);
        true
    }

    fn bind_params(&mut self, source: Source<'_>, first_edge: EdgeId) {
        let (block, start) = (self.block, self.lir.lists.next_id());
        for param in source.function.params(self.flow.blocks[block].source) {
            let ty = source.function.ty(param);
            let part = |this: &mut Self, node| this.bind_part(param, first_edge, start, node);
            let node = given(ops::Op::Param, ty);
            self.tables.parts[source.base + param.index()] = match ty {
                Ty::Vector(vector) => {
                    let is_mask = ty.is_mask();
                    let lane = if is_mask {
                        self.tables.mask_lanes[param.index()]
                    } else {
                        Lane::of(ty.lane())
                    };
                    let make = |this: &mut Self, width, _| {
                        part(this, Node::new(ops::Op::Param, width, []))
                    };
                    let mut vector = self.build(lane, vector.lanes(), make);
                    vector.is_mask = is_mask;
                    self.parts_of(vector.into())
                }
                Ty::Slice(_) | Ty::SliceMut(_) | Ty::I128 => [part(self, node), part(self, node)],
                _ => [self.bind_part(param, first_edge, start, node), Value::NONE],
            };
        }
        self.lir.blocks[block].params = self.lir.lists.since(start);
    }

    /// The next word of the block's parameters, whose list begins at `start`. It is a part of `param`.
    #[inline(always)]
    fn bind_part(&mut self, param: InstId, first_edge: EdgeId, start: Item, node: Node) -> Value {
        let (block, index) = (self.block, self.lir.lists.since(start).len());
        let arg =
            |edge: EdgeId| self.lir.lists[Item::new(self.lir.edges[edge].args.index() + index)];
        let (first, info) = (arg(first_edge), &self.flow.blocks[block]);
        let is_fixed = match info.role {
            Role::Header => !self.tables.changing[param.index()],
            // The dominator tree still has the edges that were dropped, and later stages trust it.
            // So a value from the one arm that is left stays a parameter.
            _ => {
                !info.is_reentered
                    && self.lir.entries(block).all(|edge| arg(edge) == first)
                    && self.is_available(&self.lir[first])
            }
        };
        let part = if is_fixed {
            first
        } else {
            self.lir.nodes.push(Node { block, imm: index as u64, ..node })
        };
        self.lir.lists.push(if is_fixed { Value::NONE } else { part });
        part
    }

    /// Lowers the current block's instructions and its terminator.
    pub(super) fn fill(&mut self, source: Source<'_>) {
        let (function, info) = (source.function, self.flow.blocks[self.block]);
        if info.role == Role::Preheader {
            self.take_edge(source, info.edges.start, function.params(info.source));
            self.lir.blocks[self.block].exit = Exit::Jump;
            return;
        }
        self.lower_body(source, info.source);
        let terminator = function.terminator(info.source);
        self.come_from(terminator);
        let inst = function.inst(terminator);
        self.lir.blocks[self.block].exit = match inst.op() {
            Op::Return => {
                self.gather_words(source, function.operands(terminator));
                return self.return_words(Protocol::Own);
            }
            Op::TailCall | Op::TailCallIndirect => return self.lower_tail_call(source, terminator),
            Op::Trap => Exit::Trap(self.trap(inst.trap_kind().unwrap_or(TrapKind::Unreachable))),
            Op::TrapWith | Op::Rethrow => self.throw(source, terminator),
            Op::TryCall | Op::TryCallIndirect => {
                self.store_roots_for(inst);
                Exit::Try(info.edges.start.next())
            }
            Op::Jump => Exit::Jump,
            op => self.choose(source, op, self.parts(source, fixed_operands(inst)[0])),
        };
        let edges = function.edges(info.source);
        for edge in self.flow.blocks[self.block].edges.iter() {
            let args = function.args(edges[edge.index() - info.edges.start.index()]);
            self.take_edge(source, edge, args.iter().copied());
        }
    }

    /// The exit for a branch or a switch, which keeps only one edge if `on` is a constant.
    fn choose(&mut self, source: Source<'_>, op: Op, [on, high]: Parts) -> Exit {
        let info = &mut self.flow.blocks[self.block];
        let (edges, block) = (info.edges, info.source);
        let nth = |index| EdgeId::new(edges.start.index() + index);
        let case = |(key, edge): (u128, _)| Case {
            high: (key >> 64) as u64,
            key: key as u64,
            edge: nth(edge),
        };
        let cases = || source.function.cases(block).map(case);
        // In an irreducible graph, a block that loses its forward edges may still be reached.
        match self.lir.constant(on).filter(|_| !self.flow.is_irreducible && !high.is_some()) {
            Some(key) => {
                let taken = match op {
                    Op::Branch => nth(usize::from(key == 0)),
                    _ => cases().find(|case| case.key == key).map_or(edges.start, |case| case.edge),
                };
                info.edges = Span::new(taken, 1);
                Exit::Jump
            }
            None if op == Op::Branch => Exit::Branch(on),
            None => Exit::Switch([on, high], self.lir.cases.extend(cases())),
        }
    }

    fn take_edge(&mut self, source: Source<'_>, edge: EdgeId, args: impl Iterator<Item = InstId>) {
        let target = &mut self.lir.blocks[self.flow.edges[edge].to];
        let next_entry = std::mem::replace(&mut target.first_entry, edge);
        self.lir.edges[edge] = Edge { args: self.lir.lists.next_id(), next_entry };
        for (index, arg) in args.enumerate() {
            match self.parts(source, arg) {
                [word, Value::NONE] => _ = self.lir.lists.push(word),
                [Value::NONE, _] => self.take_vector(source, edge, index, arg),
                pair => _ = self.lir.lists.extend(pair),
            }
        }
    }

    /// Passes `arg` to parameter number `index`. The first edge to a block decides how it holds a mask.
    #[inline(never)]
    fn take_vector(&mut self, source: Source<'_>, edge: EdgeId, index: usize, arg: InstId) {
        let mut vector = self.typed(source, arg).vector();
        let target = self.flow.blocks[self.flow.edges[edge].to].source;
        if let Some(first) = source.function.params(target).next().filter(|_| vector.is_mask) {
            let (lanes, param) = (&mut self.tables.mask_lanes, first.index() + index);
            lanes.resize(lanes.len().max(param + 1), Lane::I8);
            if !self.lir.edges[edge].next_entry.is_some() {
                lanes[param] = vector.lane();
            }
            vector = self.resize_mask(vector, self.tables.mask_lanes[param]);
        }
        self.pass_vector(vector);
    }
}
