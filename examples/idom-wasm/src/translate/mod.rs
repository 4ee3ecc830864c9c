//! Turns a linked module into an idom module, validating each body in the same pass.
//!
//! Locals are `Var`s and the operand stack exists only while translating. The time is linear in
//! the size of the bodies and the number of locals that they declare.

mod control;
mod environment;
mod function;
mod memory;
mod numeric;
mod references;
mod vector;
mod visitor;
mod wide;

use crate::decode::{Body, Sections};
use crate::error::Error;
use crate::link::{Linked, Origin};
use crate::runtime::address;
use environment::{Environment, TABLES, pointer};
use idom::{Compiled, Func, Module};
use wasmparser::FuncValidatorAllocations;

pub(crate) struct Translation {
    pub module: Module,
    /// The instance's own functions that can be reached other than by a direct call, by index.
    pub escaping: Vec<(usize, Func)>,
    /// Writes the address of each of those to its entry.
    pub publish: Func<(), ()>,
}

impl Translation {
    /// Makes every function of the module charge fuel.
    pub fn meter(&self) -> Result<(), idom::Error> {
        self.module.defined_funcs().try_for_each(|func| idom::passes::meter(&self.module, func))
    }
}

/// `earlier` holds the functions of the store's other instances.
pub(crate) fn translate(
    sections: &Sections<'_>,
    linked: &Linked,
    earlier: &[Compiled],
    bodies: Vec<Body<'_>>,
) -> Result<Translation, Error> {
    let module = Module::new();
    let env = Environment::new(&module, sections, linked, earlier)?;
    let mut allocations = FuncValidatorAllocations::default();
    for (func, body) in bodies {
        let mut validator = func.into_validator(allocations);
        visitor::define(&module, &env, &mut validator, &body)?;
        allocations = validator.into_allocations();
    }

    let escapes = sections.escaping_funcs();
    let escaping: Vec<_> = (0..escapes.len())
        .filter(|&index| {
            escapes[index] && !matches!(linked.origins[index], Origin::OtherInstance(_))
        })
        .map(|index| (index, env.funcs[index]))
        .collect();
    let publish = module.declare::<(), ()>("publish");
    module.define(publish, |b, (), ret| {
        for &(index, func) in &escaping {
            let cell = pointer(address(&linked.objects.funcs[index].code));
            b.store_at(cell, 0, b.func_address(func).into_dyn(), TABLES);
        }
        b.jump(ret, ());
    })?;
    Ok(Translation { module, escaping, publish })
}
