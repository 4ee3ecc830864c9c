#[derive(idom::Element)]
struct Point {
    x: i32,
}

fn main() {}
