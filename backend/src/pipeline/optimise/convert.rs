//! Expands conversions. Every target converts between floats and signed integers. The unsigned
//! conversions are built from those where the target lacks them.

use super::Optimiser;
use super::typed::Typed;
use crate::repr::*;
use idom_builder::{Ty, ir};

impl Optimiser<'_> {
    pub(super) fn convert(&mut self, op: ir::Op, from: Ty, to: Ty, a: Value) -> Value {
        let (width, size) = (Width::of(to), Size::of(to));
        match op {
            ir::Op::SignExtend => {
                let extended = self.sign_extend(Size::of(from), width, a);
                self.zero_extend(size, extended)
            }
            ir::Op::SignedToFloat | ir::Op::UnsignedToFloat
                if self.has_wide
                    && to == Ty::F32
                    && let Some(float) = self.lane_to_float(op, from, a) =>
            {
                float
            }
            ir::Op::SignedToFloat => {
                let wide = self.sign_extend(Size::of(from), Width::I64, a);
                self.full(Op::IntToFloat, width, &[wide])
            }
            ir::Op::UnsignedToFloat => self.unsigned_to_float(width, a),
            ir::Op::FloatToSigned => self.float_to_signed(Width::of(from), size, a),
            ir::Op::FloatToUnsigned => self.float_to_unsigned(Width::of(from), size, a),
            ir::Op::Promote | ir::Op::Demote => self.full(Op::ResizeFloat, width, &[a]),
            ir::Op::SNarrowSat | ir::Op::UNarrowSat | ir::Op::SUNarrowSat => {
                self.narrow_saturating(op, Typed::Word(from, a), to).word()
            }
            _ if from.is_float() => self.full(Op::FloatToBits, Width::of(from), &[a]),
            _ if to.is_float() => self.full(Op::BitsToFloat, width, &[a]),
            _ => a,
        }
    }

    fn unsigned_to_float(&mut self, width: Width, a: Value) -> Value {
        if (self.abilities.has)(Op::UnsignedToFloat, width) {
            return self.full(Op::UnsignedToFloat, width, &[a]);
        }
        let small = self.full(Op::IntToFloat, width, &[a]);
        if self.bits(a) < 64 {
            return small;
        }
        // Halve it, keeping the lost bit so that it still rounds the right way.
        let half = self.with_constant(Op::Shift(Shift::Right), Width::I64, a, 1);
        let lost = self.with_constant(Op::And, Width::I64, a, 1);
        let half = self.binary(Op::Or, Width::I64, half, lost);
        let half = self.full(Op::IntToFloat, width, &[half]);
        let large = self.full(Op::FloatAdd, width, &[half, half]);
        let is_large = self.compare_with(Cond::SignedLess, Width::I64, a, 0);
        // A mask would make the common case wait for the rare one.
        self.full(Op::Select, width, &[is_large, large, small])
    }

    fn saturated(&mut self, from: Width, size: Size, a: Value) -> Value {
        self.pure(Op::FloatToInt(size), from, &[a], size.bits())
    }

    fn clamp(&mut self, value: Value, least: i64, most: i64) -> Value {
        let (least, most) = (self.int(least as u64), self.int(most as u64));
        let value = self.extreme(Cond::SignedGreater, Width::I64, value, least);
        self.extreme(Cond::SignedLess, Width::I64, value, most)
    }

    fn float_to_signed(&mut self, from: Width, size: Size, a: Value) -> Value {
        if size >= Size::B32 {
            return self.saturated(from, size, a);
        }
        let (wide, most) = (self.saturated(from, Size::B64, a), (size.mask() / 2) as i64);
        let clamped = self.clamp(wide, -most - 1, most);
        self.zero_extend(size, clamped)
    }

    fn float_to_unsigned(&mut self, from: Width, size: Size, a: Value) -> Value {
        const TOP_BIT: u64 = 1 << 63;
        if size >= Size::B32 && (self.abilities.has)(Op::FloatToUnsigned(size), from) {
            return self.pure(Op::FloatToUnsigned(size), from, &[a], size.bits());
        }
        let wide = self.saturated(from, Size::B64, a);
        if size < Size::B64 {
            let clamped = self.clamp(wide, 0, size.mask() as i64);
            return self.zero_extend(size, clamped);
        }
        let zero = self.int(0);
        let small = self.extreme(Cond::SignedGreater, Width::I64, wide, zero);
        let (single, double) = ((TOP_BIT as f32).to_bits().into(), (TOP_BIT as f64).to_bits());
        let threshold = self.constant(from, if from == Width::F32 { single } else { double });
        let excess = self.full(Op::FloatSub, from, &[a, threshold]);
        let excess = self.saturated(from, Size::B64, excess);
        let large = self.with_constant(Op::Xor, Width::I64, excess, TOP_BIT);
        let is_large = self.pure(Op::FloatCompare(FloatCond::GreaterEq), from, &[a, threshold], 1);
        self.select(Width::I64, is_large, large, small)
    }
}
