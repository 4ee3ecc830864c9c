//! What is known of the roots at the start of a block, and what its edges must do to make that true.
//!
//! An edge's stores and loads go at the end of the block that it leaves. They are harmless on that
//! block's other edges, since they only make the slot and the value agree.

use super::super::{Optimiser, given};
use super::{Set, State};
use crate::repr::*;
use idom_builder::Ty;

impl Optimiser<'_> {
    /// Comes after the block has its own parameters.
    pub(in super::super) fn enter_with_roots(&mut self) {
        let (block, info) = (self.block, self.flow.blocks[self.block]);
        let entries: Vec<EdgeId> = self.lir.entries(block).collect();
        let params = match entries[..] {
            [] => return,
            [edge] if info.role == Role::Header => self.enter_loop(self.flow.edges[edge].from),
            [edge]
                if let from = self.flow.edges[edge].from
                    && !info.is_reentered
                    && self.flow.dominates(from, block) =>
            {
                return self.inherit_roots(from, self.tables.roots.states[from].known);
            }
            _ => self.merge_roots(&entries),
        };
        if params != Set::EMPTY {
            let own = self.lir.blocks[block].params;
            entries.iter().for_each(|&edge| self.pass_roots(edge, own.len(), params));
            let start = self.relist(own);
            for (root, index) in params.iter().zip(own.len() as u64..) {
                let param =
                    self.lir.nodes.push(Node { block, imm: index, ..given(Op::Param, Ty::I64) });
                self.lir.lists.push(param);
                self.tables.roots.learn(block, root, param);
            }
            self.lir.blocks[block].params = self.lir.lists.since(start);
        }
    }

    /// Completes the block's edges to earlier blocks.
    pub(in super::super) fn leave_with_roots(&mut self) {
        let (block, roots) = (self.block, &self.tables.roots);
        let edges = self.flow.blocks[block].edges;
        if roots.budget == 0 && roots.usage.has_safepoint && edges.len() > 1 {
            self.store_dirty(block, roots.states[block].dirty);
        }
        for edge in edges.iter() {
            let to = self.flow.edges[edge].to;
            if to <= block {
                let State { passed, stored, .. } = self.tables.roots.states[to];
                self.store_dirty(block, stored);
                self.pass_roots(
                    edge,
                    self.lir.blocks[to].params.len() - passed.iter().count(),
                    passed,
                );
            }
        }
    }

    /// Starts the block with the roots `kept` as they are at the end of `from`.
    fn inherit_roots(&mut self, from: BlockId, kept: Set) {
        let (roots, block) = (&mut self.tables.roots, self.block);
        let (old, row, start) = (roots.states[from], roots.row(from), roots.row(block).start);
        roots.values.copy_within(row, start);
        roots.states[block] =
            State { known: old.known & kept, dirty: old.dirty & kept, ..State::default() };
    }

    /// Starts a header, and gives the roots that are to be its parameters.
    fn enter_loop(&mut self, preheader: BlockId) -> Set {
        let (block, usage) = (self.block, &self.tables.roots.usage);
        let (here, body) = (usage.blocks[block], usage.loops[self.flow.blocks[block].in_loop]);
        let (changing, params, stored);
        if body.has_safepoint {
            // Each safepoint would have to store a root that was dirty at the header.
            changing = here.needed - (self.zero_roots_of(preheader) - body.sets);
            (params, stored) = (changing & here.live & body.reads, here.needed);
        } else {
            changing = here.needed & body.sets;
            (params, stored) = (changing & here.live, changing - here.live);
            for root in (body.reads & (here.live - changing)).iter() {
                self.root_at_end(preheader, root);
            }
        }
        self.store_dirty(preheader, stored);
        self.inherit_roots(preheader, here.needed - changing);
        let state = &mut self.tables.roots.states[block];
        (state.dirty, state.passed, state.stored) =
            (state.dirty | (params - stored), params, stored);
        params
    }

    /// Starts a block where paths meet, and gives the roots that are to be its parameters.
    fn merge_roots(&mut self, entries: &[EdgeId]) -> Set {
        let (block, info, roots) = (self.block, self.flow.blocks[self.block], &self.tables.roots);
        let (here, first) = (roots.usage.blocks[block], self.flow.edges[entries[0]].from);
        let edges = || entries.iter().map(|&edge| self.flow.edges[edge]);
        let candidates = if info.is_reentered { Set::EMPTY } else { here.needed };
        let in_all = |set: fn(&State) -> Set| {
            edges().fold(candidates, |all, edge| all & set(&roots.states[edge.from]))
        };
        let known = in_all(|state| state.known);
        let same = known.filter(|root| {
            let value = roots.value(first, root);
            edges().all(|edge| roots.value(edge.from, root) == value)
                && value.is_some_and(|value| self.is_available(&self.lir[value]))
        });
        // In a loop, a load on the rarer edges spares one on each trip.
        let may_load = info.in_loop.is_some() && roots.budget > 0;
        let is_mostly_known = |root| {
            let sign = |from| if roots.value(from, root).is_some() { 1.0 } else { -1.0 };
            edges().map(|edge| edge.frequency * sign(edge.from)).sum::<f32>() >= 0.0
        };
        let params = ((candidates & here.live) - same)
            .filter(|root| known.has(root) || may_load && is_mostly_known(root));
        // A root that one path has stored is stored on all, so that each value is stored once.
        let dirty = in_all(|state| state.dirty) & (same | params);
        for &edge in entries {
            self.store_dirty(self.flow.edges[edge].from, here.needed - dirty);
        }
        self.inherit_roots(first, same);
        let state = &mut self.tables.roots.states[block];
        (state.dirty, state.stored) = (dirty, here.needed);
        params
    }

    /// Adds `roots` to the arguments of `edge`, which has `count` so far.
    fn pass_roots(&mut self, edge: EdgeId, count: usize, roots: Set) {
        if roots != Set::EMPTY {
            self.lir.edges[edge].args = self.relist(Span::new(self.lir.edges[edge].args, count));
            for root in roots.iter() {
                let value = self.root_at_end(self.flow.edges[edge].from, root);
                self.lir.lists.push(value);
            }
        }
    }

    /// Copies `list` to where it can grow, and gives its new start.
    fn relist(&mut self, list: Span<Item>) -> Item {
        let start = self.lir.lists.next_id();
        list.iter().for_each(|item| _ = self.lir.lists.push(self.lir.lists[item]));
        start
    }
}
