//! Random programs that always end and have exactly one right outcome.
//!
//! Nothing unspecified can be observed: a NaN that arithmetic made is replaced before its bits
//! matter, a real address is never treated as a number, and raw accesses keep every promise.

mod accessors;
mod arithmetic;
mod atomics;
mod body;
mod calls;
mod checked;
mod enums;
mod flow;
mod handlers;
mod host;
mod raw;
mod roots;
mod style;
mod vectors;

pub use host::Outcome;

use super::dice::Dice;
use super::engines::Engine;
use super::operations::is_plain;
use body::Body;
use host::Host;
use idom::{Code, Const, Func, Module, Signature, Ty};
use style::Style;

/// A function that later ones may call.
#[derive(Clone)]
struct Callee {
    func: Func,
    signature: Signature,
    /// An upper bound on the statements that one call runs.
    cost: usize,
}

/// The arguments and fuel of one call from Rust.
#[derive(Debug)]
struct Call {
    /// The lanes of each argument that is not memory.
    values: Vec<Vec<Const>>,
    memory_seed: u64,
    fuel: u64,
}

pub struct Program {
    pub module: Module,
    host: Host,
    main: Func,
    calls: Vec<Call>,
}

impl Program {
    pub fn generate(bytes: &[u8]) -> Program {
        let dice = &mut Dice::new(bytes);
        let module = Module::new();
        let style = Style::choose(dice);
        let host = Host::import(&module, &[(); 3].map(|()| style.plain_ty(dice)), style.has_roots);
        let plain: Vec<Ty> = (0..dice.count(5, 20)).map(|_| style.plain_ty(dice)).collect();
        let calls = (0..3).map(|_| Call {
            values: plain.iter().map(|&ty| dice.lanes(ty)).collect(),
            memory_seed: dice.below(256) as u64,
            fuel: if dice.one_in(8) { dice.below(100) as u64 } else { u64::MAX },
        });
        let calls = calls.collect();

        let mut callees: Vec<Callee> = Vec::new();
        for later in (0..=dice.count(2, 5)).rev() {
            // The first parameter is the arena. The first result is a checksum, in a long function.
            let (mut params, mut results) = (vec![Ty::Ptr], vec![Ty::I64]);
            if later == 0 {
                params.extend(host::slice_params().iter().chain(&plain));
            } else {
                params.extend((0..dice.count(4, 24)).map(|_| style.any_ty(dice)));
            }
            results.extend((0..dice.count(2, 14)).map(|_| style.result_ty(dice)));
            // To tail-call an earlier function it needs the same results, and memory to pass on.
            if !callees.is_empty() && dice.one_in(2) {
                let model = dice.pick(&callees).signature;
                results = model.results().to_vec();
                params.extend(model.params().iter().filter(|&&ty| later > 0 && !is_plain(ty)));
            }
            let signature = Signature::new(&params, &results);
            let func = module.declare_dyn(format!("f{later}"), signature.clone());
            let cost = Body::define(&module, func, dice, &style, &host, &callees, later);
            callees.push(Callee { func, signature, cost });
        }
        let main = callees[callees.len() - 1].func;
        Program { module, host, main, calls }
    }

    /// Makes each of the program's calls, on code that has not run yet.
    pub fn run(&self, code: &Code) -> Vec<Outcome> {
        self.calls.iter().map(|call| self.host.call(code, self.main, call)).collect()
    }

    /// Compares each of `engines`, whose code `load` gives, with the interpreter.
    pub fn check(&self, engines: &[Engine], mut load: impl FnMut(Engine, &Module) -> Code) {
        let expected = self.run(&Engine::Interpreter.load(&self.module));
        for &engine in engines {
            let found = self.run(&load(engine, &self.module));
            for ((call, found), expected) in self.calls.iter().zip(&found).zip(&expected) {
                if let Some(difference) = found.difference(expected) {
                    panic!("{}\n{engine:?} differs on {call:x?}:\n{difference}", self.module);
                }
            }
        }
    }
}

/// Every engine must do all that the interpreter does with the program that `bytes` describe.
pub fn native_matches_interpreter(bytes: &[u8]) {
    Program::generate(bytes).check(&Engine::for_program(bytes), Engine::load);
}
