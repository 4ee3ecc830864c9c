//! Atomic operations. They are Rust's own, so a thread may share the memory with Rust or native code.

use super::memory::pointer;
use crate::ir::{Inst, Op, TrapKind, Ty};
use std::sync::atomic::{self, Ordering};

/// Runs `$op` on the `$atomic` at `$address`, and gives the value that was there. `$more` are the
/// operations that not every type has.
macro_rules! access {
    ($atomic:ident, $from_bits:expr, $request:expr, $($more:ident $method:ident),*) => {{
        let Request { op, address, operands, ordering, failure } = $request;
        let [value, new] = operands.map($from_bits);
        // SAFETY: the caller of `run` promises an atomic of this size there.
        let cell = unsafe { atomic::$atomic::from_ptr(pointer(address)) };
        let old = match op {
            Op::AtomicLoad => cell.load(ordering),
            Op::AtomicStore => {
                cell.store(value, ordering);
                value
            }
            Op::AtomicSwap => cell.swap(value, ordering),
            Op::FetchAnd => cell.fetch_and(value, ordering),
            Op::FetchNand => cell.fetch_nand(value, ordering),
            Op::FetchOr => cell.fetch_or(value, ordering),
            Op::FetchXor => cell.fetch_xor(value, ordering),
            Op::CompareExchange => {
                cell.compare_exchange(value, new, ordering, failure).unwrap_or_else(|found| found)
            }
            $(Op::$more => cell.$method(value, ordering),)*
            _ => return Err(TrapKind::Unreachable),
        };
        old as u64
    }};
}

macro_rules! integer_access {
    ($unsigned:ident $signed:ident, $request:expr) => {
        if let Op::FetchSMin | Op::FetchSMax = $request.op {
            access!($signed, |bits| bits as _, $request, FetchSMin fetch_min, FetchSMax fetch_max)
        } else {
            access!(
                $unsigned, |bits| bits as _, $request,
                FetchAdd fetch_add, FetchSub fetch_sub, FetchUMin fetch_min, FetchUMax fetch_max
            )
        }
    };
}

#[derive(Clone, Copy)]
struct Request {
    op: Op,
    address: u64,
    operands: [u64; 2],
    ordering: Ordering,
    failure: Ordering,
}

/// Runs the sealed `inst` on the atomic `ty` at `address`, and gives the bits that it held. A fence
/// ignores all three, and it and a store give any bits.
///
/// # Safety
/// Unless `inst` is a fence, an aligned `ty` that is only accessed atomically must be at `address`.
#[inline(never)]
pub(super) unsafe fn run(
    inst: &Inst,
    ty: Ty,
    address: u64,
    operands: [u64; 2],
) -> Result<u64, TrapKind> {
    let (ordering, failure) = inst.flags.orderings().ok_or(TrapKind::Unreachable)?;
    let request = Request { op: inst.op, address, operands, ordering, failure };
    Ok(ty.wrap(match ty {
        _ if inst.op == Op::Fence => {
            atomic::fence(ordering);
            0
        }
        Ty::Bool => access!(AtomicBool, |bits| bits != 0, request,),
        Ty::I8 => integer_access!(AtomicU8 AtomicI8, request),
        Ty::I16 => integer_access!(AtomicU16 AtomicI16, request),
        Ty::I32 => integer_access!(AtomicU32 AtomicI32, request),
        #[cfg(target_has_atomic = "64")]
        Ty::I64 | Ty::Ptr => integer_access!(AtomicU64 AtomicI64, request),
        _ => return Err(TrapKind::Host),
    }))
}
