//! The ways to run a module, which must all agree.

use idom::{Code, Compiler, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Interpreter,
    Native,
    FewRegisters,
    BaselineCpu,
}

impl Engine {
    pub const NATIVE: [Engine; 3] = [Engine::Native, Engine::FewRegisters, Engine::BaselineCpu];
    pub const ALL: [Engine; 4] =
        [Engine::Interpreter, Engine::Native, Engine::FewRegisters, Engine::BaselineCpu];

    /// Native code is always made with the allocation checker on.
    #[track_caller]
    pub fn load(self, module: &Module) -> Code {
        let code = match self {
            Engine::Interpreter => idom::interpret(module),
            _ => Compiler::new()
                .check_allocation(true)
                .few_registers(self == Engine::FewRegisters)
                .baseline_cpu(self == Engine::BaselineCpu)
                .compile(module),
        };
        code.unwrap_or_else(|error| panic!("{self:?}: {error}\n{module}"))
    }
}
