//! The bytes of each instruction.

use super::Emitter;
use super::memory::context;
use crate::repr::{Inst as Operands, *};
use crate::target::aarch64::inst::Test;
use crate::target::aarch64::registers::{CALLEE, SCRATCH, VECTOR_SCRATCH, ZERO};
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Cond, Inst, Op, Short, neon};

impl Emitter<'_> {
    /// The register of an absent operand has the number 0, so it adds nothing to a word.
    pub(in crate::target::aarch64) fn inst(&mut self, inst: &Inst, operands: &Operands) {
        let ([to, a, b, c], word) = (operands.regs, inst.word);
        let short = |test| match test {
            Test::Flags(cond) => Short::If(cond),
            Test::Register => Short::Test(word.d(a)),
        };
        if operands.roles.def == Def::ReusesFirst {
            self.asm.copy(to, a);
        }
        match inst.op {
            Op::Nothing => {}
            Op::Plain => self.asm.word(word.d(to).n(a).m(b).a(c)),
            Op::InPlace => self.asm.word(word.d(to).n(b).m(c)),
            Op::Move => self.asm.copy(to, a),
            Op::Access { access, area, may_pair } => {
                let (base, start) = area.map_or((a, 0), |area| self.current_frame().area(area));
                let address = (base, start + i64::from(inst.immediate));
                let stored = if operands.values[THIRD].is_some() { c } else { ZERO };
                let reg = if access.kind == AccessKind::Store { stored } else { to };
                match may_pair {
                    true => self.asm.access_or_pair(access, reg, address),
                    false => _ = self.asm.access(access, reg, address),
                }
            }
            Op::Store => self.asm.word(word.d(c).n(a).m(b)),
            Op::SelectVector(cond) => {
                let done = self.asm.label();
                self.asm.jump_if(cond.negated(), done);
                self.asm.copy(to, b);
                self.asm.bind(done);
            }
            // Each of three instructions overwrites another operand.
            Op::Blend if to == c => self.asm.word(neon::BIT.d(to).n(b).m(a)),
            Op::Blend if to == b => self.asm.word(neon::BIF.d(to).n(c).m(a)),
            Op::Blend => {
                self.asm.copy(to, a);
                self.asm.word(neon::BSL.d(to).n(b).m(c));
            }
            Op::LookUpPair => {
                let table = if b.0 == a.0 + 1 { [a, b] } else { VECTOR_SCRATCH };
                self.asm.copy(table[0], a);
                self.asm.copy(table[1], b);
                self.asm.word(neon::TBL_PAIR.d(to).n(table[0]).m(c));
            }
            Op::CompareAndSwap => self.asm.word(word.m(to).n(b).d(c)),
            Op::Exclusive(atomic) => {
                self.asm.exclusive(atomic, &self.lir[inst.id::<Value>()], operands.regs)
            }
            Op::Call => self.call(&self.lir.transfers[operands.transfer]),
            Op::TrapIf(test) => self.raise(Some(short(test)), inst.id()),
            Op::Trap => self.raise(None, inst.id()),
            Op::CheckInterrupt => {
                self.asm.load(SCRATCH, context(ContextField::Interrupted));
                self.raise(Some(Short::Test(CBNZ.wide().d(SCRATCH))), inst.id());
            }
            Op::Charge => {
                self.asm.load(SCRATCH, context(ContextField::Fuel));
                self.asm.word(word.d(SCRATCH).n(SCRATCH).m(a));
                self.asm.store(context(ContextField::Fuel), SCRATCH);
                self.raise(Some(Short::If(Cond::LO)), inst.id());
            }
            Op::FillEntry => self.take_cold_path(Short::Test(CBZ.wide().d(to)), inst, operands),
            Op::Jump => self.jump(),
            Op::Branch(test) => self.branch(short(test)),
            Op::Switch => self.switch(operands, [to, SCRATCH]),
            Op::Return => self.leave(&self.lir.transfers[operands.transfer]),
        }
    }

    fn call(&mut self, call: &Transfer) {
        let TransferKind::Call(_, callee, origin) = call.kind else { return };
        match callee {
            Callee::Named(symbol) => {
                // A handler starts with this call, and with the frame pointer that the trap left.
                if symbol == Symbol::Land {
                    self.frame.point_at_record(self.asm);
                }
                self.asm.call(symbol);
            }
            Callee::At(_) => self.asm.word(BLR.n(CALLEE)),
        }
        self.site(SiteKind::Call, origin, call.popped, call.handler);
        self.frame.after_call(self.asm, call.popped);
    }

    /// The routine takes its arguments in the context, so no register has to make room for them.
    pub(in crate::target::aarch64) fn fill_entry(&mut self, inst: &Inst, operands: &Operands) {
        let [to, _, table, index] = operands.regs;
        self.asm.store(context(ContextField::Table), table);
        self.asm.store(context(ContextField::Entry), index);
        self.call_and_return(Symbol::FillEntry(Size::B128));
        self.asm.load(to, context(ContextField::Entry));
        self.raise(Some(Short::Test(CBZ.wide().d(to))), inst.id());
    }
}
