//! A function that is being built, parsed or edited. Nothing in it has been checked.
//!
//! Instructions lie in one array in the order they were made, and each block lists the runs of that
//! array that belong to it. Most blocks are one run. Parameters, call results and terminators are
//! in no list: a block names its parameters and its terminator, and a call's results take the
//! indices just after it. So nothing can come before a parameter, between a call and its results,
//! or after a terminator.

use crate::error::{ErrorKind, Report};
use crate::ir::{BlockId, Body, Edge, Inst, InstId, List, Name, Op, Site, SitePacker, Ty};
use std::ops::Range;

const NO_RUN: u32 = u32::MAX;
/// Keeps the roots of a frame to half a megabyte.
const MAX_ROOTS: usize = 1 << 16;

/// Consecutive instructions of one block, which has later ones elsewhere.
#[derive(Clone, Debug)]
struct Run {
    insts: Range<u32>,
    /// The index of the block's next closed run, or `NO_RUN`.
    next: u32,
}

/// The instructions that a block lists: a linked list of closed runs, and then one that can grow.
#[derive(Clone, Debug)]
pub(crate) struct Listed {
    first_closed: u32,
    last_closed: u32,
    /// It is empty only if the whole list is.
    open: Range<u32>,
}

impl Listed {
    pub const EMPTY: Listed = Listed { first_closed: NO_RUN, last_closed: NO_RUN, open: 0..0 };

    pub fn last(&self) -> Option<InstId> {
        self.open.clone().next_back().map(InstId)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct DraftBlock {
    pub params: List,
    pub listed: Listed,
    /// `NONE` while the block is open.
    pub terminator: InstId,
    pub cold: bool,
    /// Whether it is an arm that the frontend never opened.
    pub unopened: bool,
    pub name: Option<Name>,
    pub site: Site,
}

/// A variable of a draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VarId(pub(crate) u32);

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub ty: Ty,
    pub name: Option<Name>,
    pub site: Site,
    /// The place of `site` in its page, for the parameters that the variable becomes.
    pub site_place: u8,
    /// Its index in [`Draft::roots`], if it is a root. It then stays in the sealed function.
    pub root: Option<u32>,
}

/// A `get` or a `set`. The instruction's second word is its index in [`Draft::accesses`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub var: VarId,
    pub inst: InstId,
    pub block: BlockId,
    pub is_set: bool,
}

/// The number in the spelling of each value, block and variable of parsed text, so that an error
/// calls them what the text does. A draft that was built has none.
#[derive(Debug, Default)]
pub(crate) struct Written {
    pub values: Vec<u32>,
    pub blocks: Vec<u32>,
    pub variables: Vec<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub body: Body,
    pub sites: SitePacker,
    closed_runs: Vec<Run>,
    /// The first is the entry.
    pub blocks: Vec<DraftBlock>,
    /// Each terminated block once, in the order that the sealed function should keep if it can.
    pub order: Vec<BlockId>,
    pub variables: Vec<Variable>,
    pub roots: Vec<VarId>,
    /// Those of one block are in the order in which they run.
    pub accesses: Vec<Access>,
    pub written: Written,
    /// The arrays that stand in for what has no address, in order. None may be borrowed for a later trip.
    pub copies: Vec<InstId>,
    /// The first mistake that was seen while building.
    pub mistake: Option<Box<Report>>,
}

impl Draft {
    pub fn clear(&mut self) {
        self.body.clear();
        self.sites.restart();
        self.closed_runs.clear();
        self.blocks.clear();
        self.order.clear();
        self.variables.clear();
        self.roots.clear();
        self.accesses.clear();
        self.copies.clear();
        self.written = Written::default();
        self.mistake = None;
    }

    /// Keeps `report` for the seal, unless there was an earlier mistake.
    #[cold]
    pub fn record(&mut self, report: Report) {
        self.mistake.get_or_insert_with(|| Box::new(report));
    }

    #[inline]
    pub fn ty(&self, value: InstId) -> Ty {
        self.body.insts[value.index()].ty
    }

    pub fn site(&self, inst: InstId) -> Site {
        self.sites.of(inst, self.body.insts[inst.index()].site_place)
    }

    /// Puts `inst` where the instruction `id` is, at the same site.
    pub fn replace(&mut self, id: InstId, inst: Inst) {
        let old = &mut self.body.insts[id.index()];
        *old = Inst { site_place: old.site_place, ..inst };
    }

    #[inline]
    pub fn variable(&mut self, ty: Ty, name: Option<Name>, site: Site) -> VarId {
        let site_place = self.sites.place(InstId::new(self.body.insts.len()), site);
        self.variables.push(Variable { ty, name, site, site_place, root: None });
        VarId(self.variables.len() as u32 - 1)
    }

    /// Makes `var`, which has no accesses yet, the next root.
    pub fn make_root(&mut self, var: VarId) {
        let variable = &mut self.variables[var.0 as usize];
        variable.root = Some(self.roots.len() as u32);
        self.roots.push(var);
        let Variable { ty, site, .. } = *variable;
        let report = match ty {
            _ if self.roots.len() > MAX_ROOTS => {
                Report::new(ErrorKind::Limit, "a function may have at most 65,536 roots")
            }
            Ty::I64 | Ty::Ptr => return,
            _ => Report::new(
                ErrorKind::TypeMismatch,
                format!("a root is an `i64` or a `ptr`, not `{ty}`"),
            ),
        };
        self.record(report.note_site("declared", &self.body, site, None));
    }

    /// Makes an instruction that is in no block's list.
    #[inline(always)]
    pub fn unlisted(&mut self, inst: Inst, site: Site) -> InstId {
        let site_place = self.sites.place(InstId::new(self.body.insts.len()), site);
        self.body.push(Inst { site_place, ..inst })
    }

    /// Makes an open block with no parameters.
    #[inline]
    pub fn block(&mut self, name: Option<Name>, site: Site) -> BlockId {
        self.blocks.push(DraftBlock {
            params: List::default(),
            listed: Listed::EMPTY,
            terminator: InstId::NONE,
            cold: false,
            unopened: false,
            name,
            site,
        });
        BlockId::new(self.blocks.len() - 1)
    }

    /// Gives `block` new parameters, in place of any that it had.
    #[inline]
    pub fn set_params(&mut self, block: BlockId, types: impl IntoIterator<Item = Ty>) {
        let (start, site) = (self.body.pool.len(), self.blocks[block.index()].site);
        for ty in types {
            let param = self.unlisted(Inst::new(Op::Param, ty, &[]), site);
            self.body.pool.push(param);
        }
        self.blocks[block.index()].params = self.body.list_from(start);
    }

    #[inline]
    pub fn params(&self, block: BlockId) -> &[InstId] {
        &self.body.pool[self.blocks[block.index()].params.range()]
    }

    /// Adds an instruction to the end of `block`, before its terminator if it has one.
    #[inline(always)]
    pub fn append(&mut self, block: BlockId, inst: Inst, site: Site) -> InstId {
        let id = self.unlisted(inst, site);
        self.link(block, id);
        id
    }

    /// Adds `id` to the end of the list of `block`.
    #[inline(always)]
    pub fn link(&mut self, block: BlockId, id: InstId) {
        let open = &mut self.blocks[block.index()].listed.open;
        if open.end == id.0 {
            open.end += 1;
        } else {
            self.start_run(block, id);
        }
    }

    #[inline(never)]
    fn start_run(&mut self, block: BlockId, id: InstId) {
        let listed = &mut self.blocks[block.index()].listed;
        let insts = std::mem::replace(&mut listed.open, id.0..id.0 + 1);
        if insts.is_empty() {
            return;
        }
        let index = self.closed_runs.len() as u32;
        match std::mem::replace(&mut listed.last_closed, index) {
            NO_RUN => listed.first_closed = index,
            last => self.closed_runs[last as usize].next = index,
        }
        self.closed_runs.push(Run { insts, next: NO_RUN });
    }

    /// Adds a call, and after it one result for each of `results`.
    #[inline]
    pub fn append_call(
        &mut self,
        block: BlockId,
        call: Inst,
        results: &[Ty],
        site: Site,
    ) -> InstId {
        let call = self.append(block, call, site);
        for (index, &ty) in results.iter().enumerate() {
            self.unlisted(Inst::new(Op::Result, ty, &[call]).with_immediate(index as u32), site);
        }
        call
    }

    /// The `results` that `end`, which is a `return` or a tail call, would give its function's caller.
    /// For a tail call it adds an ordinary call to `block`.
    pub fn returned_by(&mut self, block: BlockId, end: Inst, results: &[Ty], site: Site) -> List {
        if end.op == Op::Return {
            return end.list();
        }
        let call =
            self.append_call(block, Inst { op: end.op.as_plain_call(), ..end }, results, site);
        self.body.list_of(self.results(call))
    }

    /// Adds a `set` of `var` if there is a `value`, and otherwise a `get`. A root has operations of
    /// its own for both.
    #[inline(always)]
    pub fn access(
        &mut self,
        block: BlockId,
        var: VarId,
        value: Option<InstId>,
        site: Site,
    ) -> InstId {
        if let Some(root) = self.variables[var.0 as usize].root {
            return self.access_root(block, root, value, site);
        }
        let index = InstId::new(self.accesses.len());
        let inst = match value {
            Some(value) => Inst::new(Op::Set, Ty::Never, &[value, index]),
            None => Inst::new(Op::Get, self.variables[var.0 as usize].ty, &[InstId(0), index]),
        };
        let inst = self.append(block, inst.with_immediate(var.0), site);
        self.accesses.push(Access { var, inst, block, is_set: value.is_some() });
        inst
    }

    #[inline(never)]
    pub fn access_root(
        &mut self,
        block: BlockId,
        root: u32,
        value: Option<InstId>,
        site: Site,
    ) -> InstId {
        let inst = match value {
            Some(value) => Inst::new(Op::SetRoot, Ty::Never, &[value]),
            None => Inst::new(Op::GetRoot, self.root(root).ty, &[]),
        };
        self.append(block, inst.with_immediate(root), site)
    }

    pub fn root(&self, root: u32) -> &Variable {
        &self.variables[self.roots[root as usize].0 as usize]
    }

    #[inline(always)]
    pub fn terminate(&mut self, block: BlockId, inst: Inst, site: Site) -> InstId {
        let id = self.unlisted(inst, site);
        if std::mem::replace(&mut self.blocks[block.index()].terminator, id) == InstId::NONE {
            self.order.push(block);
        }
        id
    }

    /// Ends `block` with a `jump`, or with a `branch` if there is a condition.
    #[inline(always)]
    pub fn terminate_with(
        &mut self,
        block: BlockId,
        on: Option<InstId>,
        edges: &[Edge],
        site: Site,
    ) {
        let inst = match on {
            Some(on) => Inst::new(Op::Branch, Ty::Never, &[on]),
            None => Inst::new(Op::Jump, Ty::Never, &[]),
        };
        self.terminate(block, inst.with_immediate(self.body.edges.len() as u32), site);
        self.body.edges.extend_from_slice(edges);
    }

    /// Makes a `jump` that ends no block yet.
    pub fn jump(&mut self, edge: Edge, site: Site) -> InstId {
        let inst = Inst::new(Op::Jump, Ty::Never, &[]).with_immediate(self.body.edges.len() as u32);
        self.body.edges.push(edge);
        self.unlisted(inst, site)
    }

    /// The ways out of `block`. An open block has none.
    #[inline(always)]
    pub fn edges(&self, block: BlockId) -> &[Edge] {
        match self.blocks[block.index()].terminator {
            InstId::NONE => &[],
            terminator => self.body.edges(terminator),
        }
    }

    /// The listed instructions of `block`: not its parameters, call results or terminator.
    #[inline]
    pub fn listed(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.runs(block).flatten().map(InstId)
    }

    /// The [`listed`](Self::listed) instructions, as ranges of indices.
    #[inline]
    pub fn runs(&self, block: BlockId) -> impl Iterator<Item = Range<u32>> {
        let listed = &self.blocks[block.index()].listed;
        let (mut next, mut open) = (listed.first_closed, Some(listed.open.clone()));
        std::iter::from_fn(move || {
            let Some(run) = self.closed_runs.get(next as usize) else { return open.take() };
            next = run.next;
            Some(run.insts.clone())
        })
    }

    /// The results of a call. Any other instruction has none.
    #[inline]
    pub fn results(&self, call: InstId) -> impl ExactSizeIterator<Item = InstId> + use<> {
        self.body.results(call)
    }
}
