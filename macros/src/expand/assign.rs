//! Assignments, plain and compound. As for Rust's own numbers, the right side is evaluated first.

use super::Expander;
use super::places::{Intent, array_length};
use super::tokens::{blamed, call, code, local};
use crate::ast::{Evidence, Kind, Node, Operator, Target};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// The ways to use the left side of an assignment.
struct Access {
    /// The `let` that the other two need.
    find: TokenStream,
    read: TokenStream,
    write: TokenStream,
}

impl<'a> Expander<'a, '_> {
    pub(super) fn assignment(
        &mut self,
        target: &Target<'a>,
        value: Node<'a>,
        span: Span,
    ) -> TokenStream {
        let (name, value) = (local("value", 0, value.span), self.value(value));
        let assignment = self.assign(target, &name, span);
        code!(span => { let #name = #value; #assignment })
    }

    pub(super) fn update(
        &mut self,
        target: Node<'a>,
        operator: Operator,
        value: Node<'a>,
        span: Span,
    ) -> TokenStream {
        let (right, new) = (local("value", 0, value.span), local("value", 1, span));
        let value = self.value(value);
        let Access { find, read, write } = self.access(target, &new, span);
        let (Operator::Arithmetic(name) | Operator::Comparison(name)) = operator;
        let chooser = Some("update").filter(|_| target.evidence.get() != Evidence::Number);
        let result = call(
            self.choose(code!(span => &(__old, #right)), chooser, span),
            name,
            code!(span => __old, #right),
            span,
        );
        code!(span => { let #right = #value; #find let __old = #read; let #new = #result; #write })
    }

    fn assign(&mut self, target: &Target<'a>, value: &Ident, span: Span) -> TokenStream {
        match target {
            Target::Ignore => quote!(),
            Target::One(target) => {
                let Access { find, write, .. } = self.access(target, value, span);
                quote!(#find #write)
            }
            Target::Tuple(targets) => {
                let names: Vec<_> =
                    targets.iter().map(|_| self.fresh("member", value.span())).collect();
                let members = self.spread(value.to_token_stream(), names.len(), value.span());
                let assignments = targets
                    .iter()
                    .zip(&names)
                    .map(|(target, name)| self.assign(target, name, span));
                code!(span => let (#(#names,)*) = #members; #(#assignments)*)
            }
        }
    }

    /// Its `write` stores `value`.
    fn access(&mut self, target: Node<'a>, value: &Ident, span: Span) -> Access {
        let at = target.span;
        let (found, read, write) = if target.is_place() || array_length(target).is_some() {
            let place = self.place(target, Intent::Write);
            (
                self.with(place, at, |place| self.ops("writable", place, at)),
                self.ops("load", code!(at => __target), at),
                self.ops("store", code!(at => __target, #value), at),
            )
        } else {
            let variable = match (&target.kind, target.binding()) {
                (Kind::Name(name, _), Some(_)) => name.to_token_stream(),
                _ => {
                    let (rust, variable) = (
                        self.rust(target),
                        self.ops("variable", blamed(code!(at => __rust), at), at),
                    );
                    code!(at => { let __rust = &#rust; #variable })
                }
            };
            (
                variable,
                self.ops("current", code!(at => &__target), at),
                self.ops("assign", code!(span => __target, #value), span),
            )
        };
        Access { find: code!(span => let __target = #found;), read, write: code!(span => #write;) }
    }
}
