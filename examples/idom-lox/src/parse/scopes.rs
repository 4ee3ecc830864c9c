//! Finds the variable that a name means, and what each closure captures.

use super::Parser;
use crate::syntax::*;
use hashbrown::{HashMap, HashSet};

#[derive(Default)]
pub struct Scopes {
    /// The functions around the current token, innermost last, without the script.
    pub functions: Vec<FunctionId>,
    /// The names that each open block has declared.
    blocks: Vec<Vec<NameId>>,
    /// The locals of each name, innermost last, each with the depth of its block.
    locals: HashMap<NameId, Vec<(VariableId, usize)>>,
    globals: HashMap<NameId, VariableId>,
    /// The variables that have a value by the time the current token runs.
    defined: HashSet<VariableId>,
    captures: HashSet<(FunctionId, VariableId)>,
}

impl Parser<'_> {
    pub(super) fn current_function(&self) -> FunctionId {
        self.scopes.functions.last().copied().unwrap_or(SCRIPT)
    }

    pub(super) fn in_block<R>(&mut self, parse: impl FnOnce(&mut Self) -> R) -> R {
        self.scopes.blocks.push(Vec::new());
        let parsed = parse(self);
        for name in self.scopes.blocks.pop().into_iter().flatten() {
            self.scopes.locals.entry(name).or_default().pop();
        }
        parsed
    }

    /// Adds a variable to the innermost scope. It has no value until [`Self::define`].
    pub(super) fn declare(&mut self, name: NameId) -> VariableId {
        let depth = self.scopes.blocks.len();
        if depth == 0 {
            let global = self.global(name);
            self.program[global].is_assigned |= self.scopes.defined.contains(&global);
            return global;
        }
        let scope = match (depth, self.program[name].text.as_str()) {
            (1, "super") => Scope::GlobalSuper,
            _ => Scope::Local(self.current_function()),
        };
        let variable = self.program.add(variable(name, scope));
        let namesakes = self.scopes.locals.entry(name).or_default();
        let is_duplicate = namesakes.last().is_some_and(|&(_, other)| other == depth);
        namesakes.push((variable, depth));
        self.scopes.blocks[depth - 1].push(name);
        if is_duplicate {
            self.error("Already a variable with this name in this scope.");
        }
        variable
    }

    pub(super) fn define(&mut self, variable: VariableId) {
        self.scopes.defined.insert(variable);
    }

    /// Declares and defines a variable whose first value is not given by a `var`.
    pub(super) fn bind(&mut self, name: NameId) -> VariableId {
        let variable = self.declare(name);
        self.define(variable);
        self.program[variable].is_number = false;
        variable
    }

    pub(super) fn resolve(&mut self, name: NameId) -> Place {
        let local = self.scopes.locals.get(&name).and_then(|namesakes| namesakes.last().copied());
        let variable = local.map_or_else(|| self.global(name), |(variable, _)| variable);
        let may_be_undefined = !self.scopes.defined.contains(&variable);
        if may_be_undefined && local.is_some() {
            self.error("Can't read local variable in its own initializer.");
        }
        let owner = match self.program[variable].scope {
            Scope::Global | Scope::GlobalSuper => SCRIPT,
            Scope::Local(owner) => {
                self.capture(variable, owner);
                owner
            }
        };
        self.program[variable].is_shared |= may_be_undefined || owner != self.current_function();
        Place { variable, may_be_undefined }
    }

    /// Makes every function between here and `owner` capture `variable`.
    fn capture(&mut self, variable: VariableId, owner: FunctionId) {
        for &function in self.scopes.functions.iter().rev() {
            if function == owner || !self.scopes.captures.insert((function, variable)) {
                break;
            }
            self.program[function].captures.push(variable);
        }
    }

    fn global(&mut self, name: NameId) -> VariableId {
        let add = || self.program.add(variable(name, Scope::Global));
        *self.scopes.globals.entry(name).or_insert_with(add)
    }
}

/// A variable counts as a number until `analyse` finds that it is given something else.
fn variable(name: NameId, scope: Scope) -> Variable {
    Variable {
        name,
        scope,
        is_shared: false,
        is_assigned: false,
        is_number: true,
        function: None,
        storage: Storage::Frame,
    }
}
