//! Procedural macros that rewrite their input before, or after, one of idom's macros reads it.

use proc_macro::{Group, Span, TokenStream, TokenTree};

/// `#[replace(old new)]` replaces that text throughout the item.
#[proc_macro_attribute]
pub fn replace(texts: TokenStream, item: TokenStream) -> TokenStream {
    let texts = texts.to_string();
    let (old, new) = texts.split_once(' ').expect("the old text and the new");
    item.to_string().replace(old, new).parse().expect("the result is Rust")
}

/// Gives its input back, with each `~name` as a name that this macro wrote at its call site. Rust
/// takes that for the caller's `name`, although their spans differ.
#[proc_macro]
pub fn call_site(input: TokenStream) -> TokenStream {
    let mut marked = false;
    let respan = |token| match token {
        TokenTree::Punct(mark) if mark.as_char() == '~' => {
            marked = true;
            None
        }
        TokenTree::Group(group) => {
            Some(Group::new(group.delimiter(), call_site(group.stream())).into())
        }
        TokenTree::Ident(mut name) if std::mem::take(&mut marked) => {
            name.set_span(Span::call_site());
            Some(TokenTree::Ident(name))
        }
        other => Some(other),
    };
    input.into_iter().filter_map(respan).collect()
}
