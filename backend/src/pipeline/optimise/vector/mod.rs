//! Vector legalisation: fits vectors of any length to the machine's registers.
//!
//! A long vector is split into *parts*, each a whole register. A short one lies at the start of the
//! smallest register, and the lanes after it hold anything. A mask is a vector of integers that are
//! 0 or -1. It keeps the lane width of whatever made it, until a user needs another.
//!
//! | File | Holds |
//! |---|---|
//! | `arithmetic`, `floats`, `convert` | Lane-wise operations, and reductions |
//! | `masks` | Selection, and bitmasks |
//! | `lanes` | Single lanes, memory, and the way into and out of calls |
//! | `shuffle` | Moving lanes, by constant indices and by others |

mod arithmetic;
mod convert;
mod floats;
mod lanes;
mod masks;
mod shuffle;

use super::Optimiser;
use super::typed::Typed;
use crate::repr::*;

/// 64 lanes of 8 bytes, in the smallest registers.
const MAX_PARTS: usize = 32;
/// How many of the latest literals are searched for one to share.
const RECENT_LITERALS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Vector {
    /// That of each part.
    pub width: Width,
    pub lanes: usize,
    pub is_mask: bool,
    /// In `Tables::registers`.
    pub parts: Span<Item>,
}

impl Vector {
    pub fn lane(self) -> Lane {
        self.width.lane()
    }

    fn bytes(self) -> usize {
        self.lanes * self.lane().bytes()
    }

    /// The same bytes as lanes of another type, of which there is at least one.
    fn viewed_as(self, lane: Lane) -> Vector {
        let lanes = self.bytes().div_ceil(lane.bytes());
        Vector { width: self.width.with_lane(lane), lanes, is_mask: false, ..self }
    }

    fn as_ints(self) -> Vector {
        self.viewed_as(Lane::int(self.lane().size()))
    }

    fn as_mask(self) -> Vector {
        Vector { is_mask: true, ..self.as_ints() }
    }

    /// The same bytes, with the type of `model`.
    fn like(self, model: Vector) -> Vector {
        Vector { parts: self.parts, ..model }
    }
}

impl From<Vector> for Typed {
    fn from(vector: Vector) -> Typed {
        Typed::Vector(vector)
    }
}

impl Optimiser<'_> {
    fn part(&self, vector: Vector, index: usize) -> Value {
        self.tables.registers[vector.parts][index]
    }

    /// The width and the number of the parts of a vector.
    pub(super) fn split_into(&self, lane: Lane, lanes: usize) -> (Width, usize) {
        let bytes = (lanes * lane.bytes()).clamp(BLOCK_BYTES, self.abilities.vector_bytes);
        (Width::vector(lane, bytes), (lanes * lane.bytes()).div_ceil(bytes))
    }

    /// The vector whose parts `make` gives, from their width and their index.
    pub(super) fn build(
        &mut self,
        lane: Lane,
        lanes: usize,
        mut make: impl FnMut(&mut Self, Width, usize) -> Value,
    ) -> Vector {
        let ((width, count), mut parts) = (self.split_into(lane, lanes), [Value::NONE; MAX_PARTS]);
        self.lir.vector_bytes = self.lir.vector_bytes.max(width.bytes());
        (0..count).for_each(|index| parts[index] = make(self, width, index));
        let parts = self.tables.registers.extend(parts[..count].iter().copied());
        Vector { width, lanes, is_mask: false, parts }
    }

    /// Combines the parts of vectors of one size, to give another like the first.
    fn zip<const N: usize>(
        &mut self,
        vectors: [Vector; N],
        mut make: impl FnMut(&mut Self, Width, [Value; N]) -> Value,
    ) -> Vector {
        let combine = |this: &mut Self, width, index| {
            let parts = vectors.map(|vector| this.part(vector, index));
            make(this, width, parts)
        };
        self.build(vectors[0].lane(), vectors[0].lanes, combine).like(vectors[0])
    }

    /// `op` on each part, if the machine has it.
    fn native<const N: usize>(&mut self, op: Op, vectors: [Vector; N]) -> Option<Vector> {
        (self.abilities.has)(op, vectors[0].width)
            .then(|| self.zip(vectors, |this, width, parts| this.full(op, width, &parts)))
    }

    fn literal(&mut self, width: Width, byte: impl Fn(usize) -> u8) -> Value {
        let bytes = std::array::from_fn(|at| if at < width.bytes() { byte(at) } else { 0 });
        let literals = &mut self.lir.literals;
        let recent = literals.ids().rev().take(RECENT_LITERALS).find(|&id| literals[id] == bytes);
        let id = recent.unwrap_or_else(|| literals.push(bytes));
        self.unplaced(Node {
            width: width.with_lane(Lane::I8),
            ..Node::naming(Op::Literal, id, [])
        })
    }

    /// Whether `value` plainly has the same eight bytes all through.
    fn is_periodic(&self, value: Value) -> bool {
        let Node { op, width, .. } = self.lir[value];
        op == Op::Splat
            || self
                .lir
                .literal(value)
                .is_some_and(|it| it[8..width.bytes()] == it[..width.bytes() - 8])
    }

    /// A constant. A short one is repeated, so that a uniform one is so in its whole register.
    pub(super) fn vector_of_bytes(
        &mut self,
        lane: Lane,
        lanes: usize,
        byte: impl Fn(usize) -> u8,
    ) -> Vector {
        let last = lanes * lane.bytes() - 1;
        self.build(lane, lanes, |this, width, index| {
            this.literal(width, |at| byte((index * width.bytes() + at) & last))
        })
    }

    /// The vector all of whose parts are the one that `make` gives, from their width.
    fn repeat(
        &mut self,
        lane: Lane,
        lanes: usize,
        make: impl FnOnce(&mut Self, Width) -> Value,
    ) -> Vector {
        let part = make(self, self.split_into(lane, lanes).0);
        self.build(lane, lanes, |_, _, _| part)
    }

    /// The constant that has the low bits of `bits` in each lane.
    pub(super) fn vector_of_bits(&mut self, lane: Lane, lanes: usize, bits: u64) -> Vector {
        let mask = lane.size().mask();
        let word = ((bits & mask) * (u64::MAX / mask)).to_le_bytes();
        self.repeat(lane, lanes, |this, width| this.literal(width, |at| word[at % 8]))
    }

    /// The same, with the type of `model`.
    pub(super) fn uniform_like(&mut self, model: Vector, bits: u64) -> Vector {
        self.vector_of_bits(model.lane(), model.lanes, bits).like(model)
    }

    /// A constant of the same type as `model`.
    pub(super) fn vector_of_lanes(&mut self, model: Vector, lane: impl Fn(usize) -> u64) -> Vector {
        let size = model.lane().bytes();
        let byte = |at: usize| lane(at / size).to_le_bytes()[at % size];
        self.vector_of_bytes(model.lane(), model.lanes, byte).like(model)
    }

    pub(super) fn constant_lane(&self, vector: Vector, lane: usize) -> Option<u64> {
        let (size, bytes) = (vector.lane().bytes(), vector.width.bytes());
        let literal = self.lir.literal(self.part(vector, lane * size / bytes))?;
        let own = literal[lane * size % bytes..][..size].iter();
        Some(own.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// The bits of each lane, if all are constants.
    fn constant_lanes(&self, vector: Vector) -> Option<[u64; 64]> {
        let mut lanes = [0; 64];
        for lane in 0..vector.lanes {
            *lanes.get_mut(lane)? = self.constant_lane(vector, lane)?;
        }
        Some(lanes)
    }
}
