//! Whether a value matches a pattern, and the guard that follows.
//!
//! Rust tries the alternatives of `|` one after another, and runs a guard for each that matches.
//! Alternatives bind no names here, so those runs differ in nothing: the guard is emitted once, in
//! a loop that counts them down.

use super::Expander;
use super::tokens::{build, call_with, code};
use crate::ast::{Constant, Expr, Kind, Known, Method, Op, Pattern, PatternKind, Variant};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// What is asked about a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    /// A `bool`.
    Whether,
    /// The number of choices of alternatives that match, as a `u64`.
    HowOften,
}

/// The least and the greatest integer that `pattern` could match, as far as its text says.
fn bounds(pattern: &Pattern) -> (i128, i128) {
    let known = |end: Option<&Constant>| match end?.value {
        Known::Int(value) => Some(value),
        _ => None,
    };
    let (low, high) = match &pattern.kind {
        PatternKind::Equal(key) => (known(Some(key)), known(Some(key))),
        PatternKind::Range { low, high, inclusive } => (
            known(low.as_deref()),
            known(high.as_deref()).map(|end| end.saturating_sub((!inclusive).into())),
        ),
        _ => (None, None),
    };
    (low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX))
}

fn alternatives_may_overlap(pattern: &Pattern) -> bool {
    pattern.has_alternatives(&|cases| {
        let mut ranges = Vec::from_iter(cases.iter().map(bounds));
        ranges.sort_unstable();
        ranges.array_windows().any(|[(_, end), (start, _)]| start <= end)
    })
}

/// Whether a second run of `expr` could be told from the first.
fn may_have_effects(expr: &Expr) -> bool {
    let writes = matches!(
        expr.kind,
        Kind::Op(Op {
            method: Method::Unsafe("store") | Method::Writes(_) | Method::Chosen(_, "swap"),
            ..
        })
    );
    writes || expr.operands().is_none_or(|operands| operands.into_iter().any(may_have_effects))
}

impl Expander<'_> {
    /// Statements that go on at `next` unless `on` matches.
    pub(super) fn test(&mut self, pattern: &Pattern, on: &Ident, next: &Ident) -> TokenStream {
        let (span, mut tokens) = (pattern.span, TokenStream::new());
        // The constants of `1u8 | _` decide nothing, but they have a type and must fit it.
        if pattern.has_alternatives(&|cases| !cases.iter().all(Pattern::is_refutable)) {
            let unused = self.ask(Question::HowOften, pattern, on);
            tokens.extend(code!(span => let _ = #unused;));
        }
        if let Some(test) = self.ask(Question::Whether, pattern, on) {
            let jump = build("jump_unless", code!(span => __test, #next, ()), span);
            tokens.extend(code!(span => let __test = #test; #jump;));
        }
        tokens
    }

    /// Statements that go on at `next` unless `guard` holds. `on` matches `pattern`.
    pub(super) fn guard(
        &mut self,
        guard: &Expr,
        pattern: &Pattern,
        on: &Ident,
        next: &Ident,
    ) -> TokenStream {
        if !alternatives_may_overlap(pattern) || !may_have_effects(guard) {
            return self.branch(guard, false, next);
        }
        let span = guard.span;
        let (holds, runs) = (self.fresh("holds", span), self.ask(Question::HowOften, pattern, on));
        let (run, is_last) =
            (self.branch(guard, true, &holds), build("eq", code!(span => __counter, 1u64), span));
        let give_up = build("jump_if", code!(span => #is_last, #next, ()), span);
        let (trip, left) =
            (code!(span => #run #give_up;), build("sub", code!(span => __counter, 1u64), span));
        let tries = self.counted(&holds, code!(span => __runs), trip, left, span);
        code!(span => { let __runs = #runs; #tries; })
    }

    /// The answer for `on`, unless it is always `true`, or 1.
    fn ask(&mut self, question: Question, pattern: &Pattern, on: &Ident) -> Option<TokenStream> {
        let counts = question == Question::HowOften;
        if !(pattern.is_refutable() || counts && pattern.has_alternatives(&|_| true)) {
            return None;
        }
        let (span, parts) = (pattern.span, pattern.parts());
        let (all, any) = if counts { ("mul", "add") } else { ("and", "or") };
        let combine = |method, tests: Vec<TokenStream>| {
            let combined = build(method, code!(span => __test, __other), span);
            let mut tests = tests.into_iter();
            let first = tests.next();
            code!(span => { let __test = #first; #(let __other = #tests; let __test = #combined;)* __test })
        };
        let as_count = |test: TokenStream| {
            let types = quote!(::<u64, _>);
            let count = call_with(code!(span => __b), "cast", &types, code!(span => __test), span);
            code!(span => { let __test = #test; #count })
        };
        Some(match &pattern.kind {
            PatternKind::Equal(_) | PatternKind::Range { .. } if counts => {
                as_count(self.ask(Question::Whether, pattern, on)?)
            }
            PatternKind::Equal(constant) => self.compare(on, "eq", constant),
            PatternKind::Range { low, high, inclusive } => {
                let ends = [("ge", low), (if *inclusive { "le" } else { "lt" }, high)];
                let tests = ends
                    .iter()
                    .filter_map(|(method, end)| Some(self.compare(on, method, end.as_ref()?)));
                combine("and", tests.collect())
            }
            PatternKind::Variant(variant, payload) => {
                let mut own = match variant {
                    Variant::Ok => self.ops("is_ok", quote!(#on), span),
                    Variant::Err => self.ops("is_err", quote!(#on), span),
                    Variant::Some => self.ops("is_some", quote!(#on), span),
                    Variant::None => self.ops("matches_none", code!(span => #on, None), span),
                };
                if counts {
                    own = as_count(own);
                }
                let (name, value) =
                    (self.fresh("part", span), self.ops("payload", quote!(#on), span));
                let inner = payload.as_ref().and_then(|inner| self.ask(question, inner, &name));
                let inner = inner.map(|test| code!(span => { let #name = #value; #test }));
                combine(all, [own].into_iter().chain(inner).collect())
            }
            PatternKind::Tuple(_) => {
                let names: Vec<_> =
                    parts.iter().map(|part| self.fresh("part", part.span)).collect();
                let members = parts.iter().zip(&names);
                let tests = members.filter_map(|(part, name)| self.ask(question, part, name));
                let all = combine(all, tests.collect());
                code!(span => { let (#(#names,)*) = #on; #all })
            }
            _ => {
                let once = || build("value", code!(span => 1u64), span);
                let tests = parts.iter().map(|part| self.ask(question, part, on));
                combine(any, tests.map(|test| test.unwrap_or_else(once)).collect())
            }
        })
    }

    fn compare(&mut self, on: &Ident, method: &'static str, constant: &Constant) -> TokenStream {
        let (span, value) = (constant.expr.span, self.value(&constant.expr));
        let test = self.ops(method, code!(span => #on, __constant), span);
        code!(span => { let __constant = #value; #test })
    }
}
