//! Facts about control-flow graphs, on bare node numbers so that every crate can use them.

mod adjacency;
mod dominators;
mod frontier;

pub use adjacency::{Adjacency, reset};
pub use dominators::Dominators;
pub(crate) use frontier::Frontiers;
