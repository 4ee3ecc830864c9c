//! Zeroed, aligned memory that running code reaches by address.

use super::DataDecl;
use crate::error::{Error, ErrorKind, Report};
use std::alloc;
use std::ptr::NonNull;

/// An owned block of memory at a fixed address.
#[derive(Debug)]
pub struct Storage {
    start: NonNull<u8>,
    layout: alloc::Layout,
}

// SAFETY: the block is owned, and the type only hands out its address.
unsafe impl Send for Storage {}
// SAFETY: as for `Send`.
unsafe impl Sync for Storage {}

impl Storage {
    /// Zeroed memory, or `None` if there is not enough.
    pub(crate) fn zeroed(size: usize, align: usize) -> Option<Storage> {
        let layout = alloc::Layout::from_size_align(size.max(1), align).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Storage { start, layout })
    }

    /// A fresh copy of a datum.
    ///
    /// # Errors
    /// If there is not enough memory.
    pub fn of(decl: &DataDecl) -> Result<Storage, Error> {
        let size = decl.size().max(decl.bytes.len());
        let Some(storage) = Storage::zeroed(size, decl.element.align() as usize) else {
            let message = format!("there is no memory for the {size} bytes of `{}`", decl.name);
            return Err(Report::new(ErrorKind::System, message).into());
        };
        // SAFETY: the new block is at least as long as `bytes`, and overlaps nothing.
        unsafe {
            storage.start.as_ptr().copy_from_nonoverlapping(decl.bytes.as_ptr(), decl.bytes.len())
        };
        Ok(storage)
    }

    /// Writes a word, which must lie within the block.
    pub(super) fn write(&mut self, offset: usize, word: u64) {
        assert!(offset + size_of::<u64>() <= self.layout.size());
        // SAFETY: the bytes are within the block, which is borrowed mutably.
        unsafe { self.start.add(offset).cast::<u64>().write_unaligned(word) }
    }

    /// The address, as running code holds it.
    pub fn address(&self) -> u64 {
        self.start.as_ptr().expose_provenance() as u64
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: `zeroed` allocated it with this layout, and nothing else frees it.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
