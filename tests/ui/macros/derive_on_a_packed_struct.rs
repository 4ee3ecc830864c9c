#[derive(idom::Element)]
#[repr(C, packed)]
struct Point {
    tag: u8,
    x: i32,
}

fn main() {}
