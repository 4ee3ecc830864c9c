//! The `Backing` of a system that has only one kind of memory for chunks. Linux has two, and its own.

use super::{CHUNK_BYTES, HAS_CHUNKS, Placement};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Backing;

impl Backing {
    pub fn choices(_: Placement) -> &'static [Backing] {
        if HAS_CHUNKS { &[Backing] } else { &[] }
    }

    pub fn chunk_size(self) -> usize {
        CHUNK_BYTES
    }
}
