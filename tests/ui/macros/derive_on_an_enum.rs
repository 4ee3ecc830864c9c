#[derive(idom::Element)]
#[repr(C)]
enum Colour {
    Red,
}

fn main() {}
