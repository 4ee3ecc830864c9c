//! What a frontend says about a function for the optimiser: that it is cold, or pure.

use super::{Func, HostFn, Module};
use crate::error::Error;
use crate::ir::FuncId;
use crate::program::Marks;
use crate::run::Roots;
use crate::trap::Trap;
use crate::types::private::Token;
use crate::types::{Params, Results};

/// A Rust function that is imported as [cold](Module::mark_cold), by [`Module::import`] or by a
/// macro that calls it.
#[derive(Clone, Copy, Debug)]
pub struct Cold<F>(pub F);

/// A Rust function that is imported as [pure](Module::mark_pure), by [`Module::import`] or by a
/// macro that calls it. If it cannot be pure, the seal refuses a call of it.
#[derive(Clone, Copy, Debug)]
pub struct Pure<F>(pub F);

macro_rules! wrappers {
    ($($wrapper:ident $marks:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: Params, R: Results, F: HostFn<P, R>> HostFn<P, R> for $wrapper<F> {
            unsafe fn call_with_words(&self, token: Token, words: *mut u64, roots: Roots<'_>) -> Result<(), Trap> {
                // SAFETY: the signature is the same, and the caller keeps to it.
                unsafe { self.0.call_with_words(token, words, roots) }
            }

            fn takes_roots(&self, token: Token) -> bool {
                self.0.takes_roots(token)
            }

            fn marks(&self, token: Token) -> Marks {
                self.0.marks(token).with(Marks::$marks)
            }
        }
    )*};
}

wrappers!(Cold COLD, Pure PURE);

impl Module {
    /// Says that `func` is rarely called. A block that calls it is then compiled as a
    /// [cold](crate::Block::mark_cold) one is, even if it was built earlier.
    ///
    /// # Errors
    /// If `func` belongs to another module.
    #[track_caller]
    pub fn mark_cold<P, R>(&self, func: Func<P, R>) -> Result<(), Error> {
        self.own(func).map(|id| self.mark(id, Marks::COLD))
    }

    /// Promises that the import `func` has no effect, and that its results depend only on its
    /// arguments and on the memory that those point at.
    ///
    /// The compiler may then reuse the results of an equal call, and drop a call whose results are
    /// not used. It never makes a call that the code would not have made. So a false promise gives
    /// stale results or lost effects, and cannot make safe code unsafe.
    ///
    /// # Errors
    /// If `func` is not a Rust or C function, takes a `&mut` or [`Roots`], or belongs to another module.
    #[track_caller]
    pub fn mark_pure<P, R>(&self, func: Func<P, R>) -> Result<(), Error> {
        let id = self.own(func)?;
        self.read().func(id).check_pure()?;
        self.mark(id, Marks::PURE);
        Ok(())
    }

    pub(super) fn mark(&self, func: FuncId, marks: Marks) {
        if marks != Marks::NONE {
            self.write(|program| {
                let decl = &mut program.funcs[func.index()];
                decl.marks = decl.marks.with(marks);
            });
        }
    }
}
