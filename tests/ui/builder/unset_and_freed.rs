//! A scoped variable starts with a value, and a handle owns its code.
use idom::{Block, Compiled, Var};

fn a_variable_that_was_never_made<'f>(b: Block<'f, 'f>) {
    let counter: Var<'f, 'f, u64>;
    b.charge(counter);
}

fn a_call_of_freed_code(function: Compiled<(), ()>) {
    drop(function);
    let _ = function.call();
}

fn main() {}
