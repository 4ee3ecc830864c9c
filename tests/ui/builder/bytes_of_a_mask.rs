use idom::{Mask, MemFlags, Module};

fn main() {
    let module = Module::new();
    let f = module.declare::<(*mut u8, Mask<i8, 8>), u64>("f");
    let _ = module.define(f, |b, (to, mask), ret| {
        b.store_at(to, 0, mask, MemFlags::new());
        b.jump(ret, b.bitcast::<u64, _>(mask));
    });
}
