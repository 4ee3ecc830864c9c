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
}
