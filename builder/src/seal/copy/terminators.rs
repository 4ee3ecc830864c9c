//! Terminators and their edges, which also get the arguments that variables add.

use super::usual::cached_operands;
use super::{Checked, Copier, invalid};
use crate::error::ErrorKind;
use crate::ir::{BlockId, Edge, Inst, InstId, Op, Switch};
use crate::seal::fault::{Flaw, Receiver};

impl Copier<'_> {
    #[inline(always)]
    pub(super) fn copy_terminator(&mut self, old: InstId) -> Checked<()> {
        let body = &self.draft.body;
        let inst = &body.insts[old.index()];
        let Some(arity) = inst.op.arity() else { return self.copy_return(old) };
        let mut inst = match cached_operands(inst, self.placed, self.scope, self.type_cache) {
            Some([a, b]) => Inst { words: [a, b, inst.words[2]], ..*inst },
            None => self.checked(old, arity)?,
        };
        if matches!(inst.op, Op::Jump | Op::Branch) {
            // A branch has one operand and one edge more than a jump.
            let edges = &body.edges[inst.immediate() as usize..][..=arity];
            inst = inst.with_immediate(self.edges.len() as u32);
            for (index, &edge) in edges.iter().enumerate() {
                let edge = self.copy_edge(old, index, edge)?;
                self.edges.push(edge);
            }
        } else if inst.op == Op::Switch {
            inst = self.copy_switch(old, inst)?;
        }
        self.place(old, inst, inst.site_place);
        Ok(())
    }

    #[inline(never)]
    fn copy_return(&mut self, old: InstId) -> Checked<()> {
        let (body, start) = (&self.draft.body, self.pool.len());
        if body.insts[old.index()].op.is_tail_call() {
            return self.copy_tail_call(old);
        } else if body.insts[old.index()].op.is_try_call() {
            return self.copy_try_call(old);
        }
        let wanted = self.signature.results().iter().copied();
        self.pass(old, Receiver::Return, body.operands(old), wanted)?;
        let inst = Inst::listing(Op::Return, self.list_from(start));
        self.place(old, inst, body.insts[old.index()].site_place);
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
            table.cases.iter().map(|&(key, edge)| (ty.wrap_wide(key), edge)).collect();
        cases.sort_unstable();
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = format!("the switch has case {} twice", ty.signed_wide(pair[0].0));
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
            self.pass_to_params(user, edge)?;
        }
        let number = self.flow.successors.start(self.block) + index;
        for source in self.variables.args(edge.target.0, number) {
            self.pool.push(self.placed[source.index()].new);
        }
        let args = self.list_from(start);
        Ok(Edge { target: BlockId(self.new_blocks[edge.target.index()]), args })
    }

    #[inline(never)]
    fn pass_to_params(&mut self, user: InstId, edge: Edge) -> Checked<()> {
        let draft = self.draft;
        let wanted = draft.params(edge.target).iter().map(|&param| draft.ty(param));
        self.pass(user, Receiver::Block(edge.target), &draft.body.pool[edge.args.range()], wanted)
    }
}
