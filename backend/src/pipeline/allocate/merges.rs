//! The register state at a block that several edges lead to.
//!
//! It is that of the hottest predecessor, so that edge needs no moves, less the values that most
//! of the traffic would have to load only to keep them waiting.

use super::Allocator;
use crate::repr::*;

/// A value keeps its register if this share of the traffic brings it in one,
const MIN_SHARE: f32 = 0.7;
/// or if it is used within this many instructions.
const SOON: u32 = 32;
/// Among this many edges, no one speaks for the rest.
const MANY_EDGES: usize = 4;

impl Allocator<'_> {
    pub(super) fn start_merge(&mut self) {
        let (flow, lir, block) = (self.flow, self.lir, self.block);
        let entries = || lir.entries(block).filter(move |&edge| flow.edges[edge].from < block);
        // Among edges that are about as hot, the one that has kept more in registers wins.
        let (mut lead, mut most) = (EdgeId::NONE, 0.0);
        // Where many meet in a loop, only the values that are still needed count.
        let has_many_edges = self.in_loop.is_some() && entries().nth(MANY_EDGES - 1).is_some();
        for edge in entries() {
            let values = &self.tables.holdings[self.tables.at_end[flow.edges[edge].from].values];
            let is_kept = |value: &&Value| self.is_live_in(**value, block);
            let held =
                if has_many_edges { values.iter().filter(is_kept).count() } else { values.len() };
            let merit = flow.edges[edge].frequency * (4 + held) as f32;
            if merit >= most {
                (lead, most) = (edge, merit);
            }
        }
        self.adopt(flow.edges[lead].from);
        let mut arrivals = std::mem::take(&mut self.tables.arrivals);
        arrivals.clear();
        let only_returns = self.machine.blocks[block].len() == 1 && flow.exits(block).is_empty();
        for (param, arg) in lir.bindings(lead, block) {
            let source =
                self.tables.variables.members.get(param).map_or(Value::NONE, |it| it.source);
            if self.lives.get(source).is_some_and(|source| source.first_reg.is_none()) {
                self.define(param, None, self.position);
                continue;
            }
            // One edge of many should not take a variable from its register in the loop's header.
            // A block that only returns takes its results where they go, and so needs no frame.
            let hint = if has_many_edges || only_returns { self.hint(param) } else { None };
            let hint = hint.filter(|&reg| only_returns || self.loop_regs.has(reg));
            arrivals.push((param, hint.or(self.reg_of(arg))));
        }
        self.drop_dead();

        // How much of the traffic lacks each register's value. It is clean if it always arrives so.
        let (mut absent, mut total, mut doubtful) = ([0f32; Reg::COUNT], 0.0, RegSet::EMPTY);
        for id in entries() {
            let edge = flow.edges[id];
            total += edge.frequency;
            if id == lead {
                continue;
            }
            let (state, mut missing) = (self.tables.at_end[edge.from], self.held);
            for (there, value) in state.entries(&self.tables.holdings) {
                let Some(reg) = self.reg_of(value) else { continue };
                missing.remove(reg);
                if !state.clean.has(there) {
                    self.clean.remove(reg);
                }
            }
            missing.iter().for_each(|reg| absent[reg.index()] += edge.frequency);
            doubtful = doubtful | missing;
        }
        // What follows the loop in the code does not follow in time.
        let reach = SOON.min(self.loop_span.end.0.wrapping_sub(self.position.0));
        for reg in doubtful.iter() {
            let is_rare = absent[reg.index()] > (1.0 - MIN_SHARE) * total;
            let is_expected = self.loop_regs.has(reg) && self.next_call >= self.loop_span.end;
            if is_rare && !is_expected && !self.is_used_soon(self.file[reg.index()], reach) {
                self.held.remove(reg);
            }
        }
        self.place_params(&mut arrivals);
        self.tables.arrivals = arrivals;
        self.finish_start();
    }

    /// Gives each parameter the register that its argument arrives in, or else another, or none.
    fn place_params(&mut self, arrivals: &mut Vec<(Value, Option<Reg>)>) {
        let start = self.position;
        arrivals.retain(|&(param, reg)| {
            let kept = reg.filter(|&reg| !self.held.has(reg));
            if kept.is_some() {
                self.define(param, kept, start);
            }
            kept.is_none()
        });
        for &(param, _) in arrivals.iter() {
            let mut reg = self.best(param, self.free_for(param), RegSet::EMPTY);
            if reg.is_none() && self.lives[param].next_use < self.next_call {
                let victim = self.farthest(self.lives[param].class, RegSet::EMPTY);
                let is_param = |reg: Reg| self.lives[self.file[reg.index()]].start == start;
                reg = victim.filter(|&reg| !is_param(reg) && self.wait(reg) > self.distance(param));
            }
            self.define(param, reg, start);
        }
    }

    /// Records the current block's state, and counts the stores that its edges will need.
    pub(super) fn finish_start(&mut self) {
        let (flow, block) = (self.flow, self.block);
        for edge in
            self.lir.entries(block).map(|edge| flow.edges[edge]).filter(|edge| edge.from < block)
        {
            let state = self.tables.at_end[edge.from];
            for (there, at) in state.held.iter().zip(state.values.iter()) {
                let value = self.tables.holdings[at];
                let is_safe = state.clean.has(there) | self.holds(there, value);
                if !is_safe && self.reg_of(value).is_none() && self.is_live_in(value, block) {
                    self.count_store(value, edge.frequency);
                }
            }
        }
        self.tables.at_start[block] = Some(self.record());
    }
}
