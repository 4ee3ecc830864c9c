//! The replacements that the interpreter calls in place of replaceable functions.

use crate::ir::FuncId;
use crate::program::Callable;
use crate::run::{Compiled, Link};
use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

/// The current replacement of each function of one module that has one.
#[derive(Debug, Default)]
pub(super) struct Replacements(RwLock<HashMap<FuncId, Arc<dyn Callable>>>);

impl Replacements {
    /// The replacement of `func`. Holding it keeps its code alive, so hold it for the whole call.
    pub fn get(&self, func: FuncId) -> Option<Arc<dyn Callable>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&func).cloned()
    }

    /// Gives back the former replacement, whose destructor must not run under the lock.
    pub fn set(&self, func: FuncId, with: Option<Compiled>) -> Option<Arc<dyn Callable>> {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        match with {
            Some(with) => all.insert(func, Arc::new(Link::new(with))),
            None => all.remove(&func),
        }
    }
}
