//! Numbers that take their type from each use.

use super::{Number, State};
use crate::error::{ErrorKind, Report};
use crate::ir::{BlockId, Const, Form, Inst, InstId, Op, Packed, Site, Ty};
use crate::types::Raw;
use std::convert::Infallible;

/// Set in the id of a [`Raw`] that is an index into `State::literals`.
const LITERAL: u32 = 1 << 31;

impl Raw {
    /// Whether it is an instruction, and neither a literal nor a placeholder.
    #[inline]
    pub(crate) fn is_settled(self) -> bool {
        self.id.0 & LITERAL == 0
    }
}

impl State {
    /// A literal that takes its type from each use.
    pub fn untyped(&mut self, number: Number) -> Raw {
        self.literals.push(number);
        Raw { id: InstId(LITERAL | (self.literals.len() as u32 - 1)), ty: Ty::Never }
    }

    pub(super) fn literal_in(&self, raw: Raw) -> Option<Number> {
        self.literals.get((raw.id.0 ^ LITERAL) as usize).copied()
    }

    /// Arithmetic on literals alone gives a literal, so that it too takes its type from its use.
    /// A shift's count may also be a constant. An operation with one operand ignores `b`.
    #[cold]
    pub fn combine(&mut self, int: Op, float: Op, a: Raw, b: Raw) -> Option<Raw> {
        let (first, second) = (self.literal_in(a)?, self.literal_in(b));
        let result = match Form::of(int) {
            Form::Unary(_) | Form::Binary(_) => first.apply(int, float, |ty| second?.at(ty)),
            Form::Shift => {
                let body = &self.draft.body;
                let constant = || body.scalar_constant(body.insts.get(b.id.index())?);
                let count = second.map_or_else(constant, |count| count.at(Ty::I64));
                first.apply(int, float, |_| count.filter(|count| count.ty().is_int()))
            }
            _ => None,
        };
        Some(self.untyped(result?))
    }

    /// Materialises `raw` as a `const` if it is a literal or a placeholder. A literal gets the type
    /// `wanted` if it can, and counts as signed, like every `Dyn` integer.
    #[inline]
    #[track_caller]
    pub fn settle(&mut self, block: BlockId, raw: Raw, wanted: Ty) -> Raw {
        self.settle_with_sign(block, raw, wanted, true)
    }

    #[inline]
    #[track_caller]
    pub fn settle_with_sign(&mut self, block: BlockId, raw: Raw, wanted: Ty, signed: bool) -> Raw {
        if raw.is_settled() { raw } else { self.materialise(block, raw, wanted, signed) }
    }

    #[inline]
    #[track_caller]
    pub fn settle_pair(&mut self, block: BlockId, a: Raw, b: Raw) -> (Raw, Raw) {
        let a = self.settle(block, a, b.ty);
        (a, self.settle(block, b, a.ty))
    }

    #[cold]
    #[track_caller]
    fn materialise(&mut self, block: BlockId, raw: Raw, wanted: Ty, signed: bool) -> Raw {
        let inst = match self.literal_in(raw) {
            Some(number) => self.typed_literal(number, wanted, signed, self.site()),
            None => Inst::of_bits(Ty::Never, 0),
        };
        self.append(block, inst)
    }

    /// The constant for `number`: a `wanted` if it can be, and otherwise Rust's default type. A
    /// vector has it in every lane.
    pub fn typed_literal(&mut self, number: Number, wanted: Ty, signed: bool, site: Site) -> Inst {
        let lane = wanted.lane();
        let (int, signed) = if lane.is_int() { (lane, signed) } else { (Ty::I32, true) };
        let (ty, bits) = match number {
            Number::Float(_, narrow) if lane == Ty::F32 => {
                if narrow.is_none() {
                    self.out_of_range("a float literal does not fit `f32`".to_owned(), site);
                }
                (Ty::F32, narrow.map_or(0, f32::to_bits).into())
            }
            Number::Float(wide, _) => (Ty::F64, wide.to_bits().into()),
            Number::Int(value) => (int, self.fit("literal", value, int, Some(signed), site)),
            Number::Computed { .. } => {
                let result = number.at(int);
                if result.is_none() {
                    let message =
                        format!("arithmetic on literals does not fit `{int}`, or traps there");
                    self.out_of_range(message, site);
                }
                (int, result.map_or(0, Const::to_bits))
            }
        };
        match if ty == lane { wanted } else { ty } {
            ty if ty.is_wide() => self.wide_literal(ty, bits),
            ty => Inst::of_bits(ty, bits as u64),
        }
    }

    /// The `i128` with these bits, or the vector with them in every lane.
    #[inline(never)]
    pub fn wide_literal(&mut self, ty: Ty, bits: u128) -> Inst {
        let lane = Const::from_bits(ty.lane(), bits).expect("a wide type is made of scalars");
        let Ok(packed) = match ty {
            Ty::I128 => Ok(lane.into()),
            _ => Packed::from_lanes::<Infallible>(ty, |_| Ok(lane)),
        };
        self.draft.body.constant(ty, packed.words())
    }

    fn out_of_range(&mut self, message: String, site: Site) {
        let report = Report::new(ErrorKind::OutOfRange, message);
        self.draft.record(report.note_site("at", &self.draft.body, site, None));
    }

    /// The bits of `value` as a `ty`. It is a mistake if it does not fit the sign, or with `None`
    /// either sign.
    pub fn fit(
        &mut self,
        what: &str,
        value: i128,
        ty: Ty,
        signed: Option<bool>,
        site: Site,
    ) -> u128 {
        let bits = ty.wrap_wide(value as u128);
        let fits = signed != Some(false) && ty.signed_wide(bits) == value
            || signed != Some(true) && u128::try_from(value) == Ok(bits);
        if !fits {
            self.misfit(what, value, ty, signed, site);
        }
        bits
    }

    #[cold]
    fn misfit(&mut self, what: &str, value: i128, ty: Ty, signed: Option<bool>, site: Site) {
        let (sign, (low, high)) = match (signed, ty.limits()) {
            (Some(false), (_, greatest)) => ('u', (0, greatest)),
            (Some(true), (least, greatest)) => ('i', (least, greatest / 2)),
            (None, limits) => ('i', limits),
        };
        let message = format!("the {what} {value} does not fit `{sign}{}`", ty.bits());
        let report = Report::new(ErrorKind::OutOfRange, message);
        let report = report.note_site("at", &self.draft.body, site, None);
        self.draft.record(report.help(format!("that type holds {low} to {high}")));
    }
}
