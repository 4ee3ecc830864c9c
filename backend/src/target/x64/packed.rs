//! The vector instructions, as a table from operations and lanes to opcodes.
//!
//! The same table answers the optimiser's questions and serves selection, so the two cannot disagree.

use super::Features;
use crate::repr::*;

/// An opcode has the prefix `66` and the escape `0f`, unless these bits say otherwise.
pub(super) const X38: u16 = 0x100;
pub(super) const X3A: u16 = 0x200;
pub(super) const PLAIN: u16 = 0x400;
pub(super) const F3: u16 = 0x800;
pub(super) const WIDE: u16 = 0x1000;
/// Only AVX2 has it.
const AVX2: u16 = 0x2000;

/// Where a vector instruction has its operands. Any immediate follows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// From `a` and `b`. Without AVX2 it works in place on `a`.
    Binary,
    Commuting,
    /// The same as `Binary`, but `b` cannot be in memory.
    Registers,
    /// From `b`.
    Unary,
    /// From `b`, which cannot be in memory.
    FromRegister,
    /// The same, with the result in the `r/m` field.
    Outward,
    /// `a` by the immediate. The three differ in their ModRM field.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// From `a` and `b`, by the mask `c`.
    Blend,
    /// In place on `a`, from `c` and `b` too.
    Fused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Packed {
    code: [u8; 2],
    pub form: Form,
}

impl Packed {
    pub const fn new(form: Form, code: u16) -> Packed {
        Packed { code: code.to_le_bytes(), form }
    }

    pub fn code(self) -> u16 {
        u16::from_le_bytes(self.code)
    }
}

/// The opcodes for integer lanes of 8, 16, 32 and 64 bits, with 0 for none.
fn ints([a, b, c, d]: [u16; 4]) -> [u16; 6] {
    [a, b, c, d, 0, 0]
}

/// Those of an instruction that has a `ps` and a `pd` form.
fn floats(code: u16) -> [u16; 6] {
    [0, 0, 0, 0, PLAIN | code, code]
}

fn logic(int: u16, float: u16) -> [u16; 6] {
    [int, int, int, int, PLAIN | float, float]
}

/// The instruction for `op`, which gives a vector of `width`. A shift takes its count in a register.
pub(super) fn instruction(op: Op, width: Width, features: Features) -> Option<Packed> {
    use {Form::*, Sign::*};
    let extend = |first: u16, from| match from {
        Size::B8 => ints([0, first, first + 1, first + 2]),
        Size::B16 => ints([0, 0, first + 3, first + 4]),
        _ => ints([0, 0, 0, first + 5]),
    };
    let (form, row) = match op {
        Op::And => (Commuting, logic(0xdb, 0x54)),
        Op::AndNot => (Binary, logic(0xdf, 0x55)),
        Op::Or => (Commuting, logic(0xeb, 0x56)),
        Op::Xor => (Commuting, logic(0xef, 0x57)),
        Op::Add => (Commuting, ints([0xfc, 0xfd, 0xfe, 0xd4])),
        Op::Sub => (Binary, ints([0xf8, 0xf9, 0xfa, 0xfb])),
        Op::Mul => (Commuting, ints([0, 0xd5, X38 | 0x40, 0])),
        Op::MulHigh(Signed) => (Commuting, ints([0, 0xe5, 0, 0])),
        Op::MulHigh(Unsigned) => (Commuting, ints([0, 0xe4, 0, 0])),
        Op::MulHalves(Signed) => (Commuting, ints([0, 0, 0, X38 | 0x28])),
        Op::MulHalves(Unsigned) => (Commuting, ints([0, 0, 0, 0xf4])),
        Op::DotHalves => (Commuting, ints([0, 0, 0xf5, 0])),
        Op::DotBytes => (Binary, ints([0, X38 | 0x04, 0, 0])),
        Op::AddSaturating(Signed) => (Commuting, ints([0xec, 0xed, 0, 0])),
        Op::AddSaturating(Unsigned) => (Commuting, ints([0xdc, 0xdd, 0, 0])),
        Op::SubSaturating(Signed) => (Binary, ints([0xe8, 0xe9, 0, 0])),
        Op::SubSaturating(Unsigned) => (Binary, ints([0xd8, 0xd9, 0, 0])),
        Op::Average => (Commuting, ints([0xe0, 0xe3, 0, 0])),
        Op::Min(Signed) => (Commuting, ints([X38 | 0x38, 0xea, X38 | 0x39, 0])),
        Op::Min(Unsigned) => (Commuting, ints([0xda, X38 | 0x3a, X38 | 0x3b, 0])),
        Op::Max(Signed) => (Commuting, ints([X38 | 0x3c, 0xee, X38 | 0x3d, 0])),
        Op::Max(Unsigned) => (Commuting, ints([0xde, X38 | 0x3e, X38 | 0x3f, 0])),
        Op::Abs => (Unary, ints([X38 | 0x1c, X38 | 0x1d, X38 | 0x1e, 0])),
        Op::Mask(Cond::Equal) => (Commuting, ints([0x74, 0x75, 0x76, X38 | 0x29])),
        Op::Mask(Cond::SignedGreater) => (Binary, ints([0x64, 0x65, 0x66, X38 | 0x37])),
        Op::Shift(Shift::Left) => (Binary, ints([0, 0xf1, 0xf2, 0xf3])),
        Op::Shift(Shift::Right) => (Binary, ints([0, 0xd1, 0xd2, 0xd3])),
        Op::Shift(Shift::RightSigned) => (Binary, ints([0, 0xe1, 0xe2, 0])),
        Op::ShiftLanes(Shift::Left) => {
            (Binary, ints([0, 0, AVX2 | X38 | 0x47, AVX2 | WIDE | X38 | 0x47]))
        }
        Op::ShiftLanes(Shift::Right) => {
            (Binary, ints([0, 0, AVX2 | X38 | 0x45, AVX2 | WIDE | X38 | 0x45]))
        }
        Op::ShiftLanes(Shift::RightSigned) => (Binary, ints([0, 0, AVX2 | X38 | 0x46, 0])),

        Op::FloatAdd => (Commuting, floats(0x58)),
        Op::FloatMul => (Commuting, floats(0x59)),
        Op::FloatSub => (Binary, floats(0x5c)),
        Op::FloatDiv => (Binary, floats(0x5e)),
        Op::Lesser => (Binary, floats(0x5d)),
        Op::Greater => (Binary, floats(0x5f)),
        Op::Sqrt => (Unary, floats(0x51)),
        Op::Round(_) => (Unary, [0, 0, 0, 0, X3A | 0x08, X3A | 0x09]),
        Op::FloatMask(_) => (Binary, floats(0xc2)),
        Op::MulAdd => (Fused, [0, 0, 0, 0, AVX2 | X38 | 0xb8, AVX2 | WIDE | X38 | 0xb8]),

        Op::ZeroExtend(from) => (Unary, extend(X38 | 0x30, from)),
        Op::SignExtend(from) => (Unary, extend(X38 | 0x20, from)),
        Op::Pack(Signed) => (Binary, ints([0x63, 0x6b, 0, 0])),
        Op::Pack(Unsigned) => (Binary, ints([0x67, X38 | 0x2b, 0, 0])),
        Op::IntToFloat => (Unary, [0, 0, 0, 0, PLAIN | 0x5b, F3 | 0xe6]),
        Op::Truncate(from) => {
            (Unary, ints([0, 0, if from == Lane::F32 { F3 | 0x5b } else { 0xe6 }, 0]))
        }
        Op::ResizeFloat => (Unary, [0, 0, 0, 0, 0x5a, PLAIN | 0x5a]),

        Op::Blend => (Blend, [0x4c, 0x4c, 0x4a, 0x4b, 0x4a, 0x4b].map(|code| AVX2 | X3A | code)),
        Op::Splat => (Unary, [0x78, 0x79, 0x58, 0x59, 0x58, 0x59].map(|code| AVX2 | X38 | code)),
        Op::Insert => (Binary, ints([X3A | 0x20, 0xc4, X3A | 0x22, WIDE | X3A | 0x22])),
        Op::Lookup => (Binary, [X38; 6]),
        Op::PermuteLanes if width.size() == Size::B256 => {
            (Binary, [0, 0, AVX2 | X38 | 0x36, 0, AVX2 | X38 | 0x16, 0])
        }
        _ => return None,
    };
    let code = row[width.lane() as usize];
    (code != 0 && (features.avx2 || code & AVX2 == 0)).then(|| Packed::new(form, code))
}

pub(super) fn abilities(features: Features) -> Abilities {
    const ALL: Features = Features { bmi: true, avx: true, avx2: true };
    if features.avx2 {
        let has = |op, width| op == Op::MulAdd || instruction(op, width, ALL).is_some();
        return Abilities { vector_bytes: 32, has };
    }
    let has = |op, width| op != Op::MulAdd && instruction(op, width, Features::default()).is_some();
    Abilities { vector_bytes: BLOCK_BYTES, has }
}
