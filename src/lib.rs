//! Generate code at run time, with malformed IR caught by rustc, and a fast x86-64 backend.
//!
//! ```
//! let limit = 100; // a Rust value, captured as a constant
//! let clamp = idom::jit!(|x: i64| -> i64 { if x < limit { x } else { limit } })?;
//! assert_eq!(clamp.call(300)?, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Write generated code as Rust | [`jit!`], [`define!`] and [`emit!`] |
//! | Build it by calls | [`Module::define`], and the methods of [`Block`] |
//! | Build blocks in any order | [`Module::define_graph`] |
//! | Change a finished function | [`Module::edit`] and [`passes`] |
//! | Store it as text | [`Module::parse`], and `Display` for [`Module`] |
//! | Run it | [`compile`] or [`interpret`], and then [`Code::get`] |

pub use idom_backend::{Compiler, compile};
pub use idom_builder::{
    AliasClass, Arg, Args, Block, CSignature, CType, Cases, Code, Compiled, Const, Data, Diagram,
    Dyn, Element, Error, ErrorKind, Field, FnPtr, Func, Graph, If, Interpreter, Label, Labels,
    Layout, LayoutError, LayoutKind, Location, Loop, MemFlags, Module, Name, Note, Op, Operand,
    Region, Row, Signature, Switch, Trap, TrapKind, Ty, Value, Var, interpret,
};

/// Changing a sealed function, through [`Module::edit`].
pub mod edit {
    pub use idom_builder::edit::{At, BlockRef, EdgeRef, Editor, InstRef, Repeat};
}

pub use idom_builder::passes;
pub use idom_macros::Element;

#[doc(hidden)]
#[path = "expansion/mod.rs"]
pub mod __private;
mod macros;

/// Reading a sealed function.
pub mod ir {
    pub use idom_builder::inspect::Analysis;
    pub use idom_builder::ir::{BlockId, DataId, Edge, Effect, FuncId, Function, Inst, InstId};
}

/// The bounds that generic frontends write. Only `idom` implements them.
pub mod types {
    pub use idom_builder::{
        Address, ArrayRef, Bits, Borrowed, CFn, CastTo, Comparable, Float, FloatLiteral, HostFn,
        HostResult, Int, Literal, Num, Params, Pointer, Reference, Results, Scalar, ScalarMut,
        ScalarRef, Shape, Signed, SliceRef, Static, Type,
    };
}

#[cfg(doctest)]
mod manual;
