//! Types. They stay as tokens for rustc, apart from those that mean something else or nothing here.

use super::table::is_number;
use super::{Parser, refuse, within_limit};
use crate::ast::{Coercions, Evidence, Type};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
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

fn evidence(ty: &syn::Type) -> Evidence {
    match ty {
        syn::Type::Group(inner) => evidence(&inner.elem),
        syn::Type::Path(path)
            if path.path.get_ident().is_some_and(|name| is_number(name) || name == "bool") =>
        {
            Evidence::Number
        }
        syn::Type::Tuple(_) | syn::Type::Array(_) | syn::Type::Ptr(_) => Evidence::NoReference,
        syn::Type::Reference(reference) => match &*reference.elem {
            syn::Type::Slice(syn::TypeSlice { elem, .. })
            | syn::Type::Array(syn::TypeArray { elem, .. }) => {
                if evidence(elem) == Evidence::Number {
                    Evidence::Numbers
                } else {
                    Evidence::Reference
                }
            }
            syn::Type::Path(_) => Evidence::Reference,
            _ => Evidence::Nothing,
        },
        _ => Evidence::Nothing,
    }
}

/// Whether a value of type `ty` holds a reference.
pub(super) fn borrows(ty: &syn::Type) -> bool {
    match ty {
        syn::Type::Reference(_) => true,
        syn::Type::Group(syn::TypeGroup { elem, .. })
        | syn::Type::Paren(syn::TypeParen { elem, .. })
        | syn::Type::Array(syn::TypeArray { elem, .. })
        | syn::Type::Slice(syn::TypeSlice { elem, .. }) => borrows(elem),
        syn::Type::Tuple(tuple) => tuple.elems.iter().any(borrows),
        syn::Type::Path(path) => match path.path.segments.last() {
            Some(syn::PathSegment {
                ident,
                arguments: syn::PathArguments::AngleBracketed(given),
            }) if ident != "FnPtr" => given.args.iter().any(|argument| match argument {
                syn::GenericArgument::Type(ty) => borrows(ty),
                other => matches!(other, syn::GenericArgument::Lifetime(_)),
            }),
            _ => false,
        },
        _ => false,
    }
}

/// Whether a parameter of type `ty` holds a reference that is not the parameter itself.
pub(super) fn borrows_inside(ty: &syn::Type) -> bool {
    match bare(ty.clone()) {
        syn::Type::Reference(reference) => borrows(&reference.elem),
        other => borrows(&other),
    }
}

/// `tokens` with `'_` for each of these lifetimes. Generated code has no borrow checker to use them.
pub(super) fn without_lifetimes(tokens: TokenStream, lifetimes: &[Ident]) -> TokenStream {
    let mut follows_quote = false;
    let elide = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
        match (token, std::mem::replace(&mut follows_quote, is_quote)) {
            (TokenTree::Ident(name), true) if lifetimes.contains(&name) => {
                Ident::new("_", name.span()).into()
            }
            (TokenTree::Group(group), _) => {
                let mut elided =
                    Group::new(group.delimiter(), without_lifetimes(group.stream(), lifetimes));
                elided.set_span(group.span());
                elided.into()
            }
            (other, _) => other,
        }
    };
    tokens.into_iter().map(elide).collect()
}

impl Parser<'_> {
    /// A type, where `fn(...)` is a pointer to a generated function.
    pub(super) fn ty(&mut self, ty: syn::Type) -> Result<Type> {
        let ty = bare(ty);
        let (evidence, mut members) = (evidence(&ty), None);
        let is_shared = matches!(&ty, syn::Type::Reference(it) if it.mutability.is_none());
        let tokens = match ty {
            syn::Type::Tuple(tuple) => {
                let (parens, all) =
                    (tuple.paren_token, tuple.elems.into_iter().map(|ty| self.ty(ty)));
                let all = members.insert(all.collect::<Result<Vec<_>>>()?);
                let mut tokens = TokenStream::new();
                parens.surround(&mut tokens, |inside| inside.extend(quote!(#(#all,)*)));
                tokens
            }
            syn::Type::FnPtr(function) => {
                within_limit(function.inputs.len(), "parameters", function.fn_token.span)?;
                let params = function.inputs.into_iter().map(|param| Ok(self.ty(param.ty)?.tokens));
                let params = crate::ast::signature(params.collect::<Result<Vec<_>>>()?);
                let result = self.result(function.output)?.map_or(quote!(()), |ty| ty.tokens);
                let krate = &self.krate;
                quote!(#krate::FnPtr<#params, #result>)
            }
            syn::Type::ImplTrait(_) | syn::Type::TraitObject(_) => {
                return refuse(
                    ty,
                    "trait types",
                    "write the type itself, or use a closure that a `let` names",
                );
            }
            other if self.lifetimes.is_empty() => other.into_token_stream(),
            other => without_lifetimes(other.into_token_stream(), &self.lifetimes),
        };
        Ok(Type { tokens, evidence, is_shared, members })
    }

    /// The arguments of a turbofish on one of the language's own functions or methods.
    pub(super) fn generic_arguments(
        &mut self,
        written: syn::AngleBracketedGenericArguments,
    ) -> Result<Vec<TokenStream>> {
        let argument = |argument| match argument {
            syn::GenericArgument::Type(ty) => Ok(self.ty(ty)?.tokens),
            other => Ok(other.into_token_stream()),
        };
        written.args.into_iter().map(argument).collect()
    }

    pub(super) fn result(&mut self, ty: syn::ReturnType) -> Result<Option<Type>> {
        let syn::ReturnType::Type(_, ty) = ty else { return Ok(None) };
        Some(bare(*ty))
            .filter(|ty| !matches!(ty, syn::Type::Infer(_)))
            .map(|ty| self.ty(ty))
            .transpose()
    }
}
