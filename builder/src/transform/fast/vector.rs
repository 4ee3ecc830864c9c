//! Writes a vector loop. Each of its trips loads, computes, tests whether any lane would stop, and
//! only then stores. So it can leave to the original loop with nothing done.

use super::skeleton::Skeleton;
use super::trip::{Access, Id};
use super::vectorise::{Carry, MAX_SHUFFLED_STRIDE, Store, Vectors};
use crate::draft::VarId;
use crate::ir::{Form, Inst, InstId, MemFlags, Op, Ty};

pub(super) struct Lanes<'v> {
    vectors: &'v Vectors,
    count: usize,
    /// For each node, its vector once that is needed.
    values: Vec<InstId>,
    /// One for each carried value that has no step.
    variables: Vec<Option<VarId>>,
    /// The variables of values that have a step, each with the vector that it gains.
    counters: Vec<(VarId, u64)>,
}

pub(super) fn write<'v>(skeleton: &mut Skeleton<'_, '_>, vectors: &'v Vectors) -> Lanes<'v> {
    let (trip, count) = (skeleton.trip, skeleton.trips);
    let values = vec![InstId::NONE; trip.nodes.len()];
    let mut lanes = Lanes { vectors, count, values, variables: Vec::new(), counters: Vec::new() };
    lanes.variables =
        (0..vectors.carries.len()).map(|index| lanes.start(skeleton, index)).collect();
    let done = skeleton.done;
    if !vectors.charges.is_empty() {
        let out = skeleton.out();
        // This private form of `charge` gives the fuel that is left.
        let nothing = out.constant(Ty::I64, 0);
        let fuel = out.push(Inst {
            flags: MemFlags::new().volatile(),
            ..Inst::new(Op::Charge, Ty::I64, &[nothing])
        });
        let is_short = out.by(
            Op::ULt,
            fuel,
            count as u64 * vectors.charges.iter().map(|charge| charge.0).sum::<u64>(),
        );
        out.require(is_short, false, done);
    }
    let stops: Vec<_> = vectors.stops.iter().map(|&stop| lanes.value(skeleton, stop)).collect();
    if let Some(stops) = stops.into_iter().reduce(|a, b| skeleton.out().op(Op::Or, &[a, b])) {
        let any = skeleton.out().op(Op::ReduceOr, &[stops]);
        skeleton.out().require(any, false, done);
    }
    let next: Vec<_> =
        (0..vectors.carries.len()).map(|index| lanes.next(skeleton, index)).collect();
    for &(amount, guard) in &vectors.charges {
        let trips = lanes.count_of(skeleton, guard);
        let total = skeleton.out().by(Op::Mul, trips, amount);
        skeleton.out().op(Op::Charge, &[total]);
    }
    let stored = vectors.stores.iter().flat_map(|store| store.values.iter().chain([&store.guard]));
    stored.for_each(|&id| _ = lanes.value(skeleton, id));
    vectors.stores.iter().for_each(|store| lanes.store(skeleton, store));
    for (var, next) in lanes.variables.iter().zip(next).filter_map(|(var, next)| var.zip(next)) {
        skeleton.out().set(var, next);
    }
    for &(var, gain) in &lanes.counters {
        let out = skeleton.out();
        let before = out.get(var);
        let gain = out.vector(out.ty(before), |_| gain);
        let after = out.op(Op::Add, &[before, gain]);
        out.set(var, after);
    }
    lanes
}

/// The reduction that joins the lanes of `op`, and the identity of `op`. There is no identity if
/// `op` is idempotent, since every lane can then start with the initial value.
fn joined_by(op: Op) -> (Op, Option<u64>) {
    match op {
        Op::Add => (Op::ReduceSum, Some(0)),
        Op::Mul => (Op::ReduceProduct, Some(1)),
        Op::Xor => (Op::ReduceXor, Some(0)),
        Op::And => (Op::ReduceAnd, None),
        Op::SMin => (Op::ReduceSMin, None),
        Op::SMax => (Op::ReduceSMax, None),
        Op::UMin => (Op::ReduceUMin, None),
        Op::UMax => (Op::ReduceUMax, None),
        Op::FMin => (Op::ReduceFMin, None),
        Op::FMax => (Op::ReduceFMax, None),
        _ => (Op::ReduceOr, None),
    }
}

impl Lanes<'_> {
    fn ty(&self, lane: Ty) -> Ty {
        Ty::vector(lane, self.count).unwrap_or(Ty::Never)
    }

    fn splat(&self, skeleton: &mut Skeleton<'_, '_>, scalar: InstId) -> InstId {
        let ty = self.ty(skeleton.out().ty(scalar));
        skeleton.out().convert(Op::Splat, scalar, ty)
    }

    /// The lanes of `a` and then `b` that `index` names.
    fn shuffle(
        &self,
        skeleton: &mut Skeleton<'_, '_>,
        a: InstId,
        b: InstId,
        index: impl Fn(usize) -> usize,
    ) -> InstId {
        let indices = skeleton.out().vector(self.ty(Ty::I8), |lane| index(lane) as u64);
        skeleton.out().op(Op::Shuffle, &[a, b, indices])
    }

    fn start(&self, skeleton: &mut Skeleton<'_, '_>, index: usize) -> Option<VarId> {
        let ((carry, _), scalar) = self.vectors.carries[index].zip(skeleton.scalars[index])?;
        let lane = skeleton.trip[skeleton.trip.carried[index].param].ty;
        Some(match carry {
            Carry::Count => scalar,
            Carry::Pairs(_) => skeleton.stage_variable(|skeleton| {
                skeleton.out().vector(Ty::vector(lane, self.count / 2).unwrap_or(lane), |_| 0)
            }),
            Carry::Reduction(op) if let Some(neutral) = joined_by(op).1 => skeleton
                .stage_variable(|skeleton| skeleton.out().vector(self.ty(lane), |_| neutral)),
            _ => skeleton.stage_variable(|skeleton| {
                let first = skeleton.out().get(scalar);
                self.splat(skeleton, first)
            }),
        })
    }

    /// In how many lanes `test` holds, as an `i64`.
    fn count_of(&mut self, skeleton: &mut Skeleton<'_, '_>, test: Id) -> InstId {
        if test == Id::ALWAYS {
            return skeleton.out().constant(Ty::I64, self.count as u64);
        }
        let mask = self.value(skeleton, test);
        let bits = skeleton.out().convert(Op::ToBitmask, mask, Ty::I64);
        skeleton.out().op(Op::CountOnes, &[bits])
    }

    fn next(&mut self, skeleton: &mut Skeleton<'_, '_>, index: usize) -> Option<InstId> {
        let ((carry, next), var) = self.vectors.carries[index].zip(self.variables[index])?;
        let (term, resize) = match carry {
            Carry::Count => (self.count_of(skeleton, next), Op::Narrow),
            Carry::Pairs(extend) => (self.value(skeleton, next), extend),
            _ => return Some(self.value(skeleton, next)),
        };
        let out = skeleton.out();
        let before = out.get(var);
        let term = out.convert(resize, term, out.ty(before));
        Some(out.op(Op::Add, &[before, term]))
    }

    /// Joins the lanes of each carried value.
    pub fn finish(&self, skeleton: &mut Skeleton<'_, '_>) {
        for (index, &carry) in self.vectors.carries.iter().enumerate() {
            let Some((((carry, _), var), scalar)) =
                carry.zip(self.variables[index]).zip(skeleton.scalars[index])
            else {
                continue;
            };
            let out = skeleton.out();
            let (first, value) = (out.get(scalar), out.get(var));
            let last = match carry {
                Carry::Count => continue,
                Carry::Previous => {
                    let last = out.constant(Ty::I64, self.count as u64 - 1);
                    out.op(Op::ExtractLane, &[value, last])
                }
                Carry::Reduction(_) | Carry::Pairs(_) => {
                    let op = if let Carry::Reduction(op) = carry { op } else { Op::Add };
                    let (reduce, neutral) = joined_by(op);
                    let all = out.op(reduce, &[value]);
                    if neutral.is_some() { out.op(op, &[first, all]) } else { all }
                }
            };
            out.set(scalar, last);
        }
    }

    fn value(&mut self, skeleton: &mut Skeleton<'_, '_>, id: Id) -> InstId {
        if self.values[id.index()] == InstId::NONE {
            self.values[id.index()] = self.make(skeleton, id);
        }
        self.values[id.index()]
    }

    fn make(&mut self, skeleton: &mut Skeleton<'_, '_>, id: Id) -> InstId {
        let (trip, count) = (skeleton.trip, self.count);
        let (node, ty) = (&trip[id], self.ty(trip[id].ty));
        match (node.step.filter(|_| node.is_exact), node.op) {
            (Some(0), _) => {
                let first = skeleton.first(id);
                self.splat(skeleton, first)
            }
            (Some(step), _) => {
                let var = skeleton.stage_variable(|skeleton| {
                    let first = skeleton.current(id);
                    let (all, steps) = (
                        self.splat(skeleton, first),
                        skeleton.out().vector(ty, |lane| step.wrapping_mul(lane as i64) as u64),
                    );
                    skeleton.out().op(Op::Add, &[all, steps])
                });
                self.counters.push((var, step.wrapping_mul(count as i64) as u64));
                skeleton.out().get(var)
            }
            (_, Op::Load) => self.load(skeleton, &trip.accesses[node.imm as usize]),
            (_, Op::SDotPairs) => {
                let factors = [0, 1].map(|at| self.value(skeleton, node.args[at]));
                skeleton.out().op(Op::SDotPairs, &factors)
            }
            (_, Op::Param) => {
                let index = node.imm as usize;
                let (carry, var) =
                    self.vectors.carries[index].zip(self.variables[index]).expect("it has no step");
                let before = skeleton.out().get(var);
                let (Carry::Previous, next) = carry else { return before };
                let next = self.value(skeleton, next);
                self.shuffle(skeleton, before, next, |lane| lane + count - 1)
            }
            _ => {
                let is_shift = Form::of(node.op) == Form::Shift;
                let mut inst = Inst::new(node.op, ty, &[]);
                for (at, arg) in node.operands().enumerate() {
                    // A splat of an invariant operand belongs to its user.
                    skeleton.set_origin(id);
                    let stays_scalar = is_shift && at == 1 && trip[arg].is_invariant();
                    inst.words[at] =
                        if stays_scalar { skeleton.first(arg) } else { self.value(skeleton, arg) };
                }
                skeleton.set_origin(id);
                skeleton.out().push(inst)
            }
        }
    }

    /// Memory holds a `bool` as a byte.
    fn stored_ty(&self, access: &Access) -> Ty {
        self.ty(if access.ty == Ty::Bool { Ty::I8 } else { access.ty })
    }

    /// It reads nothing outside the loop's own loads from that base, but may read the fields between them.
    fn load_bits(&self, skeleton: &mut Skeleton<'_, '_>, access: &Access) -> InstId {
        let (ty, base, count) =
            (self.stored_ty(access), skeleton.current(access.base), self.count as i64);
        let (step, size) = (skeleton.trip[access.base].step.unwrap_or(0), access.size());
        let stride = if step % size == 0 { step / size } else { 0 };
        if stride == -1 {
            let reversed = skeleton.access(access, ty, base, step * (count - 1), None);
            return self.shuffle(skeleton, reversed, reversed, |lane| self.count - 1 - lane);
        } else if !(1..=MAX_SHUFFLED_STRIDE).contains(&stride) {
            let first = skeleton.access(access, ty.lane(), base, 0, None);
            return (1..count).fold(self.splat(skeleton, first), |so_far, lane| {
                let (scalar, lane) = (
                    skeleton.access(access, ty.lane(), base, lane * step, None),
                    skeleton.out().constant(Ty::I64, lane as u64),
                );
                skeleton.out().op(Op::InsertLane, &[so_far, lane, scalar])
            });
        }
        // The fields of one element share their loads, which start at the first and end at the last.
        let trip = skeleton.trip;
        let fields = trip
            .accesses
            .iter()
            .filter(|it| it.base == access.base && trip[it.node].op == Op::Load)
            .chain([access]);
        let ends =
            fields.flat_map(|it| [it.offset, it.offset + it.size()]).map(|end| end - access.offset);
        let ends = ends.filter(|end| (1 - step..=step).contains(end));
        let before = ends.clone().min().map_or(0, |end| -end / size);
        let filled = ends.max().map_or(1, |end| before + end / size).min(stride);
        let first = skeleton.access(access, ty, base, -before * size, None);
        (1..stride).fold(first, |so_far, part| {
            let start = (part * count).min((count - 1) * (stride - 1) + filled - 1);
            let window = skeleton.access(access, ty, base, (start - before) * size, None);
            self.shuffle(skeleton, so_far, window, |lane| match lane as i64 * stride + before {
                place if place >= (part + 1) * count => 2 * self.count,
                place if place >= part * count => (count + place - start) as usize,
                place if part == 1 => place as usize,
                _ => lane,
            })
        })
    }

    fn load(&self, skeleton: &mut Skeleton<'_, '_>, access: &Access) -> InstId {
        let bits = self.load_bits(skeleton, access);
        if access.ty != Ty::Bool {
            return bits;
        }
        let zero = skeleton.out().vector(self.ty(Ty::I8), |_| 0);
        skeleton.out().op(Op::Ne, &[bits, zero])
    }

    /// A lane whose condition does not hold stores what is there. The planner allows that only
    /// behind a `&mut`, at an index that is proved to be in range.
    fn store(&mut self, skeleton: &mut Skeleton<'_, '_>, store: &Store) {
        let (access, ty, count) = (&store.access, self.stored_ty(&store.access), self.count);
        let mut values: Vec<_> = store
            .values
            .iter()
            .map(|id| skeleton.out().convert(Op::ZeroExtend, self.values[id.index()], ty))
            .collect();
        if store.guard != Id::ALWAYS {
            let old = self.load_bits(skeleton, access);
            values[0] = skeleton.out().select(self.values[store.guard.index()], values[0], old);
        }
        let (base, step, fields) = (
            skeleton.current(access.base),
            skeleton.trip[access.base].step.unwrap_or(0),
            values.len(),
        );
        if step == -access.size() {
            let reversed = self.shuffle(skeleton, values[0], values[0], |lane| count - 1 - lane);
            skeleton.access(access, ty, base, step * (count as i64 - 1), Some(reversed));
        } else if step == fields as i64 * access.size() {
            for part in 0..fields {
                let mixed = (1..fields).fold(values[0], |so_far, field| {
                    self.shuffle(skeleton, so_far, values[field], |lane| {
                        match (part * count + lane) % fields {
                            own if own == field => count + (part * count + lane) / fields,
                            own if own > field => 2 * count,
                            _ if field == 1 => (part * count + lane) / fields,
                            _ => lane,
                        }
                    })
                });
                skeleton.access(
                    access,
                    ty,
                    base,
                    (part * count) as i64 * access.size(),
                    Some(mixed),
                );
            }
        } else {
            for lane in 0..count {
                let index = skeleton.out().constant(Ty::I64, lane as u64);
                let scalar = skeleton.out().op(Op::ExtractLane, &[values[0], index]);
                skeleton.access(access, ty.lane(), base, lane as i64 * step, Some(scalar));
            }
        }
    }
}
