//! The IR, typed builder and seal of `idom`. It knows no target and no operating system.
//!
//! | Module | Does |
//! |---|---|
//! | `build`, `parse`, `edit` | Fill a `draft`, from builder calls, from IR text, or from a sealed function |
//! | `seal` | Checks a draft, and turns it into an immutable function of the `ir` |
//! | `print`, `diagram`, `analysis` | Show and analyse a sealed function |
//! | `passes` | Change a sealed function through the editor |
//! | `transform` | Optimises a sealed function for a backend |
//! | `interpret` | Runs sealed functions |
//! | `module`, `program` | Hold a module's declarations: the user's interface, and what the stages read |
//! | `run`, `trap` | Call code from Rust, whichever engine runs it |
//! | `types` | Maps Rust's types to the IR's |
//! | `graphs`, `error` | Provide the graph algorithms and the errors that the stages share |
//!
//! Depend on `idom`, which re-exports what users need. What only this crate exports is for the
//! project's other crates, and may change in any release.

#![allow(
    clippy::implied_bounds_in_impls,
    reason = "in the pages of `idom`, rustdoc shows `Item` only on `Iterator` itself"
)]

pub mod analysis;
mod build;
mod diagram;
mod draft;
pub mod edit;
mod error;
mod interpret;
pub mod ir;
mod module;
mod parse;
pub mod passes;
mod print;
mod program;
mod run;
mod seal;
pub mod transform;
mod trap;
mod types;

pub use build::{
    Args, Block, Cases, FloatLiteral, Graph, HandlerParams, If, Labels, Literal, Loop, Operand,
    Region, Switch,
};
pub use diagram::Diagram;
pub use error::{Error, ErrorKind, Note};
pub use idom_graphs as graphs;
pub use ir::{
    AliasClass, CSignature, CType, Const, Layout, LayoutError, LayoutKind, Location, MemFlags, Op,
    Signature, TrapKind, Ty, Variant, VectorTy,
};
pub use module::{CFn, Cold, Data, Func, HostFn, HostResult, Module, Pure, WithRoots};
pub use run::{Arg, Code, Compiled, Interrupt, Roots, Table, TableParams};
pub use trap::{Frame, Trap};
pub use types::{
    Address, ArrayRef, AtomicRef, Bits, Borrowed, CastTo, Comparable, Dyn, Element, ElementRef,
    Field, Float, FnPtr, Int, Label, LaneCount, Lanewise, Mask, MaskElement, MaskFor, Num, Pairs,
    Parameter, Params, Plain, Pointer, Reference, Results, Returns, Rootable, Row, Scalar,
    ScalarMut, ScalarRef, Shape, ShiftCount, Signed, Simd, SimdElement, SliceRef, Static, Storable,
    SupportedLaneCount, ToBytes, Type, Value, Var, Vector,
};

/// What the backend and the macros' expansion need besides the public API.
pub mod engine {
    pub use crate::build::Vouch;
    pub use crate::build::direct::{
        constant_of, duplicate, element_of, go_on, known_len, new_label, pin_caller, refuse,
        relabel, retype, stands_in, unscoped, variable, variable_ty,
    };
    pub use crate::build::groups::{Group, add_group, group_as_var, group_of, var_as_group};
    pub use crate::draft::VarId;
    pub use crate::error::Report;
    pub use crate::interpret::Interpreted;
    pub use crate::ir::direct::{
        constant_bits, fixed_operands, indirect_signature, same_location, subtree, wide_constant,
        without_promises, words_of,
    };
    pub use crate::ir::eval::fused::{mul_add_32, mul_add_64};
    pub use crate::ir::validity::{Initialise, initialise, is_valid, valid_ranges};
    pub use crate::module::{ValueFn, data_once, import_once, import_value_once};
    pub use crate::print::{Line, Listing, Symbols};
    pub use crate::program::{Callable, DataDecl, FuncDecl, FuncKind, Item, Program, Storage};
    pub use crate::run::{
        Engine, Entries, Limits, Link, NO_ROOTS, Vouched, new_code, watch, with_roots,
    };
    pub use crate::trap::{CALLS_PAST_HANDLER, TrapPlace, rethrown};
    pub use crate::types::derive::{Probe, enumeration, member, opaque_member, placed, structure};
    pub use crate::types::{
        AggregateWords, Flat, NotResult, Owned, Raw, Repr, Sink, Tuple, Words, borrowed_as,
        has_no_drop, owned_as, skip,
    };

    /// The declarations of `module` as they are now.
    pub fn snapshot(module: &crate::Module) -> std::sync::Arc<Program> {
        module.read().clone()
    }
}
