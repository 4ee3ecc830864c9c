#[derive(Clone, Copy, idom::Aggregate)]
struct Point {
    x: i32,
    y: i32,
}

fn main() {
    let _ = idom::jit!(|a: Point, b: Point| a == b);
}
