//! Testing for an interruption at the entry and in every cycle.

use crate::analysis::Analysis;
use crate::edit::At;
use crate::ir::{BlockId, Function};
use crate::{Error, Func, Module, Op};

/// Makes `func` [test for an interruption](crate::Block::check_interrupt) at its entry and at the
/// header of each loop. A loop with several entries gets a test too.
///
/// Callees are not changed. Once every function has been through this, an
/// [`Interrupt`](crate::Interrupt) ends any loop, recursion or chain of tail calls.
///
/// # Errors
/// It fails in the same cases as [`Module::edit`].
#[track_caller]
pub fn interruptible<P, R>(module: &Module, func: Func<P, R>) -> Result<(), Error> {
    module.edit(func, |e| {
        let function = e.original();
        let needs_check = entry_and_headers(&function);
        for block in e.blocks().filter(|block| needs_check[block.id().index()]) {
            let mut insts = function.insts(block.id());
            if insts.clone().any(|inst| function.inst(inst).op() == Op::CheckInterrupt) {
                continue;
            }
            let Some(first) = insts.next() else { continue };
            e.at(At::Start(block), |b| {
                b.set_location(function.location(first));
                b.check_interrupt();
            })?;
        }
        Ok(())
    })
}

/// In reverse postorder, every cycle has an edge that does not lead forwards.
fn entry_and_headers(function: &Function) -> Vec<bool> {
    let mut is_passed = vec![false; function.blocks().len()];
    let mut is_chosen = is_passed.clone();
    is_chosen[BlockId::ENTRY.index()] = true;
    for block in Analysis::new(function).reverse_postorder() {
        is_passed[block.index()] = true;
        for target in function.edges(block).iter().map(|edge| edge.target.index()) {
            is_chosen[target] |= is_passed[target];
        }
    }
    is_chosen
}
