//! Which functions and data bear each name.
//!
//! Nothing is indexed until someone asks, and then only what was declared since the last question.
//! So declaring costs nothing here, and a question takes amortised logarithmic time.

use super::{Item, Program};
use crate::ir::{DataId, FuncId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// The bearers of one name, in the order of declaration.
#[derive(Debug, Default)]
struct Bearers {
    data: Vec<DataId>,
    funcs: Vec<FuncId>,
}

#[derive(Debug, Default)]
struct Table {
    by_name: HashMap<Arc<str>, Bearers>,
    /// How many of each have been indexed.
    data: usize,
    funcs: usize,
}

#[derive(Debug, Default)]
pub(super) struct NameIndex(Mutex<Table>);

/// A copy starts empty. Filling it takes about as long as copying it would.
impl Clone for NameIndex {
    fn clone(&self) -> NameIndex {
        NameIndex::default()
    }
}

impl Program {
    /// The first function that is called `name`.
    pub(crate) fn find(&self, name: &str) -> Option<FuncId> {
        self.with_bearers(name, |bearers| bearers.funcs.first().copied())?
    }

    /// The name of `item`, and which of its bearers that is, from 1. The data come first.
    pub(crate) fn spelling(&self, item: Item) -> (&str, u32) {
        let name = match item {
            Item::Data(data) => &self.data(data).name,
            Item::Func(func) => &self.func(func).name,
        };
        let earlier = self.with_bearers(name, |Bearers { data, funcs }| match item {
            Item::Data(own) => data.partition_point(|&other| other < own),
            Item::Func(own) => data.len() + funcs.partition_point(|&other| other < own),
        });
        (name, earlier.unwrap_or(0) as u32 + 1)
    }

    fn with_bearers<T>(&self, name: &str, ask: impl FnOnce(&Bearers) -> T) -> Option<T> {
        let table = &mut *self.names.0.lock().unwrap_or_else(PoisonError::into_inner);
        for id in (table.data..self.data.len()).map(DataId::new) {
            table.by_name.entry(self.data(id).name.clone()).or_default().data.push(id);
        }
        for id in (table.funcs..self.funcs.len()).map(FuncId::new) {
            table.by_name.entry(self.func(id).name.clone()).or_default().funcs.push(id);
        }
        (table.data, table.funcs) = (self.data.len(), self.funcs.len());
        table.by_name.get(name).map(ask)
    }
}
