//! The instructions for each node that is not on floats or vectors.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64::word::*;
use crate::target::aarch64::{self as machine, Inst, neon};

impl Selector<'_> {
    pub(in crate::target::aarch64) fn node(&mut self, value: Value, node: &Node) {
        let ([a, b, c], width, trap) = (node.args, node.width, node.imm as i32);
        let draft = match node.op {
            Op::Received => return,
            Op::Load(size) | Op::VolatileLoad(size) => self.load(node, size),
            Op::Store(size) | Op::VolatileStore(size) => return self.add(&self.store(node, size)),
            Op::Select => return self.select(value, node),
            _ if width.is_vector() => return self.vector_node(value, node),
            Op::Add if let Some((condition, rest)) = self.counted(node) => {
                let increment = CSINC.sized(width).of([rest, rest]).giving(value);
                return self
                    .on_condition(condition, |cond| increment.map(|it| it.on(cond.negated())));
            }
            Op::Add => self.addition(node),
            Op::Sub if let Some(product) = self.own_product(width, b) => {
                self.product(product, a).map(Word::subtracting)
            }
            Op::Sub => self.sum(SUB, width, a, b),
            Op::Neg if self.own(a).is_some() && self.has_flags(a) => {
                let mask = self.or_zeros(CSINV.sized(width), [Value::NONE; 2]).giving(value);
                return self.on_condition(a, |cond| mask.map(|word| word.on(cond.negated())));
            }
            Op::Neg => self.sum(SUB, width, Value::NONE, a),
            Op::Mul if let Some(count) = self.as_shift_and_add(node) => {
                ADD.sized(width).shifted(Shift::Left, count).of([a, a])
            }
            Op::Mul => self.product(node, Value::NONE),
            Op::MulHigh(Sign::Signed) => SMULH.of([a, b]),
            Op::MulHigh(Sign::Unsigned) => UMULH.of([a, b]),
            Op::Div(sign) => divide(sign, node),
            Op::Rem(sign) => {
                let quotient = self.temporary(width);
                self.add(&MADD.sized(width).subtracting().of([quotient, b, a]).giving(value));
                return self.add(&divide(sign, node).giving(quotient));
            }
            Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_) => return self.set(value),
            Op::And | Op::Or | Op::Xor if node.bits == 1 && self.has_flags(value) => {
                return self.set(value);
            }
            Op::SignExtend(size) if let Some(load) = self.signed_load(node, size) => load,
            Op::And | Op::ZeroExtend(_) | Op::SignExtend(_)
                if let Some((sign, bits)) = self.low_field(node) =>
            {
                self.extract(node, sign, bits)
            }
            Op::And => self.logical(AND, width, a, b),
            Op::Or => self.logical(ORR, width, a, b),
            Op::Xor => self.logical(EOR, width, a, b),
            Op::Not => self.with_shifted(ORR.inverting(), width, Value::NONE, a),
            Op::Shift(_) if let Some((a, shift, count)) = self.constant_shift(node) => {
                self.shift_by(width, a, shift, count)
            }
            Op::Shift(Shift::RotateLeft) => {
                let count = self.temporary(Width::I32);
                self.add(
                    &LSLV.sized(width).shifting(Shift::RotateRight).of([a, count]).giving(value),
                );
                return self.add(&self.or_zeros(SUB, [Value::NONE, b]).giving(count));
            }
            Op::Shift(shift) => LSLV.sized(width).shifting(shift).of([a, b]),
            Op::SwapBytes => (if width == Width::I32 { REV_32 } else { REV_64 }).of([a]),
            Op::Count(count) => return self.count(value, count, width, a),
            Op::AddCarry | Op::SubBorrow => return self.with_carry(value, node),
            Op::Carry => return self.carry(value, a),
            Op::Atomic(atomic) => return self.atomic(value, atomic, node),
            Op::Fence => return self.fence(node),
            Op::Call => return self.emit_transfer(Inst::bare(machine::Op::Call), node.id()),
            Op::TrapIf => return self.jump_on(a, machine::Op::TrapIf, trap),
            Op::CheckInterrupt => {
                return self.emit_bare(Draft::new(machine::Op::CheckInterrupt, []).with(trap).inst);
            }
            Op::Charge => {
                let constant =
                    self.lir.constant(a).and_then(|it| SUBS.wide().with_addend(it as i64));
                let (word, cost) = constant.map_or((SUBS.wide(), a), |word| (word, Value::NONE));
                return self.add(&word.doing(machine::Op::Charge, [cost]).with(trap));
            }
            Op::FillEntry => Draft::new(machine::Op::FillEntry, [a, b, c]).with(trap),
            Op::Extract(_) | Op::SignBits(_) => return self.out_of_vector(value, node),
            _ => return self.float_node(value, node),
        };
        self.add(&draft.giving(value));
    }

    #[inline(always)]
    fn own_product(&self, width: Width, value: Value) -> Option<&Node> {
        self.own_as(value, Op::Mul, width).filter(|node| self.as_shift_and_add(node).is_none())
    }

    #[inline(always)]
    fn addition(&self, &Node { args: [a, b, _], width, .. }: &Node) -> Draft {
        if self.lir[b].op == Op::Const {
            self.sum(ADD, width, a, b)
        } else if let Some(product) = self.own_product(width, b) {
            self.product(product, a)
        } else if let Some(product) = self.own_product(width, a) {
            self.product(product, b)
        } else if self.folds(a) && !self.folds(b) {
            self.sum(ADD, width, b, a)
        } else {
            self.sum(ADD, width, a, b)
        }
    }

    /// The condition that the sum `node` adds, and its other operand.
    #[inline(always)]
    fn counted(&self, &Node { args: [a, b, _], .. }: &Node) -> Option<(Value, Value)> {
        let is_own =
            |it: Value| self.lir[it].bits == 1 && self.has_flags(it) && self.own(it).is_some();
        if is_own(b) { Some((b, a)) } else { is_own(a).then_some((a, b)) }
    }

    fn count(&mut self, value: Value, count: Count, width: Width, a: Value) {
        let zeros = |of| CLZ.sized(width).of([of]).giving(value);
        match count {
            Count::LeadingZeros => self.add(&zeros(a)),
            Count::TrailingZeros => {
                let reversed = self.temporary(width);
                self.add_all(&[RBIT.sized(width).of([a]).giving(reversed), zeros(reversed)]);
            }
            // Only vectors have this. The move clears the rest of their register.
            Count::Ones => {
                let [bytes, counts, total] = [(); 3].map(|()| self.temporary(Width::F64));
                self.add_all(&[
                    FMOV_FROM_INT.sized(width).float(width).of([a]).giving(bytes),
                    neon::CNT.of([bytes]).giving(counts),
                    neon::ADDV.of([counts]).giving(total),
                    FMOV_TO_INT.of([total]).giving(value),
                ]);
            }
        }
    }
}

fn divide(sign: Sign, &Node { args: [a, b, _], width, .. }: &Node) -> Draft {
    (if sign == Sign::Signed { SDIV } else { UDIV }).sized(width).of([a, b])
}
