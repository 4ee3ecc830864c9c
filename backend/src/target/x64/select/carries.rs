//! Chains of `adc` and `sbb`. A carry stays in its flag while only loads and stores lie between two
//! steps, and otherwise goes through a register.

use super::nodes::binary_of;
use super::{Draft, Selector};
use crate::repr::*;
use crate::target::x64::{Alu, Cond, Op};

impl Selector<'_> {
    pub(super) fn with_carry(&mut self, value: Value, node: &Node) {
        let ([a, b, carry], is_sum) = (node.args, node.op == ops::Op::AddCarry);
        let (plain, chained) =
            if is_sum { (Alu::Add, Alu::AddCarry) } else { (Alu::Sub, Alu::SubBorrow) };
        let is_first = self.lir.constant(carry) == Some(0);
        let draft = Draft::new(Op::Alu(if is_first { plain } else { chained }), node.width);
        self.add(&self.binary(draft.giving(value), a, b));
        let Node { op, args: [step, ..], .. } = self.lir[carry];
        if !(is_first || (op == ops::Op::Carry && self.takes_flag_of(step))) {
            let restore = Draft::new(Op::Alu(Alu::Add), Width::I32).first(carry).with(-1);
            let unused = self.temporary(Width::I32);
            self.add(&restore.giving(unused));
        }
    }

    /// The carry of `step` as a value. If its flag is lost, the step is done again.
    pub(super) fn carry(&mut self, value: Value, step: Value) {
        self.add(&Draft::new(Op::Set(Cond::Below), Width::I32).giving(value));
        if !self.takes_flag_of(step) {
            let (node, before) = (self.lir[step], std::mem::replace(&mut self.before, Value::NONE));
            let unused = self.temporary(node.width);
            self.with_carry(unused, &node);
            self.before = before;
        }
    }

    /// Whether the flags here will be those of `step`. If so, it sees that `step` is selected.
    fn takes_flag_of(&mut self, step: Value) -> bool {
        // An `xor` would make a zero address, and arithmetic may be folded into its store.
        let is_kept = self.has_flags_of(step, |&Node { op, args: [a, b, _], .. }| match op {
            ops::Op::Load(_) => self.lir.constant(a) != Some(0),
            ops::Op::Store(size) => {
                let stored = self.lir[self.low(size, b)].op;
                self.lir.constant(a) != Some(0) && binary_of(stored).is_none()
            }
            _ => false,
        });
        if is_kept && !self.is_needed(step) {
            self.add(&Draft::new(Op::Keep, Width::I64).first(step));
        }
        is_kept
    }
}
