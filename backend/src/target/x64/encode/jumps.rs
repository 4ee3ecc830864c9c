//! Jumps, padding and references, which are filled in when the rest of a function is written.

use crate::pipeline::emit::put;
use crate::target::Jumps;
use crate::target::x64::{Cond, X64};
use std::hint::select_unpredictable;

const SHORT: u8 = 2;

impl Jumps for X64 {
    type Cond = Cond;

    /// `int3`.
    const FILLER: u8 = 0xcc;

    fn negate(cond: Cond) -> Cond {
        cond.negated()
    }

    fn jump_size(cond: Option<Cond>, span: i32) -> u8 {
        select_unpredictable((-126..=127).contains(&span), SHORT, 5 + u8::from(cond.is_some()))
    }

    fn write_jump(cond: Option<Cond>, size: u8, distance: i32, code: &mut Vec<u8>) {
        let (short, long) =
            cond.map_or((0xeb, 0xe9), |cond| (0x70 + cond as u64, 0x800f + ((cond as u64) << 8)));
        let (opcode, field) = select_unpredictable(size == SHORT, (short, 1), (long, 4));
        let distance = (distance - i32::from(size)).cast_unsigned();
        put(code, opcode | u64::from(distance) << (8 * (size - field)), size.into());
    }

    fn write_padding(mut size: usize, code: &mut Vec<u8>) {
        /// A `nop` of each length from 1 to 8, with its first byte in the lowest place.
        const NOPS: [u64; 8] =
            [0x90, 0x9066, 0x1f0f, 0x401f0f, 0x441f0f, 0x441f0f66, 0x801f0f, 0x841f0f];
        while size > 0 {
            let len = size.min(NOPS.len());
            put(code, NOPS[len - 1], len);
            size -= len;
        }
    }

    /// A reference is the last four bytes of its instruction, and holds the distance from their end.
    fn resolve(code: &mut [u8], offset: u32, target: u32) {
        let distance = target.wrapping_sub(offset + 4);
        code[offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
    }

    /// A byte that does nothing keeps the length, as in a static linker.
    #[cfg(native)]
    fn relax(code: &mut [u8], offset: u32, word: u32, target: isize) {
        const FORMS: [[[u8; 2]; 2]; 2] =
            [[[0xff, 0x15], [0x67, 0xe8]], [[0xff, 0x25], [0x90, 0xe9]]];
        let opcode = code[..offset as usize].last_chunk_mut().expect("an opcode comes first");
        let Some(&[indirect, direct]) = FORMS.iter().find(|forms| forms.contains(opcode)) else {
            return;
        };
        let is_near = i32::try_from(target.wrapping_sub(offset as isize + 4)).is_ok();
        *opcode = if is_near { direct } else { indirect };
        X64::resolve(code, offset, if is_near { target as u32 } else { word });
    }
}

#[cfg(all(test, native))]
mod tests {
    use super::*;

    #[test]
    fn a_call_or_a_jump_is_direct_exactly_while_its_target_is_in_range() {
        let (highest, lowest) = (i32::MAX as isize + 6, i32::MIN as isize + 6);
        for (indirect, filler, direct) in [(0x15, 0x67, 0xe8), (0x25, 0x90, 0xe9)] {
            let mut code = [0xff, indirect, 10, 0, 0, 0];
            for (target, relaxed) in [
                (highest, [filler, direct, 0xff, 0xff, 0xff, 0x7f]),
                (highest + 1, [0xff, indirect, 10, 0, 0, 0]),
                (lowest, [filler, direct, 0, 0, 0, 0x80]),
                (lowest - 1, [0xff, indirect, 10, 0, 0, 0]),
            ] {
                X64::relax(&mut code, 2, 16, target);
                assert_eq!(code, relaxed);
            }
        }
        let mut load = [0x48, 0x8b, 0x15, 9, 0, 0, 0];
        X64::relax(&mut load, 3, 16, 100);
        assert_eq!(load, [0x48, 0x8b, 0x15, 9, 0, 0, 0]);
    }
}
