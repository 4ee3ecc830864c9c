//! The instructions that reach an enum. None reads a byte of a variant that the enum does not hold.

use super::memory::{self, load_bits, store_bits};
use super::stack::{Frame, Slot, Stack};
use super::vectors;
use crate::ir::validity::{Initialise, initialise, is_valid};
use crate::ir::{Const, InstId, Layout, Op, Packed, TrapKind, Ty};

/// Runs the instruction that `frame` stands at, and gives what its slot must hold.
///
/// # Safety
/// The references among its operands must be valid.
#[inline(never)]
pub(super) unsafe fn run(stack: &mut Stack, frame: &Frame) -> Result<Slot, TrapKind> {
    let function = frame.function;
    let (inst, operands) = (function.inst(frame.inst), function.operands(frame.inst));
    let reference = operands[usize::from(inst.op == Op::CopyPayload)];
    let (start, layout) = (stack.get(frame, reference).bits, function.ty(reference).pointee());
    let variant = layout.and_then(|layout| layout.variant(inst.variant().unwrap_or(0)));
    let (tag_ty, variant) = variant.ok_or(TrapKind::Unreachable)?;
    if inst.op == Op::WriteVariant {
        let fields = variant.fields().iter().zip(&operands[1..]);
        let bits = |value| stack.get(frame, value).wide_bits();
        let is_value = |field: Layout| field.as_value().is_some();
        if fields
            .clone()
            .any(|(&(_, field), &value)| is_value(field) && !is_valid(field, bits(value)))
        {
            return Err(TrapKind::InvalidValue);
        }
        // SAFETY: the seal has checked that the reference is mutable, and that each operand fits its field.
        unsafe {
            for (&(offset, field), &value) in fields {
                write_field(stack, frame, start + u64::from(offset), field, value);
            }
            store_bits(tag_ty, start, variant.bits());
        }
        return Ok(Slot::default());
    }
    // SAFETY: every enum starts with its tag.
    let tag = unsafe { load_bits(tag_ty, start) };
    let Some(index) = inst.index() else { return Ok(Slot::wide(tag)) };
    let (offset, field) = variant.fields()[index as usize];
    let address = (tag == variant.bits()).then_some(start + u64::from(offset));
    if inst.op == Op::CopyPayload {
        if let Some(from) = address {
            // SAFETY: the enum holds the field, and the seal has checked that the target is a mutable one.
            unsafe { memory::copy(stack.get(frame, operands[0]).bits, from, field.size().into()) };
        }
        return Ok(Slot::default());
    }
    let lane = inst.ty.lane();
    let read = |at: usize| {
        let within = at as u64 * u64::from(lane.size().unwrap_or(0));
        // SAFETY: there is an address only if the enum holds the field.
        address.map_or(0, |address| unsafe { load_bits(lane, address + within) })
    };
    if !inst.ty.is_vector() {
        return Ok(Slot::wide(read(0)));
    }
    let lanes = |at| Const::from_bits(lane, read(at)).ok_or(TrapKind::Unreachable);
    stack.set_vector(
        frame,
        Packed::from_lanes(inst.ty, lanes)?.words().chunks(2).map(Slot::of_words),
    )
}

/// # Safety
/// A `field` must be writable at `address`, and `value` must be one or a reference to one.
unsafe fn write_field(stack: &Stack, frame: &Frame, address: u64, field: Layout, value: InstId) {
    let slot = stack.get(frame, value);
    // SAFETY: the caller's promise.
    unsafe {
        match field.as_value() {
            None => memory::copy(address, slot.bits, field.size().into()),
            Some(Ty::Vector(_)) => vectors::store(address, &vectors::packed(stack, frame, value)),
            Some(ty) => store_bits(ty, address, slot.wide_bits()),
        }
    }
}

/// Turns `len` zeroed elements into valid ones.
///
/// # Safety
/// They must be writable at `start`, and take at most 1 GiB.
pub(crate) unsafe fn make_valid(start: u64, element: Layout, len: u32) {
    let at = |offset: u32| start + u64::from(offset);
    // SAFETY: every step stays within the elements.
    initialise(element, len, 0, &mut |step| unsafe {
        match step {
            Initialise::Tag { offset, ty, bits } => store_bits(ty, at(offset), bits),
            Initialise::Copy { to, from, bytes } => memory::copy(at(to), at(from), bytes.into()),
        }
    });
}
