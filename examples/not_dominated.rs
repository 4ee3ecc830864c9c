//! A mistake that rustc cannot see in the graph form, and the report that the seal gives for it.

use idom::Module;

fn main() {
    let module = Module::new();
    let eval = module.declare::<i64, i64>("eval");
    let sealed = module.define_graph(eval, |graph, mut b, x, ret| {
        let (merge, join, _) = graph.block(&[]);
        join.name_block("join");
        b.jump_if(b.lt(x, 0), merge, []);
        b.name_block("positive");
        let sum = b.name_value(b.add(x, 1), "sum");
        b.jump(merge, []);
        join.jump(ret, sum);
    });
    println!("{}", sealed.unwrap_err());
}
