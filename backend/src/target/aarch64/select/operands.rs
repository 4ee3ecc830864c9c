//! The operands of sums and of logical operations: immediates, zeros, shifts and extensions.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64::registers::ZERO;
use crate::target::aarch64::word::*;

/// The most that an extended operand can be shifted by.
const MAX_EXTENDED_SHIFT: u32 = 4;

impl Selector<'_> {
    /// `word` of two registers, either of which may be the zero register. `NONE` stands for that too.
    #[inline(always)]
    pub(super) fn or_zeros(&self, mut word: Word, [mut a, mut b]: [Value; 2]) -> Draft {
        if self.is_zero(a) {
            (word, a) = (word.n(ZERO), Value::NONE);
        }
        if self.is_zero(b) {
            (word, b) = (word.m(ZERO), Value::NONE);
        }
        word.of([a, b])
    }

    pub(super) fn is_zero(&self, value: Value) -> bool {
        self.lir.nodes.get(value).is_none_or(|node| node.op == Op::Const && node.imm == 0)
    }

    /// The operand, the direction and the count of `node`, if it shifts or rotates right by a constant.
    #[inline(always)]
    pub(super) fn constant_shift(&self, node: &Node) -> Option<(Value, Shift, u32)> {
        let Op::Shift(shift) = node.op else { return None };
        let (count, bits) = (self.lir.constant(node.args[1])? as u32, u32::from(node.width.bits()));
        Some(match shift {
            Shift::RotateLeft => (node.args[0], Shift::RotateRight, count.wrapping_neg() % bits),
            _ => (node.args[0], shift, count % bits),
        })
    }

    /// The same for `value`, if an operation of `width` can take over its work.
    #[inline(always)]
    pub(super) fn shifted(&self, width: Width, value: Value) -> Option<(Value, Shift, u32)> {
        let shift = self.constant_shift(&self.lir[value])?;
        self.own(value).filter(|node| node.width == width).map(|_| shift)
    }

    /// The same for an extension. That of a load is better done by the load.
    #[inline(always)]
    pub(super) fn extended(&self, width: Width, value: Value) -> Option<(Value, Sign, Size)> {
        let node = &self.lir[value];
        let (sign, size) = match node.op {
            Op::ZeroExtend(size) => (Sign::Unsigned, size),
            Op::SignExtend(size) if node.width == width => (Sign::Signed, size),
            _ => return None,
        };
        self.own(value).filter(|_| self.foldable_load(node.args[0]).is_none())?;
        Some((node.args[0], sign, size))
    }

    /// Whether `sum` or `logical` can do some of the work of `value`, as their second operand.
    #[inline(always)]
    pub(super) fn folds(&self, value: Value) -> bool {
        use Op::*;
        matches!(self.lir[value].op, Shift(_) | ZeroExtend(_) | SignExtend(_) | Not)
            && self.is_used_once(value)
    }

    /// `word` is an `add` or a `sub`, with or without flags. `a` may be `NONE`, for zero.
    pub(super) fn sum(&self, word: Word, width: Width, a: Value, b: Value) -> Draft {
        let word = word.sized(width);
        if let Some(bits) = self.lir.constant(b) {
            let immediate = word.with_addend(width.size().signed(bits)).filter(|_| a.is_some());
            return immediate.map_or_else(|| self.or_zeros(word, [a, b]), |word| word.of([a]));
        }
        let shifted = self.shifted(width, b).filter(|shifted| shifted.1 != Shift::RotateRight);
        let (inner, count) = match shifted {
            Some((inner, Shift::Left, count @ ..=MAX_EXTENDED_SHIFT)) => (inner, count),
            _ => (b, 0),
        };
        match (self.extended(width, inner), shifted) {
            (Some((b, sign, size)), _) if a.is_some() => {
                word.extended(sign, size, count).of([a, b])
            }
            (_, Some((b, shift, count))) => self.or_zeros(word.shifted(shift, count), [a, b]),
            _ => self.or_zeros(word, [a, b]),
        }
    }

    /// `word` is an `and`, an `ands`, an `orr` or an `eor`.
    pub(super) fn logical(&self, word: Word, mut width: Width, a: Value, b: Value) -> Draft {
        if let Some(mask) = self.bits_of(width, b) {
            if matches!(word, AND | ANDS) && mask >> 32 == 0 && mask != Size::B32.mask() {
                width = Width::I32;
            }
            let immediate = word.with_mask(width, mask);
            return immediate.map_or(word.sized(width).of([a, b]), |word| word.of([a]));
        }
        let (a, b) = if self.folds(a) && !self.folds(b) { (b, a) } else { (a, b) };
        match self.own_as(b, Op::Not, width) {
            Some(not) => self.with_shifted(word.inverting(), width, a, not.args[0]),
            None => self.with_shifted(word, width, a, b),
        }
    }

    pub(super) fn with_shifted(&self, word: Word, width: Width, a: Value, b: Value) -> Draft {
        let (b, shift, count) = self.shifted(width, b).unwrap_or((b, Shift::Left, 0));
        self.or_zeros(word.sized(width).shifted(shift, count), [a, b])
    }

    /// The count by which `a + (a << count)` gives the product `node`, if any.
    pub(super) fn as_shift_and_add(&self, node: &Node) -> Option<u32> {
        let less = self.bits_of(node.width, node.args[1])?.wrapping_sub(1);
        less.is_power_of_two().then(|| less.ilog2())
    }

    /// The `madd` or the like that adds the product `node` to `addend`, which may be `NONE`.
    pub(super) fn product(&self, node: &Node, addend: Value) -> Draft {
        let Node { args: [a, b, _], width, .. } = *node;
        let (word, a, b) = match [a, b].map(|factor| self.extended(width, factor)) {
            [Some((a, sign, Size::B32)), Some((b, same, Size::B32))]
                if sign == same && width == Width::I64 =>
            {
                (if sign == Sign::Signed { SMADDL } else { UMADDL }, a, b)
            }
            _ => (MADD.sized(width), a, b),
        };
        (if addend.is_some() { word } else { word.a(ZERO) }).of([a, b, addend])
    }
}
