//! Reads and writes of variables.

use super::{RETURN, State};
use crate::draft::VarId;
use crate::ir::{BlockId, Name, Site, Ty};
use crate::types::Raw;

impl State {
    #[track_caller]
    pub fn variable(&mut self, ty: Ty) -> VarId {
        self.known.push((RETURN, Raw::PLACEHOLDER));
        self.draft.variable(ty, None, self.site())
    }

    pub fn root(&mut self, ty: Ty, name: Option<Name>, site: Site) -> VarId {
        self.known.push((RETURN, Raw::PLACEHOLDER));
        let var = self.draft.variable(ty, name, site);
        self.draft.make_root(var);
        var
    }

    /// Any call may change a root, so its value is never known.
    #[inline]
    fn remember(&mut self, block: BlockId, var: VarId, value: Raw) {
        if self.draft.variables[var.0 as usize].root.is_none() {
            self.known[var.0 as usize] = (self.info[block.index()].chain, value);
        }
    }

    /// A read within the chain of the last access needs no instruction.
    #[inline]
    #[track_caller]
    pub fn get(&mut self, block: BlockId, var: VarId) -> Raw {
        match self.known[var.0 as usize] {
            (chain, value) if chain == self.info[block.index()].chain => value,
            _ => self.append_get(block, var),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn append_get(&mut self, block: BlockId, var: VarId) -> Raw {
        let id = self.draft.access(block, var, None, self.site());
        let value = Raw { id, ty: self.draft.variables[var.0 as usize].ty };
        self.remember(block, var, value);
        value
    }

    #[track_caller]
    pub fn set(&mut self, block: BlockId, var: VarId, value: Raw) {
        let index = var.0 as usize;
        let mut ty = self.draft.variables[index].ty;
        let value = self.settle(block, value, ty);
        if ty == Ty::Never {
            ty = value.ty;
            self.draft.variables[index].ty = ty;
        }
        self.remember(block, var, Raw { id: value.id, ty });
        self.draft.access(block, var, Some(value.id), self.site());
    }
}
