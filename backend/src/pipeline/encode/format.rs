//! How one instruction is laid out in bytes: prefixes, opcode, ModRM, SIB and displacement.

use super::assembler::{Assembler, Label};
use crate::repr::lir::Symbol;
use crate::x64::{Reg, Size, Width};

/// The operand of a ModRM byte.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rm {
    Reg(Reg),
    Memory {
        base: Option<Reg>,
        index: Option<(Reg, u8)>,
        displacement: i32,
    },
    /// These two are relative to the end of the instruction, so no immediate may follow.
    Label(Label),
    Symbol(Symbol),
}

impl Rm {
    pub fn at(base: Reg, displacement: i32) -> Rm {
        Rm::Memory { base: Some(base), index: None, displacement }
    }

    /// The X and B bits of a REX prefix.
    #[inline]
    fn extension(self) -> u8 {
        let high = |reg: Reg| reg.number() >> 3;
        match self {
            Rm::Reg(reg) => high(reg),
            Rm::Memory { base, index, .. } => {
                base.map_or(0, high) | index.map_or(0, |index| high(index.0)) << 1
            }
            _ => 0,
        }
    }
}

/// An opcode, with its prefixes and escape bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opcode {
    /// `0x66`, `0xf2`, `0xf3`, or 0 for none.
    pub prefix: u8,
    pub is_wide: bool,
    /// Up to three bytes, the first in the highest place.
    pub bytes: u32,
    /// Whether an operand is a byte register that without a REX prefix would mean `ah` to `bh`.
    pub needs_rex: bool,
}

impl Opcode {
    #[inline]
    pub fn plain(bytes: u32) -> Opcode {
        Opcode { prefix: 0, is_wide: false, bytes, needs_rex: false }
    }

    /// An integer instruction on `size`. For a byte, the opcode is the one before `bytes`.
    #[inline]
    pub fn sized(size: Size, bytes: u32) -> Opcode {
        Opcode {
            prefix: if size == Size::Word { 0x66 } else { 0 },
            is_wide: size == Size::Qword,
            bytes: bytes - u32::from(size == Size::Byte),
            needs_rex: false,
        }
    }

    /// A scalar float instruction.
    #[inline]
    pub fn scalar(width: Width, byte: u8) -> Opcode {
        Opcode::plain(0x0f00 | u32::from(byte)).prefixed(if width == Width::F32 {
            0xf3
        } else {
            0xf2
        })
    }

    #[inline]
    pub fn prefixed(self, prefix: u8) -> Opcode {
        Opcode { prefix, ..self }
    }

    #[inline]
    pub fn wide_if(self, is_wide: bool) -> Opcode {
        Opcode { is_wide, ..self }
    }

    /// For an instruction that touches `size` of `operand`.
    #[inline]
    pub fn touching(self, size: Size, operand: Rm) -> Opcode {
        let needs_rex = size == Size::Byte && matches!(operand, Rm::Reg(reg) if reg.number() >= 4);
        Opcode { needs_rex: self.needs_rex || needs_rex, ..self }
    }
}

impl Assembler {
    /// An instruction with a ModRM byte, whose middle field is `field`.
    #[inline]
    pub fn op(&mut self, opcode: Opcode, field: u8, rm: Rm) {
        self.head(opcode, field >> 3 << 2 | rm.extension());
        self.modrm(field, rm);
    }

    /// An instruction that has its register in the opcode's low bits.
    #[inline]
    pub fn op_plus(&mut self, opcode: Opcode, reg: Reg) {
        self.head(
            Opcode { bytes: opcode.bytes + u32::from(reg.number() & 7), ..opcode },
            reg.number() >> 3,
        );
    }

    /// An instruction with a VEX prefix, which names the `third` register.
    pub fn vex(&mut self, opcode: Opcode, field: u8, third: u8, rm: Rm) {
        let prefix =
            [0, 0x66, 0xf3, 0xf2].iter().position(|&prefix| prefix == opcode.prefix).unwrap_or(0)
                as u8;
        let map =
            [0x0f, 0x0f38, 0x0f3a].iter().position(|&map| map == opcode.bytes >> 8).unwrap_or(0)
                as u8
                + 1;
        let (inverted, tail) =
            (!(field >> 3 << 2 | rm.extension()) << 5, (!third & 15) << 3 | prefix);
        if map == 1 && !opcode.is_wide && rm.extension() == 0 {
            self.raw(&[0xc5, inverted & 0x80 | tail, opcode.bytes as u8]);
        } else {
            self.raw(&[
                0xc4,
                inverted | map,
                u8::from(opcode.is_wide) << 7 | tail,
                opcode.bytes as u8,
            ]);
        }
        self.modrm(field, rm);
    }

    #[inline]
    fn head(&mut self, opcode: Opcode, extension: u8) {
        if opcode.prefix != 0 {
            self.byte(opcode.prefix);
        }
        let rex = u8::from(opcode.is_wide) << 3 | extension;
        if rex != 0 || opcode.needs_rex {
            self.byte(0x40 | rex);
        }
        if opcode.bytes > 0xff {
            if opcode.bytes > 0xffff {
                self.byte((opcode.bytes >> 16) as u8);
            }
            self.byte((opcode.bytes >> 8) as u8);
        }
        self.byte(opcode.bytes as u8);
    }

    #[inline]
    fn modrm(&mut self, field: u8, rm: Rm) {
        /// In the base field these mean "a SIB byte follows" and "no base".
        const SIB: u8 = 4;
        const NO_BASE: u8 = 5;
        let (field, low) = ((field & 7) << 3, |reg: Reg| reg.number() & 7);
        match rm {
            Rm::Reg(reg) => self.byte(0xc0 | field | low(reg)),
            Rm::Label(label) => {
                self.byte(field | NO_BASE);
                self.distance(label, None);
            }
            Rm::Symbol(symbol) => {
                self.byte(field | NO_BASE);
                self.symbol(symbol);
            }
            Rm::Memory { base, index, displacement } => {
                let scaled = index.map_or(SIB << 3, |(index, scale)| scale << 6 | low(index) << 3);
                let Some(base) = base.map(low) else {
                    self.raw(&[field | SIB, scaled | NO_BASE]);
                    return self.dword(displacement);
                };
                let short = i8::try_from(displacement).ok();
                let mode = if displacement == 0 && base != NO_BASE {
                    0
                } else if short.is_some() {
                    0x40
                } else {
                    0x80
                };
                if index.is_some() || base == SIB {
                    self.raw(&[mode | field | SIB, scaled | base]);
                } else {
                    self.byte(mode | field | base);
                }
                match mode {
                    0x40 => self.byte(displacement as u8),
                    0x80 => self.dword(displacement),
                    _ => {}
                }
            }
        }
    }
}
