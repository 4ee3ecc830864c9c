//! `match`. A run of arms with integer keys is one switch, and any other arm is a test.

use super::Expander;
use super::control::{Gives, scope};
use super::tokens::{build, call, call_with, code};
use crate::ast::{Arm, Constant, Expr, Kind, Known, Pattern, PatternKind};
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
        PatternKind::Tuple(_) => code!(span => (#(#parts,)*)),
        PatternKind::Or(_) | PatternKind::Bind { inner: Some(_), .. } => {
            code!(span => (#(#parts)|*))
        }
        _ => code!(span => _),
    }
}

impl Expander<'_> {
    pub(super) fn match_(&mut self, scrutinee: &Expr, arms: &[Arm], expr: &Expr) -> TokenStream {
        let (krate, span) = (self.krate, expr.span);
        let (on, join) = (self.fresh("on", scrutinee.span), self.fresh("join", span));
        let (value, mut body) = (self.value(scrutinee), TokenStream::new());
        for run in arms.chunk_by(|first, second| case_keys(first).and(case_keys(second)).is_some())
        {
            if run.iter().filter_map(case_keys).flatten().count() >= FEWEST_CASES {
                body.extend(self.switch(run, &on, &join, span));
            } else {
                body.extend(run.iter().map(|arm| self.tested(arm, &on, &join)));
            }
        }
        if !arms.last().is_some_and(Arm::catches_all) {
            // rustc checks that the patterns cover everything, and names what they miss.
            let patterns =
                arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| plain(&arm.pattern));
            let trap =
                call(code!(span => __block), "trap", quote!(#krate::TrapKind::Unreachable), span);
            // After an arm from another expansion, rustc suggests no edit, which would be garbled.
            let last = quote!(_ if false => {});
            body.extend(code!(scrutinee.span =>
                if let ::core::option::Option::Some(__plain) = #krate::__private::witness(__b, &#on) {
                    match __plain { #(#patterns => {})* #last }
                }
                #trap;
            ));
        }
        let region = self.region(&join, Gives::of(expr), body, span);
        code!(span => { let #on = #value; #region })
    }

    /// One arm, which goes on to the next if it does not match.
    fn tested(&mut self, arm: &Arm, on: &Ident, join: &Ident) -> TokenStream {
        let span = arm.pattern.span;
        let next = self.fresh("next", span);
        let test = self.test(&arm.pattern, on).map(|test| {
            let jump = build("jump_unless", code!(span => __test, #next, ()), span);
            code!(span => let __test = #test; #jump;)
        });
        let bindings = self.bind(&arm.pattern, on);
        let guard = arm.guard.as_ref().map(|guard| self.branch(guard, false, &next));
        let body = self.finish(&arm.body, join);
        let tokens = quote!(#test #bindings #guard #body);
        if arm.catches_all() {
            return code!(span => { #tokens });
        }
        let region = self.region(&next, Gives::Nothing, tokens, span);
        code!(span => #region;)
    }

    /// The `bool` that says whether `on` matches, unless it always does.
    fn test(&mut self, pattern: &Pattern, on: &Ident) -> Option<TokenStream> {
        if !pattern.is_refutable() {
            return None;
        }
        let (span, parts) = (pattern.span, pattern.parts());
        let combine = |method, tests: Vec<TokenStream>| {
            let combined = build(method, code!(span => __test, __other), span);
            let mut tests = tests.into_iter();
            let first = tests.next();
            code!(span => { let __test = #first; #(let __other = #tests; let __test = #combined;)* __test })
        };
        Some(match &pattern.kind {
            PatternKind::Equal(constant) => self.compare(on, "eq", constant),
            PatternKind::Range { low, high, inclusive } => {
                let ends = [("ge", low), (if *inclusive { "le" } else { "lt" }, high)];
                let tests = ends
                    .iter()
                    .filter_map(|(method, end)| Some(self.compare(on, method, end.as_ref()?)));
                combine("and", tests.collect())
            }
            PatternKind::Tuple(_) => {
                let names: Vec<_> =
                    parts.iter().map(|part| self.fresh("part", part.span)).collect();
                let tests =
                    parts.iter().zip(&names).filter_map(|(part, name)| self.test(part, name));
                let all = combine("and", tests.collect());
                code!(span => { let (#(#names,)*) = #on; #all })
            }
            _ => combine("or", parts.iter().filter_map(|part| self.test(part, on)).collect()),
        })
    }

    fn compare(&mut self, on: &Ident, method: &'static str, constant: &Constant) -> TokenStream {
        let (span, value) = (constant.expr.span, self.value(&constant.expr));
        let test = self.ops(method, code!(span => #on, __constant), span);
        code!(span => { let __constant = #value; #test })
    }

    /// A switch whose default goes on to the next arm.
    fn switch(&mut self, run: &[Arm], on: &Ident, join: &Ident, span: Span) -> TokenStream {
        let krate = self.krate;
        let key = |constant: &Constant| match (&constant.expr.kind, &constant.tokens) {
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
        let switch = call_with(code!(span => __b), "switch", &quote!(::<(), _>), quote!(#on), span);
        let end = self.end_guard(Gives::Nothing, span);
        code!(span => {
            let (mut __guard, _) = #switch;
            let mut __keys = <#krate::__private::Keys as ::core::default::Default>::default();
            #cases
            #end;
        })
    }
}
