//! The loop that copies most instructions: accesses of variables, and cases of the type-check cache.
//!
//! It stops at any other instruction, and at any fault. So it needs no typing rule and makes no
//! error, and the only branch on the operation is whether it is an access.

use super::{Copier, Placed, fits, invalid, not_dominated};
use crate::graphs::Subtree;
use crate::ir::{Inst, InstId, Op};
use crate::seal::fault::{Fault, Flaw, Wanted};
use crate::seal::type_cache::{Case, TypeCache};
use std::hint::select_unpredictable;
use std::ops::Range;

impl Copier<'_> {
    /// Copies the instructions of `run` up to the first unusual one, and gives that.
    #[inline(never)]
    pub(super) fn copy_usual(&mut self, run: Range<u32>) -> Option<InstId> {
        let (draft, scope, cache) = (self.draft, self.scope, &*self.type_cache);
        let (sources, variables) = (&self.variables.sources[..], &draft.variables[..]);
        let (placed, out) = (&mut *self.placed, &mut self.insts);
        let run = run.start as usize..run.end as usize;
        for (old, inst) in run.clone().zip(&draft.body.insts[run]) {
            if matches!(inst.op, Op::Get | Op::Set) {
                // The access becomes another name for its source. Only a `set` can fail the checks,
                // but checking both is quicker than telling them apart.
                let value = &placed[source(inst, sources).index()];
                let wanted = &variables[inst.immediate() as usize].ty;
                if !value.scope.holds(scope) || !fits(&value.ty, wanted) {
                    return Some(InstId::new(old));
                }
                placed[old] = Placed { scope, ..*value };
                continue;
            }
            let new = out.len();
            // There is room, but the test spares the loop a call that would make some.
            let has_room = new < out.capacity();
            let Some(operands) = cached_operands(inst, placed, scope, cache).filter(|_| has_room)
            else {
                return Some(InstId::new(old));
            };
            out.push(*inst);
            out[new].words[..2].copy_from_slice(&operands);
            placed[old] = Placed { new: InstId::new(new), ty: inst.ty, scope };
        }
        None
    }

    /// Why [`copy_usual`](Self::copy_usual) stopped at a `get` or a `set`.
    #[cold]
    pub(super) fn access_fault(&self, old: InstId) -> Box<Fault> {
        let inst = &self.draft.body.insts[old.index()];
        let source = source(inst, &self.variables.sources);
        let Placed { ty: found, scope, .. } = self.placed[source.index()];
        if !scope.holds(self.scope) {
            return not_dominated(source, old);
        }
        let wanted = Wanted::Exactly(self.draft.variables[inst.immediate() as usize].ty);
        invalid(old, Flaw::Operand { index: 0, found, wanted })
    }
}

/// The operand of a `set`, or the `set` or merge that a `get` reads.
#[inline(always)]
fn source(access: &Inst, sources: &[InstId]) -> InstId {
    select_unpredictable(access.op == Op::Get, sources[access.words[1].index()], access.words[0])
}

/// The first two words of `inst` with its operands renumbered, if `cache` knows its case and they dominate
/// `scope`. The cache knows no case with a list, or with three operands.
#[inline(always)]
pub(super) fn cached_operands(
    inst: &Inst,
    placed: &[Placed],
    scope: Subtree,
    cache: &TypeCache,
) -> Option<[InstId; 2]> {
    let (count, nothing) = (inst.op.operand_words(), placed.len() - 1);
    let operand = |index: u8| {
        let (word, is_operand) = (inst.words[usize::from(index)], index < count);
        let placed = &placed[select_unpredictable(is_operand, word.index(), nothing)];
        (placed, select_unpredictable(is_operand, placed.new, word))
    };
    let ((a, first), (b, second)) = (operand(0), operand(1));
    let case = Case { op: inst.op, operands: [&a.ty, &b.ty], result: &inst.ty };
    (a.scope.holds(scope) && b.scope.holds(scope) && cache.allow(case)).then_some([first, second])
}
