//! A handle's brand may grow, but then no block takes it.
use idom::{Error, Func, Module, Value};

fn widen<'s>(value: Value<'_, 's, u8>) -> Value<'static, 's, u8> {
    value
}

fn into_an_inner_function(module: &Module, [f, g]: [Func<u8, u8>; 2]) -> Result<(), Error> {
    module.try_define(f, |_, x, _| {
        let x = widen(x);
        module.define(g, |b, _, ret| b.jump(ret, x))
    })
}

fn into_an_outer_function(module: &Module, [f, g]: [Func<u8, u8>; 2]) -> Result<(), Error> {
    module.try_define(f, |b, _, ret| {
        let mut outer = Some(b);
        module.define(g, |_, x, _| outer.take().unwrap().jump(ret, x))
    })
}

fn main() {}
