//! Taking a value apart by a pattern, and binding its names.
//!
//! A variant or a length is tested with a branch, before what it guards is read. All other tests of a
//! pattern are joined into one.

use super::Expander;
use super::aggregates::variant;
use super::control::{Gives, Join};
use super::testing::combined;
use super::tokens::{blamed, build, code, list, member_text};
use crate::ast::{Binding, Elements, Evidence, Fields, Node, Pattern, PatternKind};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// What is gathered from one pattern.
#[derive(Default)]
struct Walk<'a> {
    tokens: TokenStream,
    /// Each gives a `bool`, and none has been branched on yet.
    tests: Vec<TokenStream>,
    /// Each name, and what holds its part.
    names: Vec<(&'a Binding<'a>, Ident, Ident)>,
}

/// A tuple or a slice pattern with these parts.
fn elements(list: &Elements, mut parts: Vec<TokenStream>, span: Span) -> TokenStream {
    match list.rest {
        Some((at, true)) => parts[at].extend(code!(span => @ ..)),
        Some((at, false)) => parts.insert(at, code!(span => ..)),
        None => {}
    }
    if list.is_slice { code!(span => [#(#parts),*]) } else { code!(span => (#(#parts,)*)) }
}

/// The pattern of a struct or a variant with these parts.
fn fields(fields: &Fields, parts: Vec<TokenStream>, span: Span) -> TokenStream {
    let (path, members, rest) =
        (&fields.path, &fields.members, fields.has_rest.then(|| code!(span => ..)));
    match fields.has_braces {
        true => quote_spanned!(span=> #path { #(#members: #parts,)* #rest }),
        false => quote_spanned!(span=> #path(#(#parts,)* #rest)),
    }
}

/// The pattern as Rust has it, without its names.
fn plain(pattern: &Pattern) -> TokenStream {
    let (span, mut parts) =
        (pattern.span, Vec::from_iter(pattern.parts().iter().map(|part| plain(part))));
    match &pattern.kind {
        PatternKind::Equal(constant) => constant.tokens.clone(),
        PatternKind::Bytes(literal, _) => literal.clone(),
        PatternKind::Range { low, high, inclusive } => {
            let [low, high] = [low, high].map(|end| end.as_ref().map(|end| &end.tokens));
            if *inclusive { code!(span => (#low..=#high)) } else { code!(span => (#low..#high)) }
        }
        PatternKind::Elements(list) => {
            let unnamed =
                list.rest.map(|(at, is_named)| (is_named.then(|| parts.remove(at)), (at, false)).1);
            elements(&Elements { rest: unnamed, ..list.clone() }, parts, span)
        }
        PatternKind::Fields(own) => fields(own, parts, span),
        PatternKind::Deref(tokens, _) => code!(span => #tokens (#(#parts)*)),
        _ if parts.is_empty() => code!(span => _),
        _ => code!(span => (#(#parts)|*)),
    }
}

impl<'a> Expander<'a, '_> {
    /// Statements that bind the names of a pattern which always matches `on`.
    pub(super) fn bind(&mut self, pattern: &'a Pattern<'a>, on: &Ident) -> TokenStream {
        let span = pattern.span;
        // The results of a call whose signature is known only while generating are taken as an array.
        let row = match &pattern.kind {
            PatternKind::Elements(Elements { is_slice: true, parts, rest: None }) => {
                let (pick, count) = (self.private("pick", span), parts.len());
                Some(code!(span => let #on = #pick(&#on).row::<#count, _>(__b, #on);))
            }
            _ => None,
        };
        let (tests, bindings) = self.test(pattern, on, Evidence::Nothing, None, None);
        let check = pattern.has_variants().then(|| self.covers([pattern].into_iter(), on, span));
        quote!(#row #tests #check #bindings)
    }

    /// A statement that has rustc check that `patterns` match every value of `on`. It reports any gap at `span`.
    pub(super) fn covers(
        &self,
        patterns: impl Iterator<Item = &'a Pattern<'a>>,
        on: &Ident,
        span: Span,
    ) -> TokenStream {
        let (witness, patterns) = (self.private("witness", span), patterns.map(plain));
        // After an arm from another expansion, rustc suggests no edit, which would be garbled.
        let last = quote!(_ if false => {});
        code!(span => if let ::core::option::Option::Some(__plain) = #witness(#on) {
            match __plain { #(#patterns => {})* #last }
        })
    }

    /// Statements that go on at `otherwise` unless `on` matches and any `guard` holds, and then those
    /// that bind the names. With no `otherwise`, it is known to match.
    pub(super) fn test(
        &mut self,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        evidence: Evidence,
        otherwise: Option<&Ident>,
        guard: Option<Node<'a>>,
    ) -> (TokenStream, TokenStream) {
        if let PatternKind::Alternatives(cases) = &pattern.kind {
            return self.alternatives(pattern, cases, on, otherwise, guard);
        }
        let Walk { tokens, names, .. } = self.walk_all(pattern, on, evidence, otherwise);
        let mut bindings = self.bind_names(&names);
        if let (Some(guard), Some(otherwise)) = (guard, otherwise) {
            bindings.extend(self.guard(guard, pattern, on, otherwise));
        }
        (tokens, bindings)
    }

    fn bind_names(&mut self, names: &[(&'a Binding<'a>, Ident, Ident)]) -> TokenStream {
        names.iter().map(|(binding, name, part)| self.bind_name(binding, name, part)).collect()
    }

    /// Each alternative has its own copy of the guard, and takes its parts to one merge.
    fn alternatives(
        &mut self,
        pattern: &'a Pattern<'a>,
        cases: &[&'a Pattern<'a>],
        on: &Ident,
        otherwise: Option<&Ident>,
        guard: Option<Node<'a>>,
    ) -> (TokenStream, TokenStream) {
        let (span, bindings) = (pattern.span, pattern.bindings());
        let matched = Join { label: self.fresh("matched", span), gives: Gives::Value(quote!(_)) };
        let mut body = TokenStream::new();
        for (index, case) in cases.iter().enumerate() {
            let (next, is_last) = (self.fresh("next", span), index + 1 == cases.len());
            let fails = if is_last { otherwise } else { Some(&next) };
            let Walk { mut tokens, names, .. } = self.walk_all(case, on, Evidence::Nothing, fails);
            if let (Some(guard), Some(fails)) = (guard, fails) {
                let (bound, used) =
                    (self.bind_names(&names), names.iter().map(|(_, name, _)| name));
                let guard = self.guard(guard, case, on, fails);
                tokens.extend(code!(span => { #bound #(let _ = &#used;)* #guard }));
            }
            let parts = bindings
                .iter()
                .filter_map(|&binding| names.iter().find(|own| std::ptr::eq(own.0, binding)))
                .map(|own| &own.2);
            let parts = self.ops("tuple", code!(span => (#(#parts,)*)), span);
            tokens.extend(self.leave("join", &matched.label, parts, case.span, case.span));
            let tried = if is_last {
                code!(span => { #tokens })
            } else {
                self.region(&Join::nothing(next), tokens, span)
            };
            body.extend(code!(span => #tried;));
        }
        let names = Vec::from_iter(
            bindings
                .iter()
                .map(|&binding| (binding, binding.name.clone(), self.fresh("part", span))),
        );
        let (parts, merged) = (
            names.iter().map(|own| &own.2),
            self.spread(self.region(&matched, body, span), names.len(), span),
        );
        let tests = code!(span => let (#(#parts,)*) = #merged;);
        let (bound, used) =
            (self.bind_names(&names), names.iter().map(|own| &own.1).filter(|_| guard.is_some()));
        (tests, code!(span => #bound #(let _ = &#used;)*))
    }

    fn walk_all(
        &mut self,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        evidence: Evidence,
        otherwise: Option<&Ident>,
    ) -> Walk<'a> {
        let (span, mut walk) = (pattern.span, Walk::default());
        self.walk(pattern, on, evidence, otherwise, &mut walk);
        if let Some(otherwise) = otherwise.filter(|_| !walk.tests.is_empty()) {
            let all = combined("and", std::mem::take(&mut walk.tests), span);
            let jump = build("jump_unless", code!(span => __test, #otherwise, ()), span);
            walk.tokens.extend(code!(span => let __test = #all; #jump;));
        }
        walk
    }

    fn walk(
        &mut self,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        evidence: Evidence,
        otherwise: Option<&Ident>,
        walk: &mut Walk<'a>,
    ) {
        let span = pattern.span;
        match &pattern.kind {
            PatternKind::Bind(binding, name, by_ref, inner) => {
                let mut part = on.clone();
                if *by_ref {
                    let borrowed = self.follow(on.to_token_stream(), "borrow", span);
                    part = self.fresh("part", span);
                    walk.tokens.extend(code!(span => let #part = #borrowed;));
                }
                walk.names.push((binding, name.clone(), part));
                inner.inspect(|inner| self.walk(inner, on, evidence, otherwise, walk));
            }
            PatternKind::Deref(..)
            | PatternKind::Typed(..)
            | PatternKind::Elements(_)
            | PatternKind::Fields(_) => {
                let (tokens, names) = self.parts(pattern, on, otherwise);
                walk.tokens.extend(tokens);
                pattern.parts().iter().zip(&names).for_each(|(part, name)| {
                    self.walk(part, name, Evidence::Nothing, otherwise, walk)
                });
            }
            _ => {
                let (tokens, test) = self.leaf_test(pattern, on, evidence);
                walk.tokens.extend(tokens);
                walk.tests.extend(test);
            }
        }
    }

    /// A statement that takes `on` apart by one level of `pattern`, and the names of the parts.
    pub(super) fn parts(
        &mut self,
        pattern: &'a Pattern<'a>,
        on: &Ident,
        otherwise: Option<&Ident>,
    ) -> (TokenStream, Vec<Ident>) {
        let span = pattern.span;
        let names =
            Vec::from_iter(pattern.parts().iter().map(|part| self.fresh("part", part.span)));
        let (holes, all) =
            (names.iter().map(ToTokens::to_token_stream).collect(), list(&names, span));
        let otherwise = otherwise.map_or(
            code!(span => ::core::option::Option::None),
            |label| code!(span => ::core::option::Option::Some(#label)),
        );
        let typing = |level: TokenStream| code!(span => |__whole| match __whole { #level => #all, _ => loop {} });
        let taken = match &pattern.kind {
            PatternKind::Elements(list) => {
                let (typing, split) =
                    (typing(elements(list, holes, span)), self.private("Split", span));
                let (before, binds_rest) = list.rest.unwrap_or((names.len(), false));
                let after = list.rest.map(|_| names.len() - before - usize::from(binds_rest));
                let after = after.map_or(
                    code!(span => ::core::option::Option::None),
                    |after| code!(span => ::core::option::Option::Some(#after)),
                );
                let split = code!(span => #split { before: #before, after: #after, binds_rest: #binds_rest });
                self.ops("elements", quote!(#on, #typing, #split, #otherwise), span)
            }
            PatternKind::Fields(own) => {
                let (typing, texts, variant) = (
                    typing(fields(own, holes, span)),
                    own.members.iter().map(member_text),
                    variant(&own.path, span),
                );
                let on = blamed(on, span);
                self.ops(
                    "fields",
                    code!(span => #on, #typing, &[#(#texts),*], #otherwise, #variant),
                    span,
                )
            }
            PatternKind::Typed(_, ty) => {
                let typed = self.coerced(on.to_token_stream(), ty, on.span());
                return (code!(span => let #(#names)* = #typed;), names);
            }
            _ => {
                let view = self.ops("view", blamed(on, span), span);
                return (code!(span => let #(#names)* = #view;), names);
            }
        };
        let split = self.private("split", span);
        (code!(span => let __parts = #taken; let #all = #split(__b, __parts);), names)
    }
}
