//! Values, and handles to what a store holds.

use idom::{Signature, Ty};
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
            Val::FuncRef(_) => ValType::FUNCREF,
            Val::ExternRef(_) => ValType::EXTERNREF,
        }
    }
}

/// The IR type that holds a `ty`.
pub(crate) fn lower(ty: ValType) -> Ty {
    match ty {
        ValType::I32 => Ty::I32,
        ValType::I64 => Ty::I64,
        ValType::F32 => Ty::F32,
        ValType::F64 => Ty::F64,
        ValType::Ref(_) => Ty::Ptr,
        ValType::V128 => unreachable!("the validator refuses SIMD"),
    }
}

pub(crate) fn lower_signature(ty: &FuncType) -> Signature {
    let list = |types: &[ValType]| types.iter().copied().map(lower).collect::<Vec<_>>();
    Signature::new(&list(ty.params()), &list(ty.results()))
}
