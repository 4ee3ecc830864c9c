//! Asks the target for machine instructions, in one backward walk that also finds liveness.
//!
//! A node is selected only if it has an effect, or if an instruction that was already selected
//! needs it in a register. So a node that all its users fold in, as an immediate, an address, a
//! memory operand or a condition, disappears along with the dead ones. Each choice looks a fixed
//! depth into its operands, so the cost is linear.

mod patterns;
mod uses;

use super::allocate::Liveness;
use crate::repr::*;
use crate::target::Target;
use std::ops::Deref;

/// A load folds only into a user that is at most this many nodes later.
const MAX_FOLD_DISTANCE: usize = 24;

/// What a target selects with.
pub(crate) struct Selector<'a, T: Target> {
    pub features: T::Features,
    pub block: BlockId,
    /// The last node before the instructions that are being selected. Only loads from there back
    /// may be folded, and none if it is `NONE`.
    pub before: Value,
    forms: &'a mut Forms,
    tables: &'a mut Tables<T>,
    liveness: &'a mut Liveness,
}

impl<T: Target> Deref for Selector<'_, T> {
    type Target = Forms;

    fn deref(&self) -> &Forms {
        self.forms
    }
}

type Insts<T> = Vec<<T as Target>::Inst>;

/// The selector's tables, kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Tables<T: Target> {
    /// What each instruction of the machine code does, in the same order.
    pub insts: Insts<T>,
    uses: uses::Uses,
}

impl<T: Target> Tables<T> {
    pub(super) fn run(
        &mut self,
        features: T::Features,
        forms: &mut Forms,
        liveness: &mut Liveness,
    ) {
        self.uses.count(&mut forms.lir);
        self.insts.clear();
        liveness.begin(forms);
        forms.machine.insts.clear();
        forms.machine.nodes.clear();
        forms.machine.blocks.reset(forms.flow.blocks.len(), Span::default());
        let (block, before) = (BlockId::FIRST, Value::NONE);
        let mut selector = Selector { features, block, before, forms, tables: self, liveness };
        selector.flow.blocks.ids().rev().for_each(|block| selector.select_block(block));
        liveness.solve(forms);
    }
}

impl<T: Target> Selector<'_, T> {
    fn select_block(&mut self, block: BlockId) {
        let (exit, end) = (self.lir.blocks[block].exit, self.machine.start());
        self.forms.machine.blocks[block] = Span { start: end, end };
        if let Exit::Unreached = exit {
            return;
        }
        (self.block, self.before) = (block, self.lir.blocks[block].last);
        self.liveness.start_block(self.forms, block);
        T::select_exit(self, exit);
        self.attribute(Value::NONE);
        while let Some(&node) = self.lir.nodes.get(self.before) {
            let value = std::mem::replace(&mut self.before, node.previous);
            if node.op.has_effect() | self.liveness.is_needed(value) {
                T::select_node(self, value, &node);
                self.attribute(value);
            }
        }
        if block == BlockId::FIRST {
            self.emit_transfer(T::ENTRY, TransferId::FIRST);
            self.attribute(Value::NONE);
        }
        self.forms.machine.blocks[block].start = self.machine.start();
        self.liveness.finish_block(self.forms);
    }

    /// Notes that the latest instructions came from `node`.
    fn attribute(&mut self, node: Value) {
        if self.lir.origins.is_some() {
            self.forms.machine.nodes.resize(self.tables.insts.len(), node);
        }
    }

    /// Adds an instruction before those selected so far.
    #[inline(always)]
    pub fn emit(&mut self, inst: T::Inst, roles: &'static Roles, values: [Value; 4]) {
        let next_uses = self.liveness.note_inst(self.forms, roles, values);
        self.push(inst, Inst { roles, values, next_uses, ..Inst::BARE });
    }

    /// The same for an entry, a call or a return.
    pub fn emit_transfer(&mut self, inst: T::Inst, transfer: TransferId) {
        self.liveness.note_transfer(self.forms, transfer);
        self.push(inst, Inst { transfer, ..Inst::BARE });
    }

    /// The same for an instruction without operands.
    pub fn emit_bare(&mut self, inst: T::Inst) {
        self.push(inst, Inst::BARE);
    }

    fn push(&mut self, inst: T::Inst, operands: Inst) {
        self.tables.insts.push(inst);
        self.forms.machine.insts.push(operands);
    }

    /// A new value, for one instruction to hand to another.
    pub fn temporary(&mut self, width: Width) -> Value {
        self.add_value(Node { block: self.block, ..Node::new(Op::Temporary, width, []) })
    }

    /// A new vector constant of one block, for an instruction to read from a register.
    pub fn vector_constant(&mut self, bytes: Literal) -> Value {
        let node = Node::naming(Op::Literal, self.literal(bytes), []);
        self.add_value(Node { width: Width::I8x16, ..node })
    }

    fn add_value(&mut self, node: Node) -> Value {
        self.tables.uses.counts.push(1);
        self.liveness.add_value();
        self.forms.lir.nodes.push(node)
    }

    /// A new vector constant, for an instruction to read from memory.
    pub fn literal(&mut self, bytes: Literal) -> LiteralId {
        self.forms.lir.literals.push(bytes)
    }

    /// Whether an instruction that was selected uses `value`.
    pub fn is_needed(&self, value: Value) -> bool {
        self.liveness.is_needed(value)
    }

    /// Takes `value` if it is the node just before, so that the caller can compute both at once.
    pub fn take_previous(&mut self, value: Value) -> bool {
        let is_previous = self.before == value;
        if is_previous {
            self.before = self.lir[value].previous;
        }
        is_previous
    }

    fn is_dead(&self, value: Value) -> bool {
        self.tables.uses.counts[value] == 0
    }

    pub fn is_used_once(&self, value: Value) -> bool {
        self.tables.uses.counts[value] == 1
    }

    /// The size of `value`, if it is a load that may be done here instead.
    #[inline(always)]
    pub fn foldable_load(&self, value: Value) -> Option<Size> {
        let Node { op: Op::Load(size), block, .. } = self.lir[value] else { return None };
        (block == self.block && self.is_used_once(value) && self.is_unchanged(value))
            .then_some(size)
    }

    fn is_unchanged(&self, load: Value) -> bool {
        let mut earlier = self.lir.back_from(self.before).take(MAX_FOLD_DISTANCE);
        earlier.find(|&value| value == load || self.lir[value].op.is_barrier()) == Some(load)
    }
}
