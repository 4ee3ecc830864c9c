//! Marks what the `unsafe` blocks of a `jit!` hold, so that they vouch for nothing else.

use super::Block;
use crate::ir::InstId;

/// Runs at the start of an `unsafe` block, and gives what to call at its end. That marks the raw
/// operations and calls in between for [`Vouched`](crate::engine::Vouched).
pub fn vouch<'f>(block: &Block<'f, '_>) -> impl FnOnce() + use<'f> {
    let (context, first) = (block.context, InstId::new(block.state().draft.body.insts.len()));
    move || {
        let insts = &mut context.state.borrow_mut().draft.body.insts[first.index()..];
        for inst in insts.iter_mut().filter(|inst| inst.op.is_raw() || inst.op.is_call()) {
            inst.flags = inst.flags.vouched(true);
        }
    }
}
