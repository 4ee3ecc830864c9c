//! Decides where each module goes. It knows addresses, and nothing of the system.
//!
//! Modules go into the one chunk that is *open*, in the holes that it had when it was opened. So no
//! byte is given out twice until its chunk is opened again. A call takes time in proportion to one
//! chunk at most, and to the logarithm of their number.

use std::collections::BTreeMap;
use std::ops::Range;

/// A module has a whole number of these.
const UNIT: usize = crate::repr::Image::ALIGNMENT;
/// A module of more than `SMALL` bytes starts a cache line, so that its speed does not depend on
/// where it lands. Smaller ones gain more from lying close together.
const CACHE_LINE: usize = 64;
const SMALL: usize = 256;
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
    /// For each unit, whether a module has it.
    taken: Box<[bool]>,
    free_bytes: usize,
}

/// Where in `hole` a module of `len` bytes would start.
fn fit(hole: &Range<usize>, len: usize) -> Option<usize> {
    let start = if len > SMALL { hole.start.next_multiple_of(CACHE_LINE) } else { hole.start };
    (start + len <= hole.end).then_some(start)
}

impl<M> Chunk<M> {
    fn holes(&self, start: usize) -> impl Iterator<Item = Range<usize>> {
        let mut end = start;
        self.taken.chunk_by(bool::eq).filter_map(move |run| {
            let start = end;
            end += run.len() * UNIT;
            (!run[0]).then_some(start..end)
        })
    }

    fn size(&self) -> usize {
        self.taken.len() * UNIT
    }

    fn is_worth_opening(&self, len: usize) -> bool {
        let fitting = self.holes(0).filter(|hole| fit(hole, len).is_some()).map(|hole| hole.len());
        self.free_bytes * FREE_SHARE >= self.size()
            && fitting.sum::<usize>() * FITTING_SHARE >= self.size()
    }

    fn mark(&mut self, offset: usize, len: usize, taken: bool) {
        let len = len.next_multiple_of(UNIT);
        self.taken[offset / UNIT..][..len / UNIT].fill(taken);
        self.free_bytes = if taken { self.free_bytes - len } else { self.free_bytes + len };
    }
}

impl<M> Allocator<M> {
    pub const fn new() -> Allocator<M> {
        Allocator { chunks: BTreeMap::new(), open: None, holes: Vec::new(), last_searched: 0 }
    }

    /// The address of `len` bytes, at least one, in the open chunk.
    pub fn take(&mut self, len: usize) -> Option<usize> {
        let mut holes = self.holes.iter().enumerate();
        let (index, address) = holes.find_map(|(index, hole)| Some((index, fit(hole, len)?)))?;
        self.holes[index].start = address + len.next_multiple_of(UNIT);
        if self.holes[index].is_empty() {
            self.holes.remove(index);
        }
        let start = self.open?;
        let chunk = self.chunks.get_mut(&start)?;
        chunk.mark(address - start, len, true);
        Some(address)
    }

    /// Frees what `take` gave.
    pub fn release(&mut self, address: usize, len: usize) {
        let (&start, chunk) = self.chunks.range_mut(..=address).next_back().expect("it was taken");
        chunk.mark(address - start, len, false);
        self.drop_if_unused(start);
    }

    /// The memory of the chunk that holds `address`.
    pub fn chunk_of(&self, address: usize) -> &M {
        &self.holding(address).memory
    }

    /// How many bytes of that chunk reach to the end of its last module.
    pub fn used(&self, address: usize) -> usize {
        let last = self.holding(address).taken.iter().rposition(|&taken| taken);
        last.map_or(0, |unit| (unit + 1) * UNIT)
    }

    fn holding(&self, address: usize) -> &Chunk<M> {
        self.chunks.range(..=address).next_back().expect("it was taken").1
    }

    /// Opens a new chunk, which has the addresses in `range`.
    pub fn add(&mut self, range: Range<usize>, memory: M) {
        let taken = vec![false; range.len() / UNIT].into();
        self.chunks.insert(range.start, Chunk { memory, taken, free_bytes: range.len() });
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
        let chunk = &self.chunks[&start];
        if self.open != Some(start) && chunk.free_bytes == chunk.size() {
            self.chunks.remove(&start);
        }
    }
}

#[cfg(test)]
mod tests;
