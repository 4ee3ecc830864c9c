//! Changing a sealed function, as a transaction.
//!
//! An edit opens the function as a draft with the same numbering, and threads all of it on one
//! list: a marker for each block, then its instructions, then its terminator. A block is whatever
//! lies between a marker and a terminator, so splitting one is only inserting into the list, and
//! takes the same time however long the block is. The draft's own lists are written once, for the
//! seal, which checks the result as it checks any function.
//!
//! A method that returns an error has changed nothing that the function does.

mod change;
mod clone;
mod dominance;
mod editor;
mod erase;
mod handles;
mod insert;
mod layout;
mod order;
mod paste;
mod read;
mod repair;
mod transaction;
mod uses;

pub use clone::Repeat;
pub use editor::Editor;
pub use handles::{At, BlockRef, EdgeRef, InstRef};
pub(crate) use paste::Ending;
