//! Patterns.

use super::atoms::literal;
use super::{Parser, bare, refuse};
use crate::ast::{Constant, Expr, Kind, Known, Pattern, PatternKind, Variant};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Lit, Pat, Result};

/// Where a pattern stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Binding,
    Arm,
}

fn constant(expr: Rust) -> Result<Box<Constant>> {
    let tokens = expr.to_token_stream();
    let (lit, minus) = match bare(expr) {
        Rust::Lit(expr) => (expr.lit, None),
        Rust::Unary(syn::ExprUnary { op: syn::UnOp::Neg(minus), expr, .. }) => match bare(*expr) {
            Rust::Lit(expr) => (expr.lit, Some(minus)),
            other => return Err(Error::new_spanned(other, "expected a literal")),
        },
        _ => return Ok(path_constant(tokens)),
    };
    let expr = literal(&lit, minus.as_ref())?;
    let value = match (&expr.kind, &lit) {
        (Kind::Int(value), _) => Known::Int(*value),
        (_, Lit::Byte(byte)) => Known::Int(byte.value().into()),
        (_, Lit::Int(int)) if !int.suffix().starts_with('f') => {
            let digits = format!("{}{}", minus.map_or("", |_| "-"), int.base10_digits());
            digits.parse().map_or(Known::Nothing, Known::Int)
        }
        (_, Lit::ByteStr(_)) => return refuse(lit, "slice patterns", "compare byte by byte"),
        _ => Known::NotInt,
    };
    Ok(Box::new(Constant { expr, tokens, value }))
}

fn path_constant(tokens: TokenStream) -> Box<Constant> {
    Box::new(Constant {
        expr: Expr::captured(&tokens, tokens.span()),
        tokens,
        value: Known::Nothing,
    })
}

/// The variant that `pattern` names, if it is `Ok(x)`, `Err(x)`, `Some(x)` or `None`.
pub(super) fn variant(pattern: &Pat) -> Option<Variant> {
    match pattern {
        Pat::Ident(syn::PatIdent { ident, subpat: None, .. }) if ident == "None" => {
            Some(Variant::None)
        }
        Pat::TupleStruct(tuple) if tuple.elems.len() == 1 => {
            [("Ok", Variant::Ok), ("Err", Variant::Err), ("Some", Variant::Some)]
                .into_iter()
                .find_map(|(name, variant)| tuple.path.is_ident(name).then_some(variant))
        }
        _ => None,
    }
}

impl Parser<'_> {
    /// A pattern that always matches, as `let`, `for` and parameters need.
    pub(super) fn binding(&mut self, pattern: Pat) -> Result<Pattern> {
        let pattern = self.pattern(pattern, Position::Binding)?;
        if pattern.is_refutable() {
            let message = "this pattern may not match\nhelp: use `match`";
            return Err(Error::new(pattern.span, message));
        }
        Ok(pattern)
    }

    /// In a `match`, a name that starts with a capital is a constant: the macro cannot look it up.
    pub(super) fn arm_pattern(&mut self, pattern: Pat) -> Result<Pattern> {
        self.pattern(pattern, Position::Arm)
    }

    fn pattern(&mut self, pattern: Pat, position: Position) -> Result<Pattern> {
        let mut span = pattern.span();
        let mut parts = |parts: &mut dyn Iterator<Item = Pat>| {
            parts.map(|part| self.pattern(part, position)).collect::<Result<Vec<_>>>()
        };
        if let Some(variant) = variant(&pattern) {
            let payload = match pattern {
                Pat::TupleStruct(tuple) => parts(&mut tuple.elems.into_iter())?.pop(),
                _ => None,
            };
            return Ok(Pattern {
                kind: PatternKind::Variant(variant, payload.map(Box::new)),
                span,
            });
        }
        let kind = match pattern {
            Pat::Wild(_) => PatternKind::Wild,
            Pat::Paren(inner) => return self.pattern(*inner.pat, position),
            Pat::Ident(syn::PatIdent { by_ref: Some(token), .. }) => {
                return refuse(token, "`ref` patterns", "borrow the value with `&`");
            }
            Pat::Ident(syn::PatIdent { ident, subpat: None, .. })
                if position == Position::Arm
                    && ident.unraw().to_string().starts_with(char::is_uppercase) =>
            {
                PatternKind::Equal(path_constant(ident.into_token_stream()))
            }
            Pat::Ident(binding) => {
                span = binding.ident.span();
                let inner = parts(&mut binding.subpat.map(|(_, inner)| *inner).into_iter())?.pop();
                let mutable = binding.mutability.is_some();
                PatternKind::Bind {
                    name: binding.ident,
                    mutable,
                    is_root: false,
                    inner: inner.map(Box::new),
                }
            }
            Pat::Reference(inner) => PatternKind::Deref(Box::new(self.binding(*inner.pat)?)),
            Pat::Type(typed) => {
                let inner = self.pattern(*typed.pat, position)?;
                span = inner.span;
                PatternKind::Typed(Box::new(inner), self.ty(*typed.ty)?)
            }
            Pat::Tuple(tuple) => PatternKind::Tuple(parts(&mut tuple.elems.into_iter())?),
            Pat::Slice(row) if position == Position::Binding => {
                PatternKind::Row(parts(&mut row.elems.into_iter())?)
            }
            Pat::Or(cases) => {
                let cases = parts(&mut cases.cases.into_iter())?;
                if let Some((name, _)) = cases.iter().flat_map(Pattern::names).next() {
                    return refuse(
                        name,
                        "bindings inside `|`",
                        "bind outside, as in `n @ (1 | 2)`",
                    );
                }
                PatternKind::Or(cases)
            }
            Pat::Lit(lit) => PatternKind::Equal(constant(Rust::Lit(lit))?),
            Pat::Path(path) => PatternKind::Equal(constant(Rust::Path(path))?),
            Pat::Range(range) => PatternKind::Range {
                low: range.start.map(|low| constant(*low)).transpose()?,
                high: range.end.map(|high| constant(*high)).transpose()?,
                inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            },
            Pat::Rest(_) => {
                return refuse(pattern, "`..` in patterns", "write `_` for each member");
            }
            Pat::Slice(_) => return refuse(pattern, "slice patterns", "test `len()`, and index"),
            Pat::Struct(_) | Pat::TupleStruct(_) => {
                let instead = "to take a Rust value apart while generating, add `#[host]`";
                return refuse(pattern, "enum or struct patterns", instead);
            }
            _ => return refuse(pattern, "such pattern", "use a literal, a range or a constant"),
        };
        Ok(Pattern { kind, span })
    }
}
