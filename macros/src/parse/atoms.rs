//! Literals and names, which expressions, places and patterns all have.

use super::refuse;
use crate::ast::{Expr, Kind, Usage};
use proc_macro2::{Literal, Span};
use quote::quote;
use syn::{Error, Lit, Result};

pub(super) fn literal(lit: &Lit, minus: Option<&syn::Token![-]>) -> Result<Expr> {
    let sign = if minus.is_some() { "-" } else { "" };
    let kind = match lit {
        Lit::Int(int) if int.suffix().is_empty() => {
            let digits = format!("{sign}{}", int.base10_digits());
            match (digits.parse(), digits.parse()) {
                (Ok(value), _) => Kind::Int(value),
                // Only one type holds it.
                (_, Ok(value)) => {
                    let mut typed = Literal::u128_suffixed(value);
                    typed.set_span(int.span());
                    return Ok(Expr::captured(typed, int.span()));
                }
                _ => return Err(Error::new(int.span(), "this literal does not fit 128 bits")),
            }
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
