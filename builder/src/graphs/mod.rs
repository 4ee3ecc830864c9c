//! Facts about control-flow graphs, on bare node numbers so that every crate can use them.

mod adjacency;
mod dominators;
mod forest;
mod frontier;
mod loops;
mod minima;

pub use adjacency::{Adjacency, reset};
pub use dominators::{Dominators, Subtree};
pub(crate) use forest::Forest;
pub(crate) use frontier::{Frontiers, frontier_within};
pub use loops::{Loop, Loops};
