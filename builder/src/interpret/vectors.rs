//! The instructions that take or give a vector or a mask.

use super::memory;
use super::stack::{Frame, Slot, Stack};
use crate::ir::{Const, InstId, Op, Packed, TrapKind, Ty, evaluate_lanes};

/// Runs the instruction that `frame` stands at, and gives what its slot must hold.
///
/// # Safety
/// The memory that it reads or writes must be valid for that.
#[inline(never)]
pub(super) unsafe fn run(stack: &mut Stack, frame: &Frame) -> Result<Slot, TrapKind> {
    let function = frame.function;
    let (inst, operands) = (function.inst(frame.inst), function.operands(frame.inst));
    let operand = |at: usize| {
        operands.get(at).map_or(Packed::zero(Ty::Bool), |&value| packed(stack, frame, value))
    };
    let lane_address = |ty: Ty, index: u64| {
        let start = stack.get(frame, operands[0]).bits;
        let within = index.wrapping_mul(ty.size().unwrap_or(0).into());
        start.wrapping_add_signed(inst.offset().unwrap_or(0).into()).wrapping_add(within)
    };
    let load_lane = |index: u64| {
        let ty = inst.ty.lane();
        // SAFETY: the caller vouches for a whole vector, and a gather checks its indices.
        let bits = unsafe { memory::load(ty, lane_address(ty, index)) };
        Const::from_word(ty, bits).ok_or(TrapKind::Unreachable)
    };
    let result = match inst.op {
        Op::Const => Packed::from_words(inst.ty, function.body.wide_constant(inst).iter().copied()),
        Op::Read | Op::Load => Packed::from_lanes(inst.ty, |at| load_lane(at as u64))?,
        Op::Write | Op::Store => {
            // SAFETY: the caller vouches for the whole vector.
            unsafe { store(lane_address(Ty::I8, 0), &operand(1)) };
            return Ok(Slot::default());
        }
        Op::Gather => {
            let (len, indices, or) = (stack.get(frame, operands[0]).len, operand(1), operand(2));
            Packed::from_lanes(inst.ty, |at| match indices.lane(at).to_word() {
                index if index < len => load_lane(index),
                _ => Ok(or.lane(at)),
            })?
        }
        op => evaluate_lanes(op, inst.ty, [&operand(0), &operand(1), &operand(2)])?,
    };
    if inst.ty.is_vector() {
        stack.set_vector(frame, result.words().chunks(2).map(Slot::of_words))
    } else {
        Ok(Slot::wide(result.lane(0).to_bits()))
    }
}

/// # Safety
/// All of `vector` must be writable at `address`.
pub(super) unsafe fn store(address: u64, vector: &Packed) {
    for (lane, at) in vector.lanes().zip(0..) {
        let within = at * u64::from(lane.ty().size().unwrap_or(0));
        // SAFETY: the caller's promise.
        unsafe { memory::store(lane.ty(), address.wrapping_add(within), lane.to_word()) };
    }
}

pub(super) fn packed(stack: &Stack, frame: &Frame, value: InstId) -> Packed {
    match frame.function.ty(value) {
        ty @ Ty::Vector(_) => {
            Packed::from_words(ty, stack.vector(frame, value).iter().flat_map(|slot| slot.words()))
        }
        ty => Packed::from_words(ty, stack.get(frame, value).words()),
    }
}
