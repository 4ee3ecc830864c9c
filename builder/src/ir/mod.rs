//! The IR: SSA with block parameters, in dense arrays.
//!
//! Everything here is plain data. A [`Function`] exists only once the seal has accepted it.

mod body;
mod c_signature;
mod constant;
pub(crate) mod direct;
mod enums;
pub(crate) mod eval;
mod flags;
mod function;
mod ids;
mod inst;
mod interner;
mod layout;
mod location;
mod op;
mod packed;
pub(crate) mod placement;
mod signature;
mod sites;
mod trap_kind;
mod ty;
mod typing;
pub(crate) mod validity;
mod vector;

pub(crate) use body::{Body, Switch};
pub use c_signature::{CSignature, CType};
pub use constant::Const;
pub use enums::Variant;
pub(crate) use eval::evaluate_lanes;
pub use eval::{evaluate, evaluate_scalar};
pub use flags::{AliasClass, MemFlags};
pub(crate) use function::BlockData;
pub use function::Function;
pub use ids::{BlockId, DataId, FuncId, InstId};
pub use inst::{Edge, Inst};
pub(crate) use inst::{List, Member};
pub use layout::{Layout, LayoutError, LayoutKind};
pub use location::Location;
pub(crate) use location::Site;
pub use op::{Class, Effect, Form, OPS, Op};
pub(crate) use packed::Packed;
pub use signature::Signature;
pub(crate) use sites::{SitePacker, Sites};
pub use trap_kind::TrapKind;
pub use ty::Ty;
pub(crate) use ty::word_count;
pub use typing::array_len;
pub(crate) use typing::{atomic_behind, converts, result_type};
pub use vector::VectorTy;

/// A name that a user gave to a value, block, function or data item. It may be any text.
pub type Name = std::borrow::Cow<'static, str>;

/// A copy of the user's text, so that a name need not outlive the call that gives it.
pub(crate) fn name_of(text: impl AsRef<str>) -> Name {
    text.as_ref().to_owned().into()
}
