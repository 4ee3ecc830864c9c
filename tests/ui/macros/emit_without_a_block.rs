fn main() {
    let module = idom::Module::new();
    let _ = module.define(module.declare::<i64, i64>("f"), |mut b, x, ret| {
        let y = idom::emit!({ x + 1 });
        b.jump(ret, y)
    });
}
