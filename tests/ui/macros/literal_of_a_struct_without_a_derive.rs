struct Point {
    x: i32,
    y: i32,
}

fn main() {
    let _ = idom::jit!(|x: i32| {
        let point = Point { x, y: 0 };
        point.x + point.y
    });
}
