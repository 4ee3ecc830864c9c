//! Integer arithmetic on vectors: the machine's own instructions, and ways around those that it
//! lacks which depend on how lanes lie in a register.

use super::{Optimiser, Typed, Vector};
use crate::repr::*;
use idom_builder::{Ty, ir};

/// The node that does `op` in each lane, if a machine may have one.
fn node_for(op: ir::Op) -> Option<Op> {
    use Sign::*;
    Some(match op {
        ir::Op::Add => Op::Add,
        ir::Op::Sub => Op::Sub,
        ir::Op::SAddSat => Op::AddSaturating(Signed),
        ir::Op::UAddSat => Op::AddSaturating(Unsigned),
        ir::Op::SSubSat => Op::SubSaturating(Signed),
        ir::Op::USubSat => Op::SubSaturating(Unsigned),
        ir::Op::UAverage => Op::Average,
        ir::Op::SMin => Op::Min(Signed),
        ir::Op::UMin => Op::Min(Unsigned),
        ir::Op::SMax => Op::Max(Signed),
        ir::Op::UMax => Op::Max(Unsigned),
        ir::Op::SMulHigh => Op::MulHigh(Signed),
        ir::Op::UMulHigh => Op::MulHigh(Unsigned),
        _ => return None,
    })
}

/// The operation that a reduction folds with.
fn step_of(reduction: ir::Op) -> ir::Op {
    use ir::Op::*;
    match reduction {
        ReduceSum => Add,
        ReduceProduct => Mul,
        ReduceSMin => SMin,
        ReduceSMax => SMax,
        ReduceUMin => UMin,
        ReduceUMax => UMax,
        ReduceAnd => And,
        ReduceOr => Or,
        ReduceXor => Xor,
        ReduceFSum => FAdd,
        ReduceFProduct => FMul,
        ReduceFMin => FMin,
        _ => FMax,
    }
}

impl Optimiser<'_> {
    /// It gives `None` for what is left to `expand`, or to be done lane by lane.
    pub(in super::super) fn on_vectors(
        &mut self,
        op: ir::Op,
        a: Vector,
        other: Typed,
    ) -> Option<Typed> {
        let shift = match op {
            ir::Op::Shl => Shift::Left,
            ir::Op::UShr => Shift::Right,
            ir::Op::SShr => Shift::RightSigned,
            ir::Op::RotateLeft | ir::Op::RotateRight => return self.rotate_bytes(op, a, other),
            _ => return self.on_two(op, a, other.vector()).map(Typed::from),
        };
        self.shift_vector(op, shift, a, other).map(Typed::from)
    }

    fn on_two(&mut self, op: ir::Op, a: Vector, b: Vector) -> Option<Vector> {
        let mut compare = |cond| self.native(Op::Mask(cond), [a, b]).map(Vector::as_mask);
        match op {
            ir::Op::Eq => compare(Cond::Equal),
            ir::Op::SGt => compare(Cond::SignedGreater),
            ir::Op::UGt => compare(Cond::UnsignedGreater),
            ir::Op::ULe => {
                let least = self.native(Op::Min(Sign::Unsigned), [a, b])?;
                self.on_two(ir::Op::Eq, least, a)
            }
            ir::Op::And => Some(self.bitwise(Op::And, a, b)),
            ir::Op::Or => Some(self.bitwise(Op::Or, a, b)),
            ir::Op::Xor => Some(self.bitwise(Op::Xor, a, b)),
            ir::Op::Abs => self.native(Op::Abs, [a]),
            ir::Op::CountOnes => self.native(Op::Count(Count::Ones), [a]),
            ir::Op::LeadingZeros => self.native(Op::Count(Count::LeadingZeros), [a]),
            ir::Op::Mul => self.multiply(a, b),
            ir::Op::Add if a.lane() == Lane::I16 => Some(self.zip([a, b], Self::add_words)),
            ir::Op::SwapBytes => {
                let last = a.lane().bytes() - 1;
                Some(self.rearrange([a, a], a.lane(), a.lanes, |at| Some((0, at ^ last))))
            }
            _ if a.lane().is_float() => self.on_floats(op, a, b),
            _ => self.native(node_for(op)?, [a, b]),
        }
    }

    pub(super) fn bitwise(&mut self, op: Op, a: Vector, b: Vector) -> Vector {
        self.zip([a, b], |this, width, [a, b]| this.logic(op, width, a, b))
    }

    /// The operand of `value`, if it is a negation.
    pub(super) fn inverted(&self, value: Value) -> Option<Value> {
        let Node { op, args, .. } = self.lir[value];
        (op == Op::Xor && self.lir.is_filled_with(args[1], 0xff)).then_some(args[0])
    }

    /// `And`, `Or` or `Xor` of two registers.
    pub(super) fn logic(&mut self, op: Op, width: Width, a: Value, b: Value) -> Value {
        let (a, b) = if self.lir[a].op == Op::Literal { (b, a) } else { (a, b) };
        if let Some((a, b)) = self.lir.literal(a).zip(self.lir.literal(b)) {
            return self.literal(width, |at| match op {
                Op::And => a[at] & b[at],
                Op::Or => a[at] | b[at],
                _ => a[at] ^ b[at],
            });
        }
        let (is_zero, is_ones) = (self.lir.is_filled_with(b, 0), self.lir.is_filled_with(b, 0xff));
        match (op, self.inverted(a), self.inverted(b)) {
            (Op::And, ..) if is_zero => b,
            (Op::And, ..) if is_ones => a,
            (Op::Or | Op::Xor, ..) if is_zero => a,
            (Op::Xor, Some(plain), _) if is_ones => plain,
            (Op::And, Some(plain), _) => self.full(Op::AndNot, width, &[plain, b]),
            (Op::And, _, Some(plain)) => self.full(Op::AndNot, width, &[plain, a]),
            _ => self.full(op, width, &[a, b]),
        }
    }

    /// The sum of 16-bit lanes. That of the two bytes of each lane is one instruction.
    fn add_words(&mut self, width: Width, [a, b]: [Value; 2]) -> Value {
        let (low, high) = (self.lir[a], self.lir[b]);
        if (low.op, high.op, high.width) == (Op::And, Op::Shift(Shift::Right), width)
            && (high.args[0], self.lir.constant(high.args[1])) == (low.args[0], Some(8))
            && low.args[1] == self.literal(width, |at| [0xff, 0][at % 2])
            && (self.abilities.has)(Op::DotBytes, width)
        {
            let ones = self.literal(width, |_| 1);
            return self.full(Op::DotBytes, width, &[low.args[0], ones]);
        }
        self.full(Op::Add, width, &[a, b])
    }

    /// Whether each 64-bit lane of `value` is its own low half, extended with this sign.
    fn is_extended(&self, value: Value, sign: Sign) -> bool {
        let Node { op, width, args, .. } = self.lir[value];
        let fits = |lane: &[u8; 8]| match (sign, i64::from_le_bytes(*lane)) {
            (Sign::Signed, lane) => i32::try_from(lane).is_ok(),
            (Sign::Unsigned, lane) => u32::try_from(lane).is_ok(),
        };
        let all_fit =
            |value| self.lir.literal(value).is_some_and(|it| it.as_chunks().0.iter().all(fits));
        match (op, sign) {
            (Op::Literal, _) => all_fit(value),
            (Op::And, Sign::Unsigned) => all_fit(args[1]),
            _ if width.lane() != Lane::I64 => false,
            (Op::ZeroExtend(from), _) => sign == Sign::Unsigned || from < Size::B32,
            (Op::SignExtend(_), Sign::Signed) => true,
            (Op::Shift(Shift::Right), Sign::Unsigned) => self.lir.constant(args[1]) >= Some(32),
            _ => false,
        }
    }

    fn multiply(&mut self, a: Vector, b: Vector) -> Option<Vector> {
        let has_halves = (self.abilities.has)(Op::MulHalves(Sign::Unsigned), a.width);
        for (a, b) in [(a, b), (b, a)] {
            if let Some(factor) = self.uniform_bits(b.into()).filter(|it| it.is_power_of_two()) {
                return Some(self.by(ir::Op::Shl, a.into(), factor.ilog2().into()).vector());
            }
        }
        self.native(Op::Mul, [a, b]).or_else(|| match a.lane() {
            Lane::I8 => Some(self.multiply_bytes(a, b)),
            Lane::I64 if has_halves => Some(self.zip([a, b], Self::multiply_by_halves)),
            _ => None,
        })
    }

    /// Multiplies the even bytes and the odd ones apart, as 16-bit lanes.
    fn multiply_bytes(&mut self, a: Vector, b: Vector) -> Vector {
        let [x, y] = [a, b].map(|factor| Typed::from(factor.viewed_as(Lane::I16)));
        let product = self.apply(ir::Op::Mul, x, y);
        let (low, high) = (self.by(ir::Op::UShr, x, 8), self.by(ir::Op::And, y, 0xff00));
        let (even, odd) = (self.by(ir::Op::And, product, 0xff), self.apply(ir::Op::Mul, low, high));
        self.bitwise(Op::Or, even.vector(), odd.vector()).like(a)
    }

    fn multiply_by_halves(&mut self, width: Width, [a, b]: [Value; 2]) -> Value {
        let is_short = |sign| self.is_extended(a, sign) && self.is_extended(b, sign);
        let sign = if is_short(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
        let (op, half) = (Op::MulHalves(sign), self.int(32));
        let mut product = self.full(op, width, &[a, b]);
        for (a, b) in [(a, b), (b, a)] {
            if !self.is_extended(a, sign) {
                let high = self.full(Op::Shift(Shift::Right), width, &[a, half]);
                let crossed = self.full(op, width, &[high, b]);
                let crossed = self.full(Op::Shift(Shift::Left), width, &[crossed, half]);
                product = self.full(Op::Add, width, &[product, crossed]);
            }
        }
        product
    }

    pub(in super::super) fn dot_pairs(&mut self, a: Vector, b: Vector) -> Typed {
        let (bits, lane) = (a.lane().size().bits().into(), Lane::ALL[a.lane() as usize + 1]);
        let factors = [a, b].map(|factor| factor.viewed_as(lane));
        let is_sum = self.uniform_bits(b.into()) == Some(1) && lane == Lane::I16;
        let (op, pair) = if is_sum {
            (Op::DotBytes, [factors[1], factors[0]])
        } else {
            (Op::DotHalves, factors)
        };
        self.native(op, pair).map(Typed::from).unwrap_or_else(|| {
            let raised = factors.map(|factor| self.by(ir::Op::Shl, factor.into(), bits));
            let [even, odd] = [raised, factors.map(Typed::from)].map(|pair| {
                let [a, b] = pair.map(|factor| self.by(ir::Op::SShr, factor, bits));
                self.apply(ir::Op::Mul, a, b)
            });
            self.apply(ir::Op::Add, even, odd)
        })
    }

    /// The high halves of the products of 32-bit lanes. The even and the odd lanes are done apart.
    pub(in super::super) fn high_halves(
        &mut self,
        op: ir::Op,
        a: Vector,
        b: Vector,
    ) -> Option<Vector> {
        let op = Op::MulHalves(if op == ir::Op::SMulHigh { Sign::Signed } else { Sign::Unsigned });
        let factors = [a, b].map(|factor| factor.viewed_as(Lane::I64));
        let even = self.native(op, factors)?;
        let upper = factors.map(|factor| self.by(ir::Op::UShr, factor.into(), 32).vector());
        let odd = self.native(op, upper)?;
        let even = self.by(ir::Op::UShr, even.into(), 32);
        let odd = self.by(ir::Op::And, odd.into(), u128::MAX << 32);
        Some(self.bitwise(Op::Or, even.vector(), odd.vector()).like(a))
    }

    /// A rotation by whole bytes is a shuffle.
    fn rotate_bytes(&mut self, op: ir::Op, a: Vector, count: Typed) -> Option<Typed> {
        let count = self.uniform_bits(count).filter(|count| count % 8 == 0)? as usize / 8;
        let (right, last) = (
            if op == ir::Op::RotateLeft { count.wrapping_neg() } else { count },
            a.lane().bytes() - 1,
        );
        let from = |at: usize| Some((0, at & !last | at.wrapping_add(right) & last));
        Some(self.rearrange([a, a], a.lane(), a.lanes, from).into())
    }

    fn shift_vector(
        &mut self,
        op: ir::Op,
        shift: Shift,
        a: Vector,
        count: Typed,
    ) -> Option<Vector> {
        let last = u64::from(a.lane().size().bits() - 1);
        let count = match (count, self.uniform_bits(count)) {
            (_, Some(count)) => self.int(count as u64),
            (Typed::Vector(counts), _) => match self.splatted(counts) {
                Some(count) => count,
                None => return self.shift_lanes(op, shift, a, counts),
            },
            _ => count.word(),
        };
        let count = self.with_constant(Op::And, Width::I32, count, last);
        if self.lir.constant(count) == Some(0) {
            return Some(a);
        } else if (self.abilities.has)(Op::Shift(shift), a.width) {
            let is_constant = self.lir.constant(count).is_some();
            let count =
                if is_constant { count } else { self.full(Op::FromScalar, Width::I32x4, &[count]) };
            return Some(
                self.zip([a], |this, width, [a]| this.full(Op::Shift(shift), width, &[a, count])),
            );
        } else if shift == Shift::RightSigned && self.lir.constant(count) == Some(last) {
            return Some(self.by(ir::Op::SLt, a.into(), 0).vector().like(a));
        } else if shift == Shift::RightSigned || a.lane() != Lane::I8 {
            return None;
        }
        // Bytes are shifted in pairs, and then lose what came from their neighbours.
        let (count, ones) = (Typed::Word(Ty::I8, count), Typed::Word(Ty::I8, self.int(0xff)));
        let (pairs, kept) =
            (self.apply(op, a.viewed_as(Lane::I16).into(), count), self.apply(op, ones, count));
        let kept = self.splat(Lane::I8, a.lanes, kept.word());
        Some(self.bitwise(Op::And, pairs.vector().like(a), kept))
    }

    /// Where only wider lanes can be shifted each by its own count, narrow ones are widened for it.
    fn shift_lanes(
        &mut self,
        op: ir::Op,
        shift: Shift,
        a: Vector,
        counts: Vector,
    ) -> Option<Vector> {
        let counts = self.by(ir::Op::And, counts.into(), (a.lane().size().bits() - 1).into());
        self.native(Op::ShiftLanes(shift), [a, counts.vector()]).or_else(|| {
            let is_narrow = a.lane().size() < Size::B32;
            (is_narrow && (self.abilities.has)(Op::ShiftLanes(shift), Width::I32x4)).then(|| {
                let extend =
                    if op == ir::Op::SShr { ir::Op::SignExtend } else { ir::Op::ZeroExtend };
                let [wide, counts] =
                    [a.into(), counts].map(|each| self.cast(extend, each, Ty::I32));
                let shifted = self.apply(op, wide, counts);
                self.cast(ir::Op::Narrow, shifted, a.lane().ty()).vector()
            })
        })
    }

    /// Folds halves together, except where the order matters.
    pub(in super::super) fn reduce(&mut self, reduction: ir::Op, mut a: Vector) -> Typed {
        let op = step_of(reduction);
        if a.is_mask {
            return Typed::Word(Ty::Bool, self.reduce_mask(op, a));
        }
        while a.lanes > 2 && !matches!(op, ir::Op::FAdd | ir::Op::FMul) {
            let half = a.bytes() / 2;
            let [low, high] = [0, half].map(|start| self.section(a, start, a.lanes / 2));
            a = self.apply(op, low.into(), high.into()).vector();
        }
        let first = self.extract(a, 0);
        (1..a.lanes).fold(first, |result, lane| {
            let next = self.extract(a, lane);
            self.apply(op, result, next)
        })
    }
}
