//! Calls, checked against their signatures.

use super::{Checked, Copier, invalid};
use crate::draft::Draft;
use crate::error::ErrorKind;
use crate::ir::{Inst, InstId, Op, Signature, Ty};
use crate::program::Program;
use crate::seal::fault::{Flaw, Receiver};

impl Copier<'_> {
    /// The signature that a call's arguments and results follow.
    fn callee_signature<'a>(
        draft: &'a Draft,
        program: &'a Program,
        old: InstId,
    ) -> Checked<&'a Signature> {
        let inst = &draft.body.insts[old.index()];
        let index = inst.immediate() as usize;
        let (signature, flaw) = match inst.op {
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

    pub(super) fn copy_call(&mut self, old: InstId) -> Checked<()> {
        let draft = self.draft;
        let inst = &draft.body.insts[old.index()];
        let signature = Self::callee_signature(draft, self.program, old)?;
        let operands = draft.body.operands(old);
        let pointers = usize::from(inst.op != Op::Call);
        let (pointer, args) = operands.split_at(pointers.min(operands.len()));
        let start = self.pool.len();
        if pointers != 0 {
            self.pass(old, Receiver::Pointer, pointer, [Ty::Ptr].into_iter())?;
        }
        self.pass(old, Receiver::Callee, args, signature.params().iter().copied())?;
        let call = Inst::listing(inst.op, self.list_from(start)).with_immediate(inst.immediate());
        let call = self.place(old, Inst { flags: inst.flags, ..call }, inst.site_place);
        if inst.op == Op::Call {
            self.note_reference(call)?;
        }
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
