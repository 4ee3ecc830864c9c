//! Control flow: `if`, `match`, loops, regions and jumps.

use super::pattern::variant;
use super::{Parser, attributes, refuse};
use crate::ast::{Arm, Exits, Expr, Header, Jump, Kind, Pattern, PatternKind};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr as Rust, Pat, Result};

fn exits(label: Option<syn::Label>) -> Exits {
    Exits { label: label.map(|label| label.name), ..Exits::default() }
}

fn is_let_of_variant(condition: &Rust) -> bool {
    matches!(condition, Rust::Let(test) if variant(&test.pat).is_some())
}

impl Parser<'_> {
    pub(super) fn control(&mut self, expr: Rust) -> Result<Expr> {
        let (kind, span) = match expr {
            Rust::Block(syn::ExprBlock { label: None, block, .. }) => return self.block(block),
            Rust::Block(region) => {
                let span = region.label.span();
                (Kind::Region(exits(region.label), Box::new(self.block(region.block)?)), span)
            }
            Rust::Unsafe(expr) => {
                let (braces, body) = (expr.block.brace_token.span.join(), self.block(expr.block)?);
                return Ok(self.inside_unsafe(expr.unsafe_token.span, braces, body));
            }
            Rust::If(chain) => return self.if_chain(chain),
            Rust::Match(expr) => {
                let scrutinee = Box::new(self.operand(*expr.expr)?);
                let arms = expr.arms.into_iter().map(|mut arm| {
                    attributes::no_attributes(&mut arm.attrs)?;
                    self.arm(arm.pat, *arm.body)
                });
                (Kind::Match(scrutinee, arms.collect::<Result<_>>()?), expr.match_token.span)
            }
            Rust::Loop(expr) => {
                (self.looping(expr.label, Header::Forever, expr.body)?, expr.loop_token.span)
            }
            Rust::While(expr) if is_let_of_variant(&expr.cond) => {
                let span = expr.while_token.span;
                let leave = Kind::Break(Jump::new(None), Box::new(Expr::unit(span)));
                let body = self.if_let(*expr.cond, expr.body, |_| Ok(Expr::new(leave, span)))?;
                (Kind::Loop(exits(expr.label), Box::new(Header::Forever), Box::new(body)), span)
            }
            Rust::While(expr) => {
                let header = Header::While(self.expr(*expr.cond)?);
                (self.looping(expr.label, header, expr.body)?, expr.while_token.span)
            }
            Rust::ForLoop(expr) => {
                let header = self.for_header(*expr.pat, *expr.expr)?;
                (self.looping(expr.label, header, expr.body)?, expr.for_token.span)
            }
            Rust::Break(expr) => {
                let span = expr.break_token.span;
                (Kind::Break(Jump::new(expr.label), self.or_unit(expr.expr, span)?), span)
            }
            Rust::Continue(expr) => {
                (Kind::Continue(Jump::new(expr.label)), expr.continue_token.span)
            }
            Rust::Return(expr) => {
                let span = expr.return_token.span;
                (Kind::Return(self.or_unit(expr.expr, span)?), span)
            }
            other => {
                return refuse(other, "such expression", "to run it while generating, use `host!`");
            }
        };
        Ok(Expr::new(kind, span))
    }

    fn or_unit(&mut self, value: Option<Box<Rust>>, span: Span) -> Result<Box<Expr>> {
        value.map_or(Ok(Box::new(Expr::unit(span))), |value| self.boxed(*value))
    }

    pub(super) fn looping(
        &mut self,
        label: Option<syn::Label>,
        header: Header,
        body: syn::Block,
    ) -> Result<Kind> {
        Ok(Kind::Loop(exits(label), Box::new(header), Box::new(self.block(body)?)))
    }

    /// The `match` that `if let` stands for.
    fn if_let(
        &mut self,
        condition: Rust,
        then: syn::Block,
        otherwise: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let Rust::Let(test) = condition else { return self.expr(condition) };
        let (span, scrutinee) = (test.let_token.span, Box::new(self.operand(*test.expr)?));
        let pattern = self.arm_pattern(*test.pat)?;
        let then = Arm { pattern, guard: None, body: self.block(then)? };
        let pattern = Pattern { kind: PatternKind::Wild, span };
        let otherwise = Arm { pattern, guard: None, body: otherwise(self)? };
        Ok(Expr::new(Kind::Match(scrutinee, vec![then, otherwise]), span))
    }

    fn if_chain(&mut self, mut link: syn::ExprIf) -> Result<Expr> {
        if is_let_of_variant(&link.cond) {
            let (rest, span) = (link.else_branch.map(|(_, rest)| rest), link.if_token.span);
            let otherwise = |parser: &mut Self| parser.or_unit(rest, span).map(|rest| *rest);
            return self.if_let(*link.cond, link.then_branch, otherwise);
        }
        let (span, mut clauses) = (link.if_token.span, Vec::new());
        let otherwise = loop {
            clauses.push((self.expr(*link.cond)?, self.block(link.then_branch)?));
            match link.else_branch.map(|(_, rest)| *rest) {
                Some(Rust::If(next)) if !is_let_of_variant(&next.cond) => link = next,
                last => break last.map(|last| self.boxed(last)).transpose()?,
            }
        };
        Ok(Expr::new(Kind::If(clauses, otherwise), span))
    }

    fn arm(&mut self, pattern: Pat, body: Rust) -> Result<Arm> {
        let (pattern, guard) = match pattern {
            Pat::Guard(guarded) => (*guarded.pat, Some(*guarded.guard)),
            other => (other, None),
        };
        let pattern = self.arm_pattern(pattern)?;
        Ok(Arm { pattern, guard: self.exprs(guard)?.pop(), body: self.expr(body)? })
    }
}
