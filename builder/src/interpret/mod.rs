//! The reference interpreter: the definition of what every instruction does.
//!
//! It keeps its own stack, so the depth of the IR's calls costs no Rust stack. Slices and pointers
//! are real addresses, as in native code. A step takes constant time, apart from the bytes that
//! it zeroes or copies, and a call takes time in proportion to the size of its callee.

mod machine;
mod memory;
mod stack;

use crate::error::Error;
use crate::ir::FuncId;
use crate::module::Module;
use crate::program::{Program, Storage};
use crate::run::{Code, Engine, Replacements, new_code};
use crate::trap::Trap;
use machine::Machine;

/// Makes the functions of `module` callable through the reference interpreter, on any host.
///
/// # Errors
/// As for [`Interpreter::interpret`].
pub fn interpret(module: &Module) -> Result<Code, Error> {
    Interpreter::new().interpret(module)
}

/// The settings of the reference interpreter.
///
/// It gives the results and traps that native code gives, with three differences. It cannot call
/// C, and traps with [`TrapKind::Host`](crate::TrapKind::Host) there. The address of a function is
/// good only for `call_indirect`. And its stack is its own: 250,000 frames, 512 MiB of values and
/// arrays, and 200 entries nested through imports.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Interpreter {
    step_limit: Option<u64>,
}

impl Interpreter {
    /// An interpreter with no step limit.
    pub fn new() -> Interpreter {
        Interpreter::default()
    }

    /// Lets each call from Rust run `steps` instructions. One more is a trap of kind
    /// [`TrapKind::StepLimit`](crate::TrapKind::StepLimit).
    pub fn step_limit(self, steps: u64) -> Interpreter {
        Interpreter { step_limit: Some(steps) }
    }

    /// Makes the functions of `module` callable, with a fresh copy of its data.
    ///
    /// # Errors
    /// If a function that is called has no definition, or there is no memory for the data.
    pub fn interpret(&self, module: &Module) -> Result<Code, Error> {
        let program = module.read().clone();
        program.check_complete()?;
        let mut data: Vec<_> = program.data.iter().map(Storage::of).collect::<Result<_, _>>()?;
        program.write_addresses(&mut data, |func| machine::address_of(&program, func));
        let step_limit = self.step_limit.unwrap_or(u64::MAX);
        let engine = Loaded { data, step_limit, replacements: Replacements::default() };
        // SAFETY: the engine holds this program's data, and the program is complete.
        Ok(unsafe { new_code(program, Box::new(engine)) })
    }
}

struct Loaded {
    data: Vec<Storage>,
    step_limit: u64,
    replacements: Replacements,
}

// SAFETY: the machine runs each instruction as the opcode table describes it.
unsafe impl Engine for Loaded {
    unsafe fn invoke(
        &self,
        program: &Program,
        func: FuncId,
        words: *mut u64,
        fuel: &mut u64,
    ) -> Result<(), Trap> {
        let mut machine =
            Machine::new(program, &self.data, &self.replacements, self.step_limit, fuel);
        // SAFETY: the caller's promises are the ones that the machine asks for.
        unsafe { machine.run(func, words) }
    }

    fn replacements(&self, _: FuncId) -> &Replacements {
        &self.replacements
    }
}
