//! Dominance after edges have changed, from the dominator tree of the graph as it was.
//!
//! Removing an edge never ends a dominance. Adding one ends it only for the nodes that the edge
//! bypasses, which are marked. So a node without a mark still dominates its old subtree, and that
//! proves most answers of yes. A spanning tree of the reachable nodes is kept up to date, and a
//! path in it proves most answers of no. Any other question searches backwards from its place, and
//! crosses each subtree that has no mark in one step.
//!
//! A step takes logarithmic time. When the steps have cost about as much as a new dominator tree,
//! every method gives [`Stale`], and the caller computes one.

use crate::edit::handles::EdgeId;
use crate::graphs::{Dominators, Forest};
use crate::ir::InstId;
use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

/// The first in the order of edges.
const LEAST: EdgeId = EdgeId { terminator: InstId(0), index: 0 };

/// How many marked dominators a search looks past for one that it can jump to.
const MARKS_PASSED: usize = 4;

/// The old tree is of no more use.
#[derive(Debug)]
pub(super) struct Stale;

/// An edge between two nodes of the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Incoming {
    target: u32,
    /// The place of `source` in the old tree, so that the edges from one subtree lie together.
    place: u32,
    id: EdgeId,
    source: u32,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    is_reachable: bool,
    /// The edge by which it hangs in the spanning tree.
    hung_by: Option<EdgeId>,
    /// Itself, unless an edge bypasses it. Then a dominator, and all between the two are bypassed.
    unmarked: u32,
    /// A dominator, chosen so that any other is a logarithmic number of these jumps away.
    jump: u32,
}

#[derive(Debug)]
pub(super) struct Rerouted {
    nodes: Vec<Node>,
    /// The target of each edge, by its source.
    outgoing: BTreeMap<(u32, EdgeId), u32>,
    /// The edges whose source is reachable.
    incoming: BTreeSet<Incoming>,
    spanning: Forest,
    steps_left: usize,
}

impl Rerouted {
    /// Starts from the graph that has `edges` now, and may then take `steps` steps.
    pub fn new(
        tree: &Dominators,
        nodes: usize,
        edges: BTreeMap<(u32, EdgeId), u32>,
        steps: usize,
    ) -> Result<Rerouted, Stale> {
        let node = |unmarked| Node { is_reachable: false, hung_by: None, unmarked, jump: 0 };
        let mut graph = Rerouted {
            nodes: (0..nodes as u32).map(node).collect(),
            outgoing: BTreeMap::new(),
            incoming: BTreeSet::new(),
            spanning: Forest::new(nodes),
            steps_left: usize::MAX,
        };
        for (node, parent) in tree.order().iter().filter_map(|&at| Some((at, tree.idom(at)?))) {
            let near = graph.nodes[parent as usize].jump;
            let far = graph.nodes[near as usize].jump;
            let is_even = tree.depth(parent) + tree.depth(far) == 2 * tree.depth(near);
            graph.nodes[node as usize].jump = if is_even { far } else { parent };
        }
        edges.iter().for_each(|(&(source, _), &target)| graph.mark_bypassed(tree, source, target));
        graph.outgoing = edges;
        graph.revive(tree, 0)?;
        Ok(Rerouted { steps_left: steps, ..graph })
    }

    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].is_reachable
    }

    /// The edges that leave `source`, and their targets.
    pub fn edges(&mut self, source: u32) -> Result<Vec<(EdgeId, u32)>, Stale> {
        let edges = self.outgoing.range((source, LEAST)..(source + 1, LEAST));
        let edges: Vec<_> = edges.map(|(&(_, id), &target)| (id, target)).collect();
        self.spend(1 + edges.len()).map(|()| edges)
    }

    /// Adds the edge `id` of `source`, gives it another target, or with `None` removes it.
    pub fn set_edge(
        &mut self,
        tree: &Dominators,
        source: u32,
        id: EdgeId,
        target: Option<u32>,
    ) -> Result<(), Stale> {
        let old = match target {
            Some(target) => self.outgoing.insert((source, id), target),
            None => self.outgoing.remove(&(source, id)),
        };
        if let Some(target) = target {
            self.mark_bypassed(tree, source, target);
        }
        if old == target || !self.is_reachable(source) {
            return Ok(());
        }
        // The new edge comes first, since what hung by the old one can often hang by it.
        if let Some(target) = target
            && self.admit(tree, source, id, target)
        {
            self.revive(tree, target)?;
        }
        match old {
            Some(old) if self.withdraw(tree, source, id, old) => self.rehang(tree, old),
            _ => Ok(()),
        }
    }

    /// Whether the old tree proves that `above` still dominates `below`.
    pub fn still_dominates(&self, tree: &Dominators, above: u32, below: u32) -> bool {
        self.nodes[above as usize].unmarked == above && tree.dominates(above, below)
    }

    /// Whether every path to `below` leaves `above` by an edge that `counts`. The two differ, and
    /// `below` is reachable.
    pub fn dominates(
        &mut self,
        tree: &Dominators,
        above: u32,
        below: u32,
        counts: impl Fn(EdgeId) -> bool,
    ) -> Result<bool, Stale> {
        if !self.spanning.holds(above, below) {
            return Ok(false);
        }
        let start = self.lift(tree, above, below).unwrap_or(below);
        let (mut pending, mut seen) = (vec![start], HashSet::from([start]));
        while let Some(node) = pending.pop() {
            let mut next = self.first_incoming(node, 0, LEAST);
            while let Some(Incoming { source, place, id, .. }) = next {
                self.spend(1)?;
                next = self.first_incoming(node, place, EdgeId { index: id.index + 1, ..id });
                if source == above && counts(id) {
                    continue;
                } else if source == above || !self.spanning.holds(above, source) {
                    return Ok(false);
                }
                let top = self.lift(tree, above, source);
                if let Some(top) = top {
                    next = self.first_incoming(node, tree.subtree(top).end, LEAST);
                }
                pending.extend(Some(top.unwrap_or(source)).filter(|&at| seen.insert(at)));
            }
        }
        Ok(true)
    }

    /// A high dominator of `node` that has no mark and does not hold `avoided`. A path from there
    /// to anything that it holds stays in its subtree, so one avoids `avoided` if any does.
    fn lift(&self, tree: &Dominators, avoided: u32, node: u32) -> Option<u32> {
        let mut least_depth = 0;
        for _ in 0..=MARKS_PASSED {
            let fits = |&at: &u32| tree.depth(at) >= least_depth && !tree.dominates(at, avoided);
            let higher = |&at: &u32| {
                Some(self.nodes[at as usize].jump).filter(fits).or(tree.idom(at).filter(fits))
            };
            let top = std::iter::successors(Some(node).filter(fits), higher).last()?;
            if self.nodes[top as usize].unmarked == top {
                return Some(top);
            }
            least_depth = tree.depth(top) + 1;
        }
        None
    }

    /// Marks each strict dominator of `target` that does not dominate `source`.
    fn mark_bypassed(&mut self, tree: &Dominators, source: u32, target: u32) {
        let Some(mut at) = tree.idom(target).filter(|_| tree.is_reachable(source)) else { return };
        while !tree.dominates(at, source) {
            // Each link is shortened on the way, so that a long run of marks is crossed quickly.
            let link = self.nodes[at as usize].unmarked;
            let next = if link == at {
                tree.idom(at).unwrap_or(0)
            } else {
                self.nodes[link as usize].unmarked
            };
            self.nodes[at as usize].unmarked = next;
            at = next;
        }
    }

    /// Makes `node`, which hangs in the spanning tree, reachable with all that it leads to.
    fn revive(&mut self, tree: &Dominators, node: u32) -> Result<(), Stale> {
        self.nodes[node as usize].is_reachable = true;
        let mut pending = VecDeque::from([node]);
        while let Some(source) = pending.pop_front() {
            if !tree.is_reachable(source) {
                return Err(Stale);
            }
            for (id, target) in self.edges(source)? {
                pending.extend(self.admit(tree, source, id, target).then_some(target));
            }
        }
        Ok(())
    }

    /// Notes an edge from a reachable node, and gives whether that made its target reachable.
    fn admit(&mut self, tree: &Dominators, source: u32, id: EdgeId, target: u32) -> bool {
        self.incoming.insert(Incoming { target, place: tree.subtree(source).start, source, id });
        let is_new = !self.is_reachable(target);
        if is_new {
            self.hang(target, source, id);
        }
        is_new
    }

    /// Forgets an edge from a reachable node, and gives whether its target hung by it.
    fn withdraw(&mut self, tree: &Dominators, source: u32, id: EdgeId, target: u32) -> bool {
        self.incoming.remove(&Incoming { target, place: tree.subtree(source).start, source, id });
        let hung = self.nodes[target as usize].hung_by.take_if(|by| *by == id);
        hung.inspect(|_| self.spanning.cut(target)).is_some()
    }

    fn hang(&mut self, node: u32, parent: u32, id: EdgeId) {
        self.spanning.link(node, parent);
        let node = &mut self.nodes[node as usize];
        (node.is_reachable, node.hung_by) = (true, Some(id));
    }

    /// Finds another parent for `orphan`, or else for its children, and so on.
    fn rehang(&mut self, tree: &Dominators, orphan: u32) -> Result<(), Stale> {
        let (mut orphans, mut lost) = (VecDeque::from([orphan]), Vec::new());
        while let Some(node) = orphans.pop_front() {
            if self.find_parent(node)? {
                continue;
            }
            self.nodes[node as usize].is_reachable = false;
            lost.push(node);
            for (id, target) in self.edges(node)? {
                orphans.extend(self.withdraw(tree, node, id, target).then_some(target));
            }
        }
        // A node's only way in may come from a subtree that found its parent later.
        for node in lost {
            if !self.is_reachable(node) && self.find_parent(node)? {
                self.revive(tree, node)?;
            }
        }
        Ok(())
    }

    /// Hangs `node` below a predecessor that hangs below the entry, if it has one.
    fn find_parent(&mut self, node: u32) -> Result<bool, Stale> {
        let mut place = 0;
        while let Some(edge) = self.first_incoming(node, place, LEAST) {
            self.spend(1)?;
            if self.spanning.holds(0, edge.source) {
                self.hang(node, edge.source, edge.id);
                return Ok(true);
            }
            place = edge.place + 1;
        }
        Ok(false)
    }

    /// The first edge to `target` that is the edge `id` from `place`, or comes after it.
    fn first_incoming(&self, target: u32, place: u32, id: EdgeId) -> Option<Incoming> {
        let first = self.incoming.range(Incoming { target, place, id, source: 0 }..).next();
        first.copied().filter(|edge| edge.target == target)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stale> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stale)?;
        Ok(())
    }
}
