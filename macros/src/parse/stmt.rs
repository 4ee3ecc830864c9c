//! Blocks and statements.

use super::attributes::{MISPLACED_ROOT, no_attributes, take};
use super::graph::is_labelled_block;
use super::place::is_array;
use super::staging::host_names;
use super::{Parser, bare, macros, refuse, types};
use crate::ast::{Expr, Host, Kind, Method, Op, Pattern, PatternKind, Stmt};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Error, Expr as Rust, Pat, Result};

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

impl Parser<'_> {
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

    pub(super) fn stmt(&mut self, stmt: syn::Stmt) -> Result<Stmt> {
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
        let root = if is_host { None } else { take(&mut local.attrs, "root") };
        no_attributes(&mut local.attrs)?;
        if let Some(attribute) = root {
            return self.root(local, &attribute);
        }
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
            array if is_array(&array) => self.local_array(local.pat, array),
            Rust::Tuple(_) if matches!(&local.pat, Pat::Ident(name) if name.mutability.is_some()) => {
                refuse(local.pat, "variables that hold tuples", "write `let (mut a, mut b) = ...`")
            }
            value => Ok(Stmt::Let(self.binding(local.pat)?, self.expr(value)?)),
        }
    }

    /// `#[root] let mut name = value;`, perhaps with a type.
    fn root(&mut self, local: syn::Local, attribute: &syn::Attribute) -> Result<Stmt> {
        attribute.meta.require_path_only()?;
        let mut pattern = self.binding(local.pat)?;
        let named = match &mut pattern.kind {
            PatternKind::Typed(named, _) => &mut named.kind,
            named => named,
        };
        match (named, local.init) {
            (PatternKind::Bind { mutable: true, is_root, inner: None, .. }, Some(init))
                if init.diverge.is_none() =>
            {
                *is_root = true;
                Ok(Stmt::Let(pattern, self.expr(bare(*init.expr))?))
            }
            _ => Err(Error::new_spanned(attribute, MISPLACED_ROOT)),
        }
    }

    /// Splits `mut name: Type`.
    fn named(&mut self, pattern: Pat, what: &str) -> Result<(syn::Ident, bool, Option<syn::Type>)> {
        let (pattern, ty) = match pattern {
            Pat::Type(typed) => (*typed.pat, Some(*typed.ty)),
            other => (other, None),
        };
        match self.binding(pattern)? {
            Pattern { kind: PatternKind::Bind { name, mutable, inner: None, .. }, .. } => {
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
        Ok(Stmt::Declare { name, mutable, ty: self.stated_type(ty)? })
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
            _ => quote!([(); _]),
        };
        let (ty, mut same_length) = (ty.map(types::bare), quote!());
        let mut slice = match (array, &ty) {
            (Rust::MethodCall(call), Some(syn::Type::Array(stated))) => {
                self.lanes_as_array(call, Some(&stated.len))?
            }
            (array, _) => self.array(array)?,
        };
        match ty {
            Some(syn::Type::Array(syn::TypeArray { elem, len, .. })) => {
                same_length = quote!(let _: [(); #len] = #given;);
                slice = slice.ascribed(quote!(&mut [#elem]));
            }
            Some(other) => return Err(Error::new_spanned(other, "expected `[Type; length]`")),
            None => {}
        }
        if !mutable {
            slice = Op::new(Method::Block("as_shared"), [slice]).at(name.span());
        }
        Ok(Stmt::Array(name, slice, same_length))
    }
}
