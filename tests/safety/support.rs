//! What the tests share.

use idom::types::{Params, Results};
use idom::{Code, Error, Func, Module};

pub use crate::system::on_stack_of as on_thread;

pub fn engines(module: &Module) -> [Code; 2] {
    [idom::interpret(module).unwrap(), idom::compile(module).unwrap()]
}

pub fn parse(items: &str) -> Result<Module, Error> {
    Module::parse(&format!("idom 1\n{items}"), "test.idom")
}

pub fn find<P: Params, R: Results>(module: &Module, name: &str) -> Func<P, R> {
    module.typed(module.find(name).unwrap()).unwrap()
}
