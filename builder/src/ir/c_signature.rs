//! What C functions take and give.

use super::{Layout, Signature, Ty};
use std::sync::Arc;

/// The type of a C function's parameter or result.
///
/// Unlike [`Ty`] it tells narrow integers apart by sign, because C extends them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CType {
    /// A scalar. An `i8` or `i16` is signed.
    Scalar(Ty),
    /// `uint8_t`.
    U8,
    /// `uint16_t`.
    U16,
    /// A struct that is passed by value.
    Struct(Layout),
}

impl CType {
    /// The type of the operand that stands for it. A struct is read through a reference.
    pub fn ty(self) -> Ty {
        match self {
            CType::Scalar(ty) => ty,
            CType::U8 => Ty::I8,
            CType::U16 => Ty::I16,
            CType::Struct(layout) => Ty::Ref(layout),
        }
    }
}

/// The signature of a C function, under the convention that C has on the target.
///
/// In the IR, a struct parameter is a reference to the struct. A struct result is one more
/// parameter, the last: a mutable reference to where it goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CSignature {
    params: Arc<[CType]>,
    result: Option<CType>,
    fixed: Option<usize>,
    operands: Signature,
}

impl CSignature {
    /// The signature of a function that is not variadic.
    pub fn new(params: &[CType], result: Option<CType>) -> CSignature {
        let mut types: Vec<Ty> = params.iter().map(|param| param.ty()).collect();
        let mut results = Vec::new();
        match result {
            Some(CType::Struct(layout)) => types.push(Ty::RefMut(layout)),
            other => results.extend(other.map(CType::ty)),
        }
        let operands = Signature::new(&types, &results);
        CSignature { params: params.into(), result, fixed: None, operands }
    }

    /// The signature of one call to a variadic function, which passes `extra` after `fixed`.
    /// An extra `f32` is passed as a `double`, as C does.
    pub fn variadic(fixed: &[CType], extra: &[CType], result: Option<CType>) -> CSignature {
        CSignature { fixed: Some(fixed.len()), ..CSignature::new(&[fixed, extra].concat(), result) }
    }

    /// The parameters, with the extra ones of a variadic call.
    pub fn params(&self) -> &[CType] {
        &self.params
    }

    /// The result, or `None` for `void`.
    pub fn result(&self) -> Option<CType> {
        self.result
    }

    /// How many parameters come before the `...`, if the function is variadic.
    pub fn fixed_params(&self) -> Option<usize> {
        self.fixed
    }

    /// The operands and results of a call in the IR.
    pub fn operands(&self) -> &Signature {
        &self.operands
    }

    /// Why no C function can have this signature, if so.
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        /// Keeps the arguments of a call well inside the limit on a stack frame.
        const MAX_BY_VALUE: u64 = 1 << 24;
        let mut by_value = 0;
        for ty in self.params.iter().chain(&self.result) {
            match *ty {
                CType::Scalar(Ty::Vector(_)) => {
                    return Some("C takes no vector or mask; pass the address of its lanes");
                }
                CType::Struct(layout) if layout.has_atomics() => {
                    return Some("an atomic cannot be passed by value; pass its address");
                }
                CType::Struct(layout) if layout.has_opaque() => {
                    return Some("an opaque field cannot be passed by value; pass its address");
                }
                CType::Struct(layout) if layout.has_enum_or_char() => {
                    return Some("an enum or a `char` cannot be passed by value; pass its address");
                }
                CType::Struct(layout) if layout.extent().is_rearranged => {
                    return Some("C has no struct with fields at these offsets; pass its address");
                }
                CType::Scalar(ty) if !ty.is_scalar() => {
                    return Some("C takes no slice or reference; pass its address");
                }
                CType::Struct(layout) if layout.align() > 16 => {
                    return Some("a struct that is passed by value may be aligned to at most 16");
                }
                CType::Struct(layout) => by_value += u64::from(layout.size()),
                _ => {}
            }
        }
        let too_large = "a call may pass at most 16 MiB of structs by value";
        (by_value > MAX_BY_VALUE).then_some(too_large).or(self.operands.flaw())
    }
}
