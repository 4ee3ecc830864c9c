//! Places: what is read, assigned, borrowed or indexed.

use super::{Parser, bare, refuse};
use crate::ast::{Borrow, Kind, Node, Target};
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Result};

/// Whether this is `self.a.b`, which can only be a Rust value.
fn is_of_self(expr: &Rust) -> bool {
    match expr {
        Rust::Field(field) => is_of_self(&field.base),
        Rust::Path(path) => path.path.is_ident("self"),
        _ => false,
    }
}

impl<'a> Parser<'a> {
    /// The value of a field or an element.
    pub(super) fn read(&mut self, expr: Rust) -> Result<Node<'a>> {
        match expr {
            Rust::Field(ref field) if is_of_self(&expr) => {
                Ok(self.captured(&expr, field.member.span()))
            }
            Rust::Field(field) => {
                let (span, base) = (field.member.span(), self.expr(*field.base)?);
                Ok(self.node(Kind::Field(base, field.member), span))
            }
            Rust::Index(index) => self.index(index),
            other => self.expr(other),
        }
    }

    fn index(&mut self, index: syn::ExprIndex) -> Result<Node<'a>> {
        let (span, base) = (index.bracket_token.span.join(), self.expr(*index.expr)?);
        let kind = match bare(*index.index) {
            Rust::Range(range) => {
                let start = range
                    .start
                    .map_or(Ok(self.node(Kind::Int(0), span)), |start| self.expr(*start))?;
                let end = range.end.map(|end| self.expr(*end)).transpose()?;
                Kind::Slice(base, start, end, matches!(range.limits, syn::RangeLimits::Closed(_)))
            }
            at => Kind::Index(base, self.expr(at)?),
        };
        Ok(self.node(kind, span))
    }

    /// `&place`, `&mut place`, `&raw const place` or `&raw mut place`.
    pub(super) fn borrow(&mut self, expr: Rust) -> Result<Node<'a>> {
        let (borrow, span, place) = match expr {
            Rust::Reference(syn::ExprReference { and_token, mutability, expr, .. }) => (
                mutability.map_or(Borrow::Shared, |_| Borrow::Unique),
                and_token.span,
                self.expr(*expr)?,
            ),
            Rust::RawAddr(syn::ExprRawAddr { and_token, mutability, expr, .. }) => {
                let place = self.expr((*expr).clone())?;
                if !place.is_place() {
                    let instead =
                        "take that of an element or a field, or call `as_ptr()` on an array";
                    return refuse(expr, "address for a variable", instead);
                }
                let is_mut = matches!(mutability, syn::PointerMutability::Mut(_));
                (if is_mut { Borrow::RawMut } else { Borrow::RawConst }, and_token.span, place)
            }
            other => return self.expr(other),
        };
        Ok(self.node(Kind::Borrow(borrow, place), span))
    }

    /// The left side of `=`.
    pub(super) fn target(&mut self, expr: Rust) -> Result<Target<'a>> {
        match bare(expr) {
            Rust::Infer(_) => Ok(Target::Ignore),
            Rust::Tuple(tuple) => {
                let targets = tuple.elems.into_iter().map(|target| self.target(target));
                targets.collect::<Result<_>>().map(Target::Tuple)
            }
            other @ (Rust::Array(_) | Rust::Struct(_)) => refuse(
                other,
                "assignments that take an array or a struct apart",
                "assign a tuple, as in `(a, b) = (b, a)`, or take it apart with `let`",
            ),
            other => self.single_target(other).map(Target::One),
        }
    }

    /// The left side of `+=`.
    pub(super) fn single_target(&mut self, expr: Rust) -> Result<Node<'a>> {
        let span = expr.span();
        let target = self.expr(expr)?;
        if target.is_place() || matches!(target.kind, Kind::Name(..) | Kind::Host(_)) {
            return Ok(target);
        }
        let help = "assign to a variable, an element, a field or `*reference`";
        Err(Error::new(span, format!("this cannot be assigned to\nhelp: {help}")))
    }
}
