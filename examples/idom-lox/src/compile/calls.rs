//! Calls. Whatever can be called has its arity and its entry in its header.

use super::operand::Operand;
use super::{Block, Generator, Value};
use crate::layout::*;
use crate::syntax::{ExprId, ExprKind, FunctionId};
use idom::{Error, Func, emit};

impl<'f> Generator<'f> {
    /// The function that a call must reach, if the text shows that and the arguments fit it.
    pub(super) fn known_callee(&self, operands: &[ExprId]) -> Option<FunctionId> {
        let ExprKind::Read(place) = self.program[operands[0]].kind else { return None };
        let variable = &self.program[place.variable];
        let fits =
            |&function: &FunctionId| self.program[function].params.len() == operands.len() - 1;
        variable.function.filter(|_| !variable.is_assigned).filter(fits)
    }

    /// The entry for a call of `callee` with `count` arguments. It traps if there is none.
    pub(super) fn entry_of(
        &self,
        b: &mut Block<'f>,
        callee: Value<'f>,
        count: usize,
    ) -> Value<'f, usize> {
        let (memory, find_entry) = (self.memory, self.imports.find_entry);
        emit!(b, 'found: {
            if callee < NUMBERS {
                let header = memory[callee as usize];
                if header as u32 >> ARITY_SHIFT == host!(count as u32 + 1) {
                    break 'found (header >> PAYLOAD_SHIFT) as usize;
                }
            }
            find_entry(memory, callee, count)
        })
    }

    /// Calls `entry` with `values`: the first value, and then the arguments.
    pub(super) fn call(
        &mut self,
        b: &mut Block<'f>,
        entry: Value<'f, usize>,
        values: &[Value<'f>],
    ) -> Result<Operand<'f>, Error> {
        let (table, args) = self.table_call(b, entry, values)?;
        Ok(Operand::Any(b.call(table, args)[0].typed()?))
    }

    pub(super) fn tail_call(
        &mut self,
        b: Block<'f>,
        entry: Value<'f, usize>,
        values: &[Value<'f>],
    ) -> Result<(), Error> {
        let (table, args) = self.table_call(&b, entry, values)?;
        b.tail_call(table, args);
        Ok(())
    }

    fn table_call(
        &mut self,
        b: &Block<'f>,
        entry: Value<'f, usize>,
        values: &[Value<'f>],
    ) -> Result<(Func, Vec<idom::Value<'f, 'f>>), Error> {
        let arity = values.len() - 1;
        let table = self.jit.table(arity)?;
        let func =
            self.tables.entry(arity).or_insert_with(|| b.module().import_table("call", table));
        let mut args = vec![entry.into_dyn(), self.vm.into_dyn(), self.memory.into_dyn()];
        args.extend(values.iter().map(|value| value.into_dyn()));
        Ok((*func, args))
    }
}
