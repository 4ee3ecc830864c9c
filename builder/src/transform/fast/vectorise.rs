//! Decides whether a loop can run several trips at once, whether that pays, and with how many lanes.
//!
//! The lanes may fill several registers, which the backend then works on side by side. That takes
//! the place of unrolling.

use super::super::outline::Body;
use super::narrow::Narrower;
use super::overlap::{self, AliasCheck};
use super::trip::{Access, Id, Node, Route, Trip};
use super::{Verdict, refuse};
use crate::ir::{Op, Ty, VectorTy};

/// Fields that are further apart than this many times their size are moved one lane at a time.
pub(super) const MAX_SHUFFLED_STRIDE: i64 = 4;
/// The most fuel that one charge may take, so that the charges of all lanes cannot wrap.
const MAX_CHARGE: i64 = 1 << 40;
/// A body of at most this many nodes fills that many registers with its widest lanes.
const REGISTERS: [(usize, usize); 2] = [(9, 4), (26, 2)];
/// How many more nodes a division counts as.
const DIVISION_NODES: usize = 6;
const MIN_LANES: usize = 4;
/// How much cheaper than the scalar loop a vector loop has to seem.
const MIN_GAIN: f32 = 1.2;

/// How a value without a step gets from one trip to the next.
#[derive(Clone, Copy, Debug)]
pub(super) enum Carry {
    /// Each lane gathers its own result by this operation, and they are joined at the end.
    Reduction(Op),
    /// It counts the trips in which a test holds. It stays a scalar, and gains a mask's bits at once.
    Count,
    /// It sums products of 16-bit values, two to a lane. They are extended by this operation.
    Pairs(Op),
    /// It does not depend on itself, so each lane has the new value of the lane before.
    Previous,
}

/// One store, or several whose lanes alternate in memory and fill it.
#[derive(Debug)]
pub(super) struct Store {
    pub access: Access,
    pub values: Vec<Id>,
    pub guard: Id,
}

/// What a vector loop has to do. The nodes are those of the narrowest lanes.
#[derive(Debug, Default)]
pub(super) struct Vectors {
    pub stores: Vec<Store>,
    /// The conditions under which a trip would leave or trap.
    pub stops: Vec<Id>,
    /// Each amount of fuel, and its condition.
    pub charges: Vec<(u64, Id)>,
    /// For each carried value without a step, its next value, or the test that it counts.
    pub carries: Vec<Option<(Carry, Id)>>,
    /// Tests of counters on which the narrow lanes rest.
    pub assumed: Vec<Id>,
}

pub(super) fn plan(
    trip: &mut Trip,
    body: Body<'_>,
    vector_bytes: usize,
) -> Verdict<(Vectors, usize, Vec<AliasCheck>)> {
    let mut vectors = effects(trip, body)?;
    vectors.carries = trip
        .carried
        .iter()
        .map(|it| trip[it.param].step.is_none().then_some((Carry::Previous, it.next)))
        .collect();
    let is_needed = trip.needed_for(vectors.roots());
    for node in trip.ids().filter(|id| is_needed[id.index()]).map(|id| &trip[id]) {
        if node.ty.is_vector() {
            return refuse(node.source, "it uses vectors already");
        } else if VectorTy::new(node.ty, 2).is_none()
            && !(node.is_invariant() && node.ty.pointee().is_none() && !node.ty.is_wide())
            || node.ty == Ty::Ptr
        {
            return refuse(node.source, "it computes with pointers or 128-bit integers");
        }
    }
    classify_carries(trip, &mut vectors, &is_needed)?;
    let work = trip.ids().filter(|&id| is_needed[id.index()] && !trip[id].is_invariant()).count();
    let stored = vectors.stores.iter().map(|store| store.values.len()).sum::<usize>();
    let scalar_cost = (work + stored + 2 * trip.branches + vectors.stops.len() + 1) as f32;

    let mut narrower = Narrower::new(trip);
    vectors.narrow(&mut narrower);
    vectors.assumed = narrower.assumed;
    let is_needed = trip.needed_for(vectors.roots());
    let nodes = || {
        trip.ids()
            .filter(|&id| is_needed[id.index()] && !trip[id].is_invariant())
            .map(|id| &trip[id])
    };
    let sizes = || {
        nodes()
            .map(|node| node.ty)
            .chain(vectors.stores.iter().map(|it| it.access.ty))
            .filter(|&ty| ty != Ty::Bool)
            .filter_map(Ty::size)
    };
    let (widest, narrowest) =
        (sizes().max().unwrap_or(1) as usize, sizes().min().unwrap_or(1) as usize);
    let is_division = |node: &&Node| matches!(node.op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem);
    let length = nodes().count() + DIVISION_NODES * nodes().filter(is_division).count();
    let registers = REGISTERS.iter().find(|rule| length <= rule.0).map_or(1, |rule| rule.1);
    let mut lanes = match vectors.stops.is_empty() {
        true => {
            (registers * vector_bytes / widest).max((16 / narrowest).min(4 * vector_bytes / widest))
        }
        false => vector_bytes / narrowest.max(widest / 2),
    }
    .clamp(MIN_LANES, VectorTy::MAX_LANES);
    let alias_checks = loop {
        match overlap::tests(trip, lanes) {
            Err(_) if lanes > MIN_LANES && overlap::tests(trip, MIN_LANES).is_ok() => lanes /= 2,
            verdict => break verdict?,
        }
    };
    let machine = Machine { lanes, vector_bytes };
    let stores = vectors.stores.iter().map(|store| machine.store_cost(trip, store));
    let cost = nodes().map(|node| machine.cost(trip, node)).chain(stores).sum::<f32>()
        + 2.0
        + 2.0 * vectors.stops.len() as f32;
    if MIN_GAIN * cost > scalar_cost * lanes as f32 {
        let dearest =
            nodes().max_by(|a, b| machine.cost(trip, a).total_cmp(&machine.cost(trip, b)));
        return refuse(
            dearest.map_or(trip.source, |node| node.source),
            "this would be slower on vectors",
        );
    }
    Ok((vectors, lanes, alias_checks))
}

impl Vectors {
    fn roots(&self) -> impl Iterator<Item = Id> {
        self.effect_roots().chain(self.carries.iter().flatten().map(|carry| carry.1))
    }

    fn effect_roots(&self) -> impl Iterator<Item = Id> {
        let stores = self.stores.iter().flat_map(|store| store.values.iter().chain([&store.guard]));
        stores.chain(&self.stops).chain(self.charges.iter().map(|charge| &charge.1)).copied()
    }

    fn narrow(&mut self, narrower: &mut Narrower<'_>) {
        let stores = self
            .stores
            .iter_mut()
            .flat_map(|store| store.values.iter_mut().chain([&mut store.guard]));
        let charges = self.charges.iter_mut().map(|charge| &mut charge.1);
        stores.chain(&mut self.stops).chain(charges).for_each(|root| *root = narrower.same(*root));
        for (carry, next) in self.carries.iter_mut().flatten() {
            (*carry, *next) = match carry {
                Carry::Reduction(Op::Add) if let Some((extend, pairs)) = narrower.pairs(*next) => {
                    (Carry::Pairs(extend), pairs)
                }
                _ => (*carry, narrower.same(*next)),
            };
        }
    }

    /// The lanes of a second loop, if one of `lanes` may leave too many trips to the original. That
    /// matters more in a nest, whose inner loops are short.
    pub fn rest(&self, lanes: usize, body: Body<'_>) -> Option<usize> {
        let least = if body.is_nested() { 4 * MIN_LANES } else { 8 * MIN_LANES };
        (lanes >= least && self.stops.is_empty()).then(|| (lanes / 4).min(8))
    }
}

/// Collects the stores, exits, traps and charges, and refuses what lanes cannot do.
fn effects(trip: &mut Trip, body: Body<'_>) -> Verdict<Vectors> {
    let mut vectors = Vectors::default();
    for access in trip.accesses.iter().filter(|access| !trip.is_cell(access)) {
        let at = trip[access.node].source;
        match (trip[access.base].step, access.route) {
            (None, _) => return refuse(at, "an address does not move by a constant step"),
            (Some(step), _) if access.writes && step.abs() < access.size() => {
                return refuse(at, "each iteration stores to the same place");
            }
            (_, Route::Checked { check, .. }) if !trip.is_proved(check) => {
                return refuse(at, "a length changes between iterations");
            }
            _ => {}
        }
    }
    for id in trip.ids() {
        let node = trip[id];
        match node.op {
            _ if !trip.is_effect(&node) => {}
            Op::Store if trip.is_cell(&trip.accesses[node.imm as usize]) => {}
            Op::Store => add_store(trip, &node, &mut vectors.stores),
            // A search inside another loop is mostly too short for vectors.
            Op::Branch
                if body.is_nested()
                    && trip.accesses.iter().all(|access| !access.writes)
                    && trip.carried.len() == 1 =>
            {
                return refuse(
                    node.source,
                    "it is a search inside another loop, and likely to be short",
                );
            }
            Op::Branch | Op::TrapIf => vectors.stops.push(trip.and(node.guard, node.args[0])),
            Op::Charge if let Some(amount @ 0..=MAX_CHARGE) = trip.int(node.args[0]) => {
                vectors.charges.push((amount as u64, node.guard))
            }
            Op::Charge => {
                return refuse(node.source, "it charges an amount of fuel that is not a constant");
            }
            _ => return refuse(node.source, "it divides by something other than a constant"),
        }
    }
    for access in trip.accesses.iter().filter(|access| matches!(access.route, Route::Raw(_))) {
        let (node, may_stop) = (&trip[access.node], !vectors.stops.is_empty());
        let is_unsure = match node.op {
            Op::Load => may_stop || node.guard != Id::ALWAYS,
            Op::Param => access.writes && (may_stop || !vectors.charges.is_empty()),
            _ => false,
        };
        if is_unsure {
            return refuse(node.source, "a raw access might not be valid in every iteration");
        }
    }
    for store in vectors.stores.iter().filter(|store| store.guard != Id::ALWAYS) {
        let is_contiguous = trip[store.access.base].step.map(i64::abs) == Some(store.access.size());
        if matches!(store.access.route, Route::Raw(_)) || !is_contiguous {
            return refuse(
                trip[store.access.node].source,
                "a raw or scattered store is under a condition",
            );
        }
    }
    interleave(trip, &mut vectors.stores);
    Ok(vectors)
}

/// Two stores in a row to one place are one store.
fn add_store(trip: &mut Trip, node: &Node, stores: &mut Vec<Store>) {
    let (access, value) = (trip.accesses[node.imm as usize], node.args[1]);
    let place = |access: Access| {
        (access.base, access.offset, access.ty, matches!(access.route, Route::Raw(_)))
    };
    match stores.last_mut().filter(|last| place(last.access) == place(access)) {
        Some(last) => {
            last.values[0] = trip.select(node.guard, value, last.values[0]);
            last.guard = trip.op(Op::Or, Ty::Bool, &[last.guard, node.guard]);
        }
        None => stores.push(Store { access, values: vec![value], guard: node.guard }),
    }
}

/// Joins the stores that write every field of an element between them.
fn interleave(trip: &Trip, stores: &mut Vec<Store>) {
    let mut at = 0;
    while let Some(&Store { access, .. }) = stores.get(at) {
        let (step, size) = (trip[access.base].step.unwrap_or(0), access.size());
        let fields = if step % size == 0 && (2..=MAX_SHUFFLED_STRIDE).contains(&(step / size)) {
            step / size
        } else {
            0
        };
        let field = |index: i64| {
            let wanted = (access.base, access.offset + index * size, access.ty, 1);
            stores.iter().position(|it| {
                (it.access.base, it.access.offset, it.access.ty, it.values.len()) == wanted
            })
        };
        if let Some(mut members) =
            (0..fields).map(field).collect::<Option<Vec<_>>>().filter(|_| fields > 0)
        {
            stores[at].values = members.iter().map(|&member| stores[member].values[0]).collect();
            members.sort_unstable();
            for member in members.into_iter().rev().filter(move |&member| member != at) {
                stores.remove(member);
                at -= usize::from(member < at);
            }
        }
        at += 1;
    }
}

/// Finds the reductions, and refuses any other value that depends on its own past.
fn classify_carries(trip: &Trip, vectors: &mut Vectors, is_needed: &[bool]) -> Verdict<()> {
    // For each node, the carried values without a step that it depends on in its own trip, as bits.
    let mut depends = vec![0u64; trip.nodes.len()];
    for (id, node) in trip.ids().zip(&trip.nodes) {
        let own = if node.op == Op::Param && node.step.is_none() { 1 << node.imm } else { 0 };
        depends[id.index()] = node.operands().fold(own, |all, arg| all | depends[arg.index()]);
    }
    let from_next = |index: usize| depends[trip.carried[index].next.index()];
    for index in
        (0..trip.carried.len()).filter(|&index| trip[trip.carried[index].param].step.is_none())
    {
        let (own, next, others) = (
            1 << index,
            trip.carried[index].next,
            (0..trip.carried.len()).filter(|&other| other != index),
        );
        let widen = |reached: u64| {
            (0..trip.carried.len())
                .filter(|at| reached >> at & 1 != 0)
                .fold(reached, |all, at| all | from_next(at))
        };
        if (0..trip.carried.len()).fold(from_next(index), |reached, _| widen(reached)) & own == 0 {
            continue;
        }
        let is_read = vectors
            .effect_roots()
            .map(|root| depends[root.index()])
            .chain(others.map(from_next))
            .any(|all| all & own != 0);
        if is_read {
            return refuse(trip[next].source, "each iteration needs what the one before computed");
        }
        let is_inside = |id: Id| depends[id.index()] & own != 0;
        let chain =
            trip.ids().filter(|&id| is_needed[id.index()] && is_inside(id)).map(|id| &trip[id]);
        let op = reduction(
            chain.filter(|node| node.op != Op::Param),
            is_inside,
            vectors.stops.is_empty() && vectors.charges.is_empty(),
        )?;
        let [a, b, _] = trip[next].args;
        let counted = [(a, b), (b, a)].into_iter().find_map(|(sum, term)| {
            (trip[next].op == Op::Add && trip[sum].op == Op::Param && is_inside(sum))
                .then_some(())?;
            trip.extended_test(term)
        });
        vectors.carries[index] =
            Some(counted.map_or((Carry::Reduction(op), next), |test| (Carry::Count, test)));
    }
    Ok(())
}

/// The one operation, whose order does not matter, by which all of `chain` change a carried value.
fn reduction<'a>(
    chain: impl Iterator<Item = &'a Node>,
    is_inside: impl Fn(Id) -> bool,
    mut always_runs: bool,
) -> Verdict<Op> {
    use Op::*;
    let mut found: Option<&Node> = None;
    let family = |op| if op == Sub { Add } else { op };
    for node in chain {
        let inside = node.args.map(|arg| arg.some().is_some_and(&is_inside));
        match (node.op, inside) {
            (Select, [false, true, true]) => always_runs = false,
            (FAdd | FSub | FMul | MulAdd, _) => {
                return refuse(node.source, "a float sum or product must keep its order");
            }
            (Sub, [true, false, _])
            | (
                Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | FMin | FMax,
                [true, false, _] | [false, true, _],
            ) if found.is_none_or(|other| family(other.op) == family(node.op)) => {
                found = Some(node)
            }
            _ => return refuse(node.source, "each iteration needs what the one before computed"),
        }
    }
    match found {
        // Joining the lanes would make a signalling NaN quiet, where the loop might have kept it.
        Some(node) if !always_runs && matches!(node.op, FMin | FMax) => {
            refuse(node.source, "a float minimum or maximum might not run in every iteration")
        }
        found => Ok(found.map_or(Or, |node| family(node.op))),
    }
}

/// Guesses how many instructions vectors take. It knows what most machines lack.
struct Machine {
    lanes: usize,
    vector_bytes: usize,
}

impl Machine {
    fn registers(&self, ty: Ty) -> f32 {
        (self.lanes * ty.size().unwrap_or(1) as usize).div_ceil(self.vector_bytes) as f32
    }

    /// The cost of moving one field of each element.
    fn access_cost(&self, trip: &Trip, access: &Access) -> f32 {
        let (step, size) = (trip[access.base].step.unwrap_or(0), access.size());
        match step / size {
            1 if step == size => self.registers(access.ty),
            stride @ (-1 | 2..=MAX_SHUFFLED_STRIDE) if step % size == 0 => {
                2.0 * stride.abs() as f32 * self.registers(access.ty)
            }
            _ => 1.5 * self.lanes as f32,
        }
    }

    fn store_cost(&self, trip: &Trip, store: &Store) -> f32 {
        let is_scattered = store.values.len() == 1
            && trip[store.access.base].step.map(i64::abs) != Some(store.access.size());
        let each = if is_scattered {
            2.0 * self.lanes as f32
        } else {
            self.access_cost(trip, &store.access)
        };
        each * store.values.len() as f32 * if store.guard == Id::ALWAYS { 1.0 } else { 3.0 }
    }

    fn cost(&self, trip: &Trip, node: &Node) -> f32 {
        use Op::*;
        let first = node.args[0].some().map_or(node.ty, |arg| trip[arg].ty);
        let is_long = node.ty == Ty::I64 || first == Ty::I64;
        let by_constant = trip.int(node.args[1]);
        let each = match node.op {
            Param => return 0.0,
            Load => return self.access_cost(trip, &trip.accesses[node.imm as usize]),
            UDiv | URem | SDiv | SRem | Mul
                if by_constant.is_some_and(|it| it.count_ones() == 1) =>
            {
                2.0
            }
            SignedToFloat | UnsignedToFloat | FloatToSigned | FloatToUnsigned | SMulHigh
            | UMulHigh | SMulOverflows | UMulOverflows | UDiv | URem | SDiv | SRem
                if is_long =>
            {
                return 5.0 * self.lanes as f32;
            }
            SDiv | SRem if by_constant < Some(0) => return 8.0 * self.lanes as f32,
            Shl | UShr | SShr | RotateLeft | RotateRight
                if !trip[node.args[1]].is_invariant() && self.vector_bytes < 32 =>
            {
                return 4.0 * self.lanes as f32;
            }
            MulAdd if self.vector_bytes < 32 => return 4.0 * self.lanes as f32,
            CountOnes | LeadingZeros | TrailingZeros => 4.0 * node.ty.bits().ilog2() as f32,
            UDiv | URem | SDiv | SRem | SMulHigh | UMulHigh | SMulOverflows | UMulOverflows
            | FloatToUnsigned => 8.0,
            Mul if is_long || node.ty == Ty::I8 => 5.0,
            FloatToSigned | UnsignedToFloat | FMin | FMax | FMinimum | FMaximum | SAddOverflows
            | SSubOverflows => 3.0,
            RotateLeft | RotateRight | Narrow => 2.0,
            SMin | SMax | UMin | UMax | SShr | Abs if is_long => 3.0,
            _ => 1.0,
        };
        each * self.registers(first).max(self.registers(node.ty))
    }
}
