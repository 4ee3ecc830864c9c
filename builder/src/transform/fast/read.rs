//! Reads the body of a loop into a `Trip`.
//!
//! Each block gets the condition under which it runs, and each of its parameters becomes a select.
//! An exit is a node like a check, since a trip that takes one is left to the original loop.
//! References become addresses, with their checks spelled out.

mod enums;

use super::super::copy::lasting_flags;
use super::super::outline::Body;
use super::super::{Source, interrupts, unroll};
use super::trip::{Access, Carried, Id, Node, Route, Trip};
use super::{Refusal, Verdict, refuse};
use crate::ir::{BlockId, Edge, Effect, Function, InstId, MemFlags, Op, TrapKind, Ty, array_len};
use crate::program::Program;

const MAX_CASES: usize = 8;
/// These keep the work on pairs of accesses, and on each carried value, small.
const MAX_ACCESSES: usize = 96;
const MAX_CARRIED: usize = 32;
const MAX_NODES: usize = 2000;
/// The header's *share*. Each block divides its share among its edges that stay in the loop. A
/// block whose share equals its dominator's post-dominates that, and so runs under the same
/// condition.
const WHOLE: u128 = 1 << 120;

/// Which memory at a fixed address becomes a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cells {
    All,
    /// Only what the flags of the loop's stores show that they leave alone.
    Unwritten,
}

/// What a value of the source has become.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Value {
    /// For a reference or a slice, the address.
    node: Id,
    len: Id,
    check: Id,
    extent: Option<[Id; 2]>,
}

impl From<Id> for Value {
    fn from(node: Id) -> Value {
        Value { node, len: Id::NONE, check: Id::NONE, extent: None }
    }
}

/// An edge inside the loop.
struct InnerEdge {
    edge: Edge,
    condition: Id,
    share: u128,
}

#[derive(Default)]
pub(super) struct Tables {
    /// It is all `None` between loops.
    values: Vec<Option<Value>>,
    defined: Vec<InstId>,
    edges: Vec<InnerEdge>,
    /// The share and the condition of each block so far.
    blocks: Vec<(BlockId, u128, Id)>,
}

struct Reader<'a> {
    program: &'a Program,
    function: &'a Function,
    body: Body<'a>,
    cells: Cells,
    tables: &'a mut Tables,
    trip: Trip,
    /// The condition of the current block.
    guard: Id,
}

impl Tables {
    pub fn read(
        &mut self,
        program: &Program,
        source: Source<'_>,
        body: Body<'_>,
        cells: Cells,
    ) -> Verdict<Trip> {
        let function = source.function;
        for id in body.blocks().flat_map(|block| function.insts(block)) {
            if function.inst(id).op == Op::CheckInterrupt
                && !interrupts::is_checked(function, body.header())
            {
                return refuse(id, "it tests for an interruption, but not in its header");
            }
            obstacle(function, id).map_or(Ok(()), |why| refuse(id, why))?;
        }
        self.values.resize(function.inst_count(), None);
        self.defined.drain(..).for_each(|value| self.values[value.index()] = None);
        self.edges.clear();
        self.blocks.clear();
        let trip = Trip::new(function.terminator(body.header()), 2 * body.size(function) + 16);
        let mut reader =
            Reader { program, function, body, cells, tables: self, trip, guard: Id::ALWAYS };
        reader.read_all().map(|()| reader.trip)
    }
}

fn obstacle(function: &Function, id: InstId) -> Option<&'static str> {
    let inst = function.inst(id);
    Some(match inst.op {
        Op::Call | Op::CallIndirect | Op::CallC => "it makes a call that is not inlined",
        Op::TryCall | Op::TryCallIndirect => "it makes a call that has a handler",
        Op::Array => "it makes an array",
        Op::GetRoot | Op::SetRoot => "it uses a root",
        Op::Copy | Op::Fill | Op::Gather | Op::CopySlice | Op::CopyPayload => {
            "it copies, fills or gathers memory"
        }
        Op::AsFlattened if inst.ty.pointee()?.size() == 0 => "it flattens arrays of no size",
        Op::Write | Op::ReadTag | Op::ReadPayload | Op::WriteVariant => {
            return enums::obstacle(function, id);
        }
        Op::Load | Op::Store if inst.flags.is_volatile() => "it has a volatile access",
        Op::Switch
            if let table = &function.body.switches[inst.immediate() as usize]
                && table.cases.len().max(table.edges.len() - 1) > MAX_CASES =>
        {
            "it has a switch with more than 8 cases"
        }
        Op::Switch if function.ty(inst.words[0]).is_wide() => "it has a switch on 128 bits",
        op if op.is_atomic() || op == Op::AsAtomic => "it has an atomic operation",
        _ => return None,
    })
}

impl Reader<'_> {
    fn read_all(&mut self) -> Verdict<()> {
        let (function, header) = (self.function, self.body.header());
        for param in function.params(header) {
            let node = self.carry(function.ty(param), false);
            let value = self.opened(node);
            self.define(param, value);
        }
        for block in self.body.blocks() {
            let share = if block == header { WHOLE } else { self.enter(block)? };
            self.tables.blocks.push((block, share, self.guard));
            for id in function.body_of(block) {
                self.trip.source = id;
                let value = self.inst(id)?;
                self.define(id, value);
                self.trip.conditional +=
                    usize::from(self.guard != Id::ALWAYS && function.inst(id).op != Op::Const);
                if self.trip.accesses.len() > MAX_ACCESSES || self.trip.nodes.len() > MAX_NODES {
                    return refuse(id, "it has too many accesses");
                }
            }
            self.leave(block, share);
            if self.trip.carried.len() > MAX_CARRIED || self.trip.nodes.len() > MAX_NODES {
                return refuse(self.trip.source, "it carries too many values");
            }
        }
        for (index, param) in function.params(header).enumerate() {
            let (next, own) = (self.merged(header, index)?, self.trip.carried[index].param);
            self.trip.carried[index].next = match function.ty(param).pointee() {
                Some(_) if next == self.value(param) => own,
                Some(_) => {
                    return refuse(
                        self.trip.source,
                        "a reference or a slice changes between iterations",
                    );
                }
                None if self.trip[own].ty == Ty::Bool && self.trip.nodes.len() < MAX_NODES => {
                    self.trip.without(next.node, own)
                }
                None => next.node,
            };
        }
        Ok(())
    }

    fn carry(&mut self, ty: Ty, is_cell: bool) -> Id {
        let node = Node::new(Op::Param, ty, &[], self.trip.source);
        let (imm, is_fixed) = (self.trip.carried.len() as u64, is_cell || ty.pointee().is_some());
        let param = self.trip.push(Node { imm, is_fixed, ..node });
        self.trip.carried.push(Carried { param, next: param });
        param
    }

    fn define(&mut self, old: InstId, value: Value) {
        self.tables.values[old.index()] = Some(value);
        self.tables.defined.push(old);
    }

    /// Splits `node` into an address and a length if it is a reference or a slice.
    fn opened(&mut self, node: Id) -> Value {
        let ty = self.trip[node].ty;
        if ty.pointee().is_none() {
            return node.into();
        }
        let len = if ty.is_slice() { self.trip.op(Op::Len, Ty::I64, &[node]) } else { Id::NONE };
        Value { len, ..self.trip.op(Op::AsPtr, Ty::Ptr, &[node]).into() }
    }

    fn value(&mut self, old: InstId) -> Value {
        self.tables.values[old.index()].unwrap_or_else(|| {
            let (inst, outer) = (self.function.inst(old), |ty| Node {
                imm: old.0.into(),
                ..Node::new(Op::Get, ty, &[], old)
            });
            let value = match unroll::constant(self.program, self.function, old) {
                Some(constant) => self.trip.constant(inst.ty, constant.to_word()).into(),
                None if inst.op == Op::Len => self.value(inst.words[0]).len.into(),
                None => {
                    let node = self.trip.share(outer(inst.ty));
                    self.opened(node)
                }
            };
            self.define(old, value);
            value
        })
    }

    /// What the edges to `block` pass to its parameter number `index`.
    fn merged(&mut self, block: BlockId, index: usize) -> Verdict<Value> {
        let mut result: Option<Value> = None;
        for at in (0..self.tables.edges.len()).rev() {
            let InnerEdge { edge, condition, .. } = self.tables.edges[at];
            if edge.target == block {
                let arg = self.function.args(edge)[index];
                let own = self.value(arg);
                result = Some(result.map_or(Ok(own), |other| {
                    self.choose(self.function.ty(arg), condition, own, other)
                })?);
            }
        }
        match result.filter(|_| self.trip.nodes.len() <= MAX_NODES) {
            Some(result) => Ok(result),
            None => refuse(self.trip.source, "it merges too many values"),
        }
    }

    fn choose(&mut self, ty: Ty, test: Id, yes: Value, no: Value) -> Verdict<Value> {
        match ty.pointee() {
            _ if yes == no => Ok(yes),
            Some(_) => refuse(self.trip.source, "it chooses between two references"),
            None => Ok(self.trip.select(test, yes.node, no.node).into()),
        }
    }

    /// Finds the condition under which `block` runs, defines its parameters, and gives its share.
    fn enter(&mut self, block: BlockId) -> Verdict<u128> {
        let edges = || self.tables.edges.iter().filter(|it| it.edge.target == block);
        let (share, idom) = (edges().map(|it| it.share).sum(), self.function.idom(block));
        let same =
            self.tables.blocks.iter().find(|above| Some(above.0) == idom && above.1 == share);
        self.guard = match same {
            Some(above) => above.2,
            None => edges()
                .map(|it| it.condition)
                .reduce(|a, b| self.trip.op(Op::Or, Ty::Bool, &[a, b]))
                .unwrap_or(Id::ALWAYS),
        };
        if share < WHOLE >> 100 {
            return refuse(self.trip.source, "its branches nest too deeply");
        }
        for (index, param) in self.function.params(block).enumerate() {
            let value = self.merged(block, index)?;
            self.define(param, value);
        }
        Ok(share)
    }

    /// The condition under which the terminator of `block` takes its edge number `index`.
    fn takes(&mut self, block: BlockId, index: usize) -> Id {
        let end = self.function.terminator(block);
        let Some(on) = self.function.operands(end).first().map(|&on| self.value(on).node) else {
            return Id::ALWAYS;
        };
        let ty = self.trip[on].ty;
        if ty == Ty::Bool {
            return if index == 0 { on } else { self.trip.not(on) };
        }
        let mut matches = self.trip.constant(Ty::Bool, 0);
        for (key, _) in self.function.cases(block).filter(|case| (case.1 == index) != (index == 0))
        {
            let key = self.trip.constant(ty, key as u64);
            let is_equal = self.trip.op(Op::Eq, Ty::Bool, &[on, key]);
            matches = self.trip.op(Op::Or, Ty::Bool, &[matches, is_equal]);
        }
        if index == 0 { self.trip.not(matches) } else { matches }
    }

    fn leave(&mut self, block: BlockId, mut share: u128) {
        let edges = self.function.edges(block);
        let mut staying = edges.iter().filter(|edge| self.body.holds(edge.target)).count();
        let is_only = staying == 1;
        self.trip.source = self.function.terminator(block);
        self.trip.branches += staying - 1;
        for (index, &edge) in edges.iter().enumerate() {
            let taken = self.takes(block, index);
            if !self.body.holds(edge.target) {
                self.effect(Op::Branch, &[taken], 0);
                continue;
            }
            let (condition, own) = (
                if is_only { self.guard } else { self.trip.and(self.guard, taken) },
                share / staying as u128,
            );
            (share, staying) = (share - own, staying - 1);
            self.tables.edges.push(InnerEdge { edge, condition, share: own });
        }
    }

    fn effect(&mut self, op: Op, operands: &[Id], imm: u64) -> Id {
        self.trip.push(Node {
            imm,
            guard: self.guard,
            ..Node::new(op, Ty::Never, operands, self.trip.source)
        })
    }

    /// Adds a bounds check that `a < b` is `wanted`. `earlier` is the previous check that the same
    /// reference depends on.
    fn check(&mut self, a: Id, b: Id, wanted: bool, earlier: Id) -> Id {
        let is_less = self.trip.op(Op::ULt, Ty::Bool, &[a, b]);
        let fails = if wanted { self.trip.not(is_less) } else { is_less };
        self.effect(Op::TrapIf, &[fails, earlier], TrapKind::OutOfBounds.code().into())
    }

    fn inst(&mut self, id: InstId) -> Verdict<Value> {
        let (inst, operands) = (self.function.inst(id), self.function.operands(id));
        let values = [0, 1, 2]
            .map(|at| operands.get(at).map_or(Id::NONE.into(), |&operand| self.value(operand)));
        let ([a, b, c], nodes) = (values, values.map(|value| value.node));
        let pointee = operands.first().and_then(|&first| self.function.ty(first).pointee());
        let size = pointee.map_or(0, |layout| i64::from(layout.size()));
        let each = operands.first().map_or(0, |&first| array_len(self.function.ty(first)));
        let moved = |trip: &mut Trip| {
            let (bytes, all) = (trip.by(Op::Mul, b.node, size), trip.by(Op::Mul, a.len, size));
            let extent =
                a.extent.or((trip[a.node].is_fixed && trip[all].is_fixed).then_some([a.node, all]));
            Value { node: trip.op(Op::ByteOffset, Ty::Ptr, &[a.node, bytes]), extent, ..a }
        };
        Ok(match inst.op {
            Op::Const if !inst.ty.is_wide() => self.trip.constant(inst.ty, inst.bits()).into(),
            Op::Len => a.len.into(),
            Op::AsPtr => a.node.into(),
            Op::AsShared => a,
            Op::Element => {
                Value { check: self.check(b.node, a.len, true, a.check), ..moved(&mut self.trip) }
            }
            Op::Subslice => {
                let ordered = self.check(c.node, b.node, false, a.check);
                let (check, len) = (
                    self.check(a.len, c.node, false, ordered),
                    self.trip.op(Op::Sub, Ty::I64, &[c.node, b.node]),
                );
                Value { check, len, ..moved(&mut self.trip) }
            }
            Op::AsVector => {
                let bytes = inst.ty.pointee().map_or(0, |vector| i64::from(vector.size()));
                let lanes = self.trip.constant(Ty::I64, (bytes / size) as u64);
                Value { check: self.check(a.len, lanes, false, a.check), ..a }
            }
            Op::Field => {
                let field = pointee.and_then(|layout| layout.field(inst.immediate()));
                Value {
                    node: self.trip.by(
                        Op::ByteOffset,
                        a.node,
                        field.map_or(0, |field| field.0.into()),
                    ),
                    ..a
                }
            }
            Op::AsSlice => Value { len: self.trip.constant(Ty::I64, each), ..a },
            Op::FromRef => Value { len: self.trip.constant(Ty::I64, 1), ..a },
            Op::AsFlattened => Value { len: self.trip.by(Op::Mul, a.len, each as i64), ..a },
            Op::AsChunks => {
                Value { len: self.trip.by(Op::UDiv, a.len, array_len(inst.ty) as i64), ..a }
            }
            Op::ReadPayload | Op::WriteVariant => self.variant_access(id, a)?.into(),
            Op::Read | Op::ReadTag | Op::Write | Op::Load | Op::Store => {
                if let Some(layout) = pointee.filter(|_| inst.op == Op::Write) {
                    self.check_valid(layout, b.node);
                }
                let address =
                    self.trip.by(Op::ByteOffset, a.node, inst.offset().unwrap_or(0).into());
                let route = if inst.op.is_raw() {
                    Route::Raw(lasting_flags(self.function, id))
                } else {
                    Route::Checked { check: a.check, extent: a.extent, in_payload: false }
                };
                let ty = operands.get(1).map_or(inst.ty, |&stored| self.function.ty(stored));
                self.access(address, ty, route, b.node.some())?.into()
            }
            // The fast loop tests between its strips.
            Op::CheckInterrupt => Id::NONE.into(),
            Op::TrapIf | Op::Charge => {
                self.effect(inst.op, &[a.node], inst.immediate().into()).into()
            }
            Op::Select if self.function.ty(operands[0]) == Ty::Bool => {
                self.choose(inst.ty, a.node, b, c)?
            }
            _ if operands.is_empty() => {
                // A wide constant is known by its source, and an address by its immediate.
                let imm = if inst.op == Op::Const { id.0 } else { inst.immediate() };
                let node = self
                    .trip
                    .share(Node { imm: imm.into(), ..Node::new(inst.op, inst.ty, &[], id) });
                self.opened(node)
            }
            op => {
                let node = Node { guard: self.guard, ..Node::new(op, inst.ty, &nodes, id) };
                let may_trap = op.effect() == Effect::Traps && self.trip.may_trap(&node);
                let is_plain = op != Op::Select && !may_trap;
                let node = if may_trap { node } else { Node { guard: Id::ALWAYS, ..node } };
                if is_plain { self.trip.op(op, inst.ty, &nodes) } else { self.trip.share(node) }
                    .into()
            }
        })
    }

    /// Whether the flags show that no store of the loop changes what a load with `flags` reads.
    fn is_unwritten(&self, flags: MemFlags) -> bool {
        let insts = self
            .body
            .blocks()
            .flat_map(|block| self.function.body_of(block))
            .map(|id| self.function.inst(id));
        let mut stores =
            insts.filter(|inst| matches!(inst.op, Op::Store | Op::Write | Op::WriteVariant));
        flags.is_read_only() || stores.all(|store| super::overlap::differ(store.flags, flags))
    }

    /// A load, or a store of `stored`.
    fn access(&mut self, address: Id, ty: Ty, route: Route, stored: Option<Id>) -> Verdict<Id> {
        let ((base, offset), trip) = (self.trip.split(address), &self.trip);
        let access = Access { node: Id::NONE, base, offset, ty, writes: stored.is_some(), route };
        let (flags, is_raw) =
            if let Route::Raw(flags) = route { (flags, true) } else { (MemFlags::new(), false) };
        let is_alike = |other: &Access| {
            (other.base, other.offset, other.ty) == (base, offset, ty)
                && (other.route == route || !(is_raw || matches!(other.route, Route::Raw(_))))
        };
        let is_conditional = self.guard != Id::ALWAYS;
        let mut cell =
            trip.accesses.iter().position(|other| is_alike(other) && trip.is_cell(other));
        let may_be_cell =
            self.cells == Cells::All || (stored.is_none() && self.is_unwritten(flags));
        if cell.is_none()
            && trip[address].is_fixed
            && may_be_cell
            && (!is_raw || !is_conditional || flags.is_always_valid())
        {
            cell = Some(self.trip.accesses.len());
            let node = self.carry(ty, true);
            self.trip.nodes[node.index()].guard = self.guard;
            self.trip.accesses.push(Access { node, ..access });
        }
        if let Some(index) = cell {
            let carried = self.trip[self.trip.accesses[index].node].imm as usize;
            let Some(stored) = stored else { return Ok(self.trip.carried[carried].next) };
            if is_raw && is_conditional {
                return Err(Refusal {
                    at: self.trip.source,
                    why: "it has a raw store under a condition",
                    blames_cell: true,
                });
            }
            let next = self.trip.select(self.guard, stored, self.trip.carried[carried].next);
            (self.trip.carried[carried].next, self.trip.accesses[index].writes) = (next, true);
            return Ok(self.trip.push(Node {
                imm: index as u64,
                ..Node::new(Op::Store, Ty::Never, &[address, next], self.trip.source)
            }));
        }
        let (trip, count) = (&self.trip, self.trip.accesses.len());
        let latest_store =
            trip.accesses.iter().rposition(|other| other.writes && !trip.is_cell(other));
        let mut since =
            trip.accesses[latest_store.unwrap_or(0)..].iter().filter(|other| !trip.is_cell(other));
        let covers = |other: &&Access| {
            is_alike(other) && [Id::ALWAYS, self.guard].contains(&trip[other.node].guard)
        };
        let node = match stored {
            // A raw `bool` may be any byte, but what was loaded or stored is 0 or 1 in any case.
            None if let Some(known) = since.find(covers) => {
                return Ok(if known.writes { trip[known.node].args[1] } else { known.node });
            }
            None => Node::new(Op::Load, ty, &[address], self.trip.source),
            Some(stored) => Node::new(Op::Store, Ty::Never, &[address, stored], self.trip.source),
        };
        let node = self.trip.push(Node { imm: count as u64, guard: self.guard, ..node });
        self.trip.accesses.push(Access { node, ..access });
        Ok(node)
    }
}
