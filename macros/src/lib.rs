//! The macro language of `idom`. Depend on `idom`, which wraps and documents these macros.
//!
//! A macro goes through three stages. `parse` turns Rust syntax into the small tree of `ast`,
//! and refuses by name what the language lacks. `check` follows names and control flow. `expand`
//! writes calls of the scoped builder, and cannot fail. Types are left to rustc.
//!
//! The first mistake ends the work, so one mistake gives one error.

mod ast;
mod check;
mod element;
mod expand;
mod parse;

use proc_macro::TokenStream;
use syn::parse::{ParseStream, Parser};

/// The body of `idom::jit!`, after the path of the `idom` crate.
#[proc_macro]
pub fn jit(input: TokenStream) -> TokenStream {
    translate(parse::jit, input)
}

/// The body of `idom::define!`, after the path of the `idom` crate.
#[proc_macro]
pub fn define(input: TokenStream) -> TokenStream {
    translate(parse::define, input)
}

/// The body of `idom::emit!`, after the path of the `idom` crate.
#[proc_macro]
pub fn emit(input: TokenStream) -> TokenStream {
    translate(parse::emit, input)
}

/// Lets generated code reach the fields of a `#[repr(C)]` struct.
///
/// Every field must be an `Element` too. The macro language then reads `point.x`, and the builder
/// takes `Point::FIELDS.x`. If the dependency is renamed, add `#[idom(crate = its_name)]`.
#[proc_macro_derive(Element, attributes(idom))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(element::derive).unwrap_or_else(|e| e.to_compile_error()).into()
}

fn translate(parse: fn(ParseStream) -> syn::Result<ast::Input>, input: TokenStream) -> TokenStream {
    let stages = || {
        let tokens = proc_macro2::TokenStream::from(input);
        let mut input = parse.parse2(parse::free_lets(tokens.clone()).unwrap_or(tokens))?;
        check::input(&mut input)?;
        Ok(expand::input(&input))
    };
    stages().unwrap_or_else(|error: syn::Error| error.to_compile_error()).into()
}
