//! Decides comparisons that an earlier check, a branch, or the sizes of their operands imply.
//!
//! Every fact has the form `low + gap <= high` over the true integers, where either side may be
//! absent and count as 0. A fact holds in the blocks that its own block dominates. A look-up reads
//! only the newest few facts of one hash chain, so it takes constant time.

use super::Optimiser;
use crate::repr::flow::NONE;
use crate::repr::lir::{Op, Value};
use crate::x64::{Cond, Width};
use idom_builder::graphs::reset;

const MAX_CHAINS: usize = 1 << 12;
const MAX_STEPS: usize = 6;
/// Terms have fewer bits than this, so that a sum of a few of them fits an `i64`.
pub(super) const TERM_BITS: u8 = 60;

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub low: Value,
    pub gap: i64,
    pub high: Value,
}

#[derive(Clone, Copy, Debug)]
struct Fact {
    bound: Bound,
    block: u32,
    older: u32,
}

#[derive(Debug, Default)]
pub(super) struct Bounds {
    chains: Vec<u32>,
    facts: Vec<Fact>,
}

impl Bounds {
    pub fn prepare(&mut self, insts: usize) {
        reset(&mut self.chains, (insts / 4).clamp(4, MAX_CHAINS).next_power_of_two(), NONE);
        self.facts.clear();
    }

    fn chain(&self, bound: Bound) -> usize {
        bound.low.0.wrapping_add(bound.high.0.wrapping_mul(0x9e37)) as usize
            & (self.chains.len() - 1)
    }
}

impl Optimiser<'_> {
    /// What follows if `condition` is `holds`.
    #[inline]
    pub(super) fn consequence(&self, condition: Value, holds: bool) -> Option<Bound> {
        let node = &self.lir[condition];
        let Op::Compare(cond) = node.op else { return None };
        self.bound(
            if holds { cond } else { cond.negated() },
            node.width,
            node.args[0],
            node.args[1],
        )
    }

    /// Notes that `bound` holds from here on.
    pub(super) fn learn(&mut self, bound: Bound) {
        let bounds = &mut self.tables.bounds;
        let chain = bounds.chain(bound);
        let older = std::mem::replace(&mut bounds.chains[chain], bounds.facts.len() as u32);
        bounds.facts.push(Fact { bound, block: self.block, older });
    }

    /// Whether `a cond b` holds, if that is known.
    pub(super) fn decide(&self, cond: Cond, width: Width, a: Value, b: Value) -> Option<bool> {
        let bound = self.bound(cond, width, a, b)?;
        let opposite = Bound { low: bound.high, gap: 1 - bound.gap, high: bound.low };
        if self.is_implied(bound) { Some(true) } else { self.is_implied(opposite).then_some(false) }
    }

    #[inline]
    fn bound(&self, cond: Cond, width: Width, a: Value, b: Value) -> Option<Bound> {
        let (low, gap, high) = match cond {
            Cond::Below | Cond::Less => (a, 1, b),
            Cond::BelowEq | Cond::LessEq => (a, 0, b),
            Cond::Above | Cond::Greater => (b, 1, a),
            Cond::AboveEq | Cond::GreaterEq => (b, 0, a),
            _ => return None,
        };
        // The comparison must see the operands whole, and as numbers that are not negative.
        if width.is_float()
            || self.bits(a).max(self.bits(b)) > width.bits() - u8::from(cond.is_signed())
        {
            return None;
        }
        let ((low, above_low), (high, above_high)) = (self.split(low), self.split(high));
        Some(Bound { low, gap: gap + above_low - above_high, high })
    }

    /// `value` as a node plus a constant, where the sum cannot wrap.
    #[inline]
    pub(super) fn split(&self, value: Value) -> (Value, i64) {
        let node = &self.lir[value];
        match node.op {
            Op::Const if node.bits < TERM_BITS => (Value::NONE, node.imm as i64),
            Op::Add
                if node.bits < node.width.bits().min(TERM_BITS)
                    && self.lir[node.args[1]].op == Op::Const =>
            {
                (node.args[0], self.lir[node.args[1]].imm as i64)
            }
            _ => (value, 0),
        }
    }

    #[inline]
    fn is_implied(&self, bound: Bound) -> bool {
        let most = if bound.low.is_some() { (1i128 << self.bits(bound.low)) - 1 } else { 0 };
        if most + i128::from(bound.gap) <= 0 || (bound.low == bound.high && bound.gap <= 0) {
            return true;
        }
        let bounds = &self.tables.bounds;
        let fact = |index: u32| bounds.facts.get(index as usize);
        let chain = std::iter::successors(fact(bounds.chains[bounds.chain(bound)]), |newer| {
            fact(newer.older)
        });
        chain.take(MAX_STEPS).any(|Fact { bound: known, block, .. }| {
            (known.low, known.high) == (bound.low, bound.high)
                && known.gap >= bound.gap
                && self.flow.dominates(*block, self.block)
        })
    }
}
