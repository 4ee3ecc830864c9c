//! Calls whose callee the host can change: the entries of tables, and replacements.

use super::Optimiser;
use crate::repr::*;
use idom_builder::ir::FuncId;
use idom_builder::{TrapKind, Ty};
use std::sync::atomic::Ordering;

impl Optimiser<'_> {
    /// Takes the index off the front of `words`, and gives the address at that index in `table`.
    pub(super) fn table_entry(&mut self, table: FuncId, len: usize) -> Value {
        let (index, start) = (self.tables.words.remove(0), self.symbol(Symbol::Import(table)));
        let is_outside = self.compare_with(Cond::UnsignedGreaterEq, Width::I64, index, len as u64);
        self.trap_if(is_outside, TrapKind::OutOfBounds);
        let offset = self.with_constant(Op::Mul, Width::I64, index, 8);
        let place = [self.binary(Op::Add, Width::I64, start, offset), Value::NONE, Value::NONE];
        let load = Node::atomic(Op::Atomic(Atomic::Load), Size::B64, Ordering::Acquire, place);
        let (address, failure) = (self.append(load), self.trap(TrapKind::Host));
        self.append(Node::naming(Op::FillEntry, failure, [address, start, index]))
    }

    /// Calls what `func` has been replaced by with `words`, and keeps that alive for the call.
    pub(super) fn call_counted(&mut self, func: FuncId, results: &[Ty]) {
        let (context, cell) = (self.area(Area::Context, 0), self.symbol(Symbol::Cell(func)));
        let address = self.call_aside(Symbol::Acquire, &[context, cell]);
        self.call(Callee::At(address), Protocol::Own, results);
        let status = self.call_aside(Symbol::Release, &[context]);
        let failed = self.compare_with(Cond::NotEqual, Width::I64, status, 0);
        self.trap_if(failed, TrapKind::Host);
    }

    /// Calls `routine` and gives its result, leaving `words` as they are.
    fn call_aside(&mut self, routine: Symbol, args: &[Value]) -> Value {
        let kept = self.lir.lists.extend(self.tables.words.iter().copied());
        self.call_routine(routine, args, Ty::I64);
        let result = self.tables.words[0];
        self.tables.words.clear();
        self.tables.words.extend(&self.lir.lists[kept]);
        result
    }
}
