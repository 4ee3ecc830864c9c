//! Which register a value gets, and which value loses its own.

use super::Allocator;
use crate::repr::*;

/// Added to the distance of a use that lies beyond the current loop.
const BEYOND_LOOP: u32 = 1 << 28;
/// How far a chain of values that flow into each other is followed for a hint.
const MAX_PARTNERS: usize = 4;

impl Allocator<'_> {
    /// How long it is until `value` is needed again, in instructions.
    pub(super) fn distance(&self, value: Value) -> u32 {
        let (life, around) = (&self.lives[value], self.loop_span);
        let ahead = life.next_use.0.saturating_sub(self.position.0).min(BEYOND_LOOP);
        let is_invariant = life.start < around.start || life.is_constant;
        let distance = if around.is_empty() || life.next_use < around.end {
            ahead
        } else if is_invariant && life.last_use >= around.start {
            (around.end.0 - self.position.0) + (life.last_use.0 - around.start.0)
        } else {
            BEYOND_LOOP + ahead
        };
        // Making a constant again needs no store and no load.
        if life.is_constant { 2 * distance + 1 } else { distance }
    }

    /// The same for the value in `reg`.
    pub(super) fn wait(&self, reg: Reg) -> u32 {
        self.distance(self.file[reg.index()])
    }

    /// Whether `value` is used within `reach` instructions, and before any call.
    pub(super) fn is_used_soon(&self, value: Value, reach: u32) -> bool {
        self.lives[value].next_use.0 < self.next_call.0.min(self.position.0 + reach)
    }

    /// The register that would save a move, for `value` or for a value that it flows into.
    #[inline(always)]
    pub(super) fn hint(&self, value: Value) -> Option<Reg> {
        let (mut life, mut hint) = (&self.lives[value], None);
        for _ in 0..MAX_PARTNERS {
            hint = hint.or(life.hint);
            match self.lives.get(life.partner) {
                Some(partner) if partner.first_reg.is_some() => return partner.first_reg,
                Some(partner) => life = partner,
                None => break,
            }
        }
        hint
    }

    pub(super) fn free_for(&self, value: Value) -> RegSet {
        self.registers.allowed[self.lives[value].class] - self.held
    }

    /// The best of `free` for `value`. Taking one that is `dying` saves a move now.
    #[inline(always)]
    pub(super) fn best(&self, value: Value, mut free: RegSet, dying: RegSet) -> Option<Reg> {
        let life = &self.lives[value];
        let hint = self.hint(value).filter(|&reg| free.has(reg));
        if (self.next_call < life.end) & !life.is_constant & self.favours_saved {
            free = free.favouring(self.callee_saved - (self.loop_regs - dying));
        }
        if let Some(hint) = hint.filter(|&reg| (free | self.loop_regs).has(reg)) {
            return Some(hint);
        }
        // A register that the loop's header holds will be wanted back, and one that the callee
        // saves costs a store unless it is in use anyway.
        let free = free.favouring(dying).favouring(RegSet::ALL - self.loop_regs);
        let unsaved = RegSet::ALL - self.callee_saved;
        free.favouring(unsaved).favouring(unsaved | self.machine.used).first()
    }

    /// A register for `value` that is not in `locked`, freed by eviction if need be.
    #[inline(always)]
    pub(super) fn claim(&mut self, value: Value, locked: RegSet, dying: RegSet) -> Reg {
        let best = self.best(value, self.free_for(value) - locked, dying);
        best.unwrap_or_else(|| self.make_room(self.lives[value].class, locked))
    }

    pub(super) fn make_room(&mut self, class: Class, locked: RegSet) -> Reg {
        let victim = self.farthest(class, locked).expect("an instruction leaves one unlocked");
        self.evict(victim);
        victim
    }

    pub(super) fn farthest(&self, class: Class, locked: RegSet) -> Option<Reg> {
        let candidates = (self.held & self.registers.allowed[class]) - locked;
        let rank = |reg: Reg| u64::from(self.wait(reg)) << 8 | u64::from(reg.0);
        candidates.iter().map(rank).max().map(|rank| Reg(rank as u8))
    }
}
