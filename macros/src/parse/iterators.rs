//! What a `for` runs over: a range or slices, and the adapters that need no state of their own.

use super::place::is_array;
use super::{Parser, bare, methods, refuse};
use crate::ast::{Header, Items, Method, Op, Range};
use syn::{Expr as Rust, Pat, Result};

enum Source {
    Range(Box<Range>),
    Items(Items),
}

impl Parser<'_> {
    pub(super) fn for_header(&mut self, pattern: Pat, source: Rust) -> Result<Header> {
        let pattern = self.binding(pattern)?;
        Ok(match self.source(source)? {
            Source::Range(range) => Header::Range(pattern, range),
            Source::Items(items) => Header::Items(pattern, items),
        })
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
            array if is_array(&array) => {
                let slice = Box::new(Items::Slice(self.array(array)?));
                return Ok(Source::Items(Items::Copied(slice)));
            }
            Rust::MethodCall(call) => call,
            other => {
                let slice = self.expr(other)?.through(Method::Ops("slice"));
                return Ok(Source::Items(Items::Slice(slice)));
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
}
