//! From the checked tree to calls of the scoped builder.
//!
//! Every expression becomes one Rust expression that emits into `__b`, the open block, and gives
//! handles. Each operand gets a `let` of its own, so that one mistake gives one error. Each arm gets
//! braces, in which `__block` owns the open block, so that the arm can end it.
//!
//! Nothing here fails: `check` has refused whatever could not be written.

mod aggregates;
mod assign;
mod calls;
mod catch;
mod closures;
mod control;
mod expr;
mod function;
mod graph;
mod loops;
mod matching;
mod patterns;
mod places;
mod stmt;
mod testing;
mod tokens;

use crate::ast::{Binding, Form, Input, Type, signature};
use crate::check::Facts;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{HashMap, HashSet};
use tokens::{blamed, call, call_with, code, local};

struct Expander<'a, 'i> {
    krate: &'i TokenTree,
    host_words: &'i HashSet<String>,
    facts: &'i Facts,
    in_unsafe: bool,
    /// Whether an `unsafe` block here is a promise for every call of the macro's result.
    vouches: bool,
    locals: usize,
    /// The result of the innermost closure, if that is stated.
    closure_result: Option<Type>,
    /// The hidden names of the bindings whose own are for Rust to see.
    hidden: HashMap<*const Binding<'a>, Ident>,
}

pub fn input<'a>(input: &'a Input<'a>, facts: &Facts) -> TokenStream {
    let (krate, host_words, here) = (&input.krate, &input.host_words, Span::call_site());
    let vouches = matches!(input.form, Form::Jit { .. });
    let (in_unsafe, locals, closure_result, hidden) = Default::default();
    let mut expander =
        Expander { krate, host_words, facts, in_unsafe, vouches, locals, closure_result, hidden };
    match &input.form {
        Form::Emit { block, body } => {
            let body = expander.fragment(body);
            code!(here => { let __b = (#block).by_ref(); #body })
        }
        Form::Define { module, functions } => {
            let definitions = expander.functions(functions);
            let funcs = signature(
                functions.iter().map(|function| function.name.to_token_stream()).collect(),
            );
            expander
                .in_module(module, code!(here => #definitions ::core::result::Result::Ok(#funcs)))
        }
        Form::Complete { module, func, function } => {
            let body = expander.complete(func, function);
            expander.in_module(module, body)
        }
        Form::Jit { function, unsafety } => {
            let body = expander.jit(function, *unsafety);
            expander.in_module(&code!(here => #krate::Module::new()), body)
        }
    }
}

impl Expander<'_, '_> {
    fn fresh(&mut self, name: &str, span: Span) -> Ident {
        self.locals += 1;
        local(name, self.locals, span)
    }

    /// The path of an item of `idom::__private`.
    fn private(&self, name: &str, span: Span) -> TokenStream {
        let (krate, name) = (self.krate, Ident::new(name, tokens::hygienic(span)));
        code!(span => #krate::__private::#name)
    }

    /// The `Ops` of the open block.
    fn operations(&self, span: Span) -> TokenStream {
        let (ops, in_unsafe) = (self.private("Ops", span), self.in_unsafe);
        code!(span => #ops::<#in_unsafe>(__b))
    }

    /// What the method `chooser` of `Pick` makes of `args`, for the type behind the reference `by`.
    fn pick(&self, by: TokenStream, chooser: &str, args: TokenStream, span: Span) -> TokenStream {
        let pick = self.private("pick", span);
        call(code!(span => #pick(#by)), chooser, args, span)
    }

    /// The operations that `chooser` finds so, or with `None` the usual ones.
    fn choose(&self, by: TokenStream, chooser: Option<&str>, span: Span) -> TokenStream {
        let ops = self.operations(span);
        // Of all the choices, only this one can fail, and then rustc blames its argument.
        let given = if chooser == Some("arithmetic") { blamed(&ops, span) } else { ops.clone() };
        chooser.map_or(ops, |chooser| self.pick(by, chooser, given, span))
    }

    fn ops(&self, name: &str, args: TokenStream, span: Span) -> TokenStream {
        call(self.operations(span), name, args, span)
    }

    fn ops_with(
        &self,
        name: &str,
        turbofish: TokenStream,
        args: TokenStream,
        span: Span,
    ) -> TokenStream {
        call_with(self.operations(span), name, &turbofish, args, span)
    }

    /// A call that ends `block`.
    fn end(&self, block: TokenStream, name: &str, args: TokenStream, span: Span) -> TokenStream {
        let end = self.private("End", span);
        call(code!(span => #end(#block)), name, args, span)
    }

    fn in_module(&self, module: &TokenStream, body: TokenStream) -> TokenStream {
        let krate = self.krate;
        code!(Span::call_site() => {
            let __module: &#krate::Module = &#module;
            #krate::__private::attempt(|| { #body })
        })
    }
}
