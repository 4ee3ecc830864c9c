//! Types. They stay as tokens for rustc, apart from those that mean something else or nothing here.

use super::{Parser, refuse, within_limit};
use crate::ast::{Coercions, Type};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Result;

/// Looks through parentheses, and the invisible ones that `macro_rules!` adds.
pub(super) fn bare(ty: syn::Type) -> syn::Type {
    match ty {
        syn::Type::Group(syn::TypeGroup { elem, .. })
        | syn::Type::Paren(syn::TypeParen { elem, .. }) => bare(*elem),
        other => other,
    }
}

pub(super) fn coercions(result: &syn::ReturnType) -> Coercions {
    fn members(ty: &syn::Type) -> Vec<Option<TokenStream>> {
        match ty {
            syn::Type::Group(inner) => members(&inner.elem),
            syn::Type::Tuple(tuple) => tuple.elems.iter().flat_map(members).collect(),
            syn::Type::Ptr(syn::TypePtr {
                mutability: syn::PointerMutability::Const(_), ..
            }) => vec![Some(ty.to_token_stream())],
            _ => vec![None],
        }
    }
    let syn::ReturnType::Type(_, ty) = result else { return Coercions::default() };
    Coercions(members(ty))
}

impl Parser<'_> {
    pub(super) fn ty(&mut self, ty: syn::Type) -> Result<Type> {
        match bare(ty) {
            syn::Type::Tuple(tuple) => tuple
                .elems
                .into_iter()
                .map(|ty| self.ty(ty))
                .collect::<Result<_>>()
                .map(Type::Tuple),
            other => self.single_type(other).map(Type::One),
        }
    }

    /// The type of one value, where `fn(...)` is a pointer to a generated function.
    pub(super) fn single_type(&mut self, ty: syn::Type) -> Result<TokenStream> {
        let ty = bare(ty);
        match ty {
            syn::Type::Tuple(_) => refuse(ty, "tuples here", "pass each member on its own"),
            syn::Type::Array(_) => refuse(ty, "arrays as values", "take a reference or a slice"),
            syn::Type::FnPtr(function) => {
                within_limit(function.inputs.len(), "parameters", function.fn_token.span)?;
                let params = function.inputs.into_iter().map(|param| self.single_type(param.ty));
                let params = crate::ast::signature(params.collect::<Result<Vec<_>>>()?);
                let (result, krate) =
                    (self.result(function.output)?.unwrap_or(quote!(())), &self.krate);
                Ok(quote!(#krate::FnPtr<#params, #result>))
            }
            other => Ok(other.into_token_stream()),
        }
    }

    pub(super) fn result(&mut self, ty: syn::ReturnType) -> Result<Option<TokenStream>> {
        let syn::ReturnType::Type(_, ty) = ty else { return Ok(None) };
        let ty = bare(*ty);
        match ty {
            syn::Type::Infer(_) => Ok(None),
            syn::Type::Tuple(_) => Ok(Some(ty.into_token_stream())),
            syn::Type::Reference(_) => {
                refuse(ty, "way to return a reference", "return an index, or the value itself")
            }
            other => self.single_type(other).map(Some),
        }
    }

    /// The type of one value, or `_` if none is stated.
    pub(super) fn stated_type(&mut self, ty: Option<syn::Type>) -> Result<TokenStream> {
        ty.map_or(Ok(quote!(_)), |ty| self.single_type(ty))
    }
}
