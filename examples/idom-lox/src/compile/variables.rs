//! Variables, closures, and the roots that keep objects alive in a frame.

use super::operand::Operand;
use super::{Block, Generator, Value, Var};
use crate::layout::*;
use crate::syntax::*;
use hashbrown::HashMap;
use idom::emit;

#[derive(Default)]
pub struct Frame<'f> {
    /// Whether a collection can happen during the function. If not, it needs no roots.
    may_collect: bool,
    homes: HashMap<VariableId, Home<'f>>,
    /// The roots. Those before `live` are in use, and the rest hold nothing.
    roots: Vec<Var<'f>>,
    live: usize,
}

/// Where a frame has the value of a variable, or its cell.
#[derive(Clone, Copy)]
enum Home<'f> {
    Number(Var<'f, f64>),
    Root(Var<'f>),
    Captured { closure: Var<'f>, index: usize },
}

impl<'f> Generator<'f> {
    /// Keeps `value` where the collector finds it, until the current [`Self::scope`] ends.
    pub(super) fn root(&mut self, b: &mut Block<'f>, value: Value<'f>) -> Var<'f> {
        let frame = &mut self.frame;
        match frame.roots.get(frame.live) {
            Some(&root) => b.set(root, value),
            None if frame.may_collect => frame.roots.push(b.root(value)),
            None => frame.roots.push(b.var(value)),
        }
        frame.live += 1;
        frame.roots[frame.live - 1]
    }

    /// Runs `generate`, and then clears the roots that it took, so that they keep no garbage alive.
    pub(super) fn scope<R>(
        &mut self,
        b: &mut Block<'f>,
        generate: impl FnOnce(&mut Self, &mut Block<'f>) -> R,
    ) -> R {
        let start = self.frame.live;
        let result = generate(self, b);
        for &root in &self.frame.roots[start..self.frame.live] {
            b.set(root, UNDEFINED);
        }
        self.frame.live = start;
        result
    }

    /// Gives homes to what a function starts with. `values` has its first value and its arguments.
    pub(super) fn enter(&mut self, b: &mut Block<'f>, function: &Function, values: &[Value<'f>]) {
        self.frame.may_collect = function.may_collect;
        if !function.captures.is_empty() {
            let vm = self.vm;
            let closure = if function.this.is_some() { emit!(b, vm.closure) } else { values[0] };
            let closure = self.root(b, closure);
            for (index, &variable) in function.captures.iter().enumerate() {
                self.frame.homes.insert(variable, Home::Captured { closure, index });
            }
        }
        let this = function.this.map(|this| (this, values[0]));
        let params = function.params.iter().copied().zip(values[1..].iter().copied());
        let mut roots = Vec::new();
        for (variable, value) in params.chain(this) {
            let root = self.root(b, value);
            self.frame.homes.insert(variable, Home::Root(root));
            roots.push((variable, root));
        }
        // Cells come last, because each argument must be in its root before anything is allocated.
        for (variable, root) in roots {
            self.move_to_cell(b, variable, root);
        }
    }

    /// Runs the declaration of a variable.
    pub(super) fn define(&mut self, b: &mut Block<'f>, variable: VariableId, value: Operand<'f>) {
        let home = match self.program[variable] {
            Variable { storage: Storage::Static(_), .. } => return self.write(b, variable, value),
            Variable { storage: Storage::Frame, is_number: true, .. } => {
                let number = value.float(b);
                Home::Number(b.var(number))
            }
            _ => {
                let word = value.boxed(b);
                let root = self.root(b, word);
                self.move_to_cell(b, variable, root);
                Home::Root(root)
            }
        };
        self.frame.homes.insert(variable, home);
    }

    /// Makes the cell of a variable that needs one.
    fn move_to_cell(&self, b: &mut Block<'f>, variable: VariableId, root: Var<'f>) {
        if self.program[variable].storage == Storage::Cell {
            let (memory, cell) = (self.memory, self.allocate(b, Header::new(Kind::Cell), 2));
            emit!(b, {
                memory[cell + CELL_VALUE] = root;
                root = cell as u64;
            });
        }
    }

    /// Traps if `place` is a global whose declaration has not run.
    pub(super) fn check_defined(&self, b: &mut Block<'f>, place: Place) {
        let Variable { name, storage, .. } = self.program[place.variable];
        if let (true, Storage::Static(index)) = (place.may_be_undefined, storage) {
            let (vm, memory, fail) = (self.vm, self.memory, self.imports.undefined_variable);
            emit!(b, {
                if memory[STATICS + index] == UNDEFINED {
                    fail(vm, host!(name.0));
                    unreachable!()
                }
            });
        }
    }

    pub(super) fn read(&self, b: &mut Block<'f>, variable: VariableId) -> Operand<'f> {
        let (memory, Variable { storage, is_number, .. }) = (self.memory, &self.program[variable]);
        let word = match *storage {
            Storage::Frame => return self.read_home(b, variable, *is_number),
            Storage::Static(index) => emit!(b, memory[STATICS + index]),
            Storage::Cell => {
                let cell = self.read_home(b, variable, false).boxed(b);
                emit!(b, memory[cell as usize + CELL_VALUE])
            }
        };
        Operand::of(b, word, *is_number)
    }

    fn read_home(&self, b: &mut Block<'f>, variable: VariableId, is_number: bool) -> Operand<'f> {
        let memory = self.memory;
        let word = match self.frame.homes[&variable] {
            Home::Number(number) => return Operand::Number(b.value(number)),
            Home::Root(root) => b.value(root),
            Home::Captured { closure, index } => {
                emit!(b, memory[closure as usize + host!(CAPTURES + index)])
            }
        };
        Operand::of(b, word, is_number)
    }

    pub(super) fn write(&self, b: &mut Block<'f>, variable: VariableId, value: Operand<'f>) {
        let (memory, word) = (self.memory, value.boxed(b));
        match self.program[variable].storage {
            Storage::Static(index) => emit!(b, memory[STATICS + index] = word),
            Storage::Cell => {
                let cell = self.read_home(b, variable, false).boxed(b);
                emit!(b, memory[cell as usize + CELL_VALUE] = word);
            }
            Storage::Frame => match self.frame.homes[&variable] {
                Home::Number(number) => {
                    let value = value.float(b);
                    b.set(number, value);
                }
                Home::Root(root) => b.set(root, word),
                Home::Captured { .. } => {
                    unreachable!("a captured variable that changes has a cell")
                }
            },
        }
    }

    /// Makes a closure, and assigns it to `variable` in time for it to capture itself.
    pub(super) fn closure(
        &self,
        b: &mut Block<'f>,
        id: FunctionId,
        variable: Option<VariableId>,
    ) -> Value<'f> {
        let (memory, Function { params, captures, .. }) = (self.memory, &self.program[id]);
        let header = Header::new(Kind::Closure).with_arity(params.len());
        let header = header.with_payload(Entry::Function(id).index());
        let address = self.allocate(b, header, CAPTURES + captures.len());
        let closure = emit!(b, address as u64);
        if let Some(variable) = variable {
            self.write(b, variable, Operand::Any(closure));
        }
        for (index, &captured) in captures.iter().enumerate() {
            let word = self.read_home(b, captured, false).boxed(b);
            emit!(b, memory[address + host!(CAPTURES + index)] = word);
        }
        closure
    }
}
