//! From Rust's syntax to the language's tree, in one walk.
//!
//! Whatever the language lacks is refused here, by name and with what to write instead. It
//! recurses on the nesting of the source, as `syn` has done already.

mod alternatives;
mod atomics;
mod atoms;
mod attributes;
mod calls;
mod cast;
mod control;
mod expr;
mod fragments;
mod function;
mod graph;
mod lengths;
mod macros;
mod methods;
mod pattern;
mod place;
mod staging;
mod stmt;
mod table;
mod types;
mod vectors;

pub use fragments::settle_fragments;
pub use table::{INTEGERS, common_methods, is_number};

use crate::ast::{Binding, Form, Goto, Host, Input, Kind, Mode, Node, Op, Tree, Unsafety};
use crate::hygiene::{Hygiene, Name};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::{HashMap, HashSet};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, Result, Token};

/// The most members that the builder's tuples have.
const MAX_TUPLE: usize = 12;

struct Parser<'a> {
    tree: &'a Tree<'a>,
    hygiene: &'a Hygiene,
    host_words: HashSet<String>,
    krate: TokenTree,
    /// The `goto!`s so far that no finished set of labelled blocks has claimed.
    gotos: Vec<Goto>,
    unsafety: Option<Unsafety>,
    /// The lifetime parameters of the `fn`s around.
    lifetimes: Vec<Ident>,
    /// The binding that each name got last, whether or not that is still in scope.
    latest: HashMap<String, &'a Binding<'a>>,
    /// How many expressions are around.
    depth: usize,
}

pub fn jit<'a>(input: ParseStream, tree: &'a Tree<'a>, hygiene: &'a Hygiene) -> Result<Input<'a>> {
    let mut parser = Parser::new(input, tree, hygiene)?;
    let usage = "`jit!` takes a closure, as in `jit!(|x: i64| x + 1)`";
    let function = parser.outer_closure(last_argument(input, usage)?, usage)?;
    let unsafety = parser.unsafety;
    Ok(parser.finish(Form::Jit { function, unsafety }))
}

pub fn define<'a>(
    input: ParseStream,
    tree: &'a Tree<'a>,
    hygiene: &'a Hygiene,
) -> Result<Input<'a>> {
    let mut parser = Parser::new(input, tree, hygiene)?;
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
        let function = parser.outer_closure(last_argument(input, usage)?, usage)?;
        Form::Complete { module, func, function }
    };
    Ok(parser.finish(form))
}

pub fn emit<'a>(input: ParseStream, tree: &'a Tree<'a>, hygiene: &'a Hygiene) -> Result<Input<'a>> {
    let mut parser = Parser::new(input, tree, hygiene)?;
    let usage = "`emit!` takes a block and one expression, as in `emit!(b, { ... })`";
    let block = first_argument(input, usage)?;
    let body = parser.expr(last_argument(input, usage)?)?;
    Ok(parser.finish(Form::Emit { block, body }))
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

impl<'a> Parser<'a> {
    fn new(input: ParseStream, tree: &'a Tree<'a>, hygiene: &'a Hygiene) -> Result<Parser<'a>> {
        let (host_words, gotos, lifetimes, latest) = Default::default();
        Ok(Parser {
            depth: 0,
            tree,
            hygiene,
            host_words,
            krate: input.parse()?,
            gotos,
            unsafety: None,
            lifetimes,
            latest,
        })
    }

    fn finish(self, form: Form<'a>) -> Input<'a> {
        Input { krate: self.krate, form, host_words: self.host_words }
    }

    fn node(&self, kind: Kind<'a>, span: Span) -> Node<'a> {
        self.tree.expr(kind, span)
    }

    fn op(&self, op: Op<'a>, span: Span) -> Node<'a> {
        self.node(Kind::Op(op), span)
    }

    fn unit(&self, span: Span) -> Node<'a> {
        self.node(Kind::Tuple(Vec::new()), span)
    }

    fn taken_as(&self, mode: Mode, operand: Node<'a>) -> Node<'a> {
        self.node(Kind::As(mode, operand), operand.span)
    }

    /// `value`, where the source says that it is a `ty`.
    fn ascribed(&self, value: Node<'a>, ty: impl ToTokens) -> Node<'a> {
        self.op(Op { turbofish: quote!(::<#ty>), ..Op::new("ascribe", [value]) }, value.span)
    }

    /// Tokens that run while generating.
    fn rust(&mut self, tokens: impl ToTokens) -> TokenStream {
        let tokens = tokens.into_token_stream();
        self.host_words.extend(staging::host_names(&tokens).iter().map(|word| Name::of(word).text));
        tokens
    }

    /// A Rust expression that becomes a constant or gives a handle.
    fn captured(&mut self, code: impl ToTokens, span: Span) -> Node<'a> {
        let code = self.rust(code);
        self.node(Kind::Host(Host { block: None, code }), span)
    }
}
