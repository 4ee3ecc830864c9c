//! A linear memory that never moves.
//!
//! Its largest size is reserved at once, and the system backs a page when it is first touched. So
//! growing only raises the length, which lies just before the data: one register reaches both.

use super::reservation::Reservation;
use crate::error::Error;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use wasmparser::MemoryType;

/// A WebAssembly page has 2 to this power bytes.
pub(crate) const PAGE_BITS: u32 = 16;

const MAX_PAGES: u64 = 1 << 16;

/// Room for the length, which leaves the data aligned to the system's pages.
const HEADER: usize = 4096;

/// The offset in the reservation at which this many pages end.
fn end_of(pages: u64) -> usize {
    HEADER + (pages << PAGE_BITS) as usize
}

#[derive(Debug)]
pub(crate) struct LinearMemory {
    map: Reservation,
    pub maximum: Option<u64>,
}

impl LinearMemory {
    /// Where the length in bytes lies, from [`base`](Self::base).
    pub const LEN_OFFSET: i32 = -8;

    pub fn new(ty: MemoryType) -> Result<LinearMemory, Error> {
        let most = ty.maximum.unwrap_or(MAX_PAGES) << PAGE_BITS;
        let map = Reservation::new(HEADER + most as usize)
            .and_then(|map| map.commit(0..end_of(ty.initial)).map(|()| map));
        let map = map.map_err(|error| {
            Error::Resource(format!(
                "cannot reserve {most} bytes of addresses for a memory: {error}"
            ))
        })?;
        let memory = LinearMemory { map, maximum: ty.maximum };
        memory.len_cell().store(ty.initial << PAGE_BITS, Relaxed);
        Ok(memory)
    }

    pub fn base(&self) -> *mut u8 {
        self.map.start().wrapping_add(HEADER)
    }

    /// The length in bytes. It never falls.
    pub fn len(&self) -> u64 {
        self.len_cell().load(Relaxed)
    }

    pub fn pages(&self) -> u64 {
        self.len() >> PAGE_BITS
    }

    pub fn can_grow(&self) -> bool {
        self.pages() < self.maximum.unwrap_or(MAX_PAGES)
    }

    /// Adds `more` pages, and gives the number that there were.
    pub fn grow(&self, more: u32) -> Option<u32> {
        let pages = self.pages() + u64::from(more);
        let is_allowed = pages <= self.maximum.unwrap_or(MAX_PAGES);
        (is_allowed && self.map.commit(end_of(self.pages())..end_of(pages)).is_ok())
            .then(|| (self.len_cell().swap(pages << PAGE_BITS, Relaxed) >> PAGE_BITS) as u32)
    }

    /// # Safety
    /// Nothing else may use the bytes meanwhile. That holds in a function that generated code
    /// calls, and for whoever has the store mutably.
    pub unsafe fn with_bytes<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the length is within the mapping, and the caller has the bytes to itself.
        access(unsafe { std::slice::from_raw_parts_mut(self.base(), self.len() as usize) })
    }

    fn len_cell(&self) -> &AtomicU64 {
        // SAFETY: the word is aligned, and lies in the header, which no slice covers.
        unsafe { AtomicU64::from_ptr(self.base().offset(Self::LEN_OFFSET as isize).cast()) }
    }
}
