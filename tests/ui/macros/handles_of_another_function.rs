//! No form of the language lets a handle into another function. Each of these is one mistake.
use idom::{Label, Module, Value, Var, jit};

#[derive(Clone, Copy, idom::Aggregate)]
struct Point {
    x: i64,
}

fn in_a_closure<'f>(outer: Value<'f, 'f, i64>) {
    let _ = jit!(|xs: &[i64]| xs.iter().map(|x| x + outer).sum::<i64>());
}

fn in_an_option<'f>(outer: Value<'f, 'f, i64>) {
    let _ = jit!(|| Some(outer));
}

fn in_a_struct<'f>(outer: Value<'f, 'f, i64>) {
    let _ = jit!(|| Point { x: outer });
}

fn as_a_struct<'f>(outer: Value<'f, 'f, Point>) {
    let _ = jit!(|| outer.x);
}

fn as_a_slice<'f>(outer: Value<'f, 'f, &[i64]>) {
    let _ = jit!(|| outer.iter().count());
}

fn in_a_rust_tuple<'f>(outer: (Value<'f, 'f, i64>, u8)) {
    let _ = jit!(|| outer.0);
}

fn as_a_variable<'f>(outer: Var<'f, 'f, i64>) {
    let _ = jit!(|| outer = 1);
}

fn as_a_borrowed_variable<'f>(outer: Var<'f, 'f, Option<i64>>) {
    let _ = jit!(|| outer.take());
}

fn as_a_label<'f>(outer: Label<'f, 'f, i64>) {
    let _ = jit!(|x: i64| -> i64 { goto!(outer, x) });
}

fn out_of_its_function(module: &Module) {
    let mut kept = Vec::new();
    let _ = idom::define!(module, {
        fn f(x: i64) {
            host!(kept.push(x));
        }
    });
}

fn main() {}
