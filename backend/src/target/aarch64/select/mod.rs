//! Picks the instructions. It folds immediates, shifts, extensions, products and address modes into
//! their users, and fuses each comparison with its branch, trap or `csel`.

mod atomics;
mod bitfields;
mod carries;
mod conditions;
mod floats;
mod memory;
mod nodes;
mod operands;
mod permute;
mod vectors;

use super::registers::ZERO;
use super::word::Word;
use super::{Aarch64, Inst, Op};
use crate::repr::*;

type Selector<'a> = crate::pipeline::select::Selector<'a, Aarch64>;

/// An instruction with its operands, while it is put together.
#[derive(Clone, Copy)]
struct Draft {
    inst: Inst,
    values: [Value; 4],
}

impl Draft {
    #[inline(always)]
    fn new<const N: usize>(op: Op, operands: [Value; N]) -> Draft {
        let operand = |index| if index < N { operands[index] } else { Value::NONE };
        Draft { inst: Inst::bare(op), values: [Value::NONE, operand(0), operand(1), operand(2)] }
    }

    fn giving(mut self, value: Value) -> Draft {
        self.values[RESULT] = value;
        self
    }

    fn with(mut self, immediate: i32) -> Draft {
        self.inst.immediate = immediate;
        self
    }

    fn map(mut self, change: impl FnOnce(Word) -> Word) -> Draft {
        self.inst.word = change(self.inst.word);
        self
    }

    /// One whose result goes to the zero register.
    fn for_flags(self) -> Draft {
        self.map(|word| word.d(ZERO))
    }
}

impl Word {
    #[inline(always)]
    fn of<const N: usize>(self, operands: [Value; N]) -> Draft {
        self.doing(Op::Plain, operands)
    }

    #[inline(always)]
    fn doing<const N: usize>(self, op: Op, operands: [Value; N]) -> Draft {
        Draft::new(op, operands).map(|_| self)
    }
}

impl Selector<'_> {
    pub(super) fn exit(&mut self, exit: Exit) {
        match exit {
            Exit::Jump | Exit::Try(_) | Exit::Unreached => self.emit_bare(Inst::bare(Op::Jump)),
            Exit::Branch(condition) => self.jump_on(condition, Op::Branch, 0),
            Exit::Switch(words, _) => self.add(&Draft::new(Op::Switch, words)),
            Exit::Trap(trap) => self.emit_bare(Draft::new(Op::Trap, []).with(trap.0 as i32).inst),
            Exit::Return(transfer) => self.emit_transfer(Inst::bare(Op::Return), transfer),
        }
    }

    /// Adds an instruction before those selected so far.
    #[inline(never)]
    fn add(&mut self, draft: &Draft) {
        self.emit(draft.inst, draft.inst.roles(), draft.values);
    }

    /// Adds instructions that are to run in this order.
    fn add_all(&mut self, drafts: &[Draft]) {
        drafts.iter().rev().for_each(|draft| self.add(draft));
    }

    /// The node of `value`, if nothing else uses that, and it was not hoisted out of this loop.
    #[inline(always)]
    fn own(&self, value: Value) -> Option<&Node> {
        let node = &self.lir[value];
        (self.is_used_once(value) && !self.is_hoisted(node)).then_some(node)
    }

    /// The same, if it is an `op` of `width`.
    #[inline(always)]
    fn own_as(&self, value: Value, op: ops::Op, width: Width) -> Option<&Node> {
        let node = &self.lir[value];
        (node.op == op && node.width == width).then(|| self.own(value)).flatten()
    }

    /// The bits of a constant that an operation of `width` reads.
    fn bits_of(&self, width: Width, value: Value) -> Option<u64> {
        Some(self.lir.constant(value)? & width.size().mask())
    }
}
