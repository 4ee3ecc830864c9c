//! Stopping a call early: traps, fuel and interruption.

use super::{Block, Operand};
use crate::ir::{Inst, InstId, Op, TrapKind, Ty, name_of};
use crate::types::Dyn;

impl<'f> Block<'f, '_> {
    /// Traps if `condition` holds.
    #[inline]
    #[track_caller]
    pub fn trap_if(&self, condition: impl Operand<'f, bool>, kind: TrapKind) {
        self.emit_stating::<Dyn>(Op::TrapIf, &[self.operand(condition)], Ty::Never, kind.code());
    }

    /// As [`trap_if`](Self::trap_if), with a [`message`](crate::Trap::message).
    #[track_caller]
    pub fn trap_if_with_message(
        &self,
        condition: impl Operand<'f, bool>,
        kind: TrapKind,
        message: impl AsRef<str>,
    ) {
        let (message, operands) = (name_of(message), [self.operand(condition)]);
        let check = self.emit_stating::<Dyn>(Op::TrapIf, &operands, Ty::Never, kind.code());
        self.state().draft.body.names.push((check.0.id, message));
    }

    /// Ends the block with a trap.
    #[track_caller]
    pub fn trap(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        kind: TrapKind,
    ) {
        self.end_with_trap(kind);
    }

    /// As [`trap`](Self::trap), with a [`message`](crate::Trap::message).
    #[track_caller]
    pub fn trap_with_message(
        self, // Ends the block, so emit all else first. On a `&mut Block`, call `take()` first.
        kind: TrapKind,
        message: impl AsRef<str>,
    ) {
        let (message, trap) = (name_of(message), self.end_with_trap(kind));
        self.state().draft.body.names.push((trap, message));
    }

    #[track_caller]
    fn end_with_trap(&self, kind: TrapKind) -> InstId {
        let trap = Inst::new(Op::Trap, Ty::Never, &[]).with_immediate(kind.code());
        self.state().terminate(self.id, trap)
    }

    /// Takes `amount` from the call's fuel, or traps if there is less than that.
    #[track_caller]
    pub fn charge(&self, amount: impl Operand<'f, u64>) {
        self.emit::<Dyn>(Op::Charge, &[self.operand(amount)]);
    }

    /// Traps if the call's [`Interrupt`](crate::Interrupt) has been requested. The compiler may leave
    /// out a test that closely follows another, and may test once for many trips of a loop.
    #[track_caller]
    pub fn check_interrupt(&self) {
        self.emit::<Dyn>(Op::CheckInterrupt, &[]);
    }
}
