//! Terminators and their edges, which also get the arguments that variables add.

use super::{Checked, Copier, invalid};
use crate::error::ErrorKind;
use crate::ir::{BlockId, Edge, Inst, InstId, List, Op, Switch};
use crate::seal::fault::{Flaw, Receiver};

impl Copier<'_> {
    #[inline(never)]
    pub(super) fn copy_terminator(&mut self, old: InstId) -> Checked<()> {
        let draft = self.draft;
        let op = draft.body.insts[old.index()].op;
        let inst = match op.arity() {
            None => {
                let (start, signature) = (self.out.body.pool.len(), self.signature);
                self.pass(
                    old,
                    Receiver::Return,
                    draft.body.operands(old),
                    signature.results().iter().copied(),
                )?;
                Inst::listing(op, self.out.body.list_from(start))
            }
            Some(arity) => {
                let inst = match self.cached(&draft.body.insts[old.index()]) {
                    Some(inst) => inst,
                    None => self.checked(old, arity)?,
                };
                match op {
                    Op::Trap => inst,
                    Op::Switch => self.copy_switch(old, inst)?,
                    _ => {
                        let first = self.out.body.edges.len() as u32;
                        for (index, &edge) in draft.body.edges(old).iter().enumerate() {
                            let edge = self.copy_edge(old, index, edge)?;
                            self.out.body.edges.push(edge);
                        }
                        inst.with_immediate(first)
                    }
                }
            }
        };
        self.place(old, inst, draft.sites[old.index()]);
        Ok(())
    }

    #[inline(never)]
    fn copy_switch(&mut self, old: InstId, inst: Inst) -> Checked<Inst> {
        let table = &self.draft.body.switches[inst.immediate() as usize];
        let edges =
            table.edges.iter().enumerate().map(|(index, &edge)| self.copy_edge(old, index, edge));
        let edges = edges.collect::<Checked<_>>()?;
        let ty = self.out.ty(inst.words[0]);
        let mut cases: Vec<_> =
            table.cases.iter().map(|&(key, edge)| (ty.wrap(key), edge)).collect();
        cases.sort_unstable();
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = format!("the switch has case {} twice", ty.signed(pair[0].0));
            return Err(invalid(old, Flaw::Other(ErrorKind::DuplicateCase, message)));
        }
        self.out.body.switches.push(Switch { edges, cases });
        Ok(inst.with_immediate(self.out.body.switches.len() as u32 - 1))
    }

    #[inline]
    fn copy_edge(&mut self, user: InstId, index: usize, edge: Edge) -> Checked<Edge> {
        let (draft, start) = (self.draft, self.out.body.pool.len());
        if edge.target == BlockId::ENTRY {
            let message = "an edge leads to the entry block; start the loop in a block of its own";
            return Err(invalid(user, Flaw::Other(ErrorKind::TypeMismatch, message.to_owned())));
        }
        let wanted = draft.params(edge.target).iter().map(|&param| draft.ty(param));
        self.pass(user, Receiver::Block(edge.target), &draft.body.pool[edge.args.range()], wanted)?;
        for &merge in self.variables.merges_in(edge.target.0) {
            let source = self.variables.arg(merge, self.flow.successors.start(self.block) + index);
            self.out.body.pool.push(self.placed[source.index()].new);
        }
        let args: List = self.out.body.list_from(start);
        Ok(Edge { target: BlockId(self.new_blocks[edge.target.index()]), args })
    }
}
