//! An attribute that changes a struct after a derive above it has read it.

use proc_macro::TokenStream;

/// `#[replace(old new)]` replaces that text throughout the item.
#[proc_macro_attribute]
pub fn replace(texts: TokenStream, item: TokenStream) -> TokenStream {
    let texts = texts.to_string();
    let (old, new) = texts.split_once(' ').expect("the old text and the new");
    item.to_string().replace(old, new).parse().expect("the result is Rust")
}
