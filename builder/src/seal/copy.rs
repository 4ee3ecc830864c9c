//! Copies the reachable part of a draft into a dense function, checking each use on the way.
//!
//! Blocks are copied after their dominators, so a value that may be used has its new index by then.

use super::Flow;
use super::fault::{Fault, Flaw, Receiver};
use super::precedents::{Case, Precedents};
use super::types;
use super::variables::Variables;
use crate::analysis::reset;
use crate::draft::Draft;
use crate::error::ErrorKind;
use crate::ir::{
    BlockData, BlockId, Body, Edge, FuncId, Function, Inst, InstId, Layout, List, Op, Signature,
    Site, SitePacker, Sites, Switch, Ty,
};
use crate::program::Program;
use std::hint::select_unpredictable;

type Checked<T> = Result<T, Box<Fault>>;

/// What has become of a draft's value, `set` or merge. Until it is placed, its scope is empty.
#[derive(Clone, Copy, Debug)]
struct Placed {
    new: InstId,
    ty: Ty,
    scope: Scope,
}

/// The blocks that one block dominates, as places in a preorder of the dominator tree.
#[derive(Clone, Copy, Debug, Default)]
struct Scope {
    start: u32,
    len: u32,
}

impl Scope {
    #[inline(always)]
    fn holds(self, inner: Scope) -> bool {
        inner.start.wrapping_sub(self.start) < self.len
    }
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    placed: Vec<Placed>,
    order: Vec<u32>,
    new_blocks: Vec<u32>,
    precedents: Precedents,
    sites: SitePacker,
}

pub(super) fn copy(
    draft: &Draft,
    program: &Program,
    func: FuncId,
    flow: &Flow,
    variables: &Variables,
    tables: &mut Tables,
) -> Checked<Function> {
    choose_order(draft, flow, tables);
    let values = draft.body.insts.len() + variables.merges.len();
    let scope = Scope::default();
    let unplaced = Placed { new: InstId::NONE, ty: Ty::Never, scope };
    reset(&mut tables.placed, values + 1, unplaced);
    tables.placed[values].scope.len = u32::MAX;
    let insts = values - draft.accesses.len();
    let signature = &program.func(func).signature;
    let out = Function {
        signature: signature.clone(),
        body: Body {
            insts: Vec::with_capacity(insts),
            edges: Vec::with_capacity(draft.body.edges.len()),
            pool: Vec::with_capacity(draft.body.pool.len() + 2 * variables.merges.len()),
            signatures: draft.body.signatures.clone(),
            c_signatures: draft.body.c_signatures.clone(),
            positions: draft.body.positions.clone(),
            ..Body::default()
        },
        blocks: Vec::with_capacity(tables.order.len()),
        sites: Sites::default(),
        first_raw: None,
        references: Vec::new(),
    };
    let Tables { placed, order, new_blocks, precedents, sites } = tables;
    sites.begin(insts);
    let mut copier = Copier {
        draft,
        program,
        signature,
        flow,
        variables,
        placed,
        nothing: values,
        precedents,
        sites,
        new_blocks,
        out,
        block: 0,
        scope,
        frame: 0,
    };
    for &block in order.iter() {
        copier.copy_block(block)?;
    }
    Ok(copier.finish())
}

/// Keeps the order in which the blocks were written, if that puts each after its dominators.
fn choose_order(draft: &Draft, flow: &Flow, tables: &mut Tables) {
    let Tables { order, new_blocks, .. } = tables;
    let tree = &flow.tree;
    order.clear();
    order.push(0);
    order.extend(
        draft
            .order
            .iter()
            .map(|block| block.0)
            .filter(|&block| block != 0 && tree.is_reachable(block)),
    );
    reset(new_blocks, draft.blocks.len(), u32::MAX);
    let follows_dominators = order.iter().zip(0..).all(|(&block, place)| {
        new_blocks[block as usize] = place;
        tree.idom(block).is_none_or(|idom| new_blocks[idom as usize] < place)
    });
    if !follows_dominators || order.len() != tree.order().len() {
        order.clear();
        order.extend(tree.order());
        order.iter().zip(0..).for_each(|(&block, place)| new_blocks[block as usize] = place);
    }
}

struct Copier<'a> {
    draft: &'a Draft,
    program: &'a Program,
    signature: &'a Signature,
    flow: &'a Flow,
    variables: &'a Variables,
    placed: &'a mut [Placed],
    /// The entry of `placed` that stands for an operand that an operation does not have.
    nothing: usize,
    precedents: &'a mut Precedents,
    sites: &'a mut SitePacker,
    new_blocks: &'a [u32],
    out: Function,
    /// The draft's block that is being copied.
    block: u32,
    scope: Scope,
    /// The most bytes that the arrays so far can take.
    frame: u64,
}

#[cold]
fn invalid(user: InstId, flaw: Flaw) -> Box<Fault> {
    Fault::Invalid { user, flaw }.into()
}

#[cold]
fn not_dominated(value: InstId, user: InstId) -> Box<Fault> {
    Fault::NotDominated { value, user }.into()
}

impl Copier<'_> {
    #[inline(never)]
    fn copy_block(&mut self, block: u32) -> Checked<()> {
        let (draft, id) = (self.draft, BlockId(block));
        let places = self.flow.tree.subtree(block);
        (self.block, self.scope) =
            (block, Scope { start: places.start, len: places.end - places.start });
        let start = self.out.body.insts.len() as u32;
        for &param in draft.params(id) {
            self.param(param, draft.ty(param), draft.sites[param.index()], start);
        }
        for &merge in self.variables.merges_in(block) {
            let variable = &draft.variables[self.variables.merges[merge as usize].var.0 as usize];
            let source = InstId::new(draft.body.insts.len() + merge as usize);
            let new = self.param(source, variable.ty, variable.site, start);
            if let Some(name) = &variable.name {
                self.out.body.names.push((new, name.clone()));
            }
        }
        let params = self.out.body.insts.len() as u32 - start;
        for inst in draft.listed(id) {
            self.copy_inst(inst)?;
        }
        let data = &draft.blocks[id.index()];
        self.copy_terminator(data.terminator)?;
        self.out.blocks.push(BlockData {
            insts: start..self.out.body.insts.len() as u32,
            params,
            idom: BlockId(
                self.flow.tree.idom(block).map_or(0, |idom| self.new_blocks[idom as usize]),
            ),
            cold: data.cold,
            name: data.name.clone(),
            site: data.site,
        });
        Ok(())
    }

    #[inline]
    fn param(&mut self, old: InstId, ty: Ty, site: Site, block_start: u32) -> InstId {
        let index = self.out.body.insts.len() as u32 - block_start;
        self.place(old, Inst::new(Op::Param, ty, &[]).with_immediate(index), site)
    }

    #[inline(always)]
    fn place(&mut self, old: InstId, inst: Inst, site: Site) -> InstId {
        let new = self.out.body.push(inst);
        self.sites.push(site);
        self.placed[old.index()] = Placed { new, ty: inst.ty, scope: self.scope };
        new
    }

    /// What `value` has become, if `user` may use it.
    #[inline(always)]
    fn operand(&self, value: InstId, user: InstId) -> Checked<&Placed> {
        let placed = &self.placed[value.index()];
        if placed.scope.holds(self.scope) { Ok(placed) } else { Err(not_dominated(value, user)) }
    }

    /// The instruction with its fixed operands renumbered, if it has a precedent and they dominate it.
    #[inline(always)]
    fn precedented(&self, inst: &Inst) -> Option<Inst> {
        let arity = inst.op.arity()?;
        let operand = |index: usize| {
            let (word, is_operand) = (inst.words[index], index < arity);
            let placed = &self.placed[select_unpredictable(is_operand, word.index(), self.nothing)];
            (placed, select_unpredictable(is_operand, placed.new, word))
        };
        let ((a, first), (b, second)) = (operand(0), operand(1));
        let case = Case { op: inst.op, operands: [a.ty, b.ty], result: inst.ty };
        (a.scope.holds(self.scope) && b.scope.holds(self.scope) && self.precedents.allow(case))
            .then_some(Inst { words: [first, second, inst.words[2]], ..*inst })
    }

    /// The instruction with its fixed operands renumbered and its type checked.
    fn checked(&mut self, old: InstId, arity: usize) -> Checked<Inst> {
        let mut inst = self.draft.body.insts[old.index()];
        let mut types = [Ty::Never; 3];
        for (word, ty) in inst.words.iter_mut().zip(&mut types).take(arity) {
            let placed = self.operand(*word, old)?;
            (*word, *ty) = (placed.new, placed.ty);
        }
        inst.ty = types::check(&inst, types, self.program).map_err(|flaw| invalid(old, flaw))?;
        // An address must come this way each time, to be noted as a reference.
        if arity <= 2 && !matches!(inst.op, Op::FuncAddress | Op::DataAddress) {
            self.precedents.add(Case {
                op: inst.op,
                operands: [types[0], types[1]],
                result: inst.ty,
            });
        }
        Ok(inst)
    }

    #[inline(always)]
    fn copy_inst(&mut self, old: InstId) -> Checked<()> {
        let inst = &self.draft.body.insts[old.index()];
        if matches!(inst.op, Op::Get | Op::Set) {
            return self.copy_access(old, inst);
        }
        match self.precedented(inst) {
            Some(inst) => _ = self.place(old, inst, self.draft.sites[old.index()]),
            None => self.copy_unusual(old)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn copy_unusual(&mut self, old: InstId) -> Checked<()> {
        let Some(arity) = self.draft.body.insts[old.index()].op.arity() else {
            return self.copy_call(old);
        };
        let inst = self.checked(old, arity)?;
        let new = self.place(old, inst, self.draft.sites[old.index()]);
        match inst.op {
            Op::FuncAddress | Op::DataAddress => self.note_reference(new),
            Op::Array => self.reserve(old, &inst),
            _ => Ok(()),
        }
    }

    /// A `get` becomes another name for its source, and a `set` for its operand. Only a `set` can
    /// fail the checks, but checking both is quicker than telling them apart.
    #[inline(always)]
    fn copy_access(&mut self, old: InstId, inst: &Inst) -> Checked<()> {
        let source = self.variables.sources[inst.words[1].index()];
        let value =
            *self.operand(select_unpredictable(inst.op == Op::Get, source, inst.words[0]), old)?;
        let wanted = self.draft.variables[inst.immediate() as usize].ty;
        if value.ty != wanted || wanted == Ty::Never {
            let wanted = super::fault::Wanted::Exactly(wanted);
            return Err(invalid(old, Flaw::Operand { index: 0, found: value.ty, wanted }));
        }
        self.placed[old.index()] = Placed { scope: self.scope, ..value };
        Ok(())
    }

    fn reserve(&mut self, old: InstId, array: &Inst) -> Checked<()> {
        let (size, align) =
            array.ty.pointee().map_or((0, 0), |element| (element.size(), element.align()));
        self.frame += u64::from(size) * u64::from(array.immediate()) + u64::from(align.max(16));
        if self.frame > Layout::MAX_SIZE {
            let message = "the arrays and slots of a function may take at most 1 GiB together";
            return Err(invalid(old, Flaw::Other(ErrorKind::Limit, message.to_owned())));
        }
        Ok(())
    }

    fn note_reference(&mut self, new: InstId) -> Checked<()> {
        self.out.references.push(new);
        match self.out.inst(new).func().and_then(|func| self.program.func(func).flaw()) {
            Some(report) => Err(Fault::Reported(report).into()),
            None => Ok(()),
        }
    }

    /// Adds `values` to the pool, checked against `wanted`.
    #[inline]
    fn pass(
        &mut self,
        user: InstId,
        to: Receiver,
        values: &[InstId],
        wanted: impl ExactSizeIterator<Item = Ty>,
    ) -> Checked<()> {
        if values.len() != wanted.len() {
            return Err(invalid(
                user,
                Flaw::ArgumentCount { to, found: values.len(), wanted: wanted.len() },
            ));
        }
        for (index, (&value, wanted)) in values.iter().zip(wanted).enumerate() {
            let &Placed { new, ty: found, .. } = self.operand(value, user)?;
            if found != wanted || found == Ty::Never {
                return Err(invalid(user, Flaw::Argument { to, index, value, found, wanted }));
            }
            self.out.body.pool.push(new);
        }
        Ok(())
    }

    /// The signature that a call's arguments and results follow.
    fn callee_signature<'a>(
        draft: &'a Draft,
        program: &'a Program,
        old: InstId,
    ) -> Checked<&'a Signature> {
        let inst = &draft.body.insts[old.index()];
        let index = inst.immediate() as usize;
        let (signature, flaw) = match inst.op {
            Op::Call => (&program.funcs[index].signature, None),
            Op::CallC => {
                (draft.body.c_signatures[index].operands(), draft.body.c_signatures[index].flaw())
            }
            _ => (&draft.body.signatures[index], draft.body.signatures[index].flaw()),
        };
        match flaw {
            Some(flaw) => Err(invalid(old, Flaw::Other(ErrorKind::BadSignature, flaw.to_owned()))),
            None => Ok(signature),
        }
    }

    fn copy_call(&mut self, old: InstId) -> Checked<()> {
        let draft = self.draft;
        let (inst, site) = (&draft.body.insts[old.index()], draft.sites[old.index()]);
        let signature = Self::callee_signature(draft, self.program, old)?;
        let operands = draft.body.operands(old);
        let pointers = usize::from(inst.op != Op::Call);
        let (pointer, args) = operands.split_at(pointers.min(operands.len()));
        let start = self.out.body.pool.len();
        self.pass(old, Receiver::Pointer, pointer, std::iter::repeat_n(Ty::Ptr, pointers))?;
        self.pass(old, Receiver::Callee, args, signature.params().iter().copied())?;
        let call =
            Inst::listing(inst.op, self.out.body.list_from(start)).with_immediate(inst.immediate());
        let call = self.place(old, Inst { flags: inst.flags, ..call }, site);
        if inst.op == Op::Call {
            self.note_reference(call)?;
        }
        let (results, wanted) = (draft.results(old), signature.results());
        if results.len() != wanted.len() {
            let message = format!(
                "the number of the call's results is {}, not {}",
                wanted.len(),
                results.len()
            );
            return Err(invalid(old, Flaw::Other(ErrorKind::ArgumentCount, message)));
        }
        for ((result, &ty), index) in results.zip(wanted).zip(0..) {
            self.place(result, Inst::new(Op::Result, ty, &[call]).with_immediate(index), site);
        }
        Ok(())
    }

    #[inline(never)]
    fn copy_terminator(&mut self, old: InstId) -> Checked<()> {
        let draft = self.draft;
        let op = draft.body.insts[old.index()].op;
        let inst = match op.arity() {
            None => {
                let (start, signature) = (self.out.body.pool.len(), self.signature);
                self.pass(
                    old,
                    Receiver::Return,
                    draft.body.operands(old),
                    signature.results().iter().copied(),
                )?;
                Inst::listing(op, self.out.body.list_from(start))
            }
            Some(arity) => {
                let inst = match self.precedented(&draft.body.insts[old.index()]) {
                    Some(inst) => inst,
                    None => self.checked(old, arity)?,
                };
                match op {
                    Op::Trap => inst,
                    Op::Switch => self.copy_switch(old, inst)?,
                    _ => {
                        let first = self.out.body.edges.len() as u32;
                        for (index, &edge) in draft.body.edges(old).iter().enumerate() {
                            let edge = self.copy_edge(old, index, edge)?;
                            self.out.body.edges.push(edge);
                        }
                        inst.with_immediate(first)
                    }
                }
            }
        };
        self.place(old, inst, draft.sites[old.index()]);
        Ok(())
    }

    #[inline(never)]
    fn copy_switch(&mut self, old: InstId, inst: Inst) -> Checked<Inst> {
        let table = &self.draft.body.switches[inst.immediate() as usize];
        let edges =
            table.edges.iter().enumerate().map(|(index, &edge)| self.copy_edge(old, index, edge));
        let edges = edges.collect::<Checked<_>>()?;
        let ty = self.out.ty(inst.words[0]);
        let mut cases: Vec<_> =
            table.cases.iter().map(|&(key, edge)| (ty.wrap(key), edge)).collect();
        cases.sort_unstable();
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = format!("the switch has case {} twice", ty.signed(pair[0].0));
            return Err(invalid(old, Flaw::Other(ErrorKind::DuplicateCase, message)));
        }
        self.out.body.switches.push(Switch { edges, cases });
        Ok(inst.with_immediate(self.out.body.switches.len() as u32 - 1))
    }

    #[inline]
    fn copy_edge(&mut self, user: InstId, index: usize, edge: Edge) -> Checked<Edge> {
        let (draft, start) = (self.draft, self.out.body.pool.len());
        if edge.target == BlockId::ENTRY {
            let message = "an edge leads to the entry block; start the loop in a block of its own";
            return Err(invalid(user, Flaw::Other(ErrorKind::TypeMismatch, message.to_owned())));
        }
        let wanted = draft.params(edge.target).iter().map(|&param| draft.ty(param));
        self.pass(user, Receiver::Block(edge.target), &draft.body.pool[edge.args.range()], wanted)?;
        for &merge in self.variables.merges_in(edge.target.0) {
            let source = self.variables.arg(merge, self.flow.successors.start(self.block) + index);
            self.out.body.pool.push(self.placed[source.index()].new);
        }
        let args: List = self.out.body.list_from(start);
        Ok(Edge { target: BlockId(self.new_blocks[edge.target.index()]), args })
    }

    fn finish(mut self) -> Function {
        self.out.first_raw =
            self.out.body.insts.iter().position(|inst| inst.op.is_raw()).map(InstId::new);
        self.out.sites = self.sites.finish();
        let names = &mut self.out.body.names;
        if names.is_empty() && self.draft.body.names.is_empty() {
            return self.out;
        }
        let kept = self
            .draft
            .body
            .names
            .iter()
            .rev()
            .map(|(old, name)| (self.placed[old.index()].new, name));
        // A value's own name goes before one that it would take from a variable.
        names.splice(
            ..0,
            kept.filter(|entry| entry.0 != InstId::NONE).map(|(new, name)| (new, name.clone())),
        );
        names.sort_by_key(|entry| entry.0);
        names.dedup_by_key(|entry| entry.0);
        self.out
    }
}
