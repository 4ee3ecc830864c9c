//! Masks: changing their lane width, selecting by them, and their bits.

use super::{Optimiser, Typed, Vector};
use crate::repr::*;
use idom_builder::{Ty, ir};

impl Optimiser<'_> {
    /// The lane of a mask that no comparison made: the one with which it fills a register.
    pub(super) fn default_mask_lane(&self, lanes: usize) -> Lane {
        Lane::int(Size::at_most((self.abilities.vector_bytes / lanes).max(1) as u32))
    }

    /// The same mask, for use with lanes of the size of `lane`.
    pub(in super::super) fn resize_mask(&mut self, mask: Vector, lane: Lane) -> Vector {
        let (ints, to) = (mask.as_ints(), Lane::int(lane.size()));
        let resized = if to.size() > mask.lane().size() {
            self.cast(ir::Op::SignExtend, ints.into(), to.ty()).vector()
        } else if to == mask.lane() {
            mask
        } else if let Some(lanes) = self.constant_lanes(mask) {
            self.vector_of_bytes(to, mask.lanes, |at| lanes[at / to.bytes()] as u8)
        } else if let Some(packed) = self.pack(Sign::Signed, ints, to) {
            packed
        } else {
            let halved = self.narrow(ints, Lane::ALL[mask.lane() as usize - 1]);
            self.resize_mask(halved, to)
        };
        resized.as_mask()
    }

    /// Gives two masks one lane width: that of the one which is no constant, or else the narrower.
    pub(in super::super) fn unify(&mut self, a: Vector, b: Vector) -> (Vector, Vector) {
        if a.width == b.width && a.parts.len() == b.parts.len() {
            return (a, b);
        }
        let rank = |mask: &Vector| (self.constant_lane(*mask, 0).is_some(), mask.lane().size());
        let lane = std::cmp::min_by_key(a, b, rank).lane();
        (self.resize_mask(a, lane), self.resize_mask(b, lane))
    }

    pub(in super::super) fn pick_vector(&mut self, test: Typed, yes: Vector, no: Vector) -> Vector {
        let (yes, no) = self.unify(yes, no);
        let Typed::Vector(mask) = test else {
            return self
                .zip([yes, no], |this, width, [yes, no]| this.select(width, test.word(), yes, no));
        };
        let mask = self.resize_mask(mask, yes.lane());
        self.zip([yes, no, mask], |this, width, [yes, no, mask]| this.blend(width, mask, yes, no))
    }

    fn blend(&mut self, width: Width, mask: Value, yes: Value, no: Value) -> Value {
        let (mask, yes, no) = self.inverted(mask).map_or((mask, yes, no), |plain| (plain, no, yes));
        let test = self.lir[mask];
        if test.op == Op::FloatMask(FloatCond::Greater)
            && test.width.lane().size() == width.lane().size()
        {
            for (op, pair) in [(Op::Greater, [yes, no]), (Op::Lesser, [no, yes])] {
                if test.args[..2] == pair && (self.abilities.has)(op, test.width) {
                    return self.full(op, test.width, &[yes, no]);
                }
            }
        }
        let is_plain = |value| self.lir.is_filled_with(value, 0);
        if self.lir.is_filled_with(yes, 0xff) {
            return self.logic(Op::Or, width, mask, no);
        } else if !is_plain(yes) && !is_plain(no) && (self.abilities.has)(Op::Blend, width) {
            return self.full(Op::Blend, width, &[mask, yes, no]);
        }
        let ones = self.literal(width, |_| 0xff);
        let inverse = self.logic(Op::Xor, width, mask, ones);
        let (yes, no) =
            (self.logic(Op::And, width, mask, yes), self.logic(Op::And, width, inverse, no));
        self.logic(Op::Or, width, yes, no)
    }

    /// The top bits of the first `lanes` lanes of one part of a mask.
    fn sign_bits(&mut self, lane: Lane, lanes: usize, mut part: Value) -> Value {
        let (inverted, used) = (self.inverted(part), u64::MAX >> (64 - lanes));
        part = inverted.unwrap_or(part);
        let Node { op, width, args, .. } = self.lir[part];
        if op == Op::Mask(Cond::SignedGreater)
            && width.lane() == lane
            && self.lir.is_filled_with(args[0], 0)
        {
            part = args[1];
        }
        let all = self.pure(
            Op::SignBits(lane),
            Width::I32,
            &[part],
            (width.bytes() / lane.bytes()) as u8,
        );
        let bits = self.with_constant(Op::And, Width::I32, all, used);
        self.with_constant(Op::Xor, Width::I32, bits, if inverted.is_some() { used } else { 0 })
    }

    pub(in super::super) fn bitmask(&mut self, mut mask: Vector) -> Value {
        if mask.lane() == Lane::I16 || (mask.lane() == Lane::I32 && mask.parts.len() >= 4) {
            mask = self.resize_mask(mask, Lane::I8);
        }
        let (lanes, mut bits) = (mask.lanes / mask.parts.len(), self.int(0));
        for index in 0..mask.parts.len() {
            let own = self.sign_bits(mask.lane(), lanes, self.part(mask, index));
            let own =
                self.with_constant(Op::Shift(Shift::Left), Width::I64, own, (index * lanes) as u64);
            bits = self.binary(Op::Or, Width::I64, own, bits);
        }
        bits
    }

    /// Each byte of a lane gets the byte of `bits` that holds the lane's bit, and tests that.
    pub(in super::super) fn mask_of_bits(&mut self, ty: Ty, bits: Value) -> Vector {
        let lanes = ty.lanes().unwrap_or(0);
        let lane = self.default_mask_lane(lanes);
        let bit = |at: usize| at / lane.bytes();
        if let Some(bits) = self.lir.constant(bits) {
            return self
                .vector_of_bytes(lane, lanes, |at| 0xff * (bits >> bit(at) & 1) as u8)
                .as_mask();
        }
        let word = self.assemble(Lane::I64, 1, |_, _| bits);
        let spread = self.rearrange([word; 2], lane, lanes, |at| Some((0, bit(at) / 8)));
        let wanted = self.vector_of_bytes(lane, lanes, |at| 1 << (bit(at) % 8));
        let found = self.bitwise(Op::And, spread, wanted);
        self.apply(ir::Op::Eq, found.into(), wanted.into()).vector()
    }

    pub(super) fn reduce_mask(&mut self, op: ir::Op, mask: Vector) -> Value {
        if op == ir::Op::Xor {
            let bits = self.bitmask(mask);
            let count = self.pure(Op::Count(Count::Ones), Width::I64, &[bits], 7);
            return self.with_constant(Op::And, Width::I32, count, 1);
        }
        let (join, first) = (if op == ir::Op::And { Op::And } else { Op::Or }, self.part(mask, 0));
        let joined = (1..mask.parts.len()).fold(first, |joined, index| {
            self.logic(join, mask.width, joined, self.part(mask, index))
        });
        let bytes = mask.bytes().min(mask.width.bytes());
        let bits = self.sign_bits(Lane::I8, bytes, joined);
        let (cond, uniform) = if op == ir::Op::And {
            (Cond::Equal, u64::MAX >> (64 - bytes))
        } else {
            (Cond::NotEqual, 0)
        };
        self.compare_with(cond, Width::I32, bits, uniform)
    }
}
