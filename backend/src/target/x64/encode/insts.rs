//! The bytes of each instruction that is not on floats.

use super::atomics::{LOCK, MFENCE};
use super::format::{NO_INDEX, Opcode, Rm};
use super::mnemonics::Unary;
use super::{Emitter, Flags};
use crate::repr::{Inst as Operands, *};
use crate::target::x64::registers::{CALLEE, RAX, RDX, is_float, number};
use crate::target::x64::{Alu, Cond, INDEX, Inst, Op, Second};

/// For each shift in order, its ModRM field, and its prefix in BMI2's form if it has one.
const SHIFTS: [(u8, u8); 5] = [(4, 0x66), (5, 0xf2), (7, 0xf3), (0, 0), (1, 0)];

impl Emitter<'_> {
    #[inline(always)]
    fn second(&mut self, inst: &Inst, operands: &Operands) -> Rm {
        let (reg, &Inst { scale, displacement, .. }) = (operands.regs[SECOND], inst);
        let index = if operands.values[INDEX].is_some() { operands.regs[INDEX] } else { NO_INDEX };
        let (sign, has_base) = (1 << (inst.width.bits() - 1), operands.values[SECOND].is_some());
        let bits = match inst.second {
            Second::Absent | Second::Value if !operands.second_in_slot => return Rm::Reg(reg),
            Second::Absent | Second::Value => return self.slot(operands.values[SECOND]),
            Second::Memory if has_base => return Rm::indexed(reg, index, scale, displacement),
            Second::Memory => return Rm::Scaled { index, scale, displacement },
            Second::Area(area) => {
                let (base, start) = self.current_frame().area(area);
                return Rm::Memory { base, index, scale, displacement: start + displacement };
            }
            Second::Literal => self.lir[Value(displacement as u32)].imm,
            Second::Vector => {
                return Rm::Label(self.vector_literal(LiteralId(displacement as u32)));
            }
            Second::Sign => sign,
            Second::Magnitude => sign - 1,
        };
        Rm::Label(self.literal(bits))
    }

    pub(crate) fn inst(&mut self, inst: &Inst, operands: &Operands) {
        match inst.op {
            Op::Entry | Op::TakeHigh | Op::Keep => {}
            Op::Call => {
                self.asm.clear_upper_halves();
                let call = &self.lir.transfers[operands.transfer];
                match call.kind {
                    TransferKind::Call(_, Callee::Named(symbol), _) => self.asm.call(symbol),
                    _ => self.asm.call_at(Rm::Reg(CALLEE)),
                }
                if let TransferKind::Call(.., origin) = call.kind {
                    self.site(SiteKind::Call, origin, call.popped, call.handler);
                }
                self.frame.after_call(self.asm, call.popped);
            }
            Op::Fence => self.asm.raw(&MFENCE),
            Op::TrapIf(cond) => self.raise(Some(cond), inst.id()),
            Op::TestInterrupt => super::frame::test_interrupt(self.asm),
            Op::FillEntry => self.test_entry(inst, operands),
            Op::Trap => self.raise(None, inst.id()),
            Op::Jump => self.jump(),
            Op::Branch(cond) => self.branch(cond),
            Op::Switch => self.switch(operands, [operands.regs[RESULT], operands.regs[INDEX]]),
            Op::Return => {
                self.asm.clear_upper_halves();
                let (frame, exit) = (self.current_frame(), &self.lir.transfers[operands.transfer]);
                match exit.kind.callee() {
                    Some(callee) => frame.tail_call(self.asm, callee, exit.popped),
                    None => frame.leave(self.asm),
                }
            }
            _ => self.compute(inst, operands),
        }
    }

    #[inline(always)]
    fn compute(&mut self, inst: &Inst, operands: &Operands) {
        let (to, a, size) = (operands.regs[RESULT], operands.regs[FIRST], inst.width.size());
        let (b, def) = (self.second(inst, operands), operands.roles.def);
        if (def == Def::ReusesFirst) & (to != a) {
            self.asm.copy(to, a);
        }
        let asm = &mut *self.asm;
        match (inst.op, inst.immediate) {
            (Op::Add, _) if def == Def::PrefersFirst && to != a => self.add_aside(inst, to, a, b),
            (Op::Add, Some(constant)) => asm.alu_immediate(Alu::Add, size, Rm::Reg(to), constant),
            (Op::Add, None) => asm.alu(Alu::Add, size, to, b),
            (Op::Alu(alu), Some(constant)) => asm.alu_immediate(alu, size, Rm::Reg(to), constant),
            (Op::Alu(alu), None) => asm.alu(alu, size, to, b),
            (Op::Update(alu, size) | Op::Locked(alu, size), constant) => {
                if matches!(inst.op, Op::Locked(..)) {
                    asm.byte(LOCK);
                }
                match constant {
                    Some(constant) => asm.alu_immediate(alu, size, b, constant),
                    None => asm.write(size, 8 * alu as u32 + 1, b, a),
                }
            }
            (Op::Atomic(atomic, size), _) => self.atomic(atomic, size, inst, operands.regs),
            (Op::Cmp(size), _) => self.compare(inst, size, a, b),
            (Op::Test(size), _) => self.test(inst, size, a, b),
            (Op::Mul, Some(factor)) => {
                let is_short = i8::try_from(factor).is_ok();
                asm.op(Opcode::sized(size, if is_short { 0x6b } else { 0x69 }), number(to), b);
                asm.immediate(if is_short { Size::B8 } else { size }, factor);
            }
            (Op::Mul, None) => asm.op(Opcode::sized(size, 0x0faf), number(to), b),
            (Op::Lea, _) => asm.lea(size, to, b),
            (Op::Neg, _) => asm.unary(Unary::Neg, size, Rm::Reg(to)),
            (Op::Not, _) => asm.unary(Unary::Not, size, Rm::Reg(to)),
            (Op::SwapBytes, _) => asm.op_plus(Opcode::sized(size, 0x0fc8), to),
            (Op::AndNot, _) => asm.vex(Opcode::sized(size, 0x0f38f2), number(to), number(a), b),
            (Op::Shift(shift), _) => self.shift(inst, shift, Rm::Reg(to)),
            (Op::FreeShift(shift), _) => self.free_shift(inst, shift, operands.regs),
            (Op::MulHigh(Sign::Unsigned) | Op::MulWide(Sign::Unsigned), _) => {
                asm.unary(Unary::Mul, size, b)
            }
            (Op::MulHigh(_) | Op::MulWide(_), _) => asm.unary(Unary::SignedMul, size, b),
            (Op::Div(sign) | Op::Rem(sign), _) => self.divide(sign, size, b),
            (Op::Count(count), _) => self.count(count, size, to, b),
            (Op::ZeroExtend(from), _) => asm.zero_extend(from, to, b),
            (Op::SignExtend(Size::B32), _) => asm.op(Opcode::sized(Size::B64, 0x63), number(to), b),
            (Op::SignExtend(from), _) => {
                asm.op(Opcode::sized(size, 0x0fbe + from as u32).touching(from, b), number(to), b)
            }
            (Op::Store(size), Some(constant)) => asm.store_immediate(size, b, constant),
            (Op::Store(size), None) => asm.write(size, 0x89, b, a),
            (Op::Set(cond), _) => {
                // Clearing the register first saves waiting for its old value.
                let byte = Rm::Reg(to);
                asm.constant(to, 0, Flags::Keep);
                asm.op(Opcode::plain(0x0f90 + cond as u32).touching(Size::B8, byte), 0, byte);
            }
            (Op::Select(cond), _) if operands.is_swapped => {
                self.select(cond.negated(), inst.width, to, b)
            }
            (Op::Select(cond), _) => self.select(cond, inst.width, to, b),
            _ => self.float_inst(inst, operands.regs, b),
        }
    }

    /// A sum whose result is not in the first operand's register.
    #[inline(always)]
    fn add_aside(&mut self, inst: &Inst, to: Reg, a: Reg, b: Rm) {
        let size = inst.width.size();
        match (inst.immediate, b) {
            (Some(constant), _) => self.asm.lea(size, to, Rm::at(a, constant)),
            (None, Rm::Reg(b)) if b == to => self.asm.alu(Alu::Add, size, to, Rm::Reg(a)),
            (None, Rm::Reg(b)) => self.asm.lea(size, to, Rm::indexed(a, b, 0, 0)),
            (None, slot) => {
                self.asm.copy(to, a);
                self.asm.alu(Alu::Add, size, to, slot);
            }
        }
    }

    /// There is no `cmov` for floats, so that is a jump over a move.
    fn select(&mut self, cond: Cond, width: Width, to: Reg, from: Rm) {
        if !is_float(to) {
            return self.asm.op(
                Opcode::sized(width.size(), 0x0f40 + cond as u32),
                number(to),
                from,
            );
        }
        let done = self.asm.label();
        self.asm.jump(Some(cond.negated()), done);
        match from {
            Rm::Reg(from) => self.asm.copy(to, from),
            slot => self.asm.load_whole(width, to, slot),
        }
        self.asm.bind(done);
    }

    #[inline(always)]
    fn compare(&mut self, inst: &Inst, size: Size, a: Reg, b: Rm) {
        match (inst.immediate, b) {
            (Some(0), Rm::Reg(reg)) => self.asm.compare_with_zero(size, reg),
            (Some(constant), _) => self.asm.alu_immediate(Alu::Cmp, size, b, constant),
            (None, _) => self.asm.alu(Alu::Cmp, size, a, b),
        }
    }

    fn test(&mut self, inst: &Inst, size: Size, a: Reg, b: Rm) {
        let Some(mask) = inst.immediate else {
            return self.asm.op(Opcode::sized(size, 0x85), number(a), b);
        };
        let size = if (0..0x80).contains(&mask) { Size::B8 } else { size };
        self.asm.unary(Unary::Test, size, b);
        self.asm.immediate(size, mask);
    }

    fn shift(&mut self, inst: &Inst, shift: Shift, to: Rm) {
        let (size, (field, _)) = (inst.width.size(), SHIFTS[shift as usize]);
        let Some(count) = inst.immediate else {
            return self.asm.op(Opcode::sized(size, 0xd3), field, to);
        };
        self.asm.op(Opcode::sized(size, 0xc1), field, to);
        self.asm.byte(count as u8);
    }

    /// BMI2 rotates only right and by an immediate, and shifts only by a register.
    fn free_shift(&mut self, inst: &Inst, shift: Shift, [to, a, b, _]: [Reg; 4]) {
        let size = inst.width.size();
        if let Some(count) = inst.immediate {
            self.asm.vex(Opcode::sized(size, 0x0f3af0).prefixed(0xf2), number(to), 0, Rm::Reg(a));
            return self.asm.byte(count as u8);
        }
        let prefix = SHIFTS[shift as usize].1;
        let opcode = Opcode::sized(size, 0x0f38f7).prefixed(prefix);
        self.asm.vex(opcode, number(to), number(b), Rm::Reg(a));
    }

    /// Extends the dividend from `rax` into `rdx`, and divides.
    fn divide(&mut self, sign: Sign, size: Size, divisor: Rm) {
        match sign {
            Sign::Unsigned => self.asm.constant(RDX, 0, Flags::Free),
            Sign::Signed => self.asm.op_plus(Opcode::sized(size, 0x99), RAX),
        }
        self.asm.unary(
            if sign == Sign::Signed { Unary::SignedDiv } else { Unary::Div },
            size,
            divisor,
        );
    }

    fn count(&mut self, count: Count, size: Size, to: Reg, from: Rm) {
        let bytes = match count {
            Count::Ones => 0x0fb8,
            Count::TrailingZeros => 0x0fbc,
            Count::LeadingZeros => 0x0fbd,
        };
        if self.features.bmi || count == Count::Ones {
            return self.asm.op(Opcode::sized(size, bytes).prefixed(0xf3), number(to), from);
        }
        // `bsf` and `bsr` give the index of a bit, and nothing for 0.
        let (found, bits) = (self.asm.label(), i32::from(size.bits()));
        let is_leading = count == Count::LeadingZeros;
        self.asm.op(Opcode::sized(size, bytes), number(to), from);
        self.asm.jump(Some(Cond::Ne), found);
        self.asm.constant(to, if is_leading { 2 * bits - 1 } else { bits } as u64, Flags::Free);
        self.asm.bind(found);
        if is_leading {
            self.asm.alu_immediate(Alu::Xor, Size::B32, Rm::Reg(to), bits - 1);
        }
    }
}
