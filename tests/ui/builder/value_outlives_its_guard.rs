//! A value of an arm is kept after the arm's guard, or its function, is gone.
use idom::{Block, Func, Module, Value};

fn returned_by_a_helper<'f, 's>(b: &'s mut Block<'f, 's>) -> Value<'f, 's, u8> {
    let (mut region, _) = b.region::<()>();
    region.body().value(1u8)
}

fn given_by_braces<'f>(mut b: Block<'f, 'f>) {
    let inner = {
        let (mut region, _) = b.region::<()>();
        region.body().value(1u8)
    };
    inner.ty();
}

fn from_a_temporary_guard<'f>(mut b: Block<'f, 'f>) {
    let inner = b.region::<()>().0.body().value(1u8);
    inner.ty();
}

fn kept_after_its_function(module: &Module, func: Func<u8, ()>) {
    let mut kept = Vec::new();
    let _ = module.define(func, |_, x, _| kept.push(x));
}

fn main() {}
