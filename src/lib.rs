//! Generate code at run time, with malformed IR caught by rustc, and a fast backend for x86-64 and AArch64.
//!
//! ```
//! let limit = 100; // a Rust value, captured as a constant
//! let clamp = idom::jit!(|x: i64| -> i64 { if x < limit { x } else { limit } })?;
//! assert_eq!(clamp.call(300)?, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **New to `idom`? Read the [tutorial](manual::tutorial).** The [manual] has a page for each topic.
//!
//! | To | Use | Manual |
//! |---|---|---|
//! | Write generated code as Rust | [`jit!`], [`define!`] and [`emit!`] | [The macro language](manual::macros) |
//! | Build IR with method calls | [`Module::define`], and the methods of [`Block`] | [The builder](manual::builder) |
//! | Build blocks in any order | [`Module::define_graph`] | [The graph form](manual::builder#the-graph-form) |
//! | Compute on vectors | [`Simd`] and [`Mask`] | [Vectors](manual::vectors) |
//! | Change a finished function | [`Module::edit`] and [`passes`] | [Editing functions](manual::editing) |
//! | Print and parse IR | `Display` for [`Module`], and [`Module::parse`] | [The IR](manual::ir) |
//! | Run a function | [`compile`] or [`interpret`], and then [`Code::get`] | [Embedding](manual::embedding), [Safety](manual::safety) |
//! | Compile functions when they are first called | [`Table`] | [Emulators and tiered VMs](manual::emulators) |
//! | Understand an error from rustc | | [Compile errors](manual::errors) |
//!
//! The [Cargo features](manual::stability#cargo-features) `disassemble`, `explain`, `object` and `debug-info` each
//! add the method of that name to [`Compiler`]. Native code needs Linux or macOS on x86-64 or AArch64, or Windows
//! on x86-64. On [other hosts](manual::hosts), use [`interpret`].

pub use idom_backend::{Compiler, Interpreter, StackBounds, Triple, compile, interpret};
pub use idom_builder::transform::{Remark, RemarkKind};
pub use idom_builder::{
    AliasClass, Arg, Block, CSignature, CType, Code, Compiled, Const, Data, Diagram, Dyn, Element,
    Error, ErrorKind, Field, FnPtr, Frame, Func, Graph, Label, Layout, LayoutError, LayoutKind,
    Location, Mask, MemFlags, Module, Note, Op, Roots, Row, Signature, Simd, Table, Trap, TrapKind,
    Ty, Value, Var, Variant, VectorTy, passes,
};
pub use idom_builder::{Cold, Interrupt, Pure, WithRoots};
pub use idom_macros::{Aggregate, Element};

/// Changing a sealed function, through [`Module::edit`].
pub mod edit {
    pub use idom_builder::edit::{At, BlockRef, EdgeRef, Editor, InstRef, Repeat};
}

/// What the control-flow methods of [`Block`] give.
pub mod flow {
    pub use idom_builder::{Cases, If, Labels, Loop, Region, Switch};
}

/// Reading a sealed function, which [`Module::body`] gives.
pub mod ir {
    pub use idom_builder::analysis::Analysis;
    pub use idom_builder::ir::{BlockId, DataId, Edge, Effect, FuncId, Function, Inst, InstId};
}

/// The bounds that generic frontends write. Only `idom` implements them.
pub mod types {
    pub use idom_builder::{
        Address, Args, ArrayRef, AtomicRef, Bits, Borrowed, CFn, CastTo, Comparable, ElementRef,
        Float, HandlerParams, HostFn, HostResult, Int, LaneCount, Lanewise, Literal, MaskElement,
        MaskFor, Num, Operand, Pairs, Parameter, Params, Plain, Pointer, Reference, Results,
        Returns, Rootable, Scalar, ScalarMut, ScalarRef, Shape, ShiftCount, Signed, SimdElement,
        SliceRef, Static, Storable, SupportedLaneCount, TableParams, ToBytes, Type, Vector,
    };
}

#[doc(hidden)]
#[path = "analyzer.rs"]
pub mod __analyzer;
#[doc(hidden)]
#[path = "expansion/mod.rs"]
pub mod __private;
mod macros;
#[cfg(doc)]
pub mod manual;
