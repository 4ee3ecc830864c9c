//! The two ways to run a translated module.

use idom::{Code, Compiler, Interpreter, Module};

/// What runs the modules of a [`Store`](crate::Store). It is made with `into`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Engine {
    /// Native code.
    Compiler(Box<Compiler>),
    /// idom's reference interpreter. The address of a function means nothing in another module
    /// there, so a call through a table to a function of another instance traps.
    Interpreter(Interpreter),
}

impl Engine {
    pub(crate) fn code_of(&mut self, module: &Module) -> Result<Code, idom::Error> {
        match self {
            Engine::Compiler(compiler) => compiler.compile(module),
            Engine::Interpreter(interpreter) => interpreter.interpret(module),
        }
    }
}

impl Default for Engine {
    fn default() -> Engine {
        Compiler::new().into()
    }
}

impl From<Compiler> for Engine {
    fn from(compiler: Compiler) -> Engine {
        Engine::Compiler(Box::new(compiler))
    }
}

impl From<Interpreter> for Engine {
    fn from(interpreter: Interpreter) -> Engine {
        Engine::Interpreter(interpreter)
    }
}
