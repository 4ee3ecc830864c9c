//! Charging fuel at the start of every block.

use crate::edit::At;
use crate::ir::{BlockId, Function};
use crate::{Error, Func, Module, Op};

/// Makes each block of `func` charge one unit of fuel for each of its instructions. The terminator
/// counts; parameters and the results of calls do not.
///
/// [`call_with_fuel`](crate::Compiled::call_with_fuel) sets the fuel and reads what is left. A
/// block that cannot be paid for traps before any of it runs. Callees are not changed.
///
/// # Errors
/// It fails in the same cases as [`Module::edit`].
#[track_caller]
pub fn meter<P, R>(module: &Module, func: Func<P, R>) -> Result<(), Error> {
    meter_with(module, func, |function, block| {
        function.insts(block).filter(|&inst| function.inst(inst).op() != Op::Result).count() as u64
    })
}

/// As [`meter`], where each block charges what `cost` says. One that costs 0 is left as it is.
///
/// # Errors
/// It fails in the same cases as [`Module::edit`].
#[track_caller]
pub fn meter_with<P, R>(
    module: &Module,
    func: Func<P, R>,
    mut cost: impl FnMut(&Function, BlockId) -> u64,
) -> Result<(), Error> {
    module.edit(func, |e| {
        let function = e.original();
        for block in e.blocks() {
            let cost = cost(&function, block.id());
            let Some(first) = function.insts(block.id()).next().filter(|_| cost > 0) else {
                continue;
            };
            e.at(At::Start(block), |b| {
                b.set_location(function.location(first));
                b.charge(cost);
            })?;
        }
        Ok(())
    })
}
