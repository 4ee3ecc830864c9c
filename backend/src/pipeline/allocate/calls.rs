//! Allocates an entry, a call or a return, whose operands all have fixed registers.

use super::Allocator;
use crate::repr::*;

impl Allocator<'_> {
    pub(super) fn transfer(&mut self, transfer: TransferId) {
        let &Transfer { uses, defs, clobbers, .. } = &self.lir.transfers[transfer];
        let mut dying = RegSet::EMPTY;
        // The moves read each value where it is now. Saving it elsewhere leaves it there too.
        for id in uses.iter().rev() {
            let pin = self.lir.pins[id];
            self.note_use(pin.value, self.tables.liveness.after_pin[id]);
            let from = self.place_of(pin.value);
            if let Place::Reg(reg) = from
                && !self.survives(pin.value)
            {
                dying.add(reg);
            }
            self.tables.parallel.add(Move { from, to: Place::Reg(pin.reg) });
        }
        let exposed = (self.held & clobbers) - dying;
        if !exposed.is_empty() {
            self.save(exposed, clobbers);
        }
        self.held = self.held - dying;
        let (position, scratch, moves) =
            (self.position, self.scratch(RegSet::ALL), &mut self.tables.moves);
        // Only registers are written, so no two places need be recognised as one slot.
        self.tables
            .parallel
            .resolve(&Table::default(), scratch, |step| moves.push((position, step)));
        for pin in &self.lir.pins[defs] {
            self.give(pin.value, pin.reg);
        }
        if self.next_call == position {
            self.next_call = self.tables.liveness.calls.pop().unwrap_or(Position::NONE);
        }
    }

    /// Moves what is `exposed` to free registers that the callee saves, the soonest needed first,
    /// and evicts the rest. A cold call leaves those registers alone, so that the function need not
    /// save them for its own caller.
    fn save(&mut self, exposed: RegSet, clobbers: RegSet) {
        for allowed in Class::ALL.map(|class| self.registers.allowed[class]) {
            let mut spare = allowed - clobbers - self.held - self.loop_regs;
            if self.is_cold || spare.is_empty() {
                continue;
            }
            let is_constant = |reg: Reg| self.lives[self.file[reg.index()]].is_constant;
            let mut candidates = (exposed & allowed).filter(|reg| !is_constant(reg));
            while let Some(to) = spare.favouring(self.machine.used).first()
                && let Some(reg) = candidates.iter().min_by_key(|&reg| self.wait(reg))
            {
                self.relocate(reg, to);
                candidates.remove(reg);
                spare.remove(to);
            }
        }
        (exposed & self.held).iter().for_each(|reg| self.evict(reg));
    }
}
