//! What is particular to vectors and masks: their making, their indices, and slices read as them.

use super::super::operations::{NUMBERS, Operation, lane_count, vector};
use super::super::shuffles::{SHAPE_COUNT, indices};
use super::body::{Body, Value};
use super::raw::LARGEST_ACCESS;
use idom::{Const, Layout, Op, Ty};

impl<'f> Body<'f, '_, '_> {
    /// A mask, or a vector that no region holds, of which the optimiser knows nothing.
    pub fn unknown_vector(&mut self, ty: Ty) -> Value<'f> {
        let lanes = lane_count(ty);
        if !ty.is_mask() {
            let half = vector(ty.lane(), lanes / 2);
            let (low, high) = (self.load_any(half), self.load_any(half));
            return self.b.apply(Op::Shuffle, [low, high, self.ascending(Ty::I8, lanes)]);
        }
        let compared = vector(self.dice.pick(&NUMBERS), lanes);
        if compared.size() > Some(LARGEST_ACCESS) || self.dice.one_in(4) {
            let bits = self.load_any(Ty::I64);
            return self.b.convert(Op::FromBitmask, bits, ty);
        }
        let op = if compared.lane().is_float() { Op::FLt } else { Op::SLt };
        let operands = [self.load_any(compared), self.operand(compared).value];
        self.b.apply(op, operands)
    }

    /// A word that depends on every lane and its place.
    pub fn vector_hash(&self, value: Value<'f>) -> Value<'f> {
        let Some(size) = value.ty().size() else {
            return self.b.convert(Op::ToBitmask, value, Ty::I64);
        };
        let bits = match size {
            2 => Ty::I16,
            4 => Ty::I32,
            8 => Ty::I64,
            _ => vector(Ty::I64, size as usize / 8),
        };
        let value =
            if value.ty() == bits { value } else { self.b.convert(Op::Bitcast, value, bits) };
        let Some(lanes) = bits.lanes() else { return self.word(value) };
        let turned = self.b.apply(Op::RotateLeft, [value, self.ascending(Ty::I64, lanes)]);
        self.b.apply(Op::ReduceSum, [turned])
    }

    fn ascending(&self, lane: Ty, lanes: usize) -> Value<'f> {
        let lanes = (0..lanes as u128).map(|at| Const::from_bits(lane, at).unwrap());
        self.b.vector_dyn(&Vec::from_iter(lanes))
    }

    /// Something like `index` for `operation`, which is mostly in range, and often a constant.
    pub fn lane_index(&mut self, operation: &Operation, index: Value<'f>) -> Value<'f> {
        let last = lane_count(operation.operands[0]) - 1;
        match (operation.op, self.dice.below(4)) {
            (Op::Swizzle | Op::Shuffle, 0..3) => {
                let (shape, is_varied) = (self.dice.below(SHAPE_COUNT), self.dice.one_in(4));
                self.b.vector_dyn(&indices(operation, shape, is_varied, &mut self.dice.rng()))
            }
            (Op::Swizzle | Op::Shuffle | Op::Gather, _) => {
                let kept = self.dice.pick(&[2 * last as u64 + 1, 7, 63, u64::MAX]);
                self.with(Op::And, index, kept)
            }
            _ if self.takes_risk() => index,
            (_, 0) => self.with(Op::And, index, last as u64),
            _ => {
                let lane = self.dice.range(0..=last);
                self.int(Ty::I64, lane as u64)
            }
        }
    }

    /// Whether any or all lanes of a mask hold, in one of the ways to ask that.
    pub fn mask_condition(&mut self, mask: Value<'f>) -> Value<'f> {
        if self.dice.one_in(3) {
            let all = u64::MAX >> (64 - lane_count(mask.ty()));
            let (op, bits) = (self.dice.pick(&[Op::Ne, Op::Eq]), self.dice.pick(&[0, all]));
            return self.with(op, self.b.convert(Op::ToBitmask, mask, Ty::I64), bits);
        }
        self.b.apply(self.dice.pick(&[Op::ReduceOr, Op::ReduceAnd]), [mask])
    }

    pub fn shuffle(&mut self) {
        let Some(ty) = self.style.vector_ty(self.dice) else { return };
        let lanes = lane_count(ty);
        let counts = [lanes, lanes, (lanes / 2).max(2), (lanes * 2).min(64)];
        let (op, count) = (self.dice.pick(&[Op::Shuffle, Op::Swizzle]), self.dice.pick(&counts));
        let count = if self.style.allows(vector(ty.lane(), count)) { count } else { lanes };
        let is_wanted = |it: &Operation| it.op == op && it.result.lanes() == Some(count);
        if let Some(operation) = self.operation_on(ty, is_wanted) {
            self.apply_to_any(operation);
        }
    }

    /// Reads or writes part of a slice as a vector, or gathers from it.
    pub fn vector_access(&mut self) {
        let Some(ty) = self.style.vector_ty(self.dice).filter(|ty| !ty.is_mask()) else { return };
        let (element, lanes) = (Layout::scalar(ty.lane()).unwrap(), lane_count(ty));
        if self.dice.one_in(4) {
            let is_wanted = |it: &Operation| it.result == ty;
            let gather = self.operation_on(Ty::Slice(element), is_wanted);
            return gather.into_iter().for_each(|gather| _ = self.apply_to_any(gather));
        }
        let found = self.find(|it| it.is_slice() && it.pointee() == Some(element));
        let Some(slice) = found.filter(|_| !self.dice.one_in(3)).map(|known| known.value) else {
            let array = self.b.array_dyn(element, lanes + 3);
            self.keep(array);
            // Accesses at nearby starts overlap in part.
            for _ in 0..self.dice.range(1..=3) {
                let start = self.at_most(3);
                let rest = self.b.subslice(array, self.word(start).typed().unwrap(), lanes + 3);
                self.access_as_vector(rest, lanes);
            }
            return;
        };
        if self.takes_risk() {
            return self.access_as_vector(slice, lanes);
        }
        self.unless(self.b.lt(self.b.len(slice), lanes), |body| {
            body.access_as_vector(slice, lanes)
        });
    }

    fn access_as_vector(&mut self, slice: Value<'f>, lanes: usize) {
        let reference = self.b.as_vector_dyn(slice, lanes);
        self.keep(reference);
        self.access_through(reference);
    }
}
