//! Moves the bytes of vectors.
//!
//! Machines move bytes freely only within a block of 16. So a constant shuffle first brings the
//! blocks that each part needs into place, and then permutes within them. Equal steps of different
//! shuffles are shared, as any nodes are.

use super::super::memory::Access;
use super::{Optimiser, Typed, Vector};
use crate::repr::*;
use idom_builder::{Ty, ir};

/// One block of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Block {
    register: Value,
    number: usize,
}

/// What one byte of a result should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Byte {
    Any,
    Zero,
    Of(Block, u8),
}

/// The blocks that some bytes come from, in the order of their first use.
fn sources(bytes: &[Byte]) -> impl Iterator<Item = Block> + Clone {
    let block = |byte: &Byte| if let Byte::Of(block, _) = *byte { Some(block) } else { None };
    let is_first = move |&(at, byte): &(usize, &Byte)| {
        block(byte).is_some() && !bytes[..at].iter().rev().any(|it| block(it) == block(byte))
    };
    bytes.iter().enumerate().filter(is_first).filter_map(move |(_, byte)| block(byte))
}

/// The control byte that takes `byte` from one of `pair`, or else gives zero.
fn control(byte: Byte, pair: [Option<Block>; 2]) -> u8 {
    match byte {
        Byte::Any => ANY_BYTE,
        Byte::Of(block, at) if Some(block) == pair[0] => at,
        Byte::Of(block, at) if Some(block) == pair[1] => at + BLOCK_BYTES as u8,
        _ => ZERO_BYTE,
    }
}

impl Optimiser<'_> {
    /// Where a block of `register` was made, if it was only moved since.
    fn origin_of(&self, register: Value, number: usize) -> Block {
        let Node { op, args, .. } = self.lir[register];
        let constant = |at: usize| self.lir[args[at]].imm as usize;
        match op {
            Op::Block => Block { register: args[0], number: constant(1) },
            Op::Blocks => Block { register: args[number], number: constant(2) >> number & 1 },
            _ => Block { register, number },
        }
    }

    fn block_of(&self, vector: Vector, index: usize) -> Block {
        let per_part = vector.width.bytes() / BLOCK_BYTES;
        self.origin_of(self.part(vector, index / per_part), index % per_part)
    }

    /// Block number `index` of `vector`, in a register of its own.
    pub(super) fn block(&mut self, vector: Vector, index: usize) -> Value {
        self.place_blocks(&[self.block_of(vector, index)])
    }

    /// A register that holds just these blocks, of which there is one or two.
    fn place_blocks(&mut self, blocks: &[Block]) -> Value {
        let (width, first) = (Width::vector(Lane::I8, blocks.len() * BLOCK_BYTES), blocks[0]);
        let is_in_place = |(number, block): (usize, &Block)| *block == Block { number, ..first };
        if self.lir[first.register].width.bytes() == width.bytes()
            && blocks.iter().enumerate().all(is_in_place)
        {
            return first.register;
        }
        let literal = |block: &Block| {
            self.lir
                .literal(block.register)
                .map(|bytes| bytes.as_chunks::<BLOCK_BYTES>().0[block.number])
        };
        if let Some(halves) = literal(&first).zip(literal(&blocks[blocks.len() - 1])) {
            return self
                .literal(width, |at| <[_; 2]>::from(halves)[at / BLOCK_BYTES][at % BLOCK_BYTES]);
        }
        if let [low, high] = blocks
            && let Some((low, high)) =
                self.fresh_load(low.register).zip(self.fresh_load(high.register))
            && (low.size, high.size, low.address) == (Size::B128, Size::B128, high.address)
            && high.offset.checked_sub(low.offset) == Some(BLOCK_BYTES as i32)
        {
            let width = Width::vector(low.width.lane(), width.bytes());
            return self.load(Access { width, size: Size::B256, ..low }, None);
        }
        let numbers =
            self.int(blocks.iter().rev().fold(0, |bits, block| bits << 1 | block.number as u64));
        match blocks {
            [low, high] => self.full(Op::Blocks, width, &[low.register, high.register, numbers]),
            _ => self.full(Op::Block, width, &[first.register, numbers]),
        }
    }

    /// The vector of the blocks that `make` gives, in order.
    pub(super) fn build_from_blocks(
        &mut self,
        lane: Lane,
        lanes: usize,
        mut make: impl FnMut(&mut Self, usize) -> Value,
    ) -> Vector {
        self.build(lane, lanes, |this, width, index| {
            if width.bytes() == BLOCK_BYTES {
                return make(this, index);
            }
            let blocks = [make(this, 2 * index), make(this, 2 * index + 1)];
            this.join(blocks)
        })
    }

    /// One register from two that hold a block each.
    pub(super) fn join(&mut self, blocks: [Value; 2]) -> Value {
        self.place_blocks(&blocks.map(|block| self.origin_of(block, 0)))
    }

    /// The vector each of whose bytes is zero, or is the byte of one of `vectors` that `from` names.
    pub(super) fn rearrange(
        &mut self,
        vectors: [Vector; 2],
        lane: Lane,
        lanes: usize,
        from: impl Fn(usize) -> Option<(usize, usize)>,
    ) -> Vector {
        self.build(lane, lanes, |this, width, index| {
            let byte = |at| match Some(index * width.bytes() + at)
                .filter(|&at| at < lanes * lane.bytes())
                .map(&from)
            {
                None => Byte::Any,
                Some(None) => Byte::Zero,
                Some(Some((which, at))) => {
                    let block = this.block_of(vectors[which], at / BLOCK_BYTES);
                    if this.lir.is_filled_with(block.register, 0) {
                        Byte::Zero
                    } else {
                        Byte::Of(block, (at % BLOCK_BYTES) as u8)
                    }
                }
            };
            let bytes: [Byte; MAX_VECTOR_BYTES] =
                std::array::from_fn(|at| if at < width.bytes() { byte(at) } else { Byte::Any });
            this.permute(width, &bytes[..width.bytes()])
        })
    }

    /// The `lanes` lanes of `a` from the byte `start`. If that starts a block, no byte has to move.
    pub(super) fn section(&mut self, a: Vector, start: usize, lanes: usize) -> Vector {
        if !start.is_multiple_of(BLOCK_BYTES) {
            return self.rearrange([a, a], a.lane(), lanes, |at| Some((0, start + at)));
        }
        self.build(a.lane(), lanes, |this, width, index| {
            let start = start + index * width.bytes();
            match width.bytes() == a.width.bytes() {
                true => this.part(a, start / width.bytes()),
                false => this.block(a, start / BLOCK_BYTES),
            }
        })
    }

    /// Rearranges the bytes of one register with two blocks.
    pub(super) fn permute_part(&mut self, register: Value, from: impl Fn(usize) -> usize) -> Value {
        let byte = |at| {
            Byte::Of(
                Block { register, number: from(at) / BLOCK_BYTES },
                (from(at) % BLOCK_BYTES) as u8,
            )
        };
        self.permute(Width::I8x32, &std::array::from_fn::<_, MAX_VECTOR_BYTES, _>(byte))
    }

    fn permute(&mut self, width: Width, bytes: &[Byte]) -> Value {
        if let Some(splat) = self.as_splat(width, bytes) {
            return splat;
        }
        let Some((low, high)) =
            bytes.split_at_checked(BLOCK_BYTES).filter(|halves| !halves.1.is_empty())
        else {
            return self.permute_blocks(&[bytes]);
        };
        if let Some(permuted) = self.as_lane_permutation(bytes) {
            return permuted;
        }
        let is_native = |bytes, number| {
            sources(bytes).all(|block| block.number == number && self.is_double(block))
        };
        let pattern = |bytes| {
            let place = move |block| sources(bytes).position(|source| source == block);
            bytes.iter().map(move |byte: &Byte| {
                if let Byte::Of(block, at) = *byte { place(block).zip(Some(at)) } else { None }
            })
        };
        let is_simple = sources(low).count().max(sources(high).count()) < 2;
        if is_simple || (is_native(low, 0) && is_native(high, 1)) || pattern(low).eq(pattern(high))
        {
            return self.permute_blocks(&[low, high]);
        }
        // Each half is made apart. Doing that on whole registers lets the other halves' users share it.
        let blocks = [low, high].map(|bytes| {
            let number = sources(bytes).next().map_or(0, |block| block.number);
            if !sources(bytes).all(|block| block.number == number && self.is_double(block)) {
                let register = self.permute_blocks(&[bytes]);
                return self.origin_of(register, 0);
            }
            let [low, high]: [[Byte; BLOCK_BYTES]; 2] = [0, 1].map(|number| {
                std::array::from_fn(|at| match bytes[at] {
                    Byte::Of(block, at) => Byte::Of(Block { number, ..block }, at),
                    other => other,
                })
            });
            let register = self.permute_blocks(&[&low, &high]);
            self.origin_of(register, number)
        });
        self.place_blocks(&blocks)
    }

    fn is_double(&self, block: Block) -> bool {
        self.lir[block.register].width.bytes() > BLOCK_BYTES
    }

    fn as_splat(&mut self, width: Width, bytes: &[Byte]) -> Option<Value> {
        let (block, size) = (sources(bytes).next()?, width.lane().bytes());
        let is_first_lane = |(at, &byte): (usize, &Byte)| {
            byte == Byte::Any || byte == Byte::Of(block, (at % size) as u8)
        };
        let is_splat = bytes[size] != Byte::Any && bytes.iter().enumerate().all(is_first_lane);
        (is_splat && (self.abilities.has)(Op::Splat, width)).then(|| {
            let block = self.place_blocks(&[block]);
            self.full(Op::Splat, width, &[block])
        })
    }

    /// One step does it if whole 32-bit lanes of one register move between its blocks.
    fn as_lane_permutation(&mut self, bytes: &[Byte]) -> Option<Value> {
        let register = sources(bytes).next().filter(|&block| self.is_double(block))?.register;
        let mut indices = [0; 8];
        for (index, lane) in indices.iter_mut().zip(bytes.chunks(4)) {
            let Byte::Of(block, start) = lane[0] else { return None };
            let is_whole = start % 4 == 0
                && (1..4).all(|at| lane[usize::from(at)] == Byte::Of(block, start + at));
            *index = (is_whole && block.register == register)
                .then_some(4 * block.number as u8 + start / 4)?;
        }
        let crosses = indices.iter().zip(0..).any(|(index, at)| index / 4 != at / 4);
        (crosses && (self.abilities.has)(Op::PermuteLanes, Width::I32x8)).then(|| {
            let indices =
                self.literal(Width::I32x8, |at| if at % 4 == 0 { indices[at / 4] } else { 0 });
            self.full(Op::PermuteLanes, Width::I32x8, &[register, indices])
        })
    }

    /// Makes a register with a block for each of `halves`, taking two of their sources at a time.
    fn permute_blocks(&mut self, halves: &[&[Byte]]) -> Value {
        let (width, last) = (Width::vector(Lane::I8, halves.len() * BLOCK_BYTES), halves.len() - 1);
        let mut lists = [[None; BLOCK_BYTES]; 2];
        for (list, bytes) in lists.iter_mut().zip(halves) {
            list.iter_mut().zip(sources(bytes)).for_each(|(place, block)| *place = Some(block));
        }
        // The blocks of one register should be taken at the same step.
        let partner = |block: Option<Block>| {
            block.filter(|it| it.number == 0).map(|it| Block { number: 1, ..it })
        };
        if lists[1][1].is_some()
            && lists[1][1] == partner(lists[0][0])
            && lists[1][0].is_some_and(|it| it.number == 1)
        {
            lists[1].swap(0, 1);
        }
        let mut result = self.literal(width, |_| 0);
        for step in (0..BLOCK_BYTES)
            .step_by(2)
            .take_while(|&step| lists[0][step].or(lists[1][step]).is_some())
        {
            let [first, second] = [step, step + 1].map(|at| {
                let some = lists[0][at].or(lists[1][at])?;
                let spare =
                    |number| if self.is_double(some) { Block { number, ..some } } else { some };
                let blocks = [0, 1].map(|half| lists[half][at].unwrap_or_else(|| spare(half)));
                Some(self.place_blocks(&blocks[..=last]))
            });
            let byte = |at: usize| {
                let half = at / BLOCK_BYTES;
                control(halves[half][at % BLOCK_BYTES], [lists[half][step], lists[half][step + 1]])
            };
            let is_identity = (0..width.bytes())
                .all(|at| [ANY_BYTE, (at % BLOCK_BYTES) as u8].contains(&byte(at)));
            let mut own = first.unwrap_or(result);
            if !is_identity {
                let control = self.literal(width, byte);
                own = self.full(Op::Permute, width, &[control, own, second.unwrap_or(Value::NONE)]);
            }
            result = self.logic(Op::Or, width, result, own);
        }
        result
    }

    /// The lanes of `a`, and then of any `b`, that `indices` names.
    pub(in super::super) fn shuffle(
        &mut self,
        a: Vector,
        b: Option<Vector>,
        indices: Vector,
    ) -> Typed {
        let (first, second) = self.unify(a, b.unwrap_or(a));
        let (size, count) = (first.lane().bytes(), a.lanes << usize::from(b.is_some()));
        let result = if let Some(lanes) = self.constant_lanes(indices) {
            self.rearrange([first, second], first.lane(), indices.lanes, |at| {
                let index =
                    usize::try_from(lanes[at / size]).ok().filter(|&index| index < count)?;
                Some((index / a.lanes, index % a.lanes * size + at % size))
            })
        } else if b.is_some() {
            let rest = self.by(ir::Op::Sub, indices.into(), a.lanes as u128).vector();
            let (first, second) = (self.swizzle(first, indices), self.swizzle(second, rest));
            self.bitwise(Op::Or, first, second)
        } else {
            self.swizzle(a, indices)
        };
        Vector { is_mask: a.is_mask, ..result }.into()
    }

    /// A shuffle whose indices are known only at run time.
    fn swizzle(&mut self, mut a: Vector, indices: Vector) -> Vector {
        if a.is_mask {
            a = self.resize_mask(a, Lane::I8);
        }
        if a.lane() == Lane::I8 {
            let is_narrow = indices.lane() == Lane::I8;
            let bytes = if is_narrow {
                indices
            } else {
                self.cast(ir::Op::UNarrowSat, indices.into(), Ty::I8).vector()
            };
            return self.look_up(a, bytes);
        }
        let fits = a.bytes() == a.width.bytes()
            && (indices.lanes, indices.lane()) == (a.lanes, a.as_ints().lane());
        if fits && let Some(permuted) = self.native(Op::PermuteLanes, [a, indices]) {
            let is_inside = self.by(ir::Op::ULe, indices.into(), a.lanes as u128 - 1);
            return self.bitwise(Op::And, permuted, is_inside.vector());
        }
        let zeros = self.vector_of_bytes(a.lane(), indices.lanes, |_| 0);
        let table = [self.spill(a, indices.bytes().max(BLOCK_BYTES)), self.int(a.lanes as u64)];
        self.gather(table, indices, zeros)
    }

    /// A number that no byte of `register` is above.
    fn byte_limit(&self, register: Value) -> u8 {
        let node = &self.lir[register];
        let mask = (node.op == Op::And).then(|| self.lir.literal(node.args[1])).flatten();
        mask.and_then(|bytes| bytes.into_iter().max()).unwrap_or(u8::MAX)
    }

    /// Looks each index up in each block of `table`. All but its own block give zero.
    fn look_up(&mut self, table: Vector, indices: Vector) -> Vector {
        let padded = |at| Some((0, at)).filter(|_| at < table.lanes);
        let table = self.rearrange([table; 2], Lane::I8, table.lanes.max(BLOCK_BYTES), padded);
        self.zip([indices], |this, width, [indices]| {
            let (limit, mut found) =
                (usize::from(this.byte_limit(indices)), this.literal(width, |_| 0));
            for start in (0..table.lanes.min(limit + 1)).step_by(BLOCK_BYTES) {
                let block = this.block_of(table, start / BLOCK_BYTES);
                let (blocks, mut own) =
                    (this.place_blocks(&[block; 2][..width.bytes() / BLOCK_BYTES]), indices);
                if start > 0 {
                    let start = this.literal(width, |_| start as u8);
                    own = this.full(Op::Sub, width, &[own, start]);
                }
                let is_direct = (this.abilities.has)(Op::LookupOrZero, width);
                if limit >= BLOCK_BYTES && !is_direct {
                    let bias = this.literal(width, |_| ZERO_BYTE - BLOCK_BYTES as u8);
                    own = this.full(Op::AddSaturating(Sign::Unsigned), width, &[own, bias]);
                }
                let op = if is_direct { Op::LookupOrZero } else { Op::Lookup };
                let bytes = this.full(op, width, &[blocks, own]);
                found = this.logic(Op::Or, width, found, bytes);
            }
            found
        })
    }
}
