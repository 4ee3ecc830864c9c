//! Marks what the `unsafe` blocks of a `jit!` hold, so that they vouch for nothing else.

use super::Block;
use super::state::Context;
use crate::ir::{InstId, Op};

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
        let is_covered = |op: Op| op.is_raw() || op.as_plain_call().is_call();
        for inst in insts.iter_mut().filter(|inst| is_covered(inst.op)) {
            inst.flags = inst.flags.vouched(true);
        }
    }
}
