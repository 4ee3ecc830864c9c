fn main() {
    let _ = idom::jit!(|x: i32, y: f64| if x > 0 { x } else { y });
}
