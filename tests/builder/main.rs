//! The builder, the seal and the interpreter, as a frontend uses them.

#[allow(dead_code, reason = "only the child process is needed here")]
#[path = "../embed/support.rs"]
mod support;
#[path = "../system/mod.rs"]
mod system;

mod allocations;
mod allocator;
mod atomics;
mod cases;
mod errors;
mod growth;
mod interpreter;
mod layouts;
mod limits;
mod random_graphs;
mod run_time_types;
mod sites;
mod vectors;
mod wide_integers;

use idom::{Compiled, Func, Module};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The function `f` of some IR text, on the interpreter.
#[track_caller]
fn interpreted(text: &str) -> Compiled {
    let module =
        Module::parse(&format!("idom 1\n{text}"), "t.idom").unwrap_or_else(|e| panic!("{e}"));
    idom::interpret(&module).unwrap().get(module.find("f").unwrap()).unwrap()
}

/// An interpreted function that applies `op` to its parameters.
#[track_caller]
fn operation(op: &str, params: &[&str], result: &str) -> Compiled {
    let names: Vec<_> = (0..params.len()).map(|at| format!("%{at}")).collect();
    let params: Vec<_> =
        names.iter().zip(params).map(|(name, ty)| format!("{name}: {ty}")).collect();
    let (names, params) = (names.join(", "), params.join(", "));
    interpreted(&format!(
        "fn @f({params}) -> {result} {{\n%r: {result} = {op} {names}\nreturn %r\n}}"
    ))
}

/// `func` on each engine. Miri runs only the interpreter.
fn engines<P, R>(module: &Module, func: Func<P, R>) -> Vec<Compiled<P, R>> {
    let native = (!cfg!(miri)).then(|| idom::compile(module));
    let all = [idom::interpret(module)].into_iter().chain(native);
    all.map(|code| code.unwrap().get(func).unwrap()).collect()
}
