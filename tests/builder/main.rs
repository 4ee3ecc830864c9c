//! The builder, the seal and the interpreter, as a frontend uses them.

#[allow(dead_code, reason = "only the child process is needed here")]
#[path = "../embed/support.rs"]
mod support;

mod allocations;
mod allocator;
mod cases;
mod errors;
mod growth;
mod interpreter;
mod layouts;
mod limits;
mod random_graphs;
mod run_time_types;
mod sites;

use idom::{Compiled, Func, Module};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// `func` on each engine.
fn engines<P, R>(module: &Module, func: Func<P, R>) -> Vec<Compiled<P, R>> {
    [idom::interpret(module), idom::compile(module)]
        .map(|code| code.unwrap().get(func).unwrap())
        .into()
}
