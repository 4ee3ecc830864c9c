//! A handle of one function means nothing in another, in either form of the builder.
use idom::{Error, Func, Module};

fn a_value(module: &Module, outer: Func<u8, u8>, inner: Func<(), u8>) -> Result<(), Error> {
    module.try_define(outer, |_, x, _| module.define(inner, |b, (), ret| b.jump(ret, x)))
}

fn a_variable(module: &Module, outer: Func<u8, u8>, inner: Func<(), ()>) -> Result<(), Error> {
    module.try_define(outer, |b, x, _| {
        let variable = b.var(x);
        module.define(inner, |b, (), _| b.set(variable, 1))
    })
}

fn a_label(module: &Module, outer: Func<(), ()>, inner: Func<(), ()>) -> Result<(), Error> {
    module.try_define(outer, |_, (), ret| module.define(inner, |b, (), _| b.jump(ret, ())))
}

fn through_a_graph(module: &Module, outer: Func<u8, u8>, inner: Func<(), u8>) -> Result<(), Error> {
    module.try_define_graph(outer, |graph, _, x, _| {
        let free = graph.unscope(x);
        module.define(inner, |b, (), ret| b.jump(ret, free))
    })
}

fn main() {}
