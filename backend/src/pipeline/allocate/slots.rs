//! Shares out stack slots, and puts in the stores that belong at definitions.
//!
//! Values whose intervals are disjoint share a slot. An argument and its parameter take the same
//! one where they can, which saves a copy from memory to memory.

use super::{Allocator, Stores};
use crate::repr::flow::NONE;
use crate::repr::lir::Value;
use crate::repr::machine::{Move, Place};
use idom_builder::graphs::reset;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Debug, Default)]
pub(super) struct Tables {
    /// For each slot, the last position at which its latest value is live.
    busy_until: Vec<u32>,
    /// Those positions and their slots. One that a preference has overtaken is skipped.
    by_end: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Allocator<'_> {
    pub(super) fn assign_slots(&mut self) {
        let super::Tables {
            stored, status, liveness, slots: Tables { busy_until, by_end }, ..
        } = self.tables;
        let slots = &mut self.machine.slots;
        reset(slots, if stored.is_empty() { 0 } else { self.lir.nodes.len() }, NONE);
        busy_until.clear();
        by_end.clear();
        stored.sort_unstable_by_key(|value| (status[value.index()].start, *value));
        for &value in stored.iter() {
            let (start, life) = (status[value.index()].start, &liveness.lives[value.index()]);
            // Until a value has a slot, its entry is the one that an argument of it suggested.
            let liked = slots.get(life.like.index()).copied().unwrap_or(NONE);
            let is_free =
                |&slot: &u32| busy_until.get(slot as usize).is_some_and(|&end| end < start);
            let mut slot = [liked, slots[value.index()]].into_iter().find(is_free);
            while slot.is_none()
                && let Some(&Reverse((end, oldest))) =
                    by_end.peek().filter(|entry| entry.0.0 < start)
            {
                by_end.pop();
                slot = (busy_until[oldest as usize] == end).then_some(oldest);
            }
            let slot = slot.unwrap_or_else(|| {
                busy_until.push(0);
                busy_until.len() as u32 - 1
            });
            let end = life.end.max(start);
            busy_until[slot as usize] = end;
            by_end.push(Reverse((end, slot)));
            slots[value.index()] = slot;
            if life.like.is_some() && liked == NONE {
                slots[life.like.index()] = slot;
            }
        }
        self.machine.slot_count = busy_until.len() as u32;
    }

    /// Merges the stores at definitions into the other moves, and drops those that they replace.
    pub(super) fn place_stores(&mut self) {
        let super::Tables { stored, status, moves, .. } = &*self.tables;
        let at_definition = |value: &Value| {
            let status = &status[value.index()];
            let from = Place::Reg(status.birth.filter(|_| status.stores == Stores::AtDefinition)?);
            Some((status.start, Move { from, to: Place::Home(*value) }))
        };
        let is_replaced = |step: &Move| match step.to {
            Place::Home(value) => status[value.index()].stores == Stores::AtDefinition,
            Place::Reg(_) => false,
        };
        let (mut stores, out) =
            (stored.iter().filter_map(at_definition).peekable(), &mut self.machine.moves);
        out.clear();
        for &(position, step) in moves.iter().filter(|entry| !is_replaced(&entry.1)) {
            while let Some(store) = stores.next_if(|store| store.0 <= position) {
                out.push(store);
            }
            out.push((position, step));
        }
        out.extend(stores);
    }
}
