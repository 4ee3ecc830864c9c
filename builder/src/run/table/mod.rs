//! Function tables, as users hold them. To a module, a table is an import whose first parameter is
//! the index, so it needs no operation of its own.

mod entries;

pub use entries::Entries;

use super::Compiled;
use crate::error::{Error, ErrorKind, Report};
use crate::ir::Signature;
use crate::module::{Func, Module, signature_of};
use crate::program::FuncKind;
use crate::trap::Trap;
use crate::types::private::Indexes;
use crate::types::{Params, Results, Row, Shape, Static, for_each_arity};
use entries::Fallback;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

/// An array of compiled functions with parameters `P` and results `R`, which any module may call
/// through. Rust can fill and change it while other threads are calling.
///
/// A clone is another handle to the same table. The table lives while a handle does, or code that
/// [imports](Module::import_table) it. If its own entries import it, [`clear`](Self::clear) it to free them.
pub struct Table<P = Row, R = Row> {
    entries: Arc<Entries>,
    shape: PhantomData<fn() -> (P, R)>,
}

/// The parameters of a [`Table`]'s entries.
pub trait TableParams: Shape + Indexes {
    /// The parameters of a call through the table: a `usize` for the index, and then the entry's own.
    type Indexed;
}

impl Indexes for Row {}

impl TableParams for Row {
    type Indexed = Row;
}

#[diagnostic::do_not_recommend]
impl<T: Static> Indexes for T {}

#[diagnostic::do_not_recommend]
impl<T: Static> TableParams for T {
    type Indexed = (usize, T);
}

macro_rules! table_params {
    ($($t:ident $o:ident $v:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($t: Static),*> Indexes for ($($t,)*) {}

        #[allow(unused_parens)]
        #[diagnostic::do_not_recommend]
        impl<$($t: Static),*> TableParams for ($($t,)*) {
            type Indexed = (usize $(, $t)*);
        }
    };
}

for_each_arity!(table_params);

impl<P: Params, R: Results> Table<P, R> {
    /// A table of `len` empty entries. A call of an empty one traps with
    /// [`TrapKind::EmptyEntry`](crate::TrapKind::EmptyEntry).
    ///
    /// # Errors
    /// If `len` is more than 2<sup>27</sup>, or there is no memory.
    #[track_caller]
    pub fn new(len: usize) -> Result<Self, Error> {
        Entries::new(len, signature_of::<P, R>(), None).map(Table::of)
    }

    /// A table of `len` empty entries, where a call of an empty one asks `fallback` for the function
    /// at that index. The function fills the entry, and the call goes on into it. If `fallback`
    /// gives a trap, the call ends with that and the entry stays empty.
    ///
    /// No lock is held while `fallback` runs, so two threads may ask it for one index. The first
    /// answer is kept. If the entry is [removed](Self::remove) or the table is [cleared](Self::clear)
    /// meanwhile, the answer serves only the call that asked for it.
    ///
    /// # Errors
    /// It fails in the same cases as [`new`](Self::new).
    #[track_caller]
    pub fn with_fallback(
        len: usize,
        fallback: impl Fn(&Self, usize) -> Result<Compiled<P, R>, Trap> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Entries::new(len, signature_of::<P, R>(), Some(erased(fallback))).map(Table::of)
    }
}

impl Table {
    /// A table of `len` empty entries, for functions whose signature is chosen at run time.
    ///
    /// # Errors
    /// If `len` is more than 2<sup>27</sup>, there is no memory, or `signature` is not valid for a function.
    #[track_caller]
    pub fn new_dyn(len: usize, signature: Signature) -> Result<Table, Error> {
        Entries::new(len, signature, None).map(Table::of)
    }

    /// Like [`with_fallback`](Self::with_fallback), for functions whose signature is chosen at run time.
    ///
    /// # Errors
    /// It fails in the same cases as [`new_dyn`](Self::new_dyn).
    #[track_caller]
    pub fn with_fallback_dyn(
        len: usize,
        signature: Signature,
        fallback: impl Fn(&Table, usize) -> Result<Compiled, Trap> + Send + Sync + 'static,
    ) -> Result<Table, Error> {
        Entries::new(len, signature, Some(erased(fallback))).map(Table::of)
    }
}

fn erased<P, R>(
    fallback: impl Fn(&Table<P, R>, usize) -> Result<Compiled<P, R>, Trap> + Send + Sync + 'static,
) -> Fallback {
    Box::new(move |entries, index| fallback(&Table::of(entries), index).map(Compiled::into_dyn))
}

impl<P, R> Table<P, R> {
    fn of(entries: Arc<Entries>) -> Self {
        Table { entries, shape: PhantomData }
    }

    /// The number of entries, filled or not. It never changes.
    #[allow(
        clippy::len_without_is_empty,
        reason = "that would be taken to mean that none is filled"
    )]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The signature of the entries.
    pub fn signature(&self) -> &Signature {
        &self.entries.signature
    }

    /// The function at `index`, if that is in the table and filled.
    pub fn get(&self, index: usize) -> Option<Compiled<P, R>> {
        self.entries.get(index).map(typed)
    }

    /// Makes every later call of entry `index` run `function`. Calls that have begun finish in the
    /// old code. The table releases the old function once every call from Rust or C that might be
    /// running it has returned.
    ///
    /// # Errors
    /// If `index` is past the end, the signatures differ, or `function` is not safe to call.
    #[track_caller]
    pub fn set(&self, index: usize, function: &Compiled<P, R>) -> Result<(), Error> {
        let (function, at) = (function.clone().into_dyn(), Location::caller());
        self.entries.set(index, function).map_err(|report| report.note("set", at).into())
    }

    /// Empties entry `index`, and gives the function that it had.
    pub fn remove(&self, index: usize) -> Option<Compiled<P, R>> {
        self.entries.remove(index).map(typed)
    }

    /// Empties every entry, in time proportional to the number that are filled. The fallback stays.
    pub fn clear(&self) {
        self.entries.clear();
    }

    /// The same table, with its signature checked as it is used.
    #[must_use]
    pub fn into_dyn(self) -> Table {
        Table::of(self.entries)
    }
}

/// An entry has its table's signature, which `P` and `R` describe, and is safe to call.
fn typed<P, R>(function: Compiled) -> Compiled<P, R> {
    Compiled::new(function.code, function.func)
}

impl<P, R> Clone for Table<P, R> {
    fn clone(&self) -> Self {
        Table::of(self.entries.clone())
    }
}

impl<P, R> fmt::Debug for Table<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}

impl Module {
    /// Imports `table` as a function that takes an index, and calls that entry with the rest of its
    /// arguments. An index past the end traps. The table then lives as long as this module's code.
    ///
    /// Calling it is safe.
    #[track_caller]
    pub fn import_table<P: TableParams, R>(
        &self,
        name: impl AsRef<str>,
        table: &Table<P, R>,
    ) -> Func<P::Indexed, R> {
        let kind = FuncKind::Rust { callable: Some(table.entries.clone()), is_unsafe: false };
        self.add(name.as_ref().into(), table.entries.indexed.clone(), kind)
    }

    /// Makes calls of `func` go through `table`. `func` must be a function that has only been declared,
    /// or an import in parsed text.
    ///
    /// # Errors
    /// If `func` does not take an `i64` and then the table's parameters, or has other results. It also
    /// fails if `func` already has a definition, or belongs to another module.
    #[track_caller]
    pub fn bind_table<P, R>(&self, func: Func, table: &Table<P, R>) -> Result<(), Error> {
        let id = self.own(func)?;
        let (decl, wanted) = (self.read().func(id).clone(), &table.entries.indexed);
        if decl.signature == *wanted {
            return self.bind_callable(id, table.entries.clone());
        }
        let (name, found) = (decl.name, decl.signature);
        let message =
            format!("`{name}` has the signature `{found}`, but the table needs `{wanted}`");
        let report = Report::new(ErrorKind::TypeMismatch, message).note("declared", decl.location);
        Err(report.note("used", Location::caller()).help("the index comes first").into())
    }
}
