//! What a table holds, for both engines.
//!
//! A map under a lock owns the functions. Beside it lies an array of their addresses, which native
//! code reads without the lock. An address is 0 if its entry is empty, or has no native code yet.
//! A function whose address has been there is *retired* when it leaves, and never simply dropped.
//! No destructor and no fallback runs under the lock, so an entry can be emptied while the fallback is
//! making its function. That function may then be out of date, and is not kept.

use crate::error::{Error, ErrorKind, Report};
use crate::ir::{Signature, TrapKind, Ty, word_count};
use crate::program::{Callable, Storage};
use crate::run::{Compiled, Limits, Link, Roots};
use crate::trap::Trap;
use std::collections::btree_map::Entry::Vacant;
use std::collections::{BTreeMap, HashMap};
use std::panic::Location;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::{fmt, iter};

/// The addresses then take 1 GiB, as the largest data item does. Pages that stay empty take no memory.
const MAX_LEN: usize = 1 << 27;
const WORD: usize = size_of::<u64>();

pub(super) type Fallback = Box<dyn Fn(Arc<Entries>, usize) -> Result<Compiled, Trap> + Send + Sync>;

struct Entry {
    function: Link,
    /// Native code that calls `function`, if that is interpreted and native code has called it.
    wrapper: Option<Link>,
}

impl Entry {
    fn retire(self) {
        self.wrapper.into_iter().chain([self.function]).for_each(Link::retire);
    }
}

#[derive(Default)]
struct State {
    filled: BTreeMap<usize, Entry>,
    /// The entries that wait for the fallback, each with the number of its request.
    requests: HashMap<usize, u64>,
    latest_request: u64,
}

impl State {
    /// Threads that ask for one entry at once share a request.
    fn begin_request(&mut self, index: usize) -> u64 {
        self.latest_request += 1;
        *self.requests.entry(index).or_insert(self.latest_request)
    }

    /// Whether the entry was still waiting for it.
    fn end_request(&mut self, index: usize, request: u64) -> bool {
        self.requests.get(&index) == Some(&request) && self.requests.remove(&index).is_some()
    }
}

/// The contents of a [`Table`](crate::Table).
pub struct Entries {
    pub(super) signature: Signature,
    /// That of a call through the table.
    pub(super) indexed: Signature,
    len: usize,
    /// The address of this struct, and then that of each entry's code.
    words: Storage,
    state: Mutex<State>,
    fallback: Option<Fallback>,
    this: Weak<Entries>,
}

impl Entries {
    #[track_caller]
    pub(super) fn new(
        len: usize,
        signature: Signature,
        fallback: Option<Fallback>,
    ) -> Result<Arc<Entries>, Error> {
        let at = Location::caller();
        let refusal =
            |kind, message: String| Error::from(Report::new(kind, message).note("at", at));
        let params: Vec<_> =
            iter::once(Ty::I64).chain(signature.params().iter().copied()).collect();
        let indexed = Signature::new(&params, signature.results());
        if let Some(flaw) = indexed.flaw() {
            let message = format!("the signature of the table is not allowed: {flaw}");
            return Err(refusal(ErrorKind::BadSignature, message));
        }
        if len > MAX_LEN {
            let message = format!("a table may have at most {MAX_LEN} entries, not {len}");
            return Err(refusal(ErrorKind::Limit, message));
        }
        let mut words = Storage::zeroed((1 + len) * WORD, WORD).ok_or_else(|| {
            refusal(ErrorKind::System, format!("there is no memory for a table of {len} entries"))
        })?;
        Ok(Arc::new_cyclic(|this: &Weak<Entries>| {
            words.write(0, this.as_ptr().expose_provenance() as u64);
            let (state, this) = (Mutex::default(), this.clone());
            Entries { signature, indexed, len, words, state, fallback, this }
        }))
    }

    /// The number of entries.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Where the array of addresses starts.
    pub fn addresses(&self) -> u64 {
        self.words.address() + WORD as u64
    }

    /// The table whose [`addresses`](Self::addresses) these are.
    ///
    /// # Safety
    /// That table must live for `'a`.
    pub unsafe fn behind<'a>(addresses: u64) -> &'a Entries {
        let header = with_exposed_provenance_mut::<u64>(addresses as usize - WORD);
        // SAFETY: `new` put the table's address before the array, and nothing changes that.
        unsafe { &*with_exposed_provenance_mut(*header as usize) }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows native code what entry `index` runs now. The caller holds the lock.
    fn publish(&self, index: usize, code: Option<&Link>) {
        assert!(index < self.len);
        let word = with_exposed_provenance_mut(self.addresses() as usize + WORD * index);
        // SAFETY: the word is within the array, which is aligned and only ever reached atomically.
        let word = unsafe { AtomicU64::from_ptr(word) };
        word.store(code.and_then(Link::code_address).unwrap_or(0), Ordering::SeqCst);
    }

    pub(super) fn get(&self, index: usize) -> Option<Compiled> {
        self.lock().filled.get(&index).map(|entry| entry.function.target().clone())
    }

    #[allow(clippy::result_large_err, reason = "the caller adds its location")]
    pub(super) fn set(&self, index: usize, function: Compiled) -> Result<(), Report> {
        let entry = self.admit(index, function)?;
        let mut state = self.lock();
        self.publish(index, Some(&entry.function));
        let former = state.filled.insert(index, entry);
        drop(state);
        former.into_iter().for_each(Entry::retire);
        Ok(())
    }

    pub(super) fn remove(&self, index: usize) -> Option<Compiled> {
        let mut state = self.lock();
        state.requests.remove(&index);
        let former = state.filled.remove(&index)?;
        self.publish(index, None);
        drop(state);
        let function = former.function.target().clone();
        former.retire();
        Some(function)
    }

    pub(super) fn clear(&self) {
        /// Goes on if an import's destructor panics.
        struct Rest(BTreeMap<usize, Entry>);
        impl Drop for Rest {
            fn drop(&mut self) {
                std::mem::take(&mut self.0).into_values().for_each(Entry::retire);
            }
        }
        let mut state = self.lock();
        state.requests.clear();
        state.filled.keys().for_each(|&index| self.publish(index, None));
        let mut rest = Rest(std::mem::take(&mut state.filled));
        drop(state);
        iter::from_fn(|| rest.0.pop_first()).for_each(|(_, entry)| entry.retire());
    }

    #[allow(clippy::result_large_err, reason = "the caller adds its location")]
    fn admit(&self, index: usize, function: Compiled) -> Result<Entry, Report> {
        let (wanted, found) = (&self.signature, function.signature());
        if index >= self.len {
            let message = format!("a table of {} entries has no index {index}", self.len);
            Err(Report::new(ErrorKind::OutOfRange, message))
        } else if found != wanted {
            let message =
                format!("the table's entries have the signature `{wanted}`, not `{found}`");
            Err(Report::new(ErrorKind::TypeMismatch, message))
        } else if let Some(why) = function.code.objection(function.func) {
            let message = format!("a table takes only safe functions, and {}", why.message);
            Err(Report { message, help: None, ..why })
        } else {
            Ok(Entry { function: Link::new(function), wrapper: None })
        }
    }

    /// What a call of entry `index` runs. It is in the table, or has been retired during this call.
    ///
    /// # Errors
    /// If `index` is past the end, or the entry is empty and the fallback does not fill it.
    pub fn resolve(&self, index: u64) -> Result<Compiled, Trap> {
        let index = usize::try_from(index).ok().filter(|&index| index < self.len);
        let index = index.ok_or_else(|| Trap::new(TrapKind::OutOfBounds))?;
        if let Some(function) = self.get(index) {
            return Ok(function);
        }
        let (fallback, this) = (self.fallback.as_ref().zip(self.this.upgrade()))
            .ok_or_else(|| Trap::new(TrapKind::EmptyEntry))?;
        let request = self.lock().begin_request(index);
        let answer = fallback(this, index).and_then(|function| {
            self.admit(index, function).map_err(|report| Trap::host(Error::from(report)))
        });
        let mut state = self.lock();
        let (is_wanted, entry) = (state.end_request(index, request), answer?);
        let first = state.filled.get(&index).unwrap_or(&entry);
        let function = first.function.target().clone();
        if is_wanted && let Vacant(place) = state.filled.entry(index) {
            self.publish(index, Some(&entry.function));
            place.insert(entry);
        } else {
            drop(state);
            entry.retire();
        }
        Ok(function)
    }

    /// As [`resolve`](Self::resolve), but gives the address of native code, which is retired when it
    /// leaves the table. `wrap` makes such code for an interpreted function.
    ///
    /// # Errors
    /// Also if `wrap` fails.
    pub fn resolve_native(
        &self,
        index: u64,
        wrap: impl FnOnce(&Compiled) -> Result<Compiled, Error>,
    ) -> Result<u64, Trap> {
        let function = Link::new(self.resolve(index)?);
        if let Some(address) = function.code_address() {
            return Ok(address);
        }
        let wrapper = Link::new(wrap(function.target()).map_err(Trap::host)?);
        let address = wrapper.code_address().expect("a wrapper is native code");
        let mut state = self.lock();
        let unused = match state.filled.get_mut(&(index as usize)) {
            Some(entry) if entry.function.target().is(function.target()) => {
                self.publish(index as usize, Some(&wrapper));
                entry.wrapper.replace(wrapper)
            }
            _ => Some(wrapper),
        };
        drop(state);
        unused.into_iter().for_each(Link::retire);
        Ok(address)
    }
}

impl Callable for Entries {
    unsafe fn invoke(
        &self,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        // SAFETY: the words are the index and then an entry's arguments, and have room for its
        // results. Every entry has the table's signature.
        unsafe {
            let function = Link::new(self.resolve(words.read())?);
            words.copy_from(words.add(1), word_count(self.signature.params()));
            function.invoke(words, limits, roots)
        }
    }

    fn reaches_tables(&self) -> bool {
        true
    }

    fn table(&self) -> Option<&Entries> {
        Some(self)
    }
}

impl fmt::Debug for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = f.debug_struct("Table");
        table.field("signature", &self.signature).field("len", &self.len).finish_non_exhaustive()
    }
}
