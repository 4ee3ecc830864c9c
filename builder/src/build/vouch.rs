//! Marks what the `unsafe` blocks of a `jit!` hold, so that they vouch for nothing else.

use super::Block;
use super::state::Context;
use crate::ir::InstId;

/// Lives for one `unsafe` block. However the generator leaves that, the raw operations and calls
/// that it made there are marked for [`Vouched`](crate::engine::Vouched).
#[derive(Debug)]
pub struct Vouch<'f> {
    context: &'f Context<'f>,
    first: InstId,
}

impl<'f> Vouch<'f> {
    /// Starts at the next instruction.
    pub fn new(block: &Block<'f, '_>) -> Vouch<'f> {
        Vouch { context: block.context, first: InstId::new(block.state().draft.body.insts.len()) }
    }
}

impl Drop for Vouch<'_> {
    fn drop(&mut self) {
        let insts = &mut self.context.state.borrow_mut().draft.body.insts[self.first.index()..];
        for inst in insts.iter_mut().filter(|inst| inst.op.is_raw() || inst.op.is_call()) {
            inst.flags = inst.flags.vouched(true);
        }
    }
}
