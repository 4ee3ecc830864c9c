//! Constants and the contents of data.
//!
//! Data is written as typed values, never as bytes, so it is always valid for its layout: a `bool`
//! is 0 or 1, a `char` or a tag is checked, and padding is zero.

use super::cursor::{Cursor, Parsed, Whole};
use super::lexer::{Position, Token};
use crate::error::{Error, ErrorKind};
use crate::ir::validity::is_valid;
use crate::ir::{Const, Layout, LayoutKind, TrapKind, Ty, VectorTy};
use crate::print::{ORDERINGS, plain_nan};
use std::sync::atomic::Ordering;

impl Cursor<'_> {
    pub fn constant(&mut self, ty: Ty) -> Parsed<Const> {
        let bits = if ty.is_scalar() { self.scalar(ty)? } else { 0 };
        Const::from_bits(ty, bits).ok_or_else(|| {
            let message = match ty {
                Ty::Vector(_) => format!("`{ty}` is not a scalar; read each of its lanes"),
                _ => format!("there is no constant of type `{ty}`"),
            };
            self.report(ErrorKind::TypeMismatch, self.at, message).into()
        })
    }

    /// The words of a constant vector or mask.
    pub fn vector(&mut self, vector: VectorTy) -> Parsed<Vec<u64>> {
        let (at, wanted) = (self.at, vector.lanes());
        if !self.is("[") {
            let report = self.unexpected(format!("the {wanted} lanes of `{vector}` in brackets"));
            return Err(report.help("`splat` puts one scalar in every lane").into());
        }
        let lanes = self.list(["[", "]"], |cursor| cursor.constant(vector.lane()))?;
        match Const::pack(&lanes) {
            Some((_, words)) if lanes.len() == wanted => Ok(words),
            _ => {
                let message = format!("`{vector}` takes {wanted} values, not {}", lanes.len());
                self.fail(ErrorKind::ArgumentCount, at, message)
            }
        }
    }

    /// The bits of a constant of the scalar type `ty`.
    fn scalar(&mut self, ty: Ty) -> Parsed<u128> {
        match ty {
            Ty::Bool if self.eat("true") => Ok(1),
            Ty::Bool if self.eat("false") => Ok(0),
            Ty::Bool => Err(self.unexpected("`true` or `false`").into()),
            Ty::F32 | Ty::F64 if self.eat("nan") => Ok(plain_nan(ty).into()),
            Ty::F32 | Ty::F64 if self.eat("bits") => self.in_parens(|cursor| cursor.bits(ty)),
            Ty::F32 | Ty::F64 => self.float(ty).map(u128::from),
            _ => self.bits(ty),
        }
    }

    pub fn bits(&mut self, ty: Ty) -> Parsed<u128> {
        let (at, value) = (self.at, self.whole()?);
        self.fit(value, ty, at)
    }

    /// The bits of `value`, which must fit `ty` as a signed or as an unsigned number.
    pub fn fit(&self, value: Whole, ty: Ty, at: Position) -> Parsed<u128> {
        let (least, greatest) = ty.limits();
        let (sign, limit) =
            if value.is_negative { ("-", least.unsigned_abs()) } else { ("", greatest) };
        if value.magnitude <= limit {
            return Ok(ty.wrap_wide(value.bits()));
        }
        let message = format!("{sign}{} does not fit `{ty}`", value.magnitude);
        let report = self.report(ErrorKind::OutOfRange, at, message);
        Err(report.help(format!("that type holds {least} to {greatest}")).into())
    }

    pub fn ordering(&mut self) -> Parsed<Ordering> {
        let found = ORDERINGS.iter().find(|named| self.eat(named.1));
        found.map(|named| named.0).ok_or_else(|| self.missing_ordering("an ordering"))
    }

    pub fn missing_ordering(&self, wanted: &str) -> Error {
        let names = ORDERINGS.map(|named| named.1).join(", ");
        self.unexpected(wanted).help(format!("the orderings are {names}")).into()
    }

    fn float(&mut self, ty: Ty) -> Parsed<u64> {
        let sign = u64::from(self.eat("-")) << (ty.bits() - 1);
        let text = match self.token {
            Token::Number(text) | Token::Word(text @ "inf") => text.replace('_', ""),
            _ => String::new(),
        };
        let parsed = match ty {
            Ty::F32 => text.parse().map(|x: f32| (x.to_bits().into(), x.is_finite())),
            _ => text.parse().map(|x: f64| (x.to_bits(), x.is_finite())),
        };
        let (bits, is_finite) = parsed.map_err(|_| self.unexpected("a float such as `1.5`"))?;
        if !is_finite && text != "inf" {
            return self.fail(
                ErrorKind::OutOfRange,
                self.at,
                format!("{text} does not fit `{ty}`"),
            );
        }
        self.advance();
        Ok(sign | bits)
    }

    pub fn trap_kind(&mut self) -> Parsed<TrapKind> {
        if self.eat("user") {
            return self.in_parens(|cursor| cursor.bounded("a trap's code")).map(TrapKind::User);
        }
        TrapKind::NAMED.iter().find(|named| self.eat(named.1)).map(|named| named.0).ok_or_else(
            || {
                let names = TrapKind::NAMED.map(|named| named.1).join(", ");
                self.unexpected("a kind of trap")
                    .help(format!("the kinds are {names} and user(N)"))
                    .into()
            },
        )
    }

    /// Puts a list of at most `len` elements in `bytes`, from `start` on, and counts them.
    pub fn elements(
        &mut self,
        element: Layout,
        len: u32,
        start: usize,
        bytes: &mut Vec<u8>,
    ) -> Parsed<usize> {
        let too_many = |cursor: &Self| {
            let message = format!("more elements are given than the length, {len}");
            cursor.fail(ErrorKind::OutOfRange, cursor.at, message)
        };
        if let (Token::Text(text), Some(Ty::I8)) = (&self.token, element.as_scalar()) {
            let count = text.len();
            if count > len as usize {
                too_many(self)?;
            }
            put(bytes, start, text.as_bytes());
            self.advance();
            return Ok(count);
        }
        let (mut places, size) = (0..len, element.size() as usize);
        let elements = self.list(["[", "]"], |cursor| match places.next() {
            Some(index) => cursor.contents(element, start + index as usize * size, bytes),
            None => too_many(cursor),
        });
        Ok(elements?.len())
    }

    /// Puts one whole value in `bytes`, at `start`. Only padding is left out of the text.
    fn contents(&mut self, layout: Layout, start: usize, bytes: &mut Vec<u8>) -> Parsed<()> {
        let (at, size) = (self.at, layout.size() as usize);
        let (given, wanted) = match layout.kind() {
            LayoutKind::Vector(vector) => {
                let (lane, lanes) = (Layout::scalar(vector.lane()), vector.lanes());
                let lane = lane.expect("a lane is a scalar");
                (self.elements(lane, lanes as u32, start, bytes)?, lanes)
            }
            LayoutKind::Scalar(ty) | LayoutKind::Atomic(ty) => {
                return self.leaf(layout, ty, start, bytes).map(drop);
            }
            LayoutKind::Char => return self.leaf(layout, Ty::I32, start, bytes).map(drop),
            LayoutKind::Opaque(_) => unreachable!("no data item holds one"),
            LayoutKind::Array(element, len) => {
                let given = self.elements(element, len, start, bytes)?;
                (given, if size == 0 { given } else { len as usize })
            }
            LayoutKind::Struct(fields) => (self.members(fields, start, bytes)?, fields.len()),
            LayoutKind::Enum { tag, .. } => {
                let variant = layout.variant_tagged(self.leaf(layout, tag, start, bytes)?);
                let fields = variant.map_or(&[][..], |variant| variant.fields());
                let given = self.is("{").then(|| self.members(fields, start, bytes));
                (given.transpose()?.unwrap_or(0), fields.len())
            }
        };
        if given != wanted {
            let message = format!("`{layout}` takes {wanted} values, not {given}");
            return self.fail(ErrorKind::ArgumentCount, at, message);
        }
        put(bytes, start + size, &[]);
        Ok(())
    }

    /// Puts the fields of a struct or a variant in `bytes`, and counts them.
    fn members(
        &mut self,
        fields: &[(u32, Layout)],
        start: usize,
        bytes: &mut Vec<u8>,
    ) -> Parsed<usize> {
        let mut places = fields.iter();
        let given = self.list(["{", "}"], |cursor| {
            let &(offset, field) = places.next().ok_or_else(|| cursor.unexpected("`}`"))?;
            cursor.contents(field, start + offset as usize, bytes)
        });
        Ok(given?.len())
    }

    /// Puts the `ty` that `layout` starts with in `bytes`, and gives its bits.
    fn leaf(&mut self, layout: Layout, ty: Ty, start: usize, bytes: &mut Vec<u8>) -> Parsed<u128> {
        let (at, bits) = (self.at, self.scalar(ty)?);
        if !is_valid(layout, bits) {
            let message = format!("{} is not a valid `{layout}`", ty.signed_wide(bits));
            return self.fail(ErrorKind::OutOfRange, at, message);
        }
        let own = &mut bits.to_le_bytes()[..ty.size().unwrap_or(0) as usize];
        if cfg!(target_endian = "big") {
            own.reverse();
        }
        put(bytes, start, own);
        Ok(bits)
    }
}

/// Writes `part` at `start`, after any zeros that it takes to get there.
fn put(bytes: &mut Vec<u8>, start: usize, part: &[u8]) {
    bytes.resize(bytes.len().max(start + part.len()), 0);
    bytes[start..][..part.len()].copy_from_slice(part);
}
