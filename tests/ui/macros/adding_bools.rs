fn main() {
    let _ = idom::jit!(|p: bool, q: bool| p + q);
}
