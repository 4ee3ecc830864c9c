//! Inserting code. The builder fills fresh blocks, which are then spliced into the list.
//!
//! Each insertion starts a chain of its own, so a variable that an earlier one read is read again.
//! The cost is in proportion to what is inserted.

use super::editor::Editor;
use super::handles::{At, BlockRef, EdgeId};
use super::layout::Region;
use super::uses::slots;
use crate::build::{Block, RETURN, State};
use crate::draft::Draft;
use crate::error::Error;
use crate::ir::{BlockId, Edge, InstId, List};
use crate::types::{Label, Row};

impl<'f> Editor<'f> {
    /// Inserts code at a place. `fill` emits it through a [`Block`], and its result is returned.
    /// The new code may have any control flow, and the code that followed the place runs after it.
    ///
    /// The block is only lent, so `fill` cannot end it and lose what follows:
    ///
    /// ```compile_fail,E0507
    /// # use idom_builder::{Error, Func, Module, TrapKind, edit::At};
    /// # fn misuse(module: &Module, f: Func) -> Result<(), Error> {
    /// module.edit(f, |e| e.at(At::Start(e.entry()), |b| b.trap(TrapKind::Unreachable)))
    /// # }
    /// ```
    ///
    /// To leave on purpose, use [`Block::jump_if`] or [`Block::take`].
    ///
    /// # Errors
    /// If `at` is no place for code, or the new code uses a value that was erased.
    #[track_caller]
    pub fn at<R>(
        &mut self,
        at: At<'f>,
        fill: impl FnOnce(&mut Block<'f, 'f>) -> R,
    ) -> Result<R, Error> {
        let place = self.open_place(at)?;
        let (mut block, first) = self.begin();
        let head = block.id;
        let outcome = fill(&mut block);
        if let Some(erased) = self.erased_operand(first) {
            self.live(erased)?;
        }
        self.splice(place, head, block.id);
        Ok(outcome)
    }

    /// The label of a block, for inserted code to jump to.
    pub fn label(&self, block: BlockRef<'f>) -> Label<'f, 'f, Row> {
        Label::new(block.0)
    }

    /// The label that returns from the function.
    pub fn return_label(&self) -> Label<'f, 'f, Row> {
        Label::new(RETURN)
    }

    /// A fresh block, and the number that its first instruction will have.
    #[track_caller]
    fn begin(&self) -> (Block<'f, 'f>, InstId) {
        let mut state = self.state();
        state.position = 0;
        state.staged.clear();
        state.draft.order.clear();
        let first = InstId::new(state.draft.body.insts.len());
        let head = state.block("", true);
        // An earlier insertion may have used the same block number. The chain gets a number that no
        // block has, so that no variable's value is remembered from that insertion.
        state.info[head.index()].chain = BlockId(RETURN.0 - 1 - first.0);
        (Block::new(self.context, head), first)
    }

    /// Puts the blocks from `head` on into the list after `last`. The block `exit` is open, and
    /// goes on with what followed there.
    fn splice(&mut self, mut last: InstId, head: BlockId, exit: BlockId) {
        let blocks = in_order(&self.state().draft, head, exit);
        let outer = self.layout.region(last);
        let State { draft, info, .. } = &mut *self.state();
        // The first new block is merged into the block at the insertion point, unless it is cold or
        // has a name, which merging would lose.
        let data = &draft.blocks[head.index()];
        let is_marked = data.cold || data.name.is_some();
        if is_marked {
            let jump = draft.jump(Edge { target: head, args: List::default() }, data.site);
            last = self.layout.insert(draft, last, jump, outer);
        }
        let mut marker = last;
        for block in blocks {
            let terminator = draft.blocks[block.index()].terminator;
            let is_inner = block != head && block != exit;
            let region = Region { owner: if is_inner { block } else { outer.owner }, ..outer };
            if block != head || is_marked {
                marker = self.layout.start_block(draft, last, block, region);
                last = marker;
            }
            for inst in draft.listed(block).chain(Some(terminator).filter(|&t| t != InstId::NONE)) {
                last = self.layout.insert(draft, last, inst, region);
            }
        }
        self.dominance.note_insertion(&self.layout, draft, [head, exit, outer.owner], marker);
        // Most insertions are straight code, and would each leave an empty block for the seal.
        if draft.blocks.len() == head.index() + 1 && !is_marked {
            draft.blocks.pop();
            info.pop();
        }
    }

    /// An erased value that the instructions from `first` on use.
    fn erased_operand(&self, first: InstId) -> Option<InstId> {
        let body = &self.state().draft.body;
        let new = (first.index()..body.insts.len()).map(InstId::new);
        let mut operands = new.flat_map(|user| slots(body, user)).map(|(_, value)| value);
        operands.find(|&value| value < first && self.layout.anchor(value).is_none())
    }

    /// As [`place`](Self::place), but an edge first gets a block of its own.
    #[track_caller]
    pub(super) fn open_place(&mut self, at: At<'f>) -> Result<InstId, Error> {
        if let At::Edge(edge) = at
            && !self.detours.contains_key(&edge.0)
            && !self.is_of_try_call(edge.0)
        {
            self.detour(edge.0);
        }
        self.place(at)
    }

    #[track_caller]
    fn detour(&mut self, edge: EdgeId) {
        let mut state = self.state();
        let block = state.block("", true);
        let draft = &mut state.draft;
        let entering = Edge { target: block, args: List::default() };
        let leaving = std::mem::replace(edge.get_mut(&mut draft.body), entering);
        let site = draft.site(edge.terminator);
        let jump = draft.jump(leaving, site);
        let source = self.layout.region(edge.terminator);
        let region = Region { owner: block, ..source };
        let marker = self.layout.start_block(draft, edge.terminator, block, region);
        self.layout.insert(draft, marker, jump, region);
        let onward = EdgeId { terminator: jump, index: 0 };
        self.dominance.note_detour(&self.layout, draft, edge, onward);
        self.detours.insert(edge, jump);
        self.detoured.insert(jump, edge);
    }
}

/// The blocks from `head` on as they were written, `head` first and `exit` last. Those that were
/// left open are kept, for the seal to report.
fn in_order(draft: &Draft, head: BlockId, exit: BlockId) -> Vec<BlockId> {
    let all = (head.index()..draft.blocks.len()).map(BlockId::new);
    let open = all.filter(|block| draft.blocks[block.index()].terminator == InstId::NONE);
    let inner = draft.order.iter().copied().chain(open).filter(|&at| at != head && at != exit);
    [head].into_iter().chain(inner).chain((exit != head).then_some(exit)).collect()
}
