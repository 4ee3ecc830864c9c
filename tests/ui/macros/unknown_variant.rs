#[derive(Clone, Copy, idom::Aggregate)]
enum Shape {
    Dot,
    Circle(f64),
    Square { side: f64 },
}

fn main() {
    let _ = idom::jit!(|shape: Shape| matches!(shape, Shape::Line));
}
