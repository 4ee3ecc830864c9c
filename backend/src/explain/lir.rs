//! Columns of the backend's own forms: the flow graph, the low-level IR and the machine instructions.

use super::column::{Column, GraphBlock, Key, Row, RowKind, clipped};
use super::ir::Holdings;
use super::notation::{Notation, Operands, commas, lower_case};
use crate::pipeline::{Pipeline, Stage};
use crate::repr::*;
use crate::target::Target;
use idom_builder::TrapKind;
use idom_builder::ir::Function;
use std::fmt::{Display, from_fn};

pub(super) struct Lister<'a, T: Target> {
    /// The one that has just ended.
    pub stage: Stage,
    pub pipeline: &'a Pipeline<T>,
    pub features: T::Features,
    pub notation: Notation<'a>,
    pub body: Body<'a>,
    /// By the nodes of the low-level IR.
    pub holdings: &'a Holdings,
}

impl<T: Target> Lister<'_, T> {
    pub fn list(&self, column: &mut Column) {
        let Forms { flow, lir, machine } = &self.pipeline.forms;
        let blocks: Vec<_> = match self.stage {
            Stage::Analyse => flow.blocks.ids().collect(),
            Stage::Layout => self.pipeline.layout.order.clone(),
            _ => lir.reached_blocks().collect(),
        };
        let mut moves = &machine.moves[..];
        for block in blocks {
            column.add_block(|| self.graph_block(block));
            column.add(|| self.label(block));
            match self.stage {
                Stage::Optimise | Stage::Abi => self.nodes(column, block),
                Stage::Select => self.insts(column, block, &mut &[][..]),
                Stage::Allocate => self.insts(column, block, &mut moves),
                _ => column.add(|| self.successors(block)),
            }
        }
    }

    /// Where the code goes along `edge`.
    fn target(&self, edge: &flow::Edge) -> BlockId {
        match self.stage {
            Stage::Layout => self.pipeline.layout.blocks[edge.to].destination,
            _ => edge.to,
        }
    }

    fn graph_block(&self, block: BlockId) -> GraphBlock {
        let flow = &self.pipeline.forms.flow;
        let (info, exits) = (&flow.blocks[block], flow.exits(block));
        let is_branch = |function: &Function| {
            function.inst(function.terminator(info.source)).op() == idom_builder::Op::Branch
        };
        GraphBlock {
            id: block.index(),
            name: format!("{block:?}"),
            is_cold: info.is_cold,
            branches: self.body.function.is_some_and(is_branch),
            targets: exits.iter().map(|edge| self.target(edge).index()).collect(),
        }
    }

    fn label(&self, block: BlockId) -> Row {
        let Forms { flow, lir, .. } = &self.pipeline.forms;
        let (info, mut facts) = (&flow.blocks[block], Vec::new());
        let named = self.body.function.filter(|_| info.role != Role::Preheader);
        facts.extend(named.and_then(|function| function.block_name(info.source)).map(clipped));
        match (info.role, info.in_loop.some()) {
            (Role::Header, _) => facts.push(format!("header of {:?}", info.in_loop)),
            (Role::Preheader, _) => facts.push("preheader".into()),
            (Role::Plain, in_loop) => facts.extend(in_loop.map(|it| format!("in {it:?}"))),
        }
        facts.extend(info.is_cold.then(|| "cold".into()));
        if self.stage == Stage::Analyse {
            facts.push(format!("frequency {:.2}", info.frequency));
        } else if self.stage == Stage::Layout {
            let placement = &self.pipeline.layout.blocks[block];
            facts.extend(placement.starts_loop.then(|| "aligned".into()));
            facts.extend(placement.is_early.then(|| "no frame".into()));
        }
        let params: Vec<_> = match self.stage {
            Stage::Analyse | Stage::Layout => Vec::new(),
            _ => lir.params(block).collect(),
        };
        let text = from_fn(|f| {
            write!(f, "{block:?}")?;
            if !params.is_empty() {
                write!(f, "({})", commas(|| params.iter().map(|&it| self.notation.value(it))))?;
            }
            write!(f, ":{}{}", if facts.is_empty() { "" } else { "  // " }, facts.join(", "))
        });
        self.defining(Row::new(RowKind::Label, text), &params)
    }

    fn successors(&self, block: BlockId) -> Row {
        let exits = self.pipeline.forms.flow.exits(block);
        let targets = commas(|| exits.iter().map(|edge| format!("{:?}", self.target(edge))));
        match exits {
            [] => Row::code("    exit", self.exit_keys(block)),
            _ => Row::code(format_args!("    to {targets}"), self.exit_keys(block)),
        }
    }

    fn nodes(&self, column: &mut Column, block: BlockId) {
        let (lir, notation) = (&self.pipeline.forms.lir, self.notation);
        if block == BlockId::FIRST {
            column.add(|| self.transfer(TransferId::FIRST, Vec::new()));
        }
        let nodes: Vec<_> = lir.back_from(lir.blocks[block].last).collect();
        for at in nodes.into_iter().rev().filter(|&at| lir[at].op != Op::Received) {
            column.add(|| {
                let row = statement(notation.node(at), notation.trap(at), self.keys(at));
                self.defining(row, &notation.results(at))
            });
        }
        let value = |value| notation.value(value).to_string();
        let text = || match lir.blocks[block].exit {
            Exit::Branch(on) => format!("branch {}", value(on)),
            Exit::Switch([on, Value::NONE], _) => format!("switch {}", value(on)),
            Exit::Switch([low, high], _) => format!("switch {}, {}", value(low), value(high)),
            Exit::Return(transfer) => notation.transfer(transfer).to_string(),
            Exit::Try(_) => "try".into(),
            Exit::Trap(_) => "trap".into(),
            exit @ (Exit::Jump | Exit::Unreached) => lower_case(exit),
        };
        self.exit(column, block, text);
    }

    /// `moves` are those of the allocator's that are still to come.
    fn insts(&self, column: &mut Column, block: BlockId, moves: &mut &[(Position, Move)]) {
        let (Forms { flow, machine, .. }, notation) = (&self.pipeline.forms, self.notation);
        let positions = machine.blocks[block];
        let node_at = |position: Position| {
            machine.nodes.get(position.backward_index()).copied().unwrap_or(Value::NONE)
        };
        for position in positions.iter() {
            let (inst, is_exit) = (machine.inst(position), position.next() == positions.end);
            let node = node_at(position);
            let keys = || match node.some() {
                Some(node) => self.keys(node),
                None if inst.transfer == TransferId::FIRST => Vec::new(),
                None => self.exit_keys(block),
            };
            while let [(before, step), rest @ ..] = moves
                && *before == position
            {
                column.add(|| statement(notation.step(*step), None, keys()));
                *moves = rest;
            }
            if is_exit {
                self.exit(column, block, || self.inst(position));
            } else if inst.transfer.is_some() {
                column.add(|| self.transfer(inst.transfer, keys()));
            } else {
                column.add(|| {
                    let trap = notation.trap(node).filter(|_| node_at(position.next()) != node);
                    let row = statement(self.inst(position), trap, keys());
                    self.defining(row, inst.values[RESULT].some().as_slice())
                });
            }
        }
        for edge in flow.blocks[block].edges.iter().filter(|_| self.stage == Stage::Allocate) {
            for &step in &machine.edge_moves[machine.edges[edge]] {
                let (step, to) = (notation.step(step), flow.edges[edge].to);
                let text = format_args!("      {step}  // edge to {to:?}");
                column.add(|| Row::code(text, self.exit_keys(block)));
            }
        }
    }

    fn inst(&self, position: Position) -> String {
        let (inst, notation) = (self.pipeline.forms.machine.inst(position), self.notation);
        if inst.transfer.is_some() {
            return notation.transfer(inst.transfer).to_string();
        }
        let mut operands: Operands = std::array::from_fn(|place| {
            let value = inst.values[place].some()?;
            Some(match self.stage {
                Stage::Select => notation.value(value).to_string(),
                _ if place == SECOND && inst.second_in_slot => notation.spilled(value).to_string(),
                _ => format!("{}:{}", notation.value(value), notation.register(inst.regs[place])),
            })
        });
        // The instruction itself is still as it was selected.
        if inst.is_swapped {
            operands.swap(FIRST, SECOND);
        }
        let selected = &self.pipeline.selector.insts[position.backward_index()];
        let text = T::describe(selected, self.features, &operands);
        let result = operands[RESULT].as_ref().map(|result| format!("{result} = "));
        result.unwrap_or_default() + text.trim_end()
    }

    /// The row that ends `block`, with its edges after `text`, and a row for each case of a switch.
    fn exit(&self, column: &mut Column, block: BlockId, text: impl FnOnce() -> String) {
        let Forms { flow, lir, .. } = &self.pipeline.forms;
        let (mut edges, mut cases, mut trap) = (flow.blocks[block].edges, &[][..], None);
        match lir.blocks[block].exit {
            Exit::Switch(_, all) => (edges, cases) = (Span::new(edges.start, 1), &lir.cases[all]),
            Exit::Trap(id) => trap = Some(lir.traps[id].kind),
            _ => {}
        }
        column.add(|| {
            let text = text();
            let gap = if text.contains(' ') && !edges.is_empty() { ", " } else { " " };
            let edges = commas(|| edges.iter().map(|edge| self.edge(edge)));
            statement(format_args!("{text}{gap}{edges}"), trap, self.exit_keys(block))
        });
        for &Case { high, key, edge } in cases {
            let (key, edge) = (u128::from(high) << 64 | u128::from(key), self.edge(edge));
            column.add(|| {
                Row::code(format_args!("        [{key}] => {edge}"), self.exit_keys(block))
            });
        }
    }

    /// Once they have registers, moves take the place of the arguments.
    fn edge(&self, edge: EdgeId) -> impl Display {
        let Forms { flow, lir, .. } = &self.pipeline.forms;
        let to = flow.edges[edge].to;
        let args = move || lir.bindings(edge, to).map(|(_, arg)| self.notation.value(arg));
        from_fn(move |f| match self.stage == Stage::Allocate || args().next().is_none() {
            true => write!(f, "{to:?}"),
            false => write!(f, "{to:?}({})", commas(args)),
        })
    }

    fn transfer(&self, transfer: TransferId, keys: Vec<Key>) -> Row {
        let row = statement(self.notation.transfer(transfer), None, keys);
        self.defining(row, &self.notation.received(transfer))
    }

    fn defining(&self, row: Row, values: &[Value]) -> Row {
        row.defining(values.iter().map(|it| (format!("{it:?}"), self.holdings.of(it.index()))))
    }

    fn keys(&self, node: Value) -> Vec<Key> {
        let lir = &self.pipeline.forms.lir;
        Key::chain(lir.origin(node), |call| lir.inlined[call.index()])
    }

    fn exit_keys(&self, block: BlockId) -> Vec<Key> {
        let info = &self.pipeline.forms.flow.blocks[block];
        let function = self.body.function.filter(|_| info.role != Role::Preheader);
        let origin = function.map(|function| self.body.origin(function.terminator(info.source)));
        Key::chain(origin, |call| self.body.inlined[call.index()].into())
    }
}

fn statement(text: impl Display, trap: Option<TrapKind>, keys: Vec<Key>) -> Row {
    match trap {
        Some(kind) => {
            Row::code(format_args!("    {}  // {kind}", text.to_string().trim_end()), keys)
        }
        None => Row::code(format_args!("    {text}"), keys),
    }
}
