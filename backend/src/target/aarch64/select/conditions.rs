//! Conditions. A comparison is done again directly before each instruction that reads its flags,
//! or before each run of selects that read the same. A jump tests a zero or a bit without flags.

use super::{Draft, Selector};
use crate::repr::{Cond as Relation, *};
use crate::target::aarch64::inst::Test;
use crate::target::aarch64::registers::ZERO;
use crate::target::aarch64::word::*;
use crate::target::aarch64::{self as machine, Cond};

/// The most comparisons that one chain of `ccmp` adds to its first.
const MAX_CHAIN: u32 = 4;

/// A condition that joins an `earlier` one with a comparison, by `and` or `or`.
struct Chain {
    earlier: Value,
    last: Value,
}

impl Selector<'_> {
    /// Adds the `reader` of a condition, and before it what sets the flags from `condition`.
    pub(super) fn on_condition(&mut self, condition: Value, reader: impl FnOnce(Cond) -> Draft) {
        self.add(&reader(self.cond(condition)));
        if self.is_used_once(condition) || !self.follows_select_on(condition) {
            self.set_flags(condition);
        }
    }

    /// Computes the condition `value` as 1 or 0.
    pub(super) fn set(&mut self, value: Value) {
        self.on_condition(value, |cond| set_if(cond).giving(value));
    }

    /// Whether `condition` comes from the flags, and not from a register.
    pub(super) fn has_flags(&self, condition: Value) -> bool {
        self.chained_flags(condition, MAX_CHAIN)
    }

    fn chained_flags(&self, condition: Value, room: u32) -> bool {
        let condition = self.negated(condition).unwrap_or(condition);
        matches!(self.lir[condition].op, Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_))
            || self.chain(condition, room).is_some()
    }

    fn chain(&self, condition: Value, room: u32) -> Option<Chain> {
        let Node { op: Op::And | Op::Or, args: [a, b, _], bits: 1, .. } = self.lir[condition]
        else {
            return None;
        };
        let is_comparison = |value: Value| matches!(self.lir[value].op, Op::Compare(_));
        let (earlier, last) = if is_comparison(b) { (a, b) } else { (b, a) };
        let is_own = is_comparison(last) && self.own(a).and(self.own(b)).is_some();
        (is_own && self.chained_flags(earlier, room.checked_sub(1)?))
            .then_some(Chain { earlier, last })
    }

    /// What the flags say if `condition` is 1, after `set_flags`.
    fn cond(&self, condition: Value) -> Cond {
        let negated = self.negated(condition);
        let plain = negated.unwrap_or(condition);
        let cond = match self.lir[plain].op {
            Op::Compare(relation) => Cond::of(relation),
            Op::FloatCompare(relation) => Cond::of_floats(relation),
            Op::Overflows(Overflow::SignedAdd | Overflow::SignedSub) => Cond::VS,
            _ => self.chain(plain, MAX_CHAIN).map_or(Cond::NE, |chain| self.cond(chain.last)),
        };
        if negated.is_some() { cond.negated() } else { cond }
    }

    fn set_flags(&mut self, condition: Value) {
        let condition = self.negated(condition).unwrap_or(condition);
        let Node { op, args: [a, b, _], width, .. } = self.lir[condition];
        let draft = match op {
            Op::Compare(relation) if let Some(and) = self.masked(relation, a, b) => {
                let width = if and.width == Width::I32 { Width::I32 } else { width };
                self.logical(ANDS, width, and.args[0], and.args[1]).for_flags()
            }
            Op::Compare(_) => self.sum(SUBS, width, a, b).for_flags(),
            Op::FloatCompare(_) => self.compare_floats(width, a, b),
            Op::Overflows(overflow) => return self.overflow(condition, overflow),
            _ if let Some(Chain { earlier, last }) = self.chain(condition, MAX_CHAIN) => {
                // If the earlier condition decides, the flags are set to say what it decided.
                let (first, second) = (self.cond(earlier), self.cond(last));
                let (goes_on, decided) = if op == Op::And {
                    (first, second.negated())
                } else {
                    (first.negated(), second)
                };
                let Node { args: [a, b, _], width, .. } = self.lir[last];
                let compare = match self.bits_of(width, b) {
                    Some(small @ ..32) => CCMP_IMMEDIATE.with(16, small as u32).of([a]),
                    _ => CCMP.of([a, b]),
                };
                self.add(
                    &compare.map(|it| it.sized(width).on(goes_on).with(0, decided.true_flags())),
                );
                return self.set_flags(earlier);
            }
            Op::And if self.own(condition).is_some() => {
                self.logical(ANDS, Width::I32, a, b).for_flags()
            }
            _ => self.or_zeros(SUBS, [condition, Value::NONE]).for_flags(),
        };
        self.add(&draft);
    }

    /// The node `a`, if it is an `and` that the comparison only tests for zero.
    fn masked(&self, relation: Relation, a: Value, b: Value) -> Option<&Node> {
        let is_test = relation.is_equality() && self.is_zero(b) && self.lir[a].op == Op::And;
        is_test.then(|| self.own(a)).flatten()
    }

    /// Sets the flags for `test`. A sum also gives the value of its own node, if the two nodes come
    /// directly before the reader.
    #[inline(never)]
    fn overflow(&mut self, test: Value, overflow: Overflow) {
        let Node { args: [a, b, _], width, .. } = self.lir[test];
        let (word, plain) = match overflow {
            Overflow::SignedAdd => (ADDS, Op::Add),
            Overflow::SignedSub => (SUBS, Op::Sub),
            _ => return self.product_overflow(overflow == Overflow::SignedMul, width, [a, b]),
        };
        let draft = self.sum(word, width, a, b);
        let result = (!self.is_needed(test)).then(|| self.take_tested(test, plain)).flatten();
        self.add(&result.map_or(draft.for_flags(), |result| draft.giving(result)));
    }

    /// Compares the high half of the whole product with what it is if the product fits.
    fn product_overflow(&mut self, is_signed: bool, width: Width, factors: [Value; 2]) {
        let (product, compare) = (self.temporary(Width::I64), SUBS.wide().d(ZERO));
        let (word, check) = match (is_signed, width) {
            (true, Width::I32) => {
                (SMADDL.a(ZERO), compare.extended(Sign::Signed, Size::B32, 0).of([product; 2]))
            }
            (false, Width::I32) => {
                (UMADDL.a(ZERO), compare.extended(Sign::Unsigned, Size::B32, 0).of([product; 2]))
            }
            (false, _) => (UMULH, compare.m(ZERO).of([product])),
            (true, _) => {
                let low = self.temporary(Width::I64);
                self.add(&compare.shifted(Shift::RightSigned, 63).of([product, low]));
                (SMULH, MADD.wide().a(ZERO).of(factors).giving(low))
            }
        };
        self.add_all(&[word.of(factors).giving(product), check]);
    }

    /// Adds the branch or the trap that `op` makes, which is taken if `condition` is 1.
    #[inline(always)]
    pub(super) fn jump_on(
        &mut self,
        condition: Value,
        op: fn(Test) -> machine::Op,
        immediate: i32,
    ) {
        let negated = self.negated(condition);
        if let Some((word, value)) = self.register_test(negated.unwrap_or(condition)) {
            let word = if negated.is_some() { word.opposite() } else { word };
            return self.add(&word.doing(op(Test::Register), [value]).with(immediate));
        }
        self.emit_bare(Draft::new(op(Test::Flags(self.cond(condition))), []).with(immediate).inst);
        self.set_flags(condition);
    }

    /// The `cbz` or the like that jumps if `condition` is 1, and its operand.
    fn register_test(&self, condition: Value) -> Option<(Word, Value)> {
        let node @ &Node { op, args: [a, b, _], width, .. } = &self.lir[condition];
        let bit_of = |and: &Node| {
            let mask = self.bits_of(width, and.args[1])? & and.width.size().mask();
            mask.is_power_of_two().then(|| (TBZ.testing(mask.ilog2()), and.args[0]))
        };
        let (is_opposite, (word, value)) = match op {
            Op::Compare(relation) => {
                let (bound, sign) = (self.bits_of(width, b)?, u32::from(width.bits()) - 1);
                let (zero, positive) = ((CBZ.sized(width), a), (TBZ.testing(sign), a));
                match (relation, width.size().signed(bound)) {
                    _ if let Some(and) = self.masked(relation, a, b) => {
                        (relation == Relation::NotEqual, bit_of(and)?)
                    }
                    (Relation::Equal | Relation::UnsignedLessEq, 0) => (false, zero),
                    (Relation::NotEqual | Relation::UnsignedGreater, 0) => (true, zero),
                    (Relation::SignedGreaterEq, 0) | (Relation::SignedGreater, -1) => {
                        (false, positive)
                    }
                    (Relation::SignedLess, 0) | (Relation::SignedLessEq, -1) => (true, positive),
                    _ => return None,
                }
            }
            _ if self.has_flags(condition) => return None,
            Op::And if self.own(condition).is_some() => (true, bit_of(node)?),
            _ => (true, (CBZ, condition)),
        };
        Some((if is_opposite { word.opposite() } else { word }, value))
    }

    pub(super) fn select(&mut self, value: Value, node: &Node) {
        let Node { args: [condition, yes, no], width, .. } = *node;
        if width.is_vector() {
            let select = |cond| Draft::new(machine::Op::SelectVector(cond), [no, yes]);
            return self.on_condition(condition, |cond| select(cond).giving(value));
        }
        let (draft, is_reversed) = match (self.changed_arm(width, no), self.changed_arm(width, yes))
        {
            _ if width.is_float() => (FCSEL.float(width).of([yes, no]), false),
            (Some((word, no)), _) => (self.or_zeros(word.sized(width), [yes, no]), false),
            (_, Some((word, yes))) => (self.or_zeros(word.sized(width), [no, yes]), true),
            _ => (self.or_zeros(CSEL.sized(width), [yes, no]), false),
        };
        self.on_condition(condition, |cond| {
            draft.giving(value).map(|word| word.on(if is_reversed { cond.negated() } else { cond }))
        });
    }

    /// The select that computes `arm` on the way, as its second operand, and what it takes for that.
    fn changed_arm(&self, width: Width, arm: Value) -> Option<(Word, Value)> {
        let node = &self.lir[arm];
        let word = match node.op {
            _ if width.is_float() => return None,
            Op::Const => match width.size().signed(node.imm) {
                1 => return Some((CSINC, Value::NONE)),
                -1 => return Some((CSINV, Value::NONE)),
                _ => return None,
            },
            Op::Add if self.lir.constant(node.args[1]) == Some(1) => CSINC,
            Op::Not => CSINV,
            Op::Neg => CSNEG,
            _ => return None,
        };
        self.own_as(arm, node.op, width).map(|_| (word, node.args[0]))
    }
}

/// `cset`.
pub(super) fn set_if(cond: Cond) -> Draft {
    CSINC.n(ZERO).m(ZERO).on(cond.negated()).of([])
}
