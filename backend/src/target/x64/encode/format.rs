//! How one instruction is laid out in bytes: prefixes, opcode, ModRM, SIB and displacement.
//!
//! The bytes are put together in a word, with few branches, and written in one step.

use super::Assembler;
use crate::pipeline::emit::Label;
use crate::repr::*;
use crate::target::x64::registers::{RSP, number};
use std::hint::select_unpredictable;

/// As the index of an address, `rsp` means that there is none.
pub(super) const NO_INDEX: Reg = RSP;
/// In a field for a base, these mean "a SIB byte follows" and "no base".
const SIB: u8 = 4;
const NO_BASE: u8 = 5;

/// The operand of a ModRM byte.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rm {
    Reg(Reg),
    Memory {
        base: Reg,
        index: Reg,
        scale: u8,
        displacement: i32,
    },
    /// Memory without a base.
    Scaled {
        index: Reg,
        scale: u8,
        displacement: i32,
    },
    /// This is relative to the end of the instruction, so no immediate may follow.
    Label(Label),
}

impl Rm {
    pub fn at(base: Reg, displacement: i32) -> Rm {
        Rm::indexed(base, NO_INDEX, 0, displacement)
    }

    pub fn indexed(base: Reg, index: Reg, scale: u8, displacement: i32) -> Rm {
        Rm::Memory { base, index, scale, displacement }
    }
}

/// An opcode, with its prefixes and escape bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opcode {
    /// The first is in the lowest place.
    bytes: u32,
    len: u8,
    /// `0x66`, `0xf2`, `0xf3`, or 0 for none.
    prefix: u8,
    /// The REX prefix that it needs whatever its operands, or 0.
    rex: u8,
    /// Whether it works on `ymm` registers, which takes a VEX prefix.
    is_long: bool,
}

const REX: u8 = 0x40;
const REX_WIDE: u8 = REX | 8;

impl Opcode {
    /// Up to three bytes, written as in the manuals: the first in the highest place.
    pub fn plain(bytes: u32) -> Opcode {
        let len = 1 + u8::from(bytes > 0xff) + u8::from(bytes > 0xffff);
        Opcode {
            bytes: bytes.swap_bytes() >> (32 - 8 * len),
            len,
            prefix: 0,
            rex: 0,
            is_long: false,
        }
    }

    /// An integer instruction on `size`. For a byte, the opcode is the one before `bytes`.
    pub fn sized(size: Size, bytes: u32) -> Opcode {
        let opcode = Opcode::plain(bytes).wide_if(size == Size::B64);
        let bytes = opcode.bytes - (u32::from(size == Size::B8) << (8 * (opcode.len - 1)));
        Opcode { bytes, prefix: if size == Size::B16 { 0x66 } else { 0 }, ..opcode }
    }

    /// A scalar float instruction. A move may also have a vector's width.
    pub fn scalar(width: Width, byte: u8) -> Opcode {
        let plain = Opcode::plain(0x0f00 | u32::from(byte));
        match width {
            Width::F32 => plain.prefixed(0xf3),
            _ if width.is_vector() => plain.long_if(width.size() == Size::B256),
            _ => plain.prefixed(0xf2),
        }
    }

    pub fn long_if(self, is_long: bool) -> Opcode {
        Opcode { is_long, ..self }
    }

    pub fn prefixed(self, prefix: u8) -> Opcode {
        Opcode { prefix, ..self }
    }

    pub fn wide_if(self, is_wide: bool) -> Opcode {
        Opcode { rex: if is_wide { REX_WIDE } else { 0 }, ..self }
    }

    /// For an instruction that touches `size` of `operand`. Without a REX prefix, the byte
    /// registers from 4 on would be `ah` to `bh`.
    pub fn touching(self, size: Size, operand: Rm) -> Opcode {
        let needs_rex = size == Size::B8 && matches!(operand, Rm::Reg(reg) if number(reg) >= 4);
        Opcode { rex: self.rex | if needs_rex { REX } else { 0 }, ..self }
    }
}

/// The X and B bits of a REX prefix.
fn extension(rm: Rm) -> u8 {
    let high = |reg| number(reg) >> 3;
    match rm {
        Rm::Reg(reg) => high(reg),
        Rm::Memory { base, index, .. } => high(index) << 1 | high(base),
        Rm::Scaled { index, .. } => high(index) << 1,
        Rm::Label(_) => 0,
    }
}

impl Assembler {
    /// An instruction with a ModRM byte, whose middle field is `field`.
    #[inline(always)]
    pub(super) fn op(&mut self, opcode: Opcode, field: u8, rm: Rm) {
        match rm {
            Rm::Reg(reg) => self.op_on_register(opcode, field, reg),
            _ => self.op_on_memory(opcode, field, rm),
        }
    }

    #[inline(never)]
    fn op_on_register(&mut self, opcode: Opcode, field: u8, reg: Reg) {
        let (head, len) = self.head(opcode, field >> 3 << 2 | extension(Rm::Reg(reg)));
        self.finish(head, len, field, Rm::Reg(reg));
    }

    #[inline(never)]
    fn op_on_memory(&mut self, opcode: Opcode, field: u8, rm: Rm) {
        let (head, len) = self.head(opcode, field >> 3 << 2 | extension(rm));
        self.finish(head, len, field, rm);
    }

    /// The same with a symbol's word, or for `lea` the symbol itself, as the operand.
    pub(super) fn op_on_symbol(&mut self, opcode: Opcode, field: u8, symbol: Symbol) {
        let (head, len) = self.head(opcode, field >> 3 << 2);
        self.put(head | u64::from((field & 7) << 3 | NO_BASE) << (8 * len), len + 1);
        self.symbol(symbol);
    }

    /// An instruction that has its register in the opcode's low bits.
    pub(super) fn op_plus(&mut self, opcode: Opcode, reg: Reg) {
        let (head, len) = self.head(opcode, number(reg) >> 3);
        self.put(head + (u64::from(number(reg) & 7) << (8 * (len - 1))), len);
    }

    /// An instruction with a VEX prefix, which names the `third` register.
    pub(super) fn vex(&mut self, opcode: Opcode, field: u8, third: u8, rm: Rm) {
        let prefix = [0, 0x66, 0xf3, 0xf2].iter().position(|&prefix| prefix == opcode.prefix);
        let [_, second, last, _] = opcode.bytes.to_le_bytes();
        let (map, last) =
            if opcode.len == 2 { (1, second) } else { (2 + u8::from(second == 0x3a), last) };
        let inverted = !(field >> 3 << 2 | extension(rm)) << 5;
        let end = u8::from(opcode.rex == REX_WIDE) << 7
            | (!third & 15) << 3
            | u8::from(opcode.is_long) << 2
            | prefix.unwrap_or(0) as u8;
        if map == 1 && opcode.rex != REX_WIDE && extension(rm) == 0 {
            self.raw(&[0xc5, inverted & 0x80 | end]);
        } else {
            self.raw(&[0xc4, inverted | map, end]);
        }
        self.finish(last.into(), 1, field, rm);
    }

    /// Writes any prefix but REX. Gives the bytes from there to the opcode's last, and their number.
    #[inline(always)]
    fn head(&mut self, opcode: Opcode, extension: u8) -> (u64, usize) {
        if opcode.prefix != 0 {
            self.byte(opcode.prefix);
        }
        let (bytes, len, rex) =
            (u64::from(opcode.bytes), opcode.len.into(), opcode.rex | extension);
        select_unpredictable(rex != 0, (bytes << 8 | u64::from(REX | rex), len + 1), (bytes, len))
    }

    /// Writes the `len` bytes of `head`, and then ModRM, any SIB and any displacement.
    #[inline(always)]
    fn finish(&mut self, head: u64, len: usize, field: u8, rm: Rm) {
        let (field, low) = ((field & 7) << 3, |reg| number(reg) & 7);
        let word = |modrm: u8, sib: u8| {
            head | u64::from(u16::from_le_bytes([field | modrm, sib])) << (8 * len)
        };
        match rm {
            Rm::Reg(reg) => self.put(word(0xc0 | low(reg), 0), len + 1),
            Rm::Memory { base, index, scale, displacement } => {
                let is_present = (displacement != 0) | (low(base) == NO_BASE);
                let mode = u8::from(is_present) + u8::from(i8::try_from(displacement).is_err());
                let has_sib = (index != NO_INDEX) | (low(base) == SIB);
                let modrm = mode << 6 | select_unpredictable(has_sib, SIB, low(base));
                self.put(
                    word(modrm, scale << 6 | low(index) << 3 | low(base)),
                    len + 1 + usize::from(has_sib),
                );
                self.put(displacement as u64, [0, 1, 4][usize::from(mode)]);
            }
            Rm::Scaled { index, scale, displacement } => {
                self.put(word(SIB, scale << 6 | low(index) << 3 | NO_BASE), len + 2);
                self.put(displacement as u64, 4);
            }
            Rm::Label(label) => {
                self.put(word(NO_BASE, 0), len + 1);
                self.refer_to_label(label);
                self.put(0, 4);
            }
        }
    }

    pub(super) fn byte(&mut self, byte: u8) {
        self.put(byte.into(), 1);
    }

    /// Four bytes that will hold the distance to `symbol`.
    pub(super) fn symbol(&mut self, symbol: Symbol) {
        self.refer_to_symbol(symbol);
        self.put(0, 4);
    }
}
