//! Terminators and their edges, which also get the arguments that variables add.

use super::usual::cached_words;
use super::{Checked, Copier, invalid};
use crate::error::ErrorKind;
use crate::ir::{BlockId, Edge, Inst, InstId, Op, Switch};
use crate::seal::fault::{Flaw, Receiver};

impl Copier<'_> {
    #[inline(never)]
    pub(super) fn copy_terminator(&mut self, old: InstId) -> Checked<()> {
        let draft = self.draft;
        let Inst { op, site_place, .. } = draft.body.insts[old.index()];
        let inst = match op.arity() {
            None => {
                let (start, signature) = (self.pool.len(), self.signature);
                self.pass(
                    old,
                    Receiver::Return,
                    draft.body.operands(old),
                    signature.results().iter().copied(),
                )?;
                Inst::listing(op, self.list_from(start))
            }
            Some(arity) => {
                let inst = &draft.body.insts[old.index()];
                let inst = match cached_words(inst, self.placed, self.scope, self.type_cache) {
                    Some(words) => Inst { words, ..*inst },
                    None => self.checked(old, arity)?,
                };
                match op {
                    Op::Trap => inst,
                    Op::Switch => self.copy_switch(old, inst)?,
                    _ => {
                        let first = self.edges.len() as u32;
                        for (index, &edge) in draft.body.edges(old).iter().enumerate() {
                            let edge = self.copy_edge(old, index, edge)?;
                            self.edges.push(edge);
                        }
                        inst.with_immediate(first)
                    }
                }
            }
        };
        self.place(old, inst, site_place);
        Ok(())
    }

    #[inline(never)]
    fn copy_switch(&mut self, old: InstId, inst: Inst) -> Checked<Inst> {
        let table = &self.draft.body.switches[inst.immediate() as usize];
        let mut edges = Vec::with_capacity(table.edges.len());
        for (index, &edge) in table.edges.iter().enumerate() {
            edges.push(self.copy_edge(old, index, edge)?);
        }
        let ty = self.insts[inst.words[0].index()].ty;
        let mut cases: Vec<_> =
            table.cases.iter().map(|&(key, edge)| (ty.wrap(key), edge)).collect();
        cases.sort_unstable();
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = format!("the switch has case {} twice", ty.signed(pair[0].0));
            return Err(invalid(old, Flaw::Other(ErrorKind::DuplicateCase, message)));
        }
        self.switches.push(Switch { edges, cases });
        Ok(inst.with_immediate(self.switches.len() as u32 - 1))
    }

    #[inline(always)]
    fn copy_edge(&mut self, user: InstId, index: usize, edge: Edge) -> Checked<Edge> {
        let (draft, start) = (self.draft, self.pool.len());
        if edge.target == BlockId::ENTRY {
            let message = "an edge leads to the entry block; start the loop in a block of its own";
            return Err(invalid(user, Flaw::Other(ErrorKind::TypeMismatch, message.to_owned())));
        }
        if edge.args.len != 0 || draft.blocks[edge.target.index()].params.len != 0 {
            let wanted = draft.params(edge.target).iter().map(|&param| draft.ty(param));
            let args = &draft.body.pool[edge.args.range()];
            self.pass(user, Receiver::Block(edge.target), args, wanted)?;
        }
        if !self.variables.merges_in(edge.target.0).is_empty() {
            let number = self.flow.successors.start(self.block) + index;
            let sources = self.variables.args(edge.target.0, number);
            self.pool.extend(sources.map(|source| self.placed[source.index()].new));
        }
        let args = self.list_from(start);
        Ok(Edge { target: BlockId(self.new_blocks[edge.target.index()]), args })
    }
}
