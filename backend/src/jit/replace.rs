//! The replacements of native code.
//!
//! Each call of one is counted, so that it is freed as soon as the last call inside it ends. That
//! takes two atomic updates and no lock. A caller must reach the count before it holds one, so a
//! version's record is never freed while its slot lives. It is only used again.

use idom_builder::engine::{Callable, Link};
use idom_builder::ir::FuncId;
use std::mem::ManuallyDrop;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The record of one replacement.
#[derive(Debug, Default)]
struct Version {
    /// The calls inside it, and one more while it is current. The rest is valid unless this is 0.
    users: AtomicUsize,
    address: AtomicU64,
    reaches_tables: AtomicBool,
    /// Its place in `Versions::all`.
    index: usize,
}

#[derive(Debug, Default)]
struct Versions {
    all: Vec<(Arc<Version>, Option<Link>)>,
    /// The places that hold no code.
    free: Vec<usize>,
}

/// One replaceable function.
#[derive(Debug)]
#[repr(C)]
pub(super) struct Slot {
    /// What callers call: the first definition, or the function's wrapper if it has been replaced.
    /// It comes first, so that the wrapper can take its address for the slot's.
    cell: AtomicU64,
    pub func: FuncId,
    first: u64,
    wrapper: u64,
    /// Null while the first definition is current.
    current: AtomicPtr<Version>,
    versions: Mutex<Versions>,
}

impl Slot {
    pub fn new(func: FuncId) -> Slot {
        let (cell, current, versions) = Default::default();
        Slot { cell, func, first: 0, wrapper: 0, current, versions }
    }

    /// Gives the slot its addresses, once the code has them.
    pub fn place(&mut self, first: u64, wrapper: u64) {
        (self.cell, self.first, self.wrapper) = (first.into(), first, wrapper);
    }

    fn lock(&self) -> MutexGuard<'_, Versions> {
        self.versions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes `with`, which is native code, current.
    pub fn replace(&self, with: Option<Link>) {
        let mut versions = self.lock();
        let new = with.map_or(null_mut(), |code| {
            let index = versions.free.pop().unwrap_or(versions.all.len());
            if index == versions.all.len() {
                versions.all.push((Arc::new(Version { index, ..Version::default() }), None));
            }
            let (version, owner) = &mut versions.all[index];
            version.address.store(code.code_address().expect("the code is native"), Relaxed);
            version.reaches_tables.store(code.reaches_tables(), Relaxed);
            version.users.store(1, Release);
            *owner = Some(code);
            from_ref(&**version).cast_mut()
        });
        let former = self.current.swap(new, AcqRel);
        self.cell.store(if new.is_null() { self.first } else { self.wrapper }, Release);
        drop(versions);
        // SAFETY: a record lives as long as its slot.
        drop(Call { slot: self, version: unsafe { former.as_ref() } });
    }

    /// Begins a call. If a record is used again meanwhile, that is a newer version, which serves too.
    #[inline]
    pub fn acquire(&self) -> Call<'_> {
        let join = |users: usize| (users > 0).then(|| users + 1);
        loop {
            // SAFETY: a record lives as long as its slot.
            let version = unsafe { self.current.load(Acquire).as_ref() };
            if version.is_none_or(|it| it.users.try_update(Acquire, Relaxed, join).is_ok()) {
                return Call { slot: self, version };
            }
        }
    }

    #[cold]
    fn free(&self, index: usize) {
        let mut versions = self.lock();
        versions.free.push(index);
        let code = versions.all[index].1.take();
        // A destructor must not run under the lock.
        drop(versions);
        drop(code);
    }
}

/// One use of a version, or of the first definition.
pub(super) struct Call<'a> {
    slot: &'a Slot,
    version: Option<&'a Version>,
}

impl Call<'_> {
    pub fn address(&self) -> u64 {
        self.version.map_or(self.slot.first, |version| version.address.load(Relaxed))
    }

    pub fn reaches_tables(&self) -> bool {
        self.version.is_some_and(|version| version.reaches_tables.load(Relaxed))
    }
}

impl Drop for Call<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(version) = self.version.filter(|it| it.users.fetch_sub(1, AcqRel) == 1) {
            self.slot.free(version.index);
        }
    }
}

/// The counted calls that are running under one entry. Only calls that nest allocate.
#[derive(Default)]
pub(super) struct Calls {
    innermost: ManuallyDrop<Option<Call<'static>>>,
    outer: Vec<ManuallyDrop<Call<'static>>>,
}

impl Calls {
    #[inline]
    pub fn push(&mut self, call: Call<'static>) -> &Call<'static> {
        self.outer.extend(self.innermost.take().map(ManuallyDrop::new));
        self.innermost.insert(call)
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Call<'static>> {
        std::mem::replace(&mut self.innermost, self.outer.pop().map(ManuallyDrop::into_inner))
    }
}

/// A trap has left these. Each may keep the slot of the next alive, so the innermost ends first,
/// and if a destructor panics then the rest are leaked.
impl Drop for Calls {
    #[inline]
    fn drop(&mut self) {
        while self.innermost.is_some() {
            drop(self.pop());
        }
    }
}
