//! The forms that a function takes on its way to machine code. The stages meet only in these.
//!
//! | Form | Made by | Holds |
//! |---|---|---|
//! | `flow` | `analyse` | Blocks, edges and loops |
//! | `lir` | `optimise`, then `abi` | Operations on machine words, in the blocks of the flow |
//! | `machine` | `select`, then `allocate` | Instructions, with their registers and moves |
//! | `image` | `emit` | Bytes that are not linked yet, their sites, and any `notes` on them |
//!
//! Each is a set of flat tables with typed indices, which keep their memory for the next function.
//! Together they are the backend's vocabulary, which the stages and the targets import whole. A
//! target describes itself to the stages in the terms of `registers` and `convention`.

mod context;
mod convention;
pub(crate) mod flow;
mod frames;
mod ids;
mod image;
pub(crate) mod lir;
pub(crate) mod machine;
#[cfg_attr(not(feature = "object"), allow(dead_code, reason = "only `object` reads some notes"))]
pub(crate) mod notes;
pub(crate) mod ops;
mod origin;
mod registers;
mod size;
mod vector;

// The flow and the low-level IR each have a `Block` and an `Edge`, which keep their paths.
#[allow(ambiguous_glob_reexports)]
pub(crate) use {context::*, convention::*, flow::*, frames::*, ids::*, image::*, lir::*};
pub(crate) use {machine::*, notes::*, ops::*, origin::*, registers::*, size::*, vector::*};

/// One function in each of its forms.
#[derive(Debug, Default)]
pub(crate) struct Forms {
    pub flow: Flow,
    pub lir: Lir,
    pub machine: Machine,
}
