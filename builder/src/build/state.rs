//! The builder's untyped half: a draft, and what is known about it while it grows.
//!
//! None of this is generic, so users' crates compile only thin wrappers around it.

use crate::draft::{Draft, VarId, Variable};
use crate::error::{ErrorKind, Report};
use crate::ir::{BlockData, BlockId, Edge, Form, Inst, InstId, List, Op, Site, Ty, result_type};
use crate::module::Module;
use crate::types::Raw;
use std::cell::RefCell;
use std::collections::HashMap;
use std::panic;

/// The label of the function's own exit. A jump to it is a `return`.
pub(crate) const RETURN: BlockId = BlockId(u32::MAX);

/// Set in the id of a [`Raw`] that is an index into `State::literals`.
const LITERAL: u32 = 1 << 31;

/// What all the blocks of one function share.
#[derive(Debug)]
pub(crate) struct Context<'m> {
    pub module: &'m Module,
    /// Boxed, because it is passed on from one function to the next.
    pub state: Box<RefCell<State>>,
}

/// A number as it was written, before it has a type.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Int(i128),
    Float(f64, f32),
}

/// Which of a block's parameters take their types from the jumps to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inference {
    None,
    /// Those that are still `Never`.
    Types,
    /// All, and their number too.
    Row,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockInfo {
    /// The first of a run of blocks that each continue the one before, past a side exit.
    pub chain: BlockId,
    pub reachable: bool,
    pub inference: Inference,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub draft: Draft,
    /// One for each block of the draft.
    pub info: Vec<BlockInfo>,
    /// The arguments of the call or jump that is being made.
    pub staged: Vec<Raw>,
    pub results: Vec<Ty>,
    /// The frontend's current position, as in [`Site`].
    pub position: u32,
    /// For each variable, the chain that last touched it and the value that it held then.
    known: Vec<(BlockId, InstId)>,
    literals: Vec<Number>,
    /// Literals that were passed to a parameter with no type yet: its index, and their constant.
    undecided: HashMap<BlockId, Vec<(usize, InstId, Number)>>,
}

impl State {
    pub fn clear(&mut self) {
        self.draft.clear();
        self.info.clear();
        self.staged.clear();
        self.results.clear();
        self.position = 0;
        self.known.clear();
        self.literals.clear();
        self.undecided.clear();
    }

    #[inline]
    #[track_caller]
    pub fn site(&self) -> Site {
        Site { caller: Some(panic::Location::caller()), position: self.position }
    }

    #[cold]
    #[track_caller]
    pub fn mistake(&mut self, kind: ErrorKind, message: String, help: &str) {
        let report =
            Report::new(kind, message).note_site("at", &self.draft.body, self.site(), None);
        self.draft.record(report.help(help));
    }

    /// Makes a block with no parameters. An empty `name` is none.
    #[track_caller]
    pub fn block(&mut self, name: &'static str, reachable: bool) -> BlockId {
        let id = self.draft.block((!name.is_empty()).then_some(name.into()), self.site());
        self.info.push(BlockInfo { chain: id, reachable, inference: Inference::None });
        id
    }

    /// Makes a block with no parameters, and with the name, site and coldness of `model`.
    pub fn block_like(&mut self, model: &BlockData) -> BlockId {
        let id = self.block("", true);
        let block = &mut self.draft.blocks[id.index()];
        (block.name, block.site, block.cold) = (model.name.clone(), model.site, model.cold);
        id
    }

    /// Makes a block whose parameters are `types`, where `Never` is left to the jumps to decide.
    #[track_caller]
    pub fn target(&mut self, name: &'static str, types: &[Ty], is_row: bool) -> BlockId {
        let id = self.block(name, false);
        self.draft.set_params(id, types.iter().copied());
        if is_row {
            self.info[id.index()].inference = Inference::Row;
        } else if types.contains(&Ty::Never) {
            self.info[id.index()].inference = Inference::Types;
        }
        id
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.info[block.index()].reachable
    }

    #[inline]
    pub fn raw(&self, id: InstId) -> Raw {
        Raw { id, ty: self.draft.ty(id) }
    }

    #[inline]
    #[track_caller]
    pub fn append(&mut self, block: BlockId, inst: Inst) -> Raw {
        Raw { id: self.draft.append(block, inst, self.site()), ty: inst.ty }
    }

    #[track_caller]
    pub fn constant(&mut self, block: BlockId, ty: Ty, bits: u64) -> Raw {
        self.append(block, Inst::of_bits(ty, ty.wrap(bits)))
    }

    /// Emits `op` on two operands of one type, or on an integer and its shift count.
    #[track_caller]
    pub fn binary(&mut self, block: BlockId, op: Op, a: Raw, b: Raw) -> Raw {
        let (a, b) = self.settle_pair(block, a, b);
        let ty = if matches!(Form::of(op), Form::Test(_)) { Ty::Bool } else { a.ty };
        self.append(block, Inst::new(op, ty, &[a.id, b.id]))
    }

    /// Emits `op`. `stated` is its type if the operands do not decide that.
    #[track_caller]
    pub fn emit(
        &mut self,
        block: BlockId,
        op: Op,
        operands: &[Raw],
        stated: Ty,
        immediate: u32,
    ) -> Raw {
        let (mut ids, mut types) = ([InstId(0); 3], [Ty::Never; 3]);
        for (index, &operand) in operands.iter().enumerate() {
            Raw { id: ids[index], ty: types[index] } = self.settle(block, operand, Ty::Never);
        }
        let ty = result_type(op, types[0], types[1], immediate).unwrap_or(stated);
        let inst = Inst::new(op, ty, &ids);
        self.append(block, if operands.len() < 3 { inst.with_immediate(immediate) } else { inst })
    }

    // ---- Literals ----

    /// A literal that takes its type from each use.
    pub fn untyped(&mut self, number: Number) -> Raw {
        self.literals.push(number);
        Raw { id: InstId(LITERAL | (self.literals.len() as u32 - 1)), ty: Ty::Never }
    }

    fn literal_in(&self, raw: Raw) -> Option<Number> {
        self.literals.get((raw.id.0 ^ LITERAL) as usize).copied()
    }

    /// Makes an instruction of `raw` if it is none yet, of type `wanted` if it can be.
    #[inline]
    #[track_caller]
    pub fn settle(&mut self, block: BlockId, raw: Raw, wanted: Ty) -> Raw {
        if raw.id.0 & LITERAL == 0 { raw } else { self.materialise(block, raw, wanted) }
    }

    #[inline]
    #[track_caller]
    pub fn settle_pair(&mut self, block: BlockId, a: Raw, b: Raw) -> (Raw, Raw) {
        let a = self.settle(block, a, b.ty);
        (a, self.settle(block, b, a.ty))
    }

    #[cold]
    #[track_caller]
    fn materialise(&mut self, block: BlockId, raw: Raw, wanted: Ty) -> Raw {
        let inst = match self.literal_in(raw) {
            Some(number) => self.typed_literal(number, wanted, None, self.site()),
            None => Inst::of_bits(Ty::Never, 0),
        };
        self.append(block, inst)
    }

    /// The constant for `number`: a `wanted` if it can be, and otherwise Rust's default type. An
    /// integer must fit the sign if that is known, and either sign if not.
    pub fn typed_literal(
        &mut self,
        number: Number,
        wanted: Ty,
        signed: Option<bool>,
        site: Site,
    ) -> Inst {
        match number {
            Number::Float(_, narrow) if wanted == Ty::F32 => {
                Inst::of_bits(Ty::F32, narrow.to_bits().into())
            }
            Number::Float(wide, _) => Inst::of_bits(Ty::F64, wide.to_bits()),
            Number::Int(value) => {
                let ty = if wanted.is_int() { wanted } else { Ty::I32 };
                Inst::of_bits(ty, self.fit("literal", value, ty, signed, site))
            }
        }
    }

    /// The bits of `value` as a `ty`. It is a mistake if it does not fit.
    pub fn fit(
        &mut self,
        what: &str,
        value: i128,
        ty: Ty,
        signed: Option<bool>,
        site: Site,
    ) -> u64 {
        let half = 1i128 << (ty.bits() - 1);
        let low = if signed == Some(false) { 0 } else { -half };
        let high = if signed == Some(true) { half - 1 } else { 2 * half - 1 };
        if !(low..=high).contains(&value) {
            let sign = if signed == Some(false) { 'u' } else { 'i' };
            let message = format!("the {what} {value} does not fit `{sign}{}`", ty.bits());
            let report = Report::new(ErrorKind::OutOfRange, message).note_site(
                "at",
                &self.draft.body,
                site,
                None,
            );
            self.draft.record(report.help(format!("that type holds {low} to {high}")));
        }
        ty.wrap(value as u64)
    }

    // ---- Variables ----

    #[track_caller]
    pub fn variable(&mut self, ty: Ty) -> VarId {
        self.draft.variables.push(Variable { ty, name: None, site: self.site() });
        self.known.push((RETURN, InstId::NONE));
        VarId(self.known.len() as u32 - 1)
    }

    /// A read within the chain of the last access needs no instruction.
    #[inline]
    #[track_caller]
    pub fn get(&mut self, block: BlockId, var: VarId) -> Raw {
        let (chain, site) = (self.info[block.index()].chain, self.site());
        let known = &mut self.known[var.0 as usize];
        if known.0 != chain {
            *known = (chain, self.draft.access(block, var, None, site));
        }
        Raw { id: known.1, ty: self.draft.variables[var.0 as usize].ty }
    }

    #[track_caller]
    pub fn set(&mut self, block: BlockId, var: VarId, value: Raw) {
        let index = var.0 as usize;
        let value = self.settle(block, value, self.draft.variables[index].ty);
        if self.draft.variables[index].ty == Ty::Never {
            self.draft.variables[index].ty = value.ty;
        }
        self.draft.access(block, var, Some(value.id), self.site());
        self.known[index] = (self.info[block.index()].chain, value.id);
    }

    // ---- Arguments and edges ----

    /// Moves the staged values to the pool. `wanted` gives the type for a literal at each index.
    #[inline]
    #[track_caller]
    pub fn unstage(
        &mut self,
        block: BlockId,
        wanted: impl Fn(&State, usize) -> Option<Ty>,
    ) -> List {
        let start = self.draft.body.pool.len();
        for index in 0..self.staged.len() {
            let mut raw = self.staged[index];
            if raw.ty == Ty::Never {
                raw = self.settle(block, raw, wanted(self, index).unwrap_or(Ty::Never));
            }
            self.draft.body.pool.push(raw.id);
        }
        self.staged.clear();
        self.draft.body.list_from(start)
    }

    /// Ends `from` with a jump that passes the staged values.
    #[track_caller]
    pub fn jump(&mut self, from: BlockId, to: BlockId) {
        if to == RETURN {
            let values = self.unstage(from, |state, index| state.results.get(index).copied());
            self.draft.terminate(from, Inst::listing(Op::Return, values), self.site());
        } else {
            let edge = self.edge(from, to);
            self.draft.terminate_with(from, None, &[edge], self.site());
        }
    }

    /// An edge that passes the staged values.
    #[track_caller]
    pub fn edge(&mut self, from: BlockId, to: BlockId) -> Edge {
        if to == RETURN {
            let exit = self.block("return", self.is_reachable(from));
            self.jump(exit, RETURN);
            return Edge { target: exit, args: List::default() };
        }
        if self.info[to.index()].inference != Inference::None {
            self.infer_params(from, to);
        }
        self.info[to.index()].reachable |= self.is_reachable(from);
        let param = |state: &State, index: usize| {
            state.draft.params(to).get(index).map(|&id| state.draft.ty(id))
        };
        Edge { target: to, args: self.unstage(from, param) }
    }

    /// The first reachable jump decides the parameters. Until then, any jump's guess stands.
    #[track_caller]
    fn infer_params(&mut self, from: BlockId, to: BlockId) {
        let BlockInfo { reachable: decided, inference, .. } = self.info[to.index()];
        if decided && !self.is_reachable(from) {
            return;
        }
        if inference == Inference::Row && !decided {
            self.undecided.remove(&to);
            self.draft.set_params(to, self.staged.iter().map(|_| Ty::Never));
        }
        if !self.is_reachable(from) {
            return;
        }
        for index in 0..self.staged.len().min(self.draft.params(to).len()) {
            let (param, arg) = (self.draft.params(to)[index], self.staged[index]);
            if self.draft.ty(param) != Ty::Never {
                continue;
            }
            self.draft.body.insts[param.index()].ty = arg.ty;
            if let Some(number) = self.literal_in(arg) {
                self.staged[index] = self.append(from, Inst::of_bits(Ty::Never, 0));
                self.undecided.entry(to).or_default().push((index, self.staged[index].id, number));
            }
        }
    }

    /// The parameters of `block`, whose types are final from now on.
    pub fn params(&mut self, block: BlockId) -> impl Iterator<Item = Raw> {
        let inference = std::mem::replace(&mut self.info[block.index()].inference, Inference::None);
        if inference != Inference::None {
            for (index, constant, number) in self.undecided.remove(&block).unwrap_or_default() {
                let (param, site) =
                    (self.draft.params(block)[index], self.draft.sites[constant.index()]);
                let inst = self.typed_literal(number, self.draft.ty(param), None, site);
                self.draft.body.insts[constant.index()] = inst;
                if self.draft.ty(param) == Ty::Never {
                    self.draft.body.insts[param.index()].ty = inst.ty;
                }
            }
        }
        self.draft.params(block).iter().map(|&param| self.raw(param))
    }
}
