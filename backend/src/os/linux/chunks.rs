//! The chunks that small modules share.
//!
//! A chunk maps a file in memory, and code is written through that file, so no mapping of it is ever
//! writable. **No byte of a file is written twice.** To use a chunk's holes again, or to go on without
//! its file, the chunk is copied to a new file, which is mapped in its place. So a forked child never
//! sees its code change, and whatever caches instructions, be it another core, Valgrind or qemu, sees
//! an address reused only after it is mapped anew.
//!
//! Where there can be no file, each write makes such a copy in anonymous memory.

use super::memory::CodeFile;
use crate::os::{CHUNK_BYTES, Pages, Placement};
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) type Chunk = Pages;

/// A policy that forbids files is not asked again, since it may log each refusal.
static FILES_FORBIDDEN: AtomicBool = AtomicBool::new(false);

/// What holds the bytes of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backing {
    File,
    Anonymous,
}

impl Backing {
    /// Those to try, in order.
    pub fn choices(placement: Placement) -> &'static [Backing] {
        // `perf` looks in its map only for code in anonymous memory.
        let skips_file = FILES_FORBIDDEN.load(Relaxed) || matches!(placement, Placement::NeverUsed);
        &[Backing::File, Backing::Anonymous][usize::from(skips_file)..]
    }

    pub fn chunk_size(self) -> usize {
        match self {
            Backing::File => CHUNK_BYTES,
            Backing::Anonymous => super::page_size().max(32 << 10),
        }
    }
}

/// Writes to the open chunk, from when that is opened. It has the chunk's file, once there is one.
#[derive(Debug)]
pub(crate) struct ChunkWriter(Backing, Option<CodeFile>);

impl ChunkWriter {
    pub fn new(backing: Backing) -> ChunkWriter {
        ChunkWriter(backing, None)
    }

    /// Makes `code` appear at `offset`. `used` gives how many bytes reach to the end of the last module.
    pub fn write(
        &mut self,
        chunk: &Chunk,
        used: impl FnOnce() -> usize,
        offset: usize,
        code: &[u8],
    ) -> io::Result<()> {
        if self.1.as_ref().is_some_and(|file| file.write(chunk, offset, code).is_ok()) {
            return Ok(());
        }
        self.1 = None;
        if self.0 == Backing::Anonymous {
            return chunk.replace_with_copy(used(), offset, code);
        }
        let file = chunk.replace_with_file(used()).inspect_err(note_refusal)?;
        file.write(chunk, offset, code).inspect_err(note_refusal)?;
        self.1 = Some(file);
        Ok(())
    }
}

fn note_refusal(error: &io::Error) {
    let is_refusal = matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported);
    FILES_FORBIDDEN.fetch_or(is_refusal, Relaxed);
}
