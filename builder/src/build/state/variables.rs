//! Reads and writes of variables.

use super::{RETURN, State};
use crate::draft::{VarId, Variable};
use crate::ir::{BlockId, InstId, Ty};
use crate::types::Raw;

impl State {
    #[track_caller]
    pub fn variable(&mut self, ty: Ty) -> VarId {
        self.draft.variables.push(Variable { ty, name: None, site: self.site() });
        self.known.push((RETURN, InstId::NONE));
        VarId(self.known.len() as u32 - 1)
    }

    /// A read within the chain of the last access needs no instruction.
    #[inline]
    #[track_caller]
    pub fn get(&mut self, block: BlockId, var: VarId) -> Raw {
        let (chain, site) = (self.info[block.index()].chain, self.site());
        let known = &mut self.known[var.0 as usize];
        if known.0 != chain {
            *known = (chain, self.draft.access(block, var, None, site));
        }
        Raw { id: known.1, ty: self.draft.variables[var.0 as usize].ty }
    }

    #[track_caller]
    pub fn set(&mut self, block: BlockId, var: VarId, value: Raw) {
        let index = var.0 as usize;
        let value = self.settle(block, value, self.draft.variables[index].ty);
        if self.draft.variables[index].ty == Ty::Never {
            self.draft.variables[index].ty = value.ty;
        }
        self.draft.access(block, var, Some(value.id), self.site());
        self.known[index] = (self.info[block.index()].chain, value.id);
    }
}
