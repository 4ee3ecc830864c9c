//! Shapes of the low-level IR that selection looks for on any machine with flags.

use super::Selector;
use crate::repr::*;
use crate::target::Target;

/// How many nodes that need no instruction may lie between two selects that share their flags.
const MAX_SKIPPED: usize = 4;
/// How many nodes may lie between a step of a carry chain and the reader of its flag.
const MAX_BETWEEN: usize = 16;

impl<T: Target> Selector<'_, T> {
    /// `value` for an operation that reads only its low `size`.
    pub fn low(&self, size: Size, value: Value) -> Value {
        let node = &self.lir[value];
        // If the cut value has other users, using the whole one would keep both alive.
        match node.op {
            Op::ZeroExtend(kept) if kept >= size && self.is_used_once(value) => node.args[0],
            _ => value,
        }
    }

    /// Whether `node` lies before the innermost loop around this block.
    pub fn is_hoisted(&self, node: &Node) -> bool {
        self.flow.loop_of(self.block).is_some_and(|it| node.block < it.blocks.start)
    }

    /// The condition that `value` is the opposite of, if it is plainly that.
    #[inline(always)]
    pub fn negated(&self, value: Value) -> Option<Value> {
        let Node { op: Op::Xor, bits: 1, args: [a, b, _], .. } = self.lir[value] else {
            return None;
        };
        ((self.lir[a].bits, self.lir.constant(b)) == (1, Some(1))).then_some(a)
    }

    /// Whether the instruction before this will be a select that leaves the flags of `condition`.
    pub fn follows_select_on(&self, condition: Value) -> bool {
        let is_selected = |&it: &Value| self.is_needed(it) || self.lir[it].op.has_effect();
        let previous = self.lir.back_from(self.before).take(MAX_SKIPPED).find(is_selected);
        previous
            .is_some_and(|it| (self.lir[it].op, self.lir[it].args[0]) == (Op::Select, condition))
    }

    /// Takes the test for overflow `test` and the `plain` operation that it is about, if they are the
    /// two nodes just before, and gives the second.
    pub fn take_tested(&mut self, test: Value, plain: Op) -> Option<Value> {
        let Node { args, width, previous, .. } = self.lir[test];
        let is_same = |it: &Node| (it.op, it.width, it.args) == (plain, width, args);
        let is_taken = self.lir.nodes.get(previous).is_some_and(is_same)
            && self.take_previous(test)
            && self.take_previous(previous);
        is_taken.then_some(previous)
    }

    /// Whether the flags here will be those of `step`. The instructions for a node that `keeps_flags`
    /// must not change them.
    pub fn has_flags_of(&self, step: Value, keeps_flags: impl Fn(&Node) -> bool) -> bool {
        let is_harmless = |value: Value| {
            let node = &self.lir[value];
            (node.op, node.args[0]) == (Op::Carry, step)
                || (!node.op.has_effect() && self.is_dead(value))
                || keeps_flags(node)
        };
        let mut earlier = self.lir.back_from(self.before).take(MAX_BETWEEN);
        earlier.find(|&it| it == step || !is_harmless(it)) == Some(step)
    }
}
