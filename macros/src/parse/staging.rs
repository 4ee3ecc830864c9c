//! `if`, `match` and `for` under `#[host]`, whose heads run while generating.

use super::Parser;
use crate::ast::{Header, HostArm, Kind, Node};
use proc_macro2::{Ident, TokenTree};
use quote::{ToTokens, quote};
use syn::{Expr as Rust, Pat, Result};

/// Every name that a Rust pattern may bind. A few too many do no harm: they only hide the
/// fragment's own names from the checks.
pub(super) fn host_names(pattern: impl ToTokens) -> Vec<Ident> {
    let names = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => host_names(group.stream()),
        _ => Vec::new(),
    };
    pattern.into_token_stream().into_iter().flat_map(names).collect()
}

/// The names that the `let`s of a Rust condition bind.
fn condition_names(condition: &Rust) -> Vec<Ident> {
    match condition {
        Rust::Let(binding) => host_names(&binding.pat),
        Rust::Binary(chain) => {
            [&chain.left, &chain.right].map(|side| condition_names(side)).concat()
        }
        _ => Vec::new(),
    }
}

impl<'a> Parser<'a> {
    /// An `if`, `match` or `for` under `#[host]`. Its head is Rust, and its bodies are generated.
    pub(super) fn host_construct(&mut self, expr: Rust) -> Result<Node<'a>> {
        match expr {
            Rust::If(chain) => self.host_if(chain),
            Rust::Match(expr) => {
                let arms = expr.arms.into_iter().map(|syn::Arm { attrs, pat, body, .. }| {
                    let names = match &pat {
                        Pat::Guard(guarded) => host_names(&guarded.pat),
                        plain => host_names(plain),
                    };
                    Ok(HostArm {
                        head: self.rust(quote!(#(#attrs)* #pat)),
                        names,
                        body: self.expr(*body)?,
                    })
                });
                let (arms, keyword, scrutinee) =
                    (arms.collect::<Result<_>>()?, expr.match_token, expr.expr);
                let head = self.rust(quote!(#keyword #scrutinee));
                Ok(self.node(Kind::HostMatch(head, arms), keyword.span))
            }
            Rust::ForLoop(syn::ExprForLoop {
                label, for_token, pat, in_token, expr, body, ..
            }) => {
                let header = Header::Host(
                    self.rust(quote!(#for_token #pat #in_token #expr)),
                    host_names(pat),
                );
                self.looping(label, header, body, for_token.span)
            }
            other => self.expr(other),
        }
    }

    fn host_if(&mut self, mut link: syn::ExprIf) -> Result<Node<'a>> {
        let (span, mut arms, mut head) = (link.if_token.span, Vec::new(), quote!());
        let body = loop {
            link.if_token.to_tokens(&mut head);
            head.extend(self.rust(&link.cond));
            let (names, body) = (condition_names(&link.cond), self.block(link.then_branch)?);
            arms.push(HostArm { head: std::mem::replace(&mut head, quote!(else)), names, body });
            match link.else_branch.map(|(_, rest)| *rest) {
                Some(Rust::If(next)) => link = next,
                Some(last) => break self.expr(last)?,
                None => break self.node(Kind::Block(Vec::new(), None), span),
            }
        };
        arms.push(HostArm { head, names: Vec::new(), body });
        Ok(self.node(Kind::HostIf(arms), span))
    }
}
