//! The ways to run a module, which must all agree.

use idom::{Code, Compiler, Error, Interpreter, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Interpreter,
    /// The interpreter, on what the transform stage makes for vectors of this many bytes.
    Transformed(usize),
    Native,
    FewRegisters,
    BaselineCpu,
    BaselineFewRegisters,
}

impl Engine {
    /// Both interpreters, and native code for each CPU with all registers and with few.
    pub const EVERY_SETTING: [Engine; 6] = [
        Engine::Interpreter,
        Engine::Transformed(32),
        Engine::Native,
        Engine::FewRegisters,
        Engine::BaselineCpu,
        Engine::BaselineFewRegisters,
    ];

    pub const TRANSFORMED: [Engine; 2] = [Engine::Transformed(16), Engine::Transformed(32)];
    pub const NATIVE: [Engine; 3] = [Engine::Native, Engine::FewRegisters, Engine::BaselineCpu];
    pub const ALL: [Engine; 4] =
        [Engine::Interpreter, Engine::Native, Engine::FewRegisters, Engine::BaselineCpu];

    /// With the one that is worth its time only for vectors, whose instructions differ most by CPU.
    pub const EVERY_NATIVE: [Engine; 4] =
        [Engine::Native, Engine::FewRegisters, Engine::BaselineCpu, Engine::BaselineFewRegisters];

    /// Those that a random program runs on. A fault of the transform stage shows first as one.
    pub fn for_program(bytes: &[u8]) -> [Engine; 5] {
        let few = [Engine::FewRegisters, Engine::BaselineFewRegisters][bytes.len() % 2];
        let [short, long] = Engine::TRANSFORMED;
        [short, long, Engine::Native, few, Engine::BaselineCpu]
    }

    /// Native code is always made with the allocation checker on.
    pub fn compiler(self) -> Compiler {
        use Engine::*;
        Compiler::new()
            .check_allocation(true)
            .few_registers(matches!(self, FewRegisters | BaselineFewRegisters))
            .baseline_cpu(matches!(self, BaselineCpu | BaselineFewRegisters))
    }

    pub fn try_load(self, module: &Module) -> Result<Code, Error> {
        match self {
            Engine::Interpreter => idom::interpret(module),
            Engine::Transformed(bytes) => Interpreter::new().transformed(bytes).interpret(module),
            _ => self.compiler().compile(module),
        }
    }

    #[track_caller]
    pub fn load(self, module: &Module) -> Code {
        self.try_load(module).unwrap_or_else(|error| panic!("{self:?}: {error}\n{module}"))
    }
}
