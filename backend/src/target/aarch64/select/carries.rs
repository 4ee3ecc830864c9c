//! Chains of `adcs` and `sbcs`. A carry stays in its flag while nothing between two steps sets the
//! flags, and otherwise goes through a register. After a subtraction the flag is the borrow's opposite.

use super::conditions::set_if;
use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64::word::*;
use crate::target::aarch64::{self as machine, Cond};

impl Selector<'_> {
    /// With `NONE` for `value`, only the flags are set.
    pub(super) fn with_carry(&mut self, value: Value, node: &Node) {
        let ([a, b, carry], is_sum) = (node.args, node.op == Op::AddCarry);
        let (plain, chained) = if is_sum { (ADDS, ADCS) } else { (SUBS, SBCS) };
        let is_first = self.is_zero(carry);
        let draft = match is_first {
            true => self.sum(plain, node.width, a, b),
            false => self.or_zeros(chained.sized(node.width), [a, b]),
        };
        self.add(&if value.is_some() { draft.giving(value) } else { draft.for_flags() });

        let Node { op, args: [step, ..], .. } = self.lir[carry];
        if is_first || (op == Op::Carry && self.lir[step].op == node.op && self.takes_flag_of(step))
        {
            return;
        }
        let restore = match SUBS.with_addend(1) {
            Some(word) if is_sum => word.of([carry]),
            _ => self.or_zeros(SUBS, [Value::NONE, carry]),
        };
        self.add(&restore.for_flags());
    }

    /// The carry of `step` as a value. If its flag is lost, the step is done again.
    pub(super) fn carry(&mut self, value: Value, step: Value) {
        let node = self.lir[step];
        self.add(&set_if(if node.op == Op::AddCarry { Cond::HS } else { Cond::LO }).giving(value));
        if !self.takes_flag_of(step) {
            let before = std::mem::replace(&mut self.before, Value::NONE);
            self.with_carry(Value::NONE, &node);
            self.before = before;
        }
    }

    /// Whether the flags here will be those of `step`. If so, it sees that `step` is selected.
    fn takes_flag_of(&mut self, step: Value) -> bool {
        use Op::*;
        let is_kept = self.has_flags_of(step, |node| {
            matches!(node.op, Load(_) | Store(_) | Mul | MulHigh(_) | Shift(_) | ZeroExtend(_))
        });
        if is_kept && !self.is_needed(step) {
            self.add(&Draft::new(machine::Op::Nothing, [step]));
        }
        is_kept
    }
}
