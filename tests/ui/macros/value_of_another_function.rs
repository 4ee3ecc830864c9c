fn main() {
    let module = idom::Module::new();
    let _ = module.define(module.declare::<i64, i64>("f"), |mut b, x, ret| {
        let _ = idom::define!(module, {
            fn inner() -> i64 {
                x
            }
        });
        let y = idom::emit!(b, x + 1);
        b.jump(ret, y)
    });
}
