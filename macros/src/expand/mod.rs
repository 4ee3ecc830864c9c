//! From the checked tree to calls of the scoped builder.
//!
//! Every expression becomes one Rust expression that emits into `__b`, the open block, and gives
//! handles. Each operand gets a `let` of its own, so that one mistake gives one error. Each arm gets
//! braces, in which `__block` owns the open block, so that the arm can end it.
//!
//! The expansion's own tokens are hygienic, which also keeps lints off them, but stand at the user's
//! position, so that errors point there. A call's name and parentheses have the user's span itself,
//! which is what `#[track_caller]` reports.

mod control;
mod expr;
mod graph;
mod loops;
mod matching;
mod stmt;

use crate::ast::{Form, Function, Input, Method, signature};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;

/// Quotes hygienic tokens that stand at a span of the user's.
macro_rules! code {
    ($span:expr => $($tokens:tt)*) => {
        quote::quote_spanned!($crate::expand::hygienic($span)=> $($tokens)*)
    };
}
use code;

fn hygienic(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

fn parenthesised(tokens: TokenStream, span: Span) -> TokenStream {
    let mut group = Group::new(Delimiter::Parenthesis, tokens);
    group.set_span(span);
    group.into_token_stream()
}

/// An argument that rustc blames at `span`. For a hygienic one it would blame the whole macro, and
/// it sees through mere parentheses.
fn blamed(argument: impl ToTokens, span: Span) -> TokenStream {
    quote::quote_spanned!(span=> (#argument,).0)
}

fn local(name: &str, number: usize, span: Span) -> Ident {
    Ident::new(&format!("__{name}{number}"), hygienic(span))
}

/// `receiver.name::<...>(args)`, which `#[track_caller]` places at `span`.
fn call_with(
    receiver: impl ToTokens,
    name: &str,
    turbofish: &TokenStream,
    args: TokenStream,
    span: Span,
) -> TokenStream {
    let (name, args) = (Ident::new(name, span), parenthesised(args, span));
    code!(span => #receiver.#name #turbofish #args)
}

fn call(receiver: impl ToTokens, name: &str, args: TokenStream, span: Span) -> TokenStream {
    call_with(receiver, name, &TokenStream::new(), args, span)
}

/// A call on the open block.
fn build(name: &str, args: TokenStream, span: Span) -> TokenStream {
    call(code!(span => __b), name, args, span)
}

fn name_text(name: &Ident) -> String {
    name.unraw().to_string()
}

struct Expander<'a> {
    krate: &'a TokenTree,
    in_unsafe: bool,
    locals: usize,
}

pub fn input(input: &Input) -> TokenStream {
    let (krate, here) = (&input.krate, Span::call_site());
    let mut expander = Expander { krate, in_unsafe: false, locals: 0 };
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
            let (types, span) = (types(function, krate), function.name.span());
            let definition = expander.definition(code!(span => __func), function);
            let body = code!(span =>
                let __func: #krate::Func<#types> = #func;
                #definition
                ::core::result::Result::Ok(())
            );
            expander.in_module(module, body)
        }
        Form::Jit { function, unsafety } => {
            let span = function.name.span();
            let func = code!(span => __func);
            let (declaration, definition) =
                (declaration(function, krate), expander.definition(&func, function));
            let look_up = match *unsafety {
                None => call(code!(span => __code), "get", func, span),
                Some((keyword, braces)) => {
                    let look_up = call(code!(span => __code), "get_unchecked", func, span);
                    let mut block = Group::new(Delimiter::Brace, look_up);
                    block.set_span(braces);
                    let keyword = Ident::new("unsafe", keyword);
                    quote!(#keyword #block)
                }
            };
            let body = code!(span =>
                let __func = #declaration;
                #definition
                let __code = #krate::compile(__module)?;
                #look_up
            );
            expander.in_module(&code!(here => #krate::Module::new()), body)
        }
    }
}

/// The `P, R` of the function's `Func<P, R>`.
fn types(function: &Function, krate: &TokenTree) -> TokenStream {
    let params = signature(function.params.iter().map(|(_, ty)| ty.clone()).collect());
    let (span, result) = (function.name.span(), function.result.as_ref());
    let result =
        result.map_or(quote!(_), |ty| quote!(<#ty as #krate::__private::Returned<_>>::Checked));
    code!(span => <#params as #krate::__private::Parameters<_>>::Checked, #result)
}

fn declaration(function: &Function, krate: &TokenTree) -> TokenStream {
    let (name, span) = (name_text(&function.name), function.name.span());
    let types = types(function, krate);
    call_with(code!(span => __module), "declare", &quote!(::<#types>), quote!(#name), span)
}

impl Expander<'_> {
    fn fresh(&mut self, name: &str, span: Span) -> Ident {
        self.locals += 1;
        local(name, self.locals, span)
    }

    /// A call of a method of the builder.
    fn method(
        &self,
        method: Method,
        turbofish: &TokenStream,
        args: TokenStream,
        span: Span,
    ) -> TokenStream {
        let (krate, in_unsafe) = (self.krate, self.in_unsafe);
        match method {
            Method::Block(name) => call_with(code!(span => __b), name, turbofish, args, span),
            Method::Ops(name) | Method::Unsafe(name) => {
                let ops = code!(span => #krate::__private::Ops::<#in_unsafe>(__b));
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

    /// Declares all before it defines any, so that they can call each other.
    fn functions(&mut self, functions: &[Function]) -> TokenStream {
        let mut tokens = TokenStream::new();
        for function in functions {
            let (name, declaration) = (&function.name, declaration(function, self.krate));
            tokens.extend(code!(name.span() => let #name = #declaration;));
        }
        tokens.extend(functions.iter().map(|function| self.definition(&function.name, function)));
        tokens
    }

    fn definition(&mut self, func: impl ToTokens, function: &Function) -> TokenStream {
        let (krate, span, items) = (self.krate, function.name.span(), &function.items);
        let helpers = self.functions(&function.helpers);
        let (params, bindings) = self.params(&function.params);
        let params = signature(params.iter().map(ToTokens::to_token_stream).collect());
        let at = function.body.span;
        let body = if function.body.diverges {
            self.effect(&function.body)
        } else {
            let value = self.value(&function.body);
            let args = blamed(code!(at => __value), at);
            let jump = self.end(code!(at => __block), "jump", code!(at => __return, #args), at);
            code!(at => let __value = #value; #jump;)
        };
        let args = code!(span => __defined, |mut __block, #params, __return| {
            let __b = &mut __block;
            #bindings
            #body
            ::core::result::Result::<(), #krate::Error>::Ok(())
        });
        let define = call(code!(span => __module), "try_define", args, span);
        code!(span => { let __defined = #func; #items #helpers #define?; })
    }
}
