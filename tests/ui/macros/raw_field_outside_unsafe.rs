#[derive(idom::Element)]
#[repr(C)]
struct Point {
    x: i32,
    y: i32,
}

fn main() {
    let _ = idom::jit!(|p: *const Point| (*p).x);
}
