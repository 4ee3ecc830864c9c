//! The state of a running program, and the Rust functions that generated code calls.
//!
//! A function that takes [`idom::Roots`] may collect garbage, which moves every object.

mod classes;
mod heap;
mod print;
mod properties;
mod strings;

pub use heap::Collect;

use crate::layout::*;
use crate::syntax::{CLOCK, NameId, Program, Storage};
use classes::Shapes;
use heap::Spaces;
use idom::{Func, Module, Trap, WithRoots};
use print::Output;
use std::time::Instant;
use strings::Strings;

/// Generated code reads and writes the first three fields, and passes the rest on to imports.
#[derive(idom::Element)]
#[repr(C)]
pub struct Vm {
    /// Where the next object goes.
    pub top: usize,
    /// The memory from `top` to here is free and zeroed.
    pub limit: usize,
    /// The closure of the method that is being entered, if that captures anything.
    pub closure: Word,
    #[idom(opaque)]
    program: &'static Program,
    #[idom(opaque)]
    area: &'static StaticArea,
    #[idom(opaque)]
    spaces: Spaces,
    #[idom(opaque)]
    shapes: Shapes,
    #[idom(opaque)]
    strings: Strings,
    #[idom(opaque)]
    output: Output,
    #[idom(opaque)]
    started: Instant,
}

impl Vm {
    pub fn new(
        program: &'static Program,
        area: &'static StaticArea,
        collect: Collect,
    ) -> Result<(Vm, Box<Memory>), Trap> {
        let spaces = Spaces::after(area.end, collect)?;
        let mut memory = bytemuck::try_zeroed_box::<Memory>()
            .map_err(|()| error("Out of memory: the heap needs 1 GiB of address space."))?;
        let constant = Header::new(Kind::Constant);
        memory[NIL as usize..=TRUE as usize].fill(constant.0);
        let clock = constant.with_payload(Entry::Stub(Stub::Clock).index());
        memory[NATIVE_CLOCK as usize] = clock.with_arity(0).0;
        if let Storage::Static(index) = program[CLOCK].storage {
            memory[STATICS + index] = NATIVE_CLOCK;
        }
        let vm = Vm {
            top: area.end,
            limit: area.end,
            closure: UNDEFINED,
            program,
            area,
            spaces,
            shapes: Shapes::default(),
            strings: Strings::with_literals(program, area, &mut memory),
            output: Output::new(),
            started: Instant::now(),
        };
        Ok((vm, memory))
    }
}

fn error(message: impl Into<String>) -> Trap {
    Trap::host(message.into())
}

fn clock(vm: &mut Vm) -> f64 {
    vm.started.elapsed().as_secs_f64()
}

fn undefined_variable(vm: &mut Vm, name: usize) -> Result<(), Trap> {
    Err(error(format!("Undefined variable '{}'.", vm.program[NameId(name)].text)))
}

/// The index of the [`Entry`] that a call of `callee` with `count` arguments runs.
fn find_entry(memory: &mut Memory, callee: Word, count: usize) -> Result<usize, Trap> {
    let header = Header::of(memory, callee);
    match header.arity() {
        // As in the book, a native function ignores extra arguments.
        Some(arity) if arity == count || callee == NATIVE_CLOCK => Ok(header.payload()),
        Some(arity) => Err(error(format!("Expected {arity} arguments but got {count}."))),
        None => Err(error("Can only call functions and classes.")),
    }
}

type Import<A, B, R> = Func<(&'static mut Vm, &'static mut Memory, A, B), R>;
type ImportOfThree<A, B, C, R> = Func<(&'static mut Vm, &'static mut Memory, A, B, C), R>;

/// The runtime's functions, as one module knows them.
#[derive(Clone, Copy)]
pub struct Imports {
    pub clock: Func<&'static mut Vm, f64>,
    pub print: Func<(&'static mut Vm, &'static mut Memory, Word), ()>,
    pub new_class: Import<usize, Word, Word>,
    pub add_method: ImportOfThree<Word, usize, Word, ()>,
    pub bind_super: ImportOfThree<usize, Word, Word, Word>,
    // The rest are slow paths.
    pub undefined_variable: Func<(&'static mut Vm, usize), ()>,
    pub find_entry: Func<(&'static mut Memory, Word, usize), usize>,
    pub make_room: Func<(&'static mut Vm, &'static mut Memory, usize), ()>,
    pub concatenate: Import<Word, Word, Word>,
    pub get_property: ImportOfThree<usize, usize, Word, Word>,
    pub set_field: ImportOfThree<usize, Word, Word, Word>,
    pub find_callee: Func<FindCallee, (usize, Word)>,
    pub find_super: ImportOfThree<usize, Word, usize, usize>,
}

type FindCallee = (&'static mut Vm, &'static mut Memory, usize, usize, Word, usize);

impl Imports {
    pub fn new(module: &Module) -> Result<Imports, idom::Error> {
        fn cold<P, R>(module: &Module, func: Func<P, R>) -> Result<Func<P, R>, idom::Error> {
            module.mark_cold(func).map(|()| func)
        }
        macro_rules! import {
            ($function:path) => {
                module.import(stringify!($function), $function)
            };
            ($function:path, $wrapper:ident) => {
                module.import(stringify!($function), $wrapper($function))
            };
        }
        Ok(Imports {
            clock: import!(clock),
            print: import!(print::print),
            new_class: import!(classes::new_class, WithRoots),
            add_method: import!(classes::add_method),
            bind_super: import!(properties::bind_super, WithRoots),
            undefined_variable: cold(module, import!(undefined_variable))?,
            find_entry: cold(module, import!(find_entry))?,
            make_room: cold(module, import!(heap::make_room, WithRoots))?,
            concatenate: cold(module, import!(strings::concatenate, WithRoots))?,
            get_property: cold(module, import!(properties::get_property, WithRoots))?,
            set_field: cold(module, import!(properties::set_field, WithRoots))?,
            find_callee: cold(module, import!(properties::find_callee))?,
            find_super: cold(module, import!(properties::find_super))?,
        })
    }
}
