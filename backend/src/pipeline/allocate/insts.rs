//! Allocates one instruction, from the roles of its operands.

use super::Allocator;
use crate::repr::*;

/// An input that is at home is worth a register if it is used again within this many instructions.
const SOON: u32 = 64;

/// The registers that an instruction reads or destroys, and those whose values die in it.
#[derive(Clone, Copy, Default)]
struct Inputs {
    locked: RegSet,
    dying: RegSet,
}

impl Allocator<'_> {
    #[inline(always)]
    pub(super) fn allocate_inst(&mut self, inst: &mut Inst) {
        // Most instructions find every input in a register, and have no fixed ones.
        let (mut inputs, roles) = (Inputs::default(), inst.roles);
        let mut is_ready = roles.clobbers.is_empty() & roles.scratch.is_empty();
        if is_ready && inst.values == [Value::NONE; 4] {
            return inst.transfer.some().map_or((), |id| self.transfer(id));
        }
        is_ready &= self.use_input(inst, THIRD, &mut inputs);
        is_ready &= self.use_input(inst, SECOND, &mut inputs);
        is_ready &= self.use_input(inst, FIRST, &mut inputs);
        if !is_ready {
            inputs = self.prepare_inputs(inst);
        } else if roles.commutes {
            let dies = |place: usize| inputs.dying.has(inst.regs[place]);
            self.order_inputs(inst, dies(SECOND).cmp(&dies(FIRST)), Some(inst.regs[SECOND]));
        }
        self.held = self.held - inputs.dying;
        let result = inst.values[RESULT];
        if result.is_some() {
            // Evicting an input for the result is fine: the store comes before the instruction.
            inputs.locked.remove(inst.regs[FIRST]);
            let avoid = if roles.def == Def::ReusesFirst { inputs.locked } else { RegSet::EMPTY };
            inst.regs[RESULT] = match roles.def {
                Def::Fixed(reg) => reg,
                _ => self.claim(result, avoid, inputs.dying),
            };
            self.give(result, inst.regs[RESULT]);
        }
    }

    /// Notes the use of the input at `place`, and gives whether that needs no load.
    #[inline(always)]
    fn use_input(&mut self, inst: &mut Inst, place: usize, inputs: &mut Inputs) -> bool {
        let value = inst.values[place];
        let Some(&super::Life { latest_reg: reg, .. }) = self.lives.get(value) else { return true };
        self.note_use(value, inst.next_uses[place - FIRST]);
        inst.regs[place] = reg;
        inputs.locked.add(reg);
        inputs.dying = inputs.dying | RegSet::of(&[reg]).filter(|_| !self.survives(value));
        self.holds(reg, value)
    }

    /// Puts first the input whose register suits the result better. `second` is how the second
    /// compares with the first, and its register.
    #[inline(always)]
    fn order_inputs(&self, inst: &mut Inst, second: std::cmp::Ordering, reg: Option<Reg>) {
        if second.is_gt()
            || (second.is_eq() && reg.is_some() && self.hint(inst.values[RESULT]) == reg)
        {
            inst.values.swap(FIRST, SECOND);
            inst.regs.swap(FIRST, SECOND);
            inst.is_swapped = true;
        }
    }

    /// Brings the inputs to where the instruction reads them.
    fn prepare_inputs(&mut self, inst: &mut Inst) -> Inputs {
        let [_, first, second, _] = inst.values;
        if inst.roles.commutes {
            let fixed = inst.roles.fixed_use.map(|fixed| fixed.1);
            let merit = |value| {
                let reg = self.reg_of(value);
                (reg.is_some(), reg.is_some() && reg == fixed, !self.survives(value))
            };
            self.order_inputs(inst, merit(second).cmp(&merit(first)), self.reg_of(second));
        }
        inst.second_in_slot = inst.roles.takes_slot && self.is_best_left_at_home(inst);
        let mut loaded = inst.values;
        if inst.second_in_slot {
            loaded[SECOND] = Value::NONE;
        }
        if let Some((place, reg)) = inst.roles.fixed_use {
            (loaded[place], inst.regs[place]) = (Value::NONE, reg);
        }
        let locked = inst.roles.clobbers | self.regs_of(&loaded[FIRST..]);
        let mut locked = self.clear_for(inst, &loaded[FIRST..], locked);
        for place in INPUTS.into_iter().filter(|&place| loaded[place].is_some()) {
            let value = loaded[place];
            inst.regs[place] = self.reg_of(value).unwrap_or_else(|| self.reload(value, locked));
            locked.add(inst.regs[place]);
        }
        for &place in inst.roles.scratch {
            let free = self.registers.allowed[Class::Int] - self.held - locked;
            let reg = free.favouring(free - self.callee_saved).first();
            inst.regs[place] = reg.unwrap_or_else(|| self.make_room(Class::Int, locked));
            locked.add(inst.regs[place]);
            self.machine.used.add(inst.regs[place]);
        }
        let held = self.regs_of(&inst.values[FIRST..]);
        Inputs { locked, dying: held.filter(|reg| !self.survives(self.file[reg.index()])) }
    }

    #[inline(always)]
    fn regs_of(&self, values: &[Value]) -> RegSet {
        let regs = values.iter().filter_map(|value| self.reg_of(value.some()?));
        regs.fold(RegSet::EMPTY, |regs, reg| regs | RegSet::of(&[reg]))
    }

    /// Whether reading the second input from its slot is cheaper than loading it.
    fn is_best_left_at_home(&self, inst: &Inst) -> bool {
        let second = inst.values[SECOND];
        self.reg_of(second).is_none()
            && second != inst.values[FIRST]
            && !self.lives[second].is_constant
            && (!self.is_used_soon(second, SOON) || self.free_for(second).is_empty())
    }

    /// Empties the clobbers, copies any fixed input to its register, and gives what is then locked.
    fn clear_for(&mut self, inst: &Inst, inputs: &[Value], mut locked: RegSet) -> RegSet {
        let (place, target) = inst.roles.fixed_use.unzip();
        let value = place.map_or(Value::NONE, |place| inst.values[place]);
        let mut from = value.some().map_or(Place::Home(value), |value| self.place_of(value));
        for reg in (inst.roles.clobbers & self.held).iter() {
            let occupant = self.file[reg.index()];
            let is_input = inputs.contains(&occupant);
            if occupant == value && !is_input && !self.survives(value) {
                self.held.remove(reg);
            } else if is_input || !(self.free_for(occupant) - locked).is_empty() {
                let to = self.claim(occupant, locked, RegSet::EMPTY);
                // Making room may have sent `value` home.
                if from == Place::Reg(to) {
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
        if let Some(target) = target.filter(|&target| from != Place::Reg(target)) {
            self.emit(from, Place::Reg(target));
        }
        locked
    }

    pub(super) fn relocate(&mut self, from: Reg, to: Reg) {
        self.emit(Place::Reg(from), Place::Reg(to));
        self.held.remove(from);
        self.hold(to, self.file[from.index()], self.clean.has(from));
    }

    fn reload(&mut self, value: Value, locked: RegSet) -> Reg {
        let reg = self.claim(value, locked, RegSet::EMPTY);
        self.emit(Place::Home(value), Place::Reg(reg));
        self.hold(reg, value, true);
        reg
    }

    /// Defines `value` as a result of the current instruction.
    #[inline(always)]
    pub(super) fn give(&mut self, value: Value, reg: Reg) {
        self.define(value, Some(reg), self.position.next());
        if self.lives[value].end <= self.position {
            self.held.remove(reg);
        }
    }
}
