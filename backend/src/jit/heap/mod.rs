//! The executable memory of every module in the process.
//!
//! Small modules share chunks. A chunk maps a file in memory, and code is written through that file,
//! so no mapping of it is ever writable. **No byte of a file is written twice.** To use a chunk's
//! holes again, or to go on without its file, the heap copies the chunk to a new file and maps that
//! in its place. So a forked child never sees its code change, and whatever caches instructions, be
//! it another core, Valgrind or qemu, sees an address reused only after it is mapped anew.
//!
//! Where there can be no file, each write makes such a copy in anonymous memory.

mod allocator;

use super::Observers;
use crate::os::{self, CodeFile, ForkSafeMutex, Pages, Placement};
use allocator::Allocator;
use std::io;

/// What holds the bytes of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Backing {
    File,
    Anonymous,
}

impl Backing {
    fn chunk_size(self) -> usize {
        match self {
            Backing::File => 128 << 10,
            Backing::Anonymous => 32 << 10,
        }
    }

    /// Whether a module of `len` bytes shares a chunk. A larger one has a mapping of its own.
    fn packs(self, len: usize) -> bool {
        len <= self.chunk_size() / 4
    }
}

/// Only modules of one kind share a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Kind {
    backing: Backing,
    observers: Observers,
}

impl Kind {
    /// `perf` has one name for an address, and a chunk's unwind table can only be added to.
    fn reuses_holes(self) -> bool {
        self.observers == Observers::default()
    }
}

fn placement(observers: Observers) -> Placement {
    if observers.perf { Placement::NeverUsed } else { Placement::Anywhere }
}

/// Code that is yet to be placed.
struct Unplaced<'a> {
    bytes: &'a mut [u8],
    finish: Finish<'a>,
}

/// Makes some code right for an address. It may be asked again, for another.
type Finish<'a> = &'a dyn Fn(&mut [u8], usize);

impl Unplaced<'_> {
    /// The bytes as they must be at `base`.
    fn at(&mut self, base: usize) -> &[u8] {
        (self.finish)(self.bytes, base);
        self.bytes
    }
}

/// The chunks of one kind.
struct Pool {
    kind: Kind,
    allocator: Allocator<Pages>,
    /// That of the open chunk, if it has been mapped since the chunk was opened.
    file: Option<CodeFile>,
}

impl Pool {
    fn place(&mut self, code: &mut Unplaced) -> io::Result<usize> {
        let len = code.bytes.len();
        let (address, pages) = loop {
            match self.allocator.take(len) {
                Some(taken) => break taken,
                None => self.open_chunk(len)?,
            }
        };
        let (offset, bytes) = (address - pages.range().start, code.at(address));
        if self.file.as_ref().is_none_or(|file| file.write(pages, offset, bytes).is_err()) {
            self.write_to_copy(address, bytes)
                .inspect_err(|_| self.allocator.release(address, len))?;
        }
        Ok(address)
    }

    fn open_chunk(&mut self, len: usize) -> io::Result<()> {
        self.file = None;
        if !(self.kind.reuses_holes() && self.allocator.reopen(len)) {
            let size = self.kind.backing.chunk_size();
            let pages = Pages::reserve(size, placement(self.kind.observers))?;
            self.allocator.add(pages.range(), pages);
        }
        Ok(())
    }

    fn write_to_copy(&mut self, address: usize, bytes: &[u8]) -> io::Result<()> {
        let (pages, used) = self.allocator.chunk_of(address);
        let offset = address - pages.range().start;
        self.file = None;
        match self.kind.backing {
            Backing::Anonymous => pages.replace_with_copy(used, offset, bytes)?,
            Backing::File => {
                let file = pages.replace_with_file(used)?;
                file.write(pages, offset, bytes)?;
                self.file = Some(file);
            }
        }
        Ok(())
    }
}

struct Heap {
    pools: Vec<Pool>,
    /// A policy that forbids files is not asked again, since it may log each refusal.
    files_forbidden: bool,
}

static HEAP: ForkSafeMutex<Heap> =
    ForkSafeMutex::new(Heap { pools: Vec::new(), files_forbidden: false });

/// Makes every forked child close the files, so that it cannot write its parent's code. Whoever
/// places code while holding a lock calls this first, since it may wait for a `fork` to end.
pub(super) fn prepare() {
    static CLOSE_FILES: os::ChildHandler = os::ChildHandler::new(close_files);
    extern "C" fn close_files() {
        HEAP.lock().pools.iter_mut().for_each(|pool| pool.file = None);
    }
    CLOSE_FILES.register();
}

impl Heap {
    fn pool(&mut self, kind: Kind) -> &mut Pool {
        let index = self.pools.iter().position(|pool| pool.kind == kind).unwrap_or_else(|| {
            self.pools.push(Pool { kind, allocator: Allocator::new(), file: None });
            self.pools.len() - 1
        });
        &mut self.pools[index]
    }

    /// Puts `code` in a chunk, if it is small and the system allows that.
    fn pack(&mut self, code: &mut Unplaced, observers: Observers) -> Option<Place> {
        let len = code.bytes.len();
        // `perf` looks in its map only for code in anonymous memory.
        let skipped = usize::from(self.files_forbidden || observers.perf);
        let backings = &[Backing::File, Backing::Anonymous][skipped..];
        for &backing in backings.iter().filter(|backing| backing.packs(len)) {
            let kind = Kind { backing, observers };
            match self.pool(kind).place(code) {
                Ok(address) => return Some(Place::Shared { address, len: len as u32, kind }),
                Err(error) => {
                    use io::ErrorKind::{PermissionDenied, Unsupported};
                    self.files_forbidden |= backing == Backing::File
                        && matches!(error.kind(), PermissionDenied | Unsupported);
                }
            }
        }
        None
    }
}

/// One module's code, which can run until this is dropped.
#[derive(Debug)]
pub(crate) struct CodeMemory(Place);

#[derive(Debug)]
enum Place {
    Shared { address: usize, len: u32, kind: Kind },
    Own(Pages),
}

impl CodeMemory {
    /// Places `bytes`, which are not empty.
    pub fn new(bytes: &mut [u8], finish: Finish, observers: Observers) -> io::Result<Self> {
        let mut code = Unplaced { bytes, finish };
        prepare();
        if let Some(place) = HEAP.lock().pack(&mut code, observers) {
            return Ok(CodeMemory(place));
        }
        let len = code.bytes.len();
        let fill = |memory: &mut [u8]| memory.copy_from_slice(code.at(memory.as_ptr().addr()));
        Ok(CodeMemory(Place::Own(Pages::executable(len, placement(observers), fill)?)))
    }

    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(match &self.0 {
            Place::Shared { address, .. } => *address,
            Place::Own(pages) => pages.range().start,
        })
    }

    /// The addresses of the chunk that it shares, if it does.
    #[cfg(feature = "debug-info")]
    pub fn chunk(&self) -> Option<std::ops::Range<usize>> {
        let Place::Shared { address, kind, .. } = self.0 else { return None };
        Some(HEAP.lock().pool(kind).allocator.chunk_of(address).0.range())
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        if let Place::Shared { address, len, kind } = self.0 {
            HEAP.lock().pool(kind).allocator.release(address, len as usize);
        }
    }
}
