//! Values, and handles to what a store holds.

use idom::{Const, Signature, Ty};
use wasmparser::{FuncType, ValType};

macro_rules! handles {
    ($($name:ident $what:literal)*) => {$(
        #[doc = concat!("A ", $what, ". It means something only in the store that made it.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(pub(crate) usize);
    )*};
}

handles!(Func "function" Table "table" Memory "memory" Global "global");

/// A WebAssembly value. Floats are held as their bits, so that NaNs keep their payloads and compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Val {
    /// An `i32`.
    I32(i32),
    /// An `i64`.
    I64(i64),
    /// The bits of an `f32`.
    F32(u32),
    /// The bits of an `f64`.
    F64(u64),
    /// A `v128`, with lane 0 in the lowest bits.
    V128(u128),
    /// A `funcref`.
    FuncRef(Option<Func>),
    /// An `externref`: any number that the host chooses.
    ExternRef(Option<u32>),
}

impl Val {
    /// The value's type.
    pub fn ty(self) -> ValType {
        match self {
            Val::I32(_) => ValType::I32,
            Val::I64(_) => ValType::I64,
            Val::F32(_) => ValType::F32,
            Val::F64(_) => ValType::F64,
            Val::V128(_) => ValType::V128,
            Val::FuncRef(_) => ValType::FUNCREF,
            Val::ExternRef(_) => ValType::EXTERNREF,
        }
    }
}

/// The lanes of a `v128` in a local, a global, a signature or a block's parameters.
pub(crate) const V128_LANE: Ty = Ty::I64;

/// The vector of 128 bits whose lanes have the type `lane`.
pub(crate) fn v128_of(lane: Ty) -> Ty {
    let vector = lane.size().and_then(|size| Ty::vector(lane, 16 / size as usize));
    vector.expect("the lane is a number of up to 64 bits")
}

/// The lanes of type [`V128_LANE`] that hold `bits`.
pub(crate) fn v128_lanes(bits: u128) -> [Const; 2] {
    [bits, bits >> 64].map(|half| Const::I64(half as i64))
}

/// The IR type that holds a `ty`.
pub(crate) fn lower(ty: ValType) -> Ty {
    match ty {
        ValType::I32 => Ty::I32,
        ValType::I64 => Ty::I64,
        ValType::F32 => Ty::F32,
        ValType::F64 => Ty::F64,
        ValType::Ref(_) => Ty::Ptr,
        ValType::V128 => v128_of(V128_LANE),
    }
}

pub(crate) fn lower_signature(ty: &FuncType) -> Signature {
    let list = |types: &[ValType]| types.iter().copied().map(lower).collect::<Vec<_>>();
    Signature::new(&list(ty.params()), &list(ty.results()))
}
