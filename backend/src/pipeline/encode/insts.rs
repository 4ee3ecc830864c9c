//! The bytes of each integer instruction.

use super::Encoder;
use super::format::{Opcode, Rm};
use super::mnemonics::{Flags, Unary};
use crate::repr::lir::{Count, Shift, Sign, Value};
use crate::repr::machine::{Alu, FIRST, INDEX, Inst, Op, RESULT, SECOND, Second};
use crate::x64::{Cond, Reg, Size, abi};

impl Encoder<'_> {
    #[inline]
    fn second(&mut self, inst: &Inst) -> Rm {
        let index = inst.values[INDEX].is_some().then_some((inst.regs[INDEX], inst.scale));
        let (base, displacement) =
            (inst.values[SECOND].is_some().then_some(inst.regs[SECOND]), inst.displacement);
        match inst.second {
            Second::Absent | Second::Register => Rm::Reg(inst.regs[SECOND]),
            Second::Memory => Rm::Memory { base, index, displacement },
            Second::Slot => self.slot(inst.values[SECOND]),
            Second::Literal => Rm::Label(self.literal(Value(displacement as u32))),
            Second::Area(area) => {
                let (base, start) = self.frame.area(area);
                Rm::Memory { base: Some(base), index, displacement: start + displacement }
            }
        }
    }

    pub(super) fn inst(&mut self, inst: &Inst) {
        let (to, a, b, size) =
            (inst.regs[RESULT], inst.regs[FIRST], self.second(inst), inst.width.size());
        if inst.is_in_place(self.features) {
            self.asm.copy(to, a);
        }
        let asm = &mut *self.asm;
        match (inst.op, inst.immediate) {
            (Op::Entry, _) => {}
            (Op::Add, _) if !inst.is_in_place(self.features) && to != a => self.add_aside(inst),
            (Op::Add, Some(constant)) => asm.alu_immediate(Alu::Add, size, Rm::Reg(to), constant),
            (Op::Add, None) => asm.alu(Alu::Add, size, to, b),
            (Op::Alu(alu), Some(constant)) => asm.alu_immediate(alu, size, Rm::Reg(to), constant),
            (Op::Alu(alu), None) => asm.alu(alu, size, to, b),
            (Op::Update(alu, size), Some(constant)) => asm.alu_immediate(alu, size, b, constant),
            (Op::Update(alu, size), None) => {
                asm.op(
                    Opcode::sized(size, 8 * alu as u32 + 1).touching(size, Rm::Reg(a)),
                    a.number(),
                    b,
                );
            }
            (Op::Cmp(size), _) => self.compare(inst, size, b),
            (Op::Test(size), _) => self.test(inst, size, b),
            (Op::Mul, Some(factor)) => {
                let is_short = i8::try_from(factor).is_ok();
                asm.op(Opcode::sized(size, if is_short { 0x6b } else { 0x69 }), to.number(), b);
                asm.immediate(if is_short { Size::Byte } else { size }, factor);
            }
            (Op::Mul, None) => asm.op(Opcode::sized(size, 0x0faf), to.number(), b),
            (Op::Lea, _) => asm.lea(size, to, b),
            (Op::Neg, _) => asm.unary(Unary::Neg, size, Rm::Reg(to)),
            (Op::Not, _) => asm.unary(Unary::Not, size, Rm::Reg(to)),
            (Op::SwapBytes, _) => asm.op_plus(Opcode::sized(size, 0x0fc8), to),
            (Op::AndNot, _) => asm.vex(Opcode::sized(size, 0x0f38f2), to.number(), a.number(), b),
            (Op::Shift(shift), _) => self.shift(inst, shift),
            (Op::FreeShift(shift), _) => self.free_shift(inst, shift),
            (Op::MulHigh(Sign::Unsigned), _) => asm.unary(Unary::Mul, size, b),
            (Op::MulHigh(Sign::Signed), _) => asm.unary(Unary::SignedMul, size, b),
            (Op::Div(sign) | Op::Rem(sign), _) => self.divide(sign, size, b),
            (Op::Count(count), _) => self.count(count, size, to, b),
            (Op::ZeroExtend(from), _) => asm.zero_extend(from, to, b),
            (Op::SignExtend(Size::Dword), _) => {
                asm.op(Opcode::sized(Size::Qword, 0x63), to.number(), b)
            }
            (Op::SignExtend(from), _) => {
                asm.op(Opcode::sized(size, 0x0fbe + from as u32).touching(from, b), to.number(), b)
            }
            (Op::Store(size), Some(constant)) => asm.store_immediate(size, b, constant),
            (Op::Store(size), None) => {
                asm.op(Opcode::sized(size, 0x89).touching(size, Rm::Reg(a)), a.number(), b)
            }
            (Op::Set(cond), _) => {
                asm.op(
                    Opcode::plain(0x0f90 + cond as u32).touching(Size::Byte, Rm::Reg(to)),
                    0,
                    Rm::Reg(to),
                );
                asm.zero_extend(Size::Byte, to, Rm::Reg(to));
            }
            (Op::Select(cond), _) if !to.is_float() => {
                asm.op(Opcode::sized(size, 0x0f40 + cond as u32), to.number(), b)
            }
            (Op::Call, _) => match self.lir.calls[inst.entry()].callee {
                Some(symbol) => asm.call(symbol),
                None => asm.call_at(Rm::Reg(abi::CALLEE)),
            },
            (Op::TrapIf(cond), _) => {
                let stub = self.stub(inst.entry());
                self.asm.jump(Some(cond), stub);
            }
            _ => self.float_inst(inst, b),
        }
    }

    /// A sum of registers or an immediate, whose result is not in the first operand's register.
    #[inline]
    fn add_aside(&mut self, inst: &Inst) {
        let ([to, a, b, _], size) = (inst.regs, inst.width.size());
        match inst.immediate {
            Some(constant) => self.asm.lea(size, to, Rm::at(a, constant)),
            None if b == to => self.asm.alu(Alu::Add, size, to, Rm::Reg(a)),
            None => {
                let sum = Rm::Memory { base: Some(a), index: Some((b, 0)), displacement: 0 };
                self.asm.lea(size, to, sum);
            }
        }
    }

    #[inline]
    fn compare(&mut self, inst: &Inst, size: Size, b: Rm) {
        match (inst.immediate, b) {
            // `test r, r` gives the same flags, and is shorter.
            (Some(0), Rm::Reg(reg)) => {
                self.asm.op(Opcode::sized(size, 0x85).touching(size, b), reg.number(), b)
            }
            (Some(constant), _) => self.asm.alu_immediate(Alu::Cmp, size, b, constant),
            (None, _) => self.asm.alu(Alu::Cmp, size, inst.regs[FIRST], b),
        }
    }

    #[inline]
    fn test(&mut self, inst: &Inst, size: Size, b: Rm) {
        let Some(mask) = inst.immediate else {
            return self.asm.op(Opcode::sized(size, 0x85), inst.regs[FIRST].number(), b);
        };
        let size = if (0..0x80).contains(&mask) { Size::Byte } else { size };
        self.asm.unary(Unary::Test, size, b);
        self.asm.immediate(size, mask);
    }

    #[inline]
    fn shift(&mut self, inst: &Inst, shift: Shift) {
        let (to, size) = (Rm::Reg(inst.regs[RESULT]), inst.width.size());
        let Some(count) = inst.immediate else {
            return self.asm.op(Opcode::sized(size, 0xd3), shift as u8, to);
        };
        self.asm.op(Opcode::sized(size, 0xc1), shift as u8, to);
        self.asm.byte(count as u8);
    }

    /// BMI2 rotates only right and by an immediate, and shifts only by a register.
    fn free_shift(&mut self, inst: &Inst, shift: Shift) {
        let ([to, a, b, _], size) = (inst.regs, inst.width.size());
        if let Some(count) = inst.immediate {
            self.asm.vex(Opcode::sized(size, 0x0f3af0).prefixed(0xf2), to.number(), 0, Rm::Reg(a));
            return self.asm.byte(count as u8);
        }
        let prefix = match shift {
            Shift::Left => 0x66,
            Shift::Right => 0xf2,
            _ => 0xf3,
        };
        let opcode = Opcode::sized(size, 0x0f38f7).prefixed(prefix);
        self.asm.vex(opcode, to.number(), b.number(), Rm::Reg(a));
    }

    /// Extends the dividend from `rax` into `rdx`, and divides.
    fn divide(&mut self, sign: Sign, size: Size, divisor: Rm) {
        match sign {
            Sign::Unsigned => {
                self.asm.constant(Reg::RDX, 0, Flags::Free);
                self.asm.unary(Unary::Div, size, divisor);
            }
            Sign::Signed => {
                self.asm.op_plus(Opcode::sized(size, 0x99), Reg::RAX);
                self.asm.unary(Unary::SignedDiv, size, divisor);
            }
        }
    }

    fn count(&mut self, count: Count, size: Size, to: Reg, from: Rm) {
        let bytes = match count {
            Count::Ones => 0x0fb8,
            Count::TrailingZeros => 0x0fbc,
            Count::LeadingZeros => 0x0fbd,
        };
        if self.features.bmi || count == Count::Ones {
            return self.asm.op(Opcode::sized(size, bytes).prefixed(0xf3), to.number(), from);
        }
        // `bsf` and `bsr` give the index of a bit, and nothing for 0.
        let (found, bits) = (self.asm.label(), i32::from(size.bits()));
        let is_leading = count == Count::LeadingZeros;
        self.asm.op(Opcode::sized(size, bytes), to.number(), from);
        self.asm.jump(Some(Cond::Ne), found);
        self.asm.constant(to, if is_leading { 2 * bits - 1 } else { bits } as u64, Flags::Free);
        self.asm.bind(found);
        if is_leading {
            self.asm.alu_immediate(Alu::Xor, Size::Dword, Rm::Reg(to), bits - 1);
        }
    }
}
