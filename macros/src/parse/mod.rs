//! From Rust's syntax to the language's tree, in one walk.
//!
//! Whatever the language lacks is refused here, by name and with what to write instead.

mod control;
mod expr;
mod macros;
mod methods;
mod pattern;
mod place;
mod stmt;

use crate::ast::{Expr, Form, Function, Input, Kind, Pattern};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, Lifetime, Result, Token};

/// The most members that the builder's tuples have.
const MAX_TUPLE: usize = 12;

struct Parser {
    krate: TokenTree,
    /// The labels of the `goto!`s so far that no finished set of labelled blocks has claimed.
    gotos: Vec<Lifetime>,
    unsafety: Option<(Span, Span)>,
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

    fn closure(&mut self, expr: syn::Expr, usage: &str) -> Result<Function> {
        let closure = match bare(expr) {
            syn::Expr::Closure(closure) => closure,
            other => return Err(Error::new_spanned(other, usage)),
        };
        if let Some(token) = closure.asyncness {
            return refuse(token, "`async`", "remove it");
        }
        let name = Ident::new("jit", closure.inputs_begin.span);
        let params = closure.inputs.into_iter().map(|param| match param {
            syn::Pat::Type(typed) => Ok(typed),
            other => Err(Error::new_spanned(other, "a parameter needs a type, as in `x: i64`")),
        });
        let params = params.collect::<Result<_>>()?;
        let result = self.result(closure.output)?;
        match bare(*closure.body) {
            syn::Expr::Block(body) if body.label.is_none() && body.attrs.is_empty() => {
                self.with_body(name, params, result, body.block)
            }
            body => {
                let (params, body) = (self.params(params, name.span())?, self.expr(body)?);
                Ok(Function { name, params, result, helpers: Vec::new(), items: quote!(), body })
            }
        }
    }

    fn function(&mut self, mut item: syn::ItemFn) -> Result<Function> {
        stmt::no_attributes(&mut item.attrs)?;
        let signature = item.sig;
        if let Some(param) = signature.generics.params.first() {
            let instead = "put the macro in a generic Rust function, and use that one's parameters";
            return refuse(param, "generic functions", instead);
        }
        if let Some(token) = signature.asyncness {
            return refuse(token, "`async`", "remove it");
        }
        if let Some(abi) = signature.abi {
            return refuse(abi, "`extern` functions", "remove it");
        }
        let params = signature.inputs.into_iter().map(|param| match param {
            syn::FnArg::Typed(typed) => Ok(typed),
            other => refuse(other, "`self` parameter", "take a reference, as in `this: &Point`"),
        });
        let params = params.collect::<Result<_>>()?;
        let (result, braces) =
            (self.result(signature.output)?.or(Some(quote!(()))), item.block.span());
        let mut function = self.with_body(signature.ident, params, result, *item.block)?;
        if let syn::Safety::Unsafe(token) = signature.safety {
            function.body = self.inside_unsafe(token.span, braces, function.body);
        }
        Ok(function)
    }

    fn inside_unsafe(&mut self, keyword: Span, braces: Span, body: Expr) -> Expr {
        self.unsafety.get_or_insert((keyword, braces));
        let span = body.span;
        Expr::new(Kind::Unsafe(Box::new(body)), span)
    }

    fn with_body(
        &mut self,
        name: Ident,
        params: Vec<syn::PatType>,
        result: Option<TokenStream>,
        mut block: syn::Block,
    ) -> Result<Function> {
        let params = self.params(params, name.span())?;
        let (mut helpers, mut items) = (Vec::new(), TokenStream::new());
        for stmt in std::mem::take(&mut block.stmts) {
            match stmt {
                syn::Stmt::Item(syn::Item::Fn(helper)) => helpers.push(self.function(helper)?),
                syn::Stmt::Item(item) => items.extend(stmt::item(item)?),
                other => block.stmts.push(other),
            }
        }
        Ok(Function { name, params, result, helpers, items, body: self.block(block)? })
    }

    fn params(
        &mut self,
        params: Vec<syn::PatType>,
        at: Span,
    ) -> Result<Vec<(Pattern, TokenStream)>> {
        within_limit(params.len(), "parameters", at)?;
        let param =
            |param: syn::PatType| Ok((self.binding(*param.pat)?, self.single_type(*param.ty)?));
        params.into_iter().map(param).collect()
    }
}
