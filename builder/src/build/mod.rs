//! The typed builder.
//!
//! Each arm or loop body borrows its guard, and each guard borrows its parent, so only the
//! innermost open [`Block`] is usable. A value or a label keeps its scope's borrow alive. So being
//! able to name one proves dominance, and no signature needs a `'v: 's` bound.
//!
//! Emitting never fails and never folds. A mistake that rustc cannot see is left in the draft, or
//! recorded with its caller's location, and the seal reports it.
//!
//! The comment beside a terminator's `self` is for the user: rustc quotes that line in its errors.

mod arithmetic;
mod atomics;
mod block;
mod calls;
mod convert;
mod define;
pub(crate) mod direct;
mod emit;
mod enums;
mod graph;
pub(crate) mod groups;
mod guards;
mod handlers;
mod jumps;
mod labels;
mod literal;
mod memory;
mod operand;
mod raw;
mod slices;
mod spare;
mod state;
mod traps;
mod variables;
mod vectors;
mod vouch;
mod wide;

pub use block::Block;
pub use graph::Graph;
pub use guards::{If, Loop, Region, Switch};
pub use handlers::HandlerParams;
pub use jumps::Cases;
pub use labels::Labels;
pub use literal::{FloatLiteral, Literal};
pub use operand::{Args, Operand};
pub(crate) use spare::{KEPT_INSTS, spare_state};
pub(crate) use state::{Context, RETURN, State};
pub use vouch::Vouch;
