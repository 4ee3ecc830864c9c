//! Literals and names, which expressions, places and patterns all have.

use super::refuse;
use crate::ast::{Expr, Kind, Usage};
use proc_macro2::Span;
use quote::quote;
use syn::{Error, Lit, Result};

pub(super) fn literal(lit: &Lit, minus: Option<&syn::Token![-]>) -> Result<Expr> {
    let sign = if minus.is_some() { "-" } else { "" };
    let kind = match lit {
        Lit::Int(int) if int.suffix().is_empty() => {
            let value = format!("{sign}{}", int.base10_digits()).parse();
            let fits = |value: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(value);
            let too_large = || Error::new(int.span(), "this literal does not fit 64 bits");
            Kind::Int(value.ok().filter(fits).ok_or_else(too_large)?)
        }
        Lit::Float(float) if float.suffix().is_empty() => {
            if float.base10_parse::<f64>()?.is_infinite() {
                return Err(Error::new(float.span(), "this literal does not fit `f64`"));
            }
            Kind::Float(format!("{sign}{}", float.base10_digits()))
        }
        Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_) | Lit::ByteStr(_) => {
            return Ok(Expr::captured(quote!(#minus #lit), lit.span()));
        }
        Lit::Char(_) => return refuse(lit, "`char`", "write a byte, as in `b'a'`"),
        _ => return refuse(lit, "strings", "write a byte string, as in `b\"text\"`: a `&[u8]`"),
    };
    Ok(Expr::new(kind, lit.span()))
}

pub(super) fn name_or_path(path: syn::ExprPath, usage: Usage) -> Expr {
    match path.path.get_ident() {
        Some(name) if path.qself.is_none() => {
            Expr::new(Kind::Name(name.clone(), usage), name.span())
        }
        _ => {
            let last =
                path.path.segments.last().map_or(Span::call_site(), |last| last.ident.span());
            Expr::captured(path, last)
        }
    }
}
