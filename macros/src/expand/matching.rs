//! `match`. A run of arms that have only keys or variants is one switch, and any other arm is a test.

use super::Expander;
use super::aggregates::variant;
use super::control::{Gives, Join};
use super::tokens::{call, call_with, code};
use crate::ast::{Arm, Constant, Evidence, Kind, Known, Node, Pattern, PatternKind, Role};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// A range with more keys than this is two comparisons. All the bytes fit.
const WIDEST_CASE: i128 = 256;
/// With fewer alternatives than this, comparisons are as good as a switch.
const FEWEST_CASES: usize = 3;

/// One alternative of an arm that a switch can take.
#[derive(Clone, Copy)]
enum Case<'p, 'a> {
    /// A range of keys: its ends, and how many to leave out at the top.
    Keys(&'p Constant<'a>, &'p Constant<'a>, i128),
    Variant(&'p syn::Path),
}

/// Those of `pattern`, if a switch can take them all.
fn cases<'p, 'a>(pattern: &'p Pattern<'a>) -> Option<Vec<Case<'p, 'a>>> {
    match &pattern.kind {
        PatternKind::Equal(key) if !matches!(key.value, Known::NotInt) => {
            Some(vec![Case::Keys(key, key, 0)])
        }
        PatternKind::Range { low: Some(low), high: Some(high), inclusive } => {
            let width = match (low.value, high.value) {
                (Known::Int(from), Known::Int(to)) => to.saturating_sub(from),
                (Known::Char(from), Known::Char(to)) if *inclusive => to as i128 - from as i128,
                _ => return None,
            };
            (width < WIDEST_CASE).then(|| vec![Case::Keys(low, high, i128::from(!inclusive))])
        }
        PatternKind::Fields(fields) if !fields.parts.iter().any(|part| part.is_refutable()) => {
            Some(vec![Case::Variant(&fields.path)])
        }
        PatternKind::Bind(.., Some(inner)) => cases(inner),
        PatternKind::Alternatives(_) if !pattern.bindings().is_empty() => None,
        PatternKind::Or(all) | PatternKind::Alternatives(all) => {
            all.iter().map(|case| cases(case)).collect::<Option<Vec<_>>>().map(|all| all.concat())
        }
        _ => None,
    }
}

fn arm_cases<'p, 'a>(arm: &'p Arm<'a>) -> Option<Vec<Case<'p, 'a>>> {
    cases(arm.pattern).filter(|_| arm.guard.is_none())
}

/// Whether `match x` is to read `x`, which a `for` has bound and may be a reference. Its names are then numbers.
fn reads_item(scrutinee: Node, arms: &[Arm]) -> bool {
    let wants_reference = |kind: &PatternKind| match kind {
        PatternKind::Bind(binding, ..) => binding.uses.get().dereferenced,
        other => matches!(
            other,
            PatternKind::Deref(..) | PatternKind::Elements(_) | PatternKind::Fields(_)
        ),
    };
    scrutinee.binding().is_some_and(|binding| matches!(binding.role.get(), Role::Item(_)))
        && !arms.iter().any(|arm| arm.pattern.has(&wants_reference))
}

impl<'a> Expander<'a, '_> {
    pub(super) fn match_(
        &mut self,
        scrutinee: Node<'a>,
        arms: &[Arm<'a>],
        expr: Node<'a>,
    ) -> TokenStream {
        let (span, on) = (expr.span, self.fresh("on", scrutinee.span));
        let join = Join { label: self.fresh("join", span), gives: Gives::of(expr) };
        // A guard could change a place that later arms go on to read.
        let (value, evidence) = match reads_item(scrutinee, arms) {
            true => (self.operand(scrutinee), Evidence::NoReference),
            false if arms.iter().any(|arm| arm.guard.is_some()) => {
                (self.value(scrutinee), scrutinee.evidence.get())
            }
            false => (self.view(scrutinee), scrutinee.evidence.get()),
        };
        let mut body = TokenStream::new();
        for run in arms.chunk_by(|first, second| arm_cases(first).and(arm_cases(second)).is_some())
        {
            let all = Vec::from_iter(run.iter().filter_map(arm_cases).flatten());
            if all.len() < FEWEST_CASES {
                body.extend(
                    run.iter().map(|arm| self.tested(arm, arm.pattern, &on, evidence, &join)),
                );
                continue;
            }
            let has_integer = all
                .iter()
                .any(|case| matches!(case, Case::Keys(Constant { value: Known::Int(_), .. }, ..)));
            let switch = if has_integer {
                self.integer_switch(run, &on, &join, span)
            } else {
                self.switch(run, &on, &join, span)
            };
            let value = self.matched_value(&on, evidence);
            body.extend(code!(span => { let __matched = #value; #switch }));
        }
        if !arms.last().is_some_and(Arm::catches_all) {
            let patterns = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| arm.pattern);
            body.extend(self.exhausted(patterns, &on, scrutinee.span, span));
        }
        let region = self.region(&join, body, span);
        code!(span => { let #on = #value; #region })
    }

    /// Ends the block that no arm has matched. rustc checks that `patterns` cover everything, and
    /// names `at` what they miss.
    pub(super) fn exhausted(
        &self,
        patterns: impl Iterator<Item = &'a Pattern<'a>>,
        on: &Ident,
        at: Span,
        span: Span,
    ) -> TokenStream {
        let (krate, check) = (self.krate, self.covers(patterns, on, at));
        let trap =
            call(code!(span => __block), "trap", quote!(#krate::TrapKind::Unreachable), span);
        code!(at => #check #trap;)
    }

    /// One arm, which goes on to the next unless `on` matches `pattern`.
    pub(super) fn tested(
        &mut self,
        arm: &Arm<'a>,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        evidence: Evidence,
        join: &Join,
    ) -> TokenStream {
        let (span, can_fail) = (pattern.span, arm.guard.is_some() || pattern.is_refutable());
        let next = self.fresh("next", span);
        let (tests, bindings) =
            self.test(pattern, on, evidence, can_fail.then_some(&next), arm.guard);
        let body = self.finish(arm.body, join);
        let tokens = quote!(#tests #bindings #body);
        if !can_fail {
            return code!(span => { #tokens });
        }
        let region = self.region(&Join::nothing(next), tokens, span);
        code!(span => #region;)
    }

    /// The arm of a switch, in the block that `open` gives.
    fn case(&mut self, arm: &Arm<'a>, on: &Ident, open: TokenStream, join: &Join) -> TokenStream {
        let span = arm.pattern.span;
        // The fields of a variant are still checked against it, though nothing is bound.
        let is_taken_apart = arm.pattern.has_variants() || !arm.pattern.bindings().is_empty();
        let (parts, bindings) = if is_taken_apart {
            self.test(arm.pattern, on, Evidence::Nothing, None, None)
        } else {
            Default::default()
        };
        let body = self.finish(arm.body, join);
        self.scope(code!(span => mut __block), open, quote!(#parts #bindings #body), span)
    }

    /// A switch on the integer `__matched`, whose default goes on to the next arm.
    fn integer_switch(
        &mut self,
        run: &[Arm<'a>],
        on: &Ident,
        join: &Join,
        span: Span,
    ) -> TokenStream {
        let (keys, typed_key, mut arms) =
            (self.private("Keys", span), self.private("key", span), TokenStream::new());
        let key = |constant: &Constant| match (&constant.expr.kind, &constant.tokens) {
            (Kind::Int(value), _) => value.to_token_stream(),
            (_, tokens) => code!(constant.expr.span => #typed_key(__matched, #tokens)),
        };
        for arm in run {
            let span = arm.pattern.span;
            let ranges = arm_cases(arm).into_iter().flatten().filter_map(|case| {
                let Case::Keys(low, high, less) = case else { return None };
                let (low, high) = (key(low), key(high));
                Some(code!(span => (#low, #high - #less)))
            });
            let open = call(
                code!(span => __guard),
                "case_dyn",
                code!(span => __keys.fresh(&[#(#ranges),*])),
                span,
            );
            arms.extend(self.case(arm, on, open, join));
        }
        let switch = call_with(
            code!(span => __b),
            "switch",
            &quote!(::<(), _>),
            code!(span => __matched),
            span,
        );
        let end = Gives::Nothing.end_guard(span);
        code!(span =>
            let (mut __guard, _) = #switch;
            let mut __keys = <#keys as ::core::default::Default>::default();
            #arms
            #end;
        )
    }

    /// The same on any other value. Which of its constants are keys is known only while generating.
    fn switch(&mut self, run: &[Arm<'a>], on: &Ident, join: &Join, span: Span) -> TokenStream {
        let mut arms = TokenStream::new();
        for arm in run {
            let span = arm.pattern.span;
            let case = |case| match case {
                Case::Variant(path) => {
                    let variant = variant(path, span);
                    call(code!(span => __switch), "variant", code!(span => __b, #variant), span)
                }
                Case::Keys(low, high, _) => {
                    let (first, last) = (&low.tokens, &high.tokens);
                    let last =
                        if std::ptr::eq(low, high) { quote!(None) } else { quote!(Some(&#last)) };
                    call(
                        code!(span => __switch),
                        "constant",
                        code!(span => __b, __matched, &#first, ::core::option::Option::#last),
                        span,
                    )
                }
            };
            let cases = arm_cases(arm).into_iter().flatten().map(case);
            let open = call(code!(span => __switch), "arm", code!(span => __b, __cases), span);
            let open = code!(span => { let __cases = [#(#cases),*]; #open });
            arms.extend(self.case(arm, on, open, join));
        }
        let switch = self.ops("switch", code!(span => __matched), span);
        code!(span => let mut __switch = #switch; #arms)
    }
}
