//! Statements, and the binding of names.
//!
//! A name of the source is bound under its own span, to a `Value` or, if it is `mut`, a `Var`. So
//! `host!` can use it, and rustc gives it Rust's own scoping and hygiene.

use super::Expander;
use super::expr::host;
use super::tokens::{blamed, build, code, name_text};
use crate::ast::{Binding, Evidence, Param, Role, Stmt};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

impl<'a> Expander<'a, '_> {
    pub(super) fn stmt(&mut self, stmt: &Stmt<'a>) -> TokenStream {
        match *stmt {
            Stmt::Expr(expr) => self.effect(expr),
            Stmt::Let(pattern, init, None) => {
                let name = self.fresh("init", init.span);
                let value = match pattern.name() {
                    Some(binding) if matches!(binding.role.get(), Role::Captured) => {
                        self.capture(init, binding.uses.get().as_array)
                    }
                    _ => self.view(init),
                };
                let bindings = self.bind(pattern, &name);
                code!(init.span => let #name = #value; #bindings)
            }
            Stmt::Let(pattern, init, Some(otherwise)) => {
                let (span, name, label) = (
                    otherwise.span,
                    self.fresh("init", init.span),
                    self.fresh("else", otherwise.span),
                );
                let (value, made) = (self.view(init), self.ops("otherwise", quote!(), span));
                let (tests, bindings) =
                    self.test(pattern, &name, init.evidence.get(), Some(&label), None);
                let body = self.effect(otherwise);
                let beside = self.scope(
                    code!(span => mut __block),
                    self.ops("beside", quote!(#label), span),
                    body,
                    span,
                );
                code!(span => let #name = #value; let #label = #made; #tests #beside #bindings)
            }
            Stmt::Array(binding, array, ref element, ref same_length) => {
                let (name, mut slice) = (&binding.name, self.local_array(array));
                if let Some(element) = element {
                    slice = self.ascribed(slice, quote!(&mut [#element]), array.span);
                }
                if !binding.mutable {
                    slice = self
                        .with(slice, name.span(), |slice| self.ops("frozen", slice, name.span()));
                }
                let text = name_text(name);
                code!(name.span() => let #name = { #same_length let __array = #slice; __b.name_value(__array, #text) };)
            }
            Stmt::Closure(binding, closure) => self.named_closure(&binding.name, closure),
            Stmt::Declare(binding, ref ty) => {
                let (name, ty) =
                    (&binding.name, ty.as_ref().map_or(quote!(_), ToTokens::to_token_stream));
                let (text, is_addressed) = (name_text(name), binding.uses.get().addressed);
                let declared = self.ops_with(
                    "declare",
                    quote!(::<#ty>),
                    quote!(#text, #is_addressed),
                    name.span(),
                );
                code!(name.span() => let #name = #declared;)
            }
            Stmt::HostLet(ref pattern, _, ref value) => {
                let span = syn::spanned::Spanned::span(pattern);
                let value = host(value, span);
                code!(span => let #pattern = #value;)
            }
            Stmt::Item(ref item) => item.clone(),
        }
    }

    /// Names for the parameters of a function or a block, and the statements that bind them.
    pub(super) fn params(&mut self, params: &[Param<'a>]) -> (Vec<Ident>, TokenStream) {
        let names: Vec<_> =
            params.iter().map(|param| self.fresh("param", param.pattern.span)).collect();
        let bindings =
            params.iter().zip(&names).map(|(param, name)| self.bind(param.pattern, name));
        let bindings = bindings.collect();
        (names, bindings)
    }

    /// The statements that bind `name`, as its pattern spells it, to `value`.
    pub(super) fn bind_name(
        &mut self,
        binding: &'a Binding<'a>,
        name: &Ident,
        value: &Ident,
    ) -> TokenStream {
        let (span, text, uses) = (name.span(), name_text(name), binding.uses.get());
        let (is_place, is_addressed) = (uses.as_place, uses.addressed);
        let bound = match binding.role.get() {
            Role::Root => {
                let root = build("root", blamed(value, span), span);
                code!(span => __b.name_var(#root, #text))
            }
            _ if binding.mutable => self.ops("var", quote!(#value, #text, #is_addressed), span),
            _ => self.ops("bind", quote!(#value, #text, #is_place), span),
        };
        if binding.mutable
            || binding.evidence.get() == Evidence::Number
            || !self.host_words.contains(&text)
        {
            return code!(span => let #name = #bound;);
        }
        // Rust may use it, and sees a tuple as a tuple of values.
        let hidden = self.fresh("bound", span);
        self.hidden.insert(binding, hidden.clone());
        let exported =
            self.pick(code!(span => &#hidden), "export", code!(span => __b, &#hidden), span);
        code!(span => let #hidden = #bound; let #name = #exported; let _ = &#name;)
    }

    /// What holds the handle of `binding`, where the source says `name`.
    pub(super) fn name_of(&self, binding: &'a Binding<'a>, name: &Ident) -> TokenStream {
        let Some(mut hidden) = self.hidden.get(&std::ptr::from_ref(binding)).cloned() else {
            return name.to_token_stream();
        };
        hidden.set_span(hidden.span().located_at(name.span()));
        hidden.into_token_stream()
    }
}
