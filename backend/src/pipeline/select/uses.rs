//! Dead-code elimination: counts the uses of each value that an effect depends on, and drops the
//! parameters with none.
//!
//! It marks from the effects outwards, so a loop's parameter that only feeds itself is dead.

use crate::repr::*;

#[derive(Debug, Default)]
pub(super) struct Uses {
    /// By nodes, exits and transfers that are not dead.
    pub counts: Table<Value, u32>,
    /// Values whose first use was found after the sweep had passed them.
    pending: Vec<Value>,
}

impl Uses {
    pub(super) fn count(&mut self, lir: &mut Lir) {
        self.counts.reset(lir.nodes.len(), 0);
        for block in lir.blocks.iter() {
            match block.exit {
                Exit::Branch(on) | Exit::Switch([on, Value::NONE], _) => self.counts[on] += 1,
                Exit::Switch(words, _) => words.iter().for_each(|&on| self.counts[on] += 1),
                _ => {}
            }
        }
        for transfer in lir.transfers.iter() {
            lir.pins[transfer.uses].iter().for_each(|pin| self.counts[pin.value] += 1);
        }
        let (counts, pending) = (self.counts.as_mut_slice(), &mut self.pending);
        for (swept, mut node) in lir.nodes.iter().enumerate().rev() {
            if !node.op.has_effect() & (counts[swept] == 0) {
                continue;
            }
            loop {
                let mut add_use = |used: Value| {
                    let Some(count) = counts.get_mut(used.index()) else { return };
                    *count += 1;
                    if used.index() > swept && *count == 1 && !lir[used].op.has_effect() {
                        pending.push(used);
                    }
                };
                if let Op::Param = node.op {
                    let item = |edge: EdgeId| Item(lir.edges[edge].args.0 + node.imm as u32);
                    lir.entries(node.block).for_each(|edge| add_use(lir.lists[item(edge)]));
                } else {
                    node.args.into_iter().for_each(add_use);
                }
                let Some(late) = pending.pop() else { break };
                node = &lir[late];
            }
        }
        for item in lir.blocks.iter().flat_map(|block| block.params.iter()) {
            if self.counts.get(lir.lists[item]) == Some(&0) {
                lir.lists[item] = Value::NONE;
            }
        }
    }
}
