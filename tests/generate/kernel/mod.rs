//! Random *kernels*: programs of counted loops over columns, in the shapes that the transform stage
//! looks for, and in shapes that only look like them.
//!
//! A kernel need not end, so a call that is too long for the interpreter is left out. It cannot
//! observe an address or the bits of a NaN, and its raw accesses are checked and keep their promises.

mod body;
mod calls;
mod control;
mod host;
mod idioms;
mod loops;
mod memory;
mod values;

pub use host::{Call, Outcome};

use super::dice::Dice;
use super::engines::Engine;
use body::{Body, Style};
use idom::{Code, Func, Interpreter, Module, TrapKind, passes};

/// The most instructions that the interpreter runs for one call.
pub const MAX_STEPS: u64 = 40_000;

pub struct Kernel {
    pub module: Module,
    pub calls: Vec<Call>,
    style: Style,
    main: Func,
}

impl Kernel {
    pub fn generate(bytes: &[u8]) -> Kernel {
        let (dice, module) = (&mut Dice::new(bytes), Module::new());
        let style = Style::choose(dice);
        let calls = (0..3).map(|_| Call::choose(dice, &style)).collect();
        let mut callees = Vec::new();
        for number in 0..dice.pick(&[0, 0, 0, 1, 1, 2]) {
            let func = module.declare_dyn(format!("callee{number}"), style.signature(2));
            Body::define(&module, func, dice, &style, &callees, |body| body.callee());
            callees.push(func);
        }
        let main = module.declare_dyn("main", style.signature(style.carried.len()));
        Body::define(&module, main, dice, &style, &callees, |body| body.main());
        if dice.one_in(4) {
            module.defined_funcs().for_each(|func| passes::interruptible(&module, func).unwrap());
        }
        Kernel { module, calls, style, main }
    }

    pub fn run(&self, code: &Code, call: &Call) -> Outcome {
        call.make(code, self.main, &self.style)
    }

    /// Compares each of `engines`, whose code `load` gives, with the interpreter.
    pub fn check(&self, engines: &[Engine], mut load: impl FnMut(Engine, &Module) -> Code) {
        let reference = Interpreter::new().step_limit(MAX_STEPS).interpret(&self.module).unwrap();
        let outcomes = self.calls.iter().map(|call| (call, self.run(&reference, call)));
        let ends = |it: &(_, Outcome)| it.1.trap() != Some(TrapKind::StepLimit);
        let expected: Vec<_> = outcomes.filter(ends).collect();
        for &engine in engines {
            let code = load(engine, &self.module);
            for (call, expected) in &expected {
                if let Some(difference) = self.run(&code, call).difference(expected) {
                    panic!("{}\n{engine:?} differs on {call:?}:\n{difference}", self.module);
                }
            }
        }
    }
}

/// Every engine must do all that the interpreter does with the kernel that `bytes` describe.
pub fn engines_agree(bytes: &[u8]) {
    Kernel::generate(bytes).check(&Engine::for_program(bytes), Engine::load);
}
