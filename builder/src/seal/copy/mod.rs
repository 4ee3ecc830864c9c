//! Copies the reachable part of a draft into a dense function, checking each use on the way.
//!
//! Blocks are copied after their dominators, so a value that may be used has its new index by then.

mod calls;
mod handlers;
mod order;
mod sites;
mod terminators;
mod usual;

use super::Flow;
use super::dangling::{self, Dangling};
use super::fault::{Fault, Flaw, Receiver};
use super::type_cache::{Case, TypeCache};
use super::types;
use super::variables::Variables;
use crate::draft::Draft;
use crate::error::ErrorKind;
use crate::graphs::{Subtree, reset};
use crate::ir::{
    BlockData, BlockId, Body, Edge, FuncId, Function, Inst, InstId, Layout, List, Name, Op,
    Signature, Switch, Ty,
};
use crate::program::Program;
use std::mem::take;
use std::sync::Arc;

/// Keeps a frame within reach of 32-bit offsets. Only alignments above 16 can pass it.
const MAX_PADDED_ARRAYS: u64 = Layout::MAX_SIZE + 16 * super::MAX_INSTS as u64;

type Checked<T> = Result<T, Box<Fault>>;

/// The sealed value for a draft's value, `set` or merge, and the blocks that may use it. Until it
/// has been copied, no block may.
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
    /// The function's lists grow here, and it gets copies of their exact size.
    pool: Vec<InstId>,
    references: Vec<InstId>,
}

impl Tables {
    /// Each instruction of `draft`, which was copied last, with what it became.
    pub fn placements(&self, draft: &Draft) -> impl Iterator<Item = (InstId, InstId)> {
        let all = draft.body.insts.iter().zip(&self.placed).zip(0..);
        let kept = all.filter(|((inst, placed), _)| {
            placed.new != InstId::NONE && !matches!(inst.op, Op::Get | Op::Set)
        });
        kept.map(|((_, placed), old)| (InstId(old), placed.new))
    }
}

pub(super) fn copy(
    draft: &Draft,
    program: &Program,
    func: FuncId,
    flow: &Flow,
    variables: &Variables,
    tables: &mut Tables,
) -> Checked<Arc<Function>> {
    order::choose_order(draft, flow, tables);
    let values = draft.body.insts.len() + variables.merges.len();
    let scope = Subtree::default();
    let unplaced = Placed { new: InstId::NONE, ty: Ty::Never, scope };
    reset(&mut tables.placed, values + 1, unplaced);
    tables.placed[values].scope = Subtree::ALL;
    let Tables { placed, order, new_blocks, type_cache, pool, references } = tables;
    pool.clear();
    references.clear();
    let mut copier = Copier {
        draft,
        program,
        signature: &program.func(func).signature,
        flow,
        variables,
        placed,
        type_cache,
        new_blocks,
        insts: Vec::with_capacity(values - draft.accesses.len()),
        edges: Vec::with_capacity(draft.body.edges.len()),
        switches: Vec::with_capacity(draft.body.switches.len()),
        blocks: Vec::with_capacity(order.len()),
        names: Vec::new(),
        pool,
        references,
        block: 0,
        scope,
        arrays: 0,
        padding: 0,
        tail_calls_lend: false,
    };
    for &block in order.iter() {
        copier.copy_block(block)?;
    }
    let function = copier.finish();
    if copier.tail_calls_lend
        && function.has_arrays
        && let Some(Dangling { call, index, array }) = dangling::find(&function)
    {
        let old = |new| tables.placements(draft).find(|pair| pair.1 == new).map(|pair| pair.0);
        let (call, array) = old(call).zip(old(array)).expect("both were copied from the draft");
        return Err(invalid(call, Flaw::Dangling { index, array }));
    }
    if !draft.copies.is_empty() {
        let is_copy =
            |old: InstId| draft.copies.binary_search_by_key(&old.0, |copy| copy.0).is_ok();
        let copies = Vec::from_iter(tables.placements(draft).filter(|pair| is_copy(pair.0)));
        let kept = dangling::kept_copy(&function, copies.iter().map(|pair| pair.1).collect());
        if let Some(&(old, _)) = copies.iter().find(|pair| Some(pair.1) == kept) {
            return Err(invalid(old, Flaw::KeptCopy));
        }
    }
    Ok(function)
}

struct Copier<'a> {
    draft: &'a Draft,
    program: &'a Program,
    signature: &'a Signature,
    flow: &'a Flow,
    variables: &'a Variables,
    /// The last entry stands for an operand that an operation does not have.
    placed: &'a mut [Placed],
    type_cache: &'a mut TypeCache,
    new_blocks: &'a [u32],

    // The parts of the sealed function.
    insts: Vec<Inst>,
    edges: Vec<Edge>,
    switches: Vec<Switch>,
    blocks: Vec<BlockData>,
    names: Vec<(InstId, Name)>,
    pool: &'a mut Vec<InstId>,
    references: &'a mut Vec<InstId>,

    /// The draft's block that is being copied.
    block: u32,
    scope: Subtree,
    /// The bytes of the arrays so far, and the most that aligning them can add.
    arrays: u64,
    padding: u64,
    /// Whether a tail call passes a reference or a slice.
    tail_calls_lend: bool,
}

#[cold]
fn invalid(user: InstId, flaw: Flaw) -> Box<Fault> {
    Fault::Invalid { user, flaw }.into()
}

#[cold]
fn not_dominated(value: InstId, user: InstId) -> Box<Fault> {
    Fault::NotDominated { value, user }.into()
}

/// Whether a value of type `found` may stand where `wanted` is needed. A `never` may stand nowhere.
#[inline(always)]
fn fits(found: &Ty, wanted: &Ty) -> bool {
    found.kind() == wanted.kind() && (found.is_scalar() || found == wanted && *found != Ty::Never)
}

impl Copier<'_> {
    #[inline(always)]
    fn copy_block(&mut self, block: u32) -> Checked<()> {
        let (draft, id) = (self.draft, BlockId(block));
        (self.block, self.scope) = (block, self.flow.tree.subtree(block).into());
        let start = self.insts.len() as u32;
        for &param in draft.params(id) {
            self.param(param, draft.ty(param), draft.body.insts[param.index()].site_place, start);
        }
        for &merge in self.variables.merges_in(block) {
            let variable = &draft.variables[self.variables.merges[merge as usize].var.0 as usize];
            let source = InstId::new(draft.body.insts.len() + merge as usize);
            let new = self.param(source, variable.ty, variable.site_place, start);
            if let Some(name) = &variable.name {
                self.names.push((new, name.clone()));
            }
        }
        let params = self.insts.len() as u32 - start;
        for mut run in draft.runs(id) {
            while !run.is_empty()
                && let Some(unusual) = self.copy_usual(run.clone())
            {
                self.copy_unusual(unusual)?;
                run.start = unusual.0 + 1;
            }
        }
        let data = &draft.blocks[id.index()];
        self.copy_terminator(data.terminator)?;
        self.blocks.push(BlockData {
            insts: start..self.insts.len() as u32,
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

    #[inline(always)]
    fn param(&mut self, old: InstId, ty: Ty, site_place: u8, block_start: u32) -> InstId {
        let index = self.insts.len() as u32 - block_start;
        self.place(old, Inst::new(Op::Param, ty, &[]).with_immediate(index), site_place)
    }

    #[inline(always)]
    fn place(&mut self, old: InstId, inst: Inst, site_place: u8) -> InstId {
        let new = InstId::new(self.insts.len());
        self.insts.push(Inst { site_place, ..inst });
        self.placed[old.index()] = Placed { new, ty: inst.ty, scope: self.scope };
        new
    }

    /// What `value` has become, if `user` may use it.
    #[inline(always)]
    fn operand(&self, value: InstId, user: InstId) -> Checked<&Placed> {
        let placed = &self.placed[value.index()];
        if placed.scope.holds(self.scope) { Ok(placed) } else { Err(not_dominated(value, user)) }
    }

    /// The instruction with its fixed operands renumbered and its type checked.
    #[inline(never)]
    fn checked(&mut self, old: InstId, arity: usize) -> Checked<Inst> {
        let mut inst = self.draft.body.insts[old.index()];
        let mut types = [Ty::Never; 3];
        for (word, ty) in inst.words.iter_mut().zip(&mut types).take(arity) {
            let placed = self.operand(*word, old)?;
            (*word, *ty) = (placed.new, placed.ty);
        }
        if let Some(root) = inst.root() {
            // The cache cannot tell one root from another.
            let root = self.draft.roots.get(root as usize).map(|_| self.draft.root(root).ty);
            return types::check_root(&inst, types, root)
                .map(|()| inst)
                .map_err(|flaw| invalid(old, flaw));
        }
        inst.ty = types::check(&inst, types, self.program).map_err(|flaw| invalid(old, flaw))?;
        // An address must come this way each time, to be noted as a reference, and a fence for its
        // ordering to be checked.
        if arity <= 2 && !matches!(inst.op, Op::FuncAddress | Op::DataAddress | Op::Fence) {
            self.type_cache.add(Case {
                op: inst.op,
                operands: [&types[0], &types[1]],
                result: &inst.ty,
            });
        }
        Ok(inst)
    }

    /// Copies an instruction that [`copy_usual`](Self::copy_usual) stopped at, or finds its fault.
    #[inline(never)]
    fn copy_unusual(&mut self, old: InstId) -> Checked<()> {
        let op = self.draft.body.insts[old.index()].op;
        if matches!(op, Op::Get | Op::Set) {
            return Err(self.access_fault(old));
        } else if op == Op::WriteVariant {
            return self.copy_write_variant(old);
        }
        let Some(arity) = op.arity() else { return self.copy_call(old) };
        let inst = self.checked(old, arity)?;
        let new = self.place(old, inst, inst.site_place);
        match inst.op {
            Op::FuncAddress | Op::DataAddress => self.note_reference(new),
            Op::Array => self.reserve(old, &inst),
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn copy_write_variant(&mut self, old: InstId) -> Checked<()> {
        let (body, start, mut types) = (&self.draft.body, self.pool.len(), Vec::new());
        for &operand in body.operands(old) {
            let &Placed { new, ty, .. } = self.operand(operand, old)?;
            self.pool.push(new);
            types.push(ty);
        }
        let inst = &body.insts[old.index()];
        types::check_write_variant(inst, &types).map_err(|flaw| invalid(old, flaw))?;
        let copy = Inst::listing(inst.op, self.list_from(start)).with_immediate(inst.immediate());
        self.place(old, copy, inst.site_place);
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
        self.references.push(new);
        match self.insts[new.index()].func().and_then(|func| self.program.func(func).flaw()) {
            Some(report) => Err(Fault::Reported(report).into()),
            None => Ok(()),
        }
    }

    /// Adds `values` to the pool, checked against `wanted`.
    #[inline(always)]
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
            if !fits(&found, &wanted) {
                return Err(invalid(user, Flaw::Argument { to, index, value, found, wanted }));
            }
            self.pool.push(new);
        }
        Ok(())
    }

    /// The part of the pool from `start` on.
    #[inline]
    fn list_from(&self, start: usize) -> List {
        List::from(start..self.pool.len())
    }

    fn finish(&mut self) -> Arc<Function> {
        if !self.names.is_empty() || !self.draft.body.names.is_empty() {
            self.gather_names();
        }
        let sites = self.pack_sites();
        // These have room to spare only if some code was dropped.
        self.insts.shrink_to_fit();
        self.edges.shrink_to_fit();
        let Body { wide, signatures, c_signatures, positions, .. } = &self.draft.body;
        Arc::new(Function {
            signature: self.signature.clone(),
            first_raw: self.insts.iter().position(|inst| inst.op.is_raw()).map(InstId::new),
            body: Body {
                insts: take(&mut self.insts),
                pool: self.pool.clone(),
                edges: take(&mut self.edges),
                switches: take(&mut self.switches),
                wide: wide.clone(),
                signatures: signatures.clone(),
                c_signatures: c_signatures.clone(),
                positions: positions.clone(),
                names: take(&mut self.names),
            },
            sites,
            blocks: take(&mut self.blocks),
            has_arrays: self.padding > 0,
            roots: (0..self.draft.roots.len() as u32)
                .map(|at| self.draft.root(at).clone())
                .collect(),
            references: self.references.clone(),
        })
    }

    /// Adds the names of the draft's values to those of the parameters that variables became.
    fn gather_names(&mut self) {
        let names = &mut self.names;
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
    }
}
