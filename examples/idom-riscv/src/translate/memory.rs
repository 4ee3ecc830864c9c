//! Loads, stores and their checks. Each method takes the steps from its own to the end of the block.

use super::{Builder, Bytes, Translator, Word};
use crate::decode::{Access, Direction, INST_BYTES, Inst};
use crate::region::Step;
use crate::register::Register;
use crate::stop::Cause;
use idom::{Op, Ty};
use std::ops::Range;

/// How many instructions are searched for accesses that can share a check.
const MAX_SHARED_STEPS: usize = 32;

/// The memory at some offsets from a register.
pub struct Checked<'f> {
    pub first: Access,
    offsets: Range<i64>,
    /// They are at the end of this slice, which has a constant length.
    bytes: Bytes<'f>,
    len: usize,
}

impl<'f> Translator<'f, '_> {
    pub fn load(
        &mut self,
        b: &mut Builder<'f>,
        access: Access,
        extension: Op,
        steps: &[Step],
    ) -> Word<'f> {
        let (bytes, at) = self.check(b, access, steps);
        let narrow = match access.bytes {
            1 => b.read_le::<u8, _>(bytes, at).into_dyn(),
            2 => b.read_le::<u16, _>(bytes, at).into_dyn(),
            4 => b.read_le::<u32, _>(bytes, at).into_dyn(),
            _ => return b.read_le(bytes, at),
        };
        b.typed(b.convert(extension, narrow, Ty::I64))
    }

    pub fn store(&mut self, b: &mut Builder<'f>, access: Access, rs2: Register, steps: &[Step]) {
        let (bytes, at) = self.check(b, access, steps);
        let value = self.registers.get(b, rs2);
        match access.bytes {
            1 => b.write_le(bytes, at, b.cast::<u8, _>(value)),
            2 => b.write_le(bytes, at, b.cast::<u16, _>(value)),
            4 => b.write_le(bytes, at, b.cast::<u32, _>(value)),
            _ => b.write_le(bytes, at, value),
        }
    }

    /// A slice and a constant index for `access`. One check covers the
    /// accesses after it that have the same base, as when a function saves its registers.
    fn check(&mut self, b: &mut Builder<'f>, access: Access, steps: &[Step]) -> (Bytes<'f>, usize) {
        let end_of = |access: Access| access.offset + i64::from(access.bytes);
        let covers = |it: &&Checked<'_>| {
            it.first.has_same_base(access)
                && it.offsets.start <= access.offset
                && end_of(access) <= it.offsets.end
        };
        if let Some(it) = self.checked.iter().find(covers) {
            return (it.bytes, it.len - (it.offsets.end - access.offset) as usize);
        }

        let (pc, mut offsets) = (steps[0].pc, access.offset..end_of(access));
        for (count, step) in steps.iter().enumerate().take(MAX_SHARED_STEPS) {
            // `stop` finds the access that failed by reading on from `pc`, so it must be in line.
            if step.pc != pc + count as u64 * INST_BYTES || step.inst.leaves() {
                break;
            }
            if let Some(other) = step.inst.access().filter(|it| it.has_same_base(access)) {
                offsets = offsets.start.min(other.offset)..offsets.end.max(end_of(other));
            }
            if step.inst.writes().has(access.base) {
                break;
            }
        }

        // `subslice` would trap by itself, but could not say which address was wrong. The compiler
        // sees that this test implies its own, and drops that.
        let allowed = self.space.range(access.direction);
        let base = self.registers.get(b, access.base);
        let start = b.add(base, (offsets.start as u64).wrapping_sub(allowed.start));
        let start = b.cast::<usize, _>(start);
        // The slice also spans the bytes below `allowed`, which the move's displacement skips for free.
        let len = self.space.index(allowed.start) + (offsets.end - offsets.start) as usize;
        let is_outside = b.gt(start, self.space.index(allowed.end) - len);
        let report = [b.value(pc), base].map(Word::into_dyn);
        b.jump_if(is_outside, self.trap_label(Cause::BadAccess), report);
        let bytes = b.subslice(self.memory, start, b.add(start, len));
        let at = len - (offsets.end - access.offset) as usize;
        self.checked.push(Checked { first: access, offsets, bytes, len });
        (bytes, at)
    }

    /// The guard lies within the range of stores, so a new frame has a check of its own. The first of
    /// `steps` has lowered `sp`, which makes a frame only if the rest store through it.
    pub fn check_stack(&mut self, b: &mut Builder<'f>, sp: Word<'f>, steps: &[Step]) {
        let rest = steps[1..].iter().map(|step| step.inst);
        let rest = rest.take_while(|inst| !inst.leaves() && !inst.writes().has(Register::SP));
        let is_push = |it: Access| (it.direction, it.base) == (Direction::Store, Register::SP);
        if rest.filter_map(Inst::access).any(is_push) {
            let guard = self.space.guard();
            let has_overflowed = b.lt(b.sub(sp, guard.start), guard.end - guard.start);
            let report = [b.value(steps[0].pc), sp].map(Word::into_dyn);
            b.jump_if(has_overflowed, self.trap_label(Cause::StackOverflow), report);
        }
    }
}
