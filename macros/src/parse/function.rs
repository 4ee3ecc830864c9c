//! Closures and `fn` items.

use super::types::coercions;
use super::{Parser, attributes, bare, refuse, stmt, within_limit};
use crate::ast::{Expr, Function, Kind, Pattern, Unsafety};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Error, Result};

impl Parser<'_> {
    pub(super) fn closure(&mut self, expr: syn::Expr, usage: &str) -> Result<Function> {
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

    pub(super) fn function(&mut self, mut item: syn::ItemFn) -> Result<Function> {
        attributes::no_attributes(&mut item.attrs)?;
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
        let braces = item.block.span();
        let mut function =
            self.with_body(signature.ident, params, signature.output, *item.block)?;
        function.result.get_or_insert(quote!(()));
        if let syn::Safety::Unsafe(token) = signature.safety {
            function.is_unsafe = true;
            function.body = self.inside_unsafe(token.span, braces, function.body);
        }
        Ok(function)
    }

    pub(super) fn inside_unsafe(&mut self, keyword: Span, braces: Span, body: Expr) -> Expr {
        self.unsafety.get_or_insert(Unsafety { keyword, braces });
        let span = body.span;
        Expr::new(Kind::Unsafe(Box::new(body)), span)
    }

    fn with_body(
        &mut self,
        name: Ident,
        params: Vec<syn::PatType>,
        output: syn::ReturnType,
        mut block: syn::Block,
    ) -> Result<Function> {
        let mut function = self.head(name, params, output)?;
        for stmt in std::mem::take(&mut block.stmts) {
            match stmt {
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
    ) -> Result<Function> {
        let (coercions, result) = (coercions(&output), self.result(output)?);
        let (params, body) = (self.params(params, name.span())?, Expr::unit(name.span()));
        let (aliases, helpers, items) = (Vec::new(), Vec::new(), TokenStream::new());
        Ok(Function {
            name,
            aliases,
            is_unsafe: false,
            params,
            result,
            coercions,
            helpers,
            items,
            body,
        })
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
