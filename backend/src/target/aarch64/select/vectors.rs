//! The instructions for nodes that take or give vectors.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64 as machine;
use crate::target::aarch64::neon::*;
use crate::target::aarch64::word::{FMOV_FROM_INT, FMOV_TO_INT, Word};

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn vector_node(&mut self, value: Value, node: &Node) {
        let Node { op, args: [a, b, c], width, .. } = *node;
        let size = width.lane().size();
        let in_place = |word: Word, operands| word.doing(machine::Op::InPlace, operands);
        let from_table = |op| instruction(op, width).expect("the optimiser asked for it");
        let draft = match op {
            Op::AndNot => BIC.of([b, a]),
            Op::Xor if self.lir.is_filled_with(b, 0xff) => self.inverse(a),
            Op::Sub if self.lir.is_filled_with(a, 0) => NEG.lanes(size).of([b]),
            Op::Mask(Cond::SignedGreater) if self.lir.is_filled_with(a, 0) => {
                CMLT_ZERO.lanes(size).of([b])
            }
            Op::Add
                if let Some((&Node { args: [x, y, _], .. }, addend)) = [(a, b), (b, a)]
                    .into_iter()
                    .find_map(|(it, rest)| Some((self.own_as(it, Op::Mul, width)?, rest))) =>
            {
                in_place(MLA.lanes(size), [addend, x, y])
            }
            Op::MulAdd => in_place(FMLA.with(22, (size == Size::B64).into()), [c, a, b]),
            Op::Extremum(_) => return self.extremum(value, node, from_table(op)),
            Op::Blend => Draft::new(machine::Op::Blend, [a, b, c]),
            Op::Shift(shift) if let Some(count) = self.lir.constant(b) => match shift {
                Shift::Left => SHL.by(size, count as i32).of([a]),
                _ => SSHR.signed(sign_of(shift)).by(size, -(count as i32)).of([a]),
            },
            Op::Shift(shift) => {
                let counts = self.temporary(width);
                self.shift_lanes(value, shift, width, [a, counts]);
                return self.add(&self.splat(Size::B8, b).giving(counts));
            }
            Op::ShiftLanes(shift) => return self.shift_lanes(value, shift, width, [a, b]),
            Op::ZeroExtend(from) => return self.widen(value, Sign::Unsigned, [from, size], a),
            Op::SignExtend(from) => return self.widen(value, Sign::Signed, [from, size], a),
            Op::MulHigh(_) | Op::MulHalves(_) | Op::DotHalves => {
                return self.long_products(value, node);
            }
            Op::Pack(sign) => {
                let word = (if sign == Sign::Signed { SQXTN } else { SQXTUN }).lanes(size);
                let low = self.temporary(width);
                let high = in_place(word.upper(), [low, b, Value::NONE]);
                return self.add_all(&[word.of([a]).giving(low), high.giving(value)]);
            }
            // Where a target converts lanes of every size, this is left only for those of 32 bits.
            Op::IntToFloat => from_table(Op::LanesToFloats(Sign::Signed)).of([a]),
            Op::FromScalar if self.lir[a].class() == Class::Float => {
                Draft::new(machine::Op::Move, [a])
            }
            Op::FromScalar => FMOV_FROM_INT.wide().float(Width::F64).of([a]),
            Op::Splat => self.splat(size, a),
            Op::Insert => in_place(INS_INT.lane(size, self.lir[c].imm as u32), [a, b, Value::NONE]),
            Op::Permute => self.permute(node),
            _ => from_table(op).of([a, b]),
        };
        self.add(&draft.giving(value));
    }

    fn inverse(&self, value: Value) -> Draft {
        match self.own(value) {
            Some(&Node { op: Op::Mask(cond), args: [a, b, _], width, .. })
                if !cond.is_equality() =>
            {
                let sign = if cond.is_signed() { Sign::Signed } else { Sign::Unsigned };
                CMGE.signed(sign).lanes(width.lane().size()).of([b, a])
            }
            _ => NOT.of([value]),
        }
    }

    /// The first lane of `block` in every lane. A scalar need not go to a block first.
    fn splat(&self, size: Size, block: Value) -> Draft {
        let node = &self.lir[block];
        let source = if node.op == Op::FromScalar { node.args[0] } else { block };
        let word = if self.lir[source].class() == Class::Int { DUP_INT } else { DUP_LANE };
        word.lane(size, 0).of([source])
    }

    /// The machine shifts right by a negative count, of which it reads the low byte.
    fn shift_lanes(&mut self, value: Value, shift: Shift, width: Width, [a, counts]: [Value; 2]) {
        let word = SSHL.signed(sign_of(shift)).lanes(width.lane().size());
        if shift == Shift::Left {
            return self.add(&word.of([a, counts]).giving(value));
        }
        let negated = self.temporary(width);
        self.add_all(&[NEG.of([counts]).giving(negated), word.of([a, negated]).giving(value)]);
    }

    /// Each step doubles the lanes. The first may take the upper half of a register.
    fn widen(&mut self, mut value: Value, sign: Sign, [from, mut to]: [Size; 2], a: Value) {
        loop {
            to = Size::at_most(to.bytes() / 2);
            let word = SSHLL.signed(sign).by(to, 0);
            if to == from {
                let draft =
                    self.upper_half_of(a).map_or(word.of([a]), |whole| word.upper().of([whole]));
                return self.add(&draft.giving(value));
            }
            let narrower = self.temporary(Width::I8x16);
            self.add(&word.of([narrower]).giving(std::mem::replace(&mut value, narrower)));
        }
    }

    /// The operations that take products of twice the width of their factors.
    fn long_products(&mut self, value: Value, &Node { op, args: [a, b, _], width, .. }: &Node) {
        let (size, [low, high]) = (width.lane().size(), [(); 2].map(|()| self.temporary(width)));
        let half = || Size::at_most(size.bytes() / 2);
        let (multiply, combine) = match op {
            Op::MulHigh(sign) => (SMULL.signed(sign).lanes(size), UZP2),
            Op::MulHalves(sign) => {
                let narrow = |factor, to| XTN.lanes(half()).of([factor]).giving(to);
                let product = SMULL.signed(sign).lanes(half()).of([low, high]).giving(value);
                return self.add_all(&[narrow(a, low), narrow(b, high), product]);
            }
            _ => (SMULL.lanes(half()), ADDP),
        };
        self.add_all(&[
            multiply.of([a, b]).giving(low),
            multiply.upper().of([a, b]).giving(high),
            combine.lanes(size).of([low, high]).giving(value),
        ]);
    }

    /// A scalar from a vector.
    pub(super) fn out_of_vector(&mut self, value: Value, node: &Node) {
        let [vector, index, _] = node.args;
        let draft = match node.op {
            Op::SignBits(lane) => return self.sign_bits(value, lane.size(), vector),
            _ if node.width.is_float() && self.is_zero(index) => {
                Draft::new(machine::Op::Move, [vector])
            }
            Op::Extract(lane) => {
                let word = match lane {
                    Lane::F32 | Lane::F64 => DUP_TO_SCALAR,
                    Lane::I64 => UMOV.upper(),
                    _ => UMOV,
                };
                word.lane(lane.size(), self.lir[index].imm as u32).of([vector])
            }
            op => unreachable!("{op:?} takes no vector"),
        };
        self.add(&draft.giving(value));
    }

    /// Each lane keeps its own bit of the result, and the lanes are added up. The bytes of the upper
    /// half are first put above those of the lower.
    fn sign_bits(&mut self, value: Value, size: Size, vector: Value) {
        let bytes = size.bytes() as usize;
        let weight =
            |at: usize| u8::from(at < BLOCK_BYTES && at.is_multiple_of(bytes)) << (at / bytes % 8);
        let weights = self.vector_constant(std::array::from_fn(weight));
        let [mask, bits, upper, paired, total] = [(); 5].map(|()| self.temporary(Width::I8x16));
        self.add(&FMOV_TO_INT.of([total]).giving(value));
        match size {
            Size::B8 => self.add_all(&[
                EXT.with(11, 8).of([bits, bits]).giving(upper),
                ZIP1.of([bits, upper]).giving(paired),
                ADDV.lanes(Size::B16).of([paired]).giving(total),
            ]),
            _ => self.add(&ADDV.lanes(Size::B32).of([bits]).giving(total)),
        }
        self.add(&AND.of([mask, weights]).giving(bits));
        self.add(&CMLT_ZERO.lanes(size).of([vector]).giving(mask));
    }
}

fn sign_of(shift: Shift) -> Sign {
    if shift == Shift::RightSigned { Sign::Signed } else { Sign::Unsigned }
}
