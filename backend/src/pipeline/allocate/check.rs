//! Proves an allocation by running it symbolically.
//!
//! It tracks which values each register and slot is sure to hold, on every path, and checks that
//! each instruction finds its operands where it reads them. It uses nothing that the allocator
//! worked out. It is for tests: it keeps a whole state for each block.

use crate::repr::flow::{Flow, Span};
use crate::repr::lir::{Exit, Lir, Value};
use crate::repr::machine::{
    FIRST, INDEX, INPUTS, Inst, Machine, Move, Op, Place, RESULT, SECOND, Second,
};
use crate::x64::{Features, Reg, RegSet, abi};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Reg(Reg),
    Slot(u32),
}

/// A cell holds several values at once when one was passed to a parameter.
type State = BTreeMap<Cell, Rc<[Value]>>;

/// Says what is wrong with the allocation, if anything.
pub(crate) fn check(
    flow: &Flow,
    lir: &Lir,
    machine: &Machine,
    features: Features,
) -> Result<(), String> {
    let mut starts: Vec<Option<State>> = vec![None; flow.blocks.len()];
    starts[0] = Some(State::new());
    let mut pending = BTreeSet::from([0]);
    // States only shrink, so a fault that shows on an early visit is one on the last too.
    while let Some(block) = pending.pop_first() {
        let mut run = Run {
            lir,
            machine,
            features,
            state: starts[block as usize].clone().unwrap_or_default(),
        };
        run.block(block)?;
        for edge in flow.block(block).edges.range() {
            let (to, mut branch) = (flow.edges[edge].to, run.clone());
            branch.edge(edge, to);
            let start = &mut starts[to as usize];
            let merged =
                start.as_ref().map(|known| meet(known, &branch.state)).unwrap_or(branch.state);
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
        let both = if values == others {
            values.clone()
        } else {
            values.iter().copied().filter(|value| others.contains(value)).collect()
        };
        (!both.is_empty()).then_some((*cell, both))
    };
    a.iter().filter_map(common).collect()
}

#[derive(Clone)]
struct Run<'a> {
    lir: &'a Lir,
    machine: &'a Machine,
    features: Features,
    state: State,
}

impl Run<'_> {
    fn block(&mut self, block: u32) -> Result<(), String> {
        let (machine, span) = (self.machine, self.machine.blocks[block as usize]);
        let mut moves = machine.moves
            [machine.moves.partition_point(|entry| entry.0 < span.start)..]
            .iter()
            .peekable();
        for position in span.start..span.end {
            while let Some(&(_, step)) = moves.next_if(|entry| entry.0 == position) {
                self.step(step);
            }
            let inst = &machine.insts[position as usize];
            self.inst(inst, block)
                .map_err(|fault| format!("{fault}, in block {block} at {position}: {inst:?}"))?;
        }
        Ok(())
    }

    fn inst(&mut self, inst: &Inst, block: u32) -> Result<(), String> {
        let lir = self.lir;
        for place in INPUTS.into_iter().filter(|&place| inst.values[place].is_some()) {
            let (value, in_slot) =
                (inst.values[place], place == SECOND && inst.second == Second::Slot);
            self.expect(
                if in_slot { Place::Home(value) } else { Place::Reg(inst.regs[place]) },
                value,
            )?;
        }
        self.constraints(inst)?;
        match (inst.op, lir.blocks[block as usize].exit) {
            (Op::Entry, _) => self.receive(lir.entry),
            (Op::Return, Exit::Return(results)) => self.expect_pins(results)?,
            (Op::Call, _) => {
                self.expect_pins(lir.calls[inst.entry()].args)?;
                self.clobber((RegSet::INTS | RegSet::FLOATS) - abi::CALLEE_SAVED);
                self.receive(lir.calls[inst.entry()].results);
            }
            (Op::Switch, _) => self.clobber(RegSet::of(&[inst.regs[RESULT], inst.regs[INDEX]])),
            _ => self.clobber(inst.fixed().map_or(RegSet::EMPTY, |fixed| fixed.clobbers)),
        }
        if inst.values[RESULT].is_some() {
            self.state.insert(Cell::Reg(inst.regs[RESULT]), [inst.values[RESULT]].into());
        }
        Ok(())
    }

    /// Checks the registers against what the instruction's encoding needs.
    fn constraints(&self, inst: &Inst) -> Result<(), String> {
        let in_register = |&place: &usize| {
            inst.values[place].is_some() && (place, inst.second) != (SECOND, Second::Slot)
        };
        let (result, first) = (inst.regs[RESULT], inst.regs[FIRST]);
        let mut is_sound =
            [RESULT, FIRST, SECOND, INDEX].into_iter().filter(in_register).all(|place| {
                let reg = inst.regs[place];
                let is_saved = !abi::CALLEE_SAVED.has(reg) || self.machine.used.has(reg);
                is_saved
                    && !abi::RESERVED.has(reg)
                    && reg.is_float() == self.lir[inst.values[place]].is_float()
            });
        if inst.is_in_place(self.features) && result != first {
            is_sound &= [SECOND, INDEX]
                .into_iter()
                .filter(in_register)
                .all(|place| inst.regs[place] != result);
        }
        if let Some(fixed) = inst.fixed() {
            let is_placed = |place| {
                if place == fixed.input.0 {
                    inst.regs[place] == fixed.input.1
                } else {
                    !fixed.clobbers.has(inst.regs[place])
                }
            };
            is_sound &= INPUTS.into_iter().filter(in_register).all(is_placed);
            is_sound &= fixed.result.map_or(!fixed.clobbers.has(result), |fixed| fixed == result);
        }
        if inst.op == Op::Switch {
            is_sound &= RegSet::of(&[result, first, inst.regs[INDEX]]).len() == 3;
        }
        if is_sound { Ok(()) } else { Err("the registers break a constraint".to_owned()) }
    }

    fn edge(&mut self, edge: usize, to: u32) {
        self.machine.edge_moves[self.machine.edges[edge].range()]
            .iter()
            .for_each(|&step| self.step(step));
        let params: BTreeSet<Value> = self.lir.params(to).collect();
        let mut receivers: BTreeMap<Value, Vec<Value>> = BTreeMap::new();
        self.lir
            .bindings(edge, to)
            .for_each(|(param, arg)| receivers.entry(arg).or_default().push(param));
        for values in self.state.values_mut() {
            if values.iter().any(|value| params.contains(value) || receivers.contains_key(value)) {
                let passed = values.iter().filter_map(|value| receivers.get(value)).flatten();
                *values = values
                    .iter()
                    .filter(|value| !params.contains(value))
                    .chain(passed)
                    .copied()
                    .collect();
            }
        }
    }

    /// The cell of a place. A constant at home has none, and nor has a value that was given no slot.
    fn cell(&self, place: Place) -> Option<Cell> {
        match place {
            Place::Reg(reg) => Some(Cell::Reg(reg)),
            Place::Home(value) => self
                .machine
                .slots
                .get(value.index())
                .filter(|&&slot| slot < self.machine.slot_count)
                .map(|&slot| Cell::Slot(slot)),
        }
    }

    fn step(&mut self, step: Move) {
        let values = match step.from {
            Place::Home(value) if self.lir[value].op.is_constant() => Some([value].into()),
            from => self.cell(from).and_then(|cell| self.state.get(&cell).cloned()),
        };
        match (self.cell(step.to), values) {
            (Some(cell), Some(values)) => _ = self.state.insert(cell, values),
            (Some(cell), None) => _ = self.state.remove(&cell),
            (None, _) => self.state.clear(),
        }
    }

    fn expect(&self, place: Place, value: Value) -> Result<(), String> {
        let found = self.cell(place).and_then(|cell| self.state.get(&cell));
        if found.is_some_and(|found| found.contains(&value)) {
            Ok(())
        } else {
            Err(format!("{place:?} holds {found:?}, not {value:?}"))
        }
    }

    fn expect_pins(&self, pins: Span) -> Result<(), String> {
        self.lir.pins[pins.range()]
            .iter()
            .try_for_each(|pin| self.expect(Place::Reg(pin.reg), pin.value))
    }

    fn receive(&mut self, pins: Span) {
        for pin in &self.lir.pins[pins.range()] {
            self.state.insert(Cell::Reg(pin.reg), [pin.value].into());
        }
    }

    fn clobber(&mut self, regs: RegSet) {
        regs.iter().for_each(|reg| _ = self.state.remove(&Cell::Reg(reg)));
    }
}
