//! One trip of a loop, as a straight line of nodes on numbers and raw pointers.
//!
//! Equal pure nodes are one node, and constants are moved to the outside of sums. So two addresses
//! that differ by a constant have the same *base*.

use super::super::writer::fold;
use crate::ir::{Const, InstId, MemFlags, Op, Ty};
use std::ops::Index;

const BUCKETS: usize = 64;
const MAX_SUBSTITUTED_DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(pub u16);

impl Id {
    pub const NONE: Id = Id(u16::MAX);
    /// The constant `true`.
    pub const ALWAYS: Id = Id(0);

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn some(self) -> Option<Id> {
        (self != Id::NONE).then_some(self)
    }
}

/// Its operation is the IR's, with these exceptions. `Get` is the value `source` from outside the
/// loop. `Param` is carried value number `imm`. `Branch` leaves the loop if its operand holds. The
/// second operand of a bounds check's `TrapIf`, if it has one, is the previous check that the same
/// reference depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub op: Op,
    pub ty: Ty,
    pub args: [Id; 3],
    pub imm: u64,
    pub source: InstId,
    /// The condition under which an effect or a load takes place.
    pub guard: Id,
    /// Whether it depends only on what is outside the loop, and on cells.
    pub is_fixed: bool,
    /// What it gains in each trip, if that is a constant.
    pub step: Option<i64>,
    /// Whether the step holds even if a narrower value that the node is computed from wraps.
    pub is_exact: bool,
    /// Whether it is a check or an exit that the guard makes needless.
    pub is_removed: bool,
    /// The node before it in its bucket.
    pub older: Id,
}

impl Node {
    pub fn new(op: Op, ty: Ty, operands: &[Id], source: InstId) -> Node {
        let args = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(Id::NONE));
        let (guard, older) = (Id::ALWAYS, Id::NONE);
        Node {
            op,
            ty,
            args,
            imm: 0,
            source,
            guard,
            is_fixed: false,
            step: None,
            is_exact: true,
            is_removed: false,
            older,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Id> + Clone + use<> {
        self.args.into_iter().take_while(|&arg| arg != Id::NONE)
    }

    pub fn is_invariant(&self) -> bool {
        self.step == Some(0)
    }
}

/// A value that one trip hands to the next: a parameter of the header, or a cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Carried {
    pub param: Id,
    pub next: Id,
}

/// How an access reaches its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Raw(MemFlags),
    Checked {
        /// The latest check that its reference needed, or `NONE`.
        check: Id,
        /// The start and the bytes of a fixed slice that it lies in.
        extent: Option<[Id; 2]>,
        /// Whether it is a field of a variant, where another variant may have another type.
        in_payload: bool,
    },
}

/// A load, a store, or a *cell*: memory at a fixed address whose value is carried from trip to trip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    /// The `Load`, the `Store`, or the cell's `Param`.
    pub node: Id,
    pub base: Id,
    pub offset: i64,
    pub ty: Ty,
    pub writes: bool,
    pub route: Route,
}

impl Access {
    pub fn size(&self) -> i64 {
        self.ty.size().unwrap_or(0).into()
    }
}

#[derive(Debug)]
pub(super) struct Trip {
    pub nodes: Vec<Node>,
    /// The header's parameters come first.
    pub carried: Vec<Carried>,
    /// In order. The `imm` of a `Load` or a `Store` is its place here, or that of its cell.
    pub accesses: Vec<Access>,
    /// How many branches stay inside the loop, and how many instructions run under them.
    pub branches: usize,
    pub conditional: usize,
    /// The instruction that new nodes come from.
    pub source: InstId,
    buckets: [Id; BUCKETS],
}

impl Index<Id> for Trip {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Trip {
    pub fn new(source: InstId, room: usize) -> Trip {
        let (nodes, carried, accesses) = (Vec::with_capacity(room), Vec::new(), Vec::new());
        let mut trip = Trip {
            nodes,
            carried,
            accesses,
            branches: 0,
            conditional: 0,
            source,
            buckets: [Id::NONE; BUCKETS],
        };
        trip.constant(Ty::Bool, 1);
        trip
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u16).map(Id)
    }

    pub fn is_cell(&self, access: &Access) -> bool {
        self[access.node].op == Op::Param
    }

    pub fn known(&self, id: Id) -> Option<Const> {
        let node =
            self.nodes.get(id.index()).filter(|node| node.op == Op::Const && !node.ty.is_wide())?;
        Const::from_word(node.ty, node.imm)
    }

    /// A constant integer, as a signed number.
    pub fn int(&self, id: Id) -> Option<i64> {
        let node = self.nodes.get(id.index())?;
        (node.op == Op::Const && node.ty.is_int() && !node.ty.is_wide())
            .then(|| node.ty.signed(node.imm))
    }

    /// `id` as another node plus a constant.
    pub fn split(&self, id: Id) -> (Id, i64) {
        match (self[id].op, self[id].args) {
            (Op::Add | Op::ByteOffset, [base, offset, _])
                if let Some(offset) = self.int(offset) =>
            {
                (base, offset)
            }
            _ => (id, 0),
        }
    }

    /// Adds a node that is not shared.
    pub fn push(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        Id(self.nodes.len() as u16 - 1)
    }

    /// Finds a node that is equal to `node`, or else adds it.
    pub fn share(&mut self, mut node: Node) -> Id {
        let bucket = (node.op as usize
            + 7 * node.args[0].index()
            + 13 * node.args[1].index()
            + 3 * node.imm as u16 as usize)
            % BUCKETS;
        let mut earlier =
            std::iter::successors(self.buckets[bucket].some(), |&id| self[id].older.some());
        let key = |node: &Node| (node.op, node.args, node.imm, node.ty, node.guard);
        earlier.find(|&id| key(&self[id]) == key(&node)).unwrap_or_else(|| {
            node.is_fixed = node.operands().all(|arg| self[arg].is_fixed) && !self.may_trap(&node);
            (node.step, node.is_exact) = self.step_of(&node);
            node.older = self.buckets[bucket];
            self.buckets[bucket] = self.push(node);
            self.buckets[bucket]
        })
    }

    /// Whether it is an operation that gives a value, but may trap instead.
    pub fn may_trap(&self, node: &Node) -> bool {
        let second = self.int(node.args[1]);
        match node.op {
            Op::UDiv | Op::URem | Op::SRem => second.is_none_or(|divisor| divisor == 0),
            Op::SDiv => second.is_none_or(|divisor| divisor == 0 || divisor == -1),
            Op::ExtractLane | Op::InsertLane => {
                second.is_none_or(|lane| Some(lane as usize) >= self[node.args[0]].ty.lanes())
            }
            _ => false,
        }
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        self.share(Node { imm: ty.wrap(bits), ..Node::new(Op::Const, ty, &[], self.source) })
    }

    /// `op` with a constant second operand.
    pub fn by(&mut self, op: Op, a: Id, constant: i64) -> Id {
        let ty = self[a].ty;
        let b = self.constant(if ty == Ty::Ptr { Ty::I64 } else { ty }, constant as u64);
        self.op(op, ty, &[a, b])
    }

    pub fn not(&mut self, a: Id) -> Id {
        self.op(Op::Not, Ty::Bool, &[a])
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::And, Ty::Bool, &[a, b])
    }

    pub fn select(&mut self, test: Id, yes: Id, no: Id) -> Id {
        self.op(Op::Select, self[yes].ty, &[test, yes, no])
    }

    /// A pure operation, simplified.
    pub fn op(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        if let Some(value) = fold(op, ty, |at| self.known(operands[at])) {
            return self.constant(ty, value.to_word());
        }
        let mut node = Node::new(op, ty, operands, self.source);
        if matches!(
            op,
            Op::Add
                | Op::Mul
                | Op::And
                | Op::Or
                | Op::Xor
                | Op::Eq
                | Op::Ne
                | Op::SMin
                | Op::SMax
                | Op::UMin
                | Op::UMax
        ) && self[operands[0]].op == Op::Const
        {
            node.args.swap(0, 1);
        }
        let simpler = match ty {
            _ if op == Op::Select => self.simpler_select(ty, node.args),
            Ty::Bool => self.simpler_test(op, node.args),
            Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64 | Ty::Ptr => self.simpler_sum(op, ty, node.args),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.share(node))
    }

    fn simpler_sum(&mut self, op: Op, ty: Ty, [a, b, _]: [Id; 3]) -> Option<Id> {
        if !matches!(op, Op::Add | Op::Sub | Op::ByteOffset | Op::Mul | Op::Shl) {
            return None;
        }
        let ((x, first), (y, second), add) =
            (self.split(a), self.split(b), if ty == Ty::Ptr { Op::ByteOffset } else { Op::Add });
        let (rest, offset) = match (op, self.int(b)) {
            (Op::Add | Op::ByteOffset, Some(0)) | (Op::Mul, Some(1)) => return Some(a),
            (Op::Sub, Some(constant)) => (a, constant.wrapping_neg()),
            (Op::Add | Op::ByteOffset, Some(constant)) if first != 0 => {
                (x, first.wrapping_add(constant))
            }
            // Narrower values are mostly data, whose ranges this would blur.
            _ if !matches!(ty, Ty::I64 | Ty::Ptr) || (first, second) == (0, 0) => return None,
            (Op::Mul, Some(factor)) => (self.by(op, x, factor), first.wrapping_mul(factor)),
            (Op::Shl, Some(count)) => (self.by(op, x, count), first.wrapping_shl(count as u32)),
            (Op::Add | Op::ByteOffset, None) => {
                (self.op(op, ty, &[x, y]), first.wrapping_add(second))
            }
            (Op::Sub, None) => (self.op(op, ty, &[x, y]), first.wrapping_sub(second)),
            _ => return None,
        };
        Some(self.by(add, rest, offset))
    }

    /// Simplifies logic and comparisons. Every ordering of integers is rewritten in terms of `slt`
    /// or `ult`.
    fn simpler_test(&mut self, op: Op, [a, b, _]: [Id; 3]) -> Option<Id> {
        let first = *self.nodes.get(a.index())?;
        let second = self.known(b).map(Const::to_word);
        let is_negation = |of: Id, other: Id| self[of].op == Op::Not && self[of].args[0] == other;
        let (op, a, b) = match (op, second) {
            (Op::Not, _) if first.op == Op::Not => return Some(first.args[0]),
            (Op::And | Op::Or, Some(bit)) => {
                return Some(if (bit == 1) == (op == Op::And) { a } else { b });
            }
            (Op::And | Op::Or, _) if a == b => return Some(a),
            (Op::Or, _) if is_negation(a, b) || is_negation(b, a) => return Some(Id::ALWAYS),
            (Op::Eq, Some(1)) if first.ty == Ty::Bool => return Some(a),
            (Op::Eq, Some(0)) | (Op::Xor, Some(1)) if first.ty == Ty::Bool => {
                return Some(self.not(a));
            }
            (Op::Eq, Some(0))
                if first.op == Op::ZeroExtend && self[first.args[0]].ty == Ty::Bool =>
            {
                return Some(self.not(first.args[0]));
            }
            (Op::SGt, _) => return Some(self.op(Op::SLt, Ty::Bool, &[b, a])),
            (Op::UGt, _) => return Some(self.op(Op::ULt, Ty::Bool, &[b, a])),
            (Op::Ne, _) => (Op::Eq, a, b),
            (Op::SGe, _) => (Op::SLt, a, b),
            (Op::UGe, _) => (Op::ULt, a, b),
            (Op::SLe, _) => (Op::SLt, b, a),
            (Op::ULe, _) => (Op::ULt, b, a),
            _ => return None,
        };
        let opposite = self.op(op, Ty::Bool, &[a, b]);
        Some(self.not(opposite))
    }

    /// These rules give a reduction its plain form, whichever way it was written.
    fn simpler_select(&mut self, ty: Ty, [test, yes, no]: [Id; 3]) -> Option<Id> {
        let (condition, is_int) = (self[test], ty.is_int() && !ty.is_wide());
        let pair = [condition.args[0], condition.args[1]];
        Some(match (condition.op, self.known(yes).map(Const::to_word)) {
            _ if yes == no || test == Id::ALWAYS => yes,
            (Op::Const, _) if condition.ty == Ty::Bool => no,
            (Op::Not, _) => self.select(pair[0], no, yes),
            (Op::SLt | Op::ULt, _) if is_int && (pair == [yes, no] || pair == [no, yes]) => {
                let [least, greatest] = if condition.op == Op::SLt {
                    [Op::SMin, Op::SMax]
                } else {
                    [Op::UMin, Op::UMax]
                };
                self.op(if pair[0] == yes { least } else { greatest }, ty, &pair)
            }
            // `if x > high { high } else { x.max(low) }`, and its mirror image.
            (Op::SLt, _) if let Some((op, x)) = self.clamping(pair, yes, no) => {
                self.op(op, ty, &[x, yes])
            }
            (_, Some(1)) if ty == Ty::Bool => self.op(Op::Or, ty, &[test, no]),
            (_, Some(1)) if is_int && self.int(no) == Some(0) => {
                self.op(Op::ZeroExtend, ty, &[test])
            }
            _ if ty == Ty::Bool && self.known(no).is_some() => {
                let opposite = self.not(test);
                if no == Id::ALWAYS {
                    self.op(Op::Or, ty, &[opposite, yes])
                } else {
                    self.and(test, yes)
                }
            }
            (_, Some(_)) if ty == Ty::Bool => {
                let opposite = self.not(test);
                self.and(opposite, no)
            }
            _ if !is_int => return None,
            (_, Some(0)) if let Some(other) = self.extended_test(no) => {
                let opposite = self.not(test);
                let both = self.and(opposite, other);
                self.op(Op::ZeroExtend, ty, &[both])
            }
            _ if let (Some(other), Some(0)) = (self.extended_test(yes), self.int(no)) => {
                let both = self.and(test, other);
                self.op(Op::ZeroExtend, ty, &[both])
            }
            _ if let Some((op, change)) = self.change_from(no, yes) => {
                let zero = self.constant(ty, 0);
                let change = self.select(test, change, zero);
                self.op(op, ty, &[no, change])
            }
            _ => {
                let ((op, change), zero) = (self.change_from(yes, no)?, self.constant(ty, 0));
                let change = self.select(test, zero, change);
                self.op(op, ty, &[yes, change])
            }
        })
    }

    /// The `bool` that `id` is the zero extension of, if it is one.
    pub fn extended_test(&self, id: Id) -> Option<Id> {
        let Node { op, args: [test, ..], .. } = self[id];
        (op == Op::ZeroExtend && self[test].ty == Ty::Bool).then_some(test)
    }

    /// `next` without the test `param`, if it is the same whether that holds or not. That is so after
    /// `if !flag { flag = true }`.
    pub fn without(&mut self, next: Id, param: Id) -> Id {
        let [no, yes] = [0, 1].map(|bit| {
            let known = self.constant(Ty::Bool, bit);
            self.substitute(next, (param, known), MAX_SUBSTITUTED_DEPTH)
        });
        if no == yes { yes } else { next }
    }

    /// Puts one test in the place of another in the logic nearest to `id`.
    fn substitute(&mut self, id: Id, (old, new): (Id, Id), depth: usize) -> Id {
        let Node { op, ty, args, .. } = self[id];
        let is_logic = ty == Ty::Bool && matches!(op, Op::And | Op::Or | Op::Not | Op::Select);
        if !is_logic || depth == 0 {
            return if id == old { new } else { id };
        }
        let count = self[id].operands().count();
        let args =
            args.map(|it| it.some().map_or(it, |it| self.substitute(it, (old, new), depth - 1)));
        self.op(op, ty, &args[..count])
    }

    /// For a select on `low < high` that gives the constant `yes`, the minimum or maximum that it is.
    fn clamping(&self, [low, high]: [Id; 2], yes: Id, no: Id) -> Option<(Op, Id)> {
        let (outer, [x, inner, _]) = (self.int(yes)?, self[no].args);
        match self[no].op {
            Op::SMax if [low, high] == [yes, x] && self.int(inner)? <= outer => {
                Some((Op::SMin, no))
            }
            Op::SMin if [low, high] == [x, yes] && self.int(inner)? >= outer => {
                Some((Op::SMax, no))
            }
            _ => None,
        }
    }

    /// The operation and the operand that compute `new` from `old`, if zero is that operation's
    /// identity.
    fn change_from(&self, old: Id, new: Id) -> Option<(Op, Id)> {
        match (self[new].op, self[new].args) {
            (op @ (Op::Add | Op::Sub | Op::Or | Op::Xor), [a, b, _]) if a == old => Some((op, b)),
            (op @ (Op::Add | Op::Or | Op::Xor), [a, b, _])
                if b == old && self[b].op != Op::Const =>
            {
                Some((op, a))
            }
            _ => None,
        }
    }

    /// Whether a fast loop has to do it even if nothing uses it.
    pub fn is_effect(&self, node: &Node) -> bool {
        matches!(node.op, Op::Store | Op::Charge)
            || (matches!(node.op, Op::TrapIf | Op::Branch) && !node.is_removed)
            || self.may_trap(node)
    }

    /// For each node, whether a trip has to compute it for `roots`. What moves by a known step, like
    /// an address, needs no operands.
    pub fn needed_for(&self, roots: impl Iterator<Item = Id>) -> Vec<bool> {
        let mut is_needed = vec![false; self.nodes.len()];
        roots.for_each(|root| is_needed[root.index()] = true);
        for (id, node) in self.ids().rev().zip(self.nodes.iter().rev()) {
            if is_needed[id.index()] && !(node.step.is_some() && node.is_exact) {
                let is_access = matches!(node.op, Op::Load | Op::Store);
                let skipped = usize::from(is_access && self[node.args[0]].step.is_some());
                let count = if node.op == Op::TrapIf { 1 } else { 3 };
                node.operands()
                    .take(count)
                    .skip(skipped)
                    .for_each(|arg| is_needed[arg.index()] = true);
            }
        }
        is_needed
    }
}
