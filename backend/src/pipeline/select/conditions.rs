//! Conditions. A comparison is done again directly before each instruction that reads its flags.

use super::Selector;
use super::uses::Demand;
use crate::repr::lir::{self, Node, Sign, Value};
use crate::repr::machine::{Alu, Inst, Op};
use crate::x64::{Cond, Size, Width};

impl Selector<'_> {
    /// Emits the `reader` of a condition, and before it what sets the flags from `condition`.
    #[inline]
    pub(super) fn on_condition(&mut self, condition: Value, reader: impl FnOnce(Cond) -> Inst) {
        let (cond, setter) = self.flags(condition);
        self.emit(reader(cond));
        self.emit(setter);
    }

    fn flags(&mut self, mut condition: Value) -> (Cond, Inst) {
        let node = self.lir[condition];
        let is_negated = node.op == lir::Op::Xor && self.flips_a_bool(&node);
        // A load may be folded only if this is the one place that computes the condition.
        let mut is_only = self.is_used_once(condition);
        if is_negated {
            condition = node.args[0];
            is_only &= self.is_used_once(condition);
        }
        let barrier = self.barrier;
        if !is_only {
            self.barrier = Value(self.lir.nodes.len() as u32);
        }
        let (cond, setter) = self.set_flags(condition);
        self.barrier = barrier;
        (if is_negated { cond.negated() } else { cond }, setter)
    }

    fn flips_a_bool(&self, node: &Node) -> bool {
        node.bits == 1
            && self.lir[node.args[0]].bits == 1
            && self.lir.constant(node.args[1]) == Some(1)
    }

    fn set_flags(&mut self, condition: Value) -> (Cond, Inst) {
        let node = self.lir[condition];
        let ([a, b, _], width) = (node.args, node.width);
        let overflowing = match node.op {
            lir::Op::Compare(cond) if width.is_float() => {
                return (
                    cond,
                    self.operand(Inst::new(Op::FloatCmp, width).first(a), width.size(), b),
                );
            }
            lir::Op::Compare(cond) => return self.compare(cond, width.size(), a, b),
            lir::Op::AddOverflows => Op::Alu(Alu::Add),
            lir::Op::MulOverflows(Sign::Signed) => Op::Mul,
            lir::Op::MulOverflows(Sign::Unsigned) => Op::MulHigh(Sign::Unsigned),
            _ => {
                return (
                    Cond::Ne,
                    Inst::new(Op::Test(Size::Dword), Width::I32).first(condition).second(condition),
                );
            }
        };
        let unused =
            self.lir.add(Node { block: self.block, ..Node::new(lir::Op::Given, width, &[]) });
        self.demand.push(Demand::default());
        (Cond::Overflow, Inst::new(overflowing, width).giving(unused).first(a).second(b))
    }

    fn compare(&self, mut cond: Cond, full: Size, mut a: Value, mut b: Value) -> (Cond, Inst) {
        let is_overflow = matches!(cond, Cond::Overflow | Cond::NoOverflow);
        // Without a sign, operands that fit a smaller size compare the same in it.
        let bits = self.lir[a].bits.max(self.lir[b].bits);
        let fits = |size: Size| {
            size == full
                || (size < full && !is_overflow && !cond.is_signed() && bits <= size.bits())
        };
        let size = if fits(Size::Dword) { Size::Dword } else { full };
        let inst = |op| Inst::new(op, Width::I32);

        let node = &self.lir[a];
        if self.lir.constant(b) == Some(0)
            && matches!(cond, Cond::Eq | Cond::Ne)
            && node.op == lir::Op::And
            && self.is_used_once(a)
        {
            return (cond, self.test(size, node));
        }
        let narrow =
            self.foldable_load(a).filter(|&load| fits(load) && load != Size::Word).unwrap_or(size);
        if let Some(constant) = self.immediate(narrow, b) {
            return (cond, self.operand(inst(Op::Cmp(narrow)), narrow, a).with(constant));
        }
        if !is_overflow && self.foldable_load(a) == Some(size) && self.foldable_load(b).is_none() {
            (a, b, cond) = (b, a, cond.swapped());
        }
        (cond, self.operand(inst(Op::Cmp(size)).first(self.low(size, a)), size, b))
    }

    /// Sets the flags from the low `size` of the node `and`, without computing it.
    fn test(&self, size: Size, and: &Node) -> Inst {
        let (size, [x, mask, _]) = (size.min(and.width.size()), and.args);
        let test = |size| Inst::new(Op::Test(size), Width::I32);
        let Some(bits) = self.immediate(size, mask) else {
            return self.operand(test(size).first(x), size, mask);
        };
        let covers_mask = |&load: &Size| load < size && bits as u64 <= load.mask();
        let size = self.foldable_load(x).filter(covers_mask).unwrap_or(size);
        self.operand(test(size), size, x).with(bits)
    }

    /// The value of a condition, as 0 or 1.
    pub(super) fn select_condition(&mut self, value: Value) {
        self.on_condition(value, |cond| Inst::new(Op::Set(cond), Width::I32).giving(value));
    }
}
