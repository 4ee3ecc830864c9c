//! The reference interpreter of `idom-builder`, behind the stack check that native code has.

use crate::jit::stack;
use idom_builder::engine::{Engine, Interpreted, Limits, Program, new_code, snapshot};
use idom_builder::ir::FuncId;
use idom_builder::{Code, Compiled, Error, Module, Roots, Trap};

/// Makes the functions of `module` callable through the reference interpreter, on any host.
///
/// # Errors
/// As for [`Interpreter::interpret`].
pub fn interpret(module: &Module) -> Result<Code, Error> {
    Interpreter::new().interpret(module)
}

/// The settings of the reference interpreter.
///
/// It gives the results and traps that native code gives, with three differences:
///
/// - It cannot call C, and traps with [`TrapKind::Host`](idom_builder::TrapKind::Host) there.
/// - The address of a function is good only for an indirect call.
/// - It has a stack of its own, of 250,000 frames and 512 MiB of values and arrays.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Interpreter {
    step_limit: Option<u64>,
    vector_bytes: Option<usize>,
}

impl Interpreter {
    /// An interpreter with no step limit.
    pub fn new() -> Interpreter {
        Interpreter::default()
    }

    /// Lets each call from Rust run `steps` instructions. One more is a trap of kind
    /// [`TrapKind::StepLimit`](idom_builder::TrapKind::StepLimit).
    pub fn step_limit(self, steps: u64) -> Interpreter {
        Interpreter { step_limit: Some(steps), ..self }
    }

    /// Runs each function as the transform stage leaves it for vectors of 16 or 32 bytes, with every
    /// check that it removed made after all. This is for testing that stage.
    #[doc(hidden)]
    pub fn transformed(self, vector_bytes: usize) -> Interpreter {
        Interpreter { vector_bytes: Some(vector_bytes.clamp(16, 32).next_power_of_two()), ..self }
    }

    /// Makes the functions of `module` callable, with a fresh copy of its data.
    ///
    /// # Errors
    /// If a function that is called has no definition, or there is no memory for the data.
    pub fn interpret(&self, module: &Module) -> Result<Code, Error> {
        let program = snapshot(module);
        let mut engine = Checked(Interpreted::new(&program, self.step_limit.unwrap_or(u64::MAX))?);
        self.vector_bytes.map_or(Ok(()), |bytes| engine.0.transform(&program, bytes))?;
        // SAFETY: the engine was made for this program, which it found complete.
        Ok(unsafe { new_code(&program, program.clone(), Box::new(engine)) })
    }
}

/// Imports, replacements and earlier code all nest on the Rust stack, one entry each.
struct Checked(Interpreted);

// SAFETY: it does what the interpreter does, or traps first.
unsafe impl Engine for Checked {
    unsafe fn invoke(
        &self,
        program: &Program,
        func: FuncId,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        // SAFETY: the caller's promises are the same.
        stack::checked(|| unsafe { self.0.invoke(program, func, words, limits, roots) })
    }

    fn interpreted(&self) -> Option<&Interpreted> {
        Some(&self.0)
    }

    unsafe fn replace(&self, func: FuncId, with: Option<Compiled>) -> Result<(), Error> {
        // SAFETY: the caller's promises are the same.
        unsafe { self.0.replace(func, with) }
    }
}
