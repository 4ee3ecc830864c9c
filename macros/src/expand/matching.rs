//! `match`. A run of arms with integer keys is one switch, and any other arm is a test.

use super::Expander;
use super::control::{Gives, scope};
use super::tokens::{call, call_with, code};
use crate::ast::{Arm, Constant, Expr, Kind, Known, Pattern, PatternKind, Variant};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// A range with more keys than this is two comparisons. All the bytes fit.
const WIDEST_CASE: i128 = 256;
/// With fewer alternatives than this, comparisons are as good as a switch.
const FEWEST_CASES: usize = 3;

/// A range of keys: its ends, and how many to leave out at the top.
type Keys<'a> = (&'a Constant, &'a Constant, i128);

/// The ranges of integers that `pattern` matches, if a switch can take them all.
fn keys(pattern: &Pattern) -> Option<Vec<Keys<'_>>> {
    match &pattern.kind {
        PatternKind::Equal(key) if !matches!(key.value, Known::NotInt) => Some(vec![(key, key, 0)]),
        PatternKind::Range { low: Some(low), high: Some(high), inclusive } => {
            match (low.value, high.value) {
                (Known::Int(from), Known::Int(to)) if to.saturating_sub(from) < WIDEST_CASE => {
                    Some(vec![(low, high, i128::from(!inclusive))])
                }
                _ => None,
            }
        }
        PatternKind::Bind { inner: Some(inner), .. } => keys(inner),
        PatternKind::Or(cases) => {
            cases.iter().map(keys).collect::<Option<Vec<_>>>().map(|all| all.concat())
        }
        _ => None,
    }
}

fn case_keys(arm: &Arm) -> Option<Vec<Keys<'_>>> {
    keys(&arm.pattern).filter(|_| arm.guard.is_none())
}

/// The pattern as Rust has it, without its names.
fn plain(pattern: &Pattern) -> TokenStream {
    let (span, parts) = (pattern.span, pattern.parts().iter().map(plain));
    match &pattern.kind {
        PatternKind::Equal(constant) => constant.tokens.clone(),
        PatternKind::Range { low, high, inclusive } => {
            let [low, high] = [low, high].map(|end| end.as_ref().map(|end| &end.tokens));
            if *inclusive { code!(span => #low..=#high) } else { code!(span => #low..#high) }
        }
        PatternKind::Variant(variant, _) => match variant {
            Variant::Ok => code!(span => ::core::result::Result::Ok(#(#parts)*)),
            Variant::Err => code!(span => ::core::result::Result::Err(#(#parts)*)),
            Variant::Some => code!(span => ::core::option::Option::Some(#(#parts)*)),
            Variant::None => code!(span => None),
        },
        PatternKind::Tuple(_) => code!(span => (#(#parts,)*)),
        PatternKind::Or(_) | PatternKind::Bind { inner: Some(_), .. } => {
            code!(span => (#(#parts)|*))
        }
        _ => code!(span => _),
    }
}

impl Expander<'_> {
    pub(super) fn match_(&mut self, scrutinee: &Expr, arms: &[Arm], expr: &Expr) -> TokenStream {
        let span = expr.span;
        let (on, join) = (self.fresh("on", scrutinee.span), self.fresh("join", span));
        let (value, mut body) = (self.value(scrutinee), TokenStream::new());
        for run in arms.chunk_by(|first, second| case_keys(first).and(case_keys(second)).is_some())
        {
            if run.iter().filter_map(case_keys).flatten().count() >= FEWEST_CASES {
                body.extend(self.switch(run, &on, &join, span));
            } else {
                body.extend(run.iter().map(|arm| self.tested(arm, &arm.pattern, &on, &join)));
            }
        }
        if !arms.last().is_some_and(Arm::catches_all) {
            let patterns = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| &arm.pattern);
            body.extend(self.exhausted(patterns, &on, scrutinee.span, span));
        }
        let region = self.region(&join, Gives::of(expr), body, span);
        code!(span => { let #on = #value; #region })
    }

    /// Ends the block that no arm has matched. rustc checks that `patterns` cover everything, and
    /// names `at` what they miss.
    pub(super) fn exhausted<'p>(
        &self,
        patterns: impl Iterator<Item = &'p Pattern>,
        on: &Ident,
        at: Span,
        span: Span,
    ) -> TokenStream {
        let (krate, patterns) = (self.krate, patterns.map(plain));
        let trap =
            call(code!(span => __block), "trap", quote!(#krate::TrapKind::Unreachable), span);
        // After an arm from another expansion, rustc suggests no edit, which would be garbled.
        let last = quote!(_ if false => {});
        code!(at =>
            if let ::core::option::Option::Some(__plain) = #krate::__private::witness(__b, &#on) {
                match __plain { #(#patterns => {})* #last }
            }
            #trap;
        )
    }

    /// One arm, which goes on to the next unless `on` matches `pattern`.
    pub(super) fn tested(
        &mut self,
        arm: &Arm,
        pattern: &Pattern,
        on: &Ident,
        join: &Ident,
    ) -> TokenStream {
        let span = pattern.span;
        let next = self.fresh("next", span);
        let (test, bindings) = (self.test(pattern, on, &next), self.bind(pattern, on));
        let guard = arm.guard.as_ref().map(|guard| self.guard(guard, pattern, on, &next));
        let body = self.finish(&arm.body, join);
        let tokens = quote!(#test #bindings #guard #body);
        if arm.guard.is_none() && !pattern.is_refutable() {
            return code!(span => { #tokens });
        }
        let region = self.region(&next, Gives::Nothing, tokens, span);
        code!(span => #region;)
    }

    /// A switch whose default goes on to the next arm.
    fn switch(&mut self, run: &[Arm], on: &Ident, join: &Ident, span: Span) -> TokenStream {
        let krate = self.krate;
        // With no literal among the keys, they could as well be floats or `bool`s.
        let mut keys = run.iter().filter_map(case_keys).flatten();
        let by_bits = keys.all(|(key, ..)| matches!(key.value, Known::Nothing));
        let key = |constant: &Constant| match (&constant.expr.kind, &constant.tokens) {
            (_, tokens) if by_bits => {
                code!(constant.expr.span => #krate::__private::key_bits(#on, #tokens))
            }
            (Kind::Int(value), _) => quote!(#value),
            (_, tokens) => code!(constant.expr.span => #krate::__private::key(#on, #tokens)),
        };
        let mut cases = TokenStream::new();
        for arm in run {
            let span = arm.pattern.span;
            let ranges = case_keys(arm).into_iter().flatten().map(|(low, high, less)| {
                let (low, high) = (key(low), key(high));
                code!(span => (#low, #high - #less))
            });
            let open = call(
                code!(span => __guard),
                "case_dyn",
                code!(span => __keys.fresh(&[#(#ranges),*])),
                span,
            );
            let (bindings, body) = (self.bind(&arm.pattern, on), self.finish(&arm.body, join));
            cases.extend(scope(code!(span => mut __block), open, quote!(#bindings #body), span));
        }
        let operand =
            if by_bits { self.ops("switch_bits", quote!(#on), span) } else { quote!(#on) };
        let switch = call_with(
            code!(span => __b),
            "switch",
            &quote!(::<(), _>),
            code!(span => __operand),
            span,
        );
        let end = self.end_guard(Gives::Nothing, span);
        code!(span => {
            let __operand = #operand;
            let (mut __guard, _) = #switch;
            let mut __keys = <#krate::__private::Keys as ::core::default::Default>::default();
            #cases
            #end;
        })
    }
}
