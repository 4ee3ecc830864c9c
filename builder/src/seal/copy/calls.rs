//! Calls and tail calls, checked against their signatures.

use super::{Checked, Copier, invalid};
use crate::draft::Draft;
use crate::error::ErrorKind;
use crate::ir::{Inst, InstId, Op, Signature, Ty};
use crate::program::{FuncKind, Program};
use crate::seal::fault::{Flaw, Receiver};

impl<'d> Copier<'d> {
    /// The signature that a call's arguments and results follow.
    fn callee_signature<'a>(
        draft: &'a Draft,
        program: &'a Program,
        old: InstId,
    ) -> Checked<&'a Signature> {
        let inst = &draft.body.insts[old.index()];
        let index = inst.immediate() as usize;
        let (signature, flaw) = match inst.op.as_plain_call() {
            Op::Call => (&program.funcs[index].signature, None),
            Op::CallC => {
                (draft.body.c_signatures[index].operands(), draft.body.c_signatures[index].flaw())
            }
            _ => (&draft.body.signatures[index], draft.body.signatures[index].flaw()),
        };
        match flaw {
            Some(flaw) => Err(invalid(old, Flaw::Other(ErrorKind::BadSignature, flaw.to_owned()))),
            None => Ok(signature),
        }
    }

    /// Copies any kind of call with its operands. Gives the copy, and the callee's signature.
    #[inline(always)]
    pub(super) fn copy_with_args(&mut self, old: InstId) -> Checked<(InstId, &'d Signature)> {
        let draft = self.draft;
        let inst = &draft.body.insts[old.index()];
        let signature = Self::callee_signature(draft, self.program, old)?;
        let operands = draft.body.operands(old);
        let pointers = usize::from(inst.callee().is_none());
        let (pointer, args) = operands.split_at(pointers.min(operands.len()));
        let start = self.pool.len();
        if pointers != 0 {
            self.pass(old, Receiver::Pointer, pointer, [Ty::Ptr].into_iter())?;
        }
        self.pass(old, Receiver::Callee, args, signature.params().iter().copied())?;
        let call = Inst::listing(inst.op, self.list_from(start)).with_immediate(inst.immediate());
        let call = self.place(old, Inst { flags: inst.flags, ..call }, inst.site_place);
        if pointers == 0 {
            self.note_reference(call)?;
        }
        Ok((call, signature))
    }

    #[inline(never)]
    pub(super) fn copy_tail_call(&mut self, old: InstId) -> Checked<()> {
        let (call, signature) = self.copy_with_args(old)?;
        let (found, wanted) = (signature.results(), self.signature.results());
        if found != wanted {
            return Err(invalid(
                old,
                Flaw::TailResults { found: found.into(), wanted: wanted.into() },
            ));
        }
        if let Some(callee) = self.insts[call.index()].callee()
            && let callee = self.program.behind_export(callee)
            && let FuncKind::Replaceable { .. } = self.program.func(callee).kind
        {
            return Err(invalid(old, Flaw::TailReplaceable(callee)));
        }
        self.tail_calls_lend |= signature.params().iter().any(|ty| ty.pointee().is_some());
        Ok(())
    }

    pub(super) fn copy_call(&mut self, old: InstId) -> Checked<()> {
        let (draft, (call, signature)) = (self.draft, self.copy_with_args(old)?);
        let (results, wanted) = (draft.results(old), signature.results());
        if results.len() != wanted.len() {
            let message = format!(
                "the number of the call's results is {}, not {}",
                wanted.len(),
                results.len()
            );
            return Err(invalid(old, Flaw::Other(ErrorKind::ArgumentCount, message)));
        }
        for ((result, &ty), index) in results.zip(wanted).zip(0..) {
            let site_place = draft.body.insts[result.index()].site_place;
            self.place(
                result,
                Inst::new(Op::Result, ty, &[call]).with_immediate(index),
                site_place,
            );
        }
        Ok(())
    }
}
