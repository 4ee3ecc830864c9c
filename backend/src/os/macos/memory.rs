//! Mappings for code. They have `MAP_JIT`, without which the hardened runtime runs no new code.
//!
//! On Arm, each thread sees all such memory as either writable or executable, and chooses which. So one
//! thread can add to a chunk while others run it. Intel's Macs have no such switch. There each module has
//! a mapping of its own, which is protected once it is filled.

use crate::os::unix::{CODE, DATA, Pages};
use crate::os::{Backing, Placement};
use std::io;

/// A chunk is private memory, so a forked child has its own copy.
pub(crate) type Chunk = Pages;

const HAS_THREAD_SWITCH: bool = cfg!(target_arch = "aarch64");
pub(crate) const HAS_CHUNKS: bool = HAS_THREAD_SWITCH;

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut u8, len: usize);
}

/// While this lives, its thread can write code, and cannot run any.
struct Writing;

impl Writing {
    fn begin() -> Writing {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the thread runs no generated code until the value is dropped.
        unsafe {
            libc::pthread_jit_write_protect_np(0)
        };
        Writing
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: this is how every thread starts.
        unsafe {
            libc::pthread_jit_write_protect_np(1)
        };
    }
}

impl Pages {
    /// Zeros, for `fill` to replace.
    pub fn reserve(len: usize, _: Placement) -> io::Result<Pages> {
        Pages::map(0, len, if HAS_THREAD_SWITCH { CODE | DATA } else { DATA }, libc::MAP_JIT)
    }

    /// Lets `fill` write all of a new mapping, and only then makes it executable.
    pub fn executable(
        len: usize,
        placement: Placement,
        fill: impl FnOnce(&mut [u8]),
    ) -> io::Result<Pages> {
        let pages = Pages::reserve(len, placement)?;
        pages.fill(0, len, fill);
        // SAFETY: the mapping is ours, and no longer borrowed.
        if !HAS_THREAD_SWITCH && unsafe { libc::mprotect(pages.pointer(), len, CODE) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(pages)
    }

    /// Lets `fill` write the `len` bytes at `offset`, which no module has.
    fn fill(&self, offset: usize, len: usize, fill: impl FnOnce(&mut [u8])) {
        assert!(offset + len <= self.len);
        let (start, writing) = (self.pointer().cast::<u8>().wrapping_add(offset), Writing::begin());
        // SAFETY: the bytes are in the mapping, this thread can write them, and nothing else uses them.
        fill(unsafe { std::slice::from_raw_parts_mut(start, len) });
        drop(writing);
        // SAFETY: the bytes are mapped.
        unsafe { sys_icache_invalidate(start, len) };
    }
}

/// Writes to the open chunk.
#[derive(Debug)]
pub(crate) struct ChunkWriter;

impl ChunkWriter {
    pub fn new(_: Backing) -> ChunkWriter {
        ChunkWriter
    }

    /// Makes `code` appear at `offset`.
    pub fn write(
        &mut self,
        chunk: &Chunk,
        _used: impl FnOnce() -> usize,
        offset: usize,
        code: &[u8],
    ) -> io::Result<()> {
        chunk.fill(offset, code.len(), |bytes| bytes.copy_from_slice(code));
        Ok(())
    }
}
