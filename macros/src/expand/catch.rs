//! A `match` on `catch!`. The `Ok` arms follow the call, and the `Err` arms are its handler.

use super::Expander;
use super::control::{Gives, Join, end_with_jump};
use super::tokens::code;
use crate::ast::{Arm, Evidence, Node};
use proc_macro2::TokenStream;
use quote::quote;

impl<'a> Expander<'a, '_> {
    pub(super) fn catch(
        &mut self,
        call: Node<'a>,
        arms: &[Arm<'a>],
        expr: Node<'a>,
    ) -> TokenStream {
        let span = expr.span;
        let [label, otherwise, handler] =
            ["join", "otherwise", "handler"].map(|name| self.fresh(name, span));
        let join = Join { label, gives: Gives::of(expr) };
        let (on, rest) = (self.fresh("on", call.span), arms.last().filter(|arm| arm.catches_all()));
        let value = self.call(call, "try_call", quote!(, #handler));
        let [returned, caught] = [true, false].map(|is_ok| {
            let side = || arms.iter().filter_map(|arm| Some((arm, arm.inside(is_ok)?)));
            let mut tokens: TokenStream = side()
                .map(|(arm, pattern)| self.tested(arm, pattern, &on, Evidence::NoReference, &join))
                .collect();
            let patterns =
                side().filter(|(arm, _)| arm.guard.is_none()).map(|(_, pattern)| pattern);
            if patterns.clone().all(|pattern| pattern.is_refutable()) {
                tokens.extend(match rest {
                    Some(_) => end_with_jump(&otherwise, quote!(()), span),
                    None => self.exhausted(patterns, &on, call.span, span),
                });
            }
            tokens
        });
        let attempt = code!(span => let #on = #value; #returned);
        let attempt =
            self.region(&Join { label: handler, gives: Gives::Value(quote!(_)) }, attempt, span);
        let mut body = code!(span => let #on = #attempt; #caught);
        if let Some(rest) = rest {
            let sides = self.region(&Join::nothing(otherwise), body, span);
            let last = self.finish(rest.body, &join);
            body = code!(span => #sides; #last);
        }
        self.region(&join, body, span)
    }
}
