struct Point {
    x: i32,
    y: i32,
}

fn main() {
    let _ = idom::jit!(|point: Point| point.x + point.y);
}
