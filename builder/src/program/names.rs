//! Finds functions and data by name.
//!
//! Nothing is indexed until someone asks, and then only what was declared since the last question.
//! So declaring costs nothing here, and a question takes amortised logarithmic time.

use super::{Item, Program};
use crate::ir::{DataId, FuncId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// The data and the functions that have one name, each in the order of declaration.
#[derive(Debug, Default)]
struct Named {
    data: Vec<DataId>,
    funcs: Vec<FuncId>,
}

#[derive(Debug, Default)]
struct Table {
    by_name: HashMap<Arc<str>, Named>,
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
        self.with_named(name, |named| named.funcs.first().copied())?
    }

    /// The name of `item`, and its number among the items that have that name, counting from 1. The
    /// data are counted first.
    pub(crate) fn spelling(&self, item: Item) -> (&str, u32) {
        let name = match item {
            Item::Data(data) => &self.data(data).name,
            Item::Func(func) => &self.func(func).name,
        };
        let earlier = self.with_named(name, |Named { data, funcs }| match item {
            Item::Data(own) => data.partition_point(|&other| other < own),
            Item::Func(own) => data.len() + funcs.partition_point(|&other| other < own),
        });
        (name, earlier.unwrap_or(0) as u32 + 1)
    }

    fn with_named<T>(&self, name: &str, ask: impl FnOnce(&Named) -> T) -> Option<T> {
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
