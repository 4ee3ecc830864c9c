//! Instructions as words: their fields, and the opcode of each that is not on vectors.
//!
//! Each opcode is followed by the assembly for exactly that word, which a test assembles.

use super::Cond;
use crate::repr::*;

/// An instruction. A field is zero until it is set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Word(pub u32);

impl std::fmt::Debug for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}

macro_rules! opcodes {
    ($($name:ident = $bits:literal $text:literal;)*) => {
        $(
            #[doc = concat!("`", $text, "`")]
            #[cfg_attr(not(feature = "object"), allow(dead_code, reason = "objects use a few more"))]
            pub(super) const $name: Word = Word($bits);
        )*
        #[cfg(test)]
        pub(super) const ALL_OPCODES: &[(Word, &str)] = &[$(($name, $text)),*];
    };
}
pub(super) use opcodes;

opcodes! {
    ADD = 0x0b00_0000 "add w0, w0, w0";
    ADDS = 0x2b00_0000 "adds w0, w0, w0";
    SUB = 0x4b00_0000 "sub w0, w0, w0";
    SUBS = 0x6b00_0000 "subs w0, w0, w0";
    ADCS = 0x3a00_0000 "adcs w0, w0, w0";
    SBCS = 0x7a00_0000 "sbcs w0, w0, w0";
    AND = 0x0a00_0000 "and w0, w0, w0";
    ORR = 0x2a00_0000 "orr w0, w0, w0";
    EOR = 0x4a00_0000 "eor w0, w0, w0";
    ANDS = 0x6a00_0000 "ands w0, w0, w0";
    MOVN = 0x1280_0000 "movn w0, #0";
    MOVZ = 0x5280_0000 "movz w0, #0";
    MOVK = 0x7280_0000 "movk w0, #0";
    SBFM = 0x1300_0000 "sbfm w0, w0, #0, #0";
    UBFM = 0x5300_0000 "ubfm w0, w0, #0, #0";
    EXTR = 0x1380_0000 "extr w0, w0, w0, #0";
    LSLV = 0x1ac0_2000 "lsl w0, w0, w0";
    UDIV = 0x1ac0_0800 "udiv w0, w0, w0";
    SDIV = 0x1ac0_0c00 "sdiv w0, w0, w0";
    RBIT = 0x5ac0_0000 "rbit w0, w0";
    REV_32 = 0x5ac0_0800 "rev w0, w0";
    REV_64 = 0xdac0_0c00 "rev x0, x0";
    CLZ = 0x5ac0_1000 "clz w0, w0";
    MADD = 0x1b00_0000 "madd w0, w0, w0, w0";
    SMADDL = 0x9b20_0000 "smaddl x0, w0, w0, x0";
    UMADDL = 0x9ba0_0000 "umaddl x0, w0, w0, x0";
    SMULH = 0x9b40_7c00 "smulh x0, x0, x0";
    UMULH = 0x9bc0_7c00 "umulh x0, x0, x0";
    CSEL = 0x1a80_0000 "csel w0, w0, w0, eq";
    CSINC = 0x1a80_0400 "csinc w0, w0, w0, eq";
    CSINV = 0x5a80_0000 "csinv w0, w0, w0, eq";
    CSNEG = 0x5a80_0400 "csneg w0, w0, w0, eq";
    CCMP = 0x7a40_0000 "ccmp w0, w0, #0, eq";
    CCMP_IMMEDIATE = 0x7a40_0800 "ccmp w0, #0, #0, eq";

    FMUL = 0x1e20_0800 "fmul s0, s0, s0";
    FDIV = 0x1e20_1800 "fdiv s0, s0, s0";
    FADD = 0x1e20_2800 "fadd s0, s0, s0";
    FSUB = 0x1e20_3800 "fsub s0, s0, s0";
    FMAX = 0x1e20_4800 "fmax s0, s0, s0";
    FMIN = 0x1e20_5800 "fmin s0, s0, s0";
    FMAXNM = 0x1e20_6800 "fmaxnm s0, s0, s0";
    FMINNM = 0x1e20_7800 "fminnm s0, s0, s0";
    FMADD = 0x1f00_0000 "fmadd s0, s0, s0, s0";
    FABS = 0x1e20_c000 "fabs s0, s0";
    FNEG = 0x1e21_4000 "fneg s0, s0";
    FSQRT = 0x1e21_c000 "fsqrt s0, s0";
    FRINTN = 0x1e24_4000 "frintn s0, s0";
    FRINTP = 0x1e24_c000 "frintp s0, s0";
    FRINTM = 0x1e25_4000 "frintm s0, s0";
    FRINTZ = 0x1e25_c000 "frintz s0, s0";
    FCVT_TO_DOUBLE = 0x1e22_c000 "fcvt d0, s0";
    FCVT_TO_SINGLE = 0x1e62_4000 "fcvt s0, d0";
    FCMP = 0x1e20_2000 "fcmp s0, s0";
    FCMP_ZERO = 0x1e20_2008 "fcmp s0, #0.0";
    FCSEL = 0x1e20_0c00 "fcsel s0, s0, s0, eq";
    SCVTF = 0x1e22_0000 "scvtf s0, w0";
    UCVTF = 0x1e23_0000 "ucvtf s0, w0";
    FCVTZS = 0x1e38_0000 "fcvtzs w0, s0";
    FCVTZU = 0x1e39_0000 "fcvtzu w0, s0";
    FMOV_TO_INT = 0x1e26_0000 "fmov w0, s0";
    FMOV_FROM_INT = 0x1e27_0000 "fmov s0, w0";
    FMOV_IMMEDIATE = 0x1e20_1000 "fmov s0, #2.0";

    LDAR = 0x08df_fc00 "ldarb w0, [x0]";
    STLR = 0x089f_fc00 "stlrb w0, [x0]";
    LDXR = 0x085f_7c00 "ldxrb w0, [x0]";
    LDAXR = 0x085f_fc00 "ldaxrb w0, [x0]";
    STXR = 0x0801_7c00 "stxrb w1, w0, [x0]";
    STLXR = 0x0801_fc00 "stlxrb w1, w0, [x0]";
    CAS = 0x08a0_7c00 "casb w0, w0, [x0]";
    SWP = 0x3820_8000 "swpb w0, w0, [x0]";
    LDADD = 0x3820_0000 "ldaddb w0, w0, [x0]";
    LDCLR = 0x3820_1000 "ldclrb w0, w0, [x0]";
    LDEOR = 0x3820_2000 "ldeorb w0, w0, [x0]";
    LDSET = 0x3820_3000 "ldsetb w0, w0, [x0]";
    LDSMAX = 0x3820_4000 "ldsmaxb w0, w0, [x0]";
    LDSMIN = 0x3820_5000 "ldsminb w0, w0, [x0]";
    LDUMAX = 0x3820_6000 "ldumaxb w0, w0, [x0]";
    LDUMIN = 0x3820_7000 "lduminb w0, w0, [x0]";
    DMB_ISH = 0xd503_3bbf "dmb ish";
    DMB_ISHLD = 0xd503_39bf "dmb ishld";

    B = 0x1400_0000 "b #0";
    BL = 0x9400_0000 "bl #0";
    B_COND = 0x5400_0000 "b.eq #0";
    CBZ = 0x3400_0000 "cbz w0, #0";
    CBNZ = 0x3500_0000 "cbnz w0, #0";
    TBZ = 0x3600_0000 "tbz w0, #0, #0";
    BR = 0xd61f_0000 "br x0";
    BLR = 0xd63f_0000 "blr x0";
    RET = 0xd65f_03c0 "ret";
    ADR = 0x1000_0000 "adr x0, #0";
    ADRP = 0x9000_0000 "adrp x0, #0";
    NOP = 0xd503_201f "nop";
    SVC = 0xd400_0001 "svc #0";
    UDF = 0x0000_0000 "udf #0";
}

/// How the second operand of a sum or a logical operation is shifted, and how `LSLV` shifts.
fn shift_type(shift: Shift) -> u32 {
    (shift as u32).min(3)
}

impl Word {
    /// Puts `value` in the field that starts at the bit `lowest`.
    pub fn with(self, lowest: u32, value: u32) -> Word {
        Word(self.0 | value << lowest)
    }

    /// The same for a field of `bits` bits, which may have been set. It takes the low bits of `value`.
    pub fn replacing(self, lowest: u32, bits: u32, value: u32) -> Word {
        let mask = ((1 << bits) - 1) << lowest;
        Word(self.0 & !mask | value << lowest & mask)
    }

    /// These four set the registers that the manual calls `Rd`, `Rn`, `Rm` and `Ra`.
    pub fn d(self, reg: Reg) -> Word {
        self.with(0, u32::from(reg.0 & 31))
    }

    pub fn n(self, reg: Reg) -> Word {
        self.with(5, u32::from(reg.0 & 31))
    }

    pub fn m(self, reg: Reg) -> Word {
        self.with(16, u32::from(reg.0 & 31))
    }

    pub fn a(self, reg: Reg) -> Word {
        self.with(10, u32::from(reg.0 & 31))
    }

    /// With general registers of the size of `width`.
    pub fn sized(self, width: Width) -> Word {
        self.with(31, u32::from(width.bits() == 64))
    }

    pub fn wide(self) -> Word {
        self.sized(Width::I64)
    }

    /// With float registers of the size of `width`.
    pub fn float(self, width: Width) -> Word {
        self.with(22, u32::from(width.bits() == 64))
    }

    pub fn on(self, cond: Cond) -> Word {
        self.with(12, cond.number())
    }

    /// A sum or a logical operation whose second operand is shifted. No rotation is to the left.
    pub fn shifted(self, shift: Shift, count: u32) -> Word {
        self.with(22, shift_type(shift)).with(10, count)
    }

    /// `LSLV` as another shift.
    pub fn shifting(self, shift: Shift) -> Word {
        self.with(10, shift_type(shift))
    }

    /// A sum whose second operand is extended from `size`, and shifted left. Its first may be `sp`.
    pub fn extended(self, sign: Sign, size: Size, count: u32) -> Word {
        self.with(21, 1).with(13, extension(sign, size)).with(10, count)
    }

    /// A logical operation whose second operand is inverted.
    pub fn inverting(self) -> Word {
        self.with(21, 1)
    }

    /// A multiplication that subtracts its product.
    pub fn subtracting(self) -> Word {
        self.with(15, 1)
    }

    /// A move of the bits up to `highest`, rotated right.
    pub fn bitfield(self, width: Width, rotation: u32, highest: u32) -> Word {
        let rotation = rotation % u32::from(width.bits());
        self.sized(width).float(width).with(16, rotation).with(10, highest)
    }

    /// `TBZ` of this bit.
    pub fn testing(self, bit: u32) -> Word {
        self.with(31, bit / 32).with(19, bit % 32)
    }

    /// `CBZ` or `TBZ` with the opposite sense.
    pub fn opposite(self) -> Word {
        Word(self.0 ^ 1 << 24)
    }

    /// An atomic access of `size`.
    pub fn atomic(self, size: Size) -> Word {
        self.with(30, size as u32)
    }
}

fn extension(sign: Sign, size: Size) -> u32 {
    4 * u32::from(sign == Sign::Signed) + size as u32
}

/// A load or a store, apart from its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub kind: AccessKind,
    pub class: Class,
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Store,
    Load,
    /// These two extend the sign.
    LoadSigned64,
    LoadSigned32,
}

/// What an access of a pair does to its base.
#[derive(Clone, Copy)]
pub(crate) enum Indexing {
    After = 1,
    Never = 2,
    Before = 3,
}

impl Access {
    /// Of a general register.
    pub fn int(kind: AccessKind, size: Size) -> Access {
        Access { kind, class: Class::Int, size }
    }

    fn word(self, form: u32) -> Word {
        let (size, is_float) = (self.size as u32, self.class == Class::Float);
        let operation = self.kind as u32 | (size / 4) << 1;
        Word(form).with(30, size % 4).with(26, is_float.into()).with(22, operation)
    }

    /// At `offset` from its base, if one instruction can reach that.
    pub fn at(self, offset: i64) -> Option<Word> {
        let scaled = offset >> self.size as u32;
        if scaled << self.size as u32 == offset && (0..1 << 12).contains(&scaled) {
            return Some(self.word(0x3900_0000).with(10, scaled as u32));
        }
        (-256..256)
            .contains(&offset)
            .then(|| self.word(0x3800_0000).replacing(12, 9, offset as u32))
    }

    /// At its base plus an index of 32 or 64 bits, which may count in units of the access.
    pub fn indexed(self, sign: Sign, index: Size, is_scaled: bool) -> Word {
        self.word(0x3820_0800).with(13, extension(sign, index)).with(12, is_scaled.into())
    }

    /// The opcode field of pairs and of loads from a label, which have sizes from 32 bits.
    fn long_form(self, form: u32) -> Word {
        let is_float = self.class == Class::Float;
        Word(form).with(30, self.size as u32 - Size::B32 as u32).with(26, is_float.into())
    }

    /// A load from a label.
    pub fn relative(self) -> Word {
        self.long_form(0x1800_0000)
    }

    /// Two of these from `offset` on, if one instruction can do that. The second register is `Ra`.
    pub fn pair(self, offset: i64, indexing: Indexing) -> Option<Word> {
        let (scaled, kind) = (offset >> self.size as u32, self.kind as u32);
        let fits = scaled << self.size as u32 == offset && (-64..64).contains(&scaled);
        (fits && self.size >= Size::B32 && kind <= AccessKind::Load as u32).then(|| {
            let word = match (self.class, self.size) {
                (Class::Int, Size::B64) => Word(0xa800_0000),
                _ => self.long_form(0x2800_0000),
            };
            word.with(23, indexing as u32).with(22, kind).replacing(15, 7, scaled as u32)
        })
    }
}
