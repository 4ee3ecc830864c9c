//! Operations of the IR on a value of any type: a word, a 128-bit integer or a vector.
//!
//! Each tries the ways of its own kind of value first, and then the identities of `expand`. So an
//! identity is written once, and serves every type that has no better way.

use super::memory::Access;
use super::vector::Vector;
use super::{NO_PARTS, Optimiser, Parts, Source};
use crate::repr::*;
use idom_builder::Ty;
use idom_builder::engine::wide_constant;
use idom_builder::ir::{self, Form, InstId};

/// A value, with as much of its type as operations need.
#[derive(Clone, Copy, Debug)]
pub(super) enum Typed {
    Word(Ty, Value),
    /// The low word, and the high one.
    Wide([Value; 2]),
    Vector(Vector),
}

impl Typed {
    /// Its own type, or that of its lanes. A mask gives the integer that holds each of its own.
    pub fn lane_ty(self) -> Ty {
        match self {
            Typed::Word(ty, _) => ty,
            Typed::Wide(_) => Ty::I128,
            Typed::Vector(vector) => vector.lane().ty(),
        }
    }

    pub fn lane_bits(self) -> u32 {
        8 * self.lane_ty().size().unwrap_or(8)
    }

    /// The low word of a scalar.
    pub fn word(self) -> Value {
        match self {
            Typed::Word(_, word) | Typed::Wide([word, _]) => word,
            Typed::Vector(_) => unreachable!("the seal let a vector stand for a scalar"),
        }
    }

    pub fn vector(self) -> Vector {
        let Typed::Vector(vector) = self else {
            unreachable!("the seal let a scalar stand for a vector")
        };
        vector
    }
}

pub(super) fn is_wide(ty: Ty) -> bool {
    matches!(ty, Ty::I128 | Ty::Vector(_))
}

impl Optimiser<'_> {
    pub(super) fn typed(&self, source: Source<'_>, value: InstId) -> Typed {
        match (source.function.ty(value), self.parts(source, value)) {
            (Ty::I128, words) => Typed::Wide(words),
            (Ty::Vector(_), [_, index]) => Typed::Vector(self.tables.vectors[index.index()]),
            (ty, [word, _]) => Typed::Word(ty, word),
        }
    }

    pub(super) fn parts_of(&mut self, value: Typed) -> Parts {
        self.has_wide = true;
        match value {
            Typed::Word(_, word) => [word, Value::NONE],
            Typed::Wide(words) => words,
            Typed::Vector(vector) => {
                self.tables.vectors.push(vector);
                [Value::NONE, Value::new(self.tables.vectors.len() - 1)]
            }
        }
    }

    /// Lowers an instruction if it takes or gives a 128-bit integer or a vector, and is not a call.
    #[inline(never)]
    pub(super) fn lower_wide(&mut self, source: Source<'_>, id: InstId) -> Option<Parts> {
        let (inst, operands) = (source.function.inst(id), source.function.operands(id));
        let (op, ty) = (inst.op(), inst.ty());
        let takes_wide = || operands.iter().any(|&operand| is_wide(source.function.ty(operand)));
        let is_elsewhere =
            matches!(op, ir::Op::Result | ir::Op::ReadTag) || inst.variant().is_some();
        if op.is_call() || is_elsewhere || !(is_wide(ty) || takes_wide()) {
            return None;
        }
        self.come_from(id);
        if op == ir::Op::Const {
            let constant = self.wide_constant(ty, wide_constant(source.function, inst));
            return Some(self.parts_of(constant));
        }
        let [a, b, c] =
            [0, 1, 2].map(|at| self.typed(source, operands[at.min(operands.len() - 1)]));
        let result = match (op, Form::of(op)) {
            (ir::Op::Load | ir::Op::Read, _) => {
                let valid_from = self.valid_from(source, inst);
                self.load_typed(ty, self.access(source, inst, Ty::I64), valid_from)
            }
            (ir::Op::Store | ir::Op::Write, _) => {
                if let Some(layout) = source.function.ty(operands[0]).pointee() {
                    self.check_valid(layout, b);
                }
                self.store_typed(self.access(source, inst, Ty::I64), b);
                return Some(NO_PARTS);
            }
            (ir::Op::Select, _) => self.pick(a, b, c),
            (ir::Op::MulAdd, _) => self.mul_add(a, b, c),
            (ir::Op::Bitcast, _) => self.bitcast(a, ty),
            (ir::Op::Splat, _) => Typed::Vector(self.splat_as(ty, a.word())),
            (ir::Op::ToBitmask, _) => Typed::Word(ty, self.bitmask(a.vector())),
            (ir::Op::FromBitmask, _) => Typed::Vector(self.mask_of_bits(ty, a.word())),
            (ir::Op::ExtractLane, _) => self.extract_checked(a.vector(), b.word()),
            (ir::Op::InsertLane, _) => self.insert_checked(a.vector(), b.word(), c.word()),
            (ir::Op::Swizzle, _) => self.shuffle(a.vector(), None, b.vector()),
            (ir::Op::Shuffle, _) => self.shuffle(a.vector(), Some(b.vector()), c.vector()),
            (ir::Op::SDotPairs, _) => self.dot_pairs(a.vector(), b.vector()),
            (ir::Op::Gather, _) => {
                // Indices are unsigned, so they mean the same before an extension.
                let mut indices = operands[1];
                if source.function.inst(indices).op() == ir::Op::ZeroExtend {
                    indices = source.function.operands(indices)[0];
                }
                let indices = Some(self.typed(source, indices).vector()).filter(|it| !it.is_mask);
                let slice = self.parts(source, operands[0]);
                self.gather(slice, indices.unwrap_or(b.vector()), c.vector()).into()
            }
            (_, Form::Convert) => self.cast(op, a, ty.lane()),
            (_, Form::Reduce(_)) => self.reduce(op, a.vector()),
            _ => self.apply(op, a, b),
        };
        Some(self.parts_of(result))
    }

    fn wide_constant(&mut self, ty: Ty, words: &[u64]) -> Typed {
        if ty == Ty::I128 {
            return Typed::Wide([self.int(words[0]), self.int(words[1])]);
        } else if ty.is_mask() {
            let bits = self.int(words[0]);
            return Typed::Vector(self.mask_of_bits(ty, bits));
        }
        let byte = |at: usize| words[at / 8].to_le_bytes()[at % 8];
        Typed::Vector(self.vector_of_bytes(Lane::of(ty.lane()), ty.lanes().unwrap_or(0), byte))
    }

    /// Arithmetic, logic or a test. An operation with one operand ignores `b`.
    pub(super) fn apply(&mut self, op: ir::Op, mut a: Typed, mut b: Typed) -> Typed {
        if let (Typed::Vector(first), Typed::Vector(second)) = (&mut a, &mut b) {
            (*first, *second) = self.unify(*first, *second);
        }
        let own = match a {
            Typed::Word(ty, word) => {
                let result = if let Form::Test(_) = Form::of(op) { Ty::Bool } else { ty };
                let other = if let Typed::Word(other, _) = b { other } else { Ty::I64 };
                return Typed::Word(result, self.scalar(op, [ty, other, result], word, b.word()));
            }
            Typed::Wide(words) => self.on_wide(op, words, b),
            Typed::Vector(vector) => self.on_vectors(op, vector, b),
        };
        let result = own.or_else(|| self.expand(op, a, b));
        result.unwrap_or_else(|| self.lane_by_lane(op, a.vector(), b))
    }

    pub(super) fn unary(&mut self, op: ir::Op, a: Typed) -> Typed {
        self.apply(op, a, a)
    }

    /// `op` with a constant second operand.
    pub(super) fn by(&mut self, op: ir::Op, a: Typed, bits: u128) -> Typed {
        let b = match Form::of(op) {
            Form::Shift => Typed::Word(Ty::I64, self.int(bits as u64)),
            _ => self.uniform(a, bits),
        };
        self.apply(op, a, b)
    }

    /// The constant of the same type as `like`, with the low bits of `bits` in each lane.
    pub(super) fn uniform(&mut self, like: Typed, bits: u128) -> Typed {
        match like {
            Typed::Word(ty, _) => {
                Typed::Word(ty, self.constant(Width::of(ty), bits as u64 & Size::of(ty).mask()))
            }
            Typed::Wide(_) => Typed::Wide([self.int(bits as u64), self.int((bits >> 64) as u64)]),
            Typed::Vector(vector) => Typed::Vector(self.uniform_like(vector, bits as u64)),
        }
    }

    /// The bits of a constant scalar, or of every lane of a constant vector.
    pub(super) fn uniform_bits(&self, value: Typed) -> Option<u128> {
        let word = |word| self.lir.constant(word).map(u128::from);
        match value {
            Typed::Word(_, value) => word(value),
            Typed::Wide([low, high]) => Some(word(high)? << 64 | word(low)?),
            Typed::Vector(vector) => {
                let first = self.constant_lane(vector, 0)?;
                let is_same = |lane| self.constant_lane(vector, lane) == Some(first);
                (1..vector.lanes).all(is_same).then_some(first.into())
            }
        }
    }

    /// A conversion other than a bit cast, to a scalar or to lanes of type `to`.
    pub(super) fn cast(&mut self, op: ir::Op, a: Typed, to: Ty) -> Typed {
        let own = match a {
            Typed::Word(ty, word) if to != Ty::I128 => {
                return Typed::Word(to, self.scalar(op, [ty, ty, to], word, word));
            }
            Typed::Vector(vector) => self.cast_vector(op, vector, Lane::of(to)),
            _ => self.cast_wide(op, a, to),
        };
        own.unwrap_or_else(|| self.narrow_saturating(op, a, to))
    }

    /// `yes` where `test` holds, and otherwise `no`.
    pub(super) fn pick(&mut self, test: Typed, yes: Typed, no: Typed) -> Typed {
        match (yes, no) {
            (Typed::Vector(yes), Typed::Vector(no)) => {
                Typed::Vector(self.pick_vector(test, yes, no))
            }
            (Typed::Wide(yes), Typed::Wide(no)) => {
                Typed::Wide([0, 1].map(|at| self.select(Width::I64, test.word(), yes[at], no[at])))
            }
            _ => {
                let ty = yes.lane_ty();
                Typed::Word(ty, self.select(Width::of(ty), test.word(), yes.word(), no.word()))
            }
        }
    }

    /// Without the instruction, each lane is a call.
    pub(super) fn mul_add(&mut self, a: Typed, b: Typed, c: Typed) -> Typed {
        let Typed::Word(ty, _) = a else {
            return Typed::Vector(self.mul_add_vectors([a, b, c].map(Typed::vector)));
        };
        let (width, words) = (Width::of(ty), [a, b, c].map(Typed::word));
        if (self.abilities.has)(Op::MulAdd, width) {
            return Typed::Word(ty, self.full(Op::MulAdd, width, &words));
        }
        let routine = if ty == Ty::F32 { Symbol::MulAdd32 } else { Symbol::MulAdd64 };
        self.call_routine(routine, &words, ty);
        Typed::Word(ty, self.tables.words[0])
    }

    /// For a wide type, `access` gives only the address and the flags.
    pub(super) fn load_typed(
        &mut self,
        ty: Ty,
        access: Access,
        valid_from: Option<BlockId>,
    ) -> Typed {
        if !is_wide(ty) {
            return Typed::Word(ty, self.load(access, valid_from));
        } else if ty != Ty::I128 {
            return Typed::Vector(self.load_vector(ty, access, valid_from));
        }
        Typed::Wide([0, 8].map(|offset| {
            let half = self.further(access, offset, Width::I64, Size::B64);
            self.load(half, valid_from)
        }))
    }

    pub(super) fn store_typed(&mut self, access: Access, value: Typed) {
        let words = match value {
            Typed::Word(_, word) => return self.store(access, word),
            Typed::Vector(vector) => return self.store_vector(access, vector),
            Typed::Wide(words) => words,
        };
        for (word, offset) in words.into_iter().zip([0, 8]) {
            let half = self.further(access, offset, Width::I64, Size::B64);
            self.store(half, word);
        }
    }
}
