//! What the macros expand to under rust-analyzer: their body, as plain Rust.
//!
//! That expansion is never compiled or run. It gives each name the type that it has in generated
//! code, and it works on tokens and never fails, so it also serves a body that is half typed. The
//! macros' own errors reach the editor from `cargo check`.
//!
//! To complete a name, rust-analyzer expands the macro with and without it, and looks at the same
//! offset in both. So whatever is added to a name goes after it.

mod body;
mod syntax;
#[cfg(test)]
mod tests;

use body::{Rewriter, Stage};
use proc_macro2::{Delimiter, TokenStream};
use quote::quote;
use syntax::{functions, group, is_punct, opens_closure, unspanned};

/// Whether this process is rust-analyzer's. The cfg `rust_analyzer` would not do: it is not set in
/// a dependency, and in the user's crate rustc warns of it.
pub fn is_running() -> bool {
    let program = std::env::current_exe().unwrap_or_default();
    program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
}

/// The expansion of the macro `name`, whose input starts with the path of the `idom` crate.
pub fn expand(name: &str, input: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(input);
    let Some((krate, tokens)) = tokens.split_first() else { return TokenStream::new() };
    let support = quote!(#krate::__analyzer);
    let mut rewriter = Rewriter::new(support.clone());
    let mut rewrite = |tokens| rewriter.code(tokens, Stage::Generated);
    let tokens = match tokens {
        [tokens @ .., last] if is_punct(last, ',') => tokens,
        _ => tokens,
    };
    let comma = tokens.iter().position(|token| is_punct(token, ','));
    let closure = (0..tokens.len()).find(|&at| opens_closure(tokens, at));
    let result = match (name, closure) {
        ("jit", _) => {
            let closure = rewrite(tokens);
            quote!(#support::jit(#closure))
        }
        ("emit", _) => {
            let (block, body) = tokens.split_at(comma.unwrap_or(tokens.len()));
            let body = rewrite(body.get(1..).unwrap_or_default());
            quote!(#support::emit((#(#block)*).by_ref(), #body))
        }
        (_, Some(at)) => {
            let (arguments, closure) = (&tokens[..at], rewrite(&tokens[at..]));
            quote!(#support::defined({ let _ = (#(#arguments)* #closure); }))
        }
        (_, None) => {
            let items = tokens.last().and_then(|last| group(last, Delimiter::Brace));
            let module = &tokens[..tokens.len() - usize::from(items.is_some())];
            let items = items.unwrap_or_default();
            let code = rewriter.code(&items, Stage::Generated);
            let names = functions(&items).map(|name| unspanned(name.clone().into()));
            quote!(#support::defined({ let _ = (#(#module)*); #code (#(#names.__func()),*) }))
        }
    };
    quote!({ use #support::prelude::*; #result })
}
