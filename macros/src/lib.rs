//! The macro language of `idom`. Depend on `idom`, which wraps and documents these macros.
//!
//! A macro goes through three stages. `parse` turns Rust syntax into the small tree of `ast`,
//! and refuses by name what the language lacks. `check` follows names and control flow. `expand`
//! writes calls of the scoped builder, and cannot fail. Types are left to rustc, and so is the
//! `hygiene` of names that come from other macros.
//!
//! The first mistake ends the work, so one mistake gives one error.

mod analyzer;
mod ast;
mod check;
mod derive;
mod expand;
mod hygiene;
mod manual;
mod mistake;
mod parse;

use ast::Tree;
use hygiene::Hygiene;
use mistake::Mistake;
use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{ParseStream, Parser};

/// The body of `idom::jit!`, after the path of the `idom` crate.
#[proc_macro]
pub fn jit(input: TokenStream) -> TokenStream {
    translate("jit", parse::jit, input)
}

/// The body of `idom::define!`, after the path of the `idom` crate.
#[proc_macro]
pub fn define(input: TokenStream) -> TokenStream {
    translate("define", parse::define, input)
}

/// The body of `idom::emit!`, after the path of the `idom` crate.
#[proc_macro]
pub fn emit(input: TokenStream) -> TokenStream {
    translate("emit", parse::emit, input)
}

/// Lets generated code reach a `#[repr(C)]` or `#[repr(transparent)]` struct, or an enum with an
/// integer `repr` other than `isize`.
///
/// Every field must be an `Element` too, or in a struct be marked `#[idom(opaque)]`, which hides it from generated
/// code. The macro language then reads `point.x`, and the builder takes `Point::FIELDS.x`. If the dependency is renamed, add `#[idom(crate = its_name)]`.
#[proc_macro_derive(Element, attributes(idom))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(derive::element).unwrap_or_else(|e| e.to_compile_error()).into()
}

/// Lets generated code hold a struct or an enum as a value: make it, match it, copy it, and pass it to
/// and from Rust.
///
/// Each field must be a type of generated code, such as a number, an `Option` or another such struct. The
/// type needs no `repr`. To reach it through a reference or a slice, derive `Element` instead, which
/// does all this too. If the dependency is renamed, add `#[idom(crate = its_name)]`.
#[proc_macro_derive(Aggregate, attributes(idom))]
pub fn derive_aggregate(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(derive::aggregate).unwrap_or_else(|e| e.to_compile_error()).into()
}

/// Calls a macro of the expansion's with the methods whose names users' own types often have too.
#[proc_macro]
pub fn common_methods(callback: TokenStream) -> TokenStream {
    let methods = parse::common_methods().map(|(arity, name, own)| {
        let (types, values): (Vec<_>, Vec<_>) =
            (0..arity).map(|at| (format_ident!("A{at}"), format_ident!("a{at}"))).unzip();
        quote!(#arity #name #own (#(#types #values),*);)
    });
    let callback = proc_macro2::TokenStream::from(callback);
    quote!(#callback! { #(#methods)* }).into()
}

/// A page of `idom::manual` as a string. It takes the name of a file, and optionally a heading in it.
#[proc_macro]
pub fn manual(input: TokenStream) -> TokenStream {
    let page = |input: ParseStream| {
        let file: syn::LitStr = input.parse()?;
        let heading = input.parse::<Option<syn::LitStr>>()?.map(|heading| heading.value());
        let text = manual::page(&file.value(), heading.as_deref())
            .map_err(|error| syn::Error::new(file.span(), error))?;
        Ok(quote!(#text))
    };
    page.parse(input).unwrap_or_else(|e| e.to_compile_error()).into()
}

fn translate(
    name: &str,
    parse: for<'a> fn(ParseStream, &'a Tree<'a>, &'a Hygiene) -> syn::Result<ast::Input<'a>>,
    input: TokenStream,
) -> TokenStream {
    if analyzer::is_running() {
        return analyzer::expand(name, input.into()).into();
    }
    let hygiene = Hygiene::new(input.into());
    let tokens = parse::settle_fragments(hygiene.source.clone()).unwrap_or(hygiene.source.clone());
    let tree = Tree::default();
    let parsed = (|tokens: ParseStream| parse(tokens, &tree, &hygiene)).parse2(tokens);
    let checked = match &parsed {
        Ok(input) => check::input(input, &hygiene).map(|facts| (input, facts)),
        Err(error) => Err(error.clone().into()),
    };
    let expand =
        || checked.map_or_else(Mistake::report, |(input, facts)| expand::input(input, &facts));
    hygiene.ask(name).unwrap_or_else(expand).into()
}
