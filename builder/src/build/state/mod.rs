//! The builder's untyped half: a draft, and what is known about it while it grows.
//!
//! None of this is generic, so users' crates compile only thin wrappers around it.

mod edges;
mod literals;
mod number;
mod variables;

pub(crate) use number::Number;

use super::groups::Group;
use crate::draft::Draft;
use crate::error::{ErrorKind, Report};
use crate::ir::{BlockData, BlockId, Inst, InstId, Site, Ty};
use crate::module::Module;
use crate::types::Raw;
use std::cell::RefCell;
use std::collections::HashMap;
use std::panic;

/// The label of the function's own exit. A jump to it is a `return`.
pub(crate) const RETURN: BlockId = BlockId(u32::MAX);

/// What all the blocks of one function share.
#[derive(Debug)]
pub(crate) struct Context<'m> {
    pub module: &'m Module,
    /// Boxed, because it is passed on from one function to the next.
    pub state: Box<RefCell<State>>,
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
    /// The first block of the extended basic block that this one continues. `jump_if` and
    /// `try_call` split a block, but a variable's last known value stays valid along the chain.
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
    known: Vec<(BlockId, Raw)>,
    literals: Vec<Number>,
    pub groups: Vec<Group>,
    /// The Rust call that instructions report in place of their own.
    pub pinned: Option<&'static panic::Location<'static>>,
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
        self.groups.clear();
        self.pinned = None;
        self.undecided.clear();
    }

    #[inline]
    #[track_caller]
    pub fn site(&self) -> Site {
        Site { caller: self.pinned.or(Some(panic::Location::caller())), position: self.position }
    }

    #[cold]
    #[track_caller]
    pub fn mistake(&mut self, kind: ErrorKind, message: String, help: &str) {
        self.record_here("at", Report::new(kind, message).help(help));
    }

    /// Records a mistake at the place that an instruction would report.
    #[cold]
    #[track_caller]
    pub fn record_here(&mut self, role: &'static str, report: Report) {
        let report = report.note_site(role, &self.draft.body, self.site(), None);
        self.draft.record(report);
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

    #[inline(always)]
    #[track_caller]
    pub fn append(&mut self, block: BlockId, inst: Inst) -> Raw {
        Raw { id: self.draft.append(block, inst, self.site()), ty: inst.ty }
    }

    #[inline]
    #[track_caller]
    pub fn terminate(&mut self, block: BlockId, terminator: Inst) -> InstId {
        self.draft.terminate(block, terminator, self.site())
    }
}
