//! The instruction for each node.

use super::Selector;
use crate::repr::lir::{self, Area, Node, Shift, Value};
use crate::repr::machine::{Alu, INDEX, Inst, Op, SECOND, Second};
use crate::x64::abi::ContextField;
use crate::x64::{Cond, Size};

fn alu_of(op: lir::Op) -> Option<Alu> {
    Some(match op {
        lir::Op::Add => Alu::Add,
        lir::Op::Sub => Alu::Sub,
        lir::Op::And => Alu::And,
        lir::Op::Or => Alu::Or,
        lir::Op::Xor => Alu::Xor,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn select_node(&mut self, value: Value, node: &Node) {
        let ([a, b, c], width, size) = (node.args, node.width, node.width.size());
        let new = |op| Inst::new(op, width).giving(value);
        let inst = match node.op {
            lir::Op::Add => {
                self.lea(new(Op::Lea), node).unwrap_or_else(|| self.binary(new(Op::Add), a, b))
            }
            lir::Op::And if let Some((inverted, other)) = self.and_not(node) => {
                self.operand(new(Op::AndNot).first(inverted), size, other)
            }
            op if let Some(alu) = alu_of(op) => self.binary(new(Op::Alu(alu)), a, b),
            lir::Op::Mul => self.multiply(new(Op::Mul), a, b),
            lir::Op::Neg => new(Op::Neg).first(a),
            lir::Op::Not => new(Op::Not).first(a),
            lir::Op::SwapBytes => new(Op::SwapBytes).first(a),
            lir::Op::Shift(shift) => self.shift(new(Op::Shift(shift)).first(a), shift, b),
            lir::Op::MulHigh(sign) => new(Op::MulHigh(sign)).first(b).second(a),
            lir::Op::Div(sign) => new(Op::Div(sign)).first(a).second(b),
            lir::Op::Rem(sign) => new(Op::Rem(sign)).first(a).second(b),
            lir::Op::Count(count) => self.operand(new(Op::Count(count)), size, a),
            lir::Op::ZeroExtend(from) => self.extend(new(Op::ZeroExtend(from)), from, a),
            lir::Op::SignExtend(from) => self.extend(new(Op::SignExtend(from)), from, a),
            lir::Op::Compare(_) | lir::Op::AddOverflows | lir::Op::MulOverflows(_) => {
                return self.select_condition(value);
            }
            lir::Op::Select => {
                return self.on_condition(a, |cond| new(Op::Select(cond)).first(c).second(b));
            }

            lir::Op::Sse(op) if op.is_bitwise() && self.lir.constant(b).is_none() => {
                new(Op::Sse(op)).first(a).second(b)
            }
            lir::Op::Sse(op) => self.binary(new(Op::Sse(op)), a, b),
            lir::Op::Extremum(which) => new(Op::Extremum(which)).first(a).second(b),
            lir::Op::Sqrt => self.operand(new(Op::Sqrt), size, a),
            lir::Op::Round(mode) => new(Op::Round(mode)).second(a),
            lir::Op::FloatEq => new(Op::FloatEq).first(a).second(b),
            lir::Op::IntToFloat => self.operand(new(Op::IntToFloat), Size::Qword, a),
            lir::Op::FloatToInt(to) => new(Op::FloatToInt(to)).second(a),
            lir::Op::ResizeFloat => self.operand(new(Op::ResizeFloat), self.lir[a].width.size(), a),
            lir::Op::BitsToFloat => self.operand(new(Op::BitsToFloat), size, a),
            lir::Op::FloatToBits => new(Op::FloatToBits).second(a),

            lir::Op::Load(_) | lir::Op::VolatileLoad(_) if width.is_float() => {
                self.memory(new(Op::FloatLoad), node)
            }
            lir::Op::Load(from) | lir::Op::VolatileLoad(from) => {
                self.memory(new(Op::ZeroExtend(from)), node)
            }
            lir::Op::Store(size) => self.memory(self.store(node, size), node),
            lir::Op::Call => {
                self.need_pins(self.lir.calls[node.imm as usize].args);
                Inst::new(Op::Call, width).with(node.imm as i32)
            }
            lir::Op::TrapIf => {
                return self.on_condition(a, |cond| {
                    Inst::new(Op::TrapIf(cond), width).with(node.imm as i32)
                });
            }
            lir::Op::Charge => return self.charge(node),
            op => unreachable!("{op:?} is in no block"),
        };
        self.emit(inst);
    }

    fn binary(&self, inst: Inst, mut a: Value, mut b: Value) -> Inst {
        let size = inst.width.size();
        if let Some(constant) = self.immediate(size, b).filter(|_| !inst.width.is_float()) {
            return inst.first(a).with(constant);
        }
        let is_bitwise_float = matches!(inst.op, Op::Sse(op) if op.is_bitwise());
        let suits_memory =
            |value| self.foldable_load(value) == Some(size) || self.lir.constant(value).is_some();
        if inst.commuted().is_some() && !is_bitwise_float && suits_memory(a) && !suits_memory(b) {
            (a, b) = (b, a);
        }
        self.operand(inst.first(a), size, b)
    }

    fn multiply(&self, mut inst: Inst, a: Value, b: Value) -> Inst {
        match self.immediate(inst.width.size(), b) {
            Some(factor @ (3 | 5 | 9)) => {
                (inst.values[SECOND], inst.values[INDEX]) = (a, a);
                Inst {
                    op: Op::Lea,
                    second: Second::Memory,
                    scale: (factor - 1).ilog2() as u8,
                    ..inst
                }
            }
            Some(factor) => self.operand(inst, inst.width.size(), a).with(factor),
            None => self.binary(inst, a, b),
        }
    }

    /// Subtracts from the fuel where it lies, and traps on a borrow.
    fn charge(&mut self, node: &Node) {
        let (width, size) = (node.width, node.width.size());
        self.emit(Inst::new(Op::TrapIf(Cond::Below), width).with(node.imm as i32));
        let inst = self.source(Inst::new(Op::Update(Alu::Sub, size), width), size, node.args[0]);
        let displacement = ContextField::Fuel as i32;
        self.emit(Inst { second: Second::Area(Area::Context), displacement, ..inst });
    }

    fn and_not(&self, node: &Node) -> Option<(Value, Value)> {
        let [a, b, _] = node.args;
        let inverts = |&(value, other): &(Value, Value)| {
            let inner = &self.lir[value];
            (inner.op, inner.width) == (lir::Op::Not, node.width)
                && self.is_used_once(value)
                && self.lir.constant(other).is_none()
        };
        let (inverted, other) =
            [(a, b), (b, a)].into_iter().find(inverts).filter(|_| self.features.bmi)?;
        Some((self.lir[inverted].args[0], other))
    }

    fn shift(&self, inst: Inst, shift: Shift, count: Value) -> Inst {
        let (bits, rotates) =
            (u64::from(inst.width.bits()), matches!(shift, Shift::RotateLeft | Shift::RotateRight));
        match self.lir.constant(count) {
            Some(count) if rotates && self.features.bmi => {
                let right = if shift == Shift::RotateLeft { count.wrapping_neg() } else { count };
                Inst { op: Op::FreeShift(Shift::RotateRight), ..inst }.with((right % bits) as i32)
            }
            Some(count) => inst.with((count % bits) as i32),
            None if !rotates && self.features.bmi => {
                Inst { op: Op::FreeShift(shift), ..inst }.second(count)
            }
            None => inst.second(count),
        }
    }

    /// A load that is wider than what the extension reads may be narrowed, never the reverse.
    fn extend(&self, inst: Inst, from: Size, value: Value) -> Inst {
        self.operand(
            inst,
            self.foldable_load(value).filter(|&load| load > from).unwrap_or(from),
            value,
        )
    }

    /// Makes `value` the immediate or the first operand of an instruction that writes memory.
    fn source(&self, inst: Inst, size: Size, value: Value) -> Inst {
        match self.immediate(size, value) {
            Some(constant) => inst.with(constant),
            None => inst.first(value),
        }
    }

    /// A store, without its address.
    fn store(&self, store: &Node, size: Size) -> Inst {
        let new = |op| Inst::new(op, store.width);
        if store.width.is_float() && self.immediate(size, store.args[1]).is_none() {
            return new(Op::FloatStore).first(store.args[1]);
        }
        let value = self.low(size, store.args[1]);
        let node = &self.lir[value];
        if let Some(alu) =
            alu_of(node.op).filter(|_| self.is_used_once(value) && node.width.size() >= size)
        {
            let is_target = |value: Value| {
                let load = &self.lir[value];
                self.foldable_load(value) == Some(size)
                    && (load.args[0], load.offset()) == (store.args[0], store.offset())
            };
            let [a, b, _] = node.args;
            if let Some(other) =
                is_target(a).then_some(b).or((alu != Alu::Sub && is_target(b)).then_some(a))
            {
                return self.source(new(Op::Update(alu, size)), size, other);
            }
        }
        self.source(new(Op::Store(size)), size, value)
    }
}
