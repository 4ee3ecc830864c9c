//! Types, layouts and signatures. A layout recurses only as deep as one may nest.

use super::cursor::{Cursor, Parsed};
use super::lexer::Token;
use crate::error::ErrorKind;
use crate::ir::placement::place;
use crate::ir::{CSignature, CType, Layout, Signature, Ty, VectorTy};

pub(super) const PARENS: [&str; 2] = ["(", ")"];

impl Cursor<'_> {
    pub fn ty(&mut self) -> Parsed<Ty> {
        let [shared, mutable]: [fn(Layout) -> Ty; 2] = if self.eat("ref") {
            [Ty::Ref, Ty::RefMut]
        } else if self.eat("slice") {
            [Ty::Slice, Ty::SliceMut]
        } else if self.is("atomic") {
            let help = "an atomic is never a value: reach it through `ref atomic i32`, for example";
            return Err(self.unexpected("a type").help(help).into());
        } else if self.is("char") || self.is("enum") {
            let help =
                "only memory holds a `char` or an enum: `read` and `read_tag` give an integer";
            return Err(self.unexpected("a type").help(help).into());
        } else if self.eat("never") {
            return Ok(Ty::Never);
        } else {
            return self.plain_ty("a type");
        };
        let make = if self.eat("mut") { mutable } else { shared };
        self.layout().map(make)
    }

    /// A scalar, a vector or a mask.
    fn plain_ty(&mut self, wanted: &str) -> Parsed<Ty> {
        let word = if let Token::Word(word) = self.token { word } else { "" };
        let is_count = |text: &str| !text.is_empty() && text.bytes().all(|c| c.is_ascii_digit());
        let (name, count) = match word.split_once('x') {
            Some((lane, count)) if is_count(count) => (lane, Some(count)),
            _ => (word, None),
        };
        let scalar = match name {
            "bool" => Ty::Bool,
            "i8" => Ty::I8,
            "i16" => Ty::I16,
            "i32" => Ty::I32,
            "i64" => Ty::I64,
            "i128" => Ty::I128,
            "f32" => Ty::F32,
            "f64" => Ty::F64,
            "ptr" => Ty::Ptr,
            "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => {
                let signless = word.replace("size", "64").replacen('u', "i", 1);
                let help = format!("integers have no sign: write `{signless}`");
                return Err(self.unexpected(wanted).help(help).into());
            }
            _ => return Err(self.unexpected(wanted).into()),
        };
        let vector = |count: &str| Ty::vector(scalar, count.parse().ok()?);
        let Some(ty) = count.map_or(Some(scalar), vector) else {
            let message = format!("there is no vector type `{word}`");
            let report = self.report(ErrorKind::TypeMismatch, self.at, message);
            return Err(report.help(VectorTy::RULE).into());
        };
        self.advance();
        Ok(ty)
    }

    pub fn layout(&mut self) -> Parsed<Layout> {
        self.layout_at(0)
    }

    /// `[element; len]`, inside `depth` other layouts.
    pub fn array_parts(&mut self, depth: u32) -> Parsed<(Layout, u32)> {
        self.expect("[")?;
        let element = self.layout_at(depth)?;
        self.expect(";")?;
        let len = self.bounded("a length")?;
        self.expect("]").map(|()| (element, len))
    }

    fn layout_at(&mut self, depth: u32) -> Parsed<Layout> {
        let at = self.at;
        let made = if depth > Layout::MAX_DEPTH {
            return self.fail(ErrorKind::BadLayout, at, Layout::TOO_DEEP);
        } else if self.is("[") {
            let (element, len) = self.array_parts(depth + 1)?;
            Layout::array(element, len)
        } else if self.is("{") || self.is("align") || self.is("enum") {
            let stated = self.eat("align").then(|| self.in_parens(|c| c.bounded("an alignment")));
            let align = stated.transpose()?.unwrap_or(1);
            if self.eat("enum") {
                let tag = self.plain_ty("the integer type of the tag")?;
                let variants = self.list(["{", "}"], |cursor| cursor.variant(tag, depth))?;
                Layout::enum_of(tag, variants, align)
            } else {
                Layout::placed_structure(&self.fields(0, depth)?, align)
            }
        } else if self.eat("char") {
            Ok(Layout::char())
        } else if self.eat("opaque") {
            let Token::Text(name) = self.token.clone() else {
                return Err(self.unexpected("the name of a Rust type, in quotes").into());
            };
            self.advance();
            let (size, align) = self.in_parens(|cursor| {
                let size = cursor.bounded("a size")?;
                cursor.comma()?;
                Ok((size, cursor.bounded("an alignment")?))
            })?;
            Layout::opaque_named(&name, size, align)
        } else if self.eat("atomic") {
            Layout::atomic(self.plain_ty("an integer type, `bool` or `ptr`")?)
        } else {
            match self.plain_ty("a scalar type, a vector, an atomic, an array or a struct")? {
                Ty::Vector(vector) => Layout::vector(vector),
                scalar => Layout::scalar(scalar),
            }
        };
        made.or_else(|error| self.fail(ErrorKind::BadLayout, at, error.to_string()))
    }

    /// The fields of a struct or a variant, from offset `start` on.
    fn fields(&mut self, start: u32, depth: u32) -> Parsed<Vec<(u32, Layout)>> {
        let fields = self.list(["{", "}"], |cursor| {
            let field = cursor.layout_at(depth + 1)?;
            Ok((cursor.eat("at").then(|| cursor.bounded("an offset")).transpose()?, field))
        });
        Ok(place(start, fields?))
    }

    /// A discriminant, and any fields.
    fn variant(&mut self, tag: Ty, depth: u32) -> Parsed<(i128, Vec<(u32, Layout)>)> {
        let discriminant = self.bits(if tag.is_int() { tag } else { Ty::I128 })?.cast_signed();
        let fields = self.is("{").then(|| self.fields(tag.size().unwrap_or(0), depth));
        Ok((discriminant, fields.transpose()?.unwrap_or_default()))
    }

    /// What follows the parameters: nothing, `-> T` or `-> (T, U)`.
    pub fn results(&mut self) -> Parsed<Vec<Ty>> {
        match self.eat("->") {
            false => Ok(Vec::new()),
            true if self.is("(") => self.list(PARENS, Cursor::ty),
            true => Ok(vec![self.ty()?]),
        }
    }

    pub fn signature(&mut self) -> Parsed<Signature> {
        Ok(Signature::new(&self.list(PARENS, Cursor::ty)?, &self.results()?))
    }

    pub fn c_signature(&mut self) -> Parsed<CSignature> {
        let (mut params, mut fixed) = (Vec::new(), None);
        self.list(PARENS, |cursor| {
            if fixed.is_none() && cursor.eat("...") {
                fixed = Some(params.len());
            } else {
                params.push(cursor.c_type()?);
            }
            Ok(())
        })?;
        let result = self.eat("->").then(|| self.c_type()).transpose()?;
        Ok(match fixed {
            Some(fixed) => CSignature::variadic(&params[..fixed], &params[fixed..], result),
            None => CSignature::new(&params, result),
        })
    }

    fn c_type(&mut self) -> Parsed<CType> {
        if self.eat("u8") {
            Ok(CType::U8)
        } else if self.eat("u16") {
            Ok(CType::U16)
        } else if self.eat("struct") {
            self.layout().map(CType::Struct)
        } else {
            self.ty().map(CType::Scalar)
        }
    }
}
