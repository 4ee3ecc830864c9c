//! Finds what each read of a variable gives, and the block parameters that this needs.
//!
//! One variable at a time: its *candidates* for a parameter are the iterated dominance frontier
//! of its writes, and a candidate becomes a parameter only when a read needs it. A look-up climbs
//! the dominator tree to the closest write, which is mostly near. If a variable's climbs grow long,
//! each write's reach is mapped as a range in a preorder of the tree, and a look-up is one binary
//! search. There is no table of variables by blocks.
//!
//! A variable whose first write dominates all its other accesses needs no parameter outside that
//! write's subtree. Variables are taken from the shallowest such write to the deepest, so the
//! frontier can forget the blocks above it. That keeps a nest of loops, each with a counter, linear.
//! A variable whose frontier is large all the same is left to `postponed`.

mod postponed;

use super::fault::Fault;
use super::{Flow, MAX_INSTS};
use crate::draft::{Access, Draft, VarId};
use crate::graphs::{Adjacency, Dominators, Frontiers, reset};
use crate::ir::InstId;
use std::ops::ControlFlow;

/// The steps up the tree that cost about as much as one look-up in the map of a variable's reach.
const CLIMBS: usize = 6;

/// The steps that a variable may take on top of those: enough that a small function needs no map.
const FIRST_CLIMBS: usize = 64;

/// The members of its frontier that a variable may meet before it is postponed: for each block that
/// writes it, and on top of those.
const STEPS_PER_WRITE: usize = 8;
const FIRST_STEPS: usize = 64;

/// A block parameter that stands for a variable.
#[derive(Clone, Copy, Debug)]
pub(super) struct Merge {
    pub var: VarId,
    block: u32,
    /// Where its arguments start in `Variables::args`, one for each predecessor.
    args: u32,
    /// A read that needs it, to blame if a path brings no value.
    get: InstId,
}

/// What the current variable does in one block.
#[derive(Clone, Copy, Debug)]
struct Mark {
    /// The other fields hold only if this is the current variable.
    var: u32,
    last_set: InstId,
    is_candidate: bool,
    merge: InstId,
}

const UNMARKED: Mark =
    Mark { var: u32::MAX, last_set: InstId::NONE, is_candidate: false, merge: InstId::NONE };

impl Mark {
    /// Makes `block`, whose mark this is, a candidate of `var`, and so one of its `definers`.
    #[inline]
    fn nominate(&mut self, var: u32, block: u32, definers: &mut Vec<u32>) {
        if self.var != var {
            *self = Mark { var, ..UNMARKED };
            definers.push(block);
        }
        self.is_candidate = true;
    }
}

const NO_ACCESS: u32 = u32::MAX;

/// What the blocks that can run do with one variable.
#[derive(Clone, Copy, Debug)]
struct Uses {
    /// The ends of its list in `Variables::next_access`.
    first: u32,
    last: u32,
    /// The block of its first write if that dominates all its accesses, and otherwise the entry.
    home: u32,
    is_read: bool,
}

const UNUSED: Uses = Uses { first: NO_ACCESS, last: NO_ACCESS, home: 0, is_read: false };

/// A *source* of a value is a `set`, or a merge numbered on from the draft's instructions.
#[derive(Debug, Default)]
pub(super) struct Variables {
    pub merges: Vec<Merge>,
    /// For each access that is a reachable `get`, its source.
    pub sources: Vec<InstId>,
    args: Vec<InstId>,
    merges_by_block: Adjacency,
    /// For each edge of the flow, its place among its target's predecessors.
    edge_ranks: Vec<u32>,

    uses: Vec<Uses>,
    /// For each access, the next one of the same variable.
    next_access: Vec<u32>,
    /// The depth above which a variable needs no parameter, and the variable.
    queue: Vec<(u32, u32)>,
    frontiers: Frontiers,
    numbers: Vec<u32>,
    marks: Vec<Mark>,
    /// The blocks that write the current variable or are its candidates.
    definers: Vec<u32>,
    /// Its reads that no write in their own block precedes.
    exposed: Vec<u32>,
    /// How many more steps up the tree its look-ups may take.
    climbs: usize,
    /// From each place in the tree on, the closest definer that dominates it. It is empty until
    /// the climbs are used up.
    reach: Vec<(u32, Option<u32>)>,
}

impl Variables {
    pub fn resolve(&mut self, draft: &Draft, flow: &Flow) -> Result<(), Box<Fault>> {
        self.merges.clear();
        self.args.clear();
        reset(&mut self.sources, draft.accesses.len(), InstId::NONE);
        if draft.accesses.iter().all(|access| access.is_set) {
            return Ok(());
        }
        self.prepare(draft, &flow.tree);
        self.frontiers.prepare(&flow.successors, &flow.tree);
        let mut postponed = Vec::new();
        for turn in 0..self.queue.len() {
            let (floor, var) = self.queue[turn];
            self.scan(var, draft);
            if self.exposed.is_empty() || self.connect_sole_writer(draft, &flow.tree) {
                continue;
            }
            self.frontiers.forget_down_to(floor);
            match self.place_candidates(var, &flow.tree, self.first_steps()) {
                ControlFlow::Continue(()) => self.connect(var, draft, &flow.tree)?,
                ControlFlow::Break(()) => postponed.push(var),
            }
        }
        if !postponed.is_empty() {
            self.resolve_postponed(&postponed, draft, flow)?;
        }
        if !self.merges.is_empty() {
            self.index_merges(flow);
        }
        Ok(())
    }

    /// The indices in `merges` of those in `block`.
    #[inline]
    pub fn merges_in(&self, block: u32) -> &[u32] {
        if self.merges.is_empty() { &[] } else { self.merges_by_block.of(block) }
    }

    /// The sources that the flow's edge number `edge` brings to the merges in its target, `block`.
    #[inline]
    pub fn args(&self, block: u32, edge: usize) -> impl Iterator<Item = InstId> {
        self.merges_in(block).iter().map(move |&merge| {
            self.args[(self.merges[merge as usize].args + self.edge_ranks[edge]) as usize]
        })
    }

    #[inline(never)]
    fn prepare(&mut self, draft: &Draft, tree: &Dominators) {
        reset(&mut self.marks, draft.blocks.len(), UNMARKED);
        reset(&mut self.uses, draft.variables.len(), UNUSED);
        reset(&mut self.next_access, draft.accesses.len(), NO_ACCESS);
        let (uses, next_access) = (&mut self.uses[..], &mut self.next_access[..]);
        // In the order of the accesses, not of the variables, which would miss the cache each time.
        for (access, index) in draft.accesses.iter().zip(0..) {
            let (block, uses) = (access.block.0, &mut uses[access.var.0 as usize]);
            if !tree.is_reachable(block) {
                continue;
            }
            match next_access.get_mut(uses.last as usize) {
                Some(link) => *link = index,
                None => (uses.first, uses.home) = (index, if access.is_set { block } else { 0 }),
            }
            uses.last = index;
            uses.is_read |= !access.is_set;
            uses.home = if tree.dominates(uses.home, block) { uses.home } else { 0 };
        }
        self.queue.clear();
        for (uses, var) in uses.iter().zip(0..).filter(|(uses, _)| uses.is_read) {
            self.queue.push((tree.depth(uses.home), var));
        }
        self.queue.sort_unstable();
    }

    /// Finds the blocks that write `var`, and resolves the reads that follow a write in their block.
    fn scan(&mut self, var: u32, draft: &Draft) {
        self.definers.clear();
        self.exposed.clear();
        self.reach.clear();
        self.climbs = FIRST_CLIMBS;
        let (marks, next_access) = (&mut self.marks[..], &self.next_access[..]);
        let mut index = self.uses[var as usize].first;
        while let Some(&next) = next_access.get(index as usize) {
            let Access { inst, block, is_set, .. } = draft.accesses[index as usize];
            let mark = &mut marks[block.index()];
            if is_set {
                if mark.var != var {
                    self.definers.push(block.0);
                }
                *mark = Mark { var, last_set: inst, ..UNMARKED };
            } else if mark.var == var {
                self.sources[index as usize] = mark.last_set;
            } else {
                self.exposed.push(index);
            }
            index = next;
        }
    }

    /// Resolves the exposed reads, if only one block writes the variable and it is above them all.
    fn connect_sole_writer(&mut self, draft: &Draft, tree: &Dominators) -> bool {
        let [writer] = self.definers[..] else { return false };
        let set = self.marks[writer as usize].last_set;
        self.exposed.iter().all(|&index| {
            let reader = draft.accesses[index as usize].block.0;
            self.sources[index as usize] = set;
            reader != writer && tree.dominates(writer, reader)
        })
    }

    /// How many members of its frontier the variable that was just scanned may meet at first.
    fn first_steps(&self) -> usize {
        FIRST_STEPS + STEPS_PER_WRITE * self.definers.len()
    }

    /// Breaks if it meets `steps` members of the frontier. Those that it met stay marked.
    fn place_candidates(
        &mut self,
        var: u32,
        tree: &Dominators,
        mut steps: usize,
    ) -> ControlFlow<()> {
        let (mut done, mut outcome) = (0, ControlFlow::Continue(()));
        while let Some(&definer) = self.definers.get(done).filter(|_| outcome.is_continue()) {
            done += 1;
            outcome = self.frontiers.visit(tree, definer, &mut |block| {
                self.marks[block as usize].nominate(var, block, &mut self.definers);
                steps -= 1;
                if steps == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        self.frontiers.rewind();
        outcome
    }

    fn map_reach(&mut self, tree: &Dominators) {
        self.definers.sort_unstable_by_key(|&block| tree.subtree(block).start);
        self.reach.push((0, None));
        let open = &mut self.numbers;
        open.clear();
        for definer in self.definers.iter().copied().map(Some).chain([None]) {
            let start = definer.map_or(u32::MAX, |block| tree.subtree(block).start);
            while let Some(ended) = open.pop_if(|&mut above| tree.subtree(above).end <= start) {
                self.reach.push((tree.subtree(ended).end, open.last().copied()));
            }
            self.reach.push((start, definer));
            open.extend(definer);
        }
    }

    /// Resolves the exposed reads, and then the arguments of each merge that they need.
    fn connect(&mut self, var: u32, draft: &Draft, tree: &Dominators) -> Result<(), Box<Fault>> {
        let mut filled = self.merges.len();
        for at in 0..self.exposed.len() {
            let index = self.exposed[at] as usize;
            let Access { inst: get, block, .. } = draft.accesses[index];
            let mark = self.marks[block.index()];
            self.sources[index] = if mark.var == var && mark.is_candidate {
                self.merge_in(block.0, get, draft)
            } else {
                let Some(above) = tree.idom(block.0) else {
                    return Err(Fault::Unset { get }.into());
                };
                self.at_end_of(var, above, get, draft, tree)?
            };
        }
        while let Some(&Merge { block, get, .. }) = self.merges.get(filled) {
            self.merges[filled].args = self.args.len() as u32;
            filled += 1;
            for &from in tree.predecessors(block) {
                let source = self.at_end_of(var, from, get, draft, tree)?;
                self.args.push(source);
            }
            if self.args.len() > MAX_INSTS {
                return Err(Fault::limit(
                    "variables may add at most 16,777,216 arguments to a function's edges",
                ));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn closest_definer(&mut self, var: u32, mut block: u32, tree: &Dominators) -> Option<u32> {
        self.climbs += CLIMBS;
        while self.marks[block as usize].var != var {
            if self.climbs == 0 || !self.reach.is_empty() {
                return self.search_reach(block, tree);
            }
            self.climbs -= 1;
            block = tree.idom(block)?;
        }
        Some(block)
    }

    #[inline(never)]
    fn search_reach(&mut self, block: u32, tree: &Dominators) -> Option<u32> {
        if self.reach.is_empty() {
            self.map_reach(tree);
        }
        let place = tree.subtree(block).start;
        self.reach[self.reach.partition_point(|&(start, _)| start <= place) - 1].1
    }

    #[inline(always)]
    fn at_end_of(
        &mut self,
        var: u32,
        block: u32,
        get: InstId,
        draft: &Draft,
        tree: &Dominators,
    ) -> Result<InstId, Box<Fault>> {
        let Some(definer) = self.closest_definer(var, block, tree) else {
            return Err(Fault::Unset { get }.into());
        };
        Ok(match self.marks[definer as usize].last_set {
            InstId::NONE => self.merge_in(definer, get, draft),
            set => set,
        })
    }

    #[inline]
    fn merge_in(&mut self, block: u32, get: InstId, draft: &Draft) -> InstId {
        let mark = &mut self.marks[block as usize];
        if mark.merge == InstId::NONE {
            mark.merge = InstId::new(draft.body.insts.len() + self.merges.len());
            self.merges.push(Merge { var: VarId(mark.var), block, args: 0, get });
        }
        mark.merge
    }

    #[inline(never)]
    fn index_merges(&mut self, flow: &Flow) {
        let blocks = flow.successors.nodes();
        let pairs = self.merges.iter().zip(0..).map(|(merge, index)| (merge.block, index));
        self.merges_by_block.group(blocks, pairs);
        let seen = &mut self.numbers;
        reset(seen, blocks, 0);
        reset(&mut self.edge_ranks, flow.successors.start(blocks as u32), 0);
        for &from in flow.tree.order() {
            for (&to, edge) in flow.successors.of(from).iter().zip(flow.successors.start(from)..) {
                self.edge_ranks[edge] = seen[to as usize];
                seen[to as usize] += 1;
            }
        }
    }
}
