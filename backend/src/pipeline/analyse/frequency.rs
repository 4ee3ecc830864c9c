//! Guesses how often each block and edge runs, in one forward pass.
//!
//! A block's frequency is positive and finite, so later stages may divide by it.

use crate::repr::flow::{Block, Edge, Flow, Role, Span};

/// How often a loop is taken to repeat.
const TRIPS: f32 = 8.0;
/// How much less likely an edge to a cold block is than another.
const COLD_ODDS: f32 = 1.0 / 1024.0;
/// The range of a block's frequency, which a deep nest of branches or loops would otherwise leave.
const RAREST: f32 = 1e-9;
const COMMONEST: f32 = 1e18;

/// Shares out each block's frequency among its edges. A block that only cold blocks lead to is cold.
pub(super) fn estimate(flow: &mut Flow) {
    flow.blocks[0].frequency = 1.0;
    for from in 0..flow.blocks.len() as u32 {
        let inside =
            flow.loop_of(from).map_or(Span::new(0, flow.blocks.len()), |inner| inner.blocks);
        let ceiling = flow.block(inside.start).frequency;
        let block = &mut flow.blocks[from as usize];
        block.is_cold |= block.frequency == 0.0;
        block.frequency = block.frequency.clamp(RAREST, ceiling.max(RAREST));
        let block = *block;
        let leaves = |edge: &Edge| !inside.contains(edge.to);
        let odds = |blocks: &[Block], edge: &Edge| match () {
            () if blocks[edge.to as usize].is_cold => COLD_ODDS,
            () if leaves(edge) => 1.0 / (TRIPS - 1.0),
            () => 1.0,
        };
        let edges = &mut flow.edges[block.edges.range()];
        let total: f32 = edges.iter().map(|edge| odds(&flow.blocks, edge)).sum();
        for edge in edges {
            edge.frequency = block.frequency * odds(&flow.blocks, edge) / total;
            if leaves(edge) {
                edge.frequency = edge.frequency.min(ceiling / TRIPS);
            }
            if edge.to > from && !block.is_cold {
                let trips = if block.role == Role::Preheader { TRIPS } else { 1.0 };
                let target = &mut flow.blocks[edge.to as usize];
                target.frequency = (target.frequency + edge.frequency * trips).min(COMMONEST);
            }
        }
    }
}
