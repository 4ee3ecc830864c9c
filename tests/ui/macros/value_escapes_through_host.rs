fn main() {
    let module = idom::Module::new();
    let _ = module.define(module.declare::<i64, i64>("f"), |mut b, x, ret| {
        let mut kept = None;
        idom::emit!(
            b,
            if x > 0 {
                let y = x + 1;
                host!(kept = Some(y));
            }
        );
        b.jump(ret, kept.unwrap())
    });
}
