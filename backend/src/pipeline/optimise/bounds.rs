//! Bounds-check elimination: decides comparisons that an earlier check, a branch, or the sizes of
//! their operands imply.
//!
//! Every fact has the form `low + gap <= high` over the true integers, where either side may be
//! absent and count as 0. A fact holds in the blocks that its own block dominates. A look-up reads
//! only the newest few facts of one hash chain, so it takes constant time.

use super::Optimiser;
use crate::repr::*;
use idom_builder::graphs::reset;

ids!(FactId "fact");

const MAX_CHAINS: usize = 1 << 12;
const MAX_STEPS: usize = 8;
/// Terms have fewer bits than this, so that a sum of a few of them fits an `i64`.
pub(super) const TERM_BITS: u8 = 60;

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub low: Value,
    pub gap: i64,
    pub high: Value,
}

impl Bound {
    fn implies(self, other: Bound) -> bool {
        (self.low, self.high) == (other.low, other.high) && self.gap >= other.gap
    }
}

#[derive(Clone, Copy, Debug)]
struct Fact {
    bound: Bound,
    block: BlockId,
    older: FactId,
}

#[derive(Debug, Default)]
pub(super) struct Bounds {
    chains: Vec<FactId>,
    facts: Table<FactId, Fact>,
}

impl Bounds {
    pub fn prepare(&mut self, insts: usize) {
        reset(&mut self.chains, (insts / 4).clamp(4, MAX_CHAINS).next_power_of_two(), FactId::NONE);
        self.facts.clear();
    }

    /// A bound and its opposite share a chain.
    fn chain(&self, bound: Bound) -> usize {
        bound.low.0.wrapping_add(bound.high.0) as usize & (self.chains.len() - 1)
    }
}

impl Optimiser<'_> {
    /// What follows if `condition` is `holds`.
    pub(super) fn consequence(&self, condition: Value, holds: bool) -> Option<Bound> {
        let Node { op, width, args: [a, b, _], .. } = self.lir[condition];
        let Op::Compare(cond) = op else { return None };
        self.bound(if holds { cond } else { cond.negated() }, width, a, b)
    }

    /// Notes that `bound` holds from here on.
    pub(super) fn learn(&mut self, bound: Bound) {
        let bounds = &mut self.tables.bounds;
        let chain = bounds.chain(bound);
        let older = std::mem::replace(&mut bounds.chains[chain], bounds.facts.next_id());
        bounds.facts.push(Fact { bound, block: self.block, older });
    }

    /// Whether `a cond b` holds, if that is known.
    pub(super) fn decide(&self, cond: Cond, width: Width, a: Value, b: Value) -> Option<bool> {
        let bound = self.bound(cond, width, a, b)?;
        let opposite = Bound { low: bound.high, gap: 1 - bound.gap, high: bound.low };
        if self.is_evident(bound) || self.is_evident(opposite) {
            return Some(self.is_evident(bound));
        }
        let bounds = &self.tables.bounds;
        let mut next = bounds.chains[bounds.chain(bound)];
        for _ in 0..MAX_STEPS {
            let fact = bounds.facts.get(next)?;
            let holds = fact.bound.implies(bound);
            if (holds || fact.bound.implies(opposite))
                && self.flow.dominates(fact.block, self.block)
            {
                return Some(holds);
            }
            next = fact.older;
        }
        None
    }

    #[inline(always)]
    fn bound(&self, cond: Cond, width: Width, a: Value, b: Value) -> Option<Bound> {
        let (low, gap, high) = match cond {
            Cond::UnsignedLess | Cond::SignedLess => (a, 1, b),
            Cond::UnsignedLessEq | Cond::SignedLessEq => (a, 0, b),
            Cond::UnsignedGreater | Cond::SignedGreater => (b, 1, a),
            Cond::UnsignedGreaterEq | Cond::SignedGreaterEq => (b, 0, a),
            _ => return None,
        };
        // The comparison must see the operands whole, and as numbers that are not negative.
        if self.bits(a).max(self.bits(b)) > width.bits() - u8::from(cond.is_signed()) {
            return None;
        }
        let ((low, above_low), (high, above_high)) = (self.split(low), self.split(high));
        Some(Bound { low, gap: gap + above_low - above_high, high })
    }

    /// `value` as a node plus a constant, where the sum cannot wrap.
    pub(super) fn split(&self, value: Value) -> (Value, i64) {
        let node = &self.lir[value];
        let cannot_wrap = node.bits < node.width.bits().min(TERM_BITS);
        match node.op {
            Op::Const if cannot_wrap => (Value::NONE, node.imm as i64),
            Op::Add if cannot_wrap && let Some(addend) = self.lir.constant(node.args[1]) => {
                (node.args[0], addend as i64)
            }
            _ => (value, 0),
        }
    }

    /// Whether `bound` follows from the size of its lower side alone.
    fn is_evident(&self, bound: Bound) -> bool {
        if bound.gap > 0 {
            return false;
        }
        let bits = self.lir.nodes.get(bound.low).map_or(0, |node| node.bits);
        bound.low == bound.high || (bits < 63 && (1 << bits) - 1 + bound.gap <= 0)
    }
}
