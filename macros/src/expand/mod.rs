//! From the checked tree to calls of the scoped builder.
//!
//! Every expression becomes one Rust expression that emits into `__b`, the open block, and gives
//! handles. Each operand gets a `let` of its own, so that one mistake gives one error. Each arm gets
//! braces, in which `__block` owns the open block, so that the arm can end it.
//!
//! Nothing here fails: `check` has refused whatever could not be written.

mod assign;
mod catch;
mod control;
mod expr;
mod function;
mod graph;
mod loops;
mod matching;
mod patterns;
mod stmt;
mod tokens;

use crate::ast::{Choice, Form, Input, Method, signature};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use tokens::{call, call_with, code, local};

struct Expander<'a> {
    krate: &'a TokenTree,
    in_unsafe: bool,
    /// Whether an `unsafe` block here is a promise for every call of the macro's result.
    vouches: bool,
    locals: usize,
}

pub fn input(input: &Input) -> TokenStream {
    let (krate, here) = (&input.krate, Span::call_site());
    let vouches = matches!(input.form, Form::Jit { .. });
    let mut expander = Expander { krate, in_unsafe: false, vouches, locals: 0 };
    match &input.form {
        Form::Emit { block, body } => {
            let body = if body.diverges { expander.effect(body) } else { expander.value(body) };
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

impl Expander<'_> {
    fn fresh(&mut self, name: &str, span: Span) -> Ident {
        self.locals += 1;
        local(name, self.locals, span)
    }

    /// The `Ops` of the open block.
    fn operations(&self, span: Span) -> TokenStream {
        let (krate, in_unsafe) = (self.krate, self.in_unsafe);
        code!(span => #krate::__private::Ops::<#in_unsafe>(__b))
    }

    /// The operations that `chooser` finds for the type behind the reference `by`.
    fn choose(&self, chooser: &str, by: TokenStream, rest: TokenStream, span: Span) -> TokenStream {
        let (krate, ops) = (self.krate, self.operations(span));
        call(code!(span => #krate::__private::pick(#by)), chooser, code!(span => #ops, #rest), span)
    }

    /// A call of a method of the builder. One that is chosen looks at `__receiver`.
    fn method(
        &self,
        method: Method,
        turbofish: &TokenStream,
        args: TokenStream,
        span: Span,
    ) -> TokenStream {
        match method {
            Method::Block(name) => call_with(code!(span => __b), name, turbofish, args, span),
            Method::Ops(name) | Method::Unsafe(name) | Method::Writes(name) => {
                call_with(self.operations(span), name, turbofish, args, span)
            }
            Method::Chosen(choice, name) => {
                let chooser = match choice {
                    Choice::Number => "number",
                    Choice::Place => "place",
                };
                let ops =
                    self.choose(chooser, code!(span => &__receiver), TokenStream::new(), span);
                call_with(ops, name, turbofish, args, span)
            }
        }
    }

    fn ops(&self, name: &'static str, args: TokenStream, span: Span) -> TokenStream {
        self.method(Method::Ops(name), &TokenStream::new(), args, span)
    }

    /// A call that ends `block`.
    fn end(&self, block: TokenStream, name: &str, args: TokenStream, span: Span) -> TokenStream {
        let krate = self.krate;
        call(code!(span => #krate::__private::End(#block)), name, args, span)
    }

    fn in_module(&self, module: &TokenStream, body: TokenStream) -> TokenStream {
        let krate = self.krate;
        code!(Span::call_site() => {
            let __module: &#krate::Module = &#module;
            #krate::__private::attempt(|| { #body })
        })
    }
}
