//! The variables whose iterated frontier is much larger than the set of their writes.
//!
//! Most of such a frontier may be of no use, as when each block of one chain branches to a
//! different block of a second chain. Two facts bound what is needed. No parameter lies above the
//! closest write that dominates a read, and none lies where the variable is dead. The frontier
//! below those writes and the blocks where the variable is live are searched in turn, each time for
//! longer, so a variable costs a small multiple of whichever is smaller.

use super::{Fault, UNMARKED, Variables};
use crate::draft::Draft;
use crate::graphs::{Dominators, frontier_within};
use crate::ir::InstId;
use crate::seal::Flow;

/// How much longer each turn of the two searches is than the last.
const GROWTH: usize = 4;

impl Variables {
    #[cold]
    pub(super) fn resolve_postponed(
        &mut self,
        vars: &[u32],
        draft: &Draft,
        flow: &Flow,
    ) -> Result<(), Box<Fault>> {
        let tree = &flow.tree;
        self.marks.fill(UNMARKED);
        let mut queue: Vec<_> =
            vars.iter().map(|&var| (self.floor(var, draft, tree), var)).collect();
        queue.sort_unstable();
        self.marks.fill(UNMARKED);
        self.frontiers.prepare(&flow.successors, tree);
        let mut is_live = vec![false; draft.blocks.len()];
        for (floor, var) in queue {
            self.scan(var, draft);
            self.frontiers.forget_down_to(floor);
            let mut steps = self.first_steps();
            while self.place_candidates(var, tree, steps).is_break() {
                if let Some(live) = self.live_blocks(var, draft, tree, steps, &mut is_live) {
                    for block in frontier_within(tree, &live, &self.definers) {
                        self.marks[block as usize].nominate(var, block, &mut self.definers);
                    }
                    break;
                }
                steps = steps.saturating_mul(GROWTH);
            }
            self.connect(var, draft, tree)?;
        }
        Ok(())
    }

    /// The least depth of the closest write that dominates a read, or 0 if some read has none.
    fn floor(&mut self, var: u32, draft: &Draft, tree: &Dominators) -> u32 {
        self.scan(var, draft);
        let reads = self.exposed.len();
        let depth = |at: usize| {
            let above = tree.idom(draft.accesses[self.exposed[at] as usize].block.0);
            let write = above.and_then(|above| self.closest_definer(var, above, tree));
            write.map_or(0, |write| tree.depth(write))
        };
        (0..reads).map(depth).min().unwrap_or(0)
    }

    /// The blocks at whose start `var` is live, unless more than `steps` edges lead to them.
    /// `is_live` is all false before and after.
    fn live_blocks(
        &self,
        var: u32,
        draft: &Draft,
        tree: &Dominators,
        steps: usize,
        is_live: &mut [bool],
    ) -> Option<Vec<u32>> {
        let mut is_new = |block: &u32| !std::mem::replace(&mut is_live[*block as usize], true);
        let passes = |block: &u32| {
            let mark = &self.marks[*block as usize];
            mark.var != var || mark.last_set == InstId::NONE
        };
        let readers = self.exposed.iter().map(|&index| draft.accesses[index as usize].block.0);
        let mut live: Vec<u32> = readers.filter(&mut is_new).collect();
        let (mut done, mut edges) = (0, 0);
        while let Some(&block) = live.get(done) {
            edges += tree.predecessors(block).len();
            if edges > steps {
                break;
            }
            live.extend(
                tree.predecessors(block).iter().copied().filter(passes).filter(&mut is_new),
            );
            done += 1;
        }
        live.iter().for_each(|&block| is_live[block as usize] = false);
        (done == live.len()).then_some(live)
    }
}
