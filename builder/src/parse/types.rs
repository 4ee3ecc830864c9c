//! Types, layouts and signatures. A layout recurses only as deep as one may nest.

use super::cursor::{Cursor, Parsed};
use super::lexer::Token;
use crate::error::ErrorKind;
use crate::ir::{CSignature, CType, Layout, Signature, Ty};

pub(super) const PARENS: [&str; 2] = ["(", ")"];

impl Cursor<'_> {
    pub fn ty(&mut self) -> Parsed<Ty> {
        let [shared, mutable]: [fn(Layout) -> Ty; 2] = if self.eat("ref") {
            [Ty::Ref, Ty::RefMut]
        } else if self.eat("slice") {
            [Ty::Slice, Ty::SliceMut]
        } else if self.eat("never") {
            return Ok(Ty::Never);
        } else {
            return self.scalar_ty("a type");
        };
        let make = if self.eat("mut") { mutable } else { shared };
        self.layout().map(make)
    }

    fn scalar_ty(&mut self, wanted: &str) -> Parsed<Ty> {
        let ty = match self.token {
            Token::Word("bool") => Ty::Bool,
            Token::Word("i8") => Ty::I8,
            Token::Word("i16") => Ty::I16,
            Token::Word("i32") => Ty::I32,
            Token::Word("i64") => Ty::I64,
            Token::Word("f32") => Ty::F32,
            Token::Word("f64") => Ty::F64,
            Token::Word("ptr") => Ty::Ptr,
            Token::Word("u8" | "u16" | "u32" | "u64" | "usize") => {
                let help = "integers have no sign: write `i8`, `i16`, `i32` or `i64`";
                return Err(self.unexpected(wanted).help(help).into());
            }
            _ => return Err(self.unexpected(wanted).into()),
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
        } else if self.is("{") || self.is("align") {
            let stated = self.eat("align").then(|| self.in_parens(|c| c.bounded("an alignment")));
            let align = stated.transpose()?.unwrap_or(1);
            let fields = self.list(["{", "}"], |cursor| cursor.layout_at(depth + 1))?;
            Layout::aligned_structure(&fields, align)
        } else {
            Layout::scalar(self.scalar_ty("a scalar type, an array or a struct")?)
        };
        made.or_else(|error| self.fail(ErrorKind::BadLayout, at, error.to_string()))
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
