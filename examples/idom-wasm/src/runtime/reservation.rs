//! Addresses that take memory only as they are used.

use std::io;
use std::ops::Range;

/// Zeros, of which a first part can be read and written.
#[derive(Debug)]
pub(super) struct Reservation(cfg_select! { unix => { memmap2::MmapRaw } windows => { usize } });

#[cfg(unix)]
impl Reservation {
    pub fn new(len: usize) -> io::Result<Reservation> {
        Ok(Reservation(memmap2::MmapOptions::new().len(len).no_reserve_swap().map_anon()?.into()))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_mut_ptr()
    }

    /// Makes `bytes` usable, as they all are from the start.
    pub fn commit(&self, _bytes: Range<usize>) -> io::Result<()> {
        Ok(())
    }
}

/// Windows counts every usable page against its memory, even one that is never touched.
#[cfg(windows)]
mod windows {
    use super::{Range, Reservation, io};
    use windows_sys::Win32::System::Memory::*;

    fn allocate(start: *mut u8, len: usize, kind: VIRTUAL_ALLOCATION_TYPE) -> io::Result<usize> {
        // SAFETY: pages that are usable already keep their contents.
        match unsafe { VirtualAlloc(start.cast(), len, kind, PAGE_READWRITE) }.expose_provenance() {
            0 => Err(io::Error::last_os_error()),
            address => Ok(address),
        }
    }

    impl Reservation {
        pub fn new(len: usize) -> io::Result<Reservation> {
            allocate(std::ptr::null_mut(), len, MEM_RESERVE).map(Reservation)
        }

        pub fn start(&self) -> *mut u8 {
            std::ptr::with_exposed_provenance_mut(self.0)
        }

        /// Makes `bytes` usable.
        pub fn commit(&self, bytes: Range<usize>) -> io::Result<()> {
            if !bytes.is_empty() {
                allocate(self.start().wrapping_add(bytes.start), bytes.len(), MEM_COMMIT)?;
            }
            Ok(())
        }
    }

    impl Drop for Reservation {
        fn drop(&mut self) {
            // SAFETY: the addresses are this value's own.
            unsafe { VirtualFree(self.start().cast(), 0, MEM_RELEASE) };
        }
    }
}
