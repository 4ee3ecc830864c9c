//! Assignments, plain and compound. As for Rust's own numbers, the right side is evaluated first.

use super::Expander;
use super::tokens::{blamed, build, code, local};
use crate::ast::{Expr, Kind, Method, Target};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// The ways to use the left side of an assignment.
#[derive(Default)]
struct Access {
    /// The `let` that the other two need.
    find: TokenStream,
    read: TokenStream,
    write: TokenStream,
}

impl Expander<'_> {
    pub(super) fn assignment(&mut self, target: &Target, value: &Expr, span: Span) -> TokenStream {
        let name = local("value", 0, value.span);
        let value =
            if matches!(target, Target::Tuple(_)) { self.value(value) } else { self.single(value) };
        let assignment = self.assign(target, &name, span);
        code!(span => { let #name = #value; #assignment })
    }

    pub(super) fn update(
        &mut self,
        target: &Target,
        method: Method,
        value: &Expr,
        span: Span,
    ) -> TokenStream {
        let (right, new) = (local("value", 0, value.span), local("value", 1, span));
        let value = self.single(value);
        let Access { find, read, write } = self.access(target, &new, span);
        let result = self.method(method, &quote!(), code!(span => __old, #right), span);
        code!(span => { let #right = #value; #find let __old = #read; let #new = #result; #write })
    }

    fn assign(&mut self, target: &Target, value: &Ident, span: Span) -> TokenStream {
        let Target::Tuple(targets) = target else {
            let Access { find, write, .. } = self.access(target, value, span);
            return quote!(#find #write);
        };
        let names: Vec<_> = targets.iter().map(|_| self.fresh("member", value.span())).collect();
        let assignments =
            targets.iter().zip(&names).map(|(target, name)| self.assign(target, name, span));
        code!(span => let (#(#names),*) = #value; #(#assignments)*)
    }

    /// Its `write` stores `value`.
    fn access(&mut self, target: &Target, value: &Ident, span: Span) -> Access {
        let (found, read, write) = match target {
            Target::Var(var) => (
                match &var.kind {
                    Kind::Variable(name) => name.to_token_stream(),
                    _ => self.on_rust("variable", var),
                },
                build("value", code!(var.span => __target), var.span),
                self.ops("assign", code!(span => __target, #value), span),
            ),
            Target::Place(place) => {
                let (at, reference) = (place.span, self.single(place));
                let writable = self.ops("writable", blamed(code!(at => __place), at), at);
                (
                    code!(at => { let __place = #reference; #writable }),
                    self.ops("load", code!(at => __target), at),
                    self.ops("store", code!(at => __target, #value), at),
                )
            }
            Target::Tuple(_) | Target::Ignore => return Access::default(),
        };
        Access { find: code!(span => let __target = #found;), read, write: code!(span => #write;) }
    }
}
