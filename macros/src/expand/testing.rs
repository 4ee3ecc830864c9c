//! Whether a value matches the constants of a pattern, and the guard that follows.
//!
//! Rust tries the alternatives of `|` one after another, and runs a guard for each that matches.
//! Those here bind no names, so the runs differ in nothing: the guard is emitted once, in
//! a loop that counts them down.

use super::Expander;
use super::tokens::{build, call_with, code};
use crate::ast::{Constant, Effect, Evidence, Kind, Known, Node, Pattern, PatternKind};
use crate::check::may_write;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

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
        Known::Char(value) => Some(u32::from(value).into()),
        _ => None,
    };
    let (low, high) = match &pattern.kind {
        PatternKind::Equal(key) => (known(Some(key)), known(Some(key))),
        PatternKind::Range { low, high, inclusive } => (
            known(low.as_ref()),
            known(high.as_ref()).map(|end| end.saturating_sub((!inclusive).into())),
        ),
        _ => (None, None),
    };
    (low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX))
}

fn has_alternatives(pattern: &Pattern, such: impl Fn(&[&Pattern]) -> bool) -> bool {
    pattern.has(&|kind| matches!(kind, PatternKind::Or(cases) if such(cases)))
}

fn alternatives_may_overlap(pattern: &Pattern) -> bool {
    has_alternatives(pattern, |cases| {
        let mut ranges = Vec::from_iter(cases.iter().map(|case| bounds(case)));
        ranges.sort_unstable();
        ranges.array_windows().any(|[(_, end), (start, _)]| start <= end)
    })
}

/// Whether a second run of `expr` could be told from the first.
fn may_have_effects(expr: Node) -> bool {
    let writes = match &expr.kind {
        Kind::Op(op) => op.effect == Effect::Writes,
        Kind::Method(call) => may_write(call),
        _ => false,
    };
    writes || expr.operands().is_none_or(|operands| operands.into_iter().any(may_have_effects))
}

/// Whether a guard binds names, which its arm goes on to use.
fn binds(guard: Node) -> bool {
    match guard.kind {
        Kind::Logic(_, left, right) => binds(left) || binds(right),
        _ => matches!(guard.kind, Kind::Let(..)),
    }
}

/// `tests`, joined by a method of the builder.
pub(super) fn combined(method: &str, tests: Vec<TokenStream>, span: Span) -> TokenStream {
    let combined = build(method, code!(span => __test, __other), span);
    let mut tests = tests.into_iter();
    let first = tests.next();
    code!(span => { let __test = #first; #(let __other = #tests; let __test = #combined;)* __test })
}

impl<'a> Expander<'a, '_> {
    /// For a pattern that binds nothing and has no variants: statements, and then whether `on` matches,
    /// unless it always does.
    pub(super) fn leaf_test(
        &mut self,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        evidence: Evidence,
    ) -> (TokenStream, Option<TokenStream>) {
        let (span, mut tokens) = (pattern.span, TokenStream::new());
        // The constants of `1u8 | _` decide nothing, but they have a type and must fit it.
        if has_alternatives(pattern, |cases| !cases.iter().all(|case| case.is_refutable())) {
            let unused = self.ask(Question::HowOften, pattern, on, evidence);
            tokens.extend(code!(span => let _ = #unused;));
        }
        (tokens, self.ask(Question::Whether, pattern, on, evidence))
    }

    /// Statements that go on at `next` unless `guard` holds. `on` matches `pattern`.
    pub(super) fn guard(
        &mut self,
        guard: Node<'a>,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        next: &Ident,
    ) -> TokenStream {
        if !alternatives_may_overlap(pattern) || !may_have_effects(guard) || binds(guard) {
            return self.branch(guard, false, next);
        }
        let span = guard.span;
        let (holds, runs) = (
            self.fresh("holds", span),
            self.ask(Question::HowOften, pattern, on, Evidence::Nothing),
        );
        let (run, is_last) =
            (self.branch(guard, true, &holds), build("eq", code!(span => __counter, 1u64), span));
        let give_up = build("jump_if", code!(span => #is_last, #next, ()), span);
        let (trip, left) =
            (code!(span => #run #give_up;), build("sub", code!(span => __counter, 1u64), span));
        let tries = self.counted(&holds, code!(span => __runs), trip, left, span);
        code!(span => { let __runs = #runs; #tries; })
    }

    /// What any references that `on` is lead to.
    pub(super) fn matched_value(&self, on: &Ident, evidence: Evidence) -> TokenStream {
        match evidence {
            Evidence::Number | Evidence::NoReference => on.to_token_stream(),
            _ => self.follow(on.to_token_stream(), "view", on.span()),
        }
    }

    /// The answer for `on`, unless it is always `true`, or 1. Any variants in it are known to match.
    fn ask(
        &mut self,
        question: Question,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        evidence: Evidence,
    ) -> Option<TokenStream> {
        let counts = question == Question::HowOften;
        if !(pattern.is_refutable() || counts && has_alternatives(pattern, |_| true)) {
            return None;
        }
        let (span, parts) = (pattern.span, pattern.parts());
        let (all, any) = if counts { ("mul", "add") } else { ("and", "or") };
        let test = match &pattern.kind {
            PatternKind::Equal(_) | PatternKind::Range { .. } | PatternKind::Bytes(..)
                if counts =>
            {
                let test = self.ask(Question::Whether, pattern, on, evidence)?;
                let count = call_with(
                    code!(span => __b),
                    "cast",
                    &quote!(::<u64, _>),
                    code!(span => __test),
                    span,
                );
                return Some(code!(span => { let __test = #test; #count }));
            }
            PatternKind::Equal(Constant { tokens, value: Known::Nothing, .. })
                if tokens.to_string() == "None" =>
            {
                let is_none = self.pick(
                    code!(span => __constant),
                    "is_none",
                    code!(span => __b, __matched, __constant),
                    span,
                );
                code!(span => let __constant = &#tokens; #is_none)
            }
            PatternKind::Equal(Constant { tokens, value: Known::Nothing, .. }) => {
                self.ops("is_constant", code!(span => __matched, &#tokens), span)
            }
            PatternKind::Equal(constant) => self.compare("eq", constant),
            PatternKind::Bytes(_, bytes) => {
                let bytes = proc_macro2::Literal::byte_string(bytes);
                self.ops("is_bytes", code!(span => __matched, #bytes), span)
            }
            PatternKind::Range { low, high, inclusive } => {
                let ends = [("ge", low), (if *inclusive { "le" } else { "lt" }, high)];
                let tests = ends
                    .iter()
                    .filter_map(|(method, end)| Some(self.compare(method, end.as_ref()?)));
                combined("and", tests.collect(), span)
            }
            PatternKind::Or(_) | PatternKind::Bind(..) => {
                let once = || build("value", code!(span => 1u64), span);
                let tests = parts.iter().map(|part| self.ask(question, part, on, evidence));
                return Some(combined(
                    any,
                    tests.map(|test| test.unwrap_or_else(once)).collect(),
                    span,
                ));
            }
            _ => {
                let (taken, names) = self.parts(pattern, on, None);
                let tests =
                    Vec::from_iter(parts.iter().zip(&names).filter_map(|(part, name)| {
                        self.ask(question, part, name, Evidence::Nothing)
                    }));
                let all = (!tests.is_empty()).then(|| combined(all, tests, span))?;
                return Some(code!(span => { #taken #all }));
            }
        };
        let value = self.matched_value(on, evidence);
        Some(code!(span => { let __matched = #value; #test }))
    }

    fn compare(&mut self, method: &'static str, constant: &Constant<'a>) -> TokenStream {
        let (span, value) = (constant.expr.span, self.value(constant.expr));
        let test = self.ops(method, code!(span => __matched, __constant), span);
        code!(span => { let __constant = #value; #test })
    }
}
