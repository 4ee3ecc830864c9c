//! The forms that a function takes on its way to machine code. The stages meet only in these.
//!
//! | Form | Made by | Holds |
//! |---|---|---|
//! | `flow` | `analyse` | Blocks, edges and loops |
//! | `lir` | `optimise` | Operations on machine words, in the blocks of the flow |
//! | `machine` | `select`, then `allocate` | Instructions, with their registers and moves |
//! | `image` | `encode` | Bytes that are not linked yet, and any `notes` on them |
//!
//! Each is a set of flat tables with `u32` indices, which keep their memory for the next function.

pub(crate) mod flow;
pub(crate) mod image;
pub(crate) mod lir;
pub(crate) mod machine;
#[cfg_attr(not(feature = "object"), allow(dead_code, reason = "only `elf` reads some notes"))]
pub(crate) mod notes;
