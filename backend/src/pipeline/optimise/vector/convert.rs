//! Conversions of vectors. The number of lanes stays, so the number of parts may change.

use super::floats::float_bits;
use super::{Optimiser, Typed, Vector};
use crate::repr::*;
use idom_builder::Ty;
use idom_builder::ir::Op::{self as Conversion, *};

const TWO_TO_THE_31: f64 = (1u32 << 31) as f64;

/// How many pairs of nodes `by_blocks` may visit for one part.
const MAX_REDONE: u32 = 64;

/// Where byte `at` lies in a register whose two blocks take turns, in runs of `run` bytes.
fn in_order(run: usize, at: usize) -> usize {
    at / run % 2 * BLOCK_BYTES + at / (2 * run) * run + at % run
}

impl Optimiser<'_> {
    /// It gives `None` where an integer has to be clamped first.
    pub(in super::super) fn cast_vector(
        &mut self,
        op: Conversion,
        a: Vector,
        to: Lane,
    ) -> Option<Typed> {
        let from = a.lane().size();
        Some(Typed::Vector(match op {
            ZeroExtend if a.is_mask => {
                let ints = self.resize_mask(a, to).as_ints();
                return Some(self.by(And, ints.into(), 1));
            }
            ZeroExtend => self.widen(Op::ZeroExtend(from), a, to),
            SignExtend => self.widen(Op::SignExtend(from), a, to),
            Promote => self.widen(Op::ResizeFloat, a, to),
            Demote => self.halve_doubles(Op::ResizeFloat, a, to),
            Narrow => self.narrow(a, to),
            SNarrowSat => self.pack(Sign::Signed, a, to)?,
            SUNarrowSat => self.pack(Sign::Unsigned, a, to)?,
            UNarrowSat => return None,
            _ if let Some(converted) = self.convert_directly(op, a, to) => return Some(converted),
            _ if a.lane() == Lane::I64 || to == Lane::I64 => {
                self.assemble(to, a.lanes, |this, lane| {
                    let scalar = this.extract(a, lane);
                    this.cast(op, scalar, to.ty()).word()
                })
            }
            SignedToFloat | UnsignedToFloat => return Some(self.ints_to_floats(op, a, to)),
            _ => return Some(self.floats_to_ints(op, a, to)),
        }))
    }

    /// Converts between integers and floats at the larger of their sizes, if the machine can.
    fn convert_directly(&mut self, op: Conversion, a: Vector, to: Lane) -> Option<Typed> {
        let (sign, extend, narrow) = match op {
            SignedToFloat | FloatToSigned => (Sign::Signed, SignExtend, SNarrowSat),
            _ => (Sign::Unsigned, ZeroExtend, UNarrowSat),
        };
        let (node, lane, widen) = match to.is_float() {
            true => (Op::LanesToFloats(sign), to, extend),
            false => (Op::LanesToInts(sign), Lane::int(to.size().max(a.lane().size())), Promote),
        };
        // Going through a larger float would round twice.
        if lane.size() < a.lane().size() || !(self.abilities.has)(node, a.width.with_lane(lane)) {
            return None;
        }
        let wide = if to.is_float() { lane.size().int_type() } else { Ty::F64 };
        let a = if lane.size() > a.lane().size() {
            self.cast(widen, a.into(), wide).vector()
        } else {
            a
        };
        let converted = self.native(node, [a.viewed_as(lane)])?.into();
        Some(if lane == to { converted } else { self.cast(narrow, converted, to.ty()) })
    }

    /// `op` takes the lanes for each part of the result from the start of a block.
    fn widen(&mut self, op: Op, a: Vector, to: Lane) -> Vector {
        if let (Op::ZeroExtend(from) | Op::SignExtend(from), Some(lanes)) =
            (op, self.constant_lanes(a))
        {
            let is_signed = op == Op::SignExtend(from);
            let lane =
                |at: usize| if is_signed { from.signed(lanes[at]) as u64 } else { lanes[at] };
            return self.vector_of_bytes(to, a.lanes, |at| {
                lane(at / to.bytes()).to_le_bytes()[at % to.bytes()]
            });
        }
        self.build(to, a.lanes, |this, width, index| {
            let lanes = a.lanes.min(width.bytes() / to.bytes());
            let start = index * lanes * a.lane().bytes();
            let own =
                this.load_again(a, start, lanes).unwrap_or_else(|| this.section(a, start, lanes));
            let (block, size) = (this.lir[this.part(own, 0)], a.lane().bytes());
            // One permutation can both move the lanes and fill in their zeros. That would hide from
            // `is_extended` what it looks for in 64-bit lanes.
            if matches!((op, block.op, to), (Op::ZeroExtend(_), Op::Permute, Lane::I16 | Lane::I32))
                && (width.bytes(), block.args[2]) == (BLOCK_BYTES, Value::NONE)
                && let Some(from) = this.lir.literal(block.args[0])
            {
                let control = this.literal(width, |at| match (at / to.bytes(), at % to.bytes()) {
                    (lane, at) if at < size => from[lane * size + at],
                    _ => ZERO_BYTE,
                });
                return this.full(Op::Permute, width, &[control, block.args[1]]);
            }
            this.full(op, width, &[this.part(own, 0)])
        })
    }

    /// `op` turns each part into 32-bit lanes at the start of a block.
    fn halve_doubles(&mut self, op: Op, a: Vector, to: Lane) -> Vector {
        let (width, filled) = (Width::vector(to, BLOCK_BYTES), a.width.bytes() / 2);
        let blocks = Vector { width, ..self.zip([a], |this, _, part| this.full(op, width, &part)) };
        let from = |at| Some((0, at / filled * BLOCK_BYTES + at % filled));
        self.rearrange([blocks; 2], to, a.lanes, from)
    }

    pub(super) fn narrow(&mut self, a: Vector, to: Lane) -> Vector {
        // One shuffle does it for 64-bit lanes, and for a single block.
        let next = if a.bytes() > BLOCK_BYTES && a.lane() == Lane::I64 { Lane::I32 } else { to };
        if a.bytes() > BLOCK_BYTES && a.lane() != Lane::I64 {
            let spare = u64::from(a.lane().size().bits() - to.size().bits());
            let fits = self.tables.registers[a.parts].iter().all(|&part| {
                let Node { op, width, args, .. } = self.lir[part];
                (op, width) == (Op::Shift(Shift::Right), a.width)
                    && self.lir.constant(args[1]) >= Some(spare)
            });
            let low =
                if fits { a } else { self.by(And, a.into(), to.size().mask().into()).vector() };
            if let Some(packed) = self.pack(Sign::Unsigned, low, to) {
                return packed;
            }
        }
        let from = |at| Some((0, at / next.bytes() * a.lane().bytes() + at % next.bytes()));
        let narrower = self.rearrange([a, a], next, a.lanes, from);
        if next == to { narrower } else { self.narrow(narrower, to) }
    }

    /// Saturates signed lanes to `to` and `sign`, halving their width at each step.
    pub(super) fn pack(&mut self, sign: Sign, a: Vector, to: Lane) -> Option<Vector> {
        let lane = Lane::ALL[a.lane() as usize - 1];
        let op = Op::Pack(if lane == to { sign } else { Sign::Signed });
        if !(self.abilities.has)(op, a.width.with_lane(lane)) {
            return None;
        }
        let packed = self.build(lane, a.lanes, |this, width, index| {
            if width.bytes() == BLOCK_BYTES {
                let last = a.bytes().div_ceil(BLOCK_BYTES) - 1;
                let pair = [2 * index, last.min(2 * index + 1)].map(|at| this.block(a, at));
                return this.full(op, width, &pair);
            }
            let pair = [0, 1].map(|at| this.part(a, 2 * index + at));
            if let Some(pair) = this.by_blocks(pair, a.width, &mut { MAX_REDONE }) {
                return this.full(op, width, &pair);
            }
            // Packing works within blocks. One permutation mends the order after two steps too.
            let earlier = pair.map(|part| this.before_ordering(part));
            let (pair, run) =
                if let [Some(a), Some(b)] = earlier { ([a, b], 4) } else { (pair, 8) };
            let in_blocks = this.full(op, width, &pair);
            this.permute_part(in_blocks, |at| in_order(run, at))
        });
        if lane == to { Some(packed) } else { self.pack(sign, packed, to) }
    }

    /// What one step of packing gave, if `part` is that put in order.
    fn before_ordering(&self, part: Value) -> Option<Value> {
        let Node { op: Op::PermuteLanes, args, .. } = self.lir[part] else { return None };
        let indices = self.lir.literal(args[1])?;
        (0..8).all(|at| usize::from(indices[4 * at]) == in_order(8, 4 * at) / 4).then_some(args[0])
    }

    /// Computes two neighbouring parts again, with their lanes where packing wants them: each block
    /// of the first has the first half of one part. That works if they come lane by lane from
    /// extensions of bytes or the like, and then no lane need cross between blocks.
    fn by_blocks(&mut self, pair: [Value; 2], width: Width, fuel: &mut u32) -> Option<[Value; 2]> {
        let ([a, b], size) = (pair.map(|part| self.lir[part]), width.lane().bytes());
        *fuel = fuel.checked_sub(1)?;
        match a.op {
            _ if pair[0] == pair[1] && self.is_periodic(pair[0]) => Some(pair),
            _ if (a.op, a.width) != (b.op, b.width) || a.width != width => None,
            Op::ZeroExtend(from) | Op::SignExtend(from) if 2 * from.bytes() as usize == size => {
                let narrow = self.join([a.args[0], b.args[0]]);
                let mut other = self.literal(width, |_| 0);
                if a.op == Op::SignExtend(from) {
                    let is_greater = Op::Mask(Cond::SignedGreater);
                    other =
                        self.full(is_greater, width.with_lane(Lane::int(from)), &[other, narrow]);
                }
                Some([0, BLOCK_BYTES / 2].map(|start| {
                    let control = self.literal(width, |at| {
                        let (lane, at) = (at % BLOCK_BYTES / size * size / 2, at % size);
                        (start + lane + at % (size / 2) + at / (size / 2) * BLOCK_BYTES) as u8
                    });
                    self.full(Op::Permute, width, &[control, narrow, other])
                }))
            }
            Op::Shift(_) if a.args[1] == b.args[1] => {
                let shifted = self.by_blocks([a.args[0], b.args[0]], width, fuel)?;
                Some(shifted.map(|part| self.full(a.op, width, &[part, a.args[1]])))
            }
            Op::Add | Op::Sub | Op::Mul | Op::MulHigh(_) | Op::Min(_) | Op::Max(_) | Op::And => {
                let first = self.by_blocks([a.args[0], b.args[0]], width, fuel)?;
                let second = self.by_blocks([a.args[1], b.args[1]], width, fuel)?;
                Some([0, 1].map(|at| self.full(a.op, width, &[first[at], second[at]])))
            }
            _ => None,
        }
    }

    /// The machine converts only signed 32-bit lanes.
    fn ints_to_floats(&mut self, op: Conversion, a: Vector, to: Lane) -> Typed {
        if a.lane() != Lane::I32 {
            let extend = if op == SignedToFloat { SignExtend } else { ZeroExtend };
            let ints = self.cast(extend, a.into(), Ty::I32);
            return self.cast(SignedToFloat, ints, to.ty());
        } else if op == SignedToFloat && to == Lane::F64 {
            return self.widen(Op::IntToFloat, a, to).into();
        } else if op == SignedToFloat {
            let convert =
                |this: &mut Self, width, part: [_; 1]| this.full(Op::IntToFloat, width, &part);
            return self.zip([a.viewed_as(to)], convert).into();
        }
        // Both halves convert exactly, so only their sum is rounded.
        let halves = [self.by(UShr, a.into(), 16), self.by(And, a.into(), 0xffff)];
        let [high, low] = halves.map(|half| self.cast(SignedToFloat, half, to.ty()));
        let high = self.by(FMul, high, float_bits(to, 65536.0));
        self.apply(FAdd, high, low)
    }

    /// Converts `word` to an `f32` along with its neighbours, if it was just taken from a vector.
    pub(in super::super) fn lane_to_float(
        &mut self,
        mut op: Conversion,
        ty: Ty,
        word: Value,
    ) -> Option<Value> {
        let (mut node, mut size) = (self.lir[word], Size::of(ty));
        if let Op::SignExtend(from) = node.op
            && op == SignedToFloat
            && node.width.size() == size
        {
            (node, size) = (self.lir[node.args[0]], from);
        }
        let Op::Extract(lane @ (Lane::I8 | Lane::I16 | Lane::I32)) = node.op else { return None };
        let index = self.lir.constant(node.args[1]).filter(|_| lane.size() <= size)? as usize;
        op = if lane.size() < size { UnsignedToFloat } else { op };
        let block = self.build(lane, BLOCK_BYTES / lane.bytes(), |_, _, _| node.args[0]);
        let four =
            self.rearrange([block; 2], lane, 4, |at| Some((0, index / 4 * 4 * lane.bytes() + at)));
        let floats = self.ints_to_floats(op, four, Lane::F32).vector();
        Some(self.extract(floats, index % 4).word())
    }

    fn floats_to_ints(&mut self, op: Conversion, a: Vector, to: Lane) -> Typed {
        let (floats, limit) = (Typed::from(a), float_bits(a.lane(), TWO_TO_THE_31));
        if to != Lane::I32 {
            let ints = self.cast(FloatToSigned, floats, Ty::I32);
            return self.cast(
                if op == FloatToSigned { SNarrowSat } else { SUNarrowSat },
                ints,
                to.ty(),
            );
        }
        let is_large = self.by(FGe, floats, limit);
        if op == FloatToUnsigned {
            let (small, excess) = (self.by(FMax, floats, 0), self.by(FSub, floats, limit));
            let chosen = self.pick(is_large, excess, small);
            let ints = self.cast(FloatToSigned, chosen, Ty::I32);
            let top = self.resize_mask(is_large.vector(), to).as_ints();
            let top = self.by(Shl, top.into(), 31);
            return self.apply(Or, ints, top);
        }
        let truncate = Op::Truncate(a.lane());
        let ints = match a.lane() {
            Lane::F64 => self.halve_doubles(truncate, a, to),
            _ => self.zip([a.as_ints()], |this, width, part| this.full(truncate, width, &part)),
        };
        // The least integer becomes the greatest for a large float, and zero for a NaN.
        let is_number = self.apply(FEq, floats, floats);
        let [is_large, is_number] =
            [is_large, is_number].map(|mask| self.resize_mask(mask.vector(), to));
        let saturated = self.bitwise(Op::Xor, ints, is_large);
        self.bitwise(Op::And, saturated, is_number).into()
    }

    /// A bit cast from or to a vector.
    pub(in super::super) fn bitcast(&mut self, a: Typed, to: Ty) -> Typed {
        let vector = match a {
            Typed::Vector(vector) => vector,
            Typed::Wide(words) => self.assemble(Lane::I64, 2, |_, lane| words[lane]),
            Typed::Word(ty, word) => self.assemble(Lane::of(ty), 1, |_, _| word),
        };
        match to {
            Ty::Vector(_) => vector.viewed_as(Lane::of(to.lane())).into(),
            Ty::I128 => {
                Typed::Wide([0, 1].map(|at| self.extract(vector.viewed_as(Lane::I64), at).word()))
            }
            _ if let Some(word) = self.load_as_scalar(vector, to) => Typed::Word(to, word),
            _ => self.extract(vector.viewed_as(Lane::of(to)), 0),
        }
    }
}
