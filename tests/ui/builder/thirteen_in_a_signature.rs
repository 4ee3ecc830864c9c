type Thirteen = (u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8);

fn main() {
    let module = idom::Module::new();
    module.declare::<Thirteen, ()>("takes");
    module.declare::<(), Thirteen>("gives");
}
