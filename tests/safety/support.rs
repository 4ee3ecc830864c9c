//! What the tests share.

use idom::types::{Params, Results};
use idom::{Code, Error, Func, Module};

pub use crate::system::on_stack_of as on_thread;

/// The interpreter and native code. Miri cannot run that, and gets the interpreter again.
pub fn engines(module: &Module) -> [Code; 2] {
    let second = if cfg!(miri) { idom::interpret } else { idom::compile };
    [idom::interpret(module).unwrap(), second(module).unwrap()]
}

pub fn parse(items: &str) -> Result<Module, Error> {
    Module::parse(&format!("idom 1\n{items}"), "test.idom")
}

pub fn find<P: Params, R: Results>(module: &Module, name: &str) -> Func<P, R> {
    module.typed(module.find(name).unwrap()).unwrap()
}
