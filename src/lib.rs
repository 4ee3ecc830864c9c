//! Generate code at run time, with malformed IR caught by rustc, and a fast backend for x86-64 and AArch64.
//!
//! ```
//! let limit = 100; // a Rust value, captured as a constant
//! let clamp = idom::jit!(|x: i64| -> i64 { if x < limit { x } else { limit } })?;
//! assert_eq!(clamp.call(300)?, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The [manual] begins with a [tutorial](manual::tutorial), and has a page for each topic.
//!
//! | To | Start at |
//! |---|---|
//! | Write generated code as Rust | [`jit!`], [`define!`] and [`emit!`] |
//! | Build it by calls | [`Module::define`], and the methods of [`Block`] |
//! | Compute on vectors | [`Simd`] and [`Mask`] |
//! | Build blocks in any order | [`Module::define_graph`] |
//! | Change a finished function | [`Module::edit`] and [`passes`] |
//! | Store it as text | [`Module::parse`], and `Display` for [`Module`] |
//! | Run it | [`compile`] or [`interpret`], and then [`Code::get`] |
//! | Compile it piece by piece, as it is reached | [`Table`] |
//! | Understand an error from rustc | [Compile errors](manual::errors) |
//!
//! The features `disassemble`, `object` and
//! `debug-info` each add the method of [`Compiler`] with that name. Native code needs Linux or
//! macOS on x86-64 or AArch64, or Windows on x86-64. Elsewhere only [`interpret`] runs code.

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
