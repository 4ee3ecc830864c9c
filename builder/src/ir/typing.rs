//! The type of each operation's result.

use super::{Form, LayoutKind, Member, Op, Ty};

/// The type that `op` gives when its operands have `types`, or `None` if the instruction states
/// it. Ill-typed operands give some type; the seal refuses them.
#[inline]
pub(crate) fn result_type(op: Op, types: [Ty; 3], immediate: u32) -> Option<Ty> {
    let [a, b, c] = types;
    Some(match Form::of(op) {
        Form::Unary(_) | Form::Binary(_) | Form::Ternary(_) | Form::Shift => a,
        Form::Test(_) => a.with_lane(Ty::Bool),
        Form::Reduce(_) => a.lane(),
        Form::Convert => return None,
        Form::List => Ty::Never,
        Form::Fixed(_) => match op {
            Op::Const | Op::Param | Op::Result | Op::Get | Op::Load | Op::Array | Op::Data => {
                return None;
            }
            Op::AsVector | Op::AsAtomic | Op::GetRoot | Op::EmptySlice | Op::AsChunks => {
                return None;
            }
            Op::Select => b,
            Op::Subslice | Op::InsertLane => a,
            Op::Len => Ty::I64,
            Op::AsPtr | Op::ByteOffset | Op::DataAddress | Op::FuncAddress => Ty::Ptr,
            Op::Element | Op::AsShared | Op::Read | Op::Field | Op::AsSlice => {
                through_reference(op, a, immediate).unwrap_or(Ty::Never)
            }
            Op::FromRef | Op::AsFlattened | Op::ReadTag | Op::ReadPayload => {
                through_reference(op, a, immediate).unwrap_or(Ty::Never)
            }
            Op::ExtractLane => a.lane(),
            Op::Swizzle => b.with_lane(a.lane()),
            Op::Shuffle => c.with_lane(a.lane()),
            Op::SDotPairs => paired(a).unwrap_or(Ty::Never),
            Op::Gather => c,
            _ if op.is_atomic() && op.gives_value() => atomic_behind(a).unwrap_or(Ty::Never),
            _ => Ty::Never,
        },
    })
}

fn through_reference(op: Op, reference: Ty, immediate: u32) -> Option<Ty> {
    let pointee = reference.pointee()?;
    match (op, reference.is_slice()) {
        (Op::Element, true) => Some(reference.ref_to(pointee)),
        (Op::AsShared, true) => Some(Ty::Slice(pointee)),
        (Op::AsShared, false) => Some(Ty::Ref(pointee)),
        (Op::Read, false) => pointee.as_value(),
        (Op::Field, false) => Some(reference.ref_to(pointee.field(immediate)?.1)),
        (Op::FromRef, false) => Some(reference.slice_of(pointee)),
        (Op::ReadTag, false) => Some(pointee.variant(0)?.0),
        (Op::ReadPayload, false) => Member::of(immediate).behind(reference)?.as_value(),
        (Op::AsSlice, false) | (Op::AsFlattened, true) => match pointee.kind() {
            LayoutKind::Array(element, _) => Some(reference.slice_of(element)),
            _ => None,
        },
        _ => None,
    }
}

/// The length of the array that a reference points at, or of each array in a slice. Any other type has 0.
pub fn array_len(borrowed: Ty) -> u64 {
    match borrowed.pointee().map(|layout| layout.kind()) {
        Some(LayoutKind::Array(_, len)) => len.into(),
        _ => 0,
    }
}

/// The type of the atomic that `reference` points at.
pub(crate) fn atomic_behind(reference: Ty) -> Option<Ty> {
    match reference.referent()?.kind() {
        LayoutKind::Atomic(ty) => Some(ty),
        _ => None,
    }
}

/// The integer vector with half as many lanes as `vector`, each twice as wide.
fn paired(vector: Ty) -> Option<Ty> {
    let lane = match vector.lane() {
        Ty::I8 => Ty::I16,
        Ty::I16 => Ty::I32,
        Ty::I32 => Ty::I64,
        _ => return None,
    };
    Ty::vector(lane, vector.lanes()? / 2)
}

/// Whether the conversion `op` turns a `from` into a `to`.
#[inline]
pub(crate) fn converts(op: Op, from: Ty, to: Ty) -> bool {
    match op {
        Op::Splat => to.is_vector() && from == to.lane(),
        Op::ToBitmask => from.is_mask() && to == Ty::I64,
        Op::FromBitmask => from == Ty::I64 && to.is_mask(),
        Op::Bitcast => bitcasts(from, to),
        _ => from.lanes() == to.lanes() && converts_lane(op, from.lane(), to.lane()),
    }
}

/// A `bool` cannot be bitcast in either direction, and a pointer only to or from an `i64`.
fn bitcasts(from: Ty, to: Ty) -> bool {
    match (from, to) {
        (Ty::Ptr, other) | (other, Ty::Ptr) => other == Ty::I64,
        (Ty::Bool, _) | (_, Ty::Bool) => false,
        _ => from != to && from.size().is_some() && from.size() == to.size(),
    }
}

#[inline]
fn converts_lane(op: Op, from: Ty, to: Ty) -> bool {
    match op {
        Op::ZeroExtend => {
            (from.is_int() || from == Ty::Bool) && to.is_int() && from.bits() < to.bits()
        }
        Op::SignExtend => from.is_int() && to.is_int() && from.bits() < to.bits(),
        Op::Narrow | Op::SNarrowSat | Op::UNarrowSat | Op::SUNarrowSat => {
            from.is_int() && to.is_int() && from.bits() > to.bits()
        }
        Op::SignedToFloat | Op::UnsignedToFloat => from.is_int() && to.is_float(),
        Op::FloatToSigned | Op::FloatToUnsigned => from.is_float() && to.is_int(),
        Op::Promote => (from, to) == (Ty::F32, Ty::F64),
        Op::Demote => (from, to) == (Ty::F64, Ty::F32),
        _ => false,
    }
}
