//! Keeps roots in registers between the calls during which a collector may visit them.
//!
//! Such a call is a *safepoint*. At each point of the walk a root is *known* if some value stands for
//! it, and a known root is *dirty* if its slot lacks that value. All start as a dirty zero, and a set
//! only makes one dirty. A safepoint stores the dirty roots and forgets all, and a read of one that is
//! not known is a load. A collector skips a root that is zero, so that stays known.
//!
//! The invariant is that a root which is needed is either dirty or right in its slot. So a path with
//! no safepoint touches no slot, and needs no frame.
//!
//! ```text
//! loop: set r, v             loop: ...
//!       if rare { call f }         if rare { slot = v; call f; w = slot } else { slot = v }
//!       use (get r)                use (v or w, as a parameter)
//! ```
//!
//! A function's first 64 roots are treated so, and any others stay in their slots. Stores and loads
//! that are repeated on several paths have a budget, so the code stays linear in size.

mod merges;
mod usage;

use super::Optimiser;
use crate::repr::*;
use idom_builder::engine::{FuncKind, Program};
use idom_builder::ir::{FuncId, Function, Inst};
use usage::{Set, Usage};

fn is_safepoint(program: &Program, inst: &Inst) -> bool {
    (inst.op().is_call() || inst.op().is_try_call()) && program.visits_roots(inst)
}

/// The roots at the end of a block, or as far as it has been lowered.
#[derive(Clone, Copy, Debug, Default)]
struct State {
    known: Set,
    dirty: Set,
    /// What an edge from a later block must do: pass these roots as arguments, and store those.
    passed: Set,
    stored: Set,
}

#[derive(Debug, Default)]
pub(super) struct Roots {
    count: u32,
    usage: Usage,
    states: Table<BlockId, State>,
    /// A row for each block, with the values of the roots that it knows.
    values: Vec<Value>,
    /// How many more stores and loads may be made before roots are kept in their slots.
    budget: usize,
}

impl Roots {
    fn tracked(&self) -> u32 {
        self.count.min(Set::CAPACITY)
    }

    fn row(&self, block: BlockId) -> std::ops::Range<usize> {
        let width = self.tracked() as usize;
        block.index() * width..(block.index() + 1) * width
    }

    fn value(&self, block: BlockId, root: u32) -> Option<Value> {
        self.states[block].known.has(root).then(|| self.values[self.row(block)][root as usize])
    }

    fn learn(&mut self, block: BlockId, root: u32, value: Value) {
        let (row, state) = (self.row(block), &mut self.states[block]);
        state.known = state.known | Set::of(root);
        self.values[row][root as usize] = value;
    }
}

impl Optimiser<'_> {
    /// Zeroes the roots of `function` in its first block, and gives whether it has any.
    #[inline]
    pub(super) fn start_roots(&mut self, function: &Function) -> bool {
        self.tables.roots.count = function.root_count() as u32;
        if function.root_count() > 0 {
            self.prepare_roots(function);
        }
        function.root_count() > 0
    }

    fn prepare_roots(&mut self, function: &Function) {
        let (roots, blocks) = (&mut self.tables.roots, self.flow.blocks.len());
        roots.usage.find(self.program, function, self.flow, Set::first(roots.tracked()));
        roots.states.reset(blocks, State::default());
        roots.values.resize(blocks * roots.tracked() as usize, Value::NONE);
        roots.budget = function.inst_count() + 2 * Set::CAPACITY as usize;
        let zero = self.int(0);
        (0..self.tables.roots.count).for_each(|root| self.set_root(root, zero));
    }

    pub(super) fn get_root(&mut self, root: u32) -> Value {
        self.root_at_end(self.block, root)
    }

    pub(super) fn set_root(&mut self, root: u32, value: Value) {
        let (roots, block) = (&mut self.tables.roots, self.block);
        if root >= Set::CAPACITY {
            self.store_root(block, root, value);
        } else if roots.value(block, root) != Some(value) {
            roots.learn(block, root, value);
            roots.states[block].dirty = roots.states[block].dirty | Set::of(root);
        }
    }

    /// Comes before each call, and before the edges of one that has a handler.
    #[inline]
    pub(super) fn store_roots_for(&mut self, call: &Inst) {
        if self.tables.roots.count > 0 && is_safepoint(self.program, call) {
            self.safepoint();
        }
    }

    /// Comes before a tail call, which ends the roots. Where it calls Rust, the frame stays.
    pub(super) fn end_roots_for(&mut self, callee: FuncId) {
        match &self.program.func(callee).kind {
            _ if self.tables.roots.count == 0 => {}
            FuncKind::Export { target, .. } => self.end_roots_for(*target),
            FuncKind::Rust { callable: Some(it), .. }
                if it.visits_roots() && it.code_address().is_none() && it.table().is_none() =>
            {
                // No root is needed here, so even one that is known may have a stale slot.
                let (zero, count) = (self.int(0), self.tables.roots.count);
                if count <= Set::CAPACITY {
                    (0..count).for_each(|root| self.store_root(self.block, root, zero));
                } else {
                    let ((first, _), bytes) = (self.root_slot(0), self.int(8 * u64::from(count)));
                    self.fill_bytes(first, zero, bytes);
                }
            }
            _ => {}
        }
    }

    fn safepoint(&mut self) {
        let block = self.block;
        self.store_dirty(block, self.tables.roots.states[block].dirty);
        self.tables.roots.states[block].known = self.zero_roots_of(block);
    }

    /// The roots that `block` knows to be zero.
    fn zero_roots_of(&self, block: BlockId) -> Set {
        let roots = &self.tables.roots;
        let constant = |root| roots.value(block, root).and_then(|value| self.lir.constant(value));
        roots.states[block].known.filter(|root| constant(root) == Some(0))
    }

    /// Stores those of `wanted` that are dirty at the end of `block`.
    fn store_dirty(&mut self, block: BlockId, wanted: Set) {
        let state = &mut self.tables.roots.states[block];
        let due = state.dirty & wanted;
        state.dirty = state.dirty - due;
        for root in due.iter() {
            let value = self.root_at_end(block, root);
            self.store_root(block, root, value);
        }
    }

    fn store_root(&mut self, block: BlockId, root: u32, value: Value) {
        let (base, offset) = self.root_slot(root);
        let store = Node::access(Op::Store(Size::B64), Width::I64, [base, value], offset);
        self.tables.checks.end();
        self.append_to(block, store);
    }

    /// The value of `root` at the end of `block`, which is loaded there if it is not known.
    fn root_at_end(&mut self, block: BlockId, root: u32) -> Value {
        if let Some(value) = self.tables.roots.value(block, root) {
            return value;
        }
        let (base, offset) = self.root_slot(root);
        let value =
            self.append_to(block, Node::access(Op::Load(Size::B64), Width::I64, [base], offset));
        if root < Set::CAPACITY {
            self.tables.roots.learn(block, root, value);
        }
        value
    }

    /// The address and the offset for one access. The first makes room for all the roots.
    fn root_slot(&mut self, root: u32) -> (Value, i32) {
        let (roots, areas) = (&mut self.tables.roots, &mut self.lir.areas);
        roots.budget = roots.budget.saturating_sub(1);
        if areas.roots.count == 0 {
            areas.roots =
                RootSlots { offset: areas.arrays.next_multiple_of(8), count: roots.count };
            areas.arrays = areas.roots.offset + 8 * roots.count;
        }
        let start = areas.roots.offset;
        (self.area(Area::Arrays, start), 8 * root as i32)
    }
}
