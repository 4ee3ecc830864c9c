//! The instructions that more than one part of the encoder writes.

use super::format::{Opcode, Rm};
use super::{Assembler, Encoding};
use crate::repr::*;
use crate::target::x64::Alu;
use crate::target::x64::registers::{is_float, number};

/// Whether an instruction may change the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flags {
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
    pub(super) fn copy(&mut self, to: Reg, from: Reg) {
        let across = |byte| Opcode::sized(Size::B64, byte).prefixed(0x66);
        match (is_float(to), is_float(from)) {
            _ if to == from => {}
            (false, false) => self.op(Opcode::sized(Size::B64, 0x8b), number(to), Rm::Reg(from)),
            (true, true) => {
                let movaps = Opcode::plain(0x0f28).long_if(self.encoding == Encoding::Ymm);
                self.sse(movaps, to, Rm::Reg(from));
            }
            (true, false) => self.sse(across(0x0f6e), to, Rm::Reg(from)),
            (false, true) => self.sse(across(0x0f7e), from, Rm::Reg(to)),
        }
    }

    /// Loads eight bytes.
    pub(super) fn load(&mut self, to: Reg, from: Rm) {
        self.load_whole(Width::I64, to, from);
    }

    /// Stores eight bytes.
    pub(super) fn store(&mut self, to: Rm, from: Reg) {
        self.store_whole(Width::I64, to, from);
    }

    /// Loads a vector of `width`, or for any other width eight bytes.
    pub(super) fn load_whole(&mut self, width: Width, to: Reg, from: Rm) {
        if !is_float(to) {
            return self.op(Opcode::sized(Size::B64, 0x8b), number(to), from);
        }
        self.sse(
            Opcode::scalar(if width.is_vector() { width } else { Width::F64 }, 0x10),
            to,
            from,
        );
    }

    pub(super) fn store_whole(&mut self, width: Width, to: Rm, from: Reg) {
        if !is_float(from) {
            return self.op(Opcode::sized(Size::B64, 0x89), number(from), to);
        }
        self.sse(
            Opcode::scalar(if width.is_vector() { width } else { Width::F64 }, 0x11),
            from,
            to,
        );
    }

    /// An instruction that has its register last, as a store does.
    pub(super) fn write(&mut self, size: Size, opcode: u32, to: Rm, from: Reg) {
        self.op(Opcode::sized(size, opcode).touching(size, Rm::Reg(from)), number(from), to);
    }

    pub(super) fn immediate(&mut self, size: Size, value: i32) {
        self.put(value as u64, size.bytes().min(4) as usize);
    }

    pub(super) fn store_immediate(&mut self, size: Size, to: Rm, value: i32) {
        self.op(Opcode::sized(size, 0xc7), 0, to);
        self.immediate(size, value);
    }

    pub(super) fn constant(&mut self, to: Reg, bits: u64, flags: Flags) {
        if bits == 0 && flags == Flags::Free {
            self.alu(Alu::Xor, Size::B32, to, Rm::Reg(to));
        } else if let Ok(small) = u32::try_from(bits) {
            self.op_plus(Opcode::plain(0xb8), to);
            self.put(small.into(), 4);
        } else if let Ok(negative) = i32::try_from(bits as i64) {
            self.store_immediate(Size::B64, Rm::Reg(to), negative);
        } else {
            self.op_plus(Opcode::sized(Size::B64, 0xb8), to);
            self.raw(&bits.to_le_bytes());
        }
    }

    pub(super) fn alu(&mut self, alu: Alu, size: Size, reg: Reg, rm: Rm) {
        self.op(Opcode::sized(size, 8 * alu as u32 + 3), number(reg), rm);
    }

    pub(super) fn alu_immediate(&mut self, alu: Alu, size: Size, rm: Rm, value: i32) {
        let is_short = size != Size::B8 && i8::try_from(value).is_ok();
        let opcode = Opcode::sized(size, if is_short { 0x83 } else { 0x81 });
        self.op(opcode.touching(size, rm), alu as u8, rm);
        self.immediate(if is_short { Size::B8 } else { size }, value);
    }

    /// `test r, r` gives the same flags as `cmp r, 0`, and is shorter.
    pub(super) fn compare_with_zero(&mut self, size: Size, reg: Reg) {
        self.write(size, 0x85, Rm::Reg(reg), reg);
    }

    pub(super) fn unary(&mut self, op: Unary, size: Size, rm: Rm) {
        self.op(Opcode::sized(size, 0xf7).touching(size, rm), op as u8, rm);
    }

    pub(super) fn lea(&mut self, size: Size, to: Reg, address: Rm) {
        self.op(Opcode::sized(size, 0x8d), number(to), address);
    }

    pub(super) fn zero_extend(&mut self, size: Size, to: Reg, from: Rm) {
        let opcode = match size {
            Size::B8 | Size::B16 => Opcode::plain(0x0fb6 + size as u32).touching(size, from),
            _ => Opcode::sized(size, 0x8b),
        };
        self.op(opcode, number(to), from);
    }

    pub(super) fn clear_float(&mut self, reg: Reg) {
        self.sse_in_place(Opcode::plain(0x0f57), reg, Rm::Reg(reg));
    }

    pub(super) fn float_compare(&mut self, width: Width, a: Reg, b: Rm) {
        let prefix = if width == Width::F64 { 0x66 } else { 0 };
        self.sse(Opcode::plain(0x0f2e).prefixed(prefix), a, b);
    }

    pub(super) fn float_to_bits(&mut self, size: Size, to: Reg, from: Reg) {
        self.sse(Opcode::sized(size, 0x0f7e).prefixed(0x66), from, Rm::Reg(to));
    }

    pub(super) fn push(&mut self, reg: Reg) {
        self.op_plus(Opcode::plain(0x50), reg);
    }

    pub(super) fn pop(&mut self, reg: Reg) {
        self.op_plus(Opcode::plain(0x58), reg);
    }

    pub(crate) fn call(&mut self, symbol: Symbol) {
        if symbol.is_near() {
            self.byte(0xe8);
            self.symbol(symbol);
        } else {
            self.op_on_symbol(Opcode::plain(0xff), 2, symbol);
        }
    }

    pub(super) fn call_at(&mut self, address: Rm) {
        self.op(Opcode::plain(0xff), 2, address);
    }

    pub(super) fn jump_to(&mut self, symbol: Symbol) {
        if symbol.is_near() {
            self.byte(0xe9);
            self.symbol(symbol);
        } else {
            self.op_on_symbol(Opcode::plain(0xff), 4, symbol);
        }
    }

    pub(super) fn jump_at(&mut self, address: Rm) {
        self.op(Opcode::plain(0xff), 4, address);
    }

    /// Returns, and pops `bytes` more.
    pub(super) fn ret_popping(&mut self, bytes: u16) {
        self.byte(0xc2);
        self.put(bytes.into(), 2);
    }

    pub(super) fn ret(&mut self) {
        self.byte(0xc3);
    }
}
