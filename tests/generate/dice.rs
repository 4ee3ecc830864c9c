//! Choices drawn from a fuzzer's bytes. Once those run out, every choice is its first option.

use super::operations::{ALL_SCALARS, LANE_COUNTS, NUMBERS, edge_values, lane_count, vector};
use arbitrary::Unstructured;
use fastrand::Rng;
use idom::{Const, Ty};
use std::ops::RangeInclusive;

pub struct Dice<'a>(Unstructured<'a>);

impl<'a> Dice<'a> {
    pub fn new(bytes: &'a [u8]) -> Dice<'a> {
        Dice(Unstructured::new(bytes))
    }

    pub fn bytes_left(&self) -> usize {
        self.0.len()
    }

    pub fn range(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.int_in_range(range).unwrap()
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.range(0..=count - 1)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Up to `most`, but more often up to `usual`.
    pub fn count(&mut self, usual: usize, most: usize) -> usize {
        let limit = if self.one_in(5) { most } else { usual };
        self.range(0..=limit)
    }

    pub fn bits(&mut self) -> u64 {
        self.0.arbitrary().unwrap()
    }

    /// A source of many choices, for one byte.
    pub fn rng(&mut self) -> Rng {
        Rng::with_seed(self.below(256) as u64)
    }

    /// The type of any scalar, vector or mask.
    pub fn plain_ty(&mut self) -> Ty {
        if !self.one_in(3) {
            return self.pick(&ALL_SCALARS);
        }
        let lane = if self.one_in(5) { Ty::Bool } else { self.pick(&NUMBERS) };
        let widest = self.count(2, LANE_COUNTS.len() - 1);
        vector(lane, LANE_COUNTS[widest])
    }

    /// The lanes of a vector, which are often all alike, or one scalar.
    pub fn lanes(&mut self, ty: Ty) -> Vec<Const> {
        let (lane, count) = (ty.lane(), lane_count(ty));
        if count == 1 || !self.one_in(2) {
            return vec![self.scalar(lane); count];
        }
        let mut rng = self.rng();
        let bytes = Vec::from_iter((0..4 * count).map(|_| rng.u8(..)));
        let mut dice = Dice::new(&bytes);
        (0..count).map(|_| dice.scalar(lane)).collect()
    }

    /// A scalar that is often small, near a power of two, or at an edge of its type.
    pub fn scalar(&mut self, ty: Ty) -> Const {
        if ty == Ty::I128 && self.one_in(3) {
            let [high, low] = [(); 2].map(|()| self.scalar(Ty::I64).to_bits());
            return Const::from_bits(ty, high << 64 | low).unwrap();
        }
        let number = match self.below(8) {
            0 | 1 => self.below(10) as i64,
            2 => self.below(256) as i64 - 128,
            3 => (1i64 << self.below(64)).wrapping_add(self.below(3) as i64 - 1),
            4 => return Const::from_bits(ty, self.bits().into()).unwrap(),
            5 => 1 << self.below(8),
            _ => return self.pick(edge_values(ty)),
        };
        match ty {
            Ty::F32 => Const::F32(number as f32 / 2.0),
            Ty::F64 => Const::F64(number as f64 / 2.0),
            _ => Const::from_bits(ty, number as u128).unwrap(),
        }
    }
}
