//! Numbers that take their type from each use.

use super::{Number, State};
use crate::error::{ErrorKind, Report};
use crate::ir::{BlockId, Inst, InstId, Site, Ty};
use crate::types::Raw;

/// Set in the id of a [`Raw`] that is an index into `State::literals`.
const LITERAL: u32 = 1 << 31;

impl State {
    /// A literal that takes its type from each use.
    pub fn untyped(&mut self, number: Number) -> Raw {
        self.literals.push(number);
        Raw { id: InstId(LITERAL | (self.literals.len() as u32 - 1)), ty: Ty::Never }
    }

    pub(super) fn literal_in(&self, raw: Raw) -> Option<Number> {
        self.literals.get((raw.id.0 ^ LITERAL) as usize).copied()
    }

    /// Makes an instruction of `raw` if it is none yet, of type `wanted` if it can be.
    #[inline]
    #[track_caller]
    pub fn settle(&mut self, block: BlockId, raw: Raw, wanted: Ty) -> Raw {
        if raw.id.0 & LITERAL == 0 { raw } else { self.materialise(block, raw, wanted) }
    }

    #[inline]
    #[track_caller]
    pub fn settle_pair(&mut self, block: BlockId, a: Raw, b: Raw) -> (Raw, Raw) {
        let a = self.settle(block, a, b.ty);
        (a, self.settle(block, b, a.ty))
    }

    #[cold]
    #[track_caller]
    fn materialise(&mut self, block: BlockId, raw: Raw, wanted: Ty) -> Raw {
        let inst = match self.literal_in(raw) {
            Some(number) => self.typed_literal(number, wanted, None, self.site()),
            None => Inst::of_bits(Ty::Never, 0),
        };
        self.append(block, inst)
    }

    /// The constant for `number`: a `wanted` if it can be, and otherwise Rust's default type. An
    /// integer must fit the sign if that is known, and either sign if not.
    pub fn typed_literal(
        &mut self,
        number: Number,
        wanted: Ty,
        signed: Option<bool>,
        site: Site,
    ) -> Inst {
        match number {
            Number::Float(_, narrow) if wanted == Ty::F32 => {
                Inst::of_bits(Ty::F32, narrow.to_bits().into())
            }
            Number::Float(wide, _) => Inst::of_bits(Ty::F64, wide.to_bits()),
            Number::Int(value) => {
                let ty = if wanted.is_int() { wanted } else { Ty::I32 };
                Inst::of_bits(ty, self.fit("literal", value, ty, signed, site))
            }
        }
    }

    /// The bits of `value` as a `ty`. It is a mistake if it does not fit.
    pub fn fit(
        &mut self,
        what: &str,
        value: i128,
        ty: Ty,
        signed: Option<bool>,
        site: Site,
    ) -> u64 {
        let half = 1i128 << (ty.bits() - 1);
        let low = if signed == Some(false) { 0 } else { -half };
        let high = if signed == Some(true) { half - 1 } else { 2 * half - 1 };
        if !(low..=high).contains(&value) {
            let sign = if signed == Some(false) { 'u' } else { 'i' };
            let message = format!("the {what} {value} does not fit `{sign}{}`", ty.bits());
            let report = Report::new(ErrorKind::OutOfRange, message).note_site(
                "at",
                &self.draft.body,
                site,
                None,
            );
            self.draft.record(report.help(format!("that type holds {low} to {high}")));
        }
        ty.wrap(value as u64)
    }
}
