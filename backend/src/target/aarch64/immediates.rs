//! The constants that instructions can hold.

use super::neon::{MOVI_BYTES, MOVI_MASKS, MOVI_WORDS, MVNI_WORDS};
use super::word::{FMOV_IMMEDIATE, Word};
use crate::repr::*;

impl Word {
    /// A sum or a difference with `value` in place of its second register, if that fits. Its first
    /// register may then be `sp`. Negating both leaves the flags as they would be.
    pub fn with_addend(self, value: i64) -> Option<Word> {
        let (magnitude, operation) = (value.unsigned_abs(), self.0 ^ u32::from(value < 0) << 30);
        let is_shifted = magnitude >> 12 != 0 && magnitude.is_multiple_of(1 << 12);
        let field = if is_shifted { magnitude >> 12 } else { magnitude };
        let word = Word(operation & 0xe000_0000 | 0x1100_0000).with(22, is_shifted.into());
        (field >> 12 == 0).then(|| word.with(10, field as u32))
    }

    /// A logical operation of `width` with `mask` in place of its second register, if that repeats
    /// one run of ones.
    pub fn with_mask(self, width: Width, mask: u64) -> Option<Word> {
        let mask = if width == Width::I32 { (mask & 0xffff_ffff) * 0x1_0000_0001 } else { mask };
        let starts = Some(mask & !mask.rotate_left(1)).filter(|&starts| starts != 0)?;
        let start = starts.trailing_zeros();
        let rotated = mask.rotate_right(start);
        let (ones, zeros) = (rotated.trailing_ones(), rotated.leading_zeros());
        let period = ones + zeros;
        (period.is_power_of_two() && mask.rotate_right(period) == mask).then(|| {
            let word = Word(self.0 & 0x6000_0000 | 0x1200_0000).sized(width).with(22, period / 64);
            let length = (2 * period).wrapping_neg() | (ones - 1);
            word.with(16, start.wrapping_neg() % period).replacing(10, 6, length)
        })
    }
}

/// One instruction that makes the float with these `bits`, which are not zero.
pub(super) fn float(width: Width, bits: u64) -> Option<Word> {
    // After the sign come a bit, `copies` of its opposite, six free bits and zeros.
    let (copies, zeros) = if width == Width::F32 { (5, 19) } else { (8, 48) };
    let (sign, top) = (bits >> (width.bits() - 1) & 1, bits >> zeros);
    let exponent = top >> 6 & ((2 << copies) - 1);
    let fits = top << zeros == bits && [1 << copies, (1 << copies) - 1].contains(&exponent);
    fits.then(|| FMOV_IMMEDIATE.float(width).with(13, (sign << 7 | top & 0x7f) as u32))
}

/// One instruction that makes a vector with `bits` in each half.
pub(super) fn vector(bits: u64) -> Option<Word> {
    let with_byte = |word: Word, byte: u32| word.with(16, byte >> 5).with(5, byte & 31);
    let bytes = bits.to_le_bytes();
    if bytes.iter().all(|byte| [0, 0xff].contains(byte)) {
        let masks = bytes.iter().rev().fold(0, |masks, &byte| masks << 1 | u32::from(byte & 1));
        return Some(with_byte(MOVI_MASKS, masks));
    } else if bits.rotate_left(8) == bits {
        return Some(with_byte(MOVI_BYTES, bytes[0].into()));
    }
    // A lane of 16 or 32 bits may have one byte that differs from zeros, or from ones.
    let size =
        [Size::B16, Size::B32].into_iter().find(|it| bits.rotate_left(it.bits().into()) == bits)?;
    [(MOVI_WORDS, bits), (MVNI_WORDS, !bits)].into_iter().find_map(|(word, bits)| {
        let lane = (bits & size.mask()) as u32;
        let place = lane.trailing_zeros() / 8;
        let word = word.with(15, (size == Size::B16).into()).with(13, place);
        Some(with_byte(word, u8::try_from(lane >> (8 * place)).ok()?.into()))
    })
}
