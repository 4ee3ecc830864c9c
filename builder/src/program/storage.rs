//! Zeroed, aligned memory that running code reaches by address.

use super::DataDecl;
use crate::error::{Error, ErrorKind, Report};
use std::alloc;
use std::ptr::NonNull;

/// Bytes are copied in runs of this many, and a run of zeros is skipped.
const PAGE: usize = 4096;

/// An owned block of memory at a fixed address. A large one is resident only where it is touched.
#[derive(Debug)]
pub struct Storage {
    start: NonNull<u8>,
    /// What was allocated, which has room to align `start`.
    block: NonNull<[u8]>,
}

// SAFETY: the block is owned, and is written here only through `&mut self`. Whoever uses its
// address answers for those accesses.
unsafe impl Send for Storage {}
// SAFETY: as for `Send`.
unsafe impl Sync for Storage {}

impl Storage {
    /// Zeroed memory, or `None` if there is not enough.
    pub(crate) fn zeroed(size: usize, align: usize) -> Option<Storage> {
        // The block is aligned by hand. For a large alignment the system's allocator would write
        // every zero, and so make every page resident.
        let layout = alloc::Layout::array::<u8>(size.max(1).checked_add(align - 1)?).ok()?;
        // SAFETY: the size is not zero.
        let first = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        // SAFETY: the padding is less than `align`, so it and `size` bytes lie within the block.
        let start = unsafe { first.add(first.addr().get().wrapping_neg() % align) };
        Some(Storage { start, block: NonNull::slice_from_raw_parts(first, layout.size()) })
    }

    /// A fresh copy of a data item.
    ///
    /// # Errors
    /// If there is not enough memory.
    pub fn of(decl: &DataDecl) -> Result<Storage, Error> {
        let size = decl.size().max(decl.bytes.len());
        let Some(mut storage) = Storage::zeroed(size, decl.element.align() as usize) else {
            let message = format!("there is no memory for the {size} bytes of `{}`", decl.name);
            return Err(Report::new(ErrorKind::System, message).into());
        };
        for (index, page) in decl.bytes.chunks(PAGE).enumerate() {
            if *page != [0; PAGE][..page.len()] {
                storage.write_bytes(index * PAGE, page);
            }
        }
        Ok(storage)
    }

    /// Writes a word, which must lie within the block.
    pub(crate) fn write(&mut self, offset: usize, word: u64) {
        self.write_bytes(offset, &word.to_ne_bytes());
    }

    fn write_bytes(&mut self, offset: usize, bytes: &[u8]) {
        let padding = self.start.addr().get() - self.block.addr().get();
        assert!(padding + offset + bytes.len() <= self.block.len());
        // SAFETY: the destination is within the block, which is borrowed mutably.
        unsafe { self.start.add(offset).as_ptr().copy_from(bytes.as_ptr(), bytes.len()) }
    }

    /// The address, as running code holds it.
    pub fn address(&self) -> u64 {
        self.start.as_ptr().expose_provenance() as u64
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: `zeroed` allocated it with this layout, and nothing else frees it.
        unsafe {
            let layout = alloc::Layout::from_size_align_unchecked(self.block.len(), 1);
            alloc::dealloc(self.block.cast().as_ptr(), layout)
        }
    }
}
