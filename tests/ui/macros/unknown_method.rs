fn main() {
    let _ = idom::jit!(|x: f64| x.sine());
}
