//! Makes an image that needs no run-time library: what the object uses, and routines to enter and
//! abort.
//!
//! Afterwards every reference within the code is resolved.

use crate::pipeline::emit::Assembler;
use crate::repr::{Image, Site, SiteKind, Symbol, printable};
use crate::target::host::encode::substitutes::LIBRARY_FUNCTIONS;
use crate::target::{Host, Jumps};
use idom_builder::engine::{FuncDecl, FuncKind, Program};
use idom_builder::ir::FuncId;
use idom_builder::{Error, Trap, TrapKind};
use std::collections::HashMap;

/// Adds one function to an image.
pub(crate) type Compile<'a> = &'a mut dyn FnMut(FuncId, &mut Image) -> Result<(), Error>;

/// Compiles definitions and exports, and the wrapper of each import whose address is taken.
pub(super) fn fill(program: &Program, image: &mut Image, compile: Compile) -> Result<(), Error> {
    let is_own =
        |decl: &FuncDecl| matches!(decl.kind, FuncKind::Defined(_) | FuncKind::Export { .. });
    program
        .funcs()
        .filter(|(_, decl)| is_own(decl))
        .try_for_each(|(func, _)| compile(func, image))?;
    let wrapped = image.addressed(program, |decl| !is_own(decl));
    wrapped.into_iter().try_for_each(|func| compile(func, image))
}

/// Adds the routines that stand in for the run-time library, and points the code at itself.
pub(super) fn resolve_near(program: &Program, image: &mut Image) {
    let mut asm = Assembler::<Host>::default();
    let starts = image.funcs.iter().map(|each| (Symbol::Func(each.func), each.code.start as u32));
    let mut targets: HashMap<_, _> = starts.collect();
    for target in program.funcs().filter_map(|(_, decl)| decl.kind.target()) {
        let entry = || asm.entry(&program.func(target).signature, image);
        targets.entry(Symbol::Entry(target)).or_insert_with(entry);
    }
    asm.enter_from_c(image);
    let exports = program.funcs().filter(|(_, decl)| matches!(decl.kind, FuncKind::Export { .. }));
    for function in LIBRARY_FUNCTIONS {
        if exports.clone().any(|(_, decl)| &*decl.name == function.name) {
            asm.routine(function.substitute, image, function.write);
        }
    }

    // Each stub calls a routine that knows its message. The last is for an entry's own check.
    let (mut stubs, mut messages) = (Vec::new(), Vec::new());
    for &Site { return_offset, kind, origin, .. } in &image.sites {
        let SiteKind::Trap(kind) = kind else { continue };
        let (mut trap, name) = (Trap::new(kind), printable(&program.func(origin.func).name));
        origin.place(program).add_named(&mut trap, name.into());
        stubs.push(return_offset);
        messages.push(format!("{trap}\n"));
    }
    messages.push(format!("{}\n", Trap::new(TrapKind::StackOverflow)));
    let aborts = asm.aborts(&messages, image);
    for reference in image.references.iter().filter(|reference| reference.symbol.is_near()) {
        let target = match reference.symbol {
            // The functions come before the entries, and each stub has one reference.
            Symbol::TrapExit => aborts[stubs.partition_point(|&stub| stub <= reference.offset)],
            near => targets[&near],
        };
        Host::resolve(&mut image.code, reference.offset, target);
    }
}
