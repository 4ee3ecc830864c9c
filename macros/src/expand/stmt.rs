//! Statements, and the patterns that bind names.
//!
//! A name of the source is bound under its own span, to a `Value` or, if it is `mut`, a `Var`. So
//! `host!` can use it, and rustc gives it Rust's own scoping and hygiene.

use super::Expander;
use super::expr::host;
use super::tokens::{blamed, build, call_with, code, name_text};
use crate::ast::{Method, Pattern, PatternKind, Stmt, Type};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// Binds `name` to a new variable.
fn variable(name: &Ident, var: TokenStream) -> TokenStream {
    let (text, span) = (name_text(name), name.span());
    code!(span => let #name = __b.name_var(#var, #text);)
}

impl Expander<'_> {
    pub(super) fn stmt(&mut self, stmt: &Stmt) -> TokenStream {
        match stmt {
            Stmt::Expr(expr) => self.effect(expr),
            Stmt::Let(pattern, init) => {
                let (name, value) = (self.fresh("init", init.span), self.single(init));
                let bindings = self.bind(pattern, &name);
                code!(init.span => let #name = #value; #bindings)
            }
            Stmt::Array(name, slice, same_length) => {
                let (text, slice) = (name_text(name), self.value(slice));
                code!(name.span() => let #name = {
                    #same_length
                    let __array = #slice;
                    __b.name_value(__array, #text)
                };)
            }
            Stmt::Declare { name, ty, .. } => {
                let span = name.span();
                variable(
                    name,
                    call_with(code!(span => __b), "declare_var", &quote!(::<#ty>), quote!(), span),
                )
            }
            Stmt::HostLet(pattern, _, value) => {
                let span = syn::spanned::Spanned::span(pattern);
                let value = host(value, span);
                code!(span => let #pattern = #value;)
            }
            Stmt::Item(item) => item.clone(),
        }
    }

    /// Names for the parameters of a function or a block, and the statements that bind them.
    pub(super) fn params(
        &mut self,
        params: &[(Pattern, TokenStream)],
    ) -> (Vec<Ident>, TokenStream) {
        let names: Vec<_> =
            params.iter().map(|(pattern, _)| self.fresh("param", pattern.span)).collect();
        let bindings =
            params.iter().zip(&names).map(|((pattern, _), name)| self.bind(pattern, name));
        let bindings = bindings.collect();
        (names, bindings)
    }

    /// Statements that bind the names of `pattern`, which `value` matches.
    pub(super) fn bind(&mut self, pattern: &Pattern, value: &Ident) -> TokenStream {
        let (krate, span) = (self.krate, pattern.span);
        let parts: Vec<_> =
            pattern.parts().iter().map(|part| self.fresh("part", part.span)).collect();
        let own = match &pattern.kind {
            PatternKind::Bind { name, mutable: true, is_root, .. } => {
                let method = if *is_root { "root" } else { "var" };
                let var = variable(name, build(method, blamed(value, span), span));
                code!(span => #var #(let #parts = #value;)*)
            }
            PatternKind::Bind { name, .. } => {
                let text = name_text(name);
                let named = self.ops("bind", quote!(#value, #text), span);
                code!(span => let #name = #named; #(let #parts = #value;)*)
            }
            PatternKind::Deref(_) => {
                let load = self.ops("load", blamed(value, span), span);
                code!(span => let #(#parts)* = #load;)
            }
            PatternKind::Variant(_, Some(_)) => {
                let payload = self.ops("payload", quote!(#value), span);
                code!(span => let #(#parts)* = #payload;)
            }
            PatternKind::Typed(_, ty) => {
                let typed = self.ascribe(ty, value);
                code!(span => let #(#parts)* = #typed;)
            }
            PatternKind::Tuple(_) => code!(span => let (#(#parts,)*) = #value;),
            PatternKind::Row(_) => {
                code!(span => let [#(#parts),*] = #krate::__private::row(__b, #value);)
            }
            _ => return TokenStream::new(),
        };
        let inner = pattern.parts().iter().zip(&parts).map(|(part, name)| self.bind(part, name));
        quote!(#own #(#inner)*)
    }

    fn ascribe(&mut self, ty: &Type, value: &Ident) -> TokenStream {
        let span = value.span();
        match ty {
            Type::One(ty) => {
                self.method(Method::Ops("ascribe"), &quote!(::<#ty>), quote!(#value), span)
            }
            Type::Tuple(types) => {
                let names: Vec<_> = types.iter().map(|_| self.fresh("member", span)).collect();
                let members = types.iter().zip(&names).map(|(ty, name)| self.ascribe(ty, name));
                code!(span => { let (#(#names,)*) = #value; (#(#members,)*) })
            }
        }
    }
}
