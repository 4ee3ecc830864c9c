//! The registers: the general ones are 0 to 31 as the hardware numbers them, and the vector ones 32 to 63.

use crate::repr::*;

pub(super) const fn x(number: u8) -> Reg {
    Reg(number)
}

pub(super) const fn v(number: u8) -> Reg {
    Reg(32 + number)
}

/// Holds the address in an indirect call.
pub(super) const CALLEE: Reg = x(9);
/// These serve within one instruction or move. An address that is out of reach takes the first.
pub(super) const SCRATCH: Reg = x(16);
pub(super) const SPARE: Reg = x(17);
/// The same for vectors. The second of each kind also breaks cycles of moves.
pub(super) const VECTOR_SCRATCH: [Reg; 2] = [v(30), v(31)];
/// Apple's systems may change it at any time, so no code on any system uses it.
const PLATFORM: Reg = x(18);
/// Points at the context of the current entry from outside.
pub(super) const CONTEXT: Reg = x(28);
/// Points at the latest frame record, which Apple's systems require and profilers follow.
pub(super) const FP: Reg = x(29);
pub(super) const LR: Reg = x(30);
/// Each field of an instruction reads this number as one of the two.
pub(super) const SP: Reg = x(31);
pub(super) const ZERO: Reg = x(31);

const RESERVED: RegSet = RegSet::of(&[
    SCRATCH,
    SPARE,
    PLATFORM,
    CONTEXT,
    FP,
    LR,
    SP,
    VECTOR_SCRATCH[0],
    VECTOR_SCRATCH[1],
]);
pub(super) const INTS: RegSet = RegSet(0xffff_ffff);

pub(super) const REGISTERS: Registers = Registers {
    allowed: ByClass([RegSet(INTS.0 & !RESERVED.0), RegSet(!INTS.0 & !RESERVED.0)]),
    reserved: RESERVED,
    cycle_scratch: VECTOR_SCRATCH[1],
    word_scratch: RegSet::of(&[SPARE]),
    name: |reg| NAMES.split(' ').nth(reg.index()).unwrap_or_default(),
};

pub(super) const FEW: RegSet = RegSet::of(&[x(0), x(1), x(2), x(19), v(0), v(1), v(2), v(8)]);

const NAMES: &str = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 \
    x22 x23 x24 x25 x26 x27 x28 x29 x30 sp v0 v1 v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 v12 v13 v14 v15 \
    v16 v17 v18 v19 v20 v21 v22 v23 v24 v25 v26 v27 v28 v29 v30 v31";

pub(super) fn is_float(reg: Reg) -> bool {
    reg.0 >= 32
}
