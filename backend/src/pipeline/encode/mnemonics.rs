//! The instructions that more than one part of the encoder writes.

use super::assembler::Assembler;
use super::format::{Opcode, Rm};
use crate::repr::lir::Symbol;
use crate::repr::machine::Alu;
use crate::x64::{Reg, Size, Width};

/// Whether an instruction may change the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flags {
    Keep,
    Free,
}

/// The ModRM field that picks each operation of the opcode `0xf7`.
#[derive(Clone, Copy)]
pub(super) enum Unary {
    Test = 0,
    Not = 2,
    Neg = 3,
    Mul = 4,
    SignedMul = 5,
    Div = 6,
    SignedDiv = 7,
}

impl Assembler {
    /// Copies all that a value can have, between registers of any class.
    #[inline]
    pub fn copy(&mut self, to: Reg, from: Reg) {
        let across = |byte| Opcode::sized(Size::Qword, byte).prefixed(0x66);
        match (to.is_float(), from.is_float()) {
            _ if to == from => {}
            (false, false) => self.op(Opcode::sized(Size::Qword, 0x8b), to.number(), Rm::Reg(from)),
            (true, true) => self.op(Opcode::plain(0x0f28), to.number(), Rm::Reg(from)),
            (true, false) => self.op(across(0x0f6e), to.number(), Rm::Reg(from)),
            (false, true) => self.op(across(0x0f7e), from.number(), Rm::Reg(to)),
        }
    }

    /// Loads eight bytes.
    #[inline]
    pub fn load(&mut self, to: Reg, from: Rm) {
        let opcode = if to.is_float() {
            Opcode::scalar(Width::F64, 0x10)
        } else {
            Opcode::sized(Size::Qword, 0x8b)
        };
        self.op(opcode, to.number(), from);
    }

    /// Stores eight bytes.
    #[inline]
    pub fn store(&mut self, to: Rm, from: Reg) {
        let opcode = if from.is_float() {
            Opcode::scalar(Width::F64, 0x11)
        } else {
            Opcode::sized(Size::Qword, 0x89)
        };
        self.op(opcode, from.number(), to);
    }

    #[inline]
    pub fn immediate(&mut self, size: Size, value: i32) {
        match size {
            Size::Byte => self.byte(value as u8),
            Size::Word => self.raw(&(value as u16).to_le_bytes()),
            _ => self.dword(value),
        }
    }

    pub fn store_immediate(&mut self, size: Size, to: Rm, value: i32) {
        self.op(Opcode::sized(size, 0xc7), 0, to);
        self.immediate(size, value);
    }

    pub fn constant(&mut self, to: Reg, bits: u64, flags: Flags) {
        if bits == 0 && flags == Flags::Free {
            self.alu(Alu::Xor, Size::Dword, to, Rm::Reg(to));
        } else if let Ok(small) = u32::try_from(bits) {
            self.op_plus(Opcode::plain(0xb8), to);
            self.dword(small as i32);
        } else if let Ok(negative) = i32::try_from(bits as i64) {
            self.store_immediate(Size::Qword, Rm::Reg(to), negative);
        } else {
            self.op_plus(Opcode::sized(Size::Qword, 0xb8), to);
            self.raw(&bits.to_le_bytes());
        }
    }

    #[inline]
    pub fn alu(&mut self, alu: Alu, size: Size, reg: Reg, rm: Rm) {
        self.op(Opcode::sized(size, 8 * alu as u32 + 3), reg.number(), rm);
    }

    #[inline]
    pub fn alu_immediate(&mut self, alu: Alu, size: Size, rm: Rm, value: i32) {
        let is_short = size != Size::Byte && i8::try_from(value).is_ok();
        self.op(
            Opcode::sized(size, if is_short { 0x83 } else { 0x81 }).touching(size, rm),
            alu as u8,
            rm,
        );
        self.immediate(if is_short { Size::Byte } else { size }, value);
    }

    pub fn unary(&mut self, op: Unary, size: Size, rm: Rm) {
        self.op(Opcode::sized(size, 0xf7).touching(size, rm), op as u8, rm);
    }

    #[inline]
    pub fn lea(&mut self, size: Size, to: Reg, address: Rm) {
        self.op(Opcode::sized(size, 0x8d), to.number(), address);
    }

    #[inline]
    pub fn zero_extend(&mut self, size: Size, to: Reg, from: Rm) {
        let opcode = match size {
            Size::Byte | Size::Word => Opcode::plain(0x0fb6 + size as u32).touching(size, from),
            _ => Opcode::sized(size, 0x8b),
        };
        self.op(opcode, to.number(), from);
    }

    pub fn clear_float(&mut self, reg: Reg) {
        self.op(Opcode::plain(0x0f57), reg.number(), Rm::Reg(reg));
    }

    pub fn float_compare(&mut self, width: Width, a: Reg, b: Rm) {
        self.op(
            Opcode::plain(0x0f2e).prefixed(if width == Width::F64 { 0x66 } else { 0 }),
            a.number(),
            b,
        );
    }

    pub fn float_to_bits(&mut self, size: Size, to: Reg, from: Reg) {
        self.op(Opcode::sized(size, 0x0f7e).prefixed(0x66), from.number(), Rm::Reg(to));
    }

    pub fn push(&mut self, reg: Reg) {
        self.op_plus(Opcode::plain(0x50), reg);
    }

    pub fn pop(&mut self, reg: Reg) {
        self.op_plus(Opcode::plain(0x58), reg);
    }

    pub fn call(&mut self, symbol: Symbol) {
        if symbol.is_near() {
            self.byte(0xe8);
            self.symbol(symbol);
        } else {
            self.call_at(Rm::Symbol(symbol));
        }
    }

    pub fn call_at(&mut self, address: Rm) {
        self.op(Opcode::plain(0xff), 2, address);
    }

    pub fn ret(&mut self) {
        self.byte(0xc3);
    }
}
