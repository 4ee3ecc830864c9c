//! The vector instructions, as a table from operations and lanes to opcodes.
//!
//! The same table answers the optimiser's questions and serves selection, so the two cannot disagree.

use super::word::{Word, opcodes};
use crate::repr::*;

opcodes! {
    AND = 0x4e20_1c00 "and v0.16b, v0.16b, v0.16b";
    BIC = 0x4e60_1c00 "bic v0.16b, v0.16b, v0.16b";
    ORR = 0x4ea0_1c00 "orr v0.16b, v0.16b, v0.16b";
    EOR = 0x6e20_1c00 "eor v0.16b, v0.16b, v0.16b";
    BSL = 0x6e60_1c00 "bsl v0.16b, v0.16b, v0.16b";
    BIT = 0x6ea0_1c00 "bit v0.16b, v0.16b, v0.16b";
    BIF = 0x6ee0_1c00 "bif v0.16b, v0.16b, v0.16b";
    NOT = 0x6e20_5800 "not v0.16b, v0.16b";
    ADD = 0x4e20_8400 "add v0.16b, v0.16b, v0.16b";
    SUB = 0x6e20_8400 "sub v0.16b, v0.16b, v0.16b";
    MUL = 0x4e20_9c00 "mul v0.16b, v0.16b, v0.16b";
    MLA = 0x4e20_9400 "mla v0.16b, v0.16b, v0.16b";
    SMULL = 0x0e20_c000 "smull v0.8h, v0.8b, v0.8b";
    SQADD = 0x4e20_0c00 "sqadd v0.16b, v0.16b, v0.16b";
    SQSUB = 0x4e20_2c00 "sqsub v0.16b, v0.16b, v0.16b";
    URHADD = 0x6e20_1400 "urhadd v0.16b, v0.16b, v0.16b";
    SMAX = 0x4e20_6400 "smax v0.16b, v0.16b, v0.16b";
    SMIN = 0x4e20_6c00 "smin v0.16b, v0.16b, v0.16b";
    ABS = 0x4e20_b800 "abs v0.16b, v0.16b";
    NEG = 0x6e20_b800 "neg v0.16b, v0.16b";
    CNT = 0x4e20_5800 "cnt v0.16b, v0.16b";
    CLZ = 0x6e20_4800 "clz v0.16b, v0.16b";
    CMEQ = 0x6e20_8c00 "cmeq v0.16b, v0.16b, v0.16b";
    CMGT = 0x4e20_3400 "cmgt v0.16b, v0.16b, v0.16b";
    CMGE = 0x4e20_3c00 "cmge v0.16b, v0.16b, v0.16b";
    CMLT_ZERO = 0x4e20_a800 "cmlt v0.16b, v0.16b, #0";
    ADDP = 0x4e20_bc00 "addp v0.16b, v0.16b, v0.16b";
    ADDV = 0x4e31_b800 "addv b0, v0.16b";
    SQXTN = 0x0e21_4800 "sqxtn v0.8b, v0.8h";
    SQXTUN = 0x2e21_2800 "sqxtun v0.8b, v0.8h";
    XTN = 0x0e21_2800 "xtn v0.8b, v0.8h";
    SSHL = 0x4e20_4400 "sshl v0.16b, v0.16b, v0.16b";
    SHL = 0x4f08_5400 "shl v0.16b, v0.16b, #0";
    SLI = 0x6f08_5400 "sli v0.16b, v0.16b, #0";
    SSHR = 0x4f08_0400 "sshr v0.16b, v0.16b, #8";
    SSHLL = 0x0f08_a400 "sshll v0.8h, v0.8b, #0";

    FADD = 0x4e20_d400 "fadd v0.4s, v0.4s, v0.4s";
    FSUB = 0x4ea0_d400 "fsub v0.4s, v0.4s, v0.4s";
    FMUL = 0x6e20_dc00 "fmul v0.4s, v0.4s, v0.4s";
    FDIV = 0x6e20_fc00 "fdiv v0.4s, v0.4s, v0.4s";
    FMLA = 0x4e20_cc00 "fmla v0.4s, v0.4s, v0.4s";
    FMAX = 0x4e20_f400 "fmax v0.4s, v0.4s, v0.4s";
    FMIN = 0x4ea0_f400 "fmin v0.4s, v0.4s, v0.4s";
    FMAXNM = 0x4e20_c400 "fmaxnm v0.4s, v0.4s, v0.4s";
    FMINNM = 0x4ea0_c400 "fminnm v0.4s, v0.4s, v0.4s";
    FCMEQ = 0x4e20_e400 "fcmeq v0.4s, v0.4s, v0.4s";
    FCMGE = 0x6e20_e400 "fcmge v0.4s, v0.4s, v0.4s";
    FCMGT = 0x6ea0_e400 "fcmgt v0.4s, v0.4s, v0.4s";
    FABS = 0x4ea0_f800 "fabs v0.4s, v0.4s";
    FNEG = 0x6ea0_f800 "fneg v0.4s, v0.4s";
    FSQRT = 0x6ea1_f800 "fsqrt v0.4s, v0.4s";
    FRINTN = 0x4e21_8800 "frintn v0.4s, v0.4s";
    FRINTM = 0x4e21_9800 "frintm v0.4s, v0.4s";
    FRINTP = 0x4ea1_8800 "frintp v0.4s, v0.4s";
    FRINTZ = 0x4ea1_9800 "frintz v0.4s, v0.4s";
    SCVTF = 0x4e21_d800 "scvtf v0.4s, v0.4s";
    FCVTZS = 0x4ea1_b800 "fcvtzs v0.4s, v0.4s";
    FCVTL = 0x0e61_7800 "fcvtl v0.2d, v0.2s";
    FCVTN = 0x0e61_6800 "fcvtn v0.2s, v0.2d";

    DUP_LANE = 0x4e01_0400 "dup v0.16b, v0.b[0]";
    DUP_INT = 0x4e01_0c00 "dup v0.16b, w0";
    DUP_TO_SCALAR = 0x5e01_0400 "dup b0, v0.b[0]";
    INS_INT = 0x4e01_1c00 "ins v0.b[0], w0";
    INS_LANE = 0x6e01_0400 "ins v0.b[0], v0.b[0]";
    UMOV = 0x0e01_3c00 "umov w0, v0.b[0]";
    TBL = 0x4e00_0000 "tbl v0.16b, {v0.16b}, v0.16b";
    TBL_PAIR = 0x4e00_2000 "tbl v0.16b, {v0.16b, v1.16b}, v0.16b";
    EXT = 0x6e00_0000 "ext v0.16b, v0.16b, v0.16b, #0";
    UZP1 = 0x4e00_1800 "uzp1 v0.16b, v0.16b, v0.16b";
    UZP2 = 0x4e00_5800 "uzp2 v0.16b, v0.16b, v0.16b";
    TRN1 = 0x4e00_2800 "trn1 v0.16b, v0.16b, v0.16b";
    TRN2 = 0x4e00_6800 "trn2 v0.16b, v0.16b, v0.16b";
    ZIP1 = 0x4e00_3800 "zip1 v0.16b, v0.16b, v0.16b";
    ZIP2 = 0x4e00_7800 "zip2 v0.16b, v0.16b, v0.16b";
    REV16 = 0x4e20_1800 "rev16 v0.16b, v0.16b";
    REV32 = 0x6e20_0800 "rev32 v0.16b, v0.16b";
    REV64 = 0x4e20_0800 "rev64 v0.16b, v0.16b";
    MOVI_BYTES = 0x4f00_e400 "movi v0.16b, #0";
    MOVI_MASKS = 0x6f00_e400 "movi v0.2d, #0";
    MOVI_WORDS = 0x4f00_0400 "movi v0.4s, #0";
    MVNI_WORDS = 0x6f00_0400 "mvni v0.4s, #0";
}

impl Word {
    /// With integer lanes of `size`, which for two sizes is the smaller.
    pub fn lanes(self, size: Size) -> Word {
        self.with(22, size as u32)
    }

    /// A signed instruction, or its unsigned twin.
    pub fn signed(self, sign: Sign) -> Word {
        self.with(29, (sign == Sign::Unsigned).into())
    }

    /// One that widens the upper half of a register, or narrows into it.
    pub fn upper(self) -> Word {
        self.with(30, 1)
    }

    /// A shift of lanes of `size` by `count`, which is negative for one to the right.
    pub fn by(self, size: Size, count: i32) -> Word {
        let bits = i32::from(size.bits());
        self.replacing(16, 7, (if count < 0 { 2 * bits } else { bits } + count) as u32)
    }

    /// A move to or from one lane.
    pub fn lane(self, size: Size, index: u32) -> Word {
        self.replacing(16, 5, (2 * index + 1) << size as u32)
    }
}

/// The instruction that does `op` on vectors of `width`, with its operands in order.
pub(super) fn instruction(op: Op, width: Width) -> Option<Word> {
    let (lane, size) = (width.lane(), width.lane().size());
    let float = |word: Word| word.with(22, (size == Size::B64).into());
    let ints =
        |word: Word, most: Size| (size <= most && !lane.is_float()).then(|| word.lanes(size));
    let floats = |word: Word| lane.is_float().then(|| float(word));
    match op {
        Op::And => Some(AND),
        Op::Or => Some(ORR),
        Op::Xor => Some(EOR),
        Op::LookupOrZero => Some(TBL),
        Op::Add => ints(ADD, Size::B64),
        Op::Sub => ints(SUB, Size::B64),
        Op::Mul => ints(MUL, Size::B32),
        Op::AddSaturating(sign) => ints(SQADD.signed(sign), Size::B64),
        Op::SubSaturating(sign) => ints(SQSUB.signed(sign), Size::B64),
        Op::Average => ints(URHADD, Size::B32),
        Op::Min(sign) => ints(SMIN.signed(sign), Size::B32),
        Op::Max(sign) => ints(SMAX.signed(sign), Size::B32),
        Op::Abs => ints(ABS, Size::B64),
        Op::Count(Count::Ones) => ints(CNT, Size::B8),
        Op::Count(Count::LeadingZeros) => ints(CLZ, Size::B32),
        Op::Mask(Cond::Equal) => ints(CMEQ, Size::B64),
        Op::Mask(Cond::SignedGreater) => ints(CMGT, Size::B64),
        Op::Mask(Cond::UnsignedGreater) => ints(CMGT.signed(Sign::Unsigned), Size::B64),
        Op::FloatAdd => floats(FADD),
        Op::FloatSub => floats(FSUB),
        Op::FloatMul => floats(FMUL),
        Op::FloatDiv => floats(FDIV),
        Op::FloatNeg => floats(FNEG),
        Op::FloatAbs => floats(FABS),
        Op::Sqrt => floats(FSQRT),
        Op::Round(mode) => floats([FRINTN, FRINTM, FRINTP, FRINTZ][mode as usize]),
        Op::Extremum(which) => floats([FMINNM, FMAXNM, FMIN, FMAX][which as usize]),
        Op::FloatMask(cond) => floats([FCMEQ, FCMGT, FCMGE][cond as usize]),
        Op::LanesToFloats(sign) => floats(SCVTF.signed(sign)),
        Op::LanesToInts(sign) => (size >= Size::B32).then(|| float(FCVTZS.signed(sign))),
        Op::ResizeFloat => Some(if lane == Lane::F64 { FCVTL } else { FCVTN }),
        _ => None,
    }
}

/// Whether selection has `op` at `width`, from the table or by a rule of its own.
pub(super) fn has(op: Op, width: Width) -> bool {
    match op {
        Op::MulAdd | Op::UnsignedToFloat | Op::FloatToUnsigned(_) => true,
        Op::Shift(_) | Op::ShiftLanes(_) | Op::Blend | Op::Splat | Op::Pack(_) => true,
        Op::MulHigh(_) => width.lane() != Lane::I64,
        Op::MulHalves(_) => width.lane() == Lane::I64,
        Op::DotHalves => true,
        _ => instruction(op, width).is_some(),
    }
}
