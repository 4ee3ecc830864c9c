//! Patterns.

use super::{Parser, attributes, bare, refuse};
use crate::ast::{Borrow, Constant, Elements, Fields, Kind, Known, Node, Pattern, PatternKind};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Lit, Pat, Result};

/// Where a pattern stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Binding,
    Arm,
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        other => matches!(other, Pat::Rest(_)),
    }
}

impl<'a> Parser<'a> {
    /// A pattern that always matches, as `let`, `for` and parameters need. rustc checks one that has paths.
    pub(super) fn irrefutable(&mut self, pattern: Pat) -> Result<&'a Pattern<'a>> {
        let pattern = self.pattern(pattern, Position::Binding)?;
        if pattern.is_refutable() && !pattern.has_variants() {
            let message = "this pattern may not match\nhelp: use `match`, or `let ... else`";
            return Err(Error::new(pattern.span, message));
        }
        self.with_alternatives(pattern)
    }

    /// Here a name that starts with a capital is a constant: the macro cannot look it up.
    pub(super) fn refutable(&mut self, pattern: Pat) -> Result<&'a Pattern<'a>> {
        let pattern = self.pattern(pattern, Position::Arm)?;
        self.with_alternatives(pattern)
    }

    fn constant(&mut self, expr: Rust) -> Result<Constant<'a>> {
        let tokens = expr.to_token_stream();
        let (lit, minus) = match bare(expr) {
            Rust::Lit(expr) => (expr.lit, None),
            Rust::Unary(syn::ExprUnary { op: syn::UnOp::Neg(minus), expr, .. }) => {
                match bare(*expr) {
                    Rust::Lit(expr) => (expr.lit, Some(minus)),
                    other => return Err(Error::new_spanned(other, "expected a literal")),
                }
            }
            _ => return Ok(self.path_constant(tokens)),
        };
        let expr = self.literal(&lit, minus.as_ref())?;
        let value = match (&expr.kind, &lit) {
            (Kind::Int(value), _) => Known::Int(*value),
            (_, Lit::Byte(byte)) => Known::Int(byte.value().into()),
            (_, Lit::Char(character)) => Known::Char(character.value()),
            (_, Lit::Int(int)) if !int.suffix().starts_with('f') => {
                let digits = format!("{}{}", minus.map_or("", |_| "-"), int.base10_digits());
                digits.parse().map_or(Known::Nothing, Known::Int)
            }
            _ => Known::NotInt,
        };
        Ok(Constant { expr, tokens, value })
    }

    fn path_constant(&mut self, tokens: TokenStream) -> Constant<'a> {
        Constant { expr: self.captured(&tokens, tokens.span()), tokens, value: Known::Nothing }
    }

    fn patterns(
        &mut self,
        patterns: impl IntoIterator<Item = Pat>,
        position: Position,
    ) -> Result<Vec<&'a Pattern<'a>>> {
        patterns.into_iter().map(|part| self.pattern(part, position)).collect()
    }

    fn pattern(&mut self, pattern: Pat, position: Position) -> Result<&'a Pattern<'a>> {
        let mut span = pattern.span();
        let kind = match pattern {
            Pat::Wild(_) => PatternKind::Wild,
            Pat::Paren(inner) => return self.pattern(*inner.pat, position),
            Pat::Ident(syn::PatIdent { by_ref: Some(token), mutability: Some(_), .. }) => {
                return refuse(
                    token,
                    "`ref mut` patterns",
                    "match on a `&mut`, as in `match &mut x`",
                );
            }
            Pat::Ident(syn::PatIdent {
                ident,
                subpat: None,
                by_ref: None,
                mutability: None,
                ..
            }) if position == Position::Arm
                && ident.unraw().to_string().starts_with(char::is_uppercase) =>
            {
                PatternKind::Equal(self.path_constant(ident.into_token_stream()))
            }
            Pat::Ident(name) => {
                span = name.ident.span();
                let inner = name.subpat.map(|(_, inner)| *inner).filter(|inner| !is_rest(inner));
                let binding = self.tree.binding(name.ident.clone(), name.mutability.is_some());
                self.latest.insert(name.ident.to_string(), binding);
                PatternKind::Bind(
                    binding,
                    name.ident,
                    name.by_ref.is_some(),
                    self.patterns(inner, position)?.pop(),
                )
            }
            Pat::Reference(reference) if matches!(*reference.pat, Pat::Slice(_)) => {
                return self
                    .pattern(*reference.pat, position)
                    .map(|slice| self.reading_elements(slice));
            }
            Pat::Reference(syn::PatReference { and_token, mutability, pat, .. }) => {
                PatternKind::Deref(quote!(#and_token #mutability), self.pattern(*pat, position)?)
            }
            Pat::Type(typed) => {
                let inner = self.pattern(*typed.pat, position)?;
                span = inner.span;
                PatternKind::Typed(inner, self.ty(*typed.ty)?)
            }
            Pat::Tuple(tuple) => self.elements(Vec::from_iter(tuple.elems), false, position)?,
            Pat::Slice(slice) => self.elements(Vec::from_iter(slice.elems), true, position)?,
            Pat::Or(cases) => PatternKind::Or(self.patterns(cases.cases, position)?),
            Pat::Lit(lit) => match &lit.lit {
                Lit::ByteStr(bytes) => PatternKind::Bytes(lit.to_token_stream(), bytes.value()),
                Lit::Str(text) => {
                    PatternKind::Bytes(lit.to_token_stream(), text.value().into_bytes())
                }
                _ => PatternKind::Equal(self.constant(Rust::Lit(lit))?),
            },
            Pat::Path(path) => PatternKind::Equal(self.constant(Rust::Path(path))?),
            Pat::Range(range) => PatternKind::Range {
                low: range.start.map(|low| self.constant(*low)).transpose()?,
                high: range.end.map(|high| self.constant(*high)).transpose()?,
                inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            },
            Pat::TupleStruct(mut tuple) if tuple.qself.is_none() => {
                let has_rest =
                    tuple.elems.last().is_some_and(is_rest) && tuple.elems.pop().is_some();
                let parts = self.patterns(tuple.elems, position)?;
                let members = (0..parts.len()).map(syn::Member::from).collect();
                PatternKind::Fields(Fields {
                    path: tuple.path,
                    members,
                    parts,
                    has_braces: false,
                    has_rest,
                })
            }
            Pat::Struct(mut fields) if fields.qself.is_none() => {
                fields
                    .fields
                    .iter_mut()
                    .try_for_each(|field| attributes::no_attributes(&mut field.attrs))?;
                let (members, parts): (_, Vec<_>) =
                    fields.fields.into_iter().map(|field| (field.member, *field.pat)).unzip();
                let (parts, has_rest) = (self.patterns(parts, position)?, fields.rest.is_some());
                PatternKind::Fields(Fields {
                    path: fields.path,
                    members,
                    parts,
                    has_braces: true,
                    has_rest,
                })
            }
            Pat::Rest(_) => {
                return refuse(
                    pattern,
                    "`..` before a field",
                    "write `_` for each field that it stands for",
                );
            }
            _ => return refuse(pattern, "such pattern", "use a literal, a range or a constant"),
        };
        Ok(self.tree.pattern(kind, span))
    }

    fn elements(
        &mut self,
        mut parts: Vec<Pat>,
        is_slice: bool,
        position: Position,
    ) -> Result<PatternKind<'a>> {
        let rest =
            parts.iter().position(is_rest).map(|at| (at, matches!(parts[at], Pat::Ident(_))));
        if let Some((at, false)) = rest {
            parts.remove(at);
        }
        Ok(PatternKind::Elements(Elements {
            is_slice,
            parts: self.patterns(parts, position)?,
            rest,
        }))
    }

    /// A slice is no value, so where slice patterns meet `*xs` or `xs[a..b]`, that is borrowed, and each
    /// element is read.
    pub(super) fn sized(
        &self,
        scrutinee: Node<'a>,
        patterns: Vec<&'a Pattern<'a>>,
    ) -> (Node<'a>, Vec<&'a Pattern<'a>>) {
        fn is_slice(pattern: &Pattern) -> bool {
            match &pattern.kind {
                PatternKind::Alternatives(cases) => cases.iter().any(|case| is_slice(case)),
                other => matches!(other, PatternKind::Elements(Elements { is_slice: true, .. })),
            }
        }
        if !matches!(scrutinee.kind, Kind::Deref(_) | Kind::Slice(..))
            || !patterns.iter().any(|it| is_slice(it))
        {
            return (scrutinee, patterns);
        }
        let borrowed = self.node(Kind::Borrow(Borrow::Shared, scrutinee), scrutinee.span);
        (borrowed, patterns.into_iter().map(|pattern| self.reading_elements(pattern)).collect())
    }

    /// A slice pattern that binds copies of the elements of a borrowed slice.
    fn reading_elements(&self, pattern: &'a Pattern<'a>) -> &'a Pattern<'a> {
        let read = |(at, &part): (usize, &&'a Pattern<'a>), rest| match &part.kind {
            PatternKind::Bind(binding, name, true, inner) => self
                .tree
                .pattern(PatternKind::Bind(binding, name.clone(), false, *inner), part.span),
            _ if rest == Some((at, true)) => part,
            _ => self.tree.pattern(PatternKind::Deref(TokenStream::new(), part), part.span),
        };
        let kind = match &pattern.kind {
            PatternKind::Alternatives(cases) => PatternKind::Alternatives(
                cases.iter().map(|case| self.reading_elements(case)).collect(),
            ),
            PatternKind::Elements(list) => {
                let parts =
                    list.parts.iter().enumerate().map(|part| read(part, list.rest)).collect();
                PatternKind::Elements(Elements { parts, ..*list })
            }
            _ => return pattern,
        };
        self.tree.pattern(kind, pattern.span)
    }
}
