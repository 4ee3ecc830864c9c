//! The calling conventions.

use super::registers::{v, x};
use crate::repr::*;
use crate::target::System;

const X: &[Reg] = &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)];
const V: &[Reg] = &[v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)];
const X19_TO_X28: u64 = 0x3ff << x(19).0;
const V8_TO_V15: u64 = 0xff << v(8).0;

/// Arm's procedure call standard, which Linux follows. Each frame keeps `x29` and `x30` itself.
pub(super) const STANDARD: Convention = Convention {
    args: ByClass([X, V]),
    results: ByClass([X.split_at(2).0, V.split_at(4).0]),
    counting: Counting::ByClass,
    callee_saved: RegSet(X19_TO_X28 | V8_TO_V15),
    saved_bytes: ByClass([8, 8]),
    shadow_bytes: 0,
    // `x29` is reserved in every function, and no frame needs marks.
    frame_pointer: None,
    pops: Pops::Caller,
    packing: Packing::Words,
    structs: Structs::FloatsWordsOrAddress { aligns_pairs: true },
    result_address: Some(x(8)),
    wide_result: Class::Int,
    variadic: Variadic::LikeTheRest,
};

const APPLE: Convention = Convention {
    packing: Packing::Tight,
    structs: Structs::FloatsWordsOrAddress { aligns_pairs: false },
    variadic: Variadic::OnStack,
    ..STANDARD
};

/// Between generated functions: the standard, with more registers for results, and fit for tail calls.
const OWN: Convention =
    Convention { results: ByClass([X, V]), pops: Pops::Callee { alignment: 16 }, ..STANDARD };

/// The run-time library takes only words in registers, so there the two conventions of C agree.
pub(super) fn of(system: System) -> Conventions {
    let c = if system == System::MacOs { &APPLE } else { &STANDARD };
    Conventions { own: &OWN, runtime: &STANDARD, c }
}
