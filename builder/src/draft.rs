//! A function that is being built, parsed or edited. Nothing in it has been checked.
//!
//! Instructions lie in one array in the order they were made, and each block threads a list
//! through it. Parameters, call results and terminators are in no list: a block names its
//! parameters and its terminator, and a call's results take the indices just after it. So nothing
//! can come before a parameter, between a call and its results, or after a terminator.

use crate::error::Report;
use crate::ir::{BlockId, Body, Edge, Inst, InstId, List, Name, Op, Site, Ty};

#[derive(Clone, Debug)]
pub(crate) struct DraftBlock {
    pub params: List,
    pub first: InstId,
    pub last: InstId,
    /// `NONE` while the block is open.
    pub terminator: InstId,
    pub cold: bool,
    /// Whether it is an arm that the frontend never opened.
    pub unopened: bool,
    pub name: Option<Name>,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VarId(pub u32);

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub ty: Ty,
    pub name: Option<Name>,
    pub site: Site,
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
    /// One for each instruction.
    pub sites: Vec<Site>,
    /// For each instruction, the next in its block, or `NONE`.
    pub next: Vec<InstId>,
    /// The first is the entry.
    pub blocks: Vec<DraftBlock>,
    /// Each terminated block once, in the order that the sealed function should keep if it can.
    pub order: Vec<BlockId>,
    pub variables: Vec<Variable>,
    /// Those of one block are in the order in which they run.
    pub accesses: Vec<Access>,
    pub written: Written,
    /// The first mistake that was seen while building.
    pub mistake: Option<Box<Report>>,
}

impl Draft {
    pub fn clear(&mut self) {
        self.body.clear();
        self.sites.clear();
        self.next.clear();
        self.blocks.clear();
        self.order.clear();
        self.variables.clear();
        self.accesses.clear();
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

    /// Makes an instruction that is in no block's list.
    #[inline]
    pub fn unlisted(&mut self, inst: Inst, site: Site) -> InstId {
        self.next.push(InstId::NONE);
        self.sites.push(site);
        self.body.push(inst)
    }

    /// Makes an open block with no parameters.
    #[inline]
    pub fn block(&mut self, name: Option<Name>, site: Site) -> BlockId {
        self.blocks.push(DraftBlock {
            params: List::default(),
            first: InstId::NONE,
            last: InstId::NONE,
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
    #[inline]
    pub fn append(&mut self, block: BlockId, inst: Inst, site: Site) -> InstId {
        let id = self.unlisted(inst, site);
        self.link(block, id);
        id
    }

    /// Adds `id`, which has no next, to the end of the list of `block`.
    #[inline]
    pub fn link(&mut self, block: BlockId, id: InstId) {
        let block = &mut self.blocks[block.index()];
        match self.next.get_mut(block.last.index()) {
            Some(link) => *link = id,
            None => block.first = id,
        }
        block.last = id;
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

    /// Adds a `set` of `var` if there is a `value`, and otherwise a `get`.
    #[inline(always)]
    pub fn access(
        &mut self,
        block: BlockId,
        var: VarId,
        value: Option<InstId>,
        site: Site,
    ) -> InstId {
        let index = InstId::new(self.accesses.len());
        let inst = match value {
            Some(value) => Inst::new(Op::Set, Ty::Never, &[value, index]),
            None => Inst::new(Op::Get, self.variables[var.0 as usize].ty, &[InstId(0), index]),
        };
        let inst = self.append(block, inst.with_immediate(var.0), site);
        self.accesses.push(Access { var, inst, block, is_set: value.is_some() });
        inst
    }

    #[inline]
    pub fn terminate(&mut self, block: BlockId, inst: Inst, site: Site) -> InstId {
        let id = self.unlisted(inst, site);
        if std::mem::replace(&mut self.blocks[block.index()].terminator, id) == InstId::NONE {
            self.order.push(block);
        }
        id
    }

    /// Ends `block` with a `jump`, or with a `branch` if there is a condition.
    #[inline]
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
    #[inline]
    pub fn edges(&self, block: BlockId) -> &[Edge] {
        match self.blocks[block.index()].terminator {
            InstId::NONE => &[],
            terminator => self.body.edges(terminator),
        }
    }

    /// The listed instructions of `block`: not its parameters, call results or terminator.
    #[inline]
    pub fn listed(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        let some = |id: InstId| (id != InstId::NONE).then_some(id);
        std::iter::successors(some(self.blocks[block.index()].first), move |id| {
            some(self.next[id.index()])
        })
    }

    /// The results of a call. Any other instruction has none.
    #[inline]
    pub fn results(&self, call: InstId) -> impl ExactSizeIterator<Item = InstId> + use<> {
        self.body.results(call)
    }
}
