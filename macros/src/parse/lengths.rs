//! The length of `[value; length]`, which is Rust that runs while generating.

use super::{Parser, table};
use crate::ast::Length;
use proc_macro2::Ident;
use syn::Expr as Rust;
use syn::spanned::Spanned;

impl Parser<'_> {
    pub(super) fn length(&mut self, length: &Rust) -> Length {
        Length { tokens: self.rust(length), span: length.span(), names: operands(length) }
    }
}

/// The names that a length computes with. A name that is only passed to Rust is left out, since Rust
/// may take a handle.
fn operands(expr: &Rust) -> Vec<Ident> {
    match expr {
        Rust::Path(path) => path.path.get_ident().into_iter().cloned().collect(),
        Rust::Paren(syn::ExprParen { expr, .. })
        | Rust::Group(syn::ExprGroup { expr, .. })
        | Rust::Unary(syn::ExprUnary { expr, .. })
        | Rust::Cast(syn::ExprCast { expr, .. })
        | Rust::Field(syn::ExprField { base: expr, .. }) => operands(expr),
        Rust::Binary(syn::ExprBinary { left, right, .. })
        | Rust::Index(syn::ExprIndex { expr: left, index: right, .. }) => {
            [operands(left), operands(right)].concat()
        }
        Rust::MethodCall(call) if table::is_of_numbers_or_len(&call.method) => {
            [&*call.receiver].into_iter().chain(&call.args).flat_map(operands).collect()
        }
        _ => Vec::new(),
    }
}
