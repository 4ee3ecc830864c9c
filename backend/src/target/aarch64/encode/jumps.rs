//! Jumps, padding and references, which are filled in when the rest of a function is written.
//!
//! | To reach | `tbz` | `b.cond`, `cbz` | `b` | `adr`, `ldr` |
//! |---|---|---|---|---|
//! | 32 KiB | itself | itself | itself | itself |
//! | 1 MiB | its opposite, over a `b` | itself | itself | itself |
//! | 128 MiB | the same | its opposite, over a `b` | itself | a sum in the scratch registers |
//! | Further | the same | the same | `br` to such a sum | the same |

use crate::repr::*;
use crate::target::Jumps;
use crate::target::aarch64::registers::{SCRATCH, SPARE};
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Aarch64, Short};

const BIT_REACH: i64 = 1 << 15;
const SHORT_REACH: i64 = 1 << 20;
const JUMP_REACH: i64 = 1 << 27;
/// The bytes that make any address from a distance.
const SUM_BYTES: u8 = 16;
/// No jump is longer, so a span and a distance differ by no more.
const LONGEST: i64 = 24;
const PAGE: u32 = 4096;

/// `adrp` counts in pages. Code that is so large that it needs one must start a page, as it does in
/// a mapping of its own.
#[cfg(feature = "object")]
pub(in crate::target::aarch64) fn text_alignment(bytes: usize) -> u64 {
    if bytes as i64 >= SHORT_REACH { PAGE.into() } else { 64 }
}

fn reaches(reach: i64, distance: i64) -> bool {
    (-reach..reach).contains(&distance)
}

fn tests_a_bit(word: Word) -> bool {
    word.0 >> 25 & 1 == 1
}

impl Word {
    /// A `b` or a `bl`.
    fn to(self, distance: i32) -> Word {
        self.replacing(0, 26, (distance >> 2) as u32)
    }

    /// An `adr` with a distance in bytes, or an `adrp` with one in pages.
    fn adding(self, distance: i32) -> Word {
        self.replacing(29, 2, distance as u32).replacing(5, 19, (distance >> 2) as u32)
    }
}

impl Short {
    fn to(self, distance: i32) -> Word {
        let (word, bits) = match self {
            Short::If(cond) => (B_COND.with(0, cond.number()), 19),
            Short::Test(word) => (word, if tests_a_bit(word) { 14 } else { 19 }),
            Short::Load(access, reg) => (access.relative().d(reg), 19),
            Short::Address(reg) => return ADR.d(reg).adding(distance),
        };
        word.replacing(5, bits, (distance >> 2) as u32)
    }
}

fn put(code: &mut Vec<u8>, word: Word) {
    code.extend_from_slice(&word.0.to_le_bytes());
}

/// Puts in `to` the address at `distance` from the start of these instructions.
#[cold]
fn put_sum(code: &mut Vec<u8>, to: Reg, distance: i32) {
    put(code, ADR.d(to));
    put(code, MOVZ.d(SPARE).replacing(5, 16, distance as u32));
    put(code, MOVK.d(SPARE).with(21, 1).with(5, distance as u32 >> 16));
    put(code, ADD.wide().extended(Sign::Signed, Size::B32, 0).d(to).n(to).m(SPARE));
}

fn read(code: &[u8], offset: u32) -> Word {
    Word(u32::from_le_bytes(*code[offset as usize..].first_chunk().expect("it is in the code")))
}

fn write(code: &mut [u8], offset: u32, words: &[Word]) {
    let (places, _) = code[offset as usize..].as_chunks_mut();
    places.iter_mut().zip(words).for_each(|(place, word)| *place = word.0.to_le_bytes());
}

/// Two instructions at `offset` that give `to` the address `target`, or the word there.
fn reference(to: Reg, loads: bool, offset: u32, target: u32) -> [Word; 2] {
    let (distance, load) =
        (target.wrapping_sub(offset) as i32, Access::int(AccessKind::Load, Size::B64));
    if reaches(SHORT_REACH, distance.into()) {
        return [
            (if loads { Short::Load(load, to) } else { Short::Address(to) }).to(distance),
            NOP,
        ];
    }
    let (pages, within) =
        ((target / PAGE).wrapping_sub(offset / PAGE) as i32, (target % PAGE).into());
    let low = if loads { load.at(within) } else { ADD.wide().with_addend(within) };
    [ADRP.d(to).adding(pages), low.expect("a word is aligned").d(to).n(to)]
}

impl Jumps for Aarch64 {
    type Cond = Short;

    /// Four of these are `udf`.
    const FILLER: u8 = 0;

    fn negate(short: Short) -> Short {
        match short {
            Short::If(cond) => Short::If(cond.negated()),
            Short::Test(word) => Short::Test(word.opposite()),
            Short::Address(_) | Short::Load(..) => unreachable!("{short:?} is no jump"),
        }
    }

    #[inline]
    fn jump_size(short: Option<Short>, span: i32) -> u8 {
        let reaches = |reach| reaches(reach - LONGEST, span.into());
        let jump = if reaches(JUMP_REACH) { 4 } else { SUM_BYTES + 4 };
        match short {
            _ if reaches(BIT_REACH) => 4,
            None => jump,
            Some(Short::Test(word)) if tests_a_bit(word) => 4 + jump,
            _ if reaches(SHORT_REACH) => 4,
            Some(Short::If(_) | Short::Test(_)) => 4 + jump,
            Some(Short::Address(_)) => SUM_BYTES,
            Some(Short::Load(..)) => SUM_BYTES + 4,
        }
    }

    fn write_jump(short: Option<Short>, size: u8, distance: i32, code: &mut Vec<u8>) {
        match short {
            _ if size == 4 => put(code, short.map_or(B.to(distance), |short| short.to(distance))),
            None => {
                put_sum(code, SCRATCH, distance);
                put(code, BR.n(SCRATCH));
            }
            Some(Short::Address(reg)) => put_sum(code, reg, distance),
            Some(Short::Load(access, reg)) => {
                put_sum(code, SCRATCH, distance);
                put(code, access.at(0).expect("it takes a zero").d(reg).n(SCRATCH));
            }
            Some(test) => {
                put(code, Aarch64::negate(test).to(size.into()));
                Aarch64::write_jump(None, size - 4, distance - 4, code);
            }
        }
    }

    fn write_padding(size: usize, code: &mut Vec<u8>) {
        (0..size / 4).for_each(|_| put(code, NOP));
    }

    /// A reference is a `b`, a `bl`, or the pair of instructions that `Assembler::address` writes.
    fn resolve(code: &mut [u8], offset: u32, target: u32) {
        let first = read(code, offset);
        if matches!(first, B | BL) {
            let distance = target.wrapping_sub(offset) as i32;
            assert!(reaches(JUMP_REACH, distance.into()), "so much code has far calls");
            return write(code, offset, &[first.to(distance)]);
        }
        let loads = read(code, offset + 4).0 >> 27 & 1 == 1;
        write(code, offset, &reference(Reg(first.0 as u8 % 32), loads, offset, target));
    }

    /// Only a call or a jump loads an address into the scratch register, or starts with a `nop`.
    #[cfg(native)]
    fn relax(code: &mut [u8], offset: u32, word: u32, target: isize) {
        let first = read(code, offset);
        if first != NOP && Reg(first.0 as u8 % 32) != SCRATCH {
            return;
        }
        let last = read(code, offset + 8);
        let links = last == BLR.n(SCRATCH) || last.to(0) == BL;
        let (direct, indirect) = if links { (BL, BLR) } else { (B, BR) };
        let distance = target.wrapping_sub(offset as isize + 8) as i64;
        if reaches(JUMP_REACH, distance) && distance % 4 == 0 {
            return write(code, offset, &[NOP, NOP, direct.to(distance as i32)]);
        }
        let [high, low] = reference(SCRATCH, true, offset, word);
        write(code, offset, &[high, low, indirect.n(SCRATCH)]);
    }
}
