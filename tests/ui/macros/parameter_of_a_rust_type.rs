fn main() {
    let _ = idom::jit!(|text: String| 1);
}
