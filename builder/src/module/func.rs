//! The handle of one function.

use crate::ir::FuncId;
use crate::program::ModuleId;
use crate::types::Row;
use std::fmt;
use std::marker::PhantomData;

/// A function of a [`Module`](crate::Module), with parameters `P` and results `R`.
///
/// It has no lifetime, so it can be kept anywhere. Using it with another module is an error.
pub struct Func<P = Row, R = Row> {
    pub(crate) module: ModuleId,
    pub(crate) id: FuncId,
    shape: PhantomData<fn() -> (P, R)>,
}

impl<P, R> Func<P, R> {
    pub(crate) fn new(module: ModuleId, id: FuncId) -> Self {
        Func { module, id, shape: PhantomData }
    }

    /// The same function without its Rust types. The seal checks calls of it instead of rustc.
    #[must_use]
    pub fn into_dyn(self) -> Func {
        Func::new(self.module, self.id)
    }

    /// The index by which the module's instructions name it.
    pub fn id(self) -> FuncId {
        self.id
    }
}

impl<P, R> Copy for Func<P, R> {}

impl<P, R> Clone for Func<P, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, R> PartialEq for Func<P, R> {
    fn eq(&self, other: &Self) -> bool {
        (self.module, self.id) == (other.module, other.id)
    }
}

impl<P, R> Eq for Func<P, R> {}

impl<P, R> std::hash::Hash for Func<P, R> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.module, self.id).hash(state);
    }
}

impl<P, R> fmt::Debug for Func<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Func").field(&self.id.index()).finish()
    }
}
