//! Picks the instructions. It folds immediates, address modes and loads into their users, and fuses
//! each comparison with its branch, trap or `cmov`.

mod address;
mod atomics;
mod carries;
mod conditions;
mod nodes;
mod permute;
mod vectors;

pub(super) use vectors::ROUND_QUIETLY;

use super::inst::{Inst, Op, Second};
use super::{X64, roles};
use crate::repr::*;

type Selector<'a> = crate::pipeline::select::Selector<'a, X64>;

/// An instruction with its operands, while it is put together.
#[derive(Clone, Copy)]
struct Draft {
    inst: Inst,
    values: [Value; 4],
}

impl Draft {
    fn new(op: Op, width: Width) -> Draft {
        Draft { inst: Inst::new(op, width), values: [Value::NONE; 4] }
    }

    fn doing(mut self, op: Op) -> Draft {
        self.inst.op = op;
        self
    }

    fn giving(mut self, value: Value) -> Draft {
        self.values[RESULT] = value;
        self
    }

    fn first(mut self, value: Value) -> Draft {
        self.values[FIRST] = value;
        self
    }

    fn second(mut self, value: Value) -> Draft {
        (self.values[SECOND], self.inst.second) = (value, Second::Value);
        self
    }

    fn third(mut self, value: Value) -> Draft {
        self.values[THIRD] = value;
        self
    }

    /// Makes the second operand memory that needs no register.
    fn at(mut self, second: Second, displacement: i32) -> Draft {
        (self.inst.second, self.inst.displacement) = (second, displacement);
        self
    }

    fn with(mut self, immediate: i32) -> Draft {
        self.inst.immediate = Some(immediate);
        self
    }
}

impl Selector<'_> {
    pub(super) fn exit(&mut self, exit: Exit) {
        let new = |op| Draft::new(op, Width::I64);
        match exit {
            Exit::Jump | Exit::Try(_) | Exit::Unreached => self.emit_bare(new(Op::Jump).inst),
            Exit::Branch(condition) => {
                let (cond, setter) = self.flags(condition);
                self.emit_bare(new(Op::Branch(cond)).inst);
                self.add(&setter);
            }
            Exit::Switch([on, high], _) => {
                self.add(&Draft { values: [Value::NONE, on, high, Value::NONE], ..new(Op::Switch) })
            }
            Exit::Trap(trap) => self.emit_bare(new(Op::Trap).with(trap.0 as i32).inst),
            Exit::Return(transfer) => self.emit_transfer(new(Op::Return).inst, transfer),
        }
    }

    /// Adds an instruction before those selected so far.
    #[inline(never)]
    fn add(&mut self, draft: &Draft) {
        self.emit(draft.inst, roles::of(&draft.inst, self.features), draft.values);
    }
}
