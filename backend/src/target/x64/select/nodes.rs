//! The instruction for each node.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::x64::{Alu, Cond, INDEX, Op, Second, Sse};

/// The instruction for an operation whose second operand may be an immediate or in memory.
pub(super) fn binary_of(op: ops::Op) -> Option<Op> {
    Some(match op {
        ops::Op::Add => Op::Add,
        ops::Op::Sub => Op::Alu(Alu::Sub),
        ops::Op::And => Op::Alu(Alu::And),
        ops::Op::Or => Op::Alu(Alu::Or),
        ops::Op::Xor => Op::Alu(Alu::Xor),
        ops::Op::Mul => Op::Mul,
        ops::Op::FloatAdd => Op::Sse(Sse::Add),
        ops::Op::FloatSub => Op::Sse(Sse::Sub),
        ops::Op::FloatMul => Op::Sse(Sse::Mul),
        ops::Op::FloatDiv => Op::Sse(Sse::Div),
        ops::Op::Lesser => Op::Sse(Sse::Min),
        ops::Op::Greater => Op::Sse(Sse::Max),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(in crate::target::x64) fn node(&mut self, value: Value, node: &Node) {
        let ([a, b, c], width, size) = (node.args, node.width, node.width.size());
        let new = |op| Draft::new(op, width).giving(value);
        let draft = match node.op {
            _ if width.is_vector() => return self.vector_node(value, node),
            ops::Op::Add if let Some(lea) = self.lea(new(Op::Lea), node) => lea,
            ops::Op::And
                if self.features.bmi
                    && let Some((inverted, other)) = self.and_not(node) =>
            {
                self.operand(new(Op::AndNot).first(inverted), size, other)
            }
            ops::Op::Mul if let Some(factor) = self.immediate(size, b) => {
                self.scale(new(Op::Mul), a, factor)
            }
            op if let Some(op) = binary_of(op) => self.binary(new(op), a, b),
            ops::Op::Neg => new(Op::Neg).first(a),
            ops::Op::Not => new(Op::Not).first(a),
            ops::Op::SwapBytes => new(Op::SwapBytes).first(a),
            ops::Op::Shift(shift) => self.shift(new(Op::Shift(shift)).first(a), shift, b),
            ops::Op::AddCarry | ops::Op::SubBorrow => return self.with_carry(value, node),
            ops::Op::Carry => return self.carry(value, a),
            ops::Op::MulHigh(sign) if let Some(low) = self.take_low_product(node) => {
                self.add(&new(Op::TakeHigh));
                new(Op::MulWide(sign)).giving(low).first(b).second(a)
            }
            ops::Op::MulHigh(sign) => new(Op::MulHigh(sign)).first(b).second(a),
            ops::Op::Div(sign) => new(Op::Div(sign)).first(a).second(b),
            ops::Op::Rem(sign) => new(Op::Rem(sign)).first(a).second(b),
            ops::Op::Count(count) => self.operand(new(Op::Count(count)), size, a),
            ops::Op::ZeroExtend(from) => self.extend(new(Op::ZeroExtend(from)), from, a),
            ops::Op::SignExtend(from) => self.extend(new(Op::SignExtend(from)), from, a),
            ops::Op::FloatCompare(FloatCond::Equal) => new(Op::FloatEq).first(a).second(b),
            ops::Op::Compare(_) | ops::Op::FloatCompare(_) | ops::Op::Overflows(_) => {
                return self.on_condition(value, |cond| new(Op::Set(cond)));
            }
            ops::Op::Select => {
                return self.on_condition(a, |cond| new(Op::Select(cond)).first(c).second(b));
            }

            ops::Op::FloatNeg => new(Op::Sse(Sse::Xor)).first(a).at(Second::Sign, 0),
            ops::Op::FloatAbs => new(Op::Sse(Sse::And)).first(a).at(Second::Magnitude, 0),
            ops::Op::Copysign => {
                let (magnitude, sign) = (self.temporary(width), self.temporary(width));
                self.add(&new(Op::Sse(Sse::Or)).first(magnitude).second(sign));
                self.add(&new(Op::Sse(Sse::And)).giving(sign).first(b).at(Second::Sign, 0));
                new(Op::Sse(Sse::And)).giving(magnitude).first(a).at(Second::Magnitude, 0)
            }
            ops::Op::FloatMask(cond) => {
                // The relations are `==`, `<` and `<=`, in the order that `FloatCond` has.
                new(Op::Sse(Sse::Compare)).first(b).second(a).with(cond as i32)
            }
            ops::Op::Blend => {
                let part = |op, arm| new(Op::Sse(op)).first(a).second(arm);
                let (yes, no) = (part(Sse::And, b), part(Sse::AndNot, c));
                match [b, c].map(|arm| self.lir.constant(arm)) {
                    [_, Some(0)] => yes,
                    [Some(0), _] => no,
                    _ => {
                        let (kept, other) = (self.temporary(width), self.temporary(width));
                        self.add(&new(Op::Sse(Sse::Or)).first(kept).second(other));
                        self.add(&no.giving(other));
                        yes.giving(kept)
                    }
                }
            }
            ops::Op::Extremum(which) => new(Op::Extremum(which)).first(a).second(b),
            ops::Op::MulAdd => self.mul_add(node).giving(value),
            ops::Op::Extract(_) | ops::Op::SignBits(_) => self.out_of_vector(node).giving(value),
            ops::Op::Sqrt => self.operand(new(Op::Sqrt), size, a),
            ops::Op::Round(mode) => new(Op::Round(mode)).second(a),
            ops::Op::IntToFloat => self.operand(new(Op::IntToFloat), Size::B64, a),
            ops::Op::FloatToInt(to) => new(Op::FloatToInt(to)).second(a),
            ops::Op::ResizeFloat => self.operand(new(Op::ResizeFloat), self.lir[a].width.size(), a),
            ops::Op::BitsToFloat => self.operand(new(Op::BitsToFloat), size, a),
            ops::Op::FloatToBits => new(Op::FloatToBits).second(a),

            ops::Op::Load(from) | ops::Op::VolatileLoad(from) => {
                let load = if width.is_float() { Op::FloatLoad } else { Op::ZeroExtend(from) };
                self.memory(new(load), node)
            }
            ops::Op::Store(size) | ops::Op::VolatileStore(size) => {
                self.memory(self.store(node, size), node)
            }
            ops::Op::Atomic(atomic) => return self.atomic(value, atomic, node),
            ops::Op::Fence => return self.fence(node),
            ops::Op::Received => return,
            ops::Op::Call => return self.emit_transfer(new(Op::Call).inst, node.id()),
            ops::Op::TrapIf => {
                let (cond, setter) = self.flags(a);
                self.emit_bare(new(Op::TrapIf(cond)).with(node.imm as i32).inst);
                setter
            }
            ops::Op::CheckInterrupt => {
                self.emit_bare(new(Op::TrapIf(Cond::Below)).with(node.imm as i32).inst);
                return self.emit_bare(new(Op::TestInterrupt).inst);
            }
            ops::Op::Charge => return self.charge(node),
            ops::Op::FillEntry => {
                new(Op::FillEntry).first(a).second(b).third(c).with(node.imm as i32)
            }
            op => unreachable!("{op:?} is in no block"),
        };
        self.add(&draft);
    }

    #[inline(always)]
    pub(super) fn binary(&self, draft: Draft, mut a: Value, mut b: Value) -> Draft {
        let size = draft.inst.width.size();
        if let Some(constant) = self.immediate(size, b).filter(|_| !draft.inst.width.is_float()) {
            return draft.first(a).with(constant);
        }
        let commutes = match draft.inst.op {
            Op::Sse(op) => op.commutes(),
            op => !matches!(op, Op::Alu(Alu::Sub | Alu::SubBorrow)),
        };
        let folds = |it| self.foldable_load(it) == Some(size) || self.lir.constant(it).is_some();
        if commutes && folds(a) && !folds(b) {
            (a, b) = (b, a);
        }
        self.operand(draft.first(a), size, b)
    }

    /// The low half of the product `high`, if that is the node before it and is needed too.
    fn take_low_product(&mut self, high: &Node) -> Option<Value> {
        let (low, [a, b, _]) = (self.before.some()?, high.args);
        let Node { op, width, args: [x, y, _], .. } = self.lir[low];
        let is_same =
            (op, width) == (ops::Op::Mul, high.width) && [(a, b), (b, a)].contains(&(x, y));
        (is_same && self.is_needed(low) && self.take_previous(low)).then_some(low)
    }

    fn scale(&self, mut draft: Draft, a: Value, factor: i32) -> Draft {
        if !matches!(factor, 3 | 5 | 9) {
            return self.operand(draft, draft.inst.width.size(), a).with(factor);
        }
        (draft.values[SECOND], draft.values[INDEX]) = (a, a);
        draft.inst.scale = (factor - 1).ilog2() as u8;
        draft.doing(Op::Lea).at(Second::Memory, 0)
    }

    /// Subtracts from the fuel where it lies, and traps on a borrow.
    fn charge(&mut self, node: &Node) {
        let (width, size) = (node.width, node.width.size());
        self.emit_bare(Draft::new(Op::TrapIf(Cond::Below), width).with(node.imm as i32).inst);
        let draft = self.source(Draft::new(Op::Update(Alu::Sub, size), width), size, node.args[0]);
        self.add(&draft.at(Second::Area(Area::Context), ContextField::Fuel as i32));
    }

    fn and_not(&self, node: &Node) -> Option<(Value, Value)> {
        let [a, b, _] = node.args;
        let inverts = |&(value, other): &(Value, Value)| {
            let inner = &self.lir[value];
            (inner.op, inner.width) == (ops::Op::Not, node.width)
                && self.is_used_once(value)
                && self.lir.constant(other).is_none()
        };
        let (inverted, other) = [(a, b), (b, a)].into_iter().find(inverts)?;
        Some((self.lir[inverted].args[0], other))
    }

    fn shift(&self, draft: Draft, shift: Shift, count: Value) -> Draft {
        let bits = u64::from(draft.inst.width.bits());
        let rotates = matches!(shift, Shift::RotateLeft | Shift::RotateRight);
        match self.lir.constant(count) {
            Some(count) if rotates && self.features.bmi => {
                let right = if shift == Shift::RotateLeft { count.wrapping_neg() } else { count };
                draft.doing(Op::FreeShift(Shift::RotateRight)).with((right % bits) as i32)
            }
            Some(count) => draft.with((count % bits) as i32),
            None if rotates || !self.features.bmi => draft.second(count),
            None => draft.doing(Op::FreeShift(shift)).second(count),
        }
    }

    /// A load that is wider than what the extension reads may be narrowed, never the reverse.
    fn extend(&self, draft: Draft, from: Size, value: Value) -> Draft {
        self.operand(draft, self.foldable_load(value).unwrap_or(from).max(from), value)
    }

    /// Makes `value` the immediate or the first operand of an instruction that writes memory.
    pub(super) fn source(&self, draft: Draft, size: Size, value: Value) -> Draft {
        self.immediate(size, value).map_or(draft.first(value), |constant| draft.with(constant))
    }

    /// A store, without its address.
    fn store(&self, store: &Node, size: Size) -> Draft {
        let new = |op| Draft::new(op, store.width);
        if store.width.is_float() && self.immediate(size, store.args[1]).is_none() {
            return new(Op::FloatStore).first(store.args[1]);
        }
        let value = self.low(size, store.args[1]);
        let node = &self.lir[value];
        if let ops::Op::Extract(lane @ (Lane::I32 | Lane::I64)) = node.op
            && (lane.size(), self.lir.constant(node.args[1])) == (size, Some(0))
        {
            let width = if size == Size::B32 { Width::F32 } else { Width::F64 };
            return Draft::new(Op::FloatStore, width).first(node.args[0]);
        }
        let is_for_the_store = self.is_used_once(value) && node.width.size() >= size;
        let op = binary_of(node.op).map(|op| if op == Op::Add { Op::Alu(Alu::Add) } else { op });
        if let Some(Op::Alu(alu)) = op.filter(|_| is_for_the_store) {
            let is_target = |value: Value| {
                let load = &self.lir[value];
                self.foldable_load(value) == Some(size)
                    && (load.args[0], load.offset()) == (store.args[0], store.offset())
            };
            let [a, b, _] = node.args;
            let (target, other) = if is_target(a) || alu == Alu::Sub { (a, b) } else { (b, a) };
            if is_target(target) {
                return self.source(new(Op::Update(alu, size)), size, other);
            }
        }
        self.source(new(Op::Store(size)), size, value)
    }
}
