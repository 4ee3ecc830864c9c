//! Where each root is set, read and seen by a collector, as sets of bits.
//!
//! A *safepoint* is a call during which a collector may visit the roots. This takes one pass over the
//! instructions, and a bounded number over the blocks.

use crate::repr::*;
use idom_builder::engine::Program;
use idom_builder::ir::{self, Function};
use std::ops::{BitAnd, BitOr, Sub};

/// After this many passes over the blocks, every root is taken to be needed everywhere.
const MAX_PASSES: usize = 12;

/// Some of the first `Set::CAPACITY` roots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Set(u64);

impl Set {
    pub const CAPACITY: u32 = u64::BITS;
    pub const EMPTY: Set = Set(0);

    pub fn first(count: u32) -> Set {
        Set(1u64.unbounded_shl(count).wrapping_sub(1))
    }

    /// It is empty for a root past the capacity.
    pub fn of(root: u32) -> Set {
        Set(1u64.unbounded_shl(root))
    }

    pub fn has(self, root: u32) -> bool {
        self & Set::of(root) != Set::EMPTY
    }

    pub fn iter(self) -> impl Iterator<Item = u32> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(u64::trailing_zeros)
    }

    pub fn filter(self, mut keep: impl FnMut(u32) -> bool) -> Set {
        self.iter().filter(|&root| keep(root)).map(Set::of).fold(Set::EMPTY, Set::bitor)
    }
}

impl BitOr for Set {
    type Output = Set;

    fn bitor(self, other: Set) -> Set {
        Set(self.0 | other.0)
    }
}

impl BitAnd for Set {
    type Output = Set;

    fn bitand(self, other: Set) -> Set {
        Set(self.0 & other.0)
    }
}

impl Sub for Set {
    type Output = Set;

    fn sub(self, other: Set) -> Set {
        Set(self.0 & !other.0)
    }
}

/// What the instructions of a block or a loop do.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Effects {
    pub sets: Set,
    pub reads: Set,
    pub has_safepoint: bool,
}

impl Effects {
    fn add(&mut self, other: Effects) {
        (self.sets, self.reads) = (self.sets | other.sets, self.reads | other.reads);
        self.has_safepoint |= other.has_safepoint;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockUsage {
    effects: Effects,
    /// The roots whose values at its start may be read, by the function or by a collector.
    pub needed: Set,
    /// Those of them that may be read before any safepoint. Only speed depends on this.
    pub live: Set,
}

#[derive(Debug, Default)]
pub(super) struct Usage {
    pub blocks: Table<BlockId, BlockUsage>,
    pub loops: Table<LoopId, Effects>,
    pub has_safepoint: bool,
}

impl Usage {
    pub fn find(&mut self, program: &Program, function: &Function, flow: &Flow, all: Set) {
        self.blocks.reset(flow.blocks.len(), BlockUsage::default());
        self.loops.reset(flow.loops.len(), Effects::default());
        for block in flow.blocks.ids().filter(|&block| flow.blocks[block].role != Role::Preheader) {
            self.blocks[block] = scan(program, function, flow.blocks[block].source, all);
            if let Some(effects) = self.loops.get_mut(flow.blocks[block].in_loop) {
                effects.add(self.blocks[block].effects);
            }
        }
        for inner in flow.loops.ids() {
            let effects = self.loops[inner];
            if let Some(outer) = self.loops.get_mut(flow.loops[inner].parent) {
                outer.add(effects);
            }
        }
        self.has_safepoint = self.blocks.iter().any(|block| block.effects.has_safepoint);
        if (0..MAX_PASSES).all(|_| self.propagate(flow)) {
            flow.blocks.ids().for_each(|block| self.blocks[block].needed = all);
        }
    }

    /// Gives whether anything changed.
    fn propagate(&mut self, flow: &Flow) -> bool {
        let mut has_changed = false;
        for block in flow.blocks.ids().rev() {
            let BlockUsage { effects, mut needed, mut live } = self.blocks[block];
            for next in flow.exits(block).iter().map(|edge| &self.blocks[edge.to]) {
                needed = needed | (next.needed - effects.sets);
                live = if effects.has_safepoint { live } else { live | (next.live - effects.sets) };
            }
            let old =
                std::mem::replace(&mut self.blocks[block], BlockUsage { effects, needed, live });
            has_changed |= (old.needed, old.live) != (needed, live);
        }
        has_changed
    }
}

/// The usage of `block`, as if nothing followed it.
fn scan(program: &Program, function: &Function, block: ir::BlockId, all: Set) -> BlockUsage {
    let BlockUsage { mut effects, mut needed, mut live } = BlockUsage::default();
    for inst in function.insts(block).map(|id| function.inst(id)) {
        match inst.root().map(Set::of) {
            Some(root) if inst.op() == ir::Op::SetRoot => effects.sets = effects.sets | root,
            Some(root) => {
                effects.reads = effects.reads | root;
                needed = needed | (root - effects.sets);
                live = if effects.has_safepoint { live } else { needed };
            }
            None if super::is_safepoint(program, inst) => {
                needed = needed | (all - effects.sets);
                effects.has_safepoint = true;
            }
            None => {}
        }
    }
    BlockUsage { effects, needed, live }
}
