//! The invisible parentheses that `macro_rules!` puts around a fragment such as `$e:expr`.
//!
//! `syn` keeps to them, but rustc ignores them in what a procedural macro gives back. So Rust that
//! is copied into the expansion would read `$e * 2` as `1 + 2 * 2`.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Expr as Rust;

/// Makes the parentheses visible where precedence needs them. It also takes them off each `let`
/// that came as a `$s:stmt`, where `syn` would see an expression, and off a block that is a statement.
///
/// Gives `None` if nothing changes, since a rebuilt group loses the spans of its delimiters.
pub fn settle_fragments(tokens: TokenStream) -> Option<TokenStream> {
    let (tokens, mut changed) = (Vec::from_iter(tokens), false);
    let settle = |(at, token): (usize, &TokenTree)| {
        let before = at.checked_sub(1).map(|before| &tokens[before]);
        let settled = match token {
            TokenTree::Group(group) => settle_group(group, before, tokens.get(at + 1)),
            _ => None,
        };
        changed |= settled.is_some();
        settled.unwrap_or_else(|| token.to_token_stream())
    };
    let settled = Vec::from_iter(tokens.iter().enumerate().map(settle));
    changed.then(|| settled.into_iter().collect())
}

fn settle_group(
    group: &Group,
    before: Option<&TokenTree>,
    after: Option<&TokenTree>,
) -> Option<TokenStream> {
    let (inner, is_fragment) =
        (settle_fragments(group.stream()), group.delimiter() == Delimiter::None);
    let first = group.stream().into_iter().next();
    let is_let = matches!(first, Some(TokenTree::Ident(word)) if word == "let");
    if is_fragment && (is_let || is_statement(group, after)) {
        return Some(inner.unwrap_or(group.stream()));
    }
    let (delimiter, span, inner) = if is_fragment && could_split(group, before, after) {
        // A hygienic span keeps lints about needless parentheses away.
        let span = Span::mixed_site().located_at(group.span());
        (Delimiter::Parenthesis, span, inner.unwrap_or(group.stream()))
    } else {
        (group.delimiter(), group.span(), inner?)
    };
    let mut rebuilt = Group::new(delimiter, inner);
    rebuilt.set_span(span);
    Some(rebuilt.into_token_stream())
}

/// Whether `fragment` ends in braces, and another statement follows with no `;` between.
fn is_statement(fragment: &Group, after: Option<&TokenTree>) -> bool {
    let starts_one = match after {
        Some(TokenTree::Ident(word)) => word != "as",
        Some(TokenTree::Group(group)) => group.delimiter() == Delimiter::None,
        other => matches!(other, Some(TokenTree::Literal(_))),
    };
    use Rust::{Block, ForLoop, If, Loop, Match, Unsafe, While};
    starts_one
        && matches!(
            syn::parse2(fragment.stream()),
            Ok(Block(_) | ForLoop(_) | If(_) | Loop(_) | Match(_) | Unsafe(_) | While(_))
        )
}

/// Whether a neighbour of `fragment` could bind to a part of it.
fn could_split(fragment: &Group, before: Option<&TokenTree>, after: Option<&TokenTree>) -> bool {
    let separates = |token: Option<&TokenTree>| {
        token.is_none_or(
            |token| matches!(token, TokenTree::Punct(mark) if ",;".contains(mark.as_char())),
        )
    };
    if separates(before) && separates(after) {
        return false;
    }
    match syn::parse2(fragment.stream()) {
        Ok(Rust::Binary(_) | Rust::Cast(_) | Rust::Range(_)) => true,
        // These also spell types and the ends of range patterns, which nothing postfix follows.
        Ok(Rust::Unary(_) | Rust::Reference(_) | Rust::RawAddr(_) | Rust::Closure(_)) => {
            after.is_some_and(is_postfix)
        }
        // `syn` would take the label of `'a: { ... }` for that of the `break`.
        Ok(_) => matches!(before, Some(TokenTree::Ident(word)) if word == "break"),
        Err(_) => false,
    }
}

fn is_postfix(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(mark) if mark.as_char() == '.' => mark.spacing() == Spacing::Alone,
        TokenTree::Punct(mark) => mark.as_char() == '?',
        TokenTree::Group(group) => {
            matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket)
        }
        _ => false,
    }
}
