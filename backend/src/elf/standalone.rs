//! Makes an image that needs no run-time library: what the object uses, and routines to enter and
//! abort.
//!
//! Afterwards every reference within the code is resolved.

use crate::pipeline::encode::{LIBRARY_FUNCTIONS, Routines};
use crate::repr::image::Image;
use crate::repr::lir::Symbol;
use crate::repr::notes::printable;
use idom_builder::engine::{FuncKind, Item, Program, locate_trap};
use idom_builder::ir::FuncId;
use idom_builder::{Error, Trap, TrapKind};
use std::collections::{HashMap, HashSet};

/// Compiles definitions and exports, and the wrapper of each import whose address is taken.
pub(super) fn compile_needed(
    program: &Program,
    image: &mut Image,
    mut compile: impl FnMut(FuncId, &mut Image) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut done = HashSet::new();
    for (func, decl) in program.funcs() {
        if matches!(decl.kind, FuncKind::Defined(_) | FuncKind::Export { .. }) {
            done.insert(func);
            compile(func, image)?;
        }
    }
    let in_code = image.references.iter().filter_map(|reference| match reference.symbol {
        Symbol::Func(func) => Some(func),
        _ => None,
    });
    let in_data = program.addresses().filter_map(|(.., item)| match item {
        Item::Func(func) => Some(func),
        Item::Data(_) => None,
    });
    let wrapped: Vec<_> = in_code.chain(in_data).filter(|&func| done.insert(func)).collect();
    wrapped.into_iter().try_for_each(|func| compile(func, image))
}

/// Adds the routines that stand in for the run-time library, and points the code at itself.
pub(super) fn resolve_near(program: &Program, image: &mut Image) {
    let mut routines = Routines::default();
    let mut targets: HashMap<Symbol, u32> =
        image.funcs.iter().map(|extent| (Symbol::Func(extent.func), extent.code.start)).collect();
    for target in program.funcs().filter_map(|(_, decl)| decl.kind.target()) {
        let entry = || routines.entry(&program.func(target).signature, image);
        targets.entry(Symbol::Entry(target)).or_insert_with(entry);
    }
    routines.enter_from_c(image);
    let exports = program.funcs().filter(|(_, decl)| matches!(decl.kind, FuncKind::Export { .. }));
    for function in LIBRARY_FUNCTIONS {
        if exports.clone().any(|(_, decl)| &*decl.name == function.name) {
            routines.substitute(function, image);
        }
    }

    // Each stub calls a routine that knows its message. The last is for an entry's own check.
    let traps = image.stubs.iter().map(|stub| {
        let name = printable(&program.func(stub.site.func).name);
        locate_trap(Trap::new(stub.site.kind), &name, stub.site.location(program))
    });
    let traps = traps.chain([Trap::new(TrapKind::StackOverflow)]);
    let messages: Vec<_> = traps.map(|trap| format!("{trap}\n")).collect();
    let aborts = routines.aborts(&messages, image);
    for reference in image.references.iter().filter(|reference| reference.symbol.is_near()) {
        let target = match reference.symbol {
            Symbol::TrapExit => {
                let stubs = &image.stubs;
                let found = stubs.binary_search_by_key(&reference.end(), |stub| stub.return_offset);
                aborts[found.unwrap_or(stubs.len())]
            }
            near => targets[&near],
        };
        reference.resolve(target, &mut image.code);
    }
}
