//! The table of operand roles: what each instruction asks of the allocator.

use super::Features;
use super::inst::{Alu, INDEX, Inst, Op, Second};
use super::packed::Form;
use super::registers::{RAX, RCX, RDX};
use crate::repr::*;

const FREE: Roles = Roles::FREE;
/// The second operand is an `r/m` one.
const READS: Roles = Roles { takes_slot: true, ..FREE };
const COMMUTES: Roles = Roles { commutes: true, ..READS };
/// The dividend or a factor is in `rax`, and `rdx` is lost too.
const WIDE: Roles =
    Roles { fixed_use: Some((FIRST, RAX)), clobbers: RegSet::of(&[RAX, RDX]), ..READS };
const COUNT_IN_CL: Roles =
    Roles { fixed_use: Some((SECOND, RCX)), clobbers: RegSet::of(&[RCX]), ..FREE };

const OLD_IN_RAX: Roles = Roles { def: Def::Fixed(RAX), clobbers: RegSet::of(&[RAX]), ..FREE };

const fn in_place(roles: Roles) -> Roles {
    Roles { def: Def::ReusesFirst, ..roles }
}

/// The roles for a second operand that is absent or in memory, and for one that is a value.
macro_rules! row {
    ($roles:expr) => {
        &const { [Roles { commutes: false, takes_slot: false, ..$roles }, $roles] }
    };
}

#[inline(always)]
pub(super) fn of(inst: &Inst, features: Features) -> &'static Roles {
    let (is_value, has_immediate) = (inst.second == Second::Value, inst.immediate.is_some());
    let row: &[Roles; 2] = match inst.op {
        // It becomes a `lea` if the result is elsewhere.
        Op::Add if is_value || has_immediate => row!(Roles { def: Def::PrefersFirst, ..COMMUTES }),
        Op::Mul if has_immediate => row!(READS),
        Op::Alu(Alu::Sub | Alu::SubBorrow) => row!(in_place(READS)),
        Op::Add | Op::Alu(_) | Op::Mul | Op::Select(_) => row!(in_place(COMMUTES)),
        Op::Shift(_) if !has_immediate => row!(in_place(COUNT_IN_CL)),
        Op::Neg | Op::Not | Op::SwapBytes | Op::Shift(_) | Op::Extremum(_) => row!(in_place(FREE)),
        Op::Div(_) => row!(Roles { def: Def::Fixed(RAX), ..WIDE }),
        Op::Rem(_) => row!(Roles { def: Def::Fixed(RDX), ..WIDE }),
        Op::MulHigh(_) => row!(Roles { def: Def::Fixed(RDX), commutes: true, ..WIDE }),
        Op::MulWide(_) => row!(Roles { def: Def::Fixed(RAX), commutes: true, ..WIDE }),
        Op::TakeHigh => row!(Roles { def: Def::Fixed(RDX), clobbers: RegSet::of(&[RDX]), ..FREE }),
        Op::Atomic(Atomic::Swap | Atomic::Add, _) => row!(in_place(FREE)),
        Op::Atomic(Atomic::CompareExchange, _) => {
            row!(Roles { fixed_use: Some((FIRST, RAX)), ..OLD_IN_RAX })
        }
        Op::Atomic(..) => row!(Roles { scratch: &[THIRD], ..OLD_IN_RAX }),
        Op::FillEntry => row!(in_place(FREE)),
        Op::Move => row!(Roles { def: Def::PrefersFirst, ..FREE }),
        // SSE cannot read a vector from a slot, which may not be aligned.
        Op::Packed(packed) => match (packed.form, features.avx2) {
            (Form::FromRegister | Form::Outward, _)
            | (Form::Unary, false)
            | (Form::Registers, true) => row!(FREE),
            (Form::Fused, _) => row!(in_place(READS)),
            (Form::Commuting, true) => row!(COMMUTES),
            (_, true) => row!(READS),
            (Form::Commuting, false) => row!(in_place(Roles { commutes: true, ..FREE })),
            (_, false) => row!(in_place(FREE)),
        },
        Op::Sse(op) => match (op.is_bitwise(), op.commutes(), features.avx) {
            (false, false, true) => row!(READS),
            (false, false, false) => row!(in_place(READS)),
            (false, true, true) => row!(COMMUTES),
            (false, true, false) => row!(in_place(COMMUTES)),
            (true, false, true) => row!(FREE),
            (true, false, false) => row!(in_place(FREE)),
            (true, true, true) => row!(Roles { commutes: true, ..FREE }),
            (true, true, false) => row!(in_place(Roles { commutes: true, ..FREE })),
        },
        Op::FreeShift(_) | Op::FloatToInt(_) | Op::FloatToBits => row!(FREE),
        Op::Switch => row!(Roles { scratch: &[RESULT, INDEX], ..FREE }),
        _ => row!(READS),
    };
    &row[usize::from(is_value)]
}
