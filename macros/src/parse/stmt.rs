//! Blocks and statements.

use super::attributes::{MISPLACED_ROOT, no_attributes, take};
use super::calls::default_of;
use super::graph::is_labelled_block;
use super::staging::host_names;
use super::{Parser, bare, refuse, types};
use crate::ast::{Binding, Captures, Host, Kind, Mode, Node, PatternKind, Role, Stmt};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Pat, Result};

/// Whether this makes a new array.
fn is_array(expr: &Rust) -> bool {
    match expr {
        Rust::MethodCall(call) => call.method == "to_array" && call.args.is_empty(),
        other => matches!(other, Rust::Array(_) | Rust::Repeat(_)),
    }
}

/// Whether this is a name, perhaps with `mut` and with a type that is `such`.
fn is_name(pattern: &Pat, such: fn(&syn::Type) -> bool) -> bool {
    match pattern {
        Pat::Type(typed) => such(&types::bare((*typed.ty).clone())) && is_name(&typed.pat, such),
        other => matches!(other, Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, .. })),
    }
}

/// An item that Rust itself takes care of.
pub(super) fn item(item: syn::Item) -> Result<TokenStream> {
    match item {
        syn::Item::Fn(function) => {
            let instead =
                "put it directly in the body of a `jit!` or of a function, or use `define!`";
            refuse(function.sig, "`fn` items here", instead)
        }
        syn::Item::Macro(_) => refuse(
            item,
            "macros of its own",
            "declare it outside, and let it write the whole macro call",
        ),
        _ => Ok(item.into_token_stream()),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn block(&mut self, mut block: syn::Block) -> Result<Node<'a>> {
        let end = block.brace_token.span.close();
        if let Some(first) = block.stmts.iter().position(is_labelled_block) {
            let labelled = block.stmts.split_off(first);
            let blocks = self.graph(block.stmts, labelled)?;
            return Ok(self.node(Kind::Graph(blocks), end));
        }
        let has_tail = match block.stmts.last() {
            Some(syn::Stmt::Expr(_, semi)) => semi.is_none(),
            Some(syn::Stmt::Macro(call)) => call.semi_token.is_none(),
            _ => false,
        };
        let stmts = block.stmts.into_iter().map(|stmt| self.stmt(stmt));
        let mut stmts = stmts.collect::<Result<Vec<_>>>()?;
        Ok(match stmts.pop_if(|_| has_tail) {
            Some(Stmt::Expr(tail)) => self.node(Kind::Block(stmts, Some(tail)), tail.span),
            _ => self.node(Kind::Block(stmts, None), end),
        })
    }

    pub(super) fn stmt(&mut self, stmt: syn::Stmt) -> Result<Stmt<'a>> {
        match stmt {
            syn::Stmt::Local(local) => self.local(local),
            syn::Stmt::Item(inner) => item(inner).map(Stmt::Item),
            syn::Stmt::Expr(Rust::Verbatim(empty), Some(semi)) if empty.is_empty() => {
                Ok(Stmt::Expr(self.unit(semi.span)))
            }
            syn::Stmt::Expr(expr, _) => self.expr(expr).map(Stmt::Expr),
            syn::Stmt::Macro(mut call) => {
                no_attributes(&mut call.attrs)?;
                self.macro_call(call.mac).map(Stmt::Expr)
            }
        }
    }

    fn local(&mut self, mut local: syn::Local) -> Result<Stmt<'a>> {
        let is_host = take(&mut local.attrs, "host").is_some();
        let root = if is_host { None } else { take(&mut local.attrs, "root") };
        no_attributes(&mut local.attrs)?;
        if let Some(attribute) = root {
            return self.root(local, &attribute);
        }
        let Some(init) = local.init else { return self.declaration(local.pat, is_host) };
        if let Some((token, otherwise)) = init.diverge {
            if is_host {
                return refuse(token, "`#[host] let ... else`", "use `#[host] match`");
            }
            let (value, pattern) = (self.expr(*init.expr)?, self.refutable(local.pat)?);
            let (value, patterns) = self.sized(value, vec![pattern]);
            return Ok(Stmt::Let(patterns[0], value, Some(self.expr(*otherwise)?)));
        } else if is_host {
            let value = match *init.expr {
                Rust::Macro(call) if call.mac.path.is_ident("host") => self.host(&call.mac)?.0,
                other => Host { block: None, code: self.rust(other) },
            };
            return Ok(Stmt::HostLet(local.pat.to_token_stream(), host_names(local.pat), value));
        }
        match bare(*init.expr) {
            array
                if is_array(&array)
                    && is_name(&local.pat, |ty| matches!(ty, syn::Type::Array(_))) =>
            {
                self.local_array(local.pat, array)
            }
            Rust::Closure(closure) if is_name(&local.pat, |_| false) => {
                let (binding, closure) = (
                    self.named(local.pat, "a closure")?.0,
                    self.closure(closure, Captures::ByReference)?,
                );
                binding.role.set(Role::Closure(closure));
                Ok(Stmt::Closure(binding, closure))
            }
            mut value => {
                if let Pat::Type(typed) = &local.pat {
                    default_of(&typed.ty, &mut value);
                }
                let (mut value, pattern) = (self.expr(value)?, self.irrefutable(local.pat)?);
                if matches!(&pattern.kind, PatternKind::Typed(_, ty) if ty.tokens.to_string() != "_")
                {
                    value = self.taken_as(Mode::Argument, value);
                }
                Ok(Stmt::Let(pattern, value, None))
            }
        }
    }

    /// `#[root] let mut name = value;`, perhaps with a type.
    fn root(&mut self, local: syn::Local, attribute: &syn::Attribute) -> Result<Stmt<'a>> {
        attribute.meta.require_path_only()?;
        let pattern = self.irrefutable(local.pat)?;
        match (pattern.name(), local.init) {
            (Some(binding), Some(init)) if binding.mutable && init.diverge.is_none() => {
                binding.role.set(Role::Root);
                Ok(Stmt::Let(pattern, self.expr(*init.expr)?, None))
            }
            _ => Err(Error::new_spanned(attribute, MISPLACED_ROOT)),
        }
    }

    /// Splits `mut name: Type`.
    fn named(&mut self, pattern: Pat, what: &str) -> Result<(&'a Binding<'a>, Option<syn::Type>)> {
        let (pattern, ty) = match pattern {
            Pat::Type(typed) => (*typed.pat, Some(*typed.ty)),
            other => (other, None),
        };
        let pattern = self.irrefutable(pattern)?;
        let binding = pattern
            .name()
            .ok_or_else(|| Error::new(pattern.span, format!("{what} takes one plain name")))?;
        Ok((binding, ty))
    }

    fn declaration(&mut self, pattern: Pat, is_host: bool) -> Result<Stmt<'a>> {
        if is_host {
            return Err(Error::new_spanned(pattern, "`#[host] let` needs a value"));
        }
        let (binding, ty) = self.named(pattern, "a `let` with no value")?;
        Ok(Stmt::Declare(binding, ty.map(|ty| self.ty(ty)).transpose()?))
    }

    fn local_array(&mut self, pattern: Pat, array: Rust) -> Result<Stmt<'a>> {
        let (binding, ty) = self.named(pattern, "the `let` of an array")?;
        let (span, mut length) = match &array {
            Rust::Array(list) => {
                (list.bracket_token.span.join(), list.elems.len().to_token_stream())
            }
            Rust::Repeat(syn::ExprRepeat { len, bracket_token, .. }) => {
                (bracket_token.span.join(), quote!({ #len }))
            }
            other => (other.span(), quote!(_)),
        };
        let (mut value, mut element, mut same_length) = (self.expr(array)?, None, quote!());
        if let Some(syn::Type::Array(stated)) = ty.map(types::bare) {
            let (len, given) = (&stated.len, quote_spanned!(span=> [(); #length]));
            if matches!(value.kind, Kind::Op(_)) {
                length = if matches!(len, Rust::Infer(_)) { length } else { quote!({ #len }) };
                value = self.ascribed(value, &stated);
            } else {
                same_length = quote!(let _: [(); #len] = #given;);
            }
            element = Some(self.ty(*stated.elem)?.tokens);
        }
        binding
            .role
            .set(Role::Array(self.node(Kind::Host(Host { block: None, code: length }), span)));
        Ok(Stmt::Array(binding, value, element, same_length))
    }
}
