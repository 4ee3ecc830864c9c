//! Literals and names, which expressions, places and patterns all have.

use super::{Parser, refuse};
use crate::ast::{Evidence, Host, Kind, Node};
use proc_macro2::{Literal, Span};
use quote::quote;
use syn::{Error, Lit, Result};

impl<'a> Parser<'a> {
    pub(super) fn literal(
        &mut self,
        lit: &Lit,
        minus: Option<&syn::Token![-]>,
    ) -> Result<Node<'a>> {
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
                        return Ok(self.captured(typed, int.span()));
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
            Lit::CStr(_) => {
                return refuse(lit, "C strings", "write a byte string that ends in `\\0`");
            }
            _ => {
                let constant = self.captured(quote!(#minus #lit), lit.span());
                if matches!(lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_)) {
                    constant.evidence.set(Evidence::Number);
                }
                return Ok(constant);
            }
        };
        Ok(self.node(kind, lit.span()))
    }

    pub(super) fn name_or_path(&mut self, path: syn::ExprPath) -> Node<'a> {
        match path.path.get_ident() {
            Some(name) if path.qself.is_none() => {
                self.node(Kind::Name(name.clone(), Default::default()), name.span())
            }
            _ => {
                let last = path.path.segments.last();
                let span = last.map_or(Span::call_site(), |last| last.ident.span());
                // A path names no variable.
                self.node(Kind::Host(Host { block: None, code: quote!(#path) }), span)
            }
        }
    }
}
