//! Global value numbering and loop-invariant code motion: makes each pure node once, in the block
//! where it runs least often.
//!
//! The table is a cache: it has a bounded size and forgets on collision. That keeps it in the
//! CPU's caches for any function, and forgetting only costs a computation that is done twice.

use super::Optimiser;
use crate::repr::*;
use idom_builder::graphs::reset;

const MAX_BUCKETS: usize = 1 << 13;
/// A node leaves at most this many loops, so that placing it takes constant time.
const MAX_HOIST: usize = 6;
/// A hoisted value takes a register for the whole loop, so it must run this many times less often.
const MIN_HOIST_GAIN: f32 = 1.5;
/// How many of the latest symbols are searched for one to share.
const RECENT_SYMBOLS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Numbering {
    /// The newer entry first.
    buckets: Vec<[Value; 2]>,
}

impl Numbering {
    pub fn prepare(&mut self, insts: usize) {
        reset(&mut self.buckets, insts.clamp(8, MAX_BUCKETS).next_power_of_two(), [Value::NONE; 2]);
    }

    /// The bucket for a first operand and whatever else tells the node apart.
    pub fn bucket(&self, first: Value, rest: u64) -> usize {
        let mixed =
            (u64::from(first.0) << 24 ^ rest ^ rest >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 40) as usize & (self.buckets.len() - 1)
    }

    /// Those that are empty are `NONE`.
    pub fn entries(&self, bucket: usize) -> [Value; 2] {
        self.buckets[bucket]
    }

    pub fn insert(&mut self, bucket: usize, value: Value) {
        self.buckets[bucket] = [value, self.buckets[bucket][0]];
    }
}

impl Optimiser<'_> {
    pub(super) fn constant(&mut self, width: Width, bits: u64) -> Value {
        self.unplaced(Node::constant(width, bits))
    }

    pub(super) fn int(&mut self, bits: u64) -> Value {
        self.constant(Width::I64, bits)
    }

    pub(super) fn area(&mut self, area: Area, offset: u32) -> Value {
        self.unplaced(Node::area(area, offset))
    }

    pub(super) fn symbol(&mut self, symbol: Symbol) -> Value {
        let symbols = &mut self.lir.symbols;
        let recent = symbols.ids().rev().take(RECENT_SYMBOLS).find(|&id| symbols[id] == symbol);
        let id = recent.unwrap_or_else(|| symbols.push(symbol));
        self.unplaced(Node::naming(Op::Symbol, id, []))
    }

    #[inline(always)]
    pub(super) fn unplaced(&mut self, node: Node) -> Value {
        let bucket = self.tables.numbering.bucket(Value::NONE, node.imm);
        for value in self.tables.numbering.entries(bucket) {
            if let Some(other) = self.lir.nodes.get(value)
                && other.imm == node.imm
                && node.op == other.op
                && other.width == node.width
            {
                return value;
            }
        }
        let value = self.lir.nodes.push(node);
        self.tables.numbering.insert(bucket, value);
        value
    }

    /// A pure node with a result below 2 to the power `bits`.
    #[inline(always)]
    pub(super) fn pure(&mut self, op: Op, width: Width, args: &[Value], bits: u8) -> Value {
        let arg = |index| args.get(index).copied().unwrap_or(Value::NONE);
        self.number(op, width, bits, arg(0), arg(1), arg(2))
    }

    /// A pure node that may use the whole of its width.
    pub(super) fn full(&mut self, op: Op, width: Width, args: &[Value]) -> Value {
        self.pure(op, width, args, width.bits())
    }

    fn number(&mut self, op: Op, width: Width, bits: u8, a: Value, b: Value, c: Value) -> Value {
        let bucket = self.tables.numbering.bucket(a, b.0.into());
        for value in self.tables.numbering.entries(bucket) {
            if let Some(other) = self.lir.nodes.get(value)
                && other.args == [a, b, c]
                && (other.width, other.op) == (width, op)
                && self.is_available(other)
            {
                return value;
            }
        }
        let mut block = self.block;
        if self.flow.blocks[block].in_loop.is_some() && !matches!(op, Op::Div(_) | Op::Rem(_)) {
            let home = |arg| self.lir.nodes.get(arg).map_or(BlockId::FIRST, |node| node.block);
            block = self.hoist_target(home(a).max(home(b)).max(home(c)));
        }
        let value = self.append_to(block, Node { bits, ..Node::new(op, width, [a, b, c]) });
        self.tables.numbering.insert(bucket, value);
        value
    }

    pub(super) fn is_available(&self, node: &Node) -> bool {
        node.block == self.block || self.flow.dominates(node.block, self.block)
    }

    /// The current block, or the preheader of a loop around it that starts after `earliest`.
    pub(super) fn hoist_target(&self, earliest: BlockId) -> BlockId {
        let (mut best, mut at, flow) = (self.block, self.block, &*self.flow);
        for _ in 0..MAX_HOIST {
            let around = flow.loop_of(at).filter(|around| around.blocks.start > earliest);
            let Some(around) = around else { break };
            at = around.blocks.start.previous();
            if MIN_HOIST_GAIN * flow.blocks[at].frequency < flow.blocks[best].frequency {
                best = at;
            }
        }
        best
    }
}
