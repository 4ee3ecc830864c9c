//! Makes each pure node once, in the block where it runs least often.
//!
//! The table is a cache: it has a bounded size and forgets on collision. That keeps it in the
//! CPU's caches for any function, and forgetting only costs a computation that is done twice.

use super::Optimiser;
use crate::repr::lir::{Area, Node, Op, Symbol, Value};
use crate::x64::Width;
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
    #[inline]
    pub fn bucket(&self, first: Value, rest: u64) -> usize {
        let mixed =
            (u64::from(first.0) << 24 ^ rest ^ rest >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 40) as usize & (self.buckets.len() - 1)
    }

    #[inline]
    pub fn entries(&self, bucket: usize) -> impl Iterator<Item = Value> + use<> {
        self.buckets[bucket].into_iter().filter(|value| value.is_some())
    }

    #[inline]
    pub fn insert(&mut self, bucket: usize, value: Value) {
        self.buckets[bucket] = [value, self.buckets[bucket][0]];
    }
}

impl Optimiser<'_> {
    /// An integer constant has no width of its own.
    #[inline]
    pub(super) fn constant(&mut self, width: Width, bits: u64) -> Value {
        let width = if width.is_float() { width } else { Width::I64 };
        let significant = (64 - bits.leading_zeros()) as u8;
        self.unplaced(Node { imm: bits, bits: significant, ..Node::new(Op::Const, width, &[]) })
    }

    #[inline]
    pub(super) fn int(&mut self, bits: u64) -> Value {
        self.constant(Width::I64, bits)
    }

    pub(super) fn area(&mut self, area: Area, offset: u32) -> Value {
        self.unplaced(Node { imm: offset.into(), ..Node::new(Op::Area(area), Width::I64, &[]) })
    }

    pub(super) fn symbol(&mut self, symbol: Symbol) -> Value {
        let recent = self
            .lir
            .symbols
            .iter()
            .enumerate()
            .rev()
            .take(RECENT_SYMBOLS)
            .find(|entry| *entry.1 == symbol);
        let index = recent.map(|entry| entry.0).unwrap_or_else(|| {
            self.lir.symbols.push(symbol);
            self.lir.symbols.len() - 1
        });
        self.unplaced(Node { imm: index as u64, ..Node::new(Op::Symbol, Width::I64, &[]) })
    }

    #[inline]
    fn unplaced(&mut self, node: Node) -> Value {
        let bucket = self.tables.numbering.bucket(Value::NONE, node.imm);
        let same = |other: &Node| {
            other.imm == node.imm && other.op == node.op && other.width == node.width
        };
        self.tables.numbering.entries(bucket).find(|&other| same(&self.lir[other])).unwrap_or_else(
            || {
                let value = self.lir.add(node);
                self.tables.numbering.insert(bucket, value);
                value
            },
        )
    }

    /// A pure node with a result below 2 to the power `bits`.
    #[inline]
    pub(super) fn pure(&mut self, op: Op, width: Width, operands: &[Value], bits: u8) -> Value {
        self.number(Node { bits, ..Node::new(op, width, operands) })
    }

    /// A pure node that may use the whole of its width.
    #[inline]
    pub(super) fn full(&mut self, op: Op, width: Width, operands: &[Value]) -> Value {
        self.number(Node::new(op, width, operands))
    }

    fn number(&mut self, node: Node) -> Value {
        let [a, b, _] = node.args;
        let bucket = self.tables.numbering.bucket(a, b.0.into());
        for value in self.tables.numbering.entries(bucket) {
            let other = &self.lir[value];
            if other.args == node.args
                && other.op == node.op
                && other.width == node.width
                && self.is_available(other)
            {
                return value;
            }
        }
        let block = match node.op {
            Op::Div(_) | Op::Rem(_) => self.block,
            _ if self.flow.loop_of(self.block).is_none() => self.block,
            _ => {
                let operands = node.args.iter().filter(|arg| arg.is_some());
                self.quietest_block(operands.map(|&arg| self.lir[arg].block).max().unwrap_or(0))
            }
        };
        let value = self.append_to(block, node);
        self.tables.numbering.insert(bucket, value);
        value
    }

    #[inline]
    pub(super) fn is_available(&self, node: &Node) -> bool {
        node.block == self.block || self.flow.dominates(node.block, self.block)
    }

    /// The current block, or the preheader of a loop around it that starts after `earliest`.
    #[inline]
    pub(super) fn quietest_block(&self, earliest: u32) -> u32 {
        let (mut best, mut at) = (self.block, self.block);
        for _ in 0..MAX_HOIST {
            let Some(around) =
                self.flow.loop_of(at).filter(|around| around.blocks.start > earliest)
            else {
                break;
            };
            at = around.blocks.start - 1;
            if MIN_HOIST_GAIN * self.flow.block(at).frequency < self.flow.block(best).frequency {
                best = at;
            }
        }
        best
    }
}
