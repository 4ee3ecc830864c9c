//! Dominators, dominance frontiers and loops of control-flow graphs, on bare node numbers.
//!
//! This is a crate of its own so that the macros can check dominance without building the IR a second time.

mod adjacency;
mod dominators;
mod forest;
mod frontier;
mod loops;
mod minima;

pub use adjacency::{Adjacency, reset};
pub use dominators::{Dominators, Subtree};
pub use forest::Forest;
pub use frontier::{Frontiers, frontier_within};
pub use loops::{Loop, Loops};
