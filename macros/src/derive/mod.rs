//! The derives, and what they share: reading attributes, and tokens that lints pass over.

mod aggregate;
mod element;

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Error, Ident, Item, Result};

pub fn element(item: Item) -> Result<TokenStream> {
    let layout = match item.clone() {
        Item::Struct(item) => element::derive_struct(item)?,
        Item::Enum(item) => element::derive_enum(item)?,
        _ => {
            return Err(Error::new(
                Span::call_site(),
                "only a struct or an enum can derive `Element`",
            ));
        }
    };
    let value = aggregate::derive(item, aggregate::Memory::Element)?;
    Ok(quote!(#layout #value))
}

pub fn aggregate(item: Item) -> Result<TokenStream> {
    aggregate::derive(item, aggregate::Memory::None)
}

fn is(path: &syn::Path, name: &str) -> bool {
    path.get_ident().is_some_and(|ident| ident.unraw() == name)
}

/// `tokens`, for use outside the struct `own`, where `Self` means something else.
fn without_self(tokens: TokenStream, own: &TokenStream) -> TokenStream {
    let spell = |tree| match tree {
        TokenTree::Ident(ident) if ident == "Self" => own.clone(),
        TokenTree::Group(group) => {
            let mut new = Group::new(group.delimiter(), without_self(group.stream(), own));
            new.set_span(group.span());
            new.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(spell).collect()
}

/// `tokens` as the derive's own, so that lints do not report the user's names a second time.
fn generated(tokens: TokenStream) -> TokenStream {
    let adopt = |tree: TokenTree| {
        let span = Span::call_site().located_at(tree.span());
        let mut tree = match tree {
            // The meaning of these depends on where they were written.
            TokenTree::Ident(ref ident) if ident == "$crate" || ident == "gen" => return tree,
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), generated(group.stream())).into()
            }
            other => other,
        };
        tree.set_span(span);
        tree
    };
    tokens.into_iter().map(adopt).collect()
}

/// What the attributes of an item say.
struct Settings {
    /// The path of the `idom` crate.
    krate: TokenStream,
    is_c: bool,
    is_transparent: bool,
    /// The integer type in an enum's `repr`.
    tag: Option<Ident>,
}

fn read_attributes(attrs: &[Attribute]) -> Result<Settings> {
    let (mut krate, mut is_c, mut is_transparent, mut tag) = (quote!(::idom), false, false, None);
    for attr in attrs {
        if attr.path().is_ident("idom") {
            attr.parse_nested_meta(|meta| {
                if !meta.path.is_ident("crate") {
                    return Err(meta.error("the only setting is `#[idom(crate = path)]`"));
                }
                krate = meta.value()?.call(syn::Path::parse_mod_style)?.into_token_stream();
                Ok(())
            })?;
        } else if is(attr.path(), "repr") {
            attr.parse_nested_meta(|meta| {
                if is(&meta.path, "packed") {
                    return Err(
                        meta.error("generated code cannot reach the fields of a packed struct")
                    );
                }
                is_c |= is(&meta.path, "C");
                is_transparent |= is(&meta.path, "transparent");
                if crate::parse::INTEGERS.iter().any(|name| is(&meta.path, name)) {
                    tag = meta.path.get_ident().cloned();
                }
                meta.input
                    .peek(syn::token::Paren)
                    .then(|| meta.input.parse::<Group>())
                    .transpose()?;
                Ok(())
            })?;
        }
    }
    Ok(Settings { krate, is_c, is_transparent, tag })
}

/// Whether `field` is marked `#[idom(opaque)]`.
fn is_opaque(field: &syn::Field) -> Result<bool> {
    let mut is_marked = false;
    for attr in field.attrs.iter().filter(|attr| attr.path().is_ident("idom")) {
        attr.parse_nested_meta(|meta| {
            is_marked = meta.path.is_ident("opaque");
            is_marked
                .then_some(())
                .ok_or_else(|| meta.error("the only setting of a field is `#[idom(opaque)]`"))
        })?;
    }
    Ok(is_marked)
}

/// An `allow` is itself an error under `forbid`, so there is one only when it is needed.
fn allow_deprecated<'a>(mut attrs: impl Iterator<Item = &'a Attribute>) -> Option<TokenStream> {
    attrs.any(|attr| is(attr.path(), "deprecated")).then(|| quote!(#[allow(deprecated)]))
}
