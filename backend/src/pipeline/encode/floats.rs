//! The bytes of each float instruction. A few are short sequences with jumps of their own.

use super::Encoder;
use super::format::{Opcode, Rm};
use super::mnemonics::{Flags, Unary};
use crate::repr::lir::{Extremum, Sse};
use crate::repr::machine::{Alu, FIRST, Inst, Op, RESULT, SECOND};
use crate::x64::{Cond, Reg, Size, Width, abi};

/// In the immediate of `roundsd`: do not signal an inexact result.
const ROUND_QUIETLY: u8 = 8;

fn opcode(op: Sse, width: Width) -> Opcode {
    if op.is_bitwise() {
        Opcode::plain(0x0f00 | op as u32)
    } else {
        Opcode::scalar(width, op as u8)
    }
}

impl Encoder<'_> {
    pub(super) fn float_inst(&mut self, inst: &Inst, b: Rm) {
        let (to, a, width) = (inst.regs[RESULT], inst.regs[FIRST], inst.width);
        let asm = &mut *self.asm;
        // These keep the rest of their result's register, and so would wait for whatever wrote it.
        let merges = matches!(inst.op, Op::Sqrt | Op::Round(_) | Op::IntToFloat | Op::ResizeFloat);
        if merges && !matches!(b, Rm::Reg(from) if from == to) {
            asm.clear_float(to);
        }
        match inst.op {
            Op::FloatLoad => asm.op(Opcode::scalar(width, 0x10), to.number(), b),
            Op::FloatStore => asm.op(Opcode::scalar(width, 0x11), a.number(), b),
            Op::Sse(op) if self.features.avx => {
                asm.vex(opcode(op, width), to.number(), a.number(), b)
            }
            Op::Sse(op) => asm.op(opcode(op, width), to.number(), b),
            Op::Sqrt => asm.op(Opcode::scalar(width, 0x51), to.number(), b),
            Op::Round(mode) => {
                asm.op(
                    Opcode::plain(0x0f3a0a + u32::from(width == Width::F64)).prefixed(0x66),
                    to.number(),
                    b,
                );
                asm.byte(mode as u8 | ROUND_QUIETLY);
            }
            Op::FloatCmp => asm.float_compare(width, a, b),
            Op::FloatEq => {
                asm.copy(abi::SCRATCH, a);
                asm.op(Opcode::scalar(width, 0xc2), abi::SCRATCH.number(), b);
                asm.byte(0);
                asm.float_to_bits(Size::Dword, to, abi::SCRATCH);
                asm.alu_immediate(Alu::And, Size::Dword, Rm::Reg(to), 1);
            }
            Op::Select(cond) => {
                let done = asm.label();
                asm.jump(Some(cond.negated()), done);
                if let Rm::Reg(from) = b {
                    asm.copy(to, from)
                } else {
                    asm.load(to, b)
                }
                asm.bind(done);
            }
            Op::IntToFloat => asm.op(Opcode::scalar(width, 0x2a).wide_if(true), to.number(), b),
            Op::ResizeFloat => {
                let from = if width == Width::F32 { Width::F64 } else { Width::F32 };
                asm.op(Opcode::scalar(from, 0x5a), to.number(), b);
            }
            Op::BitsToFloat => {
                asm.op(Opcode::sized(width.size(), 0x0f6e).prefixed(0x66), to.number(), b)
            }
            Op::FloatToBits => asm.float_to_bits(width.size(), to, inst.regs[SECOND]),
            Op::FloatToInt(size) => self.saturate(width, size, to, inst.regs[SECOND]),
            Op::Extremum(which) => self.extremum(which, width, to, inst.regs[SECOND]),
            op => unreachable!("{op:?} ends a block"),
        }
    }

    /// The hardware gives `MIN` for whatever does not fit, and only `MIN - 1` overflows.
    fn saturate(&mut self, width: Width, size: Size, to: Reg, from: Reg) {
        let done = self.asm.label();
        self.asm.op(
            Opcode::scalar(width, 0x2c).wide_if(size == Size::Qword),
            to.number(),
            Rm::Reg(from),
        );
        self.asm.alu_immediate(Alu::Cmp, size, Rm::Reg(to), 1);
        self.asm.jump(Some(Cond::NoOverflow), done);
        self.asm.clear_float(abi::SCRATCH);
        self.asm.float_compare(width, abi::SCRATCH, Rm::Reg(from));
        self.asm.jump(Some(Cond::Above), done);
        self.asm.unary(Unary::Not, size, Rm::Reg(to));
        self.asm.jump(Some(Cond::NoParity), done);
        self.asm.constant(to, 0, Flags::Free);
        self.asm.bind(done);
    }

    /// `minsd` and `maxsd` are right only for operands that are ordered and differ.
    fn extremum(&mut self, which: Extremum, width: Width, to: Reg, other: Reg) {
        let (asm, b) = (&mut *self.asm, Rm::Reg(other));
        let is_min = matches!(which, Extremum::Min | Extremum::Minimum);
        let [differ, unordered, done] = [(); 3].map(|()| asm.label());
        asm.float_compare(width, to, b);
        asm.jump(Some(Cond::Ne), differ);
        asm.jump(Some(Cond::Parity), unordered);
        // Equal operands can differ only in the sign of zero.
        asm.op(opcode(if is_min { Sse::Or } else { Sse::And }, width), to.number(), b);
        asm.jump(None, done);
        asm.bind(unordered);
        if matches!(which, Extremum::Min | Extremum::Max) {
            // The operand that is a number wins. If neither is, the sum below makes the NaN quiet.
            for _ in 0..2 {
                asm.float_compare(width, to, Rm::Reg(to));
                asm.jump(Some(Cond::NoParity), done);
                asm.copy(to, other);
            }
        }
        asm.op(opcode(Sse::Add, width), to.number(), b);
        asm.jump(None, done);
        asm.bind(differ);
        asm.op(Opcode::scalar(width, if is_min { 0x5d } else { 0x5f }), to.number(), b);
        asm.bind(done);
    }
}
