//! Anonymous mappings. Each system adds its own ways to put code in them.

use libc::{PROT_EXEC, PROT_READ, PROT_WRITE, c_int, c_void};
use std::io;
use std::ops::Range;

pub(crate) const CODE: c_int = PROT_READ | PROT_EXEC;
pub(crate) const DATA: c_int = PROT_READ | PROT_WRITE;

/// A mapping, which ends when this is dropped.
#[derive(Debug)]
pub(crate) struct Pages {
    pub(in crate::os) start: usize,
    pub(in crate::os) len: usize,
}

impl Pages {
    /// Zeros, at `hint` if that is free.
    pub(in crate::os) fn map(
        hint: usize,
        len: usize,
        access: c_int,
        flags: c_int,
    ) -> io::Result<Pages> {
        assert!(flags & libc::MAP_FIXED == 0);
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: without `MAP_FIXED`, the call replaces nothing.
        let start = unsafe { libc::mmap(hint as _, len, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Pages { start: start.expose_provenance(), len })
    }

    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.len
    }

    pub(in crate::os) fn pointer(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.start)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever runs its code keeps it alive.
        unsafe { libc::munmap(self.pointer(), self.len) };
    }
}
