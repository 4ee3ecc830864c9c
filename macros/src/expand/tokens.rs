//! Tokens with the spans that put errors and traps in the right place.
//!
//! The expansion's own tokens are hygienic, which also keeps lints off them, but stand at the
//! user's position, so that errors point there. A call's name and parentheses have the user's span
//! itself, which is what `#[track_caller]` reports.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;

/// Quotes hygienic tokens that stand at a span of the user's.
macro_rules! code {
    ($span:expr => $($tokens:tt)*) => {
        quote::quote_spanned!($crate::expand::tokens::hygienic($span)=> $($tokens)*)
    };
}
pub(super) use code;

pub(super) fn hygienic(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

fn parenthesised(tokens: TokenStream, span: Span) -> TokenStream {
    let mut group = Group::new(Delimiter::Parenthesis, tokens);
    group.set_span(span);
    group.into_token_stream()
}

/// An argument that rustc blames at `span`. For a hygienic one it would blame the whole macro, and
/// it sees through mere parentheses.
pub(super) fn blamed(argument: impl ToTokens, span: Span) -> TokenStream {
    quote::quote_spanned!(span=> (#argument,).0)
}

pub(super) fn local(name: &str, number: usize, span: Span) -> Ident {
    Ident::new(&format!("__{name}{number}"), hygienic(span))
}

/// `receiver.name::<...>(args)`, which `#[track_caller]` places at `span`.
pub(super) fn call_with(
    receiver: impl ToTokens,
    name: &str,
    turbofish: &TokenStream,
    args: TokenStream,
    span: Span,
) -> TokenStream {
    let (name, args) = (Ident::new(name, span), parenthesised(args, span));
    code!(span => #receiver.#name #turbofish #args)
}

pub(super) fn call(
    receiver: impl ToTokens,
    name: &str,
    args: TokenStream,
    span: Span,
) -> TokenStream {
    call_with(receiver, name, &TokenStream::new(), args, span)
}

/// A call on the open block.
pub(super) fn build(name: &str, args: TokenStream, span: Span) -> TokenStream {
    call(code!(span => __b), name, args, span)
}

pub(super) fn name_text(name: &Ident) -> String {
    name.unraw().to_string()
}

pub(super) fn member_text(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name_text(name),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

/// `(first, (second, ()))`, as a value, a pattern or a type.
pub(super) fn list(
    items: impl IntoIterator<Item = impl ToTokens, IntoIter: DoubleEndedIterator>,
    span: Span,
) -> TokenStream {
    items.into_iter().rfold(code!(span => ()), |rest, item| code!(span => (#item, #rest)))
}

/// Whether `tokens` are one identifier, which needs no `let` of its own.
pub(super) fn is_name(tokens: &TokenStream) -> bool {
    let mut tokens = tokens.clone().into_iter();
    matches!((tokens.next(), tokens.next()), (Some(proc_macro2::TokenTree::Ident(_)), None))
}
