//! Conditions. A comparison is done again directly before each instruction that reads its flags,
//! or before each run of selects that read the same.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::x64::{Alu, Cond, Op};

impl Selector<'_> {
    /// Adds the `reader` of a condition, and before it what sets the flags from `condition`.
    pub(super) fn on_condition(&mut self, condition: Value, reader: impl FnOnce(Cond) -> Draft) {
        let (cond, setter) = self.flags(condition);
        self.add(&reader(cond));
        if self.is_used_once(condition) || !self.follows_select_on(condition) {
            self.add(&setter);
        }
    }

    /// An instruction that sets the flags, and what they say if `condition` is 1.
    pub(super) fn flags(&mut self, mut condition: Value) -> (Cond, Draft) {
        let negated = self.negated(condition);
        // A load may be folded only if this is the one place that computes the condition.
        let mut is_only = self.is_used_once(condition);
        if let Some(plain) = negated {
            condition = plain;
            is_only &= self.is_used_once(condition);
        }
        let before = self.before;
        self.before = if is_only { before } else { Value::NONE };
        let (cond, setter) = self.set_flags(condition);
        self.before = if is_only { self.before } else { before };
        (if negated.is_some() { cond.negated() } else { cond }, setter)
    }

    fn set_flags(&mut self, condition: Value) -> (Cond, Draft) {
        let Node { op, args: [a, b, _], width, .. } = self.lir[condition];
        let new = |op| Draft::new(op, width).first(a);
        let (cond, op) = match op {
            ops::Op::Compare(cond) => return self.compare(cond, width.size(), a, b),
            // `ucomisd` reports a NaN as "below", so "above" is false for one.
            ops::Op::FloatCompare(FloatCond::Greater) => (Cond::Above, Op::FloatCmp),
            ops::Op::FloatCompare(FloatCond::GreaterEq) => (Cond::AboveEq, Op::FloatCmp),
            ops::Op::Overflows(overflow) => {
                return (Cond::Overflow, self.overflow(condition, overflow));
            }
            ops::Op::And if self.is_used_once(condition) => {
                return (Cond::Ne, self.test(Size::B32, &self.lir[condition]));
            }
            _ => {
                let test = Draft::new(Op::Test(Size::B32), Width::I32);
                return (Cond::Ne, test.first(condition).second(condition));
            }
        };
        (cond, self.operand(new(op), width.size(), b))
    }

    /// The operation that `test` is about. It also gives the value of that operation's own node, if
    /// the two nodes come directly before the reader.
    #[inline(never)]
    fn overflow(&mut self, test: Value, overflow: Overflow) -> Draft {
        let (op, plain) = match overflow {
            Overflow::SignedAdd => (Op::Alu(Alu::Add), ops::Op::Add),
            Overflow::SignedSub => (Op::Alu(Alu::Sub), ops::Op::Sub),
            Overflow::SignedMul => (Op::Mul, ops::Op::Mul),
            Overflow::UnsignedMul => (Op::MulWide(Sign::Unsigned), ops::Op::Mul),
        };
        let Node { args: [a, b, _], width, .. } = self.lir[test];
        let result = self.take_tested(test, plain).unwrap_or_else(|| self.temporary(width));
        let draft = Draft::new(op, width).giving(result).first(a);
        let constant = self.immediate(width.size(), b).filter(|_| plain != ops::Op::Mul);
        constant.map_or(draft.second(b), |constant| draft.with(constant))
    }

    fn compare(&self, cond: ops::Cond, full: Size, a: Value, b: Value) -> (Cond, Draft) {
        // Without a sign, operands that fit a smaller size compare the same in it.
        let bits = self.lir[a].bits.max(self.lir[b].bits);
        let fits =
            |size: Size| size == full || (size < full && !cond.is_signed() && bits <= size.bits());
        let size = if fits(Size::B32) { Size::B32 } else { full };
        let (draft, node) = (|op| Draft::new(op, Width::I32), &self.lir[a]);
        let is_masked = node.op == ops::Op::And && cond.is_equality();
        if is_masked && self.lir.constant(b) == Some(0) && self.is_used_once(a) {
            return (Cond::of(cond), self.test(size, node));
        }
        let load = self.foldable_load(a);
        let narrow = load.filter(|&load| fits(load) && load != Size::B16).unwrap_or(size);
        if let Some(constant) = self.immediate(narrow, b) {
            let compare = self.operand(draft(Op::Cmp(narrow)), narrow, a);
            return (Cond::of(cond), compare.with(constant));
        }
        let is_reversed = load == Some(size) && self.foldable_load(b).is_none();
        let (a, b, cond) = if is_reversed { (b, a, cond.swapped()) } else { (a, b, cond) };
        (Cond::of(cond), self.operand(draft(Op::Cmp(size)).first(self.low(size, a)), size, b))
    }

    /// Sets the flags from the low `size` of the node `and`, without computing it.
    fn test(&self, size: Size, and: &Node) -> Draft {
        let (size, [x, mask, _]) = (size.min(and.width.size()), and.args);
        let test = |size| Draft::new(Op::Test(size), Width::I32);
        let Some(bits) = self.immediate(size, mask) else {
            return self.operand(test(size).first(x), size, mask);
        };
        let covers_mask = |&load: &Size| load < size && bits as u64 <= load.mask();
        let size = self.foldable_load(x).filter(covers_mask).unwrap_or(size);
        self.operand(test(size), size, x).with(bits)
    }
}
