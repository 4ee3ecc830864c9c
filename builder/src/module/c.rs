//! Importing C functions, and exporting generated functions to C.

use super::{Func, Module};
use crate::error::Error;
use crate::ir::{CSignature, CType, LayoutError, Ty};
use crate::program::FuncKind;
use crate::types::private::{Sealed, TOKEN, Token};
use crate::types::{Element, Params, Results, Scalar, for_each_arity};
use std::any::TypeId;
use std::ffi::c_void;
use std::sync::Arc;

impl CType {
    /// The C type of a scalar, or of a struct that derives [`Element`].
    ///
    /// # Errors
    /// If the type is past a limit of layouts.
    pub fn of<T: Element>() -> Result<CType, LayoutError> {
        let layout = T::layout()?;
        Ok(layout.as_scalar().map_or(CType::Struct(layout), scalar::<T>))
    }
}

fn scalar<T: 'static>(ty: Ty) -> CType {
    match TypeId::of::<T>() {
        id if id == TypeId::of::<u8>() => CType::U8,
        id if id == TypeId::of::<u16>() => CType::U16,
        _ => CType::Scalar(ty),
    }
}

/// An `unsafe extern "C" fn` pointer that takes up to 12 scalars, and gives one or none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an `unsafe extern \"C\" fn` pointer over scalars",
    note = "cast a function item, as in `abs as unsafe extern \"C\" fn(i32) -> i32`; for structs and variadic calls use `import_c_at`"
)]
pub trait CFn: Sealed {
    /// What it takes.
    type Params: Params;
    /// What it gives.
    type Results: Results;

    #[doc(hidden)]
    fn into_parts(self, _: Token) -> (CSignature, *const c_void);
}

macro_rules! c_fn {
    ($($t:ident $o:ident $v:ident),*) => {
        c_fn!([$($t),*] [] () = None);
        c_fn!([$($t),*] [Output] Output = Some(scalar::<Output>(Output::ty())));
    };
    ([$($t:ident),*] [$($output:ident)?] $results:ty = $result:expr) => {
        impl<$($t: Scalar,)* $($output: Scalar)?> Sealed for unsafe extern "C" fn($($t),*) $(-> $output)? {}

        #[allow(unused_parens)]
        #[diagnostic::do_not_recommend]
        impl<$($t: Scalar,)* $($output: Scalar)?> CFn for unsafe extern "C" fn($($t),*) $(-> $output)? {
            type Params = ($($t),*);
            type Results = $results;

            fn into_parts(self, _: Token) -> (CSignature, *const c_void) {
                (CSignature::new(&[$(scalar::<$t>($t::ty())),*], $result), self as *const c_void)
            }
        }
    };
}

c_fn!(A OA a);
for_each_arity!(c_fn);

impl Module {
    /// Imports the C function at `address`. Code that calls it needs
    /// [`Code::get_unchecked`](crate::Code::get_unchecked).
    #[track_caller]
    pub fn import_c_at(
        &self,
        name: impl AsRef<str>,
        signature: CSignature,
        address: *const c_void,
    ) -> Func {
        self.add_c(name.as_ref().into(), signature, Some(address.expose_provenance() as u64))
    }

    /// As [`import_c_at`](Self::import_c_at), with a signature that rustc reads from the pointer's type.
    #[track_caller]
    pub fn import_c_fn<F: CFn>(
        &self,
        name: impl AsRef<str>,
        function: F,
    ) -> Func<F::Params, F::Results> {
        let (signature, address) = function.into_parts(TOKEN);
        Func::new(self.id, self.import_c_at(name, signature, address).id)
    }

    /// Imports the C function that is called `name`. Compiling looks for it in the running process,
    /// and an object file leaves it to the linker. Code that calls it needs
    /// [`Code::get_unchecked`](crate::Code::get_unchecked).
    #[track_caller]
    pub fn import_c(&self, name: impl AsRef<str>, signature: CSignature) -> Func {
        self.add_c(name.as_ref().into(), signature, None)
    }

    /// Lets C call `func`, whose signature must be the [`operands`](CSignature::operands) of
    /// `signature`. An object file has the export as the global symbol `name`.
    ///
    /// The export's address is a C function pointer, both from
    /// [`Code::export_address`](crate::Code::export_address) and from
    /// [`Block::func_address`](crate::Block::func_address). Any other call of it calls `func`.
    ///
    /// # Errors
    /// If the signature is variadic or does not fit, or `func` is an export or belongs to another
    /// module.
    #[track_caller]
    pub fn export_c<P, R>(
        &self,
        name: impl AsRef<str>,
        signature: CSignature,
        func: Func<P, R>,
    ) -> Result<Func, Error> {
        let operands = signature.operands().clone();
        self.add_front(
            name.as_ref().into(),
            operands,
            FuncKind::Export { signature, target: self.own(func)? },
        )
    }

    #[track_caller]
    fn add_c(&self, name: Arc<str>, signature: CSignature, address: Option<u64>) -> Func {
        self.add(name, signature.operands().clone(), FuncKind::C { signature, address })
    }
}
