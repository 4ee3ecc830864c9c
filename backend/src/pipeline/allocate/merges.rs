//! The register file at a block that several edges lead to.
//!
//! It is that of the hottest predecessor, so that edge needs no moves, less the values that most
//! of the traffic would have to load only to keep them waiting.

use super::Allocator;
use crate::repr::lir::Value;
use crate::x64::{Reg, RegSet};

/// A value keeps its register if this share of the traffic brings it in one,
const MIN_SHARE: f32 = 0.7;
/// or if it is used within this many instructions.
const SOON: u32 = 32;

impl Allocator<'_> {
    pub(super) fn start_merge(&mut self) {
        let (flow, lir, block) = (self.flow, self.lir, self.block);
        let entries = || lir.entries(block).filter(move |&edge| flow.edges[edge].from < block);
        // Among edges that are about as hot, the one that has kept more in registers wins.
        let merit = |edge: usize| {
            let held = self.tables.at_end[flow.edges[edge].from as usize].held;
            flow.edges[edge].frequency * (4 + held.len()) as f32
        };
        let lead = entries()
            .max_by(|&a, &b| merit(a).total_cmp(&merit(b)))
            .expect("a reached block has a forward edge");
        self.adopt(flow.edges[lead].from);

        // How often each register's value arrives in a register. It is clean if it always is.
        let (mut present, mut total) = ([0f32; Reg::COUNT], 0.0);
        for edge in entries().map(|edge| flow.edges[edge]) {
            let picture = self.tables.at_end[edge.from as usize];
            total += edge.frequency;
            for (there, &value) in
                picture.held.iter().zip(&self.tables.pictured[picture.start as usize..])
            {
                let Some(reg) = self.tables.status[value.index()].reg else { continue };
                present[reg.index()] += edge.frequency;
                if !picture.clean.has(there) {
                    self.clean.remove(reg);
                }
            }
        }
        let mut arrivals = std::mem::take(&mut self.tables.arrivals);
        arrivals.clear();
        arrivals.extend(lir.bindings(lead, block).map(|(param, arg)| (param, self.reg_of(arg))));
        self.drop_dead();
        let next_call = self.next_call(self.position);
        for reg in self.held.iter() {
            let (value, share) = (self.file[reg.index()], present[reg.index()] / total);
            let is_soon = self.life(value).next_use < next_call.min(self.position + SOON);
            let is_expected = self.loop_regs.has(reg) && next_call >= self.loop_span.end;
            if share < MIN_SHARE && !is_soon && !is_expected {
                self.release(reg);
            }
        }
        self.seat_params(&mut arrivals, next_call);
        self.tables.arrivals = arrivals;
        self.finish_start();
    }

    /// Gives each parameter the register that its argument arrives in, or else another, or none.
    fn seat_params(&mut self, arrivals: &mut Vec<(Value, Option<Reg>)>, next_call: u32) {
        let start = self.position;
        arrivals.retain(|&(param, reg)| {
            let seat = reg.filter(|&reg| !self.held.has(reg));
            if let Some(seat) = seat {
                self.define(param, Some(seat), start);
            }
            seat.is_none()
        });
        for &(param, _) in arrivals.iter() {
            let class = self.life(param).class();
            let mut seat = self.best(param, self.free_for(param), RegSet::EMPTY);
            if seat.is_none() && self.life(param).next_use < next_call {
                let is_param =
                    |reg: &Reg| self.tables.status[self.file[reg.index()].index()].start == start;
                let victim = self.farthest(class, RegSet::EMPTY).filter(|reg| !is_param(reg));
                seat = victim
                    .filter(|reg| self.distance(self.file[reg.index()]) > self.distance(param));
                if let Some(reg) = seat {
                    self.release(reg);
                }
            }
            self.define(param, seat, start);
        }
    }

    /// Records the current block's picture, and counts the stores that its edges will need.
    pub(super) fn finish_start(&mut self) {
        let (flow, block) = (self.flow, self.block);
        for edge in
            self.lir.entries(block).map(|edge| flow.edges[edge]).filter(|edge| edge.from < block)
        {
            let picture = self.tables.at_end[edge.from as usize];
            for (there, at) in picture.entries() {
                let value = self.tables.pictured[at];
                if !picture.clean.has(there)
                    && self.reg_of(value).is_none()
                    && self.is_live_in(value, block)
                {
                    self.count_store(value, edge.frequency);
                }
            }
        }
        self.tables.at_start[block as usize] = Some(self.picture());
    }
}
