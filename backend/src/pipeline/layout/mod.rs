//! The order of the blocks in the code: empty ones left out, unlikely ones last, and loops rotated so
//! that their test is at the bottom. Of the loops that overlap only small ones are rotated, so the
//! cost is linear.

mod early;

pub(crate) use early::Crossing;

use crate::repr::*;

/// The most blocks of a loop that is rotated although it holds another.
const MAX_OUTER_BLOCKS: usize = 48;
/// The most blocks of an unlikely arm that is moved out of its loop's way.
const MAX_ARM_BLOCKS: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    /// Where a jump to the block really goes.
    pub destination: BlockId,
    /// The index in the machine's `moves` of its first.
    pub first_move: u32,
    /// Whether an innermost loop starts with it.
    pub starts_loop: bool,
    /// Whether it runs before the prologue.
    pub is_early: bool,
    /// Whether it could, since nothing up to its end needs a frame.
    is_free: bool,
    /// Its place in the order before any loop is rotated, unless it is cold or left out.
    rank: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub order: Vec<BlockId>,
    pub blocks: Table<BlockId, Placement>,
    cold: Vec<BlockId>,
    /// The blocks that could be early, and what the edges of those that are do.
    early: Vec<BlockId>,
    crossings: Table<EdgeId, Crossing>,
    has_inner: Table<LoopId, bool>,
}

/// The blocks that follow `block` in its loop, if they are few and run only when a value equals one
/// constant. It mostly does not, and in a chain of such tests only one can hold.
fn unlikely_arm(Forms { flow, lir, .. }: &Forms, block: BlockId) -> Option<Span<BlockId>> {
    let (inside, Exit::Branch(test)) = (flow.loop_of(block)?.blocks, lir.blocks[block].exit) else {
        return None;
    };
    let (Op::Compare(cond), [value, constant, _]) = (lir[test].op, lir[test].args) else {
        return None;
    };
    let (equal, other) = match (cond, flow.exits(block)) {
        (Cond::Equal, [equal, other]) | (Cond::NotEqual, [other, equal]) => (equal.to, other.to),
        _ => return None,
    };
    let is_own = |it: &BlockId| {
        inside.contains(*it) && flow.blocks[*it].role == Role::Plain && flow.dominates(equal, *it)
    };
    let is_biased = lir.constant(constant).is_some_and(|it| it != 0) && lir[value].op != Op::And;
    let mut after =
        std::iter::successors(Some(equal), |it| Some(it.next())).take(MAX_ARM_BLOCKS + 1);
    (is_biased && equal == block.next()).then_some(())?;
    let end = after.find(|it| !is_own(it))?;
    (end == other && inside.contains(other)).then_some(Span { start: equal, end })
}

impl Layout {
    /// The function must keep the registers `saved` for its caller.
    pub fn compute(&mut self, forms: &Forms, saved: RegSet, uses_frame: impl Fn(Position) -> bool) {
        let Forms { flow, lir, .. } = forms;
        self.skip_empty_blocks(forms);
        self.find_early(forms, saved, uses_frame);
        self.order.clear();
        let mut unlikely = Span::default();
        for block in lir.reached_blocks() {
            // An early return makes way, so that the prologue can run into what follows it.
            let returns = |edge| self.crossing(flow, edge) == Crossing::Returns;
            let makes_way = unlikely.contains(block)
                || (self.blocks[block].is_early
                    && block != BlockId::FIRST
                    && flow.blocks[block].edges.iter().all(returns));
            if !makes_way && let Some(arm) = unlikely_arm(forms, block) {
                unlikely = arm;
            }
            let placement = &mut self.blocks[block];
            if placement.destination == block && (flow.blocks[block].is_cold || makes_way) {
                self.cold.push(block);
            } else if placement.destination == block {
                placement.rank = Some(self.order.len() as u32);
                self.order.push(block);
            }
        }
        self.order.append(&mut self.cold);
        self.has_inner.reset(flow.loops.len(), false);
        for inner in flow.loops.ids() {
            if let Some(has_inner) = self.has_inner.get_mut(flow.loops[inner].parent) {
                *has_inner = true;
            }
            if !self.has_inner[inner] || flow.loops[inner].blocks.len() <= MAX_OUTER_BLOCKS {
                self.rotate(flow, &flow.loops[inner], !self.has_inner[inner]);
            }
        }
    }

    fn skip_empty_blocks(&mut self, Forms { flow, lir, machine }: &Forms) {
        let blank = |destination| Placement { destination, ..Placement::default() };
        self.blocks.clear();
        self.blocks.extend(flow.blocks.ids().map(blank));
        let mut moves = &machine.moves[..];
        for block in flow.blocks.ids().rev() {
            let (span, info, later) = (machine.blocks[block], &flow.blocks[block], moves.len());
            while let [earlier @ .., (position, _)] = moves
                && *position >= span.start
            {
                moves = earlier;
            }
            self.blocks[block].first_move = moves.len() as u32;
            // A block that an edge leads back to stays, so that no chain of empty blocks is a cycle.
            let is_returned_to = info.is_reentered || info.role == Role::Header;
            let only_jumps = span.len() == 1 && matches!(lir.blocks[block].exit, Exit::Jump);
            let edge = info.edges.start;
            if only_jumps
                && !is_returned_to
                && moves.len() == later
                && machine.edges[edge].is_empty()
            {
                self.blocks[block].destination = self.blocks[flow.edges[edge].to].destination;
            }
        }
    }

    /// Moves a header that can leave the loop to the bottom, if the bottom only goes back to it.
    fn rotate(&mut self, flow: &Flow, inner: &Loop, is_innermost: bool) {
        let (header, placements) = (inner.blocks.start, &self.blocks[inner.blocks]);
        let last = placements.iter().rev().find_map(|placement| placement.rank);
        let (Some(first), Some(last)) = (placements[0].rank, last) else { return };
        let run = &mut self.order[first as usize..=last as usize];
        let targets = |block| flow.exits(block).iter().map(|edge| edge.to);
        let is_outside = |to: BlockId| to >= inner.blocks.end && !flow.blocks[to].is_cold;
        let leaves = |block| targets(block).any(is_outside);
        let bottom = run[run.len() - 1];
        let goes_back = targets(bottom).any(|to| self.blocks[to].destination == header);
        if leaves(header) && !leaves(bottom) && goes_back {
            run.rotate_left(1);
        }
        self.blocks[run[0]].starts_loop |= is_innermost;
    }
}
