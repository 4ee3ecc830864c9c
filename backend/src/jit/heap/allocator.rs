//! Decides where each module goes. It knows addresses, and nothing of the system.
//!
//! Modules go into the one chunk that is *open*, in the holes that it had when it was opened. So no
//! byte is given out twice until its chunk is opened again. A call takes time in proportion to one
//! chunk at most, and to the logarithm of their number.

use std::collections::BTreeMap;
use std::ops::Range;

/// A module has whole cache lines. Its speed then does not depend on where it lands, and a write
/// touches no line that is running.
pub(super) const LINE: usize = 64;
/// How many chunks one search for room looks at. The next goes on from there.
const SEARCHED: usize = 16;
/// Opening a chunk again costs a copy of it. That pays if at least one part in this many is free,
const FREE_SHARE: usize = 3;
/// and one in this many is in holes that fit the module at hand.
const FITTING_SHARE: usize = 12;

/// Owns an `M` for each chunk, which it drops when the chunk is empty and not open.
#[derive(Debug)]
pub(super) struct Allocator<M> {
    /// By their addresses.
    chunks: BTreeMap<usize, Chunk<M>>,
    open: Option<usize>,
    /// The addresses that the open chunk has left to give, in order.
    holes: Vec<Range<usize>>,
    last_searched: usize,
}

#[derive(Debug)]
struct Chunk<M> {
    memory: M,
    /// For each line, whether a module has it.
    taken: Box<[bool]>,
    modules: usize,
}

impl<M> Chunk<M> {
    fn holes(&self, start: usize) -> impl Iterator<Item = Range<usize>> {
        let mut end = start;
        self.taken.chunk_by(bool::eq).filter_map(move |run| {
            let start = end;
            end += run.len() * LINE;
            (!run[0]).then_some(start..end)
        })
    }

    fn is_worth_opening(&self, len: usize) -> bool {
        let (mut free, mut fitting) = (0, 0);
        for hole in self.holes(0) {
            free += hole.len();
            fitting += if hole.len() >= len { hole.len() } else { 0 };
        }
        (free * FREE_SHARE).min(fitting * FITTING_SHARE) >= self.taken.len() * LINE
    }

    fn mark(&mut self, offset: usize, len: usize, taken: bool) {
        self.taken[offset / LINE..][..len.div_ceil(LINE)].fill(taken);
        self.modules = if taken { self.modules + 1 } else { self.modules - 1 };
    }
}

impl<M> Allocator<M> {
    pub const fn new() -> Allocator<M> {
        Allocator { chunks: BTreeMap::new(), open: None, holes: Vec::new(), last_searched: 0 }
    }

    /// The address of `len` bytes, at least one, in the open chunk, and that chunk's memory.
    pub fn take(&mut self, len: usize) -> Option<(usize, &M)> {
        let index = self.holes.iter().position(|hole| hole.len() >= len)?;
        let address = self.holes[index].start;
        self.holes[index].start += len.next_multiple_of(LINE);
        if self.holes[index].is_empty() {
            self.holes.remove(index);
        }
        let start = self.open?;
        let chunk = self.chunks.get_mut(&start)?;
        chunk.mark(address - start, len, true);
        Some((address, &chunk.memory))
    }

    /// Frees what `take` gave.
    pub fn release(&mut self, address: usize, len: usize) {
        let (&start, chunk) = self.chunks.range_mut(..=address).next_back().expect("it was taken");
        chunk.mark(address - start, len, false);
        self.drop_if_unused(start);
    }

    /// The memory of the chunk that holds `address`, and how many of its bytes reach to the end of
    /// its last module.
    pub fn chunk_of(&self, address: usize) -> (&M, usize) {
        let (_, chunk) = self.chunks.range(..=address).next_back().expect("it was taken");
        let last = chunk.taken.iter().rposition(|&taken| taken);
        (&chunk.memory, last.map_or(0, |line| (line + 1) * LINE))
    }

    /// Opens a new chunk, which has the addresses in `range`.
    pub fn add(&mut self, range: Range<usize>, memory: M) {
        let taken = vec![false; range.len() / LINE].into();
        self.chunks.insert(range.start, Chunk { memory, taken, modules: 0 });
        self.open(range.start);
    }

    /// Opens a chunk that has much room for modules of `len` bytes, and says whether it found one.
    pub fn reopen(&mut self, len: usize) -> bool {
        let after = self.last_searched + 1;
        let in_turn = self.chunks.range(after..).chain(self.chunks.range(..after));
        let found = in_turn.take(SEARCHED).find(|&(&start, chunk)| {
            self.last_searched = start;
            chunk.is_worth_opening(len)
        });
        found.map(|(&start, _)| start).map(|start| self.open(start)).is_some()
    }

    fn open(&mut self, start: usize) {
        self.holes.clear();
        self.holes.extend(self.chunks[&start].holes(start));
        if let Some(closed) = self.open.replace(start) {
            self.drop_if_unused(closed);
        }
    }

    fn drop_if_unused(&mut self, start: usize) {
        if self.open != Some(start) && self.chunks[&start].modules == 0 {
            self.chunks.remove(&start);
        }
    }
}

#[cfg(test)]
mod tests;
