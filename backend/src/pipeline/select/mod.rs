//! Stage 3: picks machine instructions, in one backward walk.
//!
//! A node is emitted only if it has an effect, or if an instruction that was already emitted needs
//! it in a register. So a node that all its users fold in, as an immediate, an address, a memory
//! operand or a condition, disappears along with the dead ones. Each choice looks a fixed depth
//! into its operands, so the cost is linear.

mod address;
mod conditions;
mod nodes;
mod uses;

use crate::repr::flow::{Flow, Span};
use crate::repr::lir::{self, Exit, Lir, Value};
use crate::repr::machine::{FIRST, Inst, Machine, Op, RESULT, SECOND, Second};
use crate::x64::{Features, Width};
use idom_builder::graphs::reset;
use uses::Demand;

/// The selector's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    demand: Vec<Demand>,

    uses: uses::Tables,
}

struct Selector<'a> {
    flow: &'a Flow,
    lir: &'a mut Lir,
    demand: &'a mut Vec<Demand>,
    /// In reverse.
    insts: &'a mut Vec<Inst>,
    features: Features,
    block: u32,
    /// The closest store or call before the current node. Only loads after it may be folded.
    barrier: Value,
}

pub(crate) fn select(
    flow: &Flow,
    lir: &mut Lir,
    features: Features,
    tables: &mut Tables,
    machine: &mut Machine,
) {
    uses::count(lir, &mut tables.demand, &mut tables.uses);
    machine.insts.clear();
    reset(&mut machine.blocks, flow.blocks.len(), Span::default());
    let (demand, insts) = (&mut tables.demand, &mut machine.insts);
    let mut selector =
        Selector { flow, lir, demand, insts, features, block: 0, barrier: Value::NONE };
    for block in (0..flow.blocks.len()).rev() {
        let start = selector.insts.len();
        selector.select_block(block as u32);
        machine.blocks[block] = Span::new(start, selector.insts.len());
    }
    machine.insts.reverse();
    let total = machine.insts.len() as u32;
    for span in &mut machine.blocks {
        *span = Span { start: total - span.end, end: total - span.start };
    }
}

impl Selector<'_> {
    fn select_block(&mut self, block: u32) {
        let lir::Block { exit, last, .. } = self.lir.blocks[block as usize];
        self.block = block;
        self.find_barrier(last);
        match exit {
            Exit::Unreached => return,
            Exit::Jump => self.emit(Inst::new(Op::Jump, Width::I64)),
            Exit::Branch(condition) => {
                self.on_condition(condition, |cond| Inst::new(Op::Branch(cond), Width::I64))
            }
            Exit::Switch(on, _) => self.emit(Inst::new(Op::Switch, Width::I64).first(on)),
            Exit::Trap(site) => self.emit(Inst::new(Op::Trap, Width::I64).with(site as i32)),
            Exit::Return(results) => {
                self.need_pins(results);
                self.emit(Inst::new(Op::Return, Width::I64));
            }
        }
        for edge in self.flow.block(block).edges.range() {
            for (_, arg) in self.lir.bindings(edge, self.flow.edges[edge].to) {
                self.demand[arg.index()].is_needed = true;
            }
        }
        self.attribute(None);
        let mut value = last;
        while value.is_some() {
            let node = self.lir[value];
            if value == self.barrier {
                self.find_barrier(node.previous);
            }
            if self.demand[value.index()].is_needed || node.op.has_effect() {
                self.select_node(value, &node);
                self.attribute(Some(value));
            }
            value = node.previous;
        }
        if block == 0 {
            self.emit(Inst::new(Op::Entry, Width::I64));
            self.attribute(None);
        }
    }

    /// Notes that the latest instructions came from `node`.
    #[inline]
    fn attribute(&mut self, node: Option<Value>) {
        if let Some(origins) = &mut self.lir.origins {
            origins.insts.resize(self.insts.len(), node.map(|node| node.0));
        }
    }

    fn find_barrier(&mut self, mut value: Value) {
        while value.is_some() && !self.lir[value].op.is_barrier() {
            value = self.lir[value].previous;
        }
        self.barrier = value;
    }

    /// Adds an instruction before those emitted so far.
    #[inline]
    fn emit(&mut self, inst: Inst) {
        for value in &inst.values[FIRST..] {
            if let Some(demand) = self.demand.get_mut(value.index()) {
                demand.is_needed = true;
            }
        }
        self.insts.push(inst);
    }

    fn need_pins(&mut self, pins: Span) {
        for pin in &self.lir.pins[pins.range()] {
            self.demand[pin.value.index()].is_needed = true;
        }
    }

    #[inline]
    fn is_used_once(&self, value: Value) -> bool {
        self.demand[value.index()].uses == 1
    }
}

impl Inst {
    #[inline]
    fn giving(mut self, value: Value) -> Inst {
        self.values[RESULT] = value;
        self
    }

    #[inline]
    fn first(mut self, value: Value) -> Inst {
        self.values[FIRST] = value;
        self
    }

    #[inline]
    fn second(mut self, value: Value) -> Inst {
        (self.values[SECOND], self.second) = (value, Second::Register);
        self
    }

    #[inline]
    fn with(self, immediate: i32) -> Inst {
        Inst { immediate: Some(immediate), ..self }
    }
}
