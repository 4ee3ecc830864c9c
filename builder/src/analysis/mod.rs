//! Facts about control-flow graphs, on bare node numbers so that every crate can use them.

mod dominators;
mod frontier;
mod graph;

pub use dominators::Dominators;
pub(crate) use frontier::Frontiers;
pub use graph::{Adjacency, reset};
