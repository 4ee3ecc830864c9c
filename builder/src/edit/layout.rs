//! Where each instruction of an edit stands: one list of markers, instructions and terminators.
//!
//! A block's marker is a `param` that belongs to no block, with the block as its immediate. Real
//! parameters and call results are not in the list. They stand where their marker or call does.

use super::order::Order;
use crate::build::KEPT_INSTS;
use crate::draft::Draft;
use crate::graphs::reset;
use crate::ir::{BlockId, Function, Inst, InstId, Op, Ty};
use std::cell::Cell;

/// The blocks that a member of the list counts as part of.
#[derive(Clone, Copy, Debug)]
pub(super) struct Region {
    /// For dominance: its block when that was last computed, or else the inserted one that holds it.
    pub owner: BlockId,
    /// For the user: the original block.
    pub home: BlockId,
}

#[derive(Clone, Copy, Debug)]
struct Spot {
    /// The member of the list that it stands at, which may be itself. `NONE` once it is erased.
    anchor: InstId,
    region: Region,
}

const NOWHERE: Spot =
    Spot { anchor: InstId::NONE, region: Region { owner: BlockId::ENTRY, home: BlockId::ENTRY } };

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// The original blocks' markers are numbered on from its first member.
    pub order: Order,
    spots: Vec<Spot>,
}

thread_local! {
    /// Fresh pages for a large function's tables would cost more than the edit itself.
    static SPARE: Cell<Option<Layout>> = const { Cell::new(None) };
}

/// The block that `member` starts, if it is a marker.
pub(super) fn marked_block(draft: &Draft, member: InstId) -> Option<BlockId> {
    let inst = &draft.body.insts[member.index()];
    (inst.op == Op::Param).then(|| BlockId(inst.immediate()))
}

impl Layout {
    /// Lays out `function`, whose instructions and blocks `draft` has under the same numbers.
    pub fn new(function: &Function, draft: &mut Draft) -> Layout {
        let first_marker = InstId::new(function.inst_count());
        let mut layout = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        layout.order.restart(first_marker);
        reset(&mut layout.spots, function.inst_count() + function.blocks().len(), NOWHERE);
        let mut last = first_marker;
        for block in function.blocks() {
            let region = Region { owner: block, home: block };
            last = layout.start_block(draft, last, block, region);
            for inst in function.insts(block).filter(|&inst| function.inst(inst).op != Op::Result) {
                last = layout.insert(draft, last, inst, region);
            }
        }
        layout
    }

    /// Leaves the tables for this thread's next edit, unless they are huge or the thread is ending.
    pub fn recycle(self) {
        if self.spots.len() <= KEPT_INSTS {
            let _ = SPARE.try_with(|spare| spare.set(Some(self)));
        }
    }

    /// The marker of an original block.
    pub fn marker(&self, block: BlockId) -> InstId {
        InstId(self.order.first().0 + block.0)
    }

    /// The member of the list that `inst` stands at, unless it is erased.
    pub fn anchor(&self, inst: InstId) -> Option<InstId> {
        self.spots.get(inst.index()).map(|spot| spot.anchor).filter(|&at| at != InstId::NONE)
    }

    pub fn region(&self, member: InstId) -> Region {
        self.spots[member.index()].region
    }

    /// Puts `inst` into the list after `prev`, and gives it back.
    pub fn insert(&mut self, draft: &Draft, prev: InstId, inst: InstId, region: Region) -> InstId {
        self.order.insert_after(prev, inst);
        *self.spot(inst) = Spot { anchor: inst, region };
        draft.results(inst).for_each(|result| self.attach(result, inst));
        inst
    }

    /// Puts a new marker for `block` into the list after `prev`, and gives it.
    pub fn start_block(
        &mut self,
        draft: &mut Draft,
        prev: InstId,
        block: BlockId,
        region: Region,
    ) -> InstId {
        let marker = Inst::new(Op::Param, Ty::Never, &[]).with_immediate(block.0);
        let marker = draft.unlisted(marker, draft.blocks[block.index()].site);
        if marker != self.order.first() {
            self.order.insert_after(prev, marker);
        }
        *self.spot(marker) = Spot { anchor: marker, region };
        draft.params(block).iter().for_each(|&param| self.attach(param, marker));
        marker
    }

    /// Makes a parameter stand at its marker, or a result at its call.
    pub fn attach(&mut self, value: InstId, anchor: InstId) {
        self.spot(value).anchor = anchor;
    }

    pub fn erase(&mut self, inst: InstId) {
        if std::mem::replace(self.spot(inst), NOWHERE).anchor == inst {
            self.order.remove(inst);
        }
    }

    /// Makes each member's owner the block that holds it now, and shows `visit` both.
    pub fn settle_owners(&mut self, draft: &Draft, mut visit: impl FnMut(BlockId, InstId)) {
        let mut block = BlockId::ENTRY;
        for member in self.order.iter() {
            block = marked_block(draft, member).unwrap_or(block);
            self.spots[member.index()].region.owner = block;
            visit(block, member);
        }
    }

    fn spot(&mut self, inst: InstId) -> &mut Spot {
        if self.spots.len() <= inst.index() {
            self.spots.resize(inst.index() + 1, NOWHERE);
        }
        &mut self.spots[inst.index()]
    }
}
