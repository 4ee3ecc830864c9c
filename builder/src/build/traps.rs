//! Stopping a call early: traps, and running out of fuel.

use super::{Block, Operand};
use crate::ir::{Inst, Op, TrapKind, Ty};
use crate::types::Dyn;

impl<'f> Block<'f, '_> {
    /// Traps if `condition` holds.
    #[inline]
    #[track_caller]
    pub fn trap_if(&self, condition: impl Operand<'f, bool>, kind: TrapKind) {
        self.emit_stating::<Dyn>(Op::TrapIf, &[self.operand(condition)], Ty::Never, kind.code());
    }

    /// Ends the block with a trap.
    #[track_caller]
    pub fn trap(self, kind: TrapKind) {
        let mut state = self.state();
        let site = state.site();
        state.draft.terminate(
            self.id,
            Inst::new(Op::Trap, Ty::Never, &[]).with_immediate(kind.code()),
            site,
        );
    }

    /// Takes `amount` from the call's fuel, or traps if there is less than that.
    #[track_caller]
    pub fn charge(&self, amount: impl Operand<'f, u64>) {
        self.emit::<Dyn>(Op::Charge, &[self.operand(amount)]);
    }
}
