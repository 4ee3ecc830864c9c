//! From Rust's syntax to the language's tree, in one walk.
//!
//! Whatever the language lacks is refused here, by name and with what to write instead. It
//! recurses on the nesting of the source, as `syn` has done already.

mod atoms;
mod attributes;
mod control;
mod expr;
mod function;
mod graph;
mod iterators;
mod macros;
mod methods;
mod pattern;
mod place;
mod staging;
mod stmt;
mod types;

use crate::ast::{Form, Input, Unsafety};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, Lifetime, Result, Token};

/// The most members that the builder's tuples have.
const MAX_TUPLE: usize = 12;

struct Parser {
    krate: TokenTree,
    /// The labels of the `goto!`s so far that no finished set of labelled blocks has claimed.
    gotos: Vec<Lifetime>,
    unsafety: Option<Unsafety>,
}

pub fn jit(input: ParseStream) -> Result<Input> {
    let mut parser = Parser::new(input)?;
    let usage = "`jit!` takes a closure, as in `jit!(|x: i64| x + 1)`";
    let function = parser.closure(last_argument(input, usage)?, usage)?;
    Ok(Input { krate: parser.krate, form: Form::Jit { function, unsafety: parser.unsafety } })
}

pub fn define(input: ParseStream) -> Result<Input> {
    let mut parser = Parser::new(input)?;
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

pub fn emit(input: ParseStream) -> Result<Input> {
    let mut parser = Parser::new(input)?;
    let usage = "`emit!` takes a block and one expression, as in `emit!(b, { ... })`";
    let block = first_argument(input, usage)?;
    let body = parser.expr(last_argument(input, usage)?)?;
    Ok(Input { krate: parser.krate, form: Form::Emit { block, body } })
}

/// Takes the invisible parentheses off each `let` that `macro_rules!` passed as a `$s:stmt`, where
/// `syn` would see an expression. Gives `None` if there is none, since a rebuilt group loses the
/// spans of its delimiters.
pub fn free_lets(tokens: TokenStream) -> Option<TokenStream> {
    let mut changed = false;
    let free = |token| {
        let TokenTree::Group(group) = &token else { return token.into() };
        let first = group.stream().into_iter().next();
        let is_let = group.delimiter() == Delimiter::None
            && matches!(first, Some(TokenTree::Ident(word)) if word == "let");
        let inner = free_lets(group.stream());
        changed |= is_let || inner.is_some();
        match inner {
            _ if is_let => inner.unwrap_or(group.stream()),
            Some(inner) => {
                let mut rebuilt = Group::new(group.delimiter(), inner);
                rebuilt.set_span(group.span());
                rebuilt.into_token_stream()
            }
            None => token.into(),
        }
    };
    let freed = tokens.into_iter().map::<TokenStream, _>(free).collect();
    changed.then_some(freed)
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

impl Parser {
    fn new(input: ParseStream) -> Result<Parser> {
        Ok(Parser { krate: input.parse()?, gotos: Vec::new(), unsafety: None })
    }
}
