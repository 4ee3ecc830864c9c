//! Finds the induction variables, which are the values that move by a constant step in each trip,
//! and the checks that they make removable.
//!
//! Steps wrap as their values do. A value that is extended to more bits keeps its step only until it
//! wraps, so each use of such a step adds a limit that ends the fast loop before then.

use super::trip::{Id, Node, Route, Trip};
use super::{Refusal, Verdict, refuse};
use crate::ir::{Form, InstId, Op, Ty};

/// With steps below this, and at most `guard::MAX_TRIPS` trips, no range of addresses wraps.
const MAX_ADDRESS_STEP: i64 = 1 << 20;
const MAX_LIMITS: usize = 48;

/// A condition that the guard must establish for every trip of the fast loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Limit {
    /// This test, which is invariant or compares two values with constant steps, has this result.
    Holds(Id, bool),
    /// The operand of this extension has not wrapped.
    Extends(Id),
}

impl Trip {
    /// The step of `node` and whether that is exact, from those of its operands.
    pub fn step_of(&self, node: &Node) -> (Option<i64>, bool) {
        let operands = || node.operands().map(|arg| &self[arg]);
        if node.op == Op::Param {
            return (node.step, true);
        } else if node.op == Op::Load
            || self.is_effect(node)
            || operands().any(|arg| arg.step.is_none())
        {
            return (None, true);
        } else if operands().all(Node::is_invariant) {
            return (Some(0), true);
        }
        let [a, b] =
            [0, 1].map(|at| node.args[at].some().and_then(|arg| self[arg].step).unwrap_or(0));
        let (constant, first) = (self.int(node.args[1]), self[node.args[0]].ty);
        let is_extension = matches!(node.op, Op::ZeroExtend | Op::SignExtend);
        // Bits below the lowest of the step never change.
        let is_below_step = |bits: i64| bits >= 0 && bits >> a.trailing_zeros().min(63) == 0;
        let step = match (node.op, constant) {
            _ if !matches!(node.ty, Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64 | Ty::Ptr) => {
                return (None, true);
            }
            (Op::Add | Op::ByteOffset, _) => a.wrapping_add(b),
            (Op::Sub, _) => a.wrapping_sub(b),
            (Op::Neg | Op::Not, _) => a.wrapping_neg(),
            (Op::Mul, Some(factor)) => a.wrapping_mul(factor),
            (Op::Shl, Some(count)) => a << (count as u32 % node.ty.bits()),
            (Op::Or | Op::Xor, Some(bits)) if is_below_step(bits) => a,
            (Op::And, Some(bits)) if is_below_step(!bits) => a,
            (Op::Narrow | Op::Bitcast, _) => a,
            // An 8-bit counter would wrap too soon to be worth a fast loop.
            _ if is_extension && first != Ty::I8 => a,
            _ => return (None, true),
        };
        let (step, is_exact) =
            (node.ty.signed(step as u64), !is_extension && operands().all(|arg| arg.is_exact));
        if step == 0 && !is_exact { (None, true) } else { (Some(step), is_exact) }
    }

    /// Finds every step, and removes each check and exit that limits can stand in for.
    pub fn find_limits(&mut self, header: InstId) -> Verdict<Vec<Limit>> {
        for index in 0..self.carried.len() {
            let (carried, (base, step)) =
                (self.carried[index], self.split(self.carried[index].next));
            self.nodes[carried.param.index()].step = (base == carried.param).then_some(step);
        }
        for id in self.ids() {
            let found = self.step_of(&self[id]);
            let node = &mut self.nodes[id.index()];
            (node.step, node.is_exact) = found;
        }
        for access in &self.accesses {
            if self[access.base]
                .step
                .is_some_and(|step| step.unsigned_abs() >= MAX_ADDRESS_STEP as u64)
                || i32::try_from(access.offset.saturating_mul(4)).is_err()
            {
                return refuse(self[access.node].source, "an address moves too far");
            }
        }
        let (mut limits, mut is_counted, mut is_guarded) = (Vec::new(), false, false);
        for id in self.ids() {
            let node = self[id];
            if matches!(node.op, Op::TrapIf | Op::Branch) && self.is_decided(node.args[0], false, 0)
            {
                self.nodes[id.index()].is_removed = true;
                self.add_limits(node.args[0], false, &mut limits);
                is_counted |= node.op == Op::Branch && !self[node.args[0]].is_invariant();
            } else if let Some(cell) =
                self.accesses.iter().find(|access| node.op == Op::Param && access.node == id)
            {
                let is_valid = match cell.route {
                    Route::Raw(flags) => {
                        (!is_guarded && node.guard == Id::ALWAYS)
                            || (!cell.writes && flags.is_always_valid())
                    }
                    Route::Checked { check, .. } => self.is_proved(check),
                };
                if !is_valid || !self[cell.base].is_invariant() {
                    return Err(Refusal {
                        at: node.source,
                        why: "a load cannot be moved before it",
                        blames_cell: true,
                    });
                }
            }
            is_guarded |= self.is_effect(&self[id]) && node.op != Op::Store;
        }
        match limits.len() {
            _ if !is_counted => {
                refuse(header, "no exit compares a counter that has a constant step with a bound")
            }
            count if count > MAX_LIMITS => refuse(header, "it has too many checks"),
            _ => Ok(limits),
        }
    }

    /// Whether `check`, and each earlier one for the same reference, is removed.
    pub fn is_proved(&self, check: Id) -> bool {
        std::iter::successors(check.some(), |&check| self[check].args[1].some())
            .all(|check| self[check].is_removed)
    }

    /// Whether limits can make sure that `test` is `wanted`.
    fn is_decided(&self, test: Id, wanted: bool, depth: usize) -> bool {
        let Node { op, args: [a, b, _], .. } = self[test];
        match op {
            _ if self[test].is_invariant() => true,
            _ if depth > 4 => false,
            Op::Not => self.is_decided(a, !wanted, depth),
            Op::And | Op::Or if (op == Op::And) == wanted => {
                self.is_decided(a, wanted, depth + 1) && self.is_decided(b, wanted, depth + 1)
            }
            Op::SLt | Op::ULt | Op::Eq if let Some((a, b)) = self[a].step.zip(self[b].step) => {
                op != Op::Eq || !wanted || a == b
            }
            _ => false,
        }
    }

    fn add_limits(&self, test: Id, wanted: bool, limits: &mut Vec<Limit>) {
        let node = &self[test];
        if node.op == Op::Not {
            return self.add_limits(node.args[0], !wanted, limits);
        } else if !node.is_invariant() && !matches!(Form::of(node.op), Form::Test(_)) {
            return node.operands().for_each(|arg| self.add_limits(arg, wanted, limits));
        }
        if !limits.contains(&Limit::Holds(test, wanted)) {
            limits.push(Limit::Holds(test, wanted));
            self.require_no_wrap(node.operands(), limits);
        }
    }

    /// Adds the limits under which the steps of `values` are right.
    fn require_no_wrap(&self, values: impl Iterator<Item = Id>, limits: &mut Vec<Limit>) {
        let (mut pending, mut seen) =
            (Vec::from_iter(values.filter(|&id| !self[id].is_exact)), Vec::new());
        while let Some(id) = pending.pop() {
            if !self[id].is_exact && !seen.contains(&id) {
                seen.push(id);
                pending.extend(self[id].operands());
                if matches!(self[id].op, Op::ZeroExtend | Op::SignExtend)
                    && !limits.contains(&Limit::Extends(id))
                {
                    limits.push(Limit::Extends(id));
                }
            }
        }
    }

    pub fn require_no_address_wrap(&self, limits: &mut Vec<Limit>) {
        self.require_no_wrap(self.accesses.iter().map(|access| access.base), limits);
    }
}
