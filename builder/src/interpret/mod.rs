//! The reference interpreter: the definition of what every instruction does.
//!
//! It keeps its own stack, so the depth of the IR's calls costs no Rust stack. Slices and pointers
//! are real addresses, as in native code. A step takes constant time, apart from the bytes that
//! it zeroes or copies, and a call takes time in proportion to the size of its callee.
//!
//! One machine runs one module. When its outermost frame makes a tail call into another module, it
//! ends, and `invoke` starts the next one. So a chain of those costs no Rust stack either.

mod atomics;
mod enums;
mod machine;
mod memory;
mod replacements;
mod stack;
mod vectors;

pub(crate) use enums::make_valid;

use crate::error::Error;
use crate::ir::FuncId;
use crate::program::{FuncKind, Program, Storage};
use crate::run::{Compiled, Engine, Limits, Roots};
use crate::transform::{Settings, Transformed, Transformer};
use crate::trap::Trap;
use machine::{Handover, Machine};
use replacements::Replacements;
use std::collections::HashMap;

/// A program, ready to be interpreted.
///
/// A call that an import makes back into it does use the Rust stack, whose bounds only the
/// operating system knows. So `idom` pairs this with a check of them.
#[derive(Debug)]
pub struct Interpreted {
    data: Vec<Storage>,
    step_limit: u64,
    replacements: Replacements,
    /// The transformed bodies, which run in place of the program's own. Only tests have any.
    transformed: HashMap<FuncId, Transformed>,
}

impl Interpreted {
    /// Copies the data of `program`. Each call may run `step_limit` instructions.
    ///
    /// # Errors
    /// If a function that is called has no definition, or there is no memory for the data.
    pub fn new(program: &Program, step_limit: u64) -> Result<Interpreted, Error> {
        program.check_complete()?;
        let mut data: Vec<_> = program.data.iter().map(Storage::of).collect::<Result<_, _>>()?;
        program.write_addresses(&mut data, |func| machine::address_of(program, func));
        Ok(Interpreted {
            data,
            step_limit,
            replacements: Replacements::default(),
            transformed: HashMap::new(),
        })
    }

    /// Makes each function run as the transform stage leaves it for vectors of this size.
    ///
    /// # Errors
    /// If the seal refuses what that stage has made.
    pub fn transform(&mut self, program: &Program, vector_bytes: usize) -> Result<(), Error> {
        let (mut transformer, settings) =
            (Transformer::default(), Settings { vector_bytes, repeats_checks: true });
        for (func, decl) in program.funcs() {
            if let FuncKind::Defined(function) = &decl.kind {
                self.transformed.extend(
                    transformer
                        .run(program, func, function, settings, &mut |_, _| {})?
                        .map(|it| (func, it)),
                );
            }
        }
        Ok(())
    }
}

// SAFETY: the machine runs each instruction as the opcode table describes it.
unsafe impl Engine for Interpreted {
    unsafe fn invoke(
        &self,
        program: &Program,
        func: FuncId,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        // SAFETY: the caller's promises are the ones that the machine asks for.
        let mut next = unsafe {
            Machine::new(program, self, u64::MAX, limits, roots).run(func, words, words)
        }?;
        // An argument may point into the data of a module that has been left, so those are kept.
        let mut lenders = HashMap::new();
        while let Some(Handover { callee, args, steps_left }) = next {
            let (program, engine, func) =
                callee.interpreted().expect("only an interpreted callee is handed over");
            let mut machine = Machine::new(program, engine, steps_left, limits, roots);
            // SAFETY: the seal has checked the arguments, none of which points into the frame that
            // is gone, and that the callee has the results for which `words` has room.
            next = unsafe { machine.run(func, args.as_ptr(), words) }?;
            if !program.data.is_empty() {
                lenders.entry(std::ptr::from_ref(engine)).or_insert_with(|| callee.clone());
            }
        }
        Ok(())
    }

    fn interpreted(&self) -> Option<&Interpreted> {
        Some(self)
    }

    unsafe fn replace(&self, func: FuncId, with: Option<Compiled>) -> Result<(), Error> {
        self.replacements.set(func, with);
        Ok(())
    }
}
