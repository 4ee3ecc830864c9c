//! Labelled blocks, and the `goto!`s that each of their statements holds.

use super::attributes::{no_attributes, take};
use super::{Parser, within_limit};
use crate::ast::{Labelled, Param, Step};
use crate::hygiene::Name;
use std::cell::Cell;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Pat, Result, Token};

pub(super) fn is_labelled_block(stmt: &syn::Stmt) -> bool {
    matches!(stmt, syn::Stmt::Expr(Rust::Block(block), _)
        if block.label.is_some() && block.attrs.iter().any(|attr| attr.path().is_ident("block")))
}

fn block_param(input: ParseStream) -> Result<(Pat, Option<syn::Type>)> {
    let pattern = Pat::parse_single(input)?;
    Ok((pattern, input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?))
}

impl<'a> Parser<'a> {
    pub(super) fn graph(
        &mut self,
        entry: Vec<syn::Stmt>,
        labelled: Vec<syn::Stmt>,
    ) -> Result<Vec<Labelled<'a>>> {
        let (outer_gotos, end) = (self.gotos.len(), labelled[0].span());
        let steps = self.steps(entry)?;
        let mut blocks =
            vec![Labelled { label: None, params: Vec::new(), steps, end, id: Cell::default() }];
        for stmt in labelled {
            let is_labelled = is_labelled_block(&stmt);
            let mut block = match stmt {
                syn::Stmt::Expr(Rust::Block(block), _) if is_labelled => block,
                other => {
                    let message = "nothing can follow a labelled block but another one\n\
                        help: move this into a `#[block]`, or put `'done: { ... }` around the \
                        blocks and leave them with `break 'done`";
                    return Err(Error::new_spanned(other, message));
                }
            };
            let params = match take(&mut block.attrs, "block").map(|attr| attr.meta) {
                Some(syn::Meta::List(list)) => self.block_params(&list)?,
                _ => Vec::new(),
            };
            no_attributes(&mut block.attrs)?;
            let (label, end) = (block.label.map(|label| label.name), block.block.brace_token.span);
            let steps = self.steps(block.block.stmts)?;
            blocks.push(Labelled { label, params, steps, end: end.close(), id: Cell::default() });
        }
        let mut gotos = self.gotos.split_off(outer_gotos);
        let labels = blocks.iter().flat_map(|block| &block.label);
        let labels = Vec::from_iter(labels.map(|label| Name::of(&label.ident)));
        gotos.retain_mut(|goto| {
            goto.has_namesake |= labels.iter().any(|label| label.text == goto.label.text);
            !labels.iter().any(|label| self.hygiene.same(label, &goto.label))
        });
        self.gotos.extend(gotos);
        Ok(blocks)
    }

    fn block_params(&mut self, list: &syn::MetaList) -> Result<Vec<Param<'a>>> {
        let params = list
            .parse_args_with(|input: ParseStream| input.parse_terminated(block_param, Token![,]))?;
        within_limit(params.len(), "parameters", list.path.span())?;
        let param = |(pattern, ty): (Pat, Option<syn::Type>)| {
            Ok(Param {
                pattern: self.irrefutable(pattern)?,
                ty: ty.map(|ty| self.ty(ty)).transpose()?,
            })
        };
        params.into_iter().map(param).collect()
    }

    fn steps(&mut self, stmts: Vec<syn::Stmt>) -> Result<Vec<Step<'a>>> {
        let step = |stmt| {
            if is_labelled_block(&stmt) {
                let message = "a labelled block cannot stand directly inside another\n\
                    help: move it after this one, or put plain braces around the inner blocks";
                return Err(Error::new_spanned(stmt, message));
            }
            let before = self.gotos.len();
            let stmt = self.stmt(stmt)?;
            Ok(Step { stmt, gotos: self.gotos[before..].to_vec(), dominated: Default::default() })
        };
        stmts.into_iter().map(step).collect()
    }
}
