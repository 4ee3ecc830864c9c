//! Which register a value gets, and which value loses its own.

use super::Allocator;
use crate::repr::flow::NONE;
use crate::repr::lir::Value;
use crate::x64::{Reg, RegSet, abi};

/// Added to the distance of a use that lies beyond the current loop.
const BEYOND_LOOP: u32 = 1 << 28;
/// How far a chain of values that would like to share a register is followed.
const MAX_LIKES: usize = 4;

impl Allocator<'_> {
    /// How long it is until `value` is needed again, in instructions.
    pub(super) fn distance(&self, value: Value) -> u32 {
        let (life, status) = (self.life(value), &self.tables.status[value.index()]);
        let ahead = life.next_use.saturating_sub(self.position).min(BEYOND_LOOP);
        let is_invariant = status.start < self.loop_span.start || life.is_constant;
        let distance = if self.loop_span.is_empty() || life.next_use < self.loop_span.end {
            ahead
        } else if is_invariant && status.last_use >= self.loop_span.start {
            (self.loop_span.end - self.position) + (status.last_use - self.loop_span.start)
        } else {
            BEYOND_LOOP + ahead
        };
        // Making a constant again needs no store and no load.
        if life.is_constant { 2 * distance + 1 } else { distance }
    }

    /// The position of the next call outside a cold block, from `position` on.
    #[inline]
    pub(super) fn next_call(&mut self, position: u32) -> u32 {
        let calls = &mut self.tables.liveness.calls;
        while calls.pop_if(|call| *call < position).is_some() {}
        calls.last().copied().unwrap_or(NONE)
    }

    /// The register that would save a move, for `value` or for a value that it flows into.
    #[inline]
    pub(super) fn hint(&self, mut value: Value) -> Option<Reg> {
        let mut wish = None;
        for _ in 0..MAX_LIKES {
            let life = self.life(value);
            wish = wish.or(life.wish);
            value = life.like;
            match self.tables.status.get(value.index()) {
                Some(status) if status.birth.is_some() => return status.birth,
                Some(_) => {}
                None => break,
            }
        }
        wish
    }

    #[inline]
    pub(super) fn free_for(&self, value: Value) -> RegSet {
        (self.allowed & self.life(value).class()) - self.held
    }

    /// The best of `free` for `value`. `handy` ones save a move now.
    #[inline]
    pub(super) fn best(&mut self, value: Value, mut free: RegSet, handy: RegSet) -> Option<Reg> {
        let life = *self.life(value);
        let hint = self.hint(value).filter(|&reg| free.has(reg));
        let crosses_call = !life.is_constant && self.next_call(self.position) < life.end;
        if crosses_call && !self.flow.block(self.block).is_cold {
            free = free.favouring(abi::CALLEE_SAVED - (self.loop_regs - handy));
        }
        if let Some(hint) = hint.filter(|&reg| free.has(reg) || self.loop_regs.has(reg)) {
            return Some(hint);
        }
        // A register that the loop's header holds will be wanted back, and one that the callee
        // saves costs a push unless it is in use anyway.
        let cheap = (free - abi::CALLEE_SAVED) | self.machine.used;
        free.favouring(handy)
            .favouring(free - self.loop_regs)
            .favouring(free - abi::CALLEE_SAVED)
            .favouring(cheap)
            .first()
    }

    /// A register for `value` that is not in `locked`, freed by eviction if need be.
    #[inline]
    pub(super) fn claim(&mut self, value: Value, locked: RegSet, handy: RegSet) -> Reg {
        let free = self.free_for(value) - locked;
        self.best(value, free, handy)
            .unwrap_or_else(|| self.make_room(self.life(value).class(), locked))
    }

    pub(super) fn make_room(&mut self, class: RegSet, locked: RegSet) -> Reg {
        let victim =
            self.farthest(class, locked).expect("an instruction locks at most three registers");
        self.evict(victim);
        victim
    }

    pub(super) fn farthest(&self, class: RegSet, locked: RegSet) -> Option<Reg> {
        let candidates = (self.held & self.allowed & class) - locked;
        candidates.iter().max_by_key(|reg| self.distance(self.file[reg.index()]))
    }
}
