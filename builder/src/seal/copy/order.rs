//! The order of a sealed function's blocks.

use super::Tables;
use crate::draft::Draft;
use crate::graphs::reset;
use crate::seal::Flow;

/// Keeps the order in which the blocks were written, if that puts each after its dominators.
pub(super) fn choose_order(draft: &Draft, flow: &Flow, tables: &mut Tables) {
    let Tables { order, new_blocks, .. } = tables;
    let tree = &flow.tree;
    reset(new_blocks, draft.blocks.len(), u32::MAX);
    new_blocks[0] = 0;
    order.clear();
    order.push(0);
    for block in &draft.order {
        // The entry has no dominator, and neither has a block that is dropped.
        let Some(idom) = tree.idom(block.0) else { continue };
        if new_blocks[idom as usize] == u32::MAX {
            break;
        }
        new_blocks[block.index()] = order.len() as u32;
        order.push(block.0);
    }
    if order.len() != tree.order().len() {
        order.clear();
        order.extend(tree.order());
        order.iter().zip(0..).for_each(|(&block, place)| new_blocks[block as usize] = place);
    }
}
