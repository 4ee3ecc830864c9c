//! The IR: SSA with block parameters, in dense arrays.
//!
//! Everything here is plain data. A [`Function`] exists only once the seal has accepted it.

mod body;
mod constant;
mod eval;
mod function;
mod inst;
mod location;
mod op;
mod signature;
mod sites;
mod trap_kind;
mod ty;
mod typing;

pub(crate) use body::{Body, Switch};
pub use constant::Const;
pub use eval::evaluate;
pub(crate) use function::BlockData;
pub use function::Function;
pub(crate) use inst::List;
pub use inst::{AliasClass, BlockId, DataId, Edge, FuncId, Inst, InstId, MemFlags};
pub use location::Location;
pub(crate) use location::Site;
pub use op::{Class, Effect, Form, Op};
pub use signature::{CSignature, CType, Signature};
pub(crate) use sites::{SitePacker, Sites};
pub use trap_kind::TrapKind;
pub use ty::{Layout, LayoutError, LayoutKind, Ty};
pub(crate) use typing::{converts, result_type};

/// A name that a user gave to a value, block, function or datum. It may be any text.
pub type Name = std::borrow::Cow<'static, str>;
