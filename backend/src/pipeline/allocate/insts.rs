//! Allocates one instruction.

use super::Allocator;
use crate::repr::flow::Span;
use crate::repr::lir::{Exit, Value};
use crate::repr::machine::{
    FIRST, Fixed, INDEX, INPUTS, Inst, Move, Op, Place, RESULT, SECOND, Second,
};
use crate::x64::{Reg, RegSet, abi};

/// An operand that is at home is worth a register if it is used again within this many instructions.
const SOON: u32 = 64;

impl Allocator<'_> {
    pub(super) fn allocate_inst(&mut self) {
        let mut inst = self.machine.insts[self.position as usize];
        match (inst.op, self.lir.blocks[self.block as usize].exit) {
            (Op::Entry, _) => self.receive(self.lir.entry),
            (Op::Call, _) => self.call(inst.entry()),
            (Op::Return, Exit::Return(results)) => self.deliver(results),
            (Op::Jump | Op::Branch(_) | Op::TrapIf(_) | Op::Trap, _) => {}
            _ => {
                self.plain(&mut inst);
                self.machine.insts[self.position as usize] = inst;
            }
        }
    }

    #[inline]
    fn plain(&mut self, inst: &mut Inst) {
        let after = self.tables.liveness.after[self.position as usize];
        for place in INPUTS {
            if inst.values[place].is_some() {
                self.note_use(inst.values[place], after[place]);
            }
        }
        if inst.second == Second::Register {
            self.arrange(inst);
        }
        let fixed = inst.fixed();
        let locked = self.load_inputs(inst, fixed);
        if inst.op == Op::Switch {
            // The operand may be an edge's argument too, so it keeps its register.
            return self.find_scratch(inst, locked);
        }
        let handy = self.release_inputs(inst);
        let result = inst.values[RESULT];
        if result.is_some() {
            // Evicting an operand for the result is fine: the store comes before the instruction.
            let mut avoid = RegSet::EMPTY;
            if inst.is_in_place(self.features) {
                avoid = locked;
                avoid.remove(inst.regs[FIRST]);
            }
            inst.regs[RESULT] = fixed
                .and_then(|fixed| fixed.result)
                .unwrap_or_else(|| self.claim(result, avoid, handy));
            self.give(result, inst.regs[RESULT]);
        }
    }

    /// Brings the operands into registers, and gives those that the instruction reads or destroys.
    #[inline]
    fn load_inputs(&mut self, inst: &mut Inst, fixed: Option<Fixed>) -> RegSet {
        let clobbers = fixed.map_or(RegSet::EMPTY, |fixed| fixed.clobbers);
        let copied = fixed.map(|fixed| fixed.input.0);

        let skipped =
            |place| Some(place) == copied || (place == SECOND && inst.second == Second::Slot);
        let inputs =
            INPUTS.map(|place| if skipped(place) { Value::NONE } else { inst.values[place] });

        let mut locked = clobbers;
        for value in inputs.into_iter().filter(|value| value.is_some()) {
            if let Some(reg) = self.reg_of(value) {
                locked.add(reg);
            }
        }
        if let Some(fixed) = fixed {
            self.clear_for(
                inst.values[fixed.input.0],
                fixed.input.1,
                clobbers,
                &inputs,
                &mut locked,
            );
            inst.regs[fixed.input.0] = fixed.input.1;
        }
        for (place, value) in INPUTS.into_iter().zip(inputs).filter(|input| input.1.is_some()) {
            inst.regs[place] = self.reg_of(value).unwrap_or_else(|| self.reload(value, locked));
            locked.add(inst.regs[place]);
        }
        locked
    }

    /// Gives a switch the two registers that it works in.
    fn find_scratch(&mut self, inst: &mut Inst, mut locked: RegSet) {
        for place in [RESULT, INDEX] {
            let free = (self.allowed & RegSet::INTS) - self.held - locked;
            let reg = free
                .favouring(free - abi::CALLEE_SAVED)
                .first()
                .unwrap_or_else(|| self.make_room(RegSet::INTS, locked));
            inst.regs[place] = reg;
            locked.add(reg);
            self.machine.used.add(reg);
        }
    }

    /// Frees the registers of the operands that die here, and gives them.
    #[inline]
    fn release_inputs(&mut self, inst: &Inst) -> RegSet {
        let mut handy = RegSet::EMPTY;
        for place in INPUTS {
            let value = inst.values[place];
            if let Some(reg) = self.tables.status.get(value.index()).and_then(|status| status.reg)
                && !self.survives(value)
            {
                self.release(reg);
                handy.add(reg);
            }
        }
        handy
    }

    /// Puts the operand that dies first, and leaves one that is at home there if that is cheaper.
    #[inline]
    fn arrange(&mut self, inst: &mut Inst) {
        let (first, second) = (inst.values[FIRST], inst.values[SECOND]);
        if first.is_some()
            && let Some(commuted) = inst.commuted()
        {
            let suits_result = |value| (self.reg_of(value).is_some(), !self.survives(value));
            let hinted = || {
                self.reg_of(second).is_some()
                    && self.hint(inst.values[RESULT]) == self.reg_of(second)
            };
            let (now, exchanged) = (suits_result(first), suits_result(second));
            if exchanged > now || (exchanged == now && hinted()) {
                inst.op = commuted;
                inst.values.swap(FIRST, SECOND);
            }
        }
        let second = inst.values[SECOND];
        if self.reg_of(second).is_none()
            && second != inst.values[FIRST]
            && inst.takes_slot()
            && !self.life(second).is_constant
        {
            let next_use = self.life(second).next_use;
            let is_soon =
                next_use < self.next_call(self.position) && next_use < self.position + SOON;
            if !is_soon || self.free_for(second).is_empty() {
                inst.second = Second::Slot;
            }
        }
    }

    /// Empties `clobbers`, and copies `value` to `target`, which is one of them.
    fn clear_for(
        &mut self,
        value: Value,
        target: Reg,
        clobbers: RegSet,
        inputs: &[Value; 3],
        locked: &mut RegSet,
    ) {
        let mut from = self.place_of(value);
        for reg in (clobbers & self.held).iter() {
            let tenant = self.file[reg.index()];
            let is_input = inputs.contains(&tenant);
            if tenant == value && !is_input && !self.survives(value) {
                self.release(reg);
            } else if is_input || !(self.free_for(tenant) - *locked).is_empty() {
                let to = self.claim(tenant, *locked, RegSet::EMPTY);
                // Making room may have sent `value` home.
                if matches!(from, Place::Reg(source) if source == to) {
                    from = Place::Home(value);
                }
                self.relocate(reg, to);
                if is_input {
                    locked.add(to);
                }
            } else {
                self.evict(reg);
            }
        }
        if from != Place::Reg(target) {
            self.emit(from, Place::Reg(target));
        }
    }

    fn relocate(&mut self, from: Reg, to: Reg) {
        let (value, is_clean) = (self.file[from.index()], self.clean.has(from));
        self.emit(Place::Reg(from), Place::Reg(to));
        self.release(from);
        self.hold(to, value, is_clean);
    }

    fn reload(&mut self, value: Value, locked: RegSet) -> Reg {
        let reg = self.claim(value, locked, RegSet::EMPTY);
        self.emit(Place::Home(value), Place::Reg(reg));
        self.hold(reg, value, true);
        reg
    }

    /// Defines `value` as a result of the current instruction.
    #[inline]
    fn give(&mut self, value: Value, reg: Reg) {
        self.define(value, Some(reg), self.position + 1);
        if !self.survives(value) {
            self.release(reg);
        }
    }

    fn receive(&mut self, pins: Span) {
        for pin in &self.lir.pins[pins.range()] {
            self.give(pin.value, pin.reg);
        }
    }

    fn call(&mut self, index: usize) {
        let call = self.lir.calls[index];
        for at in call.args.range() {
            self.note_use(self.lir.pins[at].value, self.tables.liveness.after_pin[at]);
        }
        self.gather(call.args);
        let args = self.lir.pins[call.args.range()].iter().map(|pin| pin.value);
        let mut dying = RegSet::EMPTY;
        for reg in args.filter(|&arg| !self.survives(arg)).filter_map(|arg| self.reg_of(arg)) {
            dying.add(reg);
        }
        // What survives goes to a register that the callee saves, the soonest needed first. A cold
        // call leaves those registers alone, so that the hot path need not push them.
        let is_cold = self.flow.block(self.block).is_cold;
        let mut exposed = self.held - abi::CALLEE_SAVED - dying;
        while !is_cold && let Some(refuge) = self.refuge() {
            let worthy = (exposed & RegSet::INTS)
                .iter()
                .filter(|reg| !self.life(self.file[reg.index()]).is_constant);
            let Some(reg) = worthy.min_by_key(|reg| self.distance(self.file[reg.index()])) else {
                break;
            };
            self.relocate(reg, refuge);
            exposed.remove(reg);
        }
        exposed.iter().for_each(|reg| self.evict(reg));
        dying.iter().for_each(|reg| self.release(reg));
        self.scatter();
        self.receive(call.results);
    }

    fn refuge(&self) -> Option<Reg> {
        ((abi::CALLEE_SAVED & self.allowed) - self.held - self.loop_regs)
            .favouring(self.machine.used)
            .first()
    }

    fn deliver(&mut self, pins: Span) {
        self.gather(pins);
        self.scatter();
    }

    /// Notes where the pinned values are now. Saving them elsewhere leaves them there too.
    fn gather(&mut self, pins: Span) {
        for pin in &self.lir.pins[pins.range()] {
            let from = self.place_of(pin.value);
            self.tables.parallel.add(Move { from, to: Place::Reg(pin.reg) });
        }
    }

    fn scatter(&mut self) {
        let (position, moves) = (self.position, &mut self.tables.moves);
        // Only registers are written, so no two places need be recognised as one slot.
        self.tables.parallel.resolve(|_| None, None, |step| moves.push((position, step)));
    }
}
