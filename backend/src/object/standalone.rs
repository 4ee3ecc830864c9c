//! Makes an image that needs no run-time library: what the object uses, and routines to enter and
//! abort.
//!
//! Afterwards every reference within the code is resolved.

use crate::pipeline::emit::Assembler;
use crate::pipeline::{Pipeline, Settings};
use crate::repr::{Image, Routine, Site, SiteKind, Symbol, printable};
use crate::target::{System, Target};
use idom_builder::engine::{FuncDecl, FuncKind, Program};
use idom_builder::{Error, Trap, TrapKind};
use std::collections::HashMap;

pub(super) const ENTER_FROM_C: Routine = Routine::Runtime("idom_enter_from_c");

/// The functions of the C library that code calls. An object that exports one of their names has a
/// substitute, since a linker would bind our calls to that export, which may mean anything.
pub(super) const LIBRARY_FUNCTIONS: [(Symbol, &str, Routine); 3] = [
    (Symbol::Memmove, "memmove", Routine::Runtime("idom_memmove")),
    (Symbol::Memset, "memset", Routine::Runtime("idom_memset")),
    (Symbol::Abort, "abort", Routine::Runtime("idom_abort")),
];

/// Compiles definitions and exports, and the wrapper of each import whose address is taken.
pub(super) fn fill<T: Target>(
    program: &Program,
    pipeline: &mut Pipeline<T>,
    settings: &Settings<T>,
    image: &mut Image,
) -> Result<(), Error> {
    let is_own =
        |decl: &FuncDecl| matches!(decl.kind, FuncKind::Defined(_) | FuncKind::Export { .. });
    let mut own = program.funcs().filter(|(_, decl)| is_own(decl));
    own.try_for_each(|(func, _)| pipeline.compile(program, func, settings, image))?;
    let wrapped = image.addressed(program, |decl| !is_own(decl));
    wrapped.into_iter().try_for_each(|func| pipeline.compile(program, func, settings, image))
}

/// Adds the routines that stand in for the run-time library, and points the code at itself.
pub(super) fn resolve_near<T: Target>(program: &Program, image: &mut Image) {
    // Each stub calls a routine that knows its message. The last is for an entry's own check.
    let (mut asm, mut stubs, mut messages) = (Assembler::<T>::default(), Vec::new(), Vec::new());
    for &Site { return_offset, kind, origin, .. } in &image.sites {
        let SiteKind::Trap(kind) = kind else { continue };
        let (mut trap, name) = (Trap::new(kind), printable(&program.func(origin.func).name));
        origin.place(program).add_named(&mut trap, name.into());
        stubs.push(return_offset);
        messages.push(format!("{trap}\n"));
    }
    messages.push(format!("{}\n", Trap::new(TrapKind::StackOverflow)));
    let aborts = add_aborts(&mut asm, &messages, image);

    let starts = image.funcs.iter().map(|each| (Symbol::Func(each.func), each.code.start as u32));
    let mut targets: HashMap<_, _> = starts.collect();
    for target in program.funcs().filter_map(|(_, decl)| decl.kind.target()) {
        let entry = || asm.entry(&program.func(target).signature, System::Linux, image);
        targets.entry(Symbol::Entry(target)).or_insert_with(entry);
    }
    asm.routine(ENTER_FROM_C, image, T::ELF.enter_from_c);
    let exports = program.funcs().filter(|(_, decl)| matches!(decl.kind, FuncKind::Export { .. }));
    let writers = [T::ELF.memmove, T::ELF.memset, T::ELF.abort];
    for ((_, name, substitute), write) in LIBRARY_FUNCTIONS.into_iter().zip(writers) {
        if exports.clone().any(|(_, decl)| &*decl.name == name) {
            asm.routine(substitute, image, write);
        }
    }

    for reference in image.references.iter().filter(|reference| reference.symbol.is_near()) {
        let target = match reference.symbol {
            // The functions come before the entries, and each stub has one reference.
            Symbol::TrapExit => aborts[stubs.partition_point(|&stub| stub <= reference.offset)],
            near => targets[&near],
        };
        T::resolve(&mut image.code, reference.offset, target);
    }
}

/// Appends a routine that prints one of `messages` and aborts. Gives its offset for each.
fn add_aborts<T: Target>(
    asm: &mut Assembler<T>,
    messages: &[String],
    image: &mut Image,
) -> Vec<u32> {
    asm.begin(0, Routine::TRAP, image);
    let (print, mut texts, mut ways_in) = (asm.label(), Vec::new(), HashMap::new());
    for message in messages {
        ways_in.entry(message).or_insert_with(|| {
            let (way_in, text) = (asm.mark(), asm.label());
            (T::ELF.load_message)(asm, text, message.len());
            asm.jump(None, print);
            texts.push((text, message));
            way_in
        });
    }
    asm.bind(print);
    (T::ELF.print_and_abort)(asm);
    for (text, message) in texts {
        asm.bind(text);
        asm.raw(message.as_bytes());
    }
    let start = asm.append_to(image);
    messages.iter().map(|message| start + asm.offset(ways_in[message])).collect()
}
