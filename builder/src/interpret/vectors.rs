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
            for (lane, at) in operand(1).lanes().zip(0..) {
                // SAFETY: the caller vouches for the whole vector.
                unsafe { memory::store(lane.ty(), lane_address(lane.ty(), at), lane.to_word()) };
            }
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

fn packed(stack: &Stack, frame: &Frame, value: InstId) -> Packed {
    match frame.function.ty(value) {
        ty @ Ty::Vector(_) => {
            Packed::from_words(ty, stack.vector(frame, value).iter().flat_map(|slot| slot.words()))
        }
        ty => Packed::from_words(ty, stack.get(frame, value).words()),
    }
}
