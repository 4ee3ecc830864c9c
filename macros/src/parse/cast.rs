//! `as`, and the type that it gives to a literal.

use super::Parser;
use crate::ast::{Kind, Mode, Node};
use proc_macro2::TokenStream;
use syn::{Expr as Rust, Lit, Result, Stmt, Type, UnOp};

/// The hint for an unsuffixed literal that is the value of `expr`. Rust passes a cast's target
/// through `!`, `-`, parentheses and braces, and not into arms or the operands of other operators.
fn literal_hint(expr: &Rust) -> Option<fn(TokenStream) -> Mode> {
    match expr {
        Rust::Lit(expr) => match &expr.lit {
            Lit::Int(int) if int.suffix().is_empty() => Some(Mode::CastInteger),
            Lit::Float(float) if float.suffix().is_empty() => Some(Mode::CastFloat),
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

impl<'a> Parser<'a> {
    pub(super) fn cast(&mut self, cast: syn::ExprCast) -> Result<Node<'a>> {
        let (target, span) = (super::types::bare(*cast.ty), cast.as_token.span);
        let hint = literal_hint(&cast.expr).filter(|_| !matches!(target, Type::Infer(_)));
        let is_coercion = matches!(target, Type::FnPtr(_) | Type::Reference(_));
        let (value, ty) = (self.expr(*cast.expr)?, self.ty(target)?.tokens);
        if is_coercion {
            return Ok(self.ascribed(value, ty));
        }
        let value = self.taken_as(hint.map_or(Mode::Operand, |hint| hint(ty.clone())), value);
        Ok(self.node(Kind::Cast(value, ty), span))
    }
}
