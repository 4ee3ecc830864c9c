//! Writes a draft, and notes where each of its instructions came from.

use super::{Origin, Transformed};
use crate::draft::{Draft, VarId};
use crate::error::Error;
use crate::ir::{
    BlockId, Const, Edge, Form, FuncId, Inst, InstId, Op, Site, Ty, VectorTy, evaluate, result_type,
};
use crate::program::Program;
use crate::seal::Seal;
use std::panic::Location;

/// Every instruction has this site. Its origin says where it is really from.
pub(super) const SITE: Site = Site { caller: Some(Location::caller()), position: 0 };

#[derive(Debug)]
pub(super) struct Writer {
    pub draft: Draft,
    /// Where instructions are added. It may have its terminator already.
    pub block: BlockId,
    /// Those of the instructions so far, up to the latest change of `origin`.
    origins: Vec<Origin>,
    origin: Origin,
    /// The calls that any pass over this function has inlined.
    pub inlined: Vec<Origin>,
}

impl Default for Writer {
    fn default() -> Writer {
        let origin = Origin { func: FuncId(0), inst: InstId(0), call: None };
        Writer {
            draft: Draft::default(),
            block: BlockId::ENTRY,
            origins: Vec::new(),
            origin,
            inlined: Vec::new(),
        }
    }
}

/// The constant that arithmetic gives on operands of up to 64 bits, unless it traps.
pub(super) fn fold(op: Op, ty: Ty, operand: impl Fn(usize) -> Option<Const>) -> Option<Const> {
    let (a, b) = match Form::of(op) {
        _ if ty.is_wide() => return None,
        Form::Unary(_) | Form::Convert => operand(0).map(|a| (a, a))?,
        Form::Binary(_) | Form::Shift | Form::Test(_) => (operand(0)?, operand(1)?),
        _ => return None,
    };
    Const::from_word(ty, evaluate(op, ty, a, b)?.ok()?)
}

impl Writer {
    /// Starts a function, in its entry block.
    pub fn start(&mut self, params: &[Ty], origin: Origin) {
        self.draft.clear();
        self.origins.clear();
        self.origin = origin;
        self.block = self.new_block(params.iter().copied());
    }

    pub fn seal(
        &mut self,
        seal: &mut Seal,
        program: &Program,
        func: FuncId,
    ) -> Result<Transformed, Error> {
        self.set_origin(self.origin);
        let function = seal.run(&self.draft, program, func)?;
        let mut origins =
            vec![self.origins.first().copied().unwrap_or(self.origin); function.inst_count()];
        for (old, new) in seal.placements(&self.draft) {
            origins[new.index()] = self.origins[old.index()];
        }
        Ok(Transformed { function, origins, inlined: self.inlined.clone() })
    }

    /// Makes `origin` that of the next instructions.
    pub fn set_origin(&mut self, origin: Origin) {
        self.origins.resize(self.draft.body.insts.len(), self.origin);
        self.origin = origin;
    }

    pub fn ty(&self, value: InstId) -> Ty {
        self.draft.ty(value)
    }

    pub fn known(&self, value: InstId) -> Option<Const> {
        self.draft.body.insts[value.index()].constant()
    }

    /// Adds `inst`, or the constant that it gives.
    pub fn push(&mut self, inst: Inst) -> InstId {
        let folded = fold(inst.op, inst.ty, |at| self.known(inst.words[at]));
        let inst = folded.map_or(inst, |value| Inst::of_bits(inst.ty, value.to_word()));
        self.draft.append(self.block, inst, SITE)
    }

    /// An operation whose operands decide its type.
    pub fn op(&mut self, op: Op, operands: &[InstId]) -> InstId {
        let types = [0, 1, 2].map(|at| operands.get(at).map_or(Ty::Never, |&value| self.ty(value)));
        self.push(Inst::new(op, result_type(op, types, 0).unwrap_or(Ty::Never), operands))
    }

    /// `op` with a constant second operand.
    pub fn by(&mut self, op: Op, a: InstId, bits: u64) -> InstId {
        let b = self.constant(if op == Op::ByteOffset { Ty::I64 } else { self.ty(a) }, bits);
        self.op(op, &[a, b])
    }

    /// A conversion, unless `a` has the type already.
    pub fn convert(&mut self, op: Op, a: InstId, to: Ty) -> InstId {
        if self.ty(a) == to { a } else { self.push(Inst::new(op, to, &[a])) }
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> InstId {
        self.push(Inst::of_bits(ty, ty.wrap(bits)))
    }

    /// A constant of any type, from its words.
    pub fn wide_constant(&mut self, ty: Ty, words: &[u64]) -> InstId {
        let inst = self.draft.body.constant(ty, words);
        self.push(inst)
    }

    /// The constant of any type whose bits are all zero.
    pub fn zero(&mut self, ty: Ty) -> InstId {
        self.wide_constant(ty, &[0; VectorTy::MAX_LANES])
    }

    /// A constant vector of integers.
    pub fn vector(&mut self, ty: Ty, lane: impl Fn(usize) -> u64) -> InstId {
        let (mut words, bits) = ([0; VectorTy::MAX_LANES], ty.lane().bits() as usize);
        for at in 0..ty.lanes().unwrap_or(0) {
            words[at * bits / 64] |= ty.lane().wrap(lane(at)) << (at * bits % 64);
        }
        self.wide_constant(ty, &words)
    }

    pub fn select(&mut self, test: InstId, yes: InstId, no: InstId) -> InstId {
        let (op, is_negated, other) = match (self.known(yes), self.known(no)) {
            (first, second) if yes == no || (first.is_some() && first == second) => return yes,
            (Some(Const::Bool(holds)), _) => (if holds { Op::Or } else { Op::And }, !holds, no),
            (_, Some(Const::Bool(holds))) => (if holds { Op::Or } else { Op::And }, holds, yes),
            _ => return self.op(Op::Select, &[test, yes, no]),
        };
        let test = if is_negated { self.op(Op::Not, &[test]) } else { test };
        if self.known(other).is_some() { test } else { self.op(op, &[test, other]) }
    }

    pub fn variable(&mut self, ty: Ty) -> VarId {
        self.draft.variable(ty, None, SITE)
    }

    /// A variable that is set to `initial` here.
    pub fn variable_of(&mut self, initial: InstId) -> VarId {
        let var = self.variable(self.ty(initial));
        self.set(var, initial);
        var
    }

    pub fn get(&mut self, var: VarId) -> InstId {
        self.draft.access(self.block, var, None, SITE)
    }

    pub fn set(&mut self, var: VarId, value: InstId) {
        self.draft.access(self.block, var, Some(value), SITE);
    }

    pub fn new_block(&mut self, params: impl IntoIterator<Item = Ty>) -> BlockId {
        let block = self.draft.block(None, SITE);
        self.draft.set_params(block, params);
        block
    }

    pub fn make_cold(&mut self, block: BlockId) {
        self.draft.blocks[block.index()].cold = true;
    }

    pub fn edge(&mut self, target: BlockId, args: &[InstId]) -> Edge {
        Edge { target, args: self.draft.body.list_of(args.iter().copied()) }
    }

    pub fn jump(&mut self, edge: Edge) {
        self.draft.terminate_with(self.block, None, &[edge], SITE);
    }

    pub fn branch(&mut self, test: InstId, yes: Edge, no: Edge) {
        self.draft.terminate_with(self.block, Some(test), &[yes, no], SITE);
    }

    /// Goes to `otherwise` unless `test` is `wanted`, and carries on in a new block.
    pub fn require(&mut self, test: InstId, wanted: bool, otherwise: BlockId) {
        if self.known(test) != Some(Const::Bool(wanted)) {
            let next = self.new_block([]);
            let (on, away) = (self.edge(next, &[]), self.edge(otherwise, &[]));
            if wanted {
                self.branch(test, on, away)
            } else {
                self.branch(test, away, on)
            }
            self.block = next;
        }
    }
}
