//! Bril's variables, as `idom` variables. The seal turns those into SSA form.
//!
//! The seal refuses a read of a variable that some path leaves unset, where Bril fails only if that
//! path runs. So each variable starts as zero, beside a flag that says it is still unset. Where
//! every path sets the variable the flag is a constant, and the optimiser drops the check.

use crate::fault::UNSET_VARIABLE;
use crate::syntax::{Binding, Function, Result, Type, refuse};
use idom::{Block, Const, Graph, Location, Value, Var};
use std::collections::hash_map::{Entry, HashMap};

struct Variable<'f> {
    ty: Type,
    value: Var<'f, 'f>,
    is_unset: Var<'f, 'f, bool>,
}

/// The variables of one function.
pub struct Variables<'f, 'a> {
    by_name: HashMap<&'a str, Variable<'f>>,
    /// One `false` for every flag, so that paths which all set a variable agree on the value.
    no: Value<'f, 'f, bool>,
}

impl<'f, 'a> Variables<'f, 'a> {
    /// Declares each variable that `function` sets anywhere, in its entry block `b`.
    pub fn declare(graph: Graph<'f>, b: &Block<'f, 'f>, function: &Function<'a>) -> Result<Self> {
        let mut variables = Variables { by_name: HashMap::new(), no: b.value(false) };
        for &param in &function.params {
            if variables.by_name.contains_key(param.name) {
                return refuse(&function.at, format!("two parameters are called `{}`", param.name));
            }
            variables.add(graph, b, param, &function.at)?;
        }
        for instruction in function.sections.iter().flat_map(|section| &section.instructions) {
            if let Some(dest) = instruction.dest {
                variables.add(graph, b, dest, &instruction.at)?;
            }
        }
        Ok(variables)
    }

    /// Emits a checked read.
    pub fn get(
        &self,
        b: &Block<'f, 'f>,
        name: &str,
        at: &Location,
    ) -> Result<(Value<'f, 'f>, Type)> {
        let Some(variable) = self.by_name.get(name) else {
            return refuse(at, format!("nothing sets `{name}`"));
        };
        b.trap_if(variable.is_unset, UNSET_VARIABLE);
        Ok((b.value(variable.value), variable.ty))
    }

    /// Emits a write to a variable that has been declared.
    pub fn set(&self, b: &Block<'f, 'f>, name: &str, value: Value<'f, 'f>) {
        let variable = &self.by_name[name];
        b.set(variable.value, value);
        b.set(variable.is_unset, self.no);
    }

    fn add(
        &mut self,
        graph: Graph<'f>,
        b: &Block<'f, 'f>,
        Binding { name, ty }: Binding<'a>,
        at: &Location,
    ) -> Result<()> {
        match self.by_name.entry(name) {
            Entry::Occupied(known) if known.get().ty == ty => {}
            Entry::Occupied(known) => {
                let before = known.get().ty;
                return refuse(
                    at,
                    format!("`{name}` is set as `{ty}` here, and as `{before}` before"),
                );
            }
            Entry::Vacant(new) => {
                let value = b.name_var(graph.declare_var(ty.ty()), name);
                b.set(value, b.constant(Const::from_bits(ty.ty(), 0).expect("a scalar type")));
                new.insert(Variable { ty, value, is_unset: b.var(true) });
            }
        }
        Ok(())
    }
}
