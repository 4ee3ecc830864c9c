//! The guest's registers as variables, which are loaded when first read and stored only if written.
//!
//! A register whose value is still needed has it in its variable or in the `Cpu`, or in both.

use super::{Builder, Word};
use crate::register::{Cpu, Register, Registers};
use idom::{Value, Var};

/// Where the registers' values are at some point of the code.
#[derive(Clone, Copy, Default)]
pub struct State {
    /// Those whose variables have their values.
    pub held: Registers,
    /// Those of them whose values in the `Cpu` are out of date.
    pub dirty: Registers,
}

impl State {
    pub fn keeping(self, kept: Registers) -> State {
        State { held: self.held & kept, dirty: self.dirty & kept }
    }

    /// The registers to store and those to load, on the way to `next`.
    pub fn moves_to(self, next: State, needed: Registers) -> [Registers; 2] {
        [(self.dirty - next.dirty) & needed, next.held - self.held]
    }
}

#[derive(Clone, Copy)]
pub struct Variables<'f> {
    slots: [Value<'f, 'f, &'static mut u64>; 32],
    variables: [Var<'f, 'f, u64>; 32],
    pub state: State,
}

impl<'f> Variables<'f> {
    pub fn declare(b: &Builder<'f>, cpu: Value<'f, 'f, &'static mut Cpu>) -> Variables<'f> {
        let registers = b.as_slice(b.field(cpu, Cpu::FIELDS.registers));
        let slots = std::array::from_fn(|number| b.element(registers, number));
        let variables = std::array::from_fn(|_| b.declare_var());
        Variables { slots, variables, state: State::default() }
    }

    pub fn get(&mut self, b: &Builder<'f>, register: Register) -> Word<'f> {
        if register == Register::ZERO {
            return b.value(0);
        } else if !self.state.held.has(register) {
            self.load(b, register);
        }
        b.value(self.variables[register.number()])
    }

    pub fn set(&mut self, b: &Builder<'f>, register: Register, value: Word<'f>) {
        b.set(self.variables[register.number()], value);
        let (State { held, dirty }, written) = (self.state, Registers::of(register));
        self.state = State { held: held | written, dirty: dirty | written };
    }

    /// Stores and loads whatever it takes to reach `next`. Only the values in `needed` matter.
    pub fn move_to(&mut self, b: &Builder<'f>, next: State, needed: Registers) {
        let [stores, loads] = self.state.moves_to(next, needed);
        for register in stores.iter() {
            b.write(self.slots[register.number()], self.variables[register.number()]);
        }
        loads.iter().for_each(|register| self.load(b, register));
        self.state = next;
    }

    /// Puts every value in the `Cpu`, where other code expects it.
    pub fn flush(&mut self, b: &Builder<'f>) {
        self.move_to(b, State::default(), Registers::ALL);
    }

    fn load(&mut self, b: &Builder<'f>, register: Register) {
        b.set(self.variables[register.number()], b.read(self.slots[register.number()]));
        self.state.held = self.state.held | Registers::of(register);
    }
}
