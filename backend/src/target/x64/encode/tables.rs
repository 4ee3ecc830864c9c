//! The test of a table's entry, and the cold path that has an empty one filled.

use super::frame::context;
use super::{Emitter, Encoding};
use crate::repr::{Inst as Operands, *};
use crate::target::x64::{Cond, Inst};

impl Emitter<'_> {
    pub(super) fn test_entry(&mut self, inst: &Inst, operands: &Operands) {
        let [to, address, ..] = operands.regs;
        self.asm.copy(to, address);
        self.asm.compare_with_zero(Size::B64, to);
        self.take_cold_path(Cond::Eq, inst, operands);
    }

    /// The routine takes its arguments in the context, so no register has to make room for them.
    pub(crate) fn fill_entry(&mut self, inst: &Inst, operands: &Operands) {
        let [to, _, table, index] = operands.regs;
        let vectors = if self.asm.encoding == Encoding::Ymm { Size::B256 } else { Size::B128 };
        self.asm.store(context(ContextField::Table), table);
        self.asm.store(context(ContextField::Entry), index);
        self.asm.call(Symbol::FillEntry(vectors));
        self.asm.load(to, context(ContextField::Entry));
        self.asm.compare_with_zero(Size::B64, to);
        self.raise(Some(Cond::Eq), inst.id());
    }
}
