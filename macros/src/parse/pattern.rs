//! Patterns and types.

use super::expr::{captured, literal};
use super::{Parser, bare, refuse, within_limit};
use crate::ast::{Constant, Kind, Known, Pattern, PatternKind, Type};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Lit, Pat, Result};

/// Every name that a Rust pattern may bind. A few too many do no harm: they only hide the
/// fragment's own names from the checks.
pub(super) fn host_names(pattern: impl ToTokens) -> Vec<Ident> {
    let names = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => host_names(group.stream()),
        _ => Vec::new(),
    };
    pattern.into_token_stream().into_iter().flat_map(names).collect()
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
            Known::Int(int.base10_parse::<i128>()? * minus.map_or(1, |_| -1))
        }
        (_, Lit::ByteStr(_)) => return refuse(lit, "slice patterns", "compare byte by byte"),
        _ => Known::NotInt,
    };
    Ok(Box::new(Constant { expr, tokens, value }))
}

fn path_constant(tokens: TokenStream) -> Box<Constant> {
    Box::new(Constant { expr: captured(&tokens, tokens.span()), tokens, value: Known::Nothing })
}

impl Parser {
    /// A pattern that always matches, as `let`, `for` and parameters need.
    pub(super) fn binding(&mut self, pattern: Pat) -> Result<Pattern> {
        let pattern = self.pattern(pattern, false)?;
        if pattern.is_refutable() {
            let message = "this pattern may not match\nhelp: use `match`";
            return Err(Error::new(pattern.span, message));
        }
        Ok(pattern)
    }

    /// In a `match`, a name that starts with a capital is a constant: the macro cannot look it up.
    pub(super) fn pattern(&mut self, pattern: Pat, in_match: bool) -> Result<Pattern> {
        let mut span = pattern.span();
        let mut parts = |parts: &mut dyn Iterator<Item = Pat>| {
            parts.map(|part| self.pattern(part, in_match)).collect::<Result<Vec<_>>>()
        };
        let kind = match pattern {
            Pat::Wild(_) => PatternKind::Wild,
            Pat::Paren(inner) => return self.pattern(*inner.pat, in_match),
            Pat::Ident(syn::PatIdent { by_ref: Some(token), .. }) => {
                return refuse(token, "`ref` patterns", "borrow the value with `&`");
            }
            Pat::Ident(syn::PatIdent { ident, subpat: None, .. })
                if in_match && ident.to_string().starts_with(char::is_uppercase) =>
            {
                PatternKind::Equal(path_constant(ident.into_token_stream()))
            }
            Pat::Ident(binding) => {
                span = binding.ident.span();
                let inner = parts(&mut binding.subpat.map(|(_, inner)| *inner).into_iter())?.pop();
                let mutable = binding.mutability.is_some();
                PatternKind::Bind { name: binding.ident, mutable, inner: inner.map(Box::new) }
            }
            Pat::Reference(inner) => PatternKind::Deref(Box::new(self.binding(*inner.pat)?)),
            Pat::Type(typed) => {
                let inner = self.pattern(*typed.pat, in_match)?;
                span = inner.span;
                PatternKind::Typed(Box::new(inner), self.ty(*typed.ty)?)
            }
            Pat::Tuple(tuple) => PatternKind::Tuple(parts(&mut tuple.elems.into_iter())?),
            Pat::Slice(row) if !in_match => PatternKind::Row(parts(&mut row.elems.into_iter())?),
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

    fn ty(&mut self, ty: syn::Type) -> Result<Type> {
        match ty {
            syn::Type::Group(inner) => self.ty(*inner.elem),
            syn::Type::Tuple(tuple) => tuple
                .elems
                .into_iter()
                .map(|ty| self.ty(ty))
                .collect::<Result<_>>()
                .map(Type::Tuple),
            other => self.single_type(other).map(Type::One),
        }
    }

    /// The type of one value, where `fn(...)` is a pointer to a generated function.
    pub(super) fn single_type(&mut self, ty: syn::Type) -> Result<TokenStream> {
        match ty {
            syn::Type::Tuple(_) => refuse(ty, "tuples here", "pass each member on its own"),
            syn::Type::Array(_) => refuse(ty, "arrays as values", "take a reference or a slice"),
            syn::Type::FnPtr(function) => {
                within_limit(function.inputs.len(), "parameters", function.fn_token.span)?;
                let params = function.inputs.into_iter().map(|param| self.single_type(param.ty));
                let params = crate::ast::signature(params.collect::<Result<Vec<_>>>()?);
                let (result, krate) =
                    (self.result(function.output)?.unwrap_or(quote!(())), &self.krate);
                Ok(quote!(#krate::FnPtr<#params, #result>))
            }
            other => Ok(other.into_token_stream()),
        }
    }

    pub(super) fn result(&mut self, ty: syn::ReturnType) -> Result<Option<TokenStream>> {
        let syn::ReturnType::Type(_, ty) = ty else { return Ok(None) };
        match *ty {
            syn::Type::Infer(_) => Ok(None),
            syn::Type::Tuple(_) => Ok(Some(ty.into_token_stream())),
            syn::Type::Reference(_) => {
                refuse(ty, "way to return a reference", "return an index, or the value itself")
            }
            other => self.single_type(other).map(Some),
        }
    }
}
