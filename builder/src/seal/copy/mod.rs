//! Copies the reachable part of a draft into a dense function, checking each use on the way.
//!
//! Blocks are copied after their dominators, so a value that may be used has its new index by then.

mod calls;
mod order;
mod terminators;

use super::Flow;
use super::fault::{Fault, Flaw, Receiver};
use super::type_cache::{Case, TypeCache};
use super::types;
use super::variables::Variables;
use crate::draft::Draft;
use crate::error::ErrorKind;
use crate::graphs::{Subtree, reset};
use crate::ir::{
    BlockData, BlockId, Body, FuncId, Function, Inst, InstId, Layout, Op, Signature, Site,
    SitePacker, Sites, Ty,
};
use crate::program::Program;
use std::hint::select_unpredictable;

/// Keeps a frame within reach of 32-bit offsets. Only alignments above 16 can pass it.
const MAX_PADDED_ARRAYS: u64 = Layout::MAX_SIZE + 16 * super::MAX_INSTS as u64;

type Checked<T> = Result<T, Box<Fault>>;

/// What has become of a draft's value, `set` or merge. Until it is placed, its scope is empty.
#[derive(Clone, Copy, Debug)]
struct Placed {
    new: InstId,
    ty: Ty,
    scope: Subtree,
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    placed: Vec<Placed>,
    order: Vec<u32>,
    new_blocks: Vec<u32>,
    type_cache: TypeCache,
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
    order::choose_order(draft, flow, tables);
    let values = draft.body.insts.len() + variables.merges.len();
    let scope = Subtree::default();
    let unplaced = Placed { new: InstId::NONE, ty: Ty::Never, scope };
    reset(&mut tables.placed, values + 1, unplaced);
    tables.placed[values].scope = Subtree::ALL;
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
    let Tables { placed, order, new_blocks, type_cache, sites } = tables;
    sites.begin(insts);
    let mut copier = Copier {
        draft,
        program,
        signature,
        flow,
        variables,
        placed,
        nothing: values,
        type_cache,
        sites,
        new_blocks,
        out,
        block: 0,
        scope,
        arrays: 0,
        padding: 0,
    };
    for &block in order.iter() {
        copier.copy_block(block)?;
    }
    Ok(copier.finish())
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
    type_cache: &'a mut TypeCache,
    sites: &'a mut SitePacker,
    new_blocks: &'a [u32],
    out: Function,
    /// The draft's block that is being copied.
    block: u32,
    scope: Subtree,
    /// The bytes of the arrays so far, and the most that aligning them can add.
    arrays: u64,
    padding: u64,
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
        (self.block, self.scope) = (block, self.flow.tree.subtree(block).into());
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
            subtree: self.scope,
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

    /// The instruction with its fixed operands renumbered, if the type-check cache knows its case and they dominate it.
    #[inline(always)]
    fn cached(&self, inst: &Inst) -> Option<Inst> {
        let arity = inst.op.arity()?;
        let operand = |index: usize| {
            let (word, is_operand) = (inst.words[index], index < arity);
            let placed = &self.placed[select_unpredictable(is_operand, word.index(), self.nothing)];
            (placed, select_unpredictable(is_operand, placed.new, word))
        };
        let ((a, first), (b, second)) = (operand(0), operand(1));
        let case = Case { op: inst.op, operands: [a.ty, b.ty], result: inst.ty };
        (a.scope.holds(self.scope) && b.scope.holds(self.scope) && self.type_cache.allow(case))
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
            self.type_cache.add(Case {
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
        match self.cached(inst) {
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
        self.arrays += u64::from(size) * u64::from(array.immediate());
        self.padding += u64::from(align.max(16));
        let message = if self.arrays > Layout::MAX_SIZE {
            "the arrays and slots of a function may take at most 1 GiB together"
        } else if self.arrays + self.padding > MAX_PADDED_ARRAYS {
            "the arrays and slots of a function may take at most 1.25 GiB with their alignments"
        } else {
            return Ok(());
        };
        Err(invalid(old, Flaw::Other(ErrorKind::Limit, message.to_owned())))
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
