//! The arguments of calls and edges, and the parameters that take their types from those.

use super::{BlockInfo, Inference, RETURN, State};
use crate::ir::{BlockId, Edge, Inst, List, Op, Ty};
use crate::types::Raw;

impl State {
    /// Moves the staged values to the pool. `wanted` gives the type for a literal at each index.
    #[inline]
    #[track_caller]
    pub fn unstage(
        &mut self,
        block: BlockId,
        wanted: impl Fn(&State, usize) -> Option<Ty>,
    ) -> List {
        let start = self.draft.body.pool.len();
        for index in 0..self.staged.len() {
            let mut raw = self.staged[index];
            if raw.ty == Ty::Never {
                raw = self.settle(block, raw, wanted(self, index).unwrap_or(Ty::Never));
            }
            self.draft.body.pool.push(raw.id);
        }
        self.staged.clear();
        self.draft.body.list_from(start)
    }

    /// Ends `from` with a jump that passes the staged values.
    #[track_caller]
    pub fn jump(&mut self, from: BlockId, to: BlockId) {
        if to == RETURN {
            let values = self.unstage(from, |state, index| state.results.get(index).copied());
            self.terminate(from, Inst::listing(Op::Return, values));
        } else {
            let edge = self.edge(from, to);
            self.draft.terminate_with(from, None, &[edge], self.site());
        }
    }

    /// An edge that passes the staged values.
    #[track_caller]
    pub fn edge(&mut self, from: BlockId, to: BlockId) -> Edge {
        if to == RETURN {
            let exit = self.block("return", self.is_reachable(from));
            self.jump(exit, RETURN);
            return Edge { target: exit, args: List::default() };
        }
        if self.info[to.index()].inference != Inference::None {
            self.infer_params(from, to);
        }
        self.info[to.index()].reachable |= self.is_reachable(from);
        let param = |state: &State, index: usize| {
            state.draft.params(to).get(index).map(|&id| state.draft.ty(id))
        };
        Edge { target: to, args: self.unstage(from, param) }
    }

    /// Infers the parameters of `to` from the staged arguments. The first reachable jump decides
    /// them. Until there is one, the latest unreachable jump decides how many there are.
    #[inline(never)]
    #[track_caller]
    fn infer_params(&mut self, from: BlockId, to: BlockId) {
        let BlockInfo { reachable: decided, inference, .. } = self.info[to.index()];
        if decided && !self.is_reachable(from) {
            return;
        }
        if inference == Inference::Row && !decided {
            self.undecided.remove(&to);
            self.draft.set_params(to, self.staged.iter().map(|_| Ty::Never));
        }
        if !self.is_reachable(from) {
            return;
        }
        for index in 0..self.staged.len().min(self.draft.params(to).len()) {
            let (param, arg) = (self.draft.params(to)[index], self.staged[index]);
            if self.draft.ty(param) != Ty::Never {
                continue;
            }
            self.draft.body.insts[param.index()].ty = arg.ty;
            if let Some(number) = self.literal_in(arg) {
                self.staged[index] = self.append(from, Inst::of_bits(Ty::Never, 0));
                self.undecided.entry(to).or_default().push((index, self.staged[index].id, number));
            }
        }
    }

    /// The parameters of `block`, whose types are final from now on.
    pub fn params(&mut self, block: BlockId) -> impl Iterator<Item = Raw> {
        let inference = std::mem::replace(&mut self.info[block.index()].inference, Inference::None);
        if inference != Inference::None {
            for (index, constant, number) in self.undecided.remove(&block).unwrap_or_default() {
                let (param, site) = (self.draft.params(block)[index], self.draft.site(constant));
                let inst = self.typed_literal(number, self.draft.ty(param), true, site);
                self.draft.replace(constant, inst);
                if self.draft.ty(param) == Ty::Never {
                    self.draft.body.insts[param.index()].ty = inst.ty;
                }
            }
        }
        self.draft.params(block).iter().map(|&param| self.raw(param))
    }
}
