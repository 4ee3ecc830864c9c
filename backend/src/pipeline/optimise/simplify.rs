//! Constant folding and peephole rules, for integer nodes and for selects.
//!
//! A rule must give the same 64 bits as the node that it replaces, for every input. In particular
//! an `I32` node clears the upper half, so a rule that gives back an operand goes through `low`.
//! A rule may call others only on smaller expressions, which bounds the recursion.

use super::Optimiser;
use crate::repr::*;
use idom_builder::{Const, Ty, ir};

/// What the IR's own `op` gives on two constants.
fn fold(op: ir::Op, width: Width, a: u64, b: u64) -> Option<u64> {
    let ty = if width == Width::I32 { Ty::I32 } else { Ty::I64 };
    ir::evaluate(op, ty, Const::from_bits(ty, a.into())?, Const::from_bits(ty, b.into())?)?.ok()
}

impl Optimiser<'_> {
    pub(super) fn bits(&self, value: Value) -> u8 {
        self.lir[value].bits
    }

    /// `value` as an operation of `width` would see it, with no needless extension.
    fn operand(&self, width: Width, value: Value) -> Value {
        let node = &self.lir[value];
        let is_extension = matches!(node.op, Op::ZeroExtend(Size::B32) | Op::SignExtend(Size::B32));
        if is_extension && width == Width::I32 { node.args[0] } else { value }
    }

    fn low(&mut self, width: Width, value: Value) -> Value {
        self.zero_extend(width.size(), value)
    }

    /// The low `size` of `value`.
    pub(super) fn zero_extend(&mut self, size: Size, value: Value) -> Value {
        if self.bits(value) <= size.bits() { value } else { self.cut(size, value) }
    }

    fn cut(&mut self, size: Size, value: Value) -> Value {
        let node = self.lir[value];
        match node.op {
            Op::Const => self.int(node.imm & size.mask()),
            Op::ZeroExtend(from) | Op::SignExtend(from) if from >= size => {
                self.zero_extend(size, node.args[0])
            }
            _ => self.pure(Op::ZeroExtend(size), Width::I32, &[value], size.bits()),
        }
    }

    /// The low `size` of `value`, extended by its sign to `width`.
    pub(super) fn sign_extend(&mut self, size: Size, width: Width, value: Value) -> Value {
        let (node, filled) = (self.lir[value], self.lir[value].width.size());
        if size >= width.size() || node.bits < size.bits() {
            return value;
        }
        let (size, value) = match node.op {
            Op::Const => return self.int(size.signed(node.imm) as u64 & width.size().mask()),
            Op::ZeroExtend(from) if from >= size => (size, node.args[0]),
            Op::SignExtend(from) if from <= size && size <= filled => (from, node.args[0]),
            _ => (size, value),
        };
        self.full(Op::SignExtend(size), width, &[value])
    }

    pub(super) fn with_constant(&mut self, op: Op, width: Width, a: Value, constant: u64) -> Value {
        let b = self.int(constant & width.size().mask());
        self.binary(op, width, a, b)
    }

    /// `Add`, `Sub`, `Mul`, `And`, `Or`, `Xor` or a shift.
    pub(super) fn binary(&mut self, op: Op, width: Width, a: Value, b: Value) -> Value {
        self.known_binary(op, width, a, b)
    }

    /// The same, for the commonest callers. Their `op` is a constant, so no test of it is left.
    #[inline(always)]
    pub(super) fn known_binary(&mut self, op: Op, width: Width, a: Value, b: Value) -> Value {
        let (mut a, mut b) = (self.operand(width, a), self.operand(width, b));
        if !matches!(op, Op::Sub | Op::Shift(_)) && self.lir[a].op == Op::Const {
            (a, b) = (b, a);
        }
        if let Some(constant) = self.lir.constant(b)
            && let Some(simpler) = self.by_constant(op, width, a, constant & width.size().mask())
        {
            return simpler;
        }
        match op {
            Op::Sub | Op::Xor if a == b => return self.int(0),
            Op::And | Op::Or if a == b => return self.low(width, a),
            Op::And | Op::Or
                if self.bits(b) == 1
                    && let Some(test) = self.range_test(a, b, op == Op::Or) =>
            {
                return test;
            }
            Op::Or
                if (self.bits(a), self.bits(b)) == (1, 1)
                    && let Some(carry) = self.joint_carry(a, b) =>
            {
                return carry;
            }
            Op::Sub if self.lir.constant(a) == Some(0) => return self.full(Op::Neg, width, &[b]),
            Op::Shift(_) => b = self.shift_count(width, b),
            _ => {}
        }
        let bits = self.result_bits(op, width, a, b);
        self.pure(op, width, &[a, b], bits)
    }

    #[inline(always)]
    fn result_bits(&self, op: Op, width: Width, a: Value, b: Value) -> u8 {
        let (left, right) = (self.bits(a).min(width.bits()), self.bits(b));
        let count = self.lir.constant(b).map(|count| count as u8 & (width.bits() - 1));
        let bits = match (op, count) {
            (Op::Add, _) => left.max(right) + 1,
            (Op::Mul, _) => left + right,
            (Op::And, _) => left.min(right),
            (Op::Or | Op::Xor, _) => left.max(right),
            (Op::Shift(Shift::Left), Some(count)) => left + count,
            (Op::Shift(Shift::Right), _) => left.saturating_sub(count.unwrap_or(0)),
            _ => 64,
        };
        bits.min(width.bits())
    }

    fn by_constant(&mut self, op: Op, width: Width, a: Value, constant: u64) -> Option<Value> {
        let (node, ones) = (self.lir[a], width.size().mask());
        if node.op == Op::Const {
            let op = match op {
                Op::Add => ir::Op::Add,
                Op::Sub => ir::Op::Sub,
                Op::Mul => ir::Op::Mul,
                Op::And => ir::Op::And,
                Op::Or => ir::Op::Or,
                Op::Xor => ir::Op::Xor,
                Op::Shift(Shift::Left) => ir::Op::Shl,
                Op::Shift(Shift::Right) => ir::Op::UShr,
                Op::Shift(Shift::RightSigned) => ir::Op::SShr,
                _ => return None,
            };
            return fold(op, width, node.imm, constant).map(|bits| self.int(bits));
        }
        let is_repeated = node.op == op && node.width == width;
        let inner = if is_repeated { self.lir.constant(node.args[1]) } else { None };
        let possible = u64::MAX.checked_shr(64 - u32::from(node.bits)).unwrap_or(0) & ones;
        Some(match (op, inner) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor, _) if constant == 0 => self.low(width, a),
            (Op::Shift(_), _) if constant.is_multiple_of(width.bits().into()) => self.low(width, a),
            (Op::Shift(Shift::RightSigned), _) if node.bits < width.bits() => {
                self.with_constant(Op::Shift(Shift::Right), width, a, constant)
            }
            (Op::Shift(Shift::RightSigned), _) => {
                self.sign_extend(self.shifted_back(width, a, constant)?, width, node.args[0])
            }
            (Op::Shift(Shift::Right), _) => {
                self.zero_extend(self.shifted_back(width, a, constant)?, node.args[0])
            }
            (Op::Sub, _) => self.with_constant(Op::Add, width, a, constant.wrapping_neg()),
            (Op::Add, Some(inner)) => {
                self.with_constant(op, width, node.args[0], inner.wrapping_add(constant))
            }
            (Op::Mul, _) if constant == 0 => self.int(0),
            (Op::Mul, _) if constant.is_power_of_two() => {
                self.with_constant(Op::Shift(Shift::Left), width, a, constant.ilog2().into())
            }
            // The shift is often free in the sum or the address that follows.
            (Op::Mul, _) if matches!(constant, 6 | 10 | 12 | 20 | 24 | 40) => {
                let count = constant.trailing_zeros().into();
                let odd = self.with_constant(op, width, a, constant >> count);
                self.with_constant(Op::Shift(Shift::Left), width, odd, count)
            }
            (Op::And, _) if constant & possible == 0 => self.int(0),
            (Op::And, _) if constant & possible == possible => self.low(width, a),
            (Op::And, Some(inner)) => self.with_constant(op, width, node.args[0], inner & constant),
            (Op::And, _) if constant & constant.wrapping_add(1) == 0 => {
                self.zero_extend(Size::narrow(constant.trailing_ones().into())?, a)
            }
            (Op::Xor, _) if constant == ones => self.full(Op::Not, width, &[a]),
            (Op::Xor, Some(inner)) => self.with_constant(op, width, node.args[0], inner ^ constant),
            (Op::Xor, _) if constant == 1 => {
                let Op::Compare(cond) = node.op else { return None };
                self.pure(Op::Compare(cond.negated()), node.width, &node.args[..2], 1)
            }
            _ => return None,
        })
    }

    /// `a & b` as one comparison, if the two say that one value lies between constants. With
    /// `is_outside`, the same for `a | b` and its lying beyond them.
    fn range_test(&mut self, a: Value, b: Value, is_outside: bool) -> Option<Value> {
        let (width, x) = (self.lir[a].width, self.lir[a].args[0]);
        // Whether it is an upper limit, whether it is signed, and the last value that passes.
        let limit = |test: Value| {
            let node = &self.lir[test];
            let Op::Compare(cond) = node.op else { return None };
            let cond = if is_outside { cond.negated() } else { cond };
            let bits = self.lir.constant(node.args[1])? & width.size().mask();
            let at = if cond.is_signed() { width.size().signed(bits).into() } else { bits as i128 };
            let (is_upper, last) = match cond {
                Cond::UnsignedLess | Cond::SignedLess => (true, at - 1),
                Cond::UnsignedLessEq | Cond::SignedLessEq => (true, at),
                Cond::UnsignedGreater | Cond::SignedGreater => (false, at + 1),
                Cond::UnsignedGreaterEq | Cond::SignedGreaterEq => (false, at),
                _ => return None,
            };
            ((node.width, node.args[0]) == (width, x)).then_some((is_upper, cond.is_signed(), last))
        };
        let (a, b) = (limit(a)?, limit(b)?);
        let (low, high) = (a.min(b).2, a.max(b).2);
        (a.0 != b.0 && a.1 == b.1 && low <= high).then(|| {
            let offset = self.with_constant(Op::Sub, width, x, low as u64);
            let cond = if is_outside { Cond::UnsignedGreater } else { Cond::UnsignedLessEq };
            self.compare_with(cond, width, offset, (high - low) as u64)
        })
    }

    /// `(x << n) >> n` is how C compilers write an extension. This gives the size that it keeps.
    fn shifted_back(&self, width: Width, a: Value, count: u64) -> Option<Size> {
        let node = self.lir[a];
        let undoes = (node.op, node.width) == (Op::Shift(Shift::Left), width)
            && self.lir.constant(node.args[1])? == count;
        Size::narrow(u64::from(width.bits()).checked_sub(count).filter(|_| undoes)?)
    }

    /// A shift reads only the low bits of its count, so a mask that keeps those can go.
    fn shift_count(&self, width: Width, count: Value) -> Value {
        let (node, read) = (&self.lir[count], u64::from(width.bits() - 1));
        let keeps = |mask| mask & read == read;
        match node.op {
            Op::ZeroExtend(_) | Op::SignExtend(_) => node.args[0],
            Op::And if self.lir.constant(node.args[1]).is_some_and(keeps) => node.args[0],
            _ => count,
        }
    }

    pub(super) fn compare_with(&mut self, cond: Cond, width: Width, a: Value, b: u64) -> Value {
        let b = self.int(b & width.size().mask());
        self.compare(cond, width, a, b)
    }

    /// An ordering or an equality of integers.
    pub(super) fn compare(&mut self, cond: Cond, width: Width, a: Value, b: Value) -> Value {
        let is_reversed = self.lir[a].op == Op::Const;
        let (mut a, b, mut cond) = if is_reversed { (b, a, cond.swapped()) } else { (a, b, cond) };
        let equality = cond.is_equality();
        if equality
            && self.bits(a) == 1
            && let Some(bit @ 0..=1) = self.lir.constant(b)
        {
            return self.with_constant(
                Op::Xor,
                Width::I32,
                a,
                bit ^ u64::from(cond == Cond::Equal),
            );
        }
        if equality && (a == b || (self.lir[a].op, self.lir[b].op) == (Op::Const, Op::Const)) {
            let equal = (self.lir[a].imm ^ self.lir[b].imm) & width.size().mask() == 0;
            return self.int((equal == (cond == Cond::Equal)).into());
        }
        if let Some(holds) = self.decide(cond, width, a, b) {
            return self.int(holds.into());
        }
        // `x + 1 > b` is `x >= b`, unless the sum wraps.
        if cond == Cond::UnsignedGreater
            && self.bits(a) < width.bits()
            && let (x, 1) = self.split(a)
            && x.is_some()
        {
            (a, cond) = (x, Cond::UnsignedGreaterEq);
        }
        self.pure(Op::Compare(cond), width, &[a, b], 1)
    }

    pub(super) fn select(&mut self, width: Width, test: Value, yes: Value, no: Value) -> Value {
        let bits = self.bits(yes).max(self.bits(no)).min(width.bits());
        match (self.lir.constant(test), self.lir.constant(yes), self.lir.constant(no)) {
            (Some(0), ..) => no,
            (Some(_), ..) => yes,
            _ if yes == no => yes,
            _ if width.is_vector() => self.pure(Op::Select, width, &[test, yes, no], bits),
            _ if width.is_float() => self.select_float(width, test, yes, no),
            (_, _, Some(0)) if bits == 1 => self.binary(Op::And, Width::I32, test, yes),
            (_, Some(1), _) if bits == 1 => self.binary(Op::Or, Width::I32, test, no),
            (_, Some(0), _) | (_, _, Some(1)) if bits == 1 => {
                let opposite = self.with_constant(Op::Xor, Width::I32, test, 1);
                self.select(width, opposite, no, yes)
            }
            _ if self.is_successor(width, yes, no) => self.binary(Op::Add, width, no, test),
            _ => self.pure(Op::Select, width, &[test, yes, no], bits),
        }
    }

    /// Whether `next` is `value + 1`.
    fn is_successor(&self, width: Width, next: Value, value: Value) -> bool {
        let node = &self.lir[next];
        (node.op, node.width, node.args[0]) == (Op::Add, width, value)
            && self.bits(value) <= width.bits()
            && self.lir.constant(node.args[1]) == Some(1)
    }

    fn select_float(&mut self, width: Width, test: Value, yes: Value, no: Value) -> Value {
        let Node { op, args: [a, b, _], width: compared, .. } = self.lir[test];
        let mask = match op {
            Op::Xor if self.bits(a) == 1 && self.lir.constant(b) == Some(1) => {
                return self.select_float(width, a, no, yes);
            }
            Op::FloatCompare(cond) if compared == width => {
                // Floats that are equal have the same bits, unless they are zeros.
                let is_not_zero = |it| self.magnitude(width, it).is_some_and(|bits| bits != 0);
                let is_strict = cond == FloatCond::Greater
                    || (cond == FloatCond::GreaterEq && (is_not_zero(a) || is_not_zero(b)));
                if is_strict && [(a, b), (b, a)].contains(&(yes, no)) {
                    let op = if yes == a { Op::Greater } else { Op::Lesser };
                    return self.full(op, width, &[yes, no]);
                }
                self.full(Op::FloatMask(cond), width, &[a, b])
            }
            _ => {
                let ones = self.full(Op::Neg, Width::I64, &[test]);
                self.full(Op::BitsToFloat, Width::F64, &[ones])
            }
        };
        self.full(Op::Blend, width, &[mask, yes, no])
    }

    /// The bits of a float constant, without its sign.
    pub(super) fn magnitude(&self, width: Width, value: Value) -> Option<u64> {
        Some(self.lir.constant(value)? & width.size().mask() >> 1)
    }

    /// `a` if `a cond b` holds, and `b` otherwise.
    pub(super) fn extreme(&mut self, cond: Cond, width: Width, a: Value, b: Value) -> Value {
        let condition = self.compare(cond, width, a, b);
        self.select(width, condition, a, b)
    }
}
