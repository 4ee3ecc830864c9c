//! Closures and `fn` items.

use super::types::{borrows, borrows_inside, coercions};
use super::{Parser, attributes, bare, refuse, stmt, within_limit};
use crate::ast::{
    Captures, Closure, Evidence, Function, Kind, Node, Param, Role, Stmt, Type, Unsafety,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use std::cell::RefCell;
use syn::spanned::Spanned;
use syn::{Error, Pat, Result};

fn returns_borrow(output: &syn::ReturnType) -> bool {
    matches!(output, syn::ReturnType::Type(_, ty) if borrows(ty))
}

/// The IR passes a reference only as a whole parameter. A `fn` that needs more is emitted at each call.
fn must_be_inlined(signature: &syn::Signature) -> bool {
    let is_nested =
        |param: &syn::FnArg| matches!(param, syn::FnArg::Typed(typed) if borrows_inside(&typed.ty));
    returns_borrow(&signature.output) || signature.inputs.iter().any(is_nested)
}

impl<'a> Parser<'a> {
    /// The closure that a macro is given.
    pub(super) fn outer_closure(&mut self, expr: syn::Expr, usage: &str) -> Result<Function<'a>> {
        let closure = match bare(expr) {
            syn::Expr::Closure(closure) => closure,
            other => return Err(Error::new_spanned(other, usage)),
        };
        if let Some(token) = closure.asyncness {
            return refuse(token, "`async`", "remove it");
        }
        let name = Ident::new("jit", closure.inputs_begin.span);
        let params = closure.inputs.into_iter().map(|param| match param {
            Pat::Type(typed) => Ok(typed),
            other => Err(Error::new_spanned(other, "a parameter needs a type, as in `x: i64`")),
        });
        let params = params.collect::<Result<_>>()?;

        match bare(*closure.body) {
            syn::Expr::Block(body) if body.label.is_none() && body.attrs.is_empty() => {
                self.with_body(name, params, closure.output, body.block)
            }
            body => {
                let head = self.head(name, params, closure.output)?;
                Ok(Function { body: self.expr(body)?, ..head })
            }
        }
    }

    /// A closure of the generated code. `plain` says how it captures if it has no `move`.
    pub(super) fn closure(
        &mut self,
        closure: syn::ExprClosure,
        plain: Captures,
    ) -> Result<&'a Closure<'a>> {
        if let Some(token) = closure.asyncness {
            return refuse(token, "`async`", "remove it");
        }
        let param = |param| match param {
            Pat::Type(typed) => self.param(typed),
            other => {
                let pattern = self.irrefutable(other)?;
                pattern.bindings().iter().for_each(|binding| binding.role.set(Role::Parameter));
                Ok(Param { pattern, ty: None })
            }
        };
        let params = closure.inputs.into_iter().map(param).collect::<Result<_>>()?;
        let captures = closure.capture.map_or(plain, |token| Captures::ByValue(token.span));
        let (result, body) = (self.result(closure.output)?, self.expr(*closure.body)?);
        Ok(self.tree.closure(Closure::new(captures, params, result, body)))
    }

    /// What a method is given to call with `arity` arguments: a closure, or a path that stands for one.
    pub(super) fn callback(&mut self, callback: syn::Expr, arity: usize) -> Result<Node<'a>> {
        let span = callback.span();
        let (closure, captures) = match bare(callback) {
            syn::Expr::Closure(closure) => (closure, Captures::ByReference),
            path => {
                let hidden = Span::mixed_site().located_at(span);
                let names = Vec::from_iter(
                    (0..arity).map(|at| format_ident!("__passed{at}", span = hidden)),
                );
                (
                    syn::parse_quote_spanned!(span=> |#(#names),*| #path(#(#names),*)),
                    Captures::Callee,
                )
            }
        };
        let closure = self.closure(closure, captures)?;
        Ok(self.node(Kind::Closure(closure), span))
    }

    pub(super) fn function(&mut self, item: syn::ItemFn) -> Result<Function<'a>> {
        self.within_signature(item, |parser, signature, params, block| {
            let braces = block.span();
            let mut function =
                parser.with_body(signature.ident, params, signature.output, block)?;
            function.result.get_mut().get_or_insert(quote!(()));
            if let syn::Safety::Unsafe(token) = signature.safety {
                function.is_unsafe = true;
                function.body = parser.inside_unsafe(token.span, braces, function.body);
            }
            Ok(function)
        })
    }

    fn inlined(&mut self, item: syn::ItemFn) -> Result<&'a Closure<'a>> {
        self.within_signature(item, |parser, signature, params, mut block| {
            let params =
                params.into_iter().map(|param| parser.param(param)).collect::<Result<_>>()?;
            let unit = Type {
                tokens: quote!(()),
                evidence: Evidence::NoReference,
                is_shared: false,
                members: None,
            };
            let result = Some(parser.result(signature.output)?.unwrap_or(unit));
            let items = block.stmts.extract_if(.., |stmt| matches!(stmt, syn::Stmt::Item(_)));
            let items = Vec::from_iter(items).into_iter().map(|item| parser.stmt(item));
            let items = items.collect::<Result<Vec<Stmt>>>()?;
            let (braces, body) = (block.span(), parser.block(block)?);
            let mut body = parser.node(Kind::Block(items, Some(body)), body.span);
            if let syn::Safety::Unsafe(token) = signature.safety {
                body = parser.inside_unsafe(token.span, braces, body);
            }
            let function =
                Some((signature.ident, matches!(signature.safety, syn::Safety::Unsafe(_))));
            let closure = Closure::new(Captures::ByReference, params, result, body);
            Ok(parser.tree.closure(Closure { function, ..closure }))
        })
    }

    /// Refuses what no signature may have, and runs `then` with its lifetimes known.
    fn within_signature<T>(
        &mut self,
        mut item: syn::ItemFn,
        then: impl FnOnce(&mut Self, syn::Signature, Vec<syn::PatType>, syn::Block) -> Result<T>,
    ) -> Result<T> {
        attributes::no_attributes(&mut item.attrs)?;
        let (mut signature, outer) = (item.sig, self.lifetimes.len());
        for param in &signature.generics.params {
            let syn::GenericParam::Lifetime(param) = param else {
                let instead =
                    "put the macro in a generic Rust function, and use that one's parameters";
                return refuse(param, "generic functions", instead);
            };
            self.lifetimes.push(param.lifetime.ident.clone());
        }
        if let Some(token) = signature.asyncness {
            return refuse(token, "`async`", "remove it");
        }
        if let Some(abi) = signature.abi {
            return refuse(abi, "`extern` functions", "remove it");
        }
        let params = std::mem::take(&mut signature.inputs).into_iter().map(|param| match param {
            syn::FnArg::Typed(typed) => Ok(typed),
            other => refuse(other, "`self` parameter", "take a reference, as in `this: &Point`"),
        });
        let params = params.collect::<Result<_>>()?;
        let parsed = then(self, signature, params, *item.block);
        self.lifetimes.truncate(outer);
        parsed
    }

    pub(super) fn inside_unsafe(
        &mut self,
        keyword: Span,
        braces: Span,
        body: Node<'a>,
    ) -> Node<'a> {
        self.unsafety.get_or_insert(Unsafety { keyword, braces });
        self.node(Kind::Unsafe(body), body.span)
    }

    fn with_body(
        &mut self,
        name: Ident,
        params: Vec<syn::PatType>,
        output: syn::ReturnType,
        mut block: syn::Block,
    ) -> Result<Function<'a>> {
        let mut function = self.head(name, params, output)?;
        for stmt in std::mem::take(&mut block.stmts) {
            match stmt {
                syn::Stmt::Item(syn::Item::Fn(helper)) if must_be_inlined(&helper.sig) => {
                    function.inlined.push(self.inlined(helper)?)
                }
                syn::Stmt::Item(syn::Item::Fn(helper)) => {
                    function.helpers.push(self.function(helper)?)
                }
                syn::Stmt::Item(item) => function.items.extend(stmt::item(item)?),
                other => block.stmts.push(other),
            }
        }
        Ok(Function { body: self.block(block)?, ..function })
    }

    /// A function with this signature, and nothing in it yet.
    fn head(
        &mut self,
        name: Ident,
        params: Vec<syn::PatType>,
        output: syn::ReturnType,
    ) -> Result<Function<'a>> {
        let instead = "give an index or a range in its place; a `fn` inside the body of another may do this, and is inlined";
        if let syn::ReturnType::Type(_, ty) = &output
            && returns_borrow(&output)
        {
            return refuse(ty, "way to return a reference to Rust", instead);
        } else if let Some(param) = params.iter().find(|param| borrows_inside(&param.ty)) {
            return refuse(
                &param.ty,
                "way to take a reference inside another type from Rust",
                instead,
            );
        }
        within_limit(params.len(), "parameters", name.span())?;
        let (coercions, result) = (coercions(&output), self.result(output)?.map(|ty| ty.tokens));
        let params = params.into_iter().map(|param| self.param(param)).collect::<Result<_>>()?;
        let (aliases, helpers, inlined, needs) = Default::default();
        Ok(Function {
            body: self.unit(name.span()),
            name,
            aliases,
            is_unsafe: false,
            params,
            result: RefCell::new(result),
            coercions,
            helpers,
            inlined,
            items: TokenStream::new(),
            needs,
        })
    }

    fn param(&mut self, param: syn::PatType) -> Result<Param<'a>> {
        Ok(Param { pattern: self.irrefutable(*param.pat)?, ty: Some(self.ty(*param.ty)?) })
    }
}
