//! Labelled blocks: one `labels` guard for each statement that immediately dominates some.
//!
//! The statement and the rest of its block are the guard's start, and the blocks that it dominates
//! are the siblings. So Rust's scopes nest as the dominator tree does, and a name is in scope
//! exactly where its definition dominates.

use super::Expander;
use super::control::{Gives, name_block};
use super::tokens::{call, call_with, code, local, name_text};
use crate::ast::Labelled;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};

impl<'a> Expander<'a, '_> {
    pub(super) fn graph(&mut self, blocks: &[Labelled<'a>], span: Span) -> TokenStream {
        let entry = self.steps(blocks, &blocks[0]);
        code!(span => { #entry })
    }

    fn steps(&mut self, blocks: &[Labelled<'a>], block: &Labelled<'a>) -> TokenStream {
        let mut rest = TokenStream::new();
        for step in block.steps.iter().rev() {
            let stmt = self.stmt(&step.stmt);
            rest = quote!(#stmt #rest);
            if !step.dominated.borrow().is_empty() {
                rest = self.siblings(blocks, &step.dominated.borrow(), rest, block.end);
            }
        }
        rest
    }

    fn siblings(
        &mut self,
        blocks: &[Labelled<'a>],
        siblings: &[usize],
        start: TokenStream,
        span: Span,
    ) -> TokenStream {
        let (mut labels, mut bodies) = (TokenStream::new(), TokenStream::new());
        for block in siblings.iter().map(|&index| &blocks[index]) {
            let Some(name) = block.label.as_ref().map(|label| &label.ident) else { continue };
            let span = name.span();
            let (label, types) = (
                local("block", block.id.get().0, span),
                block
                    .params
                    .iter()
                    .map(|param| param.ty.as_ref().map_or(quote!(_), ToTokens::to_token_stream)),
            );
            let made = call_with(
                code!(span => __guard),
                "label",
                &quote!(::<(#(#types,)*)>),
                quote!(),
                span,
            );
            labels.extend(code!(span => let #label = #made;));

            let (params, bindings) = self.params(&block.params);
            let (title, steps) = (name_block(&name_text(name), span), self.steps(blocks, block));
            let open = call(code!(span => __guard), "open", quote!(#label), span);
            let pattern = code!(span => (mut __block, (#(#params,)*)));
            bodies.extend(self.scope(pattern, open, quote!(#title #bindings #steps), span));
        }
        let guard = call_with(code!(span => __b), "labels", &quote!(::<()>), quote!(), span);
        let start =
            self.scope(code!(span => mut __block), code!(span => __guard.start()), start, span);
        let end = Gives::Nothing.end_guard(span);
        code!(span => { let (mut __guard, _) = #guard; #labels #start #bodies #end; })
    }
}
