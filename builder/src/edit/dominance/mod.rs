//! Whether a value is available at a place, while the function changes.
//!
//! The dominator tree is computed for the first question, and outlives most changes. Its *nodes*
//! are the blocks of that moment. `insertions` answers for the code that has been put inside one
//! node since, and `rerouted` for the edges between nodes that have changed.

mod insertions;
mod rerouted;

use super::handles::EdgeId;
use super::layout::Layout;
use crate::draft::Draft;
use crate::graphs::{Adjacency, Dominators, reset};
use crate::ir::{BlockId, InstId};
use insertions::Insertions;
use rerouted::{Rerouted, Stale};
use std::collections::HashMap;

#[derive(Debug, Default)]
pub(super) struct Dominance {
    is_current: bool,
    tree: Dominators,
    /// For each node, how many edges come from nodes that it does not dominate.
    entries: Vec<u32>,
    insertions: Insertions,
    /// For each block on the only such edge to a node, that node.
    only_ways: HashMap<BlockId, BlockId>,
    /// For each node that inserted code leaves early, the first terminator that does so.
    first_exits: HashMap<BlockId, InstId>,
    /// `None` while the edges are the tree's. After that, `entries` and `only_ways` are out of date.
    rerouted: Option<Rerouted>,
}

impl Dominance {
    /// Notes that the blocks of `draft` from `head` on were put into the list, inside `parent`,
    /// which goes on after `exit`. The marker of that block is `exit_marker`.
    pub fn note_insertion(
        &mut self,
        layout: &Layout,
        draft: &Draft,
        [head, exit, parent]: [BlockId; 3],
        exit_marker: InstId,
    ) {
        if !self.is_current || draft.blocks.len() <= head.index() + 1 {
            return;
        }
        let rejoins = self.insertions.add(draft, head, exit, parent);
        let node = self.insertions.node_of(parent);
        let blocks = &draft.blocks[head.index()..];
        let terminators = blocks.iter().map(|block| block.terminator);
        let edges = terminators
            .filter(|&at| at != InstId::NONE)
            .flat_map(|at| EdgeId::all(&draft.body, at));
        for edge in edges.filter(|edge| edge.get(&draft.body).target < head) {
            let first = self.first_exits.entry(node).or_insert(edge.terminator);
            if layout.order.reaches(edge.terminator, *first) {
                *first = edge.terminator;
            }
            self.note_edge(layout, draft, edge);
        }
        if !rejoins {
            // Inside an insertion, it would change the tree of that one too.
            self.is_current &= node == parent;
            self.insertions.end(layout, node, exit_marker);
            self.reroute(layout, draft, |graph, tree, insertions| {
                let edges = graph.edges(node.0)?.into_iter().map(|edge| edge.0);
                let mut dead =
                    edges.filter(|edge| !insertions.is_reachable(layout, edge.terminator));
                dead.try_for_each(|edge| graph.set_edge(tree, node.0, edge, None))
            });
        }
    }

    /// Notes that `edge` is new, or has a new target.
    pub fn note_edge(&mut self, layout: &Layout, draft: &Draft, edge: EdgeId) {
        let (source, target) =
            (self.node_of(layout, edge.terminator), edge.get(&draft.body).target);
        self.is_current &= target.index() < self.entries.len();
        if self.insertions.is_reachable(layout, edge.terminator) {
            self.reroute(layout, draft, |graph, tree, _| {
                graph.set_edge(tree, source.0, edge, Some(target.0))
            });
        }
    }

    /// Notes that `edge` now leads to a new block, whose edge `onward` leads to the old target.
    pub fn note_detour(&mut self, layout: &Layout, draft: &Draft, edge: EdgeId, onward: EdgeId) {
        if !self.is_current {
            return;
        }
        let (block, target) = (edge.get(&draft.body).target, onward.get(&draft.body).target);
        self.insertions.add_detour(block, layout.region(edge.terminator).owner);
        let source = self.node_of(layout, edge.terminator).0;
        if self.rerouted.is_some() {
            self.note_edge(layout, draft, onward);
            self.reroute(layout, draft, |graph, tree, _| graph.set_edge(tree, source, edge, None));
        } else if self.enters(source, target.0)
            && self.entries[target.index()] == 1
            && self.insertions.is_reachable(layout, edge.terminator)
        {
            self.only_ways.insert(block, target);
        }
    }

    /// Whether every path to the place after `place` passes `anchor`. Both are in the list.
    pub fn dominates(
        &mut self,
        layout: &mut Layout,
        draft: &Draft,
        anchor: InstId,
        place: InstId,
    ) -> bool {
        loop {
            if let Ok(answer) = self.answer(layout, anchor, place) {
                return answer;
            }
            self.compute(layout, draft);
        }
    }

    fn answer(&mut self, layout: &Layout, anchor: InstId, place: InstId) -> Result<bool, Stale> {
        if !self.is_current {
            return Err(Stale);
        }
        let (above, below) = (self.node_of(layout, anchor), self.node_of(layout, place));
        let Dominance { tree, insertions, rerouted, .. } = self;
        let is_node_reachable = match rerouted {
            Some(graph) => graph.is_reachable(below.0),
            None => tree.is_reachable(below.0),
        };
        if !is_node_reachable || !insertions.is_reachable(layout, place) {
            return Ok(true);
        } else if above == below {
            return Ok(insertions.dominates(layout, anchor, place));
        }
        let owner = layout.region(anchor).owner;
        let outermost = insertions.outermost(owner);
        let Some(graph) = rerouted else {
            let gate =
                if outermost == above { Some(&above) } else { self.only_ways.get(&outermost) };
            return Ok(gate.is_some_and(|gate| tree.dominates(gate.0, below.0)));
        };
        let precedes = |exit: &InstId| insertions.dominates(layout, anchor, *exit);
        let precedes_all = match self.first_exits.get(&above) {
            Some(first) => owner == above && precedes(first),
            None => outermost == above,
        };
        if precedes_all && graph.still_dominates(tree, above.0, below.0) {
            return Ok(true);
        }
        graph.dominates(tree, above.0, below.0, |edge| precedes(&edge.terminator))
    }

    fn node_of(&self, layout: &Layout, member: InstId) -> BlockId {
        self.insertions.node_of(layout.region(member).owner)
    }

    /// Whether an edge of the tree's graph comes from outside what its target dominates.
    fn enters(&self, source: u32, target: u32) -> bool {
        self.tree.is_reachable(source) && !self.tree.dominates(target, source)
    }

    /// Follows a change of edges, which `draft` has already.
    fn reroute(
        &mut self,
        layout: &Layout,
        draft: &Draft,
        change: impl FnOnce(&mut Rerouted, &Dominators, &Insertions) -> Result<(), Stale>,
    ) {
        if !self.is_current {
            return;
        }
        let outcome = match &mut self.rerouted {
            Some(graph) => change(graph, &self.tree, &self.insertions),
            None => self.current_graph(layout, draft).map(|graph| self.rerouted = Some(graph)),
        };
        self.is_current = outcome.is_ok();
    }

    fn current_graph(&self, layout: &Layout, draft: &Draft) -> Result<Rerouted, Stale> {
        let (nodes, body) = (self.entries.len(), &draft.body);
        let edges = layout.order.iter().flat_map(|member| EdgeId::all(body, member));
        let edges = edges
            .filter(|edge| edge.get(body).target.index() < nodes)
            .filter(|edge| self.insertions.is_reachable(layout, edge.terminator))
            .map(|edge| ((self.node_of(layout, edge.terminator).0, edge), edge.get(body).target.0));
        Rerouted::new(&self.tree, nodes, edges.collect(), body.insts.len())
    }

    fn compute(&mut self, layout: &mut Layout, draft: &Draft) {
        let mut edges = Vec::new();
        layout.settle_owners(draft, |block, member| {
            edges.extend(draft.body.edges(member).iter().map(|edge| (block.0, edge.target.0)));
        });
        let mut successors = Adjacency::default();
        successors.group(draft.blocks.len(), edges.iter().copied());
        *self = Dominance {
            is_current: true,
            tree: std::mem::take(&mut self.tree),
            ..Default::default()
        };
        self.tree.compute(&successors);
        reset(&mut self.entries, draft.blocks.len(), 0);
        for (from, to) in edges {
            self.entries[to as usize] += u32::from(self.enters(from, to));
        }
    }
}
