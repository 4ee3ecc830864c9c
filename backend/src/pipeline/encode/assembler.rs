//! Bytes, labels and jumps.
//!
//! Jumps and padding are kept beside the other bytes until the end, when their sizes are chosen.
//! Every jump starts long, and a fixed number of passes shortens those that are near enough. A
//! shortened jump only brings others nearer, so stopping early is always right.

use crate::repr::lir::Symbol;
use crate::repr::notes::Note;
use crate::x64::{Cond, Reg};

const SHORTENING_PASSES: usize = 2;
pub(super) const ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(pub u32);

/// A point in the code, before the sizes of the gaps ahead of it are known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    bytes: u32,
    gaps: u32,
}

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

#[derive(Clone, Copy, Debug)]
enum Filling {
    Jump(Option<Cond>, Label),
    Padding,
}

#[derive(Clone, Copy, Debug)]
struct Gap {
    at: u32,
    size: u8,
    filling: Filling,
}

/// Four bytes that hold the distance to `target`, from `base` or else from their own end.
#[derive(Clone, Copy, Debug)]
struct Distance {
    field: Mark,
    target: Label,
    base: Option<Label>,
}

#[derive(Debug, Default)]
pub(super) struct Assembler {
    bytes: Vec<u8>,
    gaps: Vec<Gap>,
    labels: Vec<Mark>,
    distances: Vec<Distance>,
    /// Four bytes that the linker fills in with the distance to a symbol, or to its address.
    pub symbols: Vec<(Mark, Symbol)>,
    /// `None` unless they are wanted.
    pub notes: Option<Vec<(Mark, Note)>>,
    /// For each gap, the size of those before it, and then the size of them all.
    shifts: Vec<u32>,
}

impl Assembler {
    /// Starts afresh, with `labels` labels that the caller numbers itself.
    pub fn start(&mut self, labels: usize) {
        self.bytes.clear();
        self.gaps.clear();
        self.distances.clear();
        self.symbols.clear();
        idom_builder::analysis::reset(&mut self.labels, labels, Mark::default());
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { bytes: self.bytes.len() as u32, gaps: self.gaps.len() as u32 }
    }

    #[inline]
    pub fn note(&mut self, note: Note) {
        let mark = self.mark();
        if let Some(notes) = &mut self.notes {
            notes.push((mark, note));
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Mark::default());
        Label(self.labels.len() as u32 - 1)
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.mark();
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn dword(&mut self, value: i32) {
        self.raw(&value.to_le_bytes());
    }

    #[inline]
    pub fn jump(&mut self, cond: Option<Cond>, to: Label) {
        let size = if cond.is_some() { 6 } else { 5 };
        self.gaps.push(Gap { at: self.bytes.len() as u32, size, filling: Filling::Jump(cond, to) });
    }

    pub fn align(&mut self) {
        self.gaps.push(Gap {
            at: self.bytes.len() as u32,
            size: ALIGNMENT as u8 - 1,
            filling: Filling::Padding,
        });
    }

    pub fn distance(&mut self, target: Label, base: Option<Label>) {
        self.distances.push(Distance { field: self.mark(), target, base });
        self.dword(0);
    }

    pub fn symbol(&mut self, symbol: Symbol) {
        self.symbols.push((self.mark(), symbol));
        self.dword(0);
    }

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

    /// The offset of `mark`, once the code is finished.
    #[inline]
    pub fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.shifts[mark.gaps as usize]
    }

    fn offset_of(&self, label: Label) -> i32 {
        self.offset(self.labels[label.0 as usize]) as i32
    }

    /// Appends the code to `out`, whose length must be aligned.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        for _ in 0..SHORTENING_PASSES {
            self.measure(false);
            for index in 0..self.gaps.len() {
                let Gap { at, size, filling: Filling::Jump(_, to) } = self.gaps[index] else {
                    continue;
                };
                let (start, target) = ((at + self.shifts[index]) as i32, self.offset_of(to));
                let end = start + if target > start { size.into() } else { 2 };
                if i8::try_from(target - end).is_ok() {
                    self.gaps[index].size = 2;
                }
            }
        }
        self.measure(true);
        let (origin, mut copied) = (out.len(), 0);
        for &Gap { at, size, filling } in &self.gaps {
            out.extend_from_slice(&self.bytes[copied..at as usize]);
            copied = at as usize;
            let Filling::Jump(cond, to) = filling else {
                pad(out, size.into());
                continue;
            };
            let distance = self.offset_of(to) - (out.len() - origin) as i32 - i32::from(size);
            let [a, b, c, d] = distance.to_le_bytes();
            match (cond, size) {
                (None, 2) => out.extend([0xeb, a]),
                (None, _) => out.extend([0xe9, a, b, c, d]),
                (Some(cond), 2) => out.extend([0x70 + cond as u8, a]),
                (Some(cond), _) => out.extend([0x0f, 0x80 + cond as u8, a, b, c, d]),
            }
        }
        out.extend_from_slice(&self.bytes[copied..]);
        for &Distance { field, target, base } in &self.distances {
            let field = self.offset(field) as usize;
            let distance =
                self.offset_of(target) - base.map_or(field as i32 + 4, |base| self.offset_of(base));
            out[origin + field..][..4].copy_from_slice(&distance.to_le_bytes());
        }
    }

    /// Until the last time, padding counts as the most that it can be.
    fn measure(&mut self, is_final: bool) {
        self.shifts.clear();
        let mut total = 0;
        for gap in &mut self.gaps {
            self.shifts.push(total);
            if is_final && matches!(gap.filling, Filling::Padding) {
                gap.size = ((gap.at + total).wrapping_neg() % ALIGNMENT as u32) as u8;
            }
            total += u32::from(gap.size);
        }
        self.shifts.push(total);
    }
}

/// Adds `size` bytes that do nothing, in few instructions.
fn pad(out: &mut Vec<u8>, mut size: usize) {
    const NOPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while size > 0 {
        let nop = NOPS[size.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        size -= nop.len();
    }
}
