//! From Rust's syntax to the language's tree, in one walk.
//!
//! Whatever the language lacks is refused here, by name and with what to write instead. It
//! recurses on the nesting of the source, as `syn` has done already.

mod atomics;
mod atoms;
mod attributes;
mod cast;
mod control;
mod expr;
mod fragments;
mod function;
mod graph;
mod iterators;
mod lengths;
mod macros;
mod methods;
mod pattern;
mod place;
mod staging;
mod stmt;
mod types;
mod vectors;

pub use fragments::settle_fragments;

use crate::ast::{Form, Goto, Input, Unsafety};
use crate::hygiene::Hygiene;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, Result, Token};

/// The most members that the builder's tuples have.
const MAX_TUPLE: usize = 12;

struct Parser<'h> {
    hygiene: &'h Hygiene,
    krate: TokenTree,
    /// The `goto!`s so far that no finished set of labelled blocks has claimed.
    gotos: Vec<Goto>,
    unsafety: Option<Unsafety>,
}

pub fn jit(input: ParseStream, hygiene: &Hygiene) -> Result<Input> {
    let mut parser = Parser::new(input, hygiene)?;
    let usage = "`jit!` takes a closure, as in `jit!(|x: i64| x + 1)`";
    let function = parser.closure(last_argument(input, usage)?, usage)?;
    Ok(Input { krate: parser.krate, form: Form::Jit { function, unsafety: parser.unsafety } })
}

pub fn define(input: ParseStream, hygiene: &Hygiene) -> Result<Input> {
    let mut parser = Parser::new(input, hygiene)?;
    let usage = "write `define!(module, { fn name(...) { ... } })`, \
                 or `define!(module, func, |...| ...)` for a function that is declared already";
    let module = first_argument(input, usage)?;
    let form = if input.peek(syn::token::Brace) {
        let block: syn::Block = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        if block.stmts.is_empty() {
            return Err(Error::new(block.span(), usage));
        }
        let function = |stmt| match stmt {
            syn::Stmt::Item(syn::Item::Fn(item)) => parser.function(item),
            other => Err(Error::new_spanned(other, "`define!` takes only `fn` items")),
        };
        let functions = block.stmts.into_iter().map(function).collect::<Result<_>>()?;
        Form::Define { module, functions }
    } else {
        let func = first_argument(input, usage)?;
        let function = parser.closure(last_argument(input, usage)?, usage)?;
        Form::Complete { module, func, function }
    };
    Ok(Input { krate: parser.krate, form })
}

pub fn emit(input: ParseStream, hygiene: &Hygiene) -> Result<Input> {
    let mut parser = Parser::new(input, hygiene)?;
    let usage = "`emit!` takes a block and one expression, as in `emit!(b, { ... })`";
    let block = first_argument(input, usage)?;
    let body = parser.expr(last_argument(input, usage)?)?;
    Ok(Input { krate: parser.krate, form: Form::Emit { block, body } })
}

fn first_argument(input: ParseStream, usage: &str) -> Result<TokenStream> {
    let span = if input.is_empty() { Span::call_site() } else { input.span() };
    let argument = input.parse::<syn::Expr>().map_err(|_| Error::new(span, usage))?;
    input.parse::<Token![,]>().map_err(|_| Error::new(span, usage))?;
    Ok(argument.into_token_stream())
}

fn last_argument(input: ParseStream, usage: &str) -> Result<syn::Expr> {
    if input.is_empty() || input.peek(Token![fn]) {
        return Err(Error::new(input.span(), usage));
    }
    let argument = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    if input.is_empty() { Ok(argument) } else { Err(input.error(usage)) }
}

/// The error for Rust that the language does not take.
fn refuse<T>(tokens: impl ToTokens, what: &str, instead: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, format!("generated code has no {what}\nhelp: {instead}")))
}

fn within_limit(count: usize, what: &str, span: Span) -> Result<()> {
    if count <= MAX_TUPLE {
        return Ok(());
    }
    let help = "help: pass a slice or a reference to a struct";
    Err(Error::new(span, format!("{count} {what} are more than the limit of {MAX_TUPLE}\n{help}")))
}

/// Looks through parentheses, and the invisible ones that `macro_rules!` adds.
fn bare(mut expr: syn::Expr) -> syn::Expr {
    loop {
        expr = match expr {
            syn::Expr::Paren(inner) if inner.attrs.is_empty() => *inner.expr,
            syn::Expr::Group(inner) if inner.attrs.is_empty() => *inner.expr,
            other => return other,
        }
    }
}

/// As [`bare`], by reference.
fn peek(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Paren(inner) => peek(&inner.expr),
        syn::Expr::Group(inner) => peek(&inner.expr),
        other => other,
    }
}

impl<'h> Parser<'h> {
    fn new(input: ParseStream, hygiene: &'h Hygiene) -> Result<Parser<'h>> {
        Ok(Parser { hygiene, krate: input.parse()?, gotos: Vec::new(), unsafety: None })
    }
}
