#[derive(Clone, Copy, idom::Aggregate)]
struct Point {
    x: i32,
    y: i32,
}

fn main() {
    let _ = idom::jit!(|points: &[Point]| points[0].x);
}
