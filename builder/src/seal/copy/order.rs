//! The order of a sealed function's blocks.

use super::Tables;
use crate::draft::Draft;
use crate::graphs::reset;
use crate::seal::Flow;

/// Keeps the order in which the blocks were written, if that puts each after its dominators.
pub(super) fn choose_order(draft: &Draft, flow: &Flow, tables: &mut Tables) {
    let Tables { order, new_blocks, .. } = tables;
    let tree = &flow.tree;
    order.clear();
    order.push(0);
    order.extend(
        draft
            .order
            .iter()
            .map(|block| block.0)
            .filter(|&block| block != 0 && tree.is_reachable(block)),
    );
    reset(new_blocks, draft.blocks.len(), u32::MAX);
    let follows_dominators = order.iter().zip(0..).all(|(&block, place)| {
        new_blocks[block as usize] = place;
        tree.idom(block).is_none_or(|idom| new_blocks[idom as usize] < place)
    });
    if !follows_dominators || order.len() != tree.order().len() {
        order.clear();
        order.extend(tree.order());
        order.iter().zip(0..).for_each(|(&block, place)| new_blocks[block as usize] = place);
    }
}
