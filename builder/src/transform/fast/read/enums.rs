//! Spells out the accesses of enums and `char`s as loads, stores and checks.
//!
//! A field is loaded whichever variant the enum holds, and a select on the tag drops what another left.

use super::{Id, Reader, Route, Value, Verdict};
use crate::ir::validity::valid_ranges;
use crate::ir::{Function, InstId, Layout, Op, TrapKind, Ty};

/// The most ranges of valid values that one check may have.
const MAX_RANGES: usize = 8;
const MAX_FIELDS: usize = 16;

/// Why a fast loop cannot have this `write`, `read_tag`, `read_payload` or `write_variant`, if so.
pub(super) fn obstacle(function: &Function, id: InstId) -> Option<&'static str> {
    let (inst, layout) = (function.inst(id), function.ty(function.operands(id)[0]).pointee()?);
    let is_easy_to_write = |layout: Layout| match (layout.as_value(), valid_ranges(layout)) {
        (Some(ty), Some(ranges)) => !ty.is_wide() && ranges.len() <= MAX_RANGES,
        (ty, _) => ty.is_some(),
    };
    let is_easy = match (inst.op, layout.variant(inst.variant().unwrap_or(0))) {
        (_, Some((Ty::I128, _))) => false,
        (Op::Write, _) => is_easy_to_write(layout),
        (Op::WriteVariant, Some((_, variant))) => {
            let fields = variant.fields();
            fields.len() <= MAX_FIELDS && fields.iter().all(|field| is_easy_to_write(field.1))
        }
        _ => !inst.ty.is_wide(),
    };
    (!is_easy).then_some("it reaches an enum whose tag or fields are not simple enough")
}

impl Reader<'_> {
    /// Reads a `read_payload` or a `write_variant` through `reference`.
    pub(super) fn variant_access(&mut self, id: InstId, reference: Value) -> Verdict<Id> {
        let (inst, operands) = (self.function.inst(id), self.function.operands(id));
        let found = self.function.ty(operands[0]).pointee().zip(inst.variant());
        let found = found.and_then(|(layout, index)| layout.variant(index));
        let (tag_ty, variant) = found.expect("the seal checked that the enum has this variant");
        let own = self.trip.constant(tag_ty, variant.bits() as u64);
        let Value { check, extent, .. } = reference;
        let access = |this: &mut Self, offset: u32, ty, stored| {
            let address = this.trip.by(Op::ByteOffset, reference.node, offset.into());
            this.access(
                address,
                ty,
                Route::Checked { check, extent, in_payload: offset > 0 },
                stored,
            )
        };
        if let Some(index) = inst.index() {
            let tag = access(self, 0, tag_ty, None)?;
            let holds = self.trip.op(Op::Eq, Ty::Bool, &[tag, own]);
            // Where one variant has a `bool`, another may have any byte.
            let ty = if inst.ty == Ty::Bool { Ty::I8 } else { inst.ty };
            let loaded = access(self, variant.fields()[index as usize].0, ty, None)?;
            let zero = self.trip.constant(ty, 0);
            let value = self.trip.select(holds, loaded, zero);
            return Ok(if ty == inst.ty {
                value
            } else {
                self.trip.op(Op::Ne, Ty::Bool, &[value, zero])
            });
        }
        let fields = variant.fields().iter().zip(&operands[1..]);
        for (&(_, field), &value) in fields.clone() {
            let value = self.value(value).node;
            self.check_valid(field, value);
        }
        for (&(offset, _), &value) in fields {
            let (ty, value) = (self.function.ty(value), self.value(value).node);
            access(self, offset, ty, Some(value))?;
        }
        access(self, 0, tag_ty, Some(own))
    }

    /// Checks that memory with this layout may hold `value`.
    pub(super) fn check_valid(&mut self, layout: Layout, value: Id) {
        let Some(ranges) = valid_ranges(layout) else { return };
        let mut is_invalid = Id::ALWAYS;
        for range in ranges {
            let above = self.trip.by(Op::Sub, value, *range.start() as i64);
            let most =
                self.trip.constant(self.trip[value].ty, (range.end() - range.start()) as u64);
            let is_outside = self.trip.op(Op::UGt, Ty::Bool, &[above, most]);
            is_invalid = self.trip.and(is_invalid, is_outside);
        }
        self.effect(Op::TrapIf, &[is_invalid], TrapKind::InvalidValue.code().into());
    }
}
