//! What the backend needs from the operating system. Each system has one module, with these names:
//!
//! | For | Names |
//! |---|---|
//! | Stacks | `thread_stack`, `UNKNOWN_STACK_DEPTH` |
//! | Code of its own | `Pages` |
//! | Code that shares a chunk | `Chunk`, `ChunkWriter`, and either `Backing` or `HAS_CHUNKS` |
//! | Global locks | `ForkSafeMutex`, `ChildHandler` |
//! | C | `find_symbol` |
//! | DWARF's unwind tables | `Unwinding` |
//!
//! A system without native code needs only the first row. Windows also has `FunctionTable`, for its
//! own unwind tables.

#[cfg(all(native, not(target_os = "linux")))]
mod backing;
#[cfg(all(native, unix))]
mod unix;

#[cfg(all(native, not(target_os = "linux")))]
pub(crate) use backing::Backing;
#[cfg(all(native, unix))]
pub(crate) use unix::{ChildHandler, ForkSafeMutex, Pages, find_symbol};

cfg_select! {
    all(target_os = "linux", not(miri)) => {
        mod linux;
        pub(crate) use linux::*;
    }
    all(target_os = "macos", not(miri)) => {
        mod macos;
        pub(crate) use macos::*;
    }
    all(windows, not(miri)) => {
        mod windows;
        pub(crate) use windows::*;
    }
    _ => {
        mod other;
        pub(crate) use other::*;
    }
}

/// The usual size of a chunk of code.
const CHUNK_BYTES: usize = 128 << 10;

/// Whether the stack that `thread_stack` gives can change while the thread lives.
pub(crate) const HAS_FIBERS: bool = cfg!(windows);

/// Which addresses new code should have.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Placement {
    Anywhere,
    /// Addresses that no code has had, for `perf`. Only Linux tries to give those.
    NeverUsed,
}

/// The addresses from `low` up to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub low: usize,
    pub high: usize,
}

impl Extent {
    pub const EMPTY: Extent = Extent { low: 0, high: 0 };

    #[inline]
    pub fn contains(self, address: usize) -> bool {
        (self.low..self.high).contains(&address)
    }
}
