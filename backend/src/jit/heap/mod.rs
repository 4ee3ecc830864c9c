//! The executable memory of every module in the process.
//!
//! Small modules share chunks, and a larger one has a mapping of its own. `allocator` chooses their
//! addresses. How code gets there without being writable is different on each system, and is in `os`.

mod allocator;

use super::Observers;
use crate::os::{self, Backing, Chunk, ChunkWriter, ForkSafeMutex, Pages, Placement};
use crate::repr::{Image, Reference};
use allocator::Allocator;
use std::io;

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
    finish: &'a dyn Fn(&mut [u8], usize),
}

/// Makes some code, which has these references, right for an address. It may be asked again, for another.
type Finish<'a> = &'a dyn Fn(&[Reference], &mut [u8], usize);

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
    allocator: Allocator<Chunk>,
    /// That of the open chunk, if it has been written since it was opened.
    writer: Option<ChunkWriter>,
}

impl Pool {
    fn place(&mut self, code: &mut Unplaced) -> io::Result<usize> {
        let len = code.bytes.len();
        let address = loop {
            match self.allocator.take(len) {
                Some(address) => break address,
                None => self.open_chunk(len)?,
            }
        };
        let (chunk, used) = (self.allocator.chunk_of(address), || self.allocator.used(address));
        let writer = self.writer.get_or_insert_with(|| ChunkWriter::new(self.kind.backing));
        let outcome = writer.write(chunk, used, address - chunk.range().start, code.at(address));
        outcome.map(|()| address).inspect_err(|_| self.allocator.release(address, len))
    }

    fn open_chunk(&mut self, len: usize) -> io::Result<()> {
        self.writer = None;
        if !(self.kind.reuses_holes() && self.allocator.reopen(len)) {
            let size = self.kind.backing.chunk_size();
            let chunk = Chunk::reserve(size, placement(self.kind.observers))?;
            self.allocator.add(chunk.range(), chunk);
        }
        Ok(())
    }
}

struct Heap {
    pools: Vec<Pool>,
}

static HEAP: ForkSafeMutex<Heap> = ForkSafeMutex::new(Heap { pools: Vec::new() });

/// Makes every forked child close any files, so that it cannot write its parent's code. Whoever
/// places code while holding a lock calls this first, since it may wait for a `fork` to end.
pub(super) fn prepare() {
    static CLOSE_FILES: os::ChildHandler = os::ChildHandler::new(close_files);
    extern "C" fn close_files() {
        HEAP.lock().pools.iter_mut().for_each(|pool| pool.writer = None);
    }
    CLOSE_FILES.register();
}

impl Heap {
    fn pool(&mut self, kind: Kind) -> &mut Pool {
        let index = self.pools.iter().position(|pool| pool.kind == kind).unwrap_or_else(|| {
            self.pools.push(Pool { kind, allocator: Allocator::new(), writer: None });
            self.pools.len() - 1
        });
        &mut self.pools[index]
    }

    /// Puts `code` in a chunk, if it is small and the system allows that.
    fn pack(&mut self, code: &mut Unplaced, observers: Observers) -> Option<Place> {
        let len = code.bytes.len();
        let backings = Backing::choices(placement(observers)).iter();
        backings.filter(|backing| len <= backing.chunk_size() / 4).find_map(|&backing| {
            let kind = Kind { backing, observers };
            let address = self.pool(kind).place(code).ok()?;
            Some(Place::Shared { address, len: len as u32, kind })
        })
    }
}

/// One module's code, which can run until this is dropped.
#[derive(Debug)]
pub(crate) struct CodeMemory {
    /// First, so that it is withdrawn before the memory is freed.
    #[cfg(windows)]
    _frames: Option<os::FunctionTable>,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Shared { address: usize, len: u32, kind: Kind },
    Own(Pages),
}

impl Place {
    fn new(
        bytes: &mut [u8],
        finish: &dyn Fn(&mut [u8], usize),
        observers: Observers,
    ) -> io::Result<Place> {
        let mut code = Unplaced { bytes, finish };
        prepare();
        if let Some(place) = HEAP.lock().pack(&mut code, observers) {
            return Ok(place);
        }
        let len = code.bytes.len();
        let fill = |memory: &mut [u8]| memory.copy_from_slice(code.at(memory.as_ptr().addr()));
        Pages::executable(len, placement(observers), fill).map(Place::Own)
    }

    #[inline]
    fn start(&self) -> usize {
        match self {
            Place::Shared { address, .. } => *address,
            Place::Own(pages) => pages.range().start,
        }
    }
}

impl CodeMemory {
    /// Places the code of `image`, which is not empty. On Windows that gains its unwind information.
    pub fn new(image: &mut Image, finish: Finish, observers: Observers) -> io::Result<Self> {
        #[cfg(windows)]
        let functions = crate::target::x64::unwind::describe(image);
        let references = &image.references[..];
        let finish = |code: &mut [u8], base| finish(references, code, base);
        let place = Place::new(&mut image.code, &finish, observers)?;
        #[cfg(windows)]
        let _frames = {
            let code = place.start()..place.start() + image.code.len();
            (!functions.is_empty()).then(|| os::FunctionTable::new(functions, code)).transpose()?
        };
        Ok(CodeMemory {
            #[cfg(windows)]
            _frames,
            place,
        })
    }

    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(self.place.start())
    }

    /// The addresses of the chunk that it shares, if it does.
    #[cfg(feature = "debug-info")]
    pub fn chunk(&self) -> Option<std::ops::Range<usize>> {
        let Place::Shared { address, kind, .. } = self.place else { return None };
        Some(HEAP.lock().pool(kind).allocator.chunk_of(address).range())
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Place::Shared { address, len, kind } = *self {
            HEAP.lock().pool(kind).allocator.release(address, len as usize);
        }
    }
}
