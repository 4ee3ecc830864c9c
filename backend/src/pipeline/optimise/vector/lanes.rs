//! Vectors to and from their lanes, memory, and the words of a call.

use super::super::Parts;
use super::super::memory::Access;
use super::{Optimiser, Typed, Vector};
use crate::repr::*;
use idom_builder::{Ty, ir};

impl Optimiser<'_> {
    pub(super) fn extract(&mut self, vector: Vector, index: usize) -> Typed {
        let (lane, start) = (vector.lane(), index * vector.lane().bytes());
        let width = Width::of(lane.ty());
        if let Some(bits) = self.constant_lane(vector, index) {
            return Typed::Word(lane.ty(), self.constant(width, bits));
        }
        let block = self.block(vector, start / BLOCK_BYTES);
        let place = self.int((start % BLOCK_BYTES / lane.bytes()) as u64);
        Typed::Word(
            lane.ty(),
            self.pure(Op::Extract(lane), width, &[block, place], lane.size().bits()),
        )
    }

    /// Puts `scalar` in a lane of `block`.
    fn insert(&mut self, lane: Lane, block: Value, index: usize, scalar: Value) -> Value {
        let width = Width::vector(Lane::int(lane.size()), BLOCK_BYTES);
        if let Some((mut bytes, bits)) = self.lir.literal(block).zip(self.lir.constant(scalar)) {
            bytes[index * lane.bytes()..][..lane.bytes()]
                .copy_from_slice(&bits.to_le_bytes()[..lane.bytes()]);
            return self.literal(width, |at| bytes[at]);
        } else if lane.is_float() {
            let (source, from) = match self.lir[scalar] {
                Node { op: Op::Extract(_), args, .. } => (args[0], self.lir[args[1]].imm as usize),
                _ => (self.full(Op::FromScalar, width, &[scalar]), 0),
            };
            let size = lane.bytes();
            let byte =
                |at| if at / size == index { BLOCK_BYTES + from * size + at % size } else { at };
            let control = self.literal(width, |at| byte(at) as u8);
            return self.full(Op::Permute, width, &[control, block, source]);
        } else if index == 0 && self.lir.is_filled_with(block, 0) {
            return self.full(Op::FromScalar, width, &[scalar]);
        }
        let index = self.int(index as u64);
        self.full(Op::Insert, width, &[block, scalar, index])
    }

    /// The vector of the scalars that `make` gives, in order.
    pub(super) fn assemble(
        &mut self,
        lane: Lane,
        lanes: usize,
        mut make: impl FnMut(&mut Self, usize) -> Value,
    ) -> Vector {
        let (per_block, block_width) =
            (BLOCK_BYTES / lane.bytes(), Width::vector(lane, BLOCK_BYTES));
        self.build_from_blocks(lane, lanes, |this, block| {
            let first = make(this, block * per_block);
            let start = this.full(Op::FromScalar, block_width, &[first]);
            (1..per_block.min(lanes)).fold(start, |so_far, index| {
                let scalar = make(this, block * per_block + index);
                this.insert(lane, so_far, index, scalar)
            })
        })
    }

    /// The way of last resort. Traps come in the order of the lanes.
    pub(in super::super) fn lane_by_lane(&mut self, op: ir::Op, a: Vector, b: Typed) -> Typed {
        Typed::Vector(self.assemble(a.lane(), a.lanes, |this, lane| {
            let first = this.extract(a, lane);
            let second = if let Typed::Vector(b) = b { this.extract(b, lane) } else { b };
            this.apply(op, first, second).word()
        }))
    }

    pub(super) fn splat(&mut self, lane: Lane, lanes: usize, scalar: Value) -> Vector {
        if let Some(bits) = self.lir.constant(scalar) {
            return self.vector_of_bits(lane, lanes, bits);
        }
        let first = self.assemble(lane, 1, |_, _| scalar);
        self.repeat(lane, lanes, |this, width| {
            let (lanes, last) = (lanes.min(width.bytes() / lane.bytes()), lane.bytes() - 1);
            let part = this.rearrange([first; 2], lane, lanes, |at| Some((0, at & last)));
            this.part(part, 0)
        })
    }

    /// The integer that is in every lane, if that is plain to see.
    pub(super) fn splatted(&self, vector: Vector) -> Option<Value> {
        let parts = &self.tables.registers[vector.parts];
        let node = self.lir[parts[0]];
        let is_splat = (node.op, node.width) == (Op::Splat, vector.width)
            && parts.iter().all(|&it| it == parts[0]);
        let block =
            self.lir.nodes.get(node.args[0]).filter(|it| is_splat && it.op == Op::FromScalar)?;
        Some(block.args[0]).filter(|&scalar| self.lir[scalar].class() == Class::Int)
    }

    /// The vector or mask of type `ty` with `scalar` in every lane.
    pub(in super::super) fn splat_as(&mut self, ty: Ty, scalar: Value) -> Vector {
        let lanes = ty.lanes().unwrap_or(0);
        if !ty.is_mask() {
            return self.splat(Lane::of(ty.lane()), lanes, scalar);
        }
        let lane = self.default_mask_lane(lanes);
        let filled = self.mask_lane(lane, scalar);
        self.splat(lane, lanes, filled).as_mask()
    }

    /// How a mask with this lane holds the `bool` `value`.
    fn mask_lane(&mut self, lane: Lane, value: Value) -> Value {
        self.unary(ir::Op::Neg, Typed::Word(lane.ty(), value)).word()
    }

    /// Traps unless `index` is that of a lane, and gives it if it is a constant.
    fn check_lane(&mut self, vector: Vector, index: Value) -> Option<usize> {
        let lanes = self.int(vector.lanes as u64);
        self.check_bounds(Cond::UnsignedGreaterEq, index, lanes);
        self.lir.constant(index).map(|index| index as usize % vector.lanes)
    }

    pub(in super::super) fn extract_checked(&mut self, vector: Vector, index: Value) -> Typed {
        let (lane, constant) = (vector.lane(), self.check_lane(vector, index));
        if vector.is_mask {
            let bits = self.bitmask(vector);
            let shifted = self.binary(Op::Shift(Shift::Right), Width::I64, bits, index);
            return Typed::Word(Ty::Bool, self.with_constant(Op::And, Width::I32, shifted, 1));
        }
        constant.map(|index| self.extract(vector, index)).unwrap_or_else(|| {
            let start = self.spill(vector, 0);
            Typed::Word(lane.ty(), self.load_now(lane, start, index))
        })
    }

    pub(in super::super) fn insert_checked(
        &mut self,
        vector: Vector,
        index: Value,
        scalar: Value,
    ) -> Typed {
        let lane = vector.lane();
        let scalar = if vector.is_mask { self.mask_lane(lane, scalar) } else { scalar };
        let Some(index) = self.check_lane(vector, index) else {
            let (ints, index) = (vector.as_ints(), self.zero_extend(Size::B8, index));
            let wanted = self.splat(ints.lane(), ints.lanes, index);
            let numbers = self.vector_of_lanes(ints, |number| number as u64);
            let is_wanted = self.apply(ir::Op::Eq, wanted.into(), numbers.into());
            let filled = self.splat(lane, vector.lanes, scalar).like(vector);
            return self.pick(is_wanted, filled.into(), vector.into());
        };
        let per_block = BLOCK_BYTES / lane.bytes();
        let changed = self.build_from_blocks(lane, vector.lanes, |this, at| {
            let block = this.block(vector, at);
            if at == index / per_block {
                this.insert(lane, block, index % per_block, scalar)
            } else {
                block
            }
        });
        changed.like(vector).into()
    }

    /// Stores `vector` at `offset` in the frame's scratch words, and gives its address.
    pub(super) fn spill(&mut self, vector: Vector, offset: usize) -> Value {
        let (start, width) = (self.area(Area::Words, offset as u32), vector.width);
        for index in 0..vector.parts.len() {
            let (part, at) = (self.part(vector, index), (index * width.bytes()) as i32);
            self.append(Node::access(Op::Store(width.size()), width, [start, part], at));
        }
        let end = offset + vector.parts.len() * width.bytes();
        self.lir.areas.words = self.lir.areas.words.max(end as u32);
        start
    }

    /// Loads an element that may be in the scratch words, and so can be neither shared nor moved.
    fn load_now(&mut self, lane: Lane, start: Value, index: Value) -> Value {
        let offset = self.with_constant(Op::Mul, Width::I64, index, lane.bytes() as u64);
        let (address, offset) = match self.lir.constant(offset).map(i32::try_from) {
            Some(Ok(offset)) => (start, offset),
            _ => (self.binary(Op::Add, Width::I64, start, offset), 0),
        };
        self.append(Node::access(Op::Load(lane.size()), Width::of(lane.ty()), [address], offset))
    }

    /// A lane whose index is too large loads the first element and drops it, so there is no branch.
    /// The indices go through the start of the scratch words, which also stand in for an empty slice.
    pub(in super::super) fn gather(
        &mut self,
        [start, len]: Parts,
        indices: Vector,
        fallback: Vector,
    ) -> Vector {
        let (lane, spare) = (Lane::int(fallback.lane().size()), self.area(Area::Words, 0));
        let has_any = self.compare_with(Cond::NotEqual, Width::I64, len, 0);
        let start = self.select(Width::I64, has_any, start, spare);
        let most = self.int(indices.lane().size().mask());
        let last = self.with_constant(Op::Sub, Width::I64, len, 1);
        let last = self.extreme(Cond::UnsignedLess, Width::I64, last, most);
        let has_any = self.mask_lane(indices.lane(), has_any);
        let [last, has_any] =
            [last, has_any].map(|it| self.splat(indices.lane(), indices.lanes, it));
        let is_inside = self.apply(ir::Op::ULe, indices.into(), last.into()).vector();
        let is_inside = self.bitwise(Op::And, is_inside, has_any);
        let indices = self.bitwise(Op::And, indices, is_inside);
        self.spill(indices, 0);
        let loaded = self.assemble(lane, fallback.lanes, |this, at| {
            let at = this.int(at as u64);
            let index = this.load_now(indices.lane(), spare, at);
            this.load_now(lane, start, index)
        });
        self.pick_vector(is_inside.into(), loaded.like(fallback), fallback)
    }

    /// The access of one part, which touches no byte beyond the vector.
    fn part_access(&mut self, access: Access, width: Width, bytes: usize, index: usize) -> Access {
        let size = if bytes < BLOCK_BYTES { Size::at_most(bytes as u32) } else { width.size() };
        let own = if size == Size::B16 { Width::I32 } else { width.with_lane(Lane::I8) };
        self.further(access, index * width.bytes(), own, size)
    }

    pub(in super::super) fn load_vector(
        &mut self,
        ty: Ty,
        access: Access,
        valid_from: Option<BlockId>,
    ) -> Vector {
        let (lane, lanes) = (Lane::of(ty.lane()), ty.lanes().unwrap_or(0));
        self.build(lane, lanes, |this, width, index| {
            let access = this.part_access(access, width, lanes * lane.bytes(), index);
            let loaded = this.load(access, valid_from);
            if access.width.is_vector() {
                loaded
            } else {
                this.full(Op::FromScalar, width, &[loaded])
            }
        })
    }

    /// Loads the `lanes` lanes of `a` from the byte `start` by themselves, if they are some of what
    /// was just loaded. An instruction that widens them can then read memory.
    pub(super) fn load_again(&mut self, a: Vector, start: usize, lanes: usize) -> Option<Vector> {
        let (access, within) =
            (self.fresh_load(self.part(a, start / a.width.bytes()))?, start % a.width.bytes());
        (lanes < a.lanes && within + lanes * a.lane().bytes() <= access.size.bytes() as usize)
            .then_some(())?;
        let access = self.further(access, within, access.width, access.size);
        Some(self.load_vector(Ty::vector(a.lane().ty(), lanes)?, access, None))
    }

    /// Loads `vector` again as a `ty` of the same size, if memory still holds it. This is how safe
    /// code reads a number that is not aligned.
    pub(super) fn load_as_scalar(&mut self, vector: Vector, ty: Ty) -> Option<Value> {
        let part = self.part(vector, 0);
        let node = &self.lir[part];
        let loaded = if node.op == Op::FromScalar { node.args[0] } else { part };
        let access = self.repeatable_load(loaded).filter(|access| access.size == Size::of(ty))?;
        Some(self.load(Access { width: Width::of(ty), ..access }, None))
    }

    pub(in super::super) fn store_vector(&mut self, access: Access, vector: Vector) {
        // The bits of one scalar need no vector register.
        if let Node { op: Op::FromScalar, width, args: [scalar, ..], .. } =
            self.lir[self.part(vector, 0)]
            && width.lane().bytes() == vector.bytes()
            && width.lane().is_float() == self.lir[scalar].width.is_float()
        {
            let (width, size) = (Width::of(width.lane().ty()), width.lane().size());
            return self.store(Access { width, size, ..access }, scalar);
        }
        for index in 0..vector.parts.len() {
            let access = self.part_access(access, vector.width, vector.bytes(), index);
            let part = match access.width.is_vector() {
                true => self.part(vector, index),
                false => self.extract(vector.viewed_as(Lane::I16), 0).word(),
            };
            self.store(access, part);
        }
    }

    /// Adds the words in which `vector` crosses a call to `Tables::words`.
    pub(in super::super) fn gather_vector(&mut self, vector: Vector) {
        let count = if vector.is_mask { 1 } else { vector.bytes().div_ceil(BLOCK_BYTES) };
        for index in 0..count {
            let word =
                if vector.is_mask { self.bitmask(vector) } else { self.block(vector, index) };
            self.tables.words.push(word);
        }
    }

    /// The vector of type `ty` that came in `Tables::words`, from `start` on.
    pub(in super::super) fn bind_vector(&mut self, ty: Ty, start: usize) -> Vector {
        if ty.is_mask() {
            return self.mask_of_bits(ty, self.tables.words[start]);
        }
        let (lane, lanes) = (Lane::of(ty.lane()), ty.lanes().unwrap_or(0));
        self.build_from_blocks(lane, lanes, |this, block| this.tables.words[start + block])
    }

    /// Adds the parts of `vector` to the arguments of an edge.
    pub(in super::super) fn pass_vector(&mut self, vector: Vector) {
        self.lir.lists.extend(self.tables.registers[vector.parts].iter().copied());
    }
}
