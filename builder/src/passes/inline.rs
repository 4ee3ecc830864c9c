//! Replacing calls by the bodies that they call.

use crate::edit::{At, Ending};
use crate::ir::{Function, InstId};
use crate::{Error, Func, Module};

/// Inlines the calls in `func` that `choose` picks, and counts them. It is offered each direct
/// call and tail call of a function that has a body, with that body. A call with a handler stays a call.
///
/// The calls inside an inlined body stay calls, so recursion is unrolled once. A trap in inlined
/// code keeps its location, and names `func` as its function. A tail call in that body stays one if
/// it was itself tail-called, and otherwise becomes an ordinary call. So a chain of tail calls still
/// runs in constant stack.
///
/// # Errors
/// It fails in the same cases as [`Module::edit`] and
/// [`Editor::paste`](crate::edit::Editor::paste).
#[track_caller]
pub fn inline<P, R>(
    module: &Module,
    func: Func<P, R>,
    mut choose: impl FnMut(&Function, InstId, &Function) -> bool,
) -> Result<usize, Error> {
    module.edit(func, |e| {
        let (function, mut count) = (e.original(), 0);
        for id in function.blocks().flat_map(|block| function.insts(block)) {
            let inst = function.inst(id);
            let Some(callee) = inst.callee().and_then(|callee| module.func(callee)) else {
                continue;
            };
            if inst.op().is_try_call()
                || !module.body(callee).is_ok_and(|body| choose(&function, id, &body))
            {
                continue;
            }
            let call = e.inst_ref(id)?;
            let (place, args) = (At::Before(call), e.operands(call)?);
            count += 1;
            if inst.op().is_tail_call() {
                e.paste_ending(callee, place, &args, Ending::Leaves)?;
                continue;
            }
            let returned = e.paste(callee, place, &args)?;
            for (old, new) in e.results(call)?.into_iter().zip(returned) {
                e.replace_uses(old, new)?;
            }
            e.erase(call)?;
        }
        Ok(count)
    })
}
