#[derive(Clone, Copy, idom::Aggregate)]
enum Shape {
    Dot,
    Circle(f64),
    Square { side: f64 },
}

fn main() {
    let _ = idom::jit!(|shape: Shape| match shape {
        Shape::Dot => 0.0,
        Shape::Circle(radius) => radius,
    });
}
