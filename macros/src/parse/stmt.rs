//! Blocks, statements and attributes.

use super::expr::ascribed;
use super::pattern::host_names;
use super::{Parser, bare, macros, refuse, within_limit};
use crate::ast::{
    Expr, Host, Kind, LabelId, Labelled, Method, Op, Pattern, PatternKind, Step, Stmt,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr as Rust, Pat, Result, Token};

fn attributes(expr: &mut Rust) -> Option<&mut Vec<Attribute>> {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                $(Rust::$variant(expr) => Some(&mut expr.attrs),)*
                _ => None,
            }
        };
    }
    of!(Array Assign Binary Block Break Call Cast Const Continue Field ForLoop Group If Index Lit
        Loop Macro Match MethodCall Paren Path RawAddr Reference Repeat Return Tuple Unary Unsafe While)
}

fn take(attrs: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attrs.iter().position(|attr| attr.path().is_ident(name)).map(|at| attrs.remove(at))
}

/// Refuses attributes, but for those that change no meaning.
pub(super) fn no_attributes(attrs: &mut Vec<Attribute>) -> Result<()> {
    for attr in attrs.drain(..) {
        let name = attr.path().segments.first().map(|part| part.ident.to_string());
        let message = match name.as_deref().unwrap_or_default() {
            "doc" | "allow" | "rustfmt" => continue,
            "host" => {
                "`#[host]` goes on `for`, `if`, `match` or `let`\n\
                 help: to run other Rust while generating, write `host!(...)`"
            }
            "block" => {
                "`#[block]` goes on a statement with a label, as in `#[block] 'name: { ... }`"
            }
            "cfg" => "generated code has no `#[cfg]`\nhelp: write `#[host] if cfg!(...)`",
            _ => "the only attributes of generated code are `#[host]` and `#[block]`",
        };
        return Err(Error::new_spanned(attr, message));
    }
    Ok(())
}

pub(super) fn no_attributes_on(expr: &mut Rust) -> Result<()> {
    attributes(expr).map_or(Ok(()), no_attributes)
}

/// Removes the attributes of `expr`, and says whether it is to run while generating.
pub(super) fn take_host(expr: &mut Rust) -> Result<bool> {
    let may_be_host = matches!(expr, Rust::If(_) | Rust::Match(_) | Rust::ForLoop(_));
    let is_host = may_be_host && attributes(expr).and_then(|attrs| take(attrs, "host")).is_some();
    no_attributes_on(expr).map(|()| is_host)
}

/// An item that Rust itself takes care of.
pub(super) fn item(item: syn::Item) -> Result<TokenStream> {
    match item {
        syn::Item::Const(_) | syn::Item::Use(_) | syn::Item::Type(_) => {
            Ok(item.into_token_stream())
        }
        syn::Item::Fn(function) => {
            let instead =
                "put it directly in the body of a `jit!` or of a function, or use `define!`";
            refuse(function.sig, "`fn` items here", instead)
        }
        _ => refuse(item, "such items", "declare it outside the macro"),
    }
}

fn is_labelled_block(stmt: &syn::Stmt) -> bool {
    matches!(stmt, syn::Stmt::Expr(Rust::Block(block), _)
        if block.label.is_some() && block.attrs.iter().any(|attr| attr.path().is_ident("block")))
}

fn block_param(input: ParseStream) -> Result<(Pat, Option<syn::Type>)> {
    let pattern = Pat::parse_single(input)?;
    Ok((pattern, input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?))
}

impl Parser {
    pub(super) fn block(&mut self, mut block: syn::Block) -> Result<Expr> {
        let end = block.brace_token.span.close();
        if let Some(first) = block.stmts.iter().position(is_labelled_block) {
            let labelled = block.stmts.split_off(first);
            return Ok(Expr::new(Kind::Graph(self.graph(block.stmts, labelled)?), end));
        }
        let has_tail = match block.stmts.last() {
            Some(syn::Stmt::Expr(_, semi)) => semi.is_none(),
            Some(syn::Stmt::Macro(call)) => call.semi_token.is_none(),
            _ => false,
        };
        let stmts = block.stmts.into_iter().map(|stmt| self.stmt(stmt));
        let mut stmts = stmts.collect::<Result<Vec<_>>>()?;
        Ok(match stmts.pop_if(|_| has_tail) {
            Some(Stmt::Expr(tail)) => {
                let span = tail.span;
                Expr::new(Kind::Block(stmts, Some(Box::new(tail))), span)
            }
            _ => Expr::new(Kind::Block(stmts, None), end),
        })
    }

    fn stmt(&mut self, stmt: syn::Stmt) -> Result<Stmt> {
        match stmt {
            syn::Stmt::Local(local) => self.local(local),
            syn::Stmt::Item(inner) => item(inner).map(Stmt::Item),
            syn::Stmt::Expr(Rust::Verbatim(empty), Some(semi)) if empty.is_empty() => {
                Ok(Stmt::Expr(Expr::unit(semi.span)))
            }
            syn::Stmt::Expr(expr, _) => self.expr(expr).map(Stmt::Expr),
            syn::Stmt::Macro(mut call) => {
                no_attributes(&mut call.attrs)?;
                self.macro_call(call.mac).map(Stmt::Expr)
            }
        }
    }

    fn local(&mut self, mut local: syn::Local) -> Result<Stmt> {
        let is_host = take(&mut local.attrs, "host").is_some();
        no_attributes(&mut local.attrs)?;
        let Some(init) = local.init else { return self.declaration(local.pat, is_host) };
        if let Some((token, _)) = init.diverge {
            return refuse(token, "`let ... else`", "use `match`, or `#[host] match`");
        }
        if is_host {
            let value = match *init.expr {
                Rust::Macro(call) if call.mac.path.is_ident("host") => macros::host(&call.mac)?.0,
                other => Host { block: None, code: other.into_token_stream() },
            };
            return Ok(Stmt::HostLet(local.pat.to_token_stream(), host_names(local.pat), value));
        }
        match bare(*init.expr) {
            array @ (Rust::Array(_) | Rust::Repeat(_)) => self.local_array(local.pat, array),
            Rust::Tuple(_) if matches!(&local.pat, Pat::Ident(name) if name.mutability.is_some()) => {
                refuse(local.pat, "variables that hold tuples", "write `let (mut a, mut b) = ...`")
            }
            value => Ok(Stmt::Let(self.binding(local.pat)?, self.expr(value)?)),
        }
    }

    /// Splits `mut name: Type`.
    fn named(&mut self, pattern: Pat, what: &str) -> Result<(syn::Ident, bool, Option<syn::Type>)> {
        let (pattern, ty) = match pattern {
            Pat::Type(typed) => (*typed.pat, Some(*typed.ty)),
            other => (other, None),
        };
        match self.binding(pattern)? {
            Pattern { kind: PatternKind::Bind { name, mutable, inner: None }, .. } => {
                Ok((name, mutable, ty))
            }
            other => Err(Error::new(other.span, format!("{what} takes one plain name"))),
        }
    }

    fn declaration(&mut self, pattern: Pat, is_host: bool) -> Result<Stmt> {
        if is_host {
            return Err(Error::new_spanned(pattern, "`#[host] let` needs a value"));
        }
        let (name, mutable, ty) = self.named(pattern, "a `let` with no value")?;
        Ok(Stmt::Declare {
            name,
            mutable,
            ty: ty.map_or(Ok(quote!(_)), |ty| self.single_type(ty))?,
        })
    }

    fn local_array(&mut self, pattern: Pat, array: Rust) -> Result<Stmt> {
        let (name, mutable, ty) = self.named(pattern, "the `let` of an array")?;
        let given = match &array {
            Rust::Array(list) => {
                let count = list.elems.len();
                quote_spanned!(list.bracket_token.span.join()=> [(); #count])
            }
            Rust::Repeat(syn::ExprRepeat { len, bracket_token, .. }) => {
                quote_spanned!(bracket_token.span.join()=> [(); #len])
            }
            _ => quote!([]),
        };
        let (mut slice, mut same_length) = (self.array(array)?, quote!());
        match ty {
            Some(syn::Type::Array(syn::TypeArray { elem, len, .. })) => {
                same_length = quote!(let _: [(); #len] = #given;);
                slice = ascribed(slice, quote!(&mut [#elem]));
            }
            Some(other) => return Err(Error::new_spanned(other, "expected `[Type; length]`")),
            None => {}
        }
        if !mutable {
            slice = Op::new(Method::Block("as_shared"), [slice]).at(name.span());
        }
        Ok(Stmt::Array(name, slice, same_length))
    }

    fn graph(&mut self, entry: Vec<syn::Stmt>, labelled: Vec<syn::Stmt>) -> Result<Vec<Labelled>> {
        let (outer_gotos, end) = (self.gotos.len(), labelled[0].span());
        let steps = self.steps(entry)?;
        let id = LabelId::default();
        let mut blocks = vec![Labelled { label: None, params: Vec::new(), steps, end, id }];
        for stmt in labelled {
            let is_labelled = is_labelled_block(&stmt);
            let mut block = match stmt {
                syn::Stmt::Expr(Rust::Block(block), _) if is_labelled => block,
                other => {
                    let message = "nothing can follow a labelled block but another one\n\
                        help: move this into a `#[block]`, or put `'done: { ... }` around the \
                        blocks and leave them with `break 'done`";
                    return Err(Error::new_spanned(other, message));
                }
            };
            let params = match take(&mut block.attrs, "block").map(|attr| attr.meta) {
                Some(syn::Meta::List(list)) => self.block_params(&list)?,
                _ => Vec::new(),
            };
            no_attributes(&mut block.attrs)?;
            let (label, end) = (block.label.map(|label| label.name), block.block.brace_token.span);
            let steps = self.steps(block.block.stmts)?;
            blocks.push(Labelled { label, params, steps, end: end.close(), id });
        }
        let mut gotos = self.gotos.split_off(outer_gotos);
        gotos.retain(|goto| blocks.iter().all(|block| block.label.as_ref() != Some(goto)));
        self.gotos.extend(gotos);
        Ok(blocks)
    }

    fn block_params(&mut self, list: &syn::MetaList) -> Result<Vec<(Pattern, TokenStream)>> {
        let params = list
            .parse_args_with(|input: ParseStream| input.parse_terminated(block_param, Token![,]))?;
        within_limit(params.len(), "parameters", list.path.span())?;
        let param = |(pattern, ty): (Pat, Option<syn::Type>)| {
            Ok((self.binding(pattern)?, ty.map_or(Ok(quote!(_)), |ty| self.single_type(ty))?))
        };
        params.into_iter().map(param).collect()
    }

    fn steps(&mut self, stmts: Vec<syn::Stmt>) -> Result<Vec<Step>> {
        let step = |stmt| {
            if is_labelled_block(&stmt) {
                let message = "a labelled block cannot stand directly inside another\n\
                    help: move it after this one, or put plain braces around the inner blocks";
                return Err(Error::new_spanned(stmt, message));
            }
            let before = self.gotos.len();
            let stmt = self.stmt(stmt)?;
            Ok(Step { stmt, gotos: self.gotos[before..].to_vec(), dominated: Vec::new() })
        };
        stmts.into_iter().map(step).collect()
    }
}
