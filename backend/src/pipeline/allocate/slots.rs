//! Shares out stack slots, and puts in the stores that belong at definitions.
//!
//! Values of one size whose intervals are disjoint share a slot. The members of a variable have one
//! interval, which covers all theirs. Any other argument and its parameter take the same slot where
//! they can, which saves a copy from memory to memory.

use super::{Allocator, Life, Stores};
use crate::repr::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The sizes of slots are the powers of two from a word to the widest vector.
const SIZES: usize = (MAX_VECTOR_BYTES / 8).ilog2() as usize + 1;

#[derive(Debug, Default)]
pub(super) struct Pool {
    /// For each word that starts a slot, the position after its latest value's last use.
    busy_until: Table<Slot, Position>,
    /// For each size, those positions and their slots. One that a preference overtook is skipped.
    by_end: [BinaryHeap<Reverse<(Position, Slot)>>; SIZES],
    /// The slot of each variable, or `NONE`.
    shared: Table<Value, Slot>,
}

impl Pool {
    /// A slot of at least `bytes` for the positions of `life`, which starts no earlier than those
    /// before it. The `preferred` ones are of the right size, or `NONE`.
    fn take(&mut self, bytes: u32, life: Span<Position>, preferred: [Slot; 2]) -> Slot {
        let words = bytes.div_ceil(8).next_power_of_two() as usize;
        let (busy_until, by_end) = (&mut self.busy_until, &mut self.by_end[words.ilog2() as usize]);
        let is_free = |&slot: &Slot| busy_until.get(slot).is_some_and(|&end| end <= life.start);
        let mut slot = preferred.into_iter().find(is_free);
        while let (None, Some(&Reverse((end, oldest)))) = (slot, by_end.peek())
            && end <= life.start
        {
            by_end.pop();
            slot = (busy_until[oldest] == end).then_some(oldest);
        }
        let slot = slot.unwrap_or_else(|| Slot::new(busy_until.len().next_multiple_of(words)));
        busy_until.grow(slot.index() + words, Position::NONE);
        busy_until[slot] = life.end;
        by_end.push(Reverse((life.end, slot)));
        slot
    }
}

impl Allocator<'_> {
    pub(super) fn assign_slots(&mut self) {
        let super::Tables { stored, slots: pool, variables, overhangs, .. } = self.tables;
        let slots = &mut self.machine.slots;
        slots.reset(if stored.is_empty() { 0 } else { self.lir.nodes.len() }, Slot::NONE);
        pool.busy_until.clear();
        pool.by_end.iter_mut().for_each(BinaryHeap::clear);
        stored.sort_unstable_by_key(|&value| (self.lives[value].start, value));
        pool.shared.reset(slots.len(), Slot::NONE);
        for &value in stored.iter() {
            let Life { start, end, .. } = self.lives[value];
            let first = &mut self.lives[variables.of(value)];
            first.end = first.end.max(end).max(start);
        }
        for &value in stored.iter() {
            let (life, variable) = (&self.lives[value], variables.of(value));
            // Until a value has a slot, its entry is the one that an argument of it suggested.
            let size = self.lir[value].slot_size();
            let is_alike = |_: &Slot| self.lir[life.partner].slot_size() == size;
            let partners = slots.get(life.partner).copied().filter(is_alike);
            let span =
                Span { start: life.start, end: overhangs.extend(self.lives[variable].end).next() };
            let preferred = [partners.unwrap_or(Slot::NONE), slots[value]];
            slots[value] = pool.shared[variable]
                .some()
                .unwrap_or_else(|| pool.take(size.bytes(), span, preferred));
            pool.shared[variable] = slots[value];
            if partners == Some(Slot::NONE) {
                slots[life.partner] = slots[value];
            }
        }
        self.machine.slot_bytes = 8 * pool.busy_until.len() as u32;
    }

    /// Merges the stores at definitions into the other moves, and drops those that they replace.
    pub(super) fn place_stores(&mut self) {
        let is_stored_once = |value: Value| self.lives[value].stores == Stores::AtDefinition;
        let at_definition = |&value: &Value| {
            let from = Place::Reg(self.lives[value].first_reg.filter(|_| is_stored_once(value))?);
            Some((self.lives[value].start, Move { from, to: Place::Home(value) }))
        };
        let mut stores = self.tables.stored.iter().filter_map(at_definition);
        let (mut next, out) = (stores.next(), &mut self.machine.moves);
        out.clear();
        for &(position, step) in &self.tables.moves {
            while let Some(store) = next.filter(|store| store.0 <= position) {
                out.push(store);
                next = stores.next();
            }
            if !matches!(step.to, Place::Home(value) if is_stored_once(value)) {
                out.push((position, step));
            }
        }
        out.extend(next.into_iter().chain(stores));
    }
}

#[cfg(test)]
mod tests;
