//! Tells the system's unwinder about code, for as long as it lives.
//!
//! Before GCC 13, libgcc keeps its tables in lists, which it walks for each frame of every panic and
//! for each table that is withdrawn. So the modules of a chunk share one table. Another thread may
//! be reading that, so it is never replaced: it has one entry for the whole chunk, whose rules are
//! in the order of their addresses, and each module appends its own. An unwinder stops reading at
//! the first address past the one that it wants, and so before any byte that is yet to be written.

use crate::os::unix::{ForkSafeMutex, Pages, eh_frame};
use gimli::{DW_CFA_remember_state, DW_CFA_restore_state, DW_CFA_set_loc};
use std::collections::btree_map::{BTreeMap, Entry};
use std::io;
use std::ops::Range;

/// The room for rules for each byte of code. The most that one needs is six, for a push.
const RULE_BYTES: usize = 8;
/// The bytes of an entry before its rules: its length, its distance from the common entry, and the
/// address and length of its code.
const HEADER: usize = 24;

/// By the addresses of their chunks.
static TABLES: ForkSafeMutex<BTreeMap<usize, SharedTable>> = ForkSafeMutex::new(BTreeMap::new());

/// Must be dropped before the code that it describes.
#[derive(Debug)]
pub(crate) enum Unwinding {
    Own(Vec<u8>),
    Shared { chunk: usize },
}

impl Unwinding {
    /// `table` is the `.eh_frame` of some code, with absolute addresses. The modules that share a
    /// `chunk` must come in the order of their addresses.
    pub fn new(table: Vec<u8>, chunk: Option<Range<usize>>) -> io::Result<Unwinding> {
        let Some(chunk) = chunk else {
            let _tables = TABLES.lock();
            // SAFETY: the table is well formed, and stays where it is until `drop` takes it back.
            unsafe { eh_frame::register(table.as_ptr()) };
            return Ok(Unwinding::Own(table));
        };
        let mut entries = eh_frame::entries(&table);
        let common = entries.next().expect("a table starts with its common entry");
        let rules = rules(entries);
        let mut tables = TABLES.lock();
        let shared = match tables.entry(chunk.start) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(SharedTable::new(common, &chunk)?),
        };
        shared.append(&rules)?;
        shared.modules += 1;
        Ok(Unwinding::Shared { chunk: chunk.start })
    }
}

impl Drop for Unwinding {
    fn drop(&mut self) {
        // It also keeps `fork` away from the unwinder's own lock.
        let mut tables = TABLES.lock();
        match self {
            // SAFETY: `new` registered it.
            Unwinding::Own(table) => unsafe { eh_frame::withdraw(table.as_ptr()) },
            Unwinding::Shared { chunk } => {
                let shared = tables.get_mut(chunk).expect("it lives as long as its modules");
                shared.modules -= 1;
                if shared.modules == 0 {
                    tables.remove(chunk);
                }
            }
        }
    }
}

/// The rules of all `entries` as one sequence, which leaves the state as it found it.
fn rules<'a>(entries: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut all = Vec::new();
    for entry in entries {
        let word = |at: usize| u64::from_le_bytes(*entry[at..].first_chunk().expect("a header"));
        let go_to = |address: u64| [DW_CFA_set_loc.0].into_iter().chain(address.to_le_bytes());
        let (start, len, rules) = (word(8), word(16), &entry[HEADER..]);
        // Zeros do nothing.
        let has_rules = rules.iter().any(|&byte| byte != 0);
        if has_rules {
            all.extend(go_to(start).chain([DW_CFA_remember_state.0]));
            all.extend(rules);
        }
        all.extend(go_to(start + len).chain(has_rules.then_some(DW_CFA_restore_state.0)));
    }
    all
}

struct SharedTable {
    pages: Pages,
    /// The addresses that are left for rules.
    room: Range<usize>,
    modules: usize,
}

impl SharedTable {
    fn new(common: &[u8], chunk: &Range<usize>) -> io::Result<SharedTable> {
        let pages = Pages::writable(chunk.len() * RULE_BYTES)?;
        // The last word stays zero, to end the table.
        let room = pages.range().start..pages.range().end - 8;
        let fields = [room.len() - common.len() - 4, common.len() + 4].map(|field| field as u32);
        let mut head = common.to_vec();
        head.extend(fields.into_iter().flat_map(u32::to_le_bytes));
        head.extend([chunk.start, chunk.len()].into_iter().flat_map(usize::to_le_bytes));
        let mut table = SharedTable { pages, room, modules: 0 };
        table.append(&head).expect("an empty table has room");
        // SAFETY: the table is well formed, and stays where it is until `drop` takes it back.
        unsafe { eh_frame::register(table.start()) };
        Ok(table)
    }

    fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.pages.range().start)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.room.len() {
            return Err(io::Error::other("the unwind table is full"));
        }
        // SAFETY: the room is in the pages, and no unwinder reads that far.
        unsafe { self.start().with_addr(self.room.start).copy_from(bytes.as_ptr(), bytes.len()) };
        self.room.start += bytes.len();
        Ok(())
    }
}

impl Drop for SharedTable {
    fn drop(&mut self) {
        // SAFETY: `new` registered it.
        unsafe { eh_frame::withdraw(self.start()) };
    }
}
