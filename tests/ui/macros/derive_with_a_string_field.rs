#[derive(idom::Element)]
#[repr(C)]
struct Person {
    name: String,
}

fn main() {}
