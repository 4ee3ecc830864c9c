//! Proves an allocation by running it symbolically.
//!
//! It tracks which values each register and slot is sure to hold, on every path, and checks that
//! each instruction finds its operands where it reads them. It uses nothing that the allocator
//! worked out. It is for tests: it keeps a whole state for each block.

use crate::repr::*;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Reg(Reg),
    Slot(Slot),
}

/// A cell holds several values at once when one was passed to a parameter.
type State = BTreeMap<Cell, Rc<[Value]>>;

/// Says what is wrong with the allocation, if anything.
pub(crate) fn check(forms: &Forms, registers: &Registers) -> Result<(), String> {
    let Forms { flow, lir, machine } = forms;
    let mut starts = Table::<BlockId, Option<State>>::default();
    starts.reset(flow.blocks.len(), None);
    let mut pending = BTreeSet::from([BlockId::FIRST]);
    // States only shrink, so a fault that shows on an early visit is one on the last too.
    while let Some(block) = pending.pop_first() {
        let state = starts[block].clone().unwrap_or_default();
        let mut run = Run { lir, machine, registers, state };
        run.block(block)?;
        // A trap may leave for the handler anywhere from the `try` to the end of the call's block.
        let from = lir.entries(block).next().map(|edge| flow.edges[edge].from);
        let handler_of = |block: BlockId| match lir.blocks[block].exit {
            Exit::Try(edge) => Some(edge),
            _ => None,
        };
        let late = from.and_then(handler_of).filter(|&edge| flow.edges[edge].to != block);
        for edge in flow.blocks[block].edges.iter().chain(late) {
            let (to, mut branch) = (flow.edges[edge].to, run.clone());
            if handler_of(flow.edges[edge].from) == Some(edge) {
                branch.clobber(RegSet::ALL);
            }
            branch.edge(edge, to);
            let start = &mut starts[to];
            let merged = meet(start.as_ref().unwrap_or(&branch.state), &branch.state);
            if start.as_ref() != Some(&merged) {
                *start = Some(merged);
                pending.insert(to);
            }
        }
    }
    Ok(())
}

fn meet(a: &State, b: &State) -> State {
    let common = |(cell, values): (&Cell, &Rc<[Value]>)| {
        let others = b.get(cell)?;
        let shared = || values.iter().copied().filter(|value| others.contains(value)).collect();
        let both = if values == others { values.clone() } else { shared() };
        (!both.is_empty()).then_some((*cell, both))
    };
    a.iter().filter_map(common).collect()
}

#[derive(Clone)]
struct Run<'a> {
    lir: &'a Lir,
    machine: &'a Machine,
    registers: &'a Registers,
    state: State,
}

impl Run<'_> {
    fn block(&mut self, block: BlockId) -> Result<(), String> {
        let (machine, span) = (self.machine, self.machine.blocks[block]);
        let first = machine.moves.partition_point(|entry| entry.0 < span.start);
        let mut moves = machine.moves[first..].iter().peekable();
        for position in span.iter() {
            while let Some(&(_, step)) = moves.next_if(|entry| entry.0 == position) {
                self.step(step);
            }
            let inst = machine.inst(position);
            self.inst(inst)
                .map_err(|fault| format!("{fault}, in {block:?} at {position:?}: {inst:?}"))?;
        }
        Ok(())
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), String> {
        if let Some(transfer) = self.lir.transfers.get(inst.transfer) {
            let pins = &self.lir.pins;
            for pin in &pins[transfer.uses] {
                self.expect(Place::Reg(pin.reg), pin.value)?;
            }
            self.clobber(transfer.clobbers);
            pins[transfer.defs].iter().for_each(|pin| self.define(pin.reg, pin.value));
            return Ok(());
        }
        for place in INPUTS.into_iter().filter(|&place| inst.values[place].is_some()) {
            let (value, in_slot) = (inst.values[place], place == SECOND && inst.second_in_slot);
            let place = if in_slot { Place::Home(value) } else { Place::Reg(inst.regs[place]) };
            self.expect(place, value)?;
        }
        if !self.obeys_roles(inst) {
            return Err("the registers do not fit the roles of the operands".to_owned());
        }
        self.clobber(inst.roles.clobbers);
        inst.roles.scratch.iter().for_each(|&place| self.clobber(RegSet::of(&[inst.regs[place]])));
        if inst.values[RESULT].is_some() {
            self.define(inst.regs[RESULT], inst.values[RESULT]);
        }
        Ok(())
    }

    fn obeys_roles(&self, inst: &Inst) -> bool {
        let (roles, regs, values) = (inst.roles, inst.regs, inst.values);
        let in_slot = inst.second_in_slot.then_some(SECOND);
        let in_register = |&place: &usize| values[place].is_some() && Some(place) != in_slot;
        let inputs = || INPUTS.into_iter().filter(in_register);
        let is_usable = |place: usize| {
            let (reg, class) = (regs[place], self.lir.nodes.get(values[place]).map(Node::class));
            let is_in = |other| {
                class.is_some_and(|own| own != other) && self.registers.allowed[other].has(reg)
            };
            let is_foreign = Class::ALL.into_iter().any(is_in);
            let is_known = self.machine.used.has(reg) || roles.clobbers.has(reg);
            is_known && !is_foreign && !self.registers.reserved.has(reg)
        };
        let is_placed = |place| match roles.fixed_use {
            Some((fixed, reg)) if fixed == place => regs[place] == reg,
            _ => !roles.clobbers.has(regs[place]),
        };
        let is_alone = |&place: &usize| {
            let mut all = inputs().chain(roles.scratch.iter().copied());
            all.all(|other| other == place || regs[other] != regs[place])
        };
        let is_defined_well = match roles.def {
            Def::Fixed(reg) => regs[RESULT] == reg,
            Def::ReusesFirst => {
                !roles.clobbers.has(regs[RESULT])
                    && (regs[RESULT] == regs[FIRST] || is_alone(&RESULT))
            }
            Def::Any | Def::PrefersFirst => true,
        };
        is_defined_well
            && inputs().all(is_placed)
            && (RESULT..values.len()).filter(in_register).all(is_usable)
            && roles.scratch.iter().all(|place| is_usable(*place) && is_alone(place))
            && (roles.commutes || !inst.is_swapped)
            && (roles.takes_slot || !inst.second_in_slot)
    }

    fn edge(&mut self, edge: EdgeId, to: BlockId) {
        self.machine.edge_moves[self.machine.edges[edge]].iter().for_each(|&step| self.step(step));
        let params: BTreeSet<Value> = self.lir.params(to).collect();
        let mut receivers: BTreeMap<Value, Vec<Value>> = BTreeMap::new();
        for (param, arg) in self.lir.bindings(edge, to) {
            receivers.entry(arg).or_default().push(param);
        }
        for values in self.state.values_mut() {
            if values.iter().any(|value| params.contains(value) || receivers.contains_key(value)) {
                let passed = values.iter().filter_map(|value| receivers.get(value)).flatten();
                let kept = values.iter().filter(|value| !params.contains(value));
                *values = kept.chain(passed).copied().collect();
            }
        }
    }

    /// The cell of a place. A constant at home has none, and nor has a value that was given no slot.
    fn cell(&self, place: Place) -> Option<Cell> {
        match place {
            Place::Reg(reg) => Some(Cell::Reg(reg)),
            Place::Home(value) => self.machine.slots.get(value)?.some().map(Cell::Slot),
        }
    }

    fn step(&mut self, step: Move) {
        let values = match step.from {
            Place::Home(value) if self.lir[value].op.is_constant() => Some([value].into()),
            from => self.cell(from).and_then(|cell| self.state.get(&cell).cloned()),
        };
        let Some(cell) = self.cell(step.to) else { return self.state.clear() };
        self.state.remove(&cell);
        self.state.extend(values.map(|values| (cell, values)));
    }

    fn expect(&self, place: Place, value: Value) -> Result<(), String> {
        let found = self.cell(place).and_then(|cell| self.state.get(&cell));
        let is_there = found.is_some_and(|found| found.contains(&value));
        is_there.then_some(()).ok_or_else(|| format!("{place:?} holds {found:?}, not {value:?}"))
    }

    fn define(&mut self, reg: Reg, value: Value) {
        self.state.insert(Cell::Reg(reg), [value].into());
    }

    fn clobber(&mut self, regs: RegSet) {
        if !regs.is_empty() {
            self.state.retain(|cell, _| !matches!(cell, Cell::Reg(reg) if regs.has(*reg)));
        }
    }
}

#[cfg(test)]
mod tests;
