//! `as`, and the type that it gives to a literal.

use super::Parser;
use crate::ast::{Expr, Hint, Method, Op};
use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::{Expr as Rust, Lit, Result, Stmt, Type, UnOp};

/// The hint for an unsuffixed literal that is the value of `expr`. Rust passes a cast's target
/// through `!`, `-`, parentheses and braces, and not into arms or the operands of other operators.
fn literal_hint(expr: &Rust) -> Option<fn(TokenStream) -> Hint> {
    match expr {
        Rust::Lit(expr) => match &expr.lit {
            Lit::Int(int) if int.suffix().is_empty() => Some(Hint::CastInteger),
            Lit::Float(float) if float.suffix().is_empty() => Some(Hint::CastFloat),
            _ => None,
        },
        Rust::Paren(syn::ExprParen { expr, .. })
        | Rust::Group(syn::ExprGroup { expr, .. })
        | Rust::Unary(syn::ExprUnary { op: UnOp::Neg(_) | UnOp::Not(_), expr, .. }) => {
            literal_hint(expr)
        }
        Rust::Block(syn::ExprBlock { block, .. })
        | Rust::Unsafe(syn::ExprUnsafe { block, .. })
        | Rust::Const(syn::ExprConst { block, .. }) => {
            match block.stmts.iter().rfind(|stmt| !matches!(stmt, Stmt::Item(_)))? {
                Stmt::Expr(tail, None) => literal_hint(tail),
                _ => None,
            }
        }
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn cast(&mut self, cast: syn::ExprCast) -> Result<Expr> {
        let (target, span) = (super::types::bare(*cast.ty), cast.as_token.span);
        let hint = literal_hint(&cast.expr).filter(|_| !matches!(target, Type::Infer(_)));
        let to_function = matches!(target, Type::FnPtr(_));
        let (mut value, ty) = (self.expr(*cast.expr)?, self.single_type(target)?);
        if to_function {
            return Ok(value.ascribed(ty));
        }
        let turbofish = quote_spanned!(span=> ::<#ty, _>);
        if let Some(hint) = hint {
            value = value.hinted(hint(ty));
        }
        Ok(Op { turbofish, ..Op::new(Method::Block("cast"), [value]) }.at(span))
    }
}
