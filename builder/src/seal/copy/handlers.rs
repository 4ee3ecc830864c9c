//! Calls with a handler.
//!
//! Their edges pass no arguments. The call itself gives the parameters of both targets, so nothing
//! else may lead to either. No variable can then need a parameter there.

use super::{Checked, Copier, invalid};
use crate::error::ErrorKind;
use crate::ir::{BlockId, Edge, InstId, List, Signature, Ty};
use crate::seal::fault::Flaw;

impl Copier<'_> {
    #[inline(never)]
    pub(super) fn copy_try_call(&mut self, old: InstId) -> Checked<()> {
        let (draft, (_, signature)) = (self.draft, self.copy_with_args(old)?);
        self.pool.push(InstId::new(self.edges.len()));
        let outcomes = [("the results", signature.results()), ("the trap", &[Ty::I32, Ty::I64])];
        for (&Edge { target, .. }, (outcome, wanted)) in draft.body.edges(old).iter().zip(outcomes)
        {
            let found = || draft.params(target).iter().map(|&param| draft.ty(param));
            let complaint = if target == BlockId::ENTRY
                || self.flow.tree.predecessors(target.0).len() > 1
            {
                "has another way into it; give the call a block of its own, and jump on from there"
                    .to_owned()
            } else if !found().eq(wanted.iter().copied()) {
                let [wanted, found] =
                    [wanted, &Vec::from_iter(found())].map(|types| Signature::new(types, &[]));
                format!("needs the parameters `{wanted}`, but has `{found}`")
            } else {
                let target = BlockId(self.new_blocks[target.index()]);
                self.edges.push(Edge { target, args: List::default() });
                continue;
            };
            let message = format!("the block that takes {outcome} of the call {complaint}");
            return Err(invalid(old, Flaw::Other(ErrorKind::TypeMismatch, message)));
        }
        Ok(())
    }
}
