fn main() {
    let module = idom::Module::new();
    let _ = module.define(module.declare::<i64, i64>("f"), |mut b, x, ret| {
        idom::emit!(
            b,
            if x < 0 {
                return 0;
            }
        );
        b.jump(ret, x)
    });
}
