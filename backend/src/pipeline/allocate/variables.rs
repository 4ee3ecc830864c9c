//! Coalesces spill slots. Some block parameters in a loop are one *variable*: each takes over from an
//! earlier one, so no two are live at once. They share a stack slot, and passing one to the next then
//! costs nothing.
//!
//! A parameter may continue any argument that is not live in its block. No other member of that
//! argument's variable can be, since it would be live beside the argument. So one test is enough,
//! and the cost is linear in the arguments.

use super::liveness::Liveness;
use crate::repr::*;

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// The first parameter of its variable.
    first: Value,
    /// A member that half of the traffic or more passes on unchanged to this one, or `NONE`.
    pub source: Value,
    /// For a first parameter, the block of the variable's latest.
    latest: BlockId,
    /// For a first parameter, how often some merge gives the variable a new value.
    writes: f32,
}

#[derive(Debug, Default)]
pub(super) struct Variables {
    /// For each value. It may be short in a function without loops.
    pub members: Table<Value, Member>,
    /// The entries that the next function has to clear.
    written: Vec<Value>,
}

impl Variables {
    /// The value that stands for the variable of `value`.
    pub fn of(&self, value: Value) -> Value {
        self.members.get(value).and_then(|member| member.first.some()).unwrap_or(value)
    }

    /// The share of a loop's trips that change its parameter `param`, or more.
    pub fn changes(&self, flow: &Flow, lir: &Lir, param: Value) -> f32 {
        let (header, variable) = (lir[param].block, self.of(param));
        let renews = |&id: &EdgeId| {
            flow.edges[id].from >= header && self.of(lir.argument(id, param)) != variable
        };
        let direct: f32 =
            lir.entries(header).filter(renews).map(|id| flow.edges[id].frequency).sum();
        ((direct + self.members[variable].writes) / flow.blocks[header].frequency).clamp(0.0, 1.0)
    }

    pub fn find(&mut self, flow: &Flow, lir: &Lir, liveness: &Liveness) {
        let alone =
            Member { first: Value::NONE, source: Value::NONE, latest: BlockId::NONE, writes: 0.0 };
        self.written.drain(..).for_each(|value| self.members[value] = alone);
        self.members.grow(if flow.loops.is_empty() { 0 } else { lir.nodes.len() }, alone);
        for block in flow.blocks.ids().filter(|&block| flow.blocks[block].in_loop.is_some()) {
            for param in lir.params(block) {
                // A weighted vote for the majority. The lead is the least by which it is ahead.
                let (mut arg, mut lead, mut fresh, mut total) = (Value::NONE, 0.0, 0.0, 0.0);
                for id in lir.entries(block).filter(|&id| flow.edges[id].from < block) {
                    let passed = lir.argument(id, param);
                    let weight = flow.edges[id].frequency;
                    total += weight;
                    if lir[passed].op != Op::Param {
                        fresh += weight;
                    } else if self.of(passed) == self.of(arg) {
                        lead += weight;
                    } else if weight >= lead {
                        (arg, lead) = (passed, weight - lead);
                    } else {
                        lead -= weight;
                    }
                }
                let (first, is_live) = (self.of(arg), liveness.sets.live_in(flow, block));
                if arg.is_some()
                    && !is_live(&liveness.lives[arg])
                    && self.members[first].latest != block
                {
                    let source = if lead >= super::NEARLY * fresh { arg } else { Value::NONE };
                    self.members[param] = Member { first, source, ..alone };
                    self.members[first].latest = block;
                    self.members[first].writes += total - lead;
                    self.written.extend([param, first]);
                }
            }
        }
    }
}
