//! Computes each integer in the narrowest lanes that give the same bits, so that more fit a register.
//!
//! People widen bytes to 32 bits before they add them, where 16 would do. A value is made narrower
//! if its range allows, or if its user wants only the low bits. It is never made narrower than what
//! it is computed from, since narrowing costs instructions too.

use super::trip::{Id, Node, Trip};
use crate::ir::{Form, Op, Ty};

const INTS: [Ty; 4] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64];

/// An inclusive range of integers. A value in it equals one of them, truncated to the value's type.
#[derive(Clone, Copy, Debug)]
struct Range(i128, i128);

impl Range {
    fn of(ty: Ty, is_signed: bool) -> Range {
        let least = if is_signed { -1 << (ty.bits() - 1) } else { 0 };
        Range(least, least + (1 << ty.bits()) - 1)
    }

    fn fits(self, ty: Ty, is_signed: bool) -> bool {
        let all = Range::of(ty, is_signed);
        all.0 <= self.0 && self.1 <= all.1
    }

    /// The range of the same value, read as a `ty` of this sign.
    fn read_as(self, ty: Ty, is_signed: bool) -> Range {
        if self.fits(ty, is_signed) { self } else { Range::of(ty, is_signed) }
    }

    fn hull(self, other: Range) -> Range {
        Range(self.0.min(other.0), self.1.max(other.1))
    }

    fn times(self, other: Range) -> Range {
        let corners = [self.0, self.1].map(|a| [other.0, other.1].map(|b| a.saturating_mul(b)));
        corners
            .as_flattened()
            .iter()
            .fold(Range(i128::MAX, i128::MIN), |range, &it| range.hull(Range(it, it)))
    }

    /// The bits of the narrowest type that holds it. That is signed only if it has to be.
    fn bits(self) -> u32 {
        INTS.into_iter().find(|&ty| self.fits(ty, self.0 < 0)).map_or(64, Ty::bits)
    }
}

fn int_type(bits: u32) -> Ty {
    INTS[bits.ilog2() as usize - 3]
}

/// For an operation that reads all the bits of its operands, whether it takes them as signed, and
/// its unsigned form.
fn exact_forms(op: Op) -> Option<(bool, Op)> {
    Some(match op {
        Op::UShr | Op::UDiv | Op::URem | Op::UMin | Op::UMax | Op::ULt => (false, op),
        Op::SShr => (true, Op::UShr),
        Op::SDiv => (true, Op::UDiv),
        Op::SRem => (true, Op::URem),
        Op::SMin => (true, Op::UMin),
        Op::SMax => (true, Op::UMax),
        Op::SLt => (true, Op::ULt),
        _ => return None,
    })
}

pub(super) struct Narrower<'a> {
    trip: &'a mut Trip,
    /// For each of the trip's own nodes, its range and the bits of the lanes that it is made from.
    facts: Vec<(Range, u32)>,
    /// For each, its new forms by their widths.
    made: Vec<[Id; 4]>,
    /// Tests of counters, which the guard has to make sure of.
    pub assumed: Vec<Id>,
}

impl<'a> Narrower<'a> {
    pub fn new(trip: &'a mut Trip) -> Narrower<'a> {
        let count = trip.nodes.len();
        let (facts, made) = (Vec::with_capacity(count), vec![[Id::NONE; 4]; count]);
        let mut narrower = Narrower { trip, facts, made, assumed: Vec::new() };
        for id in narrower.trip.ids() {
            let node = narrower.trip[id];
            let is_int = INTS.contains(&node.ty);
            let range = is_int.then(|| narrower.range(&node)).flatten().filter(|it| {
                it.0 > i128::MIN / 2 && it.1.saturating_sub(it.0) < 1 << node.ty.bits()
            });
            let range = range.unwrap_or(Range::of(if is_int { node.ty } else { Ty::Bool }, false));
            let bits = if is_int { narrower.made_from(&node) } else { 8 };
            narrower.facts.push((range, bits));
        }
        narrower
    }

    fn range_as(&self, id: Id, is_signed: bool) -> Range {
        match self.trip.int(id) {
            Some(value) if !is_signed => Range(
                self.trip[id].ty.wrap(value as u64).into(),
                self.trip[id].ty.wrap(value as u64).into(),
            ),
            _ => self.facts[id.index()].0.read_as(self.trip[id].ty, is_signed),
        }
    }

    /// The constant count of a shift.
    fn count(&self, node: &Node) -> Option<u32> {
        self.trip.int(node.args[1]).map(|count| count as u32 % node.ty.bits())
    }

    fn range(&self, node: &Node) -> Option<Range> {
        let ([a, b, c], plain) = (node.args, |id: Id| self.facts[id.index()].0);
        let is_signed = matches!(node.op, Op::SignExtend | Op::Abs)
            || exact_forms(node.op).is_some_and(|forms| forms.0);
        let read = |id| self.range_as(id, is_signed);
        Some(match node.op {
            Op::Const => Range(node.ty.signed(node.imm).into(), node.ty.signed(node.imm).into()),
            Op::ZeroExtend | Op::SignExtend => read(a),
            Op::Narrow if INTS.contains(&self.trip[a].ty) => plain(a),
            Op::Add => {
                Range(plain(a).0.saturating_add(plain(b).0), plain(a).1.saturating_add(plain(b).1))
            }
            Op::Sub => {
                Range(plain(a).0.saturating_sub(plain(b).1), plain(a).1.saturating_sub(plain(b).0))
            }
            Op::Neg => Range(-plain(a).1, -plain(a).0),
            Op::Mul if a == b => Range(0, plain(a).times(plain(a)).1),
            Op::Mul => plain(a).times(plain(b)),
            Op::Shl => plain(a).times(self.count(node).map(|count| Range(1 << count, 1 << count))?),
            Op::UShr | Op::SShr => {
                self.count(node).map(|count| Range(read(a).0 >> count, read(a).1 >> count))?
            }
            Op::And => Range(0, read(a).1.min(read(b).1)),
            Op::Or | Op::Xor => {
                Range(0, (1 << (128 - read(a).hull(read(b)).1.leading_zeros())) - 1)
            }
            Op::UDiv | Op::SDiv if read(b).0 > 0 => {
                Range(read(a).0.min(0) / read(b).0, read(a).1.max(0) / read(b).0)
            }
            Op::URem if read(b).0 > 0 => Range(0, read(b).1 - 1),
            Op::UMin | Op::SMin => Range(read(a).0.min(read(b).0), read(a).1.min(read(b).1)),
            Op::UMax | Op::SMax => Range(read(a).0.max(read(b).0), read(a).1.max(read(b).1)),
            Op::Abs => Range(0, read(a).1.max(-read(a).0)),
            Op::Select => plain(b).hull(plain(c)),
            _ => return None,
        })
        .filter(|range| range.1 < i128::MAX / 2)
    }

    /// The operation and the type at which one that reads all the bits of its operands can be done.
    fn exact(&self, node: &Node) -> Option<(Op, Ty, bool)> {
        let ([a, b, _], ty) = (node.args, self.trip[node.args[0].some()?].ty);
        INTS.contains(&ty).then_some(())?;
        let forms = if node.op == Op::Abs { (true, Op::Abs) } else { exact_forms(node.op)? };
        let is_shift = matches!(node.op, Op::UShr | Op::SShr);
        let operands =
            || [a, b].into_iter().take(if is_shift || node.op == Op::Abs { 1 } else { 2 });
        let range = operands().map(|id| self.range_as(id, forms.0)).reduce(Range::hull)?;
        let floor = operands().map(|id| self.facts[id.index()].1).max()?.max(if is_shift {
            (self.count(node)? + 1).next_power_of_two()
        } else {
            8
        });
        let narrow = int_type(floor.max(if node.op == Op::Abs {
            range.hull(Range(-1, 0)).bits()
        } else {
            range.bits()
        }));
        let is_signed = forms.0 && range.fits(narrow, true);
        Some((if is_signed { node.op } else { forms.1 }, narrow, is_signed))
    }

    fn is_modular(&self, node: &Node) -> bool {
        matches!(
            node.op,
            Op::Add
                | Op::Sub
                | Op::Mul
                | Op::And
                | Op::Or
                | Op::Xor
                | Op::Neg
                | Op::Not
                | Op::Select
        ) || (node.op == Op::Shl && self.count(node).is_some())
    }

    fn made_from(&self, node: &Node) -> u32 {
        let widest = || {
            node.operands()
                .take(if node.op == Op::Shl { 1 } else { 3 })
                .map(|id| self.facts[id.index()].1)
                .max()
                .unwrap_or(8)
        };
        match node.op {
            _ if node.step.is_some() && node.is_exact => 8,
            // The machine has no product of bytes.
            Op::Mul => widest().max(16).min(node.ty.bits()),
            Op::Shl if let Some(count) = self.count(node) => {
                widest().max((count + 1).next_power_of_two())
            }
            Op::ZeroExtend | Op::SignExtend | Op::Narrow => widest().min(node.ty.bits()),
            _ if self.is_modular(node) => widest(),
            _ => self.exact(node).map_or(node.ty, |exact| exact.1).bits(),
        }
    }

    fn resize(&mut self, id: Id, to: Ty, is_signed: bool) -> Id {
        let op = match self.trip[id].ty.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => return id,
            std::cmp::Ordering::Greater => Op::Narrow,
            _ if is_signed => Op::SignExtend,
            _ => Op::ZeroExtend,
        };
        self.add(op, to, &[id])
    }

    /// The same for a value with this range. Machines narrow by saturating, which is then exact.
    fn fit(&mut self, id: Id, range: Range, to: Ty, is_signed: bool) -> Id {
        let from = self.trip[id].ty;
        let can_pack = matches!((from, to), (Ty::I16, Ty::I8) | (Ty::I32, Ty::I8 | Ty::I16));
        match [false, true].into_iter().find(|&sign| can_pack && range.fits(to, sign)) {
            Some(sign) => self.add(if sign { Op::SNarrowSat } else { Op::SUNarrowSat }, to, &[id]),
            None => self.resize(id, to, is_signed),
        }
    }

    /// The two operands of `id`, as `ty`s, if it is an `op` and they fit that type with this sign.
    fn fitting_operands(&mut self, id: Id, op: Op, ty: Ty, is_signed: bool) -> Option<[Id; 2]> {
        let (node, fits) = (self.trip[id], |id: Id| {
            self.facts[id.index()].1 <= ty.bits() && self.range_as(id, true).fits(ty, is_signed)
        });
        (node.op == op && fits(node.args[0]) && fits(node.args[1]))
            .then(|| [0, 1].map(|at| self.low(node.args[at], ty)))
    }

    /// `id` as a `ty`, if it is something wider that is clamped to the range of that type.
    fn saturated(&mut self, id: Id, ty: Ty) -> Option<Id> {
        let (mut inner, from) = (id, self.trip[id].ty);
        (matches!(ty, Ty::I8 | Ty::I16) && INTS.contains(&from) && from.bits() > ty.bits())
            .then_some(())?;
        let mut bounds = Range::of(from, true);
        for _ in 0..2 {
            let Node { op, args: [x, bound, _], .. } = self.trip[inner];
            match (op, self.trip.int(bound).map(i128::from)) {
                (Op::SMax, Some(bound)) if bound <= bounds.1 => bounds.0 = bounds.0.max(bound),
                (Op::SMin, Some(bound)) if bound >= bounds.0 => bounds.1 = bounds.1.min(bound),
                (Op::UMin, Some(bound))
                    if bound >= bounds.0.max(0) && self.range_as(x, true).0 >= 0 =>
                {
                    bounds.1 = bounds.1.min(bound)
                }
                _ => break,
            }
            inner = x;
        }
        let range = self.range_as(inner, true);
        let is_like = |all: Range| {
            bounds.0.max(range.0) == all.0.max(range.0)
                && bounds.1.min(range.1) == all.1.min(range.1)
        };
        let is_signed =
            [false, true].into_iter().find(|&sign| inner != id && is_like(Range::of(ty, sign)))?;
        let forms = [(Op::Add, [Op::UAddSat, Op::SAddSat]), (Op::Sub, [Op::USubSat, Op::SSubSat])];
        for (plain, saturating) in forms {
            if let Some(operands) = self.fitting_operands(inner, plain, ty, is_signed) {
                return Some(self.add(saturating[usize::from(is_signed)], ty, &operands));
            }
        }
        let wide = int_type(
            range.hull(Range(-1, 0)).bits().max(self.facts[inner.index()].1).max(2 * ty.bits()),
        );
        let value = self.low(inner, wide);
        Some(self.add(if is_signed { Op::SNarrowSat } else { Op::SUNarrowSat }, ty, &[value]))
    }

    /// The same if it is `(a + b + 1) / 2`, for unsigned values of that type.
    fn average(&mut self, id: Id, ty: Ty) -> Option<Id> {
        let node = self.trip[id];
        let halves = matches!(
            (node.op, self.trip.int(node.args[1])),
            (Op::UShr | Op::SShr, Some(1)) | (Op::UDiv | Op::SDiv, Some(2))
        );
        (halves && matches!(ty, Ty::I8 | Ty::I16) && node.ty.bits() > ty.bits()).then_some(())?;
        let (sum, 1) = self.trip.split(node.args[0]) else { return None };
        let operands = self.fitting_operands(sum, Op::Add, ty, false)?;
        Some(self.add(Op::UAverage, ty, &operands))
    }

    /// If `sum` adds a 16-bit value or a product of two to a carried one, the node that adds up
    /// neighbouring lanes of that, and the operation that extends it. The node has the type of its operands.
    pub fn pairs(&mut self, sum: Id) -> Option<(Op, Id)> {
        let Node { op: Op::Add, ty: ty @ (Ty::I32 | Ty::I64), args: [a, b, _], .. } =
            self.trip[sum]
        else {
            return None;
        };
        let is_carried = |id: Id| {
            self.trip[id].op == Op::Param
                && self.trip.carried[self.trip[id].imm as usize].next == sum
        };
        let (_, mut term) = [(a, b), (b, a)].into_iter().find(|pair| is_carried(pair.0))?;
        let range = self.range_as(term, true);
        let doubled = Range(2 * range.0, 2 * range.1);
        let is_signed =
            [true, false].into_iter().find(|&sign| ty == Ty::I32 || doubled.fits(Ty::I32, sign))?;
        if matches!(self.trip[term].op, Op::SignExtend | Op::ZeroExtend)
            && self.trip[self.trip[term].args[0]].ty == Ty::I32
        {
            term = self.trip[term].args[0];
        }
        let is_short = range.fits(Ty::I16, true)
            && self.facts[term.index()].1 <= 16
            && self.trip[term].step.is_none();
        let factors = match self.fitting_operands(term, Op::Mul, Ty::I16, true) {
            None if is_short => [self.low(term, Ty::I16), self.trip.constant(Ty::I16, 1)],
            factors => factors?,
        };
        let node = Node::new(Op::SDotPairs, Ty::I16, &factors, self.trip.source);
        Some((if is_signed { Op::SignExtend } else { Op::ZeroExtend }, self.trip.push(node)))
    }

    /// Whether `id` is a long counter. The fast loop then stops before it leaves the positive `i32`s.
    fn assume_small(&mut self, id: Id) -> bool {
        let Node { ty, step, is_exact, .. } = self.trip[id];
        let is_counter =
            ty == Ty::I64 && is_exact && step.is_some_and(|step| step.unsigned_abs() < 256);
        if is_counter {
            let bound = self.trip.constant(ty, 1 << 31);
            let test = self.add(Op::ULt, Ty::Bool, &[id, bound]);
            self.assumed.push(test);
        }
        is_counter
    }

    /// Adds a node as it is. The trip's own rules might widen what was made narrow.
    fn add(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        self.trip.share(Node::new(op, ty, operands, self.trip.source))
    }

    /// A node with the value of `id`.
    pub fn same(&mut self, id: Id) -> Id {
        self.low(id, self.trip[id].ty)
    }

    /// A node with the low bits of `id`, as a `ty`. Any type but an integer's is its own.
    fn low(&mut self, id: Id, ty: Ty) -> Id {
        let place = INTS.iter().position(|&int| int == ty).unwrap_or(0);
        if self.made[id.index()][place] == Id::NONE {
            self.made[id.index()][place] = self.make(id, ty);
        }
        self.made[id.index()][place]
    }

    fn make(&mut self, id: Id, ty: Ty) -> Id {
        let (node, (range, floor)) = (self.trip[id], self.facts[id.index()]);
        let [a, b, _] = node.args;
        self.trip.source = node.source;
        if matches!(node.op, Op::Param | Op::Load) || (node.step.is_some() && node.is_exact) {
            return match self.trip.int(id) {
                Some(value) => self.trip.constant(ty, value as u64),
                None => self.resize(id, ty, false),
            };
        } else if let Some(saturated) = self.saturated(id, ty).or_else(|| self.average(id, ty)) {
            return saturated;
        } else if let Some((op, narrow, is_signed)) = self.exact(&node) {
            let first = self.low(a, narrow);
            let second = match self.count(&node).filter(|_| matches!(op, Op::UShr | Op::SShr)) {
                Some(count) => self.trip.constant(narrow, count.into()),
                None => b.some().map_or(b, |b| self.low(b, narrow)),
            };
            let result = self.add(op, if ty == Ty::Bool { ty } else { narrow }, &[first, second]);
            return self.fit(result, range, ty, is_signed && op != Op::Abs);
        }
        let from = a.some().map(|a| self.trip[a].ty).filter(|from| INTS.contains(from));
        match (node.op, from) {
            (Op::Narrow | Op::ZeroExtend | Op::SignExtend, Some(from)) => {
                let narrow = self.low(a, if from.bits() < ty.bits() { from } else { ty });
                self.resize(narrow, ty, node.op == Op::SignExtend)
            }
            (Op::ZeroExtend, None) => {
                let test = self.same(a);
                self.add(node.op, ty, &[test])
            }
            (Op::Eq, Some(from)) => {
                let [first, second] = [a, b].map(|id| self.facts[id.index()]);
                let narrow = int_type(
                    first.0.hull(second.0).bits().max(first.1).max(second.1).min(from.bits()),
                );
                let pair = [a, b].map(|id| self.low(id, narrow));
                self.add(Op::Eq, ty, &pair)
            }
            (Op::SignedToFloat | Op::UnsignedToFloat, Some(Ty::I32 | Ty::I64))
                if self.range_as(a, node.op == Op::SignedToFloat).fits(Ty::I32, true)
                    || self.assume_small(a) =>
            {
                let narrow = self.low(a, Ty::I32);
                self.add(Op::SignedToFloat, ty, &[narrow])
            }
            _ if INTS.contains(&ty) && self.is_modular(&node) => {
                let own = int_type(floor.max(range.bits().min(ty.bits())).min(node.ty.bits()));
                if own != ty {
                    let value = self.low(id, own);
                    return self.fit(value, range, ty, range.0 < 0);
                }
                let args = [0, 1, 2].map(|at| match (node.op, at) {
                    _ if node.args[at] == Id::NONE => Id::NONE,
                    (Op::Select, 0) => self.same(a),
                    (Op::Shl, 1) => self.trip.constant(ty, self.count(&node).unwrap_or(0).into()),
                    _ => self.low(node.args[at], ty),
                });
                self.add(node.op, ty, &args)
            }
            _ => {
                let mut args = node.args.map(|arg| arg.some().map_or(arg, |arg| self.same(arg)));
                if Form::of(node.op) == Form::Shift && !self.trip[b].is_invariant() {
                    args[1] = self.resize(args[1], node.ty, false);
                }
                let value = self.add(node.op, node.ty, &args);
                self.resize(value, ty, false)
            }
        }
    }
}
