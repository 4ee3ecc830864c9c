//! Counts the uses of each value that an effect depends on, and drops the parameters with none.
//!
//! It marks from the effects outwards, so a loop's parameter that only feeds itself is dead.

use crate::repr::flow::NONE;
use crate::repr::lir::{Exit, Lir, Op, Value};
use idom_builder::graphs::reset;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Demand {
    /// By nodes and exits that are not dead.
    pub uses: u32,
    /// Whether an instruction wants it in a register.
    pub is_needed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    pending: Vec<Value>,
    /// For a value that is a block's parameter, which one it is.
    params: Vec<u32>,
}

pub(super) fn count(lir: &mut Lir, demand: &mut Vec<Demand>, tables: &mut Tables) {
    reset(demand, lir.nodes.len(), Demand::default());
    reset(&mut tables.params, lir.nodes.len(), NONE);
    count_roots(lir, demand, &mut tables.params);
    sweep(lir, demand, tables);
    for block in &lir.blocks {
        for param in &mut lir.lists[block.params.range()] {
            if demand.get(param.index()).is_some_and(|demand| demand.uses == 0) {
                *param = Value::NONE;
            }
        }
    }
}

/// Counts the uses by exits and calls, and numbers the parameters on the way.
fn count_roots(lir: &Lir, demand: &mut [Demand], params: &mut [u32]) {
    let mut add_use = |value: Value| demand[value.index()].uses += 1;
    for block in &lir.blocks {
        for (param, index) in lir.lists[block.params.range()].iter().zip(0..) {
            if let Some(slot) = params.get_mut(param.index()) {
                *slot = index;
            }
        }
        match block.exit {
            Exit::Branch(on) | Exit::Switch(on, _) => add_use(on),
            Exit::Return(pins) => lir.pins[pins.range()].iter().for_each(|pin| add_use(pin.value)),
            _ => {}
        }
    }
    for call in &lir.calls {
        lir.pins[call.args.range()].iter().for_each(|pin| add_use(pin.value));
    }
}

/// Goes down the nodes. A value whose first use is found too late waits in `pending`.
fn sweep(lir: &Lir, demand: &mut [Demand], Tables { pending, params }: &mut Tables) {
    for swept in (0..lir.nodes.len()).rev() {
        if demand[swept].uses == 0 && !lir.nodes[swept].op.has_effect() {
            continue;
        }
        let mut next = Some(Value(swept as u32));
        while let Some(value) = next {
            let mut add_use = |used: Value| {
                demand[used.index()].uses += 1;
                if demand[used.index()].uses == 1
                    && used.index() > swept
                    && !lir[used].op.has_effect()
                {
                    pending.push(used);
                }
            };
            let node = &lir[value];
            node.args.iter().take_while(|arg| arg.is_some()).for_each(|&arg| add_use(arg));
            if node.op == Op::Given && params[value.index()] != NONE {
                let index = params[value.index()];
                lir.entries(node.block)
                    .for_each(|edge| add_use(lir.lists[(lir.edges[edge].args + index) as usize]));
            }
            next = pending.pop();
        }
    }
}
