//! The way from a builder method to an instruction of the draft.
//!
//! The inlined functions here compute an instruction's type and words. The operation is a constant
//! in the frontend, so rustc folds most of that. They end in one out-of-line call that all methods
//! share. Operands that are literals or placeholders take a slower path.

use super::Block;
use crate::ir::{Form, Inst, InstId, MemFlags, Op, Ty, result_type};
use crate::types::{Raw, Value};

impl<'f, 's> Block<'f, 's> {
    /// Emits `op`, whose operands decide its type.
    #[inline]
    #[track_caller]
    pub(crate) fn emit<T>(&self, op: Op, operands: &[Raw]) -> Value<'f, 's, T> {
        self.emit_stating(op, operands, Ty::Never, 0)
    }

    /// Emits `op`. `stated` is its type if the operands do not decide that.
    #[inline]
    #[track_caller]
    pub(crate) fn emit_stating<T>(
        &self,
        op: Op,
        operands: &[Raw],
        stated: Ty,
        immediate: u32,
    ) -> Value<'f, 's, T> {
        if !operands.iter().all(|operand| operand.is_settled()) {
            return Value::new(self.settle_and_emit(op, operands, stated, immediate));
        }
        let id = |index: usize, or| operands.get(index).map_or(InstId(or), |operand| operand.id);
        let ty = |index: usize| operands.get(index).map_or(Ty::Never, |operand| operand.ty);
        let ty = result_type(op, [ty(0), ty(1), ty(2)], immediate).unwrap_or(stated);
        Value::new(Raw { id: self.append(op, ty, [id(0, 0), id(1, 0)], id(2, immediate)), ty })
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn settle_and_emit(&self, op: Op, operands: &[Raw], stated: Ty, immediate: u32) -> Raw {
        let mut settled = [Raw::PLACEHOLDER; 3];
        for (settled, &operand) in settled.iter_mut().zip(operands) {
            *settled = self.state().settle(self.id, operand, Ty::Never);
        }
        self.emit_stating::<()>(op, &settled[..operands.len()], stated, immediate).0
    }

    /// Emits `op` on two settled operands of one type.
    #[inline]
    #[track_caller]
    pub(super) fn emit_binary(&self, op: Op, a: Raw, b: Raw) -> Raw {
        let ty =
            if matches!(Form::of(op), Form::Test(_)) { a.ty.with_lane(Ty::Bool) } else { a.ty };
        Raw { id: self.append(op, ty, [a.id, b.id], InstId(0)), ty }
    }

    #[inline]
    #[track_caller]
    pub(super) fn emit_constant(&self, ty: Ty, bits: u64) -> Raw {
        let [low, high, last] = Inst::of_bits(ty, ty.wrap(bits)).words;
        Raw { id: self.append(Op::Const, ty, [low, high], last), ty }
    }

    /// Emits a constant of any type, from the words of `Ty::words`.
    #[inline(never)]
    #[track_caller]
    pub(super) fn emit_words(&self, ty: Ty, words: &[u64]) -> Raw {
        let mut state = self.state();
        let inst = state.draft.body.constant(ty, words);
        state.append(self.id, inst)
    }

    /// Emits a `load` or a `store` of settled operands.
    #[inline(never)]
    #[track_caller]
    pub(super) fn emit_access(
        &self,
        op: Op,
        ty: Ty,
        operands: [InstId; 2],
        offset: i32,
        flags: MemFlags,
    ) -> InstId {
        let inst = Inst { flags, ..Inst::new(op, ty, &operands) };
        self.state().append(self.id, inst.with_immediate(offset as u32)).id
    }

    /// The instruction comes in parts, which a call passes in registers.
    #[inline(never)]
    #[track_caller]
    fn append(&self, op: Op, ty: Ty, [a, b]: [InstId; 2], last: InstId) -> InstId {
        self.state().append(self.id, Inst::new(op, ty, &[a, b, last])).id
    }
}
