#[repr(C)]
struct Point {
    x: i32,
}

fn main() {
    let _ = idom::jit!(|point: &Point| point.x);
}
