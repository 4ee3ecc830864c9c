//! Allocation, and a copying collector (Cheney's).
//!
//! Objects are allocated in one half of the heap. A collection copies those that can be reached to
//! the other half, in time proportional to their size. It starts from the static variables and from
//! the roots of every generated frame, which `idom` finds.

use super::{Vm, error};
use crate::layout::*;
use idom::{Roots, Trap};
use std::mem;
use std::ops::Range;

/// How much is zeroed at a time. It is still in the cache when objects are made there.
const CHUNK_WORDS: usize = 1 << 11;
/// The program allocates this many times what a collection visited before there is another,
const GROWTH: usize = 3;
/// and at least this much.
const MIN_WORDS: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collect {
    WhenFull,
    /// At every allocation, so that a missing root shows at once.
    Always,
}

pub struct Spaces {
    active: Range<usize>,
    spare: Range<usize>,
    /// An allocation past here starts a collection.
    threshold: usize,
    collect: Collect,
}

impl Spaces {
    /// Divides the memory after `start` in two.
    pub fn after(start: usize, collect: Collect) -> Result<Spaces, Trap> {
        let free = (NUMBERS as usize).checked_sub(start).filter(|&free| free > 2 * MIN_WORDS);
        let half = free.ok_or_else(out_of_memory)? / 2;
        let (active, spare) = (start..start + half, start + half..start + 2 * half);
        Ok(Spaces { active, spare, threshold: start + MIN_WORDS, collect })
    }
}

pub fn out_of_memory() -> Trap {
    error("Out of memory.")
}

/// The slow path of the allocation in generated code.
pub fn make_room(
    roots: Roots<'_>,
    vm: &mut Vm,
    memory: &mut Memory,
    words: usize,
) -> Result<(), Trap> {
    vm.reserve(roots, memory, words, &mut [])
}

impl Vm {
    /// Gives the address of zeroed `words`. The values in `held` are updated if their objects move.
    pub(super) fn allocate(
        &mut self,
        roots: Roots<'_>,
        memory: &mut Memory,
        words: usize,
        held: &mut [Word],
    ) -> Result<usize, Trap> {
        if self.top + words > self.limit {
            self.reserve(roots, memory, words, held)?;
        }
        self.top += words;
        Ok(self.top - words)
    }

    /// Puts `limit` at least `words` after `top`.
    fn reserve(
        &mut self,
        roots: Roots<'_>,
        memory: &mut Memory,
        words: usize,
        held: &mut [Word],
    ) -> Result<(), Trap> {
        let is_stressed = self.spaces.collect == Collect::Always;
        if is_stressed || self.top + words > self.spaces.threshold {
            self.collect(roots, memory, held)?;
        }
        let limit = self.top + words + if is_stressed { 0 } else { CHUNK_WORDS };
        if limit > self.spaces.active.end {
            return Err(out_of_memory());
        }
        memory[self.top..limit].fill(UNDEFINED);
        self.limit = limit;
        Ok(())
    }

    /// Copies what can be reached. Each instance gets the size that its shape now asks for.
    pub(super) fn collect(
        &mut self,
        roots: Roots<'_>,
        memory: &mut Memory,
        held: &mut [Word],
    ) -> Result<(), Trap> {
        let Spaces { active, spare, .. } = &mut self.spaces;
        mem::swap(active, spare);
        let (from, to) = (spare.clone(), active.clone());
        let mut copier = Copier { vm: self, memory, from, free: to.clone(), is_full: false };

        let mut visited = 0;
        roots.visit(|root: &mut Word| {
            *root = copier.forward(*root);
            visited += 1;
        });
        held.iter_mut().for_each(|value| *value = copier.forward(*value));
        let statics = STATICS..STATICS + self.program.statics;
        visited += statics.len();
        copier.forward_all(statics);
        let mut next = to.start;
        while next < copier.free.start {
            next = copier.scan(next);
        }

        // A nearly full heap would spend all its time here.
        if copier.is_full || copier.free.len() < to.len() / 16 {
            return Err(out_of_memory());
        }
        self.strings.sweep(memory, self.area.end);
        self.shapes.finish_growing();
        let allowance = MIN_WORDS.max(GROWTH * (visited + next - to.start));
        self.spaces.threshold = (next + allowance).min(to.end - CHUNK_WORDS);
        (self.top, self.limit) = (next, next);
        Ok(())
    }
}

struct Copier<'a> {
    vm: &'a Vm,
    memory: &'a mut Memory,
    from: Range<usize>,
    free: Range<usize>,
    is_full: bool,
}

impl Copier<'_> {
    /// What `value` is from now on. Its object is copied unless it has been already.
    fn forward(&mut self, value: Word) -> Word {
        let old = value as usize;
        if !self.from.contains(&old) {
            return value;
        }
        let header = Header(self.memory[old]);
        if header.kind() == Kind::Moved {
            return header.payload() as Word;
        }
        let (new, words) = (self.free.start, self.words(header));
        if words > self.free.len() {
            self.is_full = true;
            return NIL;
        }
        self.free.start += words;
        let kept = self.vm.shapes.words_before_growing(header).unwrap_or(words);
        self.memory.copy_within(old..old + kept, new);
        self.memory[new + kept..new + words].fill(UNDEFINED);
        self.memory[old] = Header::new(Kind::Moved).with_payload(new).0;
        new as Word
    }

    fn forward_all(&mut self, addresses: Range<usize>) {
        for address in addresses {
            self.memory[address] = self.forward(self.memory[address]);
        }
    }

    /// Forwards what a copied object points to, and gives the address after it.
    fn scan(&mut self, object: usize) -> usize {
        let header = Header(self.memory[object]);
        let end = object + self.words(header);
        match header.kind() {
            Kind::String => {}
            Kind::Class => {
                let words = self.vm.shapes[header.shape()].instance_words;
                self.memory[object + INSTANCE_WORDS] = words as Word;
                self.forward_all(object + INITIALIZER..end);
            }
            Kind::Instance => {
                let class = self.forward(header.payload() as Word);
                self.memory[object] = header.with_payload(class as usize).0;
                self.forward_all(object + 1..end);
            }
            _ => self.forward_all(object + 1..end),
        }
        end
    }

    fn words(&self, header: Header) -> usize {
        match header.kind() {
            Kind::Instance => self.vm.shapes[header.shape()].instance_words,
            Kind::Class => self.vm.shapes[header.shape()].class_words,
            Kind::Closure => CAPTURES + self.vm.program[header.function()].captures.len(),
            Kind::String => string_words(header.payload()),
            Kind::Cell => CELL_VALUE + 1,
            Kind::BoundMethod => METHOD + 1,
            Kind::Constant | Kind::Moved => unreachable!("only objects in the heap are copied"),
        }
    }
}
