//! Control flow: `if`, `match`, loops, regions and jumps.

use super::methods::{characters, is_of_characters};
use super::{Parser, attributes, bare, peek, refuse};
use crate::ast::{Arm, Exits, Header, Jump, Kind, Logic, Node, PatternKind, Range};
use proc_macro2::Span;
use std::cell::Cell;
use syn::spanned::Spanned;
use syn::{BinOp, Expr as Rust, Pat, Result};

fn exits(label: Option<syn::Label>) -> Exits {
    Exits { label: label.map(|label| label.name), ..Exits::default() }
}

fn is_let_of_catch(condition: &Rust) -> bool {
    let Rust::Let(test) = condition else { return false };
    matches!(peek(&test.expr), Rust::Macro(call) if call.mac.path.segments.last().is_some_and(|last| last.ident == "catch"))
}

/// The parts of a range that is spelt out, with any `rev` and then any `step_by`.
fn spelt_range(expr: &Rust) -> Option<(&syn::ExprRange, bool, Option<&Rust>)> {
    match peek(expr) {
        Rust::Range(range) if range.start.is_some() => Some((range, false, None)),
        Rust::MethodCall(call) => match (spelt_range(&call.receiver)?, call.args.len()) {
            ((range, reversed, None), 0) if call.method == "rev" && range.end.is_some() => {
                Some((range, !reversed, None))
            }
            ((range, reversed, None), 1) if call.method == "step_by" && range.end.is_some() => {
                Some((range, reversed, call.args.first()))
            }
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Parser<'a> {
    pub(super) fn control(&mut self, expr: Rust) -> Result<Node<'a>> {
        let (kind, span) = match expr {
            Rust::Block(syn::ExprBlock { label: None, block, .. }) => return self.block(block),
            Rust::Block(region) => {
                let span = region.label.span();
                (Kind::Region(exits(region.label), self.block(region.block)?), span)
            }
            Rust::Unsafe(expr) => {
                let (braces, body) = (expr.block.brace_token.span.join(), self.block(expr.block)?);
                return Ok(self.inside_unsafe(expr.unsafe_token.span, braces, body));
            }
            Rust::If(chain) => return self.if_chain(chain),
            Rust::Match(expr) => {
                let scrutinee = self.expr(*expr.expr)?;
                let arms = expr.arms.into_iter().map(|mut arm| {
                    attributes::no_attributes(&mut arm.attrs)?;
                    self.arm(arm.pat, *arm.body)
                });
                let arms = arms.collect::<Result<_>>()?;
                (self.matching(scrutinee, arms), expr.match_token.span)
            }
            Rust::Loop(expr) => {
                return self.looping(expr.label, Header::Forever, expr.body, expr.loop_token.span);
            }
            Rust::While(expr) if is_let_of_catch(&expr.cond) => {
                let span = expr.while_token.span;
                let leave = self.node(Kind::Break(Jump::new(None), self.unit(span)), span);
                let body = self.if_let(*expr.cond, expr.body, |_| Ok(leave))?;
                (Kind::Loop(exits(expr.label), Header::Forever, body), span)
            }
            Rust::While(expr) => {
                let header = Header::While(self.condition(*expr.cond)?);
                return self.looping(expr.label, header, expr.body, expr.while_token.span);
            }
            Rust::ForLoop(expr) => {
                let header = self.for_header(*expr.pat, *expr.expr)?;
                return self.looping(expr.label, header, expr.body, expr.for_token.span);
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
                (Kind::Return(self.or_unit(expr.expr, span)?, Cell::default()), span)
            }
            other => {
                return refuse(other, "such expression", "to run it while generating, use `host!`");
            }
        };
        Ok(self.node(kind, span))
    }

    fn or_unit(&mut self, value: Option<Box<Rust>>, span: Span) -> Result<Node<'a>> {
        value.map_or(Ok(self.unit(span)), |value| self.expr(*value))
    }

    pub(super) fn looping(
        &mut self,
        label: Option<syn::Label>,
        header: Header<'a>,
        body: syn::Block,
        span: Span,
    ) -> Result<Node<'a>> {
        let body = self.block(body)?;
        Ok(self.node(Kind::Loop(exits(label), header, body), span))
    }

    fn for_header(&mut self, pattern: Pat, mut source: Rust) -> Result<Header<'a>> {
        let pattern = self.irrefutable(pattern)?;
        characters(&mut source);
        if let Some((range, reversed, step)) = spelt_range(&source)
            && !is_of_characters(range)
        {
            let [start, end, step] = [range.start.as_deref(), range.end.as_deref(), step]
                .map(|part| part.map(|part| self.operand(part.clone())).transpose());
            if let Some(start) = start? {
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                return Ok(Header::Range(
                    pattern,
                    Range { start, end: end?, inclusive, reversed, step: step? },
                ));
            }
        }
        let source = match bare(source) {
            Rust::Range(range) => {
                return refuse(range, "loops over a range with no start", "write `0..end`");
            }
            // Its length need not be a constant.
            array @ Rust::Repeat(_) => {
                syn::parse_quote_spanned!(array.span()=> #array.iter().copied())
            }
            other => other,
        };
        Ok(Header::Items(pattern, self.expr(source)?))
    }

    /// An expression in which `let` may stand.
    pub(super) fn condition(&mut self, condition: Rust) -> Result<Node<'a>> {
        let (kind, span) = match bare(condition) {
            Rust::Let(test) => {
                let (scrutinee, pattern) = (self.expr(*test.expr)?, self.refutable(*test.pat)?);
                let (scrutinee, patterns) = self.sized(scrutinee, vec![pattern]);
                (Kind::Let(patterns[0], scrutinee), test.let_token.span)
            }
            Rust::Binary(syn::ExprBinary { left, op: op @ BinOp::And(_), right, attrs })
                if attrs.is_empty() =>
            {
                (
                    Kind::Logic(Logic::And, self.condition(*left)?, self.condition(*right)?),
                    op.span(),
                )
            }
            other => return self.expr(other),
        };
        Ok(self.node(kind, span))
    }

    /// The `match` that `if let` stands for.
    fn if_let(
        &mut self,
        condition: Rust,
        then: syn::Block,
        otherwise: impl FnOnce(&mut Self) -> Result<Node<'a>>,
    ) -> Result<Node<'a>> {
        let Rust::Let(test) = condition else { return self.expr(condition) };
        let (span, scrutinee) = (test.let_token.span, self.expr(*test.expr)?);
        let then =
            Arm { pattern: self.refutable(*test.pat)?, guard: None, body: self.block(then)? };
        let pattern = self.tree.pattern(PatternKind::Wild, span);
        let otherwise = Arm { pattern, guard: None, body: otherwise(self)? };
        Ok(self.node(Kind::Match(scrutinee, vec![then, otherwise]), span))
    }

    fn if_chain(&mut self, mut link: syn::ExprIf) -> Result<Node<'a>> {
        if is_let_of_catch(&link.cond) {
            let (rest, span) = (link.else_branch.map(|(_, rest)| rest), link.if_token.span);
            return self.if_let(*link.cond, link.then_branch, |parser| parser.or_unit(rest, span));
        }
        let (span, mut clauses) = (link.if_token.span, Vec::new());
        let otherwise = loop {
            clauses.push((self.condition(*link.cond)?, self.block(link.then_branch)?));
            match link.else_branch.map(|(_, rest)| *rest) {
                Some(Rust::If(next)) if !is_let_of_catch(&next.cond) => link = next,
                last => break last.map(|last| self.expr(last)).transpose()?,
            }
        };
        Ok(self.node(Kind::If(clauses, otherwise), span))
    }

    fn arm(&mut self, pattern: Pat, body: Rust) -> Result<Arm<'a>> {
        let (pattern, guard) = match pattern {
            Pat::Guard(guarded) => (*guarded.pat, Some(*guarded.guard)),
            other => (other, None),
        };
        let (pattern, guard) =
            (self.refutable(pattern)?, guard.map(|guard| self.condition(guard)).transpose()?);
        Ok(Arm { pattern, guard, body: self.expr(body)? })
    }

    pub(super) fn matching(&self, scrutinee: Node<'a>, mut arms: Vec<Arm<'a>>) -> Kind<'a> {
        let (scrutinee, patterns) =
            self.sized(scrutinee, arms.iter().map(|arm| arm.pattern).collect());
        arms.iter_mut().zip(patterns).for_each(|(arm, pattern)| arm.pattern = pattern);
        Kind::Match(scrutinee, arms)
    }
}
