//! Guesses how often each block and edge runs, in one forward pass.
//!
//! A block's frequency is positive and finite, so later stages may divide by it.

use crate::repr::*;

/// How often a loop is taken to repeat.
const TRIPS: f32 = 8.0;
/// How much less likely an edge to a cold block is than another.
const COLD_ODDS: f32 = 1.0 / 1024.0;
/// The range of a block's frequency, which a deep nest of branches or loops would otherwise leave.
const RAREST: f32 = 1e-9;
const COMMONEST: f32 = 1e18;

/// Shares out each block's frequency among its edges. A block that only cold blocks lead to is cold.
pub(super) fn estimate(flow: &mut Flow) {
    flow.blocks[BlockId::FIRST].frequency = 1.0;
    let everything = flow.blocks.since(BlockId::FIRST);
    for from in everything.iter() {
        let inside: Span<_> = flow.loop_of(from).map_or(everything, |inner| inner.blocks);
        let ceiling = flow.blocks[inside.start].frequency;
        let block = &mut flow.blocks[from];
        block.is_cold |= block.frequency == 0.0;
        block.frequency = block.frequency.min(ceiling).max(RAREST);
        let block = *block;
        let mut total = 0.0;
        for edge in block.edges.iter() {
            let edge = &mut flow.edges[edge];
            let odds = if inside.contains(edge.to) { 1.0 } else { 1.0 / (TRIPS - 1.0) };
            edge.frequency = if flow.blocks[edge.to].is_cold { COLD_ODDS } else { odds };
            total += edge.frequency;
        }
        let trips = if block.role == Role::Preheader { TRIPS } else { 1.0 };
        for edge in block.edges.iter() {
            let edge = &mut flow.edges[edge];
            edge.frequency = block.frequency * edge.frequency / total;
            if !inside.contains(edge.to) {
                edge.frequency = edge.frequency.min(ceiling / TRIPS);
            }
            if edge.to > from && !block.is_cold {
                let target = &mut flow.blocks[edge.to];
                target.frequency = (target.frequency + edge.frequency * trips).min(COMMONEST);
            }
        }
    }
}
