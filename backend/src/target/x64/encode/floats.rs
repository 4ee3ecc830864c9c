//! The bytes of each float instruction. A few are short sequences with jumps of their own.

use super::format::{Opcode, Rm};
use super::mnemonics::Unary;
use super::{Emitter, Flags};
use crate::repr::*;
use crate::target::x64::registers::{SCRATCH, number};
use crate::target::x64::select::ROUND_QUIETLY;
use crate::target::x64::{Alu, Cond, Inst, Op, Sse};

fn opcode(op: Sse, width: Width) -> Opcode {
    let scalar = Opcode::scalar(width, op as u8);
    if op.is_bitwise() { scalar.prefixed(0) } else { scalar }
}

impl Emitter<'_> {
    pub(super) fn float_inst(&mut self, inst: &Inst, regs: [Reg; 4], b: Rm) {
        let [to, a, second, _] = regs;
        let (asm, width, avx) = (&mut *self.asm, inst.width, self.features.avx);
        // These keep the rest of their result's register, and so would wait for whatever wrote it.
        let merges = matches!(inst.op, Op::Sqrt | Op::Round(_) | Op::IntToFloat | Op::ResizeFloat);
        if merges && !matches!(b, Rm::Reg(from) if from == to) {
            asm.clear_float(to);
        }
        match inst.op {
            Op::FloatLoad => asm.sse(Opcode::scalar(width, 0x10), to, b),
            Op::FloatStore => asm.sse(Opcode::scalar(width, 0x11), a, b),
            Op::Sse(op) => {
                match avx {
                    true => asm.vex(opcode(op, width), number(to), number(a), b),
                    false => asm.sse_in_place(opcode(op, width), to, b),
                }
                inst.immediate.into_iter().for_each(|relation| asm.byte(relation as u8));
            }
            Op::Sqrt => asm.sse_in_place(Opcode::scalar(width, 0x51), to, b),
            Op::Round(mode) => {
                let round = Opcode::plain(0x0f3a0a + u32::from(width == Width::F64));
                asm.sse_in_place(round.prefixed(0x66), to, b);
                // The hardware numbers the modes in the order that `Rounding` has.
                asm.byte(mode as u8 | ROUND_QUIETLY);
            }
            Op::FloatCmp => asm.float_compare(width, a, b),
            Op::FloatEq => {
                asm.copy(SCRATCH, a);
                asm.sse_in_place(opcode(Sse::Compare, width), SCRATCH, b);
                asm.byte(0);
                asm.float_to_bits(Size::B32, to, SCRATCH);
                asm.alu_immediate(Alu::And, Size::B32, Rm::Reg(to), 1);
            }
            Op::IntToFloat => asm.sse_in_place(Opcode::scalar(width, 0x2a).wide_if(true), to, b),
            Op::ResizeFloat => {
                let from = if width == Width::F32 { Width::F64 } else { Width::F32 };
                asm.sse_in_place(Opcode::scalar(from, 0x5a), to, b);
            }
            Op::BitsToFloat => asm.sse(Opcode::sized(width.size(), 0x0f6e).prefixed(0x66), to, b),
            Op::FloatToBits => asm.float_to_bits(width.size(), to, second),
            Op::FloatToInt(size) => self.saturate(width, size, to, second),
            Op::Extremum(which) => self.extremum(which, width, to, second),
            Op::Move if to != a => asm.sse(Opcode::scalar(Width::I8x16, 0x28), to, Rm::Reg(a)),
            Op::Move => {}
            Op::Packed(packed) => self.asm.packed(self.features, packed, inst, regs, b),
            op => unreachable!("{op:?} is not on floats"),
        }
    }

    /// The hardware gives `MIN` for whatever does not fit, and only `MIN - 1` overflows.
    fn saturate(&mut self, width: Width, size: Size, to: Reg, from: Reg) {
        let done = self.asm.label();
        let truncate = Opcode::scalar(width, 0x2c).wide_if(size == Size::B64);
        self.asm.sse(truncate, to, Rm::Reg(from));
        self.asm.alu_immediate(Alu::Cmp, size, Rm::Reg(to), 1);
        self.asm.jump(Some(Cond::NoOverflow), done);
        self.asm.clear_float(SCRATCH);
        self.asm.float_compare(width, SCRATCH, Rm::Reg(from));
        self.asm.jump(Some(Cond::Above), done);
        self.asm.unary(Unary::Not, size, Rm::Reg(to));
        self.asm.jump(Some(Cond::NoParity), done);
        self.asm.constant(to, 0, Flags::Free);
        self.asm.bind(done);
    }

    /// `minsd` and `maxsd` are right only for operands that are ordered. Of two zeros they give the
    /// second, so both orders are combined.
    fn extremum(&mut self, which: Extremum, width: Width, to: Reg, other: Reg) {
        let (asm, b) = (&mut *self.asm, Rm::Reg(other));
        let is_min = matches!(which, Extremum::Min | Extremum::Minimum);
        let (pick, combine) = if is_min { (Sse::Min, Sse::Or) } else { (Sse::Max, Sse::And) };
        let (ordered, done) = (asm.label(), asm.label());
        asm.float_compare(width, to, b);
        asm.jump(Some(Cond::NoParity), ordered);
        if matches!(which, Extremum::Min | Extremum::Max) {
            // The operand that is a number wins. If neither is, the sum below makes the NaN quiet.
            for _ in 0..2 {
                asm.float_compare(width, to, Rm::Reg(to));
                asm.jump(Some(Cond::NoParity), done);
                asm.copy(to, other);
            }
        }
        asm.sse_in_place(opcode(Sse::Add, width), to, b);
        asm.jump(None, done);
        asm.bind(ordered);
        asm.copy(SCRATCH, other);
        asm.sse_in_place(opcode(pick, width), SCRATCH, Rm::Reg(to));
        asm.sse_in_place(opcode(pick, width), to, b);
        asm.sse_in_place(opcode(combine, width), to, Rm::Reg(SCRATCH));
        asm.bind(done);
    }
}
