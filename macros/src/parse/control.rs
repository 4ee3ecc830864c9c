//! Control flow, of the generated code and of the generator.

use super::expr::operand;
use super::pattern::host_names;
use super::{Parser, bare, methods, refuse, stmt};
use crate::ast::{
    Arm, Exits, Expr, Header, HostArm, Items, Jump, Kind, LabelId, Method, Op, Range,
};
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr as Rust, Lifetime, Pat, Result};

pub(super) fn jump(label: Option<Lifetime>) -> Jump {
    Jump { label, target: LabelId::default() }
}

fn exits(label: Option<syn::Label>) -> Exits {
    Exits { label: label.map(|label| label.name), ..Exits::default() }
}

/// The names that the `let`s of a Rust condition bind.
fn condition_names(condition: &Rust) -> Vec<Ident> {
    match condition {
        Rust::Let(binding) => host_names(&binding.pat),
        Rust::Binary(chain) => {
            [&chain.left, &chain.right].map(|side| condition_names(side)).concat()
        }
        _ => Vec::new(),
    }
}

/// What a `for` runs over.
enum Source {
    Range(Box<Range>),
    Items(Items),
}

impl Parser {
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
                let scrutinee = Box::new(operand(self.expr(*expr.expr)?));
                let arms = expr.arms.into_iter().map(|mut arm| {
                    stmt::no_attributes(&mut arm.attrs)?;
                    self.arm(arm.pat, *arm.body)
                });
                (Kind::Match(scrutinee, arms.collect::<Result<_>>()?), expr.match_token.span)
            }
            Rust::Loop(expr) => {
                (self.looping(expr.label, Header::Forever, expr.body)?, expr.loop_token.span)
            }
            Rust::While(expr) => {
                let header = Header::While(self.expr(*expr.cond)?);
                (self.looping(expr.label, header, expr.body)?, expr.while_token.span)
            }
            Rust::ForLoop(expr) => {
                let pattern = self.binding(*expr.pat)?;
                let header = match self.source(*expr.expr)? {
                    Source::Range(range) => Header::Range(pattern, range),
                    Source::Items(items) => Header::Items(pattern, items),
                };
                (self.looping(expr.label, header, expr.body)?, expr.for_token.span)
            }
            Rust::Break(expr) => {
                let span = expr.break_token.span;
                (Kind::Break(jump(expr.label), self.or_unit(expr.expr, span)?), span)
            }
            Rust::Continue(expr) => (Kind::Continue(jump(expr.label)), expr.continue_token.span),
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

    fn looping(
        &mut self,
        label: Option<syn::Label>,
        header: Header,
        body: syn::Block,
    ) -> Result<Kind> {
        Ok(Kind::Loop(exits(label), Box::new(header), Box::new(self.block(body)?)))
    }

    fn if_chain(&mut self, mut link: syn::ExprIf) -> Result<Expr> {
        let (span, mut clauses) = (link.if_token.span, Vec::new());
        let otherwise = loop {
            clauses.push((self.expr(*link.cond)?, self.block(link.then_branch)?));
            match link.else_branch.map(|(_, rest)| *rest) {
                Some(Rust::If(next)) => link = next,
                last => break last.map(|last| self.boxed(last)).transpose()?,
            }
        };
        Ok(Expr::new(Kind::If(clauses, otherwise), span))
    }

    pub(super) fn arm(&mut self, pattern: Pat, body: Rust) -> Result<Arm> {
        let (pattern, guard) = match pattern {
            Pat::Guard(guarded) => (*guarded.pat, Some(*guarded.guard)),
            other => (other, None),
        };
        let pattern = self.pattern(pattern, true)?;
        Ok(Arm { pattern, guard: self.exprs(guard)?.pop(), body: self.expr(body)? })
    }

    fn source(&mut self, expr: Rust) -> Result<Source> {
        let call = match bare(expr) {
            Rust::Range(range) => {
                let Some(start) = range.start else {
                    return refuse(range, "loops over a range with no start", "write `0..end`");
                };
                let (start, end) =
                    (self.expr(*start)?, self.exprs(range.end.map(|end| *end))?.pop());
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                let range = Range { start, end, inclusive, reversed: false, step: None };
                return Ok(Source::Range(Box::new(range)));
            }
            Rust::MethodCall(call) => call,
            array @ (Rust::Array(_) | Rust::Repeat(_)) => {
                let slice = Box::new(Items::Slice(self.array(array)?));
                return Ok(Source::Items(Items::Copied(slice)));
            }
            other => {
                let slice = self.expr(other)?;
                let span = slice.span;
                return Ok(Source::Items(Items::Slice(
                    Op::new(Method::Ops("slice"), [slice]).at(span),
                )));
            }
        };
        let (name, span) = (call.method.to_string(), call.method.span());
        let borrow = match name.as_str() {
            "iter" => Method::Block("as_shared"),
            "iter_mut" => Method::Ops("borrow_mut"),
            _ => return self.adapter(call),
        };
        methods::arguments(&call.method, 0, call.args.len())?;
        Ok(Source::Items(Items::Slice(Op::new(borrow, [self.slice(*call.receiver)?]).at(span))))
    }

    fn adapter(&mut self, call: syn::ExprMethodCall) -> Result<Source> {
        let (name, given) = (call.method.to_string(), call.args.len());
        let unknown = || {
            let instead = "a range takes `rev` and then `step_by`; a slice takes `iter`, `iter_mut`, \
                `copied`, `enumerate`, `rev` and `zip`; `#[host] for` takes any Rust iterator";
            refuse(&call.method, &format!("`{name}` on this iterator"), instead)
        };
        let inner = self.source(*call.receiver)?;
        let items = match (inner, name.as_str(), call.args.into_iter().next(), given) {
            (Source::Range(mut range), "rev", _, 0)
                if range.step.is_none() && range.end.is_some() =>
            {
                range.reversed ^= true;
                return Ok(Source::Range(range));
            }
            (Source::Range(mut range), "step_by", Some(step), 1)
                if range.step.is_none() && range.end.is_some() =>
            {
                range.step = Some(self.expr(step)?);
                return Ok(Source::Range(range));
            }
            (Source::Items(items), "copied" | "cloned", _, 0) => Items::Copied(Box::new(items)),
            (Source::Items(items), "enumerate", _, 0) => Items::Enumerate(Box::new(items)),
            (Source::Items(items), "rev", _, 0) => Items::Rev(Box::new(items)),
            (Source::Items(items), "zip", Some(other), 1) => match self.source(other)? {
                Source::Items(other) => Items::Zip(Box::new(items), Box::new(other)),
                Source::Range(_) => return unknown(),
            },
            _ => return unknown(),
        };
        Ok(Source::Items(items))
    }

    /// An `if`, `match` or `for` under `#[host]`. Its head is Rust, and its bodies are generated.
    pub(super) fn host_construct(&mut self, expr: Rust) -> Result<Expr> {
        match expr {
            Rust::If(chain) => self.host_if(chain),
            Rust::Match(expr) => {
                let arms = expr.arms.into_iter().map(|syn::Arm { attrs, pat, body, .. }| {
                    let names = match &pat {
                        Pat::Guard(guarded) => host_names(&guarded.pat),
                        plain => host_names(plain),
                    };
                    Ok(HostArm { head: quote!(#(#attrs)* #pat), names, body: self.expr(*body)? })
                });
                let (arms, keyword, scrutinee) =
                    (arms.collect::<Result<_>>()?, expr.match_token, expr.expr);
                Ok(Expr::new(Kind::HostMatch(quote!(#keyword #scrutinee), arms), keyword.span))
            }
            Rust::ForLoop(syn::ExprForLoop {
                label, for_token, pat, in_token, expr, body, ..
            }) => {
                let header = Header::Host(quote!(#for_token #pat #in_token #expr), host_names(pat));
                Ok(Expr::new(self.looping(label, header, body)?, for_token.span))
            }
            other => self.expr(other),
        }
    }

    fn host_if(&mut self, mut link: syn::ExprIf) -> Result<Expr> {
        let (span, mut arms, mut head) = (link.if_token.span, Vec::new(), quote!());
        let body = loop {
            link.if_token.to_tokens(&mut head);
            link.cond.to_tokens(&mut head);
            let (names, body) = (condition_names(&link.cond), self.block(link.then_branch)?);
            arms.push(HostArm { head: std::mem::replace(&mut head, quote!(else)), names, body });
            match link.else_branch.map(|(_, rest)| *rest) {
                Some(Rust::If(next)) => link = next,
                Some(last) => break self.expr(last)?,
                None => break Expr::new(Kind::Block(Vec::new(), None), span),
            }
        };
        arms.push(HostArm { head, names: Vec::new(), body });
        Ok(Expr::new(Kind::HostIf(arms), span))
    }
}
