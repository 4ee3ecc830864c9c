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
mod element;
mod expand;
mod hygiene;
mod parse;

use hygiene::Hygiene;
use proc_macro::TokenStream;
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
/// integer `repr`.
///
/// Every field must be an `Element` too, or in a struct be marked `#[idom(opaque)]`, which hides it from generated
/// code. The macro language then reads `point.x`, and the builder takes `Point::FIELDS.x`. If the dependency is renamed, add `#[idom(crate = its_name)]`.
#[proc_macro_derive(Element, attributes(idom))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(element::derive).unwrap_or_else(|e| e.to_compile_error()).into()
}

fn translate(
    name: &str,
    parse: fn(ParseStream, &Hygiene) -> syn::Result<ast::Input>,
    input: TokenStream,
) -> TokenStream {
    if analyzer::is_running() {
        return analyzer::expand(name, input.into()).into();
    }
    let hygiene = Hygiene::new(input.into());
    let tokens = parse::settle_fragments(hygiene.source.clone()).unwrap_or(hygiene.source.clone());
    let parsed = (|tokens: ParseStream| parse(tokens, &hygiene)).parse2(tokens);
    let checked = parsed.and_then(|mut input| check::input(&mut input, &hygiene).map(|()| input));
    let expand = || checked.map_or_else(|e| e.to_compile_error(), |input| expand::input(&input));
    hygiene.ask(name).unwrap_or_else(expand).into()
}
