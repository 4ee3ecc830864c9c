//! The calling conventions.

use super::registers::{R8, R9, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP, xmm};
use crate::repr::*;
use crate::target::System;

const XMM: &[Reg] = &[xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)];
const R12_TO_R15: u64 = 0xf << 12;
const XMM6_TO_XMM15: u64 = 0x3ff << xmm(6).0;

pub(crate) const SYSTEM_V: Convention = Convention {
    args: ByClass([&[RDI, RSI, RDX, RCX, R8, R9], XMM]),
    results: ByClass([&[RAX, RDX], &[xmm(0), xmm(1)]]),
    counting: Counting::ByClass,
    callee_saved: RegSet(RegSet::of(&[RBX, RSP, RBP]).0 | R12_TO_R15),
    saved_bytes: ByClass([8, 0]),
    shadow_bytes: 0,
    pops: Pops::Caller,
    packing: Packing::Words,
    structs: Structs::WordsOrStack,
    result_address: None,
    wide_result: Class::Int,
    variadic: Variadic::FloatCountIn(RAX),
    frame_pointer: None,
};

pub(crate) const WINDOWS: Convention = Convention {
    args: ByClass([&[RCX, RDX, R8, R9], XMM.split_at(4).0]),
    results: ByClass([&[RAX], &[xmm(0)]]),
    counting: Counting::ByPosition,
    callee_saved: RegSet(RegSet::of(&[RBX, RSP, RBP, RSI, RDI]).0 | R12_TO_R15 | XMM6_TO_XMM15),
    saved_bytes: ByClass([8, 16]),
    shadow_bytes: 32,
    pops: Pops::Caller,
    packing: Packing::Words,
    structs: Structs::IntegerOrAddress,
    result_address: None,
    wide_result: Class::Float,
    variadic: Variadic::FloatsInIntsToo,
    frame_pointer: Some(RBP),
};

/// Between generated functions: System V, with more registers for results, and fit for tail calls.
const OWN: Convention = Convention {
    results: ByClass([&[RAX, RDX, RCX, RSI, RDI, R8], XMM]),
    pops: Pops::Callee { alignment: 16 },
    ..SYSTEM_V
};

/// Windows unwinds a callee as if it popped nothing, so its caller needs a frame pointer.
const OWN_ON_WINDOWS: Convention = Convention { frame_pointer: Some(RBP), ..OWN };

pub(super) fn of(system: System) -> Conventions {
    match system {
        System::Windows => Conventions { own: &OWN_ON_WINDOWS, runtime: &WINDOWS, c: &WINDOWS },
        System::Linux | System::MacOs => {
            Conventions { own: &OWN, runtime: &SYSTEM_V, c: &SYSTEM_V }
        }
    }
}
