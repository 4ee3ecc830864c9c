//! Closures and inlined `fn`s, and the ways out of them and of functions: `return` and `?`.
//!
//! A closure of the source is a Rust closure that emits its body into the block that it is given. So
//! rustc checks it once, and infers its types as it would in Rust.

use super::Expander;
use super::control::{Gives, Join};
use super::tokens::{blamed, call, code, list, local, name_text};
use crate::ast::{Captures, Closure, LabelId, Node, Type};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

impl<'a> Expander<'a, '_> {
    pub(super) fn closure(&mut self, closure: &Closure<'a>, span: Span) -> TokenStream {
        let outer = std::mem::replace(&mut self.closure_result, closure.result.clone());
        let (names, mut bindings) = (
            Vec::from_iter(
                closure.params.iter().map(|param| self.fresh("param", param.pattern.span)),
            ),
            quote!(),
        );
        for (param, name) in closure.params.iter().zip(&names) {
            let typed =
                param.ty.as_ref().map(|ty| self.coerced(name.to_token_stream(), ty, name.span()));
            bindings.extend(typed.map(|typed| code!(span => let #name = #typed;)));
            bindings.extend(self.bind(param.pattern, name));
        }
        let at = closure.body.span;
        let value = if closure.exits.has_break.get() {
            let label = local("break", closure.exits.id.get().0, span);
            let body = match closure.body.diverges.get() {
                true => self.effect(closure.body),
                false => {
                    let value = self.closure_value(closure.body);
                    self.leave("join", &label, value, at, at)
                }
            };
            let gives =
                Gives::Value(closure.result.as_ref().map_or(quote!(_), ToTokens::to_token_stream));
            self.region(&Join { label, gives }, body, span)
        } else {
            self.closure_value(closure.body)
        };
        self.closure_result = outer;
        let (split, names, result) = (
            self.private("split", span),
            list(&names, span),
            blamed(self.ops("unscoped", code!(at => __value), at), at),
        );
        let moves = match closure.captures {
            Captures::ByValue(span) => Some(Ident::new("move", span)),
            _ => None,
        };
        let state = call(code!(span => __params), "has_state", code!(span => __b), span);
        let state = closure.has_state.get().then(|| code!(span => #state;));
        code!(span => #moves |__b, __params| { #state let #names = #split(__b, __params); #bindings let __value = #value; #result })
    }

    /// The statements that copy the variables of a `move` closure, and `emitted` where it alone sees those copies.
    pub(super) fn with_copies(
        &mut self,
        closure: &Closure<'a>,
        emitted: TokenStream,
    ) -> (TokenStream, TokenStream) {
        let variables = closure.variables.borrow();
        let (Captures::ByValue(at), false) = (closure.captures, variables.is_empty()) else {
            return (quote!(), emitted);
        };
        let (mut copies, mut names) = (TokenStream::new(), TokenStream::new());
        for variable in variables.iter() {
            let name = &variable.name;
            let (span, text) = (name.span(), name_text(name));
            let copy = if variable.is_variable() {
                let current = self.ops("current", code!(span => &#name), span);
                self.with(current, span, |value| {
                    self.ops("var", quote!(#value, #text, false), span)
                })
            } else {
                self.ops("copy_array", name.to_token_stream(), span)
            };
            let hidden = self.fresh("copy", span);
            copies.extend(code!(span => let #hidden = #copy;));
            names.extend(code!(span => let #name = #hidden;));
        }
        (copies, code!(at => { #names #emitted }))
    }

    /// `let name = closure;`.
    pub(super) fn named_closure(&mut self, name: &Ident, closure: &Closure<'a>) -> TokenStream {
        let span = name.span();
        let types = list(
            closure
                .params
                .iter()
                .map(|param| param.ty.as_ref().map_or(quote!(_), ToTokens::to_token_stream)),
            span,
        );
        let (typed, emitted) = (self.private("closure", span), self.closure(closure, span));
        let (copies, closure) = self.with_copies(closure, emitted);
        code!(span => let #name = { #copies #typed(__b, ::core::marker::PhantomData::<#types>, #closure) };)
    }

    fn closure_value(&mut self, value: Node<'a>) -> TokenStream {
        match self.closure_result.clone() {
            Some(ty) if !value.diverges.get() => {
                let given = self.argument(value);
                self.coerced(given, &ty, value.span)
            }
            Some(ty) => {
                let (effect, never) = (
                    self.effect(value),
                    self.ops_with("never", quote!(::<#ty>), quote!(), value.span),
                );
                code!(value.span => { #effect #never })
            }
            None => self.value(value),
        }
    }

    /// `value` as a `ty`. Each member of a tuple is converted by itself.
    pub(super) fn coerced(&mut self, value: TokenStream, ty: &Type, span: Span) -> TokenStream {
        let may_convert = |member: &Type| {
            member.members.is_some() || member.tokens.to_string().starts_with(['&', '*'])
        };
        let Some(types) = ty.members.as_ref().filter(|types| types.iter().any(may_convert)) else {
            return self.ascribed(value, ty, span);
        };
        let names = Vec::from_iter(types.iter().map(|_| self.fresh("member", span)));
        let members = Vec::from_iter(
            types
                .iter()
                .zip(&names)
                .map(|(ty, name)| self.coerced(name.to_token_stream(), ty, span)),
        );
        let (spread, tuple) = (
            self.spread(value, names.len(), span),
            self.ops("tuple", code!(span => (#(#names,)*)), span),
        );
        code!(span => { let (#(#names,)*) = #spread; #(let #names = #members;)* #tuple })
    }

    /// The members of a tuple that has `count`, as a Rust tuple.
    pub(super) fn spread(&self, tuple: TokenStream, count: usize, span: Span) -> TokenStream {
        let holes = (0..count).map(|_| quote!(_));
        self.with(tuple, span, |tuple| {
            self.ops_with("spread", quote!(::<(#(#holes,)*)>), tuple, span)
        })
    }

    pub(super) fn return_(
        &mut self,
        value: Node<'a>,
        region: Option<LabelId>,
        span: Span,
    ) -> TokenStream {
        let given = if region.is_some() { self.closure_value(value) } else { self.value(value) };
        self.leave_function(given, region, value.span, span)
    }

    fn leave_function(
        &self,
        value: TokenStream,
        region: Option<LabelId>,
        at: Span,
        span: Span,
    ) -> TokenStream {
        match region {
            Some(region) => self.leave("join", local("break", region.0, span), value, at, span),
            None => self.leave("jump", code!(span => __return), value, at, span),
        }
    }

    pub(super) fn try_(
        &mut self,
        value: Node<'a>,
        region: Option<LabelId>,
        span: Span,
    ) -> TokenStream {
        let (value, goes_on) = (self.value(value), self.fresh("goes_on", span));
        let value = self.with(value, span, |value| self.ops("tried", value, span));
        let (of, label) = match region {
            Some(region) => {
                (self.private("joined", span), local("break", region.0, span).into_token_stream())
            }
            None => (self.private("returned", span), code!(span => __return)),
        };
        let tried = blamed(code!(span => __tried), span);
        let ops = self.choose(code!(span => &(__tried, __result)), Some("failure"), span);
        let residual = call(ops, "residual", code!(span => __result, #tried), span);
        let leave = self.leave_function(residual, region, span, span);
        let (test, output) =
            (self.ops("goes_on", code!(span => __tried), span), self.ops("output", tried, span));
        let branch = self.ops("branch", code!(span => __holds, true, #goes_on), span);
        let fails = code!(span => let __holds = #test; #branch; let __result = #of(#label); #leave);
        let region = self.region(&Join::nothing(goes_on), fails, span);
        code!(span => { let __tried = #value; #region; #output })
    }
}
