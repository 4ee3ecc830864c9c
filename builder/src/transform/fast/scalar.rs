//! The fast loop for a body that vectors do not suit. It has fewer checks, keeps its cells in values,
//! steps its addresses from one counter, and is unrolled if it is short.

use super::induction::Limit;
use super::overlap::{self, AliasCheck};
use super::skeleton::Skeleton;
use super::trip::{Id, Route, Trip};
use super::{Verdict, refuse};
use crate::ir::{InstId, Op};

/// The most instructions under branches that are run whether or not those are taken.
const MAX_CONDITIONAL: usize = 10;
/// A body of at most this many nodes does that many trips at once.
const UNROLLING: [(usize, usize); 2] = [(10, 4), (24, 2)];

fn needed(trip: &Trip) -> Vec<bool> {
    let effects = trip.ids().filter(|&id| trip.is_effect(&trip[id]));
    trip.needed_for(effects.chain(trip.carried.iter().map(|carried| carried.next)))
}

/// Gives the number of trips to do at once, and the tests for the guard.
pub(super) fn plan(
    trip: &Trip,
    limits: &[Limit],
    header: InstId,
) -> Verdict<(usize, Vec<AliasCheck>)> {
    // A loop that was written with vectors is surely hot, and so is worth any gain.
    let is_hot = trip.accesses.iter().any(|access| access.ty.lanes().is_some());
    // A search can leave at any point, since it has no effect for the original to repeat.
    let may_leave = is_hot
        && trip.accesses.iter().all(|access| !access.writes)
        && trip.nodes.iter().all(|node| node.op != Op::Charge);
    for node in trip.nodes.iter().filter(|node| trip.is_effect(node) || node.op == Op::Load) {
        let is_safe = || matches!(trip.accesses[node.imm as usize].route, Route::Checked { check, .. } if trip.is_proved(check));
        if node.op == Op::Branch && !may_leave {
            return refuse(node.source, "an exit depends on more than its counter");
        } else if node.guard != Id::ALWAYS && !(node.op == Op::Load && is_safe()) {
            return refuse(node.source, "a branch in it cannot be flattened");
        }
    }
    let (alias_checks, is_needed) = (overlap::tests(trip, 1)?, needed(trip));
    let size = trip.ids().filter(|&id| is_needed[id.index()] && !trip[id].is_invariant()).count();
    let checks = limits.iter().filter(|limit| matches!(limit, Limit::Holds(..))).count() - 1;
    let cells = trip.accesses.iter().filter(|access| trip.is_cell(access));
    let saved = 2 * checks + cells.map(|cell| if cell.writes { 4 } else { 1 }).sum::<usize>();
    // A frontend with raw accesses has mostly been through an optimiser that unrolls.
    let is_checked =
        trip.accesses.iter().all(|access| matches!(access.route, Route::Checked { .. }));
    let unrolled = if is_checked && size <= UNROLLING[0].0 { 3 } else { 0 };
    if trip.conditional > MAX_CONDITIONAL {
        return refuse(header, "too much of it is under branches");
    } else if saved + unrolled < if is_hot { 2 } else { 3.max(size / 6) } + alias_checks.len() {
        return refuse(header, "a loop without checks would gain too little");
    }
    Ok((UNROLLING.iter().find(|rule| size <= rule.0).map_or(1, |rule| rule.1), alias_checks))
}

/// One trip of the original, the one that is `ahead` of the counter by that many.
struct Unrolled {
    ahead: usize,
    values: Vec<InstId>,
}

impl Unrolled {
    fn value(&mut self, skeleton: &mut Skeleton<'_, '_>, id: Id) -> InstId {
        let node = skeleton.trip[id];
        if self.values[id.index()] == InstId::NONE {
            self.values[id.index()] = match node.op {
                _ if node.step.is_some() && node.is_exact => skeleton.ahead(id, self.ahead),
                Op::Load | Op::Store => {
                    let access = &skeleton.trip.accesses[node.imm as usize];
                    let stored = node.args[1].some().map(|stored| self.value(skeleton, stored));
                    let (base, bytes) = match skeleton.trip[access.base].step {
                        Some(step) => (skeleton.current(access.base), step * self.ahead as i64),
                        None => (self.value(skeleton, access.base), 0),
                    };
                    skeleton.access(access, access.ty, base, bytes, stored)
                }
                Op::Branch => {
                    let (leaves, done) = (self.value(skeleton, node.args[0]), skeleton.done);
                    skeleton.out().require(leaves, false, done);
                    leaves
                }
                _ => skeleton.rebuild(id, |skeleton, arg| self.value(skeleton, arg)),
            };
        }
        self.values[id.index()]
    }
}

pub(super) fn write(skeleton: &mut Skeleton<'_, '_>) {
    let (trip, is_needed) = (skeleton.trip, needed(skeleton.trip));
    // If nothing can trap, the cells need to be stored only when the loop ends.
    let may_trap = trip.nodes.iter().any(|node| node.op != Op::Store && trip.is_effect(node));
    let is_written = |id: Id| {
        let node = &trip[id];
        let is_cell = node.op == Op::Store && trip.is_cell(&trip.accesses[node.imm as usize]);
        is_needed[id.index()] && node.step.is_none() && (may_trap || !is_cell)
    };
    let varying = || trip.carried.iter().filter(|carried| trip[carried.param].step.is_none());
    let variables: Vec<_> = skeleton.scalars.iter().flatten().copied().collect();
    let mut handed: Vec<_> = variables.iter().map(|&var| skeleton.out().get(var)).collect();
    for ahead in 0..skeleton.trips {
        let mut copy = Unrolled { ahead, values: vec![InstId::NONE; trip.nodes.len()] };
        varying()
            .zip(&handed)
            .for_each(|(carried, &value)| copy.values[carried.param.index()] = value);
        let in_order =
            |&id: &Id| is_written(id) && (trip[id].op == Op::Load || trip.is_effect(&trip[id]));
        trip.ids().filter(in_order).for_each(|id| _ = copy.value(skeleton, id));
        handed = varying().map(|carried| copy.value(skeleton, carried.next)).collect();
    }
    variables.into_iter().zip(handed).for_each(|(var, value)| skeleton.out().set(var, value));
}
