#[derive(idom::Element)]
#[repr(C)]
struct Point {
    x: i32,
    y: i32,
}

fn main() {
    let _ = idom::jit!(|points: &[Point]| {
        let point = points[0];
        point.x
    });
}
