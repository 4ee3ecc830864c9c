//! Recognises an addition with a carry, or a subtraction with a borrow, that the user has written
//! with comparisons, as multi-word arithmetic does.

use super::Optimiser;
use crate::repr::*;

/// How far back the step of a carry is looked for.
const MAX_SEARCH: usize = 16;

/// The form of `Add` or `Sub` that takes a carry.
pub(super) fn with_carry(op: Op) -> Op {
    if op == Op::Add { Op::AddCarry } else { Op::SubBorrow }
}

impl Optimiser<'_> {
    /// The sum or the difference that has wrapped if `test` holds.
    fn tested_by(&mut self, test: Value) -> Option<Value> {
        let Node { op, width, args: [a, b, _], .. } = self.lir[test];
        (op == Op::Compare(Cond::UnsignedLess)).then(|| match self.lir[a] {
            sum if (sum.op, sum.width) == (Op::Add, width) && sum.args.contains(&b) => a,
            _ => self.full(Op::Sub, width, &[a, b]),
        })
    }

    /// `first | second` as one carry, if they test the two steps of `x + y + c` or of `x - y - c`.
    /// The second step becomes one node in place, and so does any plain step whose carry `c` is.
    #[inline(never)]
    pub(super) fn joint_carry(&mut self, first: Value, second: Value) -> Option<Value> {
        let result = self.tested_by(second)?;
        let Node { op, width, args: [partial, carry, _], .. } = self.lir[result];
        let Node { op: earlier, width: same, args: [x, y, _], .. } = self.lir[partial];
        if (earlier, same, self.bits(carry)) != (op, width, 1) || self.tested_by(first)? != partial
        {
            return None;
        }
        let (zero, lowest) = (self.int(0), self.tested_by(carry));
        let nodes = &mut self.lir.nodes;
        if let Some(low) = lowest.filter(|&it| it < carry && nodes[it].block == nodes[carry].block)
        {
            (nodes[low].op, nodes[low].args[2]) = (with_carry(nodes[low].op), zero);
            (nodes[carry].op, nodes[carry].args) = (Op::Carry, [low, Value::NONE, Value::NONE]);
        }
        (nodes[result].op, nodes[result].args) = (with_carry(op), [x, y, carry]);
        // Directly after its step, the carry is still in the flags.
        let (block, carry) = (nodes[result].block, Node::new(Op::Carry, width, [result]));
        let next = self
            .lir
            .back_from(self.lir.blocks[block].last)
            .take(MAX_SEARCH)
            .find(|&it| self.lir[it].previous == result);
        let Some(next) = next else { return Some(self.pure(Op::Carry, width, &[result], 1)) };
        let carry = self.lir.nodes.push(Node { block, previous: result, bits: 1, ..carry });
        self.lir.nodes[next].previous = carry;
        Some(carry)
    }
}
