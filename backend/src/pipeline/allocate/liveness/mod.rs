//! Where each value is live, where it is next used, and which register would suit it.
//!
//! Every value gets an *interval* of blocks, from its definition to its last use, stretched to the
//! end of each loop that holds the use but not the definition. That is safe but has no holes, so a
//! value that crosses blocks also gets a bit in an exact set for each block. Values whose
//! intervals are disjoint share a bit, and there is a cap on bits, so the sets stay linear in the
//! function's size. A value that gets none, and any in an irreducible graph, goes by its interval.
//!
//! Selection reports each instruction to `scan` as it makes it, and `sets` then finishes the work.

mod scan;
mod sets;

use super::Stores;
use crate::repr::*;
use sets::{Bit, Sets};

/// All that is known of a value that some instruction uses or defines.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Life {
    /// The next use, apart from those in cold blocks. Allocation moves it on as it goes.
    pub next_use: Position,
    /// The last use, or the terminator that ends the interval. It is `FIRST` if there is no use.
    pub end: Position,
    /// The blocks of the interval.
    pub first_block: BlockId,
    last_block: BlockId,
    /// Whether it is still live at the end of `last_block`.
    outlasts: bool,
    bit: Bit,
    pub class: Class,
    pub is_constant: bool,
    /// A value that it flows into, so that sharing a register would save a move.
    pub partner: Value,
    /// A register that would save a move.
    pub hint: Option<Reg>,

    /// The allocator keeps the rest. This is the register that the value was last put in.
    pub latest_reg: Reg,
    /// The register that it was defined in.
    pub first_reg: Option<Reg>,
    /// The first position after its definition.
    pub start: Position,
    pub last_use: Position,
    pub stores: Stores,
}

impl Life {
    fn unused() -> Life {
        Life { next_use: Position::NONE, bit: Bit::NONE, partner: Value::NONE, ..Life::default() }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Liveness {
    pub(super) lives: Table<Value, Life>,
    /// For each pin and each argument of an edge, where its value is used after that.
    pub(super) after_pin: Table<PinId, Position>,
    pub(super) after_arg: Table<Item, Position>,
    /// The positions of the calls outside cold blocks, the last first.
    pub(super) calls: Vec<Position>,
    pub(super) sets: Sets,

    /// The block that is being scanned, and the position after it.
    block: BlockId,
    block_end: Position,
    is_cold: bool,
    /// Each use outside its value's block, and each such value's definition, the last block first.
    crossings: Vec<(BlockId, Value)>,
    definitions: Vec<Value>,
    /// The loops around the block that is being scanned, the outermost first.
    nest: Vec<LoopId>,
    /// In an irreducible graph, the last block of the cycles around each block.
    cycle_ends: Table<BlockId, BlockId>,
    /// Next uses to put back at the start of a cold block.
    hidden: Vec<(Value, Position)>,
}

impl Liveness {
    pub fn begin(&mut self, Forms { flow, lir, .. }: &Forms) {
        self.lives.reset(lir.nodes.len(), Life::unused());
        self.after_pin.grow(lir.pins.len(), Position::NONE);
        self.after_arg.grow(lir.lists.len(), Position::NONE);
        self.calls.clear();
        self.crossings.clear();
        self.definitions.clear();
        self.nest.clear();
        if flow.is_irreducible {
            self.find_cycles(flow);
        }
    }

    pub fn add_value(&mut self) {
        self.lives.push(Life::unused());
    }

    /// Whether an instruction that was scanned uses `value`.
    pub fn is_needed(&self, value: Value) -> bool {
        self.lives[value].end != Position::FIRST
    }

    fn find_cycles(&mut self, flow: &Flow) {
        self.cycle_ends.reset(flow.blocks.len(), BlockId::NONE);
        let mut backward = flow.edges.iter().rev().filter(|edge| edge.to <= edge.from).peekable();
        let (mut start, mut end) = (BlockId::NONE, BlockId::NONE);
        for block in flow.blocks.ids().rev() {
            if block < start {
                (start, end) = (BlockId::NONE, BlockId::NONE);
            }
            while let Some(edge) = backward.next_if(|edge| edge.from == block) {
                (start, end) = (start.min(edge.to), end.some().unwrap_or(block));
            }
            self.cycle_ends[block] = end;
        }
    }
}
