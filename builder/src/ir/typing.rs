//! The type of each operation's result.

use super::{Form, LayoutKind, Op, Ty};

/// The type that `op` gives when its first two operands have types `a` and `b`, or `None` if the
/// instruction states it. Ill-typed operands give some type; the seal refuses them.
#[inline]
pub(crate) fn result_type(op: Op, a: Ty, b: Ty, immediate: u32) -> Option<Ty> {
    Some(match Form::of(op) {
        Form::Unary(_) | Form::Binary(_) | Form::Shift => a,
        Form::Test(_) => Ty::Bool,
        Form::Convert => return None,
        Form::List => Ty::Never,
        Form::Fixed(_) => match op {
            Op::Const | Op::Param | Op::Result | Op::Get | Op::Load | Op::Array | Op::Data => {
                return None;
            }
            Op::Select => b,
            Op::Subslice => a,
            Op::Len => Ty::I64,
            Op::AsPtr | Op::ByteOffset | Op::DataAddress | Op::FuncAddress => Ty::Ptr,
            Op::Element | Op::AsShared | Op::Read | Op::Field | Op::AsSlice => {
                through_reference(op, a, immediate).unwrap_or(Ty::Never)
            }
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
        (Op::Read, false) => pointee.as_scalar(),
        (Op::Field, false) => Some(reference.ref_to(pointee.field(immediate)?.1)),
        (Op::AsSlice, false) => match pointee.kind() {
            LayoutKind::Array(element, _) => Some(reference.slice_of(element)),
            _ => None,
        },
        _ => None,
    }
}

/// Whether the conversion `op` turns a `from` into a `to`.
#[inline]
pub(crate) fn converts(op: Op, from: Ty, to: Ty) -> bool {
    match op {
        Op::ZeroExtend => {
            (from.is_int() || from == Ty::Bool) && to.is_int() && from.bits() < to.bits()
        }
        Op::SignExtend => from.is_int() && to.is_int() && from.bits() < to.bits(),
        Op::Narrow => from.is_int() && to.is_int() && from.bits() > to.bits(),
        Op::SignedToFloat | Op::UnsignedToFloat => from.is_int() && to.is_float(),
        Op::FloatToSigned | Op::FloatToUnsigned => from.is_float() && to.is_int(),
        Op::Promote => (from, to) == (Ty::F32, Ty::F64),
        Op::Demote => (from, to) == (Ty::F64, Ty::F32),
        Op::Bitcast => [(from, to), (to, from)]
            .iter()
            .any(|pair| matches!(pair, (Ty::I32, Ty::F32) | (Ty::I64, Ty::F64 | Ty::Ptr))),
        _ => false,
    }
}
