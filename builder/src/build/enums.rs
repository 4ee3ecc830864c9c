//! Enums in memory.
//!
//! Two mutable references may overlap, so one could change an enum's variant while the other pointed
//! into its payload. That is why no operation gives a reference to a field of a variant.

use super::{Args, Block, Operand};
use crate::ir::{Inst, Member, Op, Ty};
use crate::types::{Borrowed, Dyn, Row, Value};

impl<'f, 's> Block<'f, 's> {
    /// The tag of the enum behind `reference`, which is the discriminant of its variant.
    #[must_use]
    #[track_caller]
    pub fn read_tag<R: Borrowed>(&self, reference: impl Operand<'f, R>) -> Value<'f, 's, Dyn> {
        self.emit(Op::ReadTag, &[self.operand(reference)])
    }

    /// A field of the enum behind `reference`, or zero if it holds another variant. `variant` and
    /// `field` count from 0, in the order of declaration.
    ///
    /// The field must be [one value](crate::Layout::as_value). For any other, see
    /// [`copy_payload`](Self::copy_payload).
    #[must_use]
    #[track_caller]
    pub fn read_payload<R: Borrowed>(
        &self,
        reference: impl Operand<'f, R>,
        variant: u32,
        field: u32,
    ) -> Value<'f, 's, Dyn> {
        let member = Member::new(variant, field).immediate();
        self.emit_stating(Op::ReadPayload, &[self.operand(reference)], Ty::Never, member)
    }

    /// Copies a field of the enum behind `reference` to the mutable reference `to`. If the enum holds
    /// another variant, `to` keeps its value.
    #[track_caller]
    pub fn copy_payload<T: Borrowed, R: Borrowed>(
        &self,
        to: impl Operand<'f, T>,
        reference: impl Operand<'f, R>,
        variant: u32,
        field: u32,
    ) {
        let operands = [self.operand(to), self.operand(reference)];
        let member = Member::new(variant, field).immediate();
        self.emit_stating::<Dyn>(Op::CopyPayload, &operands, Ty::Never, member);
    }

    /// Stores variant number `variant` behind `reference`. Each of `fields` is a value if the field is
    /// [one value](crate::Layout::as_value), and otherwise a reference to copy from.
    ///
    /// It traps if a value is no valid `char` or enum, and has then written nothing.
    #[track_caller]
    pub fn write_variant<R: Borrowed>(
        &self,
        reference: impl Operand<'f, R>,
        variant: u32,
        fields: impl Args<'f, Row>,
    ) {
        let reference = self.operand(reference);
        self.state().staged.push(reference);
        self.stage(fields);
        let mut state = self.state();
        let operands = state.unstage(self.id, |_, index| {
            Member::new(variant, index.checked_sub(1)? as u32).behind(reference.ty)?.as_value()
        });
        let member = Member::new(variant, 0).immediate();
        state.append(self.id, Inst::listing(Op::WriteVariant, operands).with_immediate(member));
    }
}
