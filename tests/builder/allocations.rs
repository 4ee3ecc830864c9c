//! A warm thread allocates only the arrays that the sealed function keeps, each of them once.

use crate::allocator::allocations_by;
use idom::{Func, Module};

/// The allocations of the second of two definitions.
fn when_warm(define: impl Fn(&Module, Func<i64, i64>)) -> usize {
    let module = Module::new();
    let [first, second] = ["first", "second"].map(|name| module.declare(name));
    define(&module, first);
    allocations_by(|| define(&module, second))
}

#[test]
fn one_block_takes_four_allocations() {
    let count = when_warm(|module, func| {
        module
            .define(func, |b, x, ret| {
                let square = b.mul(x, x);
                b.jump(ret, square);
            })
            .unwrap();
    });
    assert_eq!(count, 4, "the function, and its instructions, lists and blocks");
}

#[test]
fn loops_variables_and_calls_take_two_more_at_any_size() {
    for loops in [1, 30, 1000] {
        let count = when_warm(|module, func| {
            let defined = module.define_graph(func, |graph, mut b, x, ret| {
                let vars = [b.var(x), b.var(1i64), b.var(2i64)].map(|var| graph.unscope_var(var));
                for _ in 0..loops {
                    let (head, body, _) = graph.block(&[]);
                    std::mem::replace(&mut b, body).jump(head, []);
                    for var in vars {
                        b.set(var, b.call(func, b.add(var, vars[0])));
                    }
                    b.jump_if(b.lt(vars[1], vars[2]), head, []);
                }
                b.jump(ret, vars[0]);
            });
            defined.unwrap();
        });
        assert_eq!(count, 6, "also the edges and the calls, in {loops} loops");
    }
}
